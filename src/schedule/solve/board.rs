//! Single nodes with pods on them, and the moves that the scheduler and the controllers can make.

use super::Budget;
use crate::limits;
use crate::model::Update;
use crate::schedule::problem::{Class, Domain, Problem};

#[derive(Clone)]
pub struct Slot {
    pub class: usize,
    /// Its number within the class.
    pub ordinal: usize,
    /// Nodes of one kind are interchangeable.
    pub kind: usize,
    /// By key.
    pub domains: Vec<Option<usize>>,
    /// Which of the new values it has, if its class has a `Domain::Fresh`.
    pub fresh: Option<usize>,
}

#[derive(Clone)]
pub struct Board<'a> {
    pub problem: &'a Problem<'a>,
    pub nodes: Vec<Slot>,
    /// By group.
    pub wanted: Vec<u32>,
    pub placed: Vec<u32>,
    domain_count: usize,
    /// By node, then group.
    pods: Vec<u16>,
    /// By key, then domain, then group.
    domain_pods: Vec<u16>,
    /// By node, then resource.
    used: Vec<u64>,
    /// By spread rule, then domain.
    spread_pods: Vec<u16>,
    /// By spread rule: its domains, and whether each counts even when empty.
    spread_domains: Vec<Vec<(usize, bool)>>,
    quota_used: Vec<u64>,
    fresh_pods: Vec<u32>,
}

impl<'a> Board<'a> {
    /// `None` for a problem that is too large. Of many like nodes it keeps only enough that one stays empty.
    pub fn new(problem: &'a Problem<'a>, budget: &Budget) -> Option<Board<'a>> {
        let peak = problem.peak_pods();
        if peak > limits::SEARCHED_PODS || !budget.spend(problem.classes.len()) {
            return None;
        }
        let shared_count = problem
            .classes
            .iter()
            .flat_map(|class| &class.traits.domains)
            .fold(0, |most, domain| match domain {
                Domain::Shared(id) => most.max(id + 1),
                _ => most,
            });
        let mut nodes: Vec<Slot> = Vec::new();
        let mut kinds: Vec<(&Class, u64)> = Vec::new();
        let mut is_trimmed = false;
        for (index, class) in problem.classes.iter().enumerate() {
            let is_alike = |(other, _): &(&Class, u64)| {
                other.exists && class.exists && other.traits == class.traits
            };
            let kind = kinds.iter().position(is_alike).unwrap_or_else(|| {
                kinds.push((class, 0));
                kinds.len() - 1
            });
            let kept = class.count.min((peak + 2).saturating_sub(kinds[kind].1));
            kinds[kind].1 += kept;
            is_trimmed |= kept < class.count;
            let is_fresh = class.traits.domains.contains(&Domain::Fresh);
            let values = if is_fresh { peak as usize } else { 1 };
            for (value, ordinal) in (0..values)
                .flat_map(|value| (0..kept as usize).map(move |ordinal| (value, ordinal)))
            {
                let domain = |domain: &Domain| match *domain {
                    Domain::None => None,
                    Domain::Shared(id) => Some(id),
                    Domain::Fresh => Some(shared_count + value),
                    Domain::Own => Some(shared_count + peak as usize + nodes.len()),
                };
                let domains = class.traits.domains.iter().map(domain).collect();
                nodes.push(Slot {
                    class: index,
                    ordinal,
                    kind,
                    domains,
                    fresh: is_fresh.then_some(value),
                });
                if nodes.len() > limits::SEARCHED_NODES {
                    return None;
                }
            }
        }
        let counts_daemons = problem.spreads.iter().any(|rule| {
            rule.counted
                .iter()
                .any(|&group| problem.groups[group].is_daemon)
        });
        let domain_count = shared_count + peak as usize + nodes.len();
        let cells = domain_count * problem.keys.len() * problem.groups.len();
        (budget.spend(nodes.len() + cells / 16) && !(is_trimmed && counts_daemons))
            .then(|| Board::empty(problem, nodes, domain_count))
    }

    fn empty(problem: &'a Problem<'a>, nodes: Vec<Slot>, domain_count: usize) -> Board<'a> {
        let groups = problem.groups.len();
        let traits = |node: &Slot| &problem.classes[node.class].traits;
        let wanted = |group: usize| match problem.groups[group].is_daemon {
            true => nodes
                .iter()
                .filter(|node| traits(node).wants[group])
                .count() as u32,
            false => problem.groups[group].count,
        };
        let domains_of = |at: usize| {
            let counted = nodes
                .iter()
                .filter(|node| traits(node).is_counted[at].is_possible());
            let always = |node: &Slot| {
                problem.classes[node.class].exists && traits(node).is_counted[at].is_certain()
            };
            let mut domains: Vec<(usize, bool)> = counted
                .filter_map(|node| Some((node.domains[problem.spreads[at].key]?, always(node))))
                .collect();
            domains.sort_by_key(|&(domain, always)| (domain, !always));
            domains.dedup_by_key(|(domain, _)| *domain);
            domains
        };
        Board {
            problem,
            wanted: (0..groups).map(wanted).collect(),
            placed: vec![0; groups],
            domain_count,
            pods: vec![0; nodes.len() * groups],
            domain_pods: vec![0; problem.keys.len() * domain_count * groups],
            used: vec![0; nodes.len() * problem.resources.len()],
            spread_pods: vec![0; problem.spreads.len() * domain_count],
            spread_domains: (0..problem.spreads.len()).map(domains_of).collect(),
            quota_used: vec![
                0;
                problem
                    .classes
                    .iter()
                    .map(|class| class.quota + 1)
                    .max()
                    .unwrap_or(0)
            ],
            fresh_pods: vec![0; domain_count],
            nodes,
        }
    }

    pub fn class(&self, node: usize) -> &'a Class<'a> {
        &self.problem.classes[self.nodes[node].class]
    }

    /// By group.
    pub fn pods_on(&self, node: usize) -> &[u16] {
        let groups = self.placed.len();
        &self.pods[node * groups..(node + 1) * groups]
    }

    fn is_empty(&self, node: usize) -> bool {
        self.pods_on(node).iter().all(|&pods| pods == 0)
    }

    fn domain_cell(&self, key: usize, domain: usize, group: usize) -> usize {
        (key * self.domain_count + domain) * self.placed.len() + group
    }

    fn pods_near(&self, node: usize, key: usize, group: usize) -> u16 {
        self.nodes[node].domains[key].map_or(0, |domain| {
            self.domain_pods[self.domain_cell(key, domain, group)]
        })
    }

    pub fn place(&mut self, group: usize, node: usize) {
        self.shift(group, node, 1);
    }

    pub fn remove(&mut self, group: usize, node: usize) {
        self.shift(group, node, -1);
    }

    fn shift(&mut self, group: usize, node: usize, by: i16) {
        let (problem, class, was_empty) = (self.problem, self.class(node), self.is_empty(node));
        let bump = |count: &mut u16| *count = count.wrapping_add_signed(by);
        bump(&mut self.pods[node * problem.groups.len() + group]);
        self.placed[group] = self.placed[group].wrapping_add_signed(by.into());
        for key in 0..problem.keys.len() {
            if let Some(cell) =
                self.nodes[node].domains[key].map(|domain| self.domain_cell(key, domain, group))
            {
                bump(&mut self.domain_pods[cell]);
            }
        }
        for (used, &request) in self.used[node * problem.resources.len()..]
            .iter_mut()
            .zip(&problem.groups[group].requests)
        {
            *used = if by > 0 {
                used.wrapping_add(request)
            } else {
                used.wrapping_sub(request)
            };
        }
        for (at, rule) in problem
            .spreads
            .iter()
            .enumerate()
            .filter(|(_, rule)| rule.counted.contains(&group))
        {
            if let Some(domain) = self.nodes[node].domains[rule.key]
                .filter(|_| class.traits.is_counted[at].is_possible())
            {
                bump(&mut self.spread_pods[at * self.domain_count + domain]);
            }
        }
        if was_empty != self.is_empty(node) {
            self.quota_used[class.quota] =
                self.quota_used[class.quota].wrapping_add_signed(by.into());
        }
        if let Some(value) = self.nodes[node].fresh {
            self.fresh_pods[value] = self.fresh_pods[value].wrapping_add_signed(by.into());
        }
    }

    /// How many more pods of `group` the node could hold, by the rules that more pods can only tighten.
    pub fn room_for(&self, group: usize, node: usize) -> u64 {
        let (ours, class) = (&self.problem.groups[group], self.class(node));
        let is_open = class.traits.admits[group]
            && (!ours.is_daemon || class.traits.wants[group] && self.pods_on(node)[group] == 0)
            && (self.quota_used[class.quota] < class.count || !self.is_empty(node))
            && ours
                .conflicts
                .iter()
                .all(|conflict| self.pods_near(node, conflict.key, conflict.group) == 0);
        if !is_open {
            return 0;
        }
        let used = &self.used[node * ours.requests.len()..];
        let left = class.traits.room.iter().zip(used).map(|(&room, &used)| {
            if room == u64::MAX {
                room
            } else {
                room.saturating_sub(used)
            }
        });
        let is_alone = ours.is_daemon
            || ours.conflicts.iter().any(|conflict| {
                conflict.group == group && self.nodes[node].domains[conflict.key].is_some()
            });
        ours.fitting(left).min(if is_alone { 1 } else { u64::MAX })
    }

    /// The nodes that pass every filter for the next pod of `group`.
    pub fn feasible(&self, group: usize) -> Vec<usize> {
        let problem = self.problem;
        let limits: Vec<(usize, usize, u64)> = problem
            .spreads_of(group)
            .map(|(at, rule)| (at, rule.key, self.spread_limit(at)))
            .collect();
        let is_within_skew = |node: usize| {
            let count = |at: usize, domain: usize| {
                u64::from(self.spread_pods[at * self.domain_count + domain])
            };
            limits.iter().all(|&(at, key, limit)| {
                self.nodes[node].domains[key].is_some_and(|domain| count(at, domain) <= limit)
            })
        };
        let affinity = problem.groups[group].affinity.as_ref();
        let is_first = affinity
            .is_some_and(|affinity| affinity.targets.contains(&group) && !self.has_target(group));
        let is_beside_target = |node: usize| {
            affinity.is_none_or(|affinity| {
                let is_near = |&key: &usize| {
                    affinity
                        .targets
                        .iter()
                        .any(|&target| self.pods_near(node, key, target) > 0)
                };
                is_first
                    || affinity.keys.iter().all(is_near)
                        && affinity
                            .targets
                            .iter()
                            .any(|&target| self.placed[target] > 0)
            })
        };
        (0..self.nodes.len())
            .filter(|&node| {
                is_within_skew(node) && self.room_for(group, node) > 0 && is_beside_target(node)
            })
            .collect()
    }

    /// A target on a node without any of the keys goes unnoticed.
    fn has_target(&self, group: usize) -> bool {
        self.problem.groups[group]
            .affinity
            .as_ref()
            .is_some_and(|affinity| {
                let has_key = |node: usize| {
                    affinity
                        .keys
                        .iter()
                        .any(|&key| self.nodes[node].domains[key].is_some())
                };
                (0..self.nodes.len()).any(|node| {
                    affinity
                        .targets
                        .iter()
                        .any(|&target| self.pods_on(node)[target] > 0)
                        && has_key(node)
                })
            })
    }

    /// The most pods that a domain may already have, for one more to join.
    fn spread_limit(&self, at: usize) -> u64 {
        let rule = &self.problem.spreads[at];
        let counts = self.spread_domains[at].iter().map(|&(domain, always)| {
            (
                u64::from(self.spread_pods[at * self.domain_count + domain]),
                always,
            )
        });
        let (number, least) = counts
            .filter(|&(count, always)| always || count > 0)
            .fold((0, u64::MAX), |(number, least), (count, _)| {
                (number + 1, count.min(least))
            });
        (if number < rule.min_domains { 0 } else { least }) + rule.max_skew
            - u64::from(rule.counted.contains(&rule.group))
    }

    /// Keeps one of each set of nodes that cannot be told apart.
    pub fn distinct(&self, mut nodes: Vec<usize>) -> Vec<usize> {
        let first_unused = self.fresh_pods.iter().position(|&pods| pods == 0);
        nodes.retain(|&node| {
            self.nodes[node]
                .fresh
                .is_none_or(|value| self.fresh_pods[value] > 0 || Some(value) == first_unused)
        });
        nodes.sort_by_key(|&node| self.looks(node));
        nodes.dedup_by_key(|node| self.looks(*node));
        nodes
    }

    pub fn looks(&self, node: usize) -> (usize, Option<usize>, &[u16]) {
        (
            self.nodes[node].kind,
            self.nodes[node].fresh,
            self.pods_on(node),
        )
    }

    pub fn lacks_pods(&self, group: usize) -> bool {
        self.placed[group] < self.wanted[group]
    }

    /// Whether the controller has made a new pod that is not yet placed.
    pub fn has_new_pod(&self) -> bool {
        self.problem.roll.is_some_and(|roll| {
            let (old, new, replicas) = (
                self.placed[roll.old],
                self.placed[roll.new],
                self.wanted[roll.old],
            );
            new < replicas
                && if roll.update == Update::Recreate {
                    old == 0
                } else {
                    old + new < replicas + roll.update.allowance(replicas).0
                }
        })
    }

    /// The nodes with an old pod that the controller may now delete.
    pub fn removable(&self) -> Vec<usize> {
        let Some(roll) = self.problem.roll else {
            return Vec::new();
        };
        let (old, new, replicas) = (
            self.placed[roll.old],
            self.placed[roll.new],
            self.wanted[roll.old],
        );
        let is_daemon = self.problem.groups[roll.old].is_daemon;
        let may_delete = match roll.update {
            _ if is_daemon => true,
            Update::BlueGreen => new == replicas,
            update => old + new + update.allowance(replicas).1 > replicas,
        };
        let is_replaced = |node: &usize| {
            self.pods_on(*node)[roll.old] > 0 && (!is_daemon || self.pods_on(*node)[roll.new] > 0)
        };
        if may_delete {
            (0..self.nodes.len()).filter(is_replaced).collect()
        } else {
            Vec::new()
        }
    }
}
