//! Upper bounds by counting. Their cost depends on the classes of nodes, not on the number of nodes or pods.

use std::collections::BTreeMap;

use crate::schedule::problem::{Class, Domain, Problem, SpreadRule};

pub fn sum(amounts: impl IntoIterator<Item = u64>) -> u64 {
    amounts.into_iter().fold(0, u64::saturating_add)
}

pub fn is_impossible(problem: &Problem) -> bool {
    let is_short = |group: usize| match problem.groups[group].is_daemon {
        true => daemon_lacks_room(problem, group),
        false => ceiling(problem, &[group]) < u64::from(problem.groups[group].count),
    };
    problem.first_groups().any(is_short)
        || cannot_surge(problem)
        || cannot_start(problem)
        || rivals_exceed_domains(problem)
        || requests_exceed_room(problem)
}

/// The keys on which all of `kin` repel each other and themselves.
pub fn exclusive_keys(problem: &Problem, kin: &[usize]) -> Vec<usize> {
    let repel = |key: &usize| {
        kin.iter()
            .all(|&a| kin.iter().all(|&b| problem.groups[a].repels(b, *key)))
    };
    (0..problem.keys.len()).filter(repel).collect()
}

/// What the DaemonSets, other than `except`, leave of a node.
pub fn room_left(problem: &Problem, class: &Class, except: usize) -> Vec<u64> {
    let mut room = class.traits.room.clone();
    for daemon in problem
        .first_groups()
        .filter(|&group| group != except && class.traits.wants[group])
    {
        let known = room
            .iter_mut()
            .zip(&problem.groups[daemon].requests)
            .filter(|(room, _)| **room < u64::MAX);
        known.for_each(|(room, request)| *room = room.saturating_sub(*request));
    }
    room
}

/// How many pods of `group` one node of each class holds beside the DaemonSets.
pub fn per_node(problem: &Problem, group: usize, exclusive: &[usize]) -> Vec<u64> {
    let ours = &problem.groups[group];
    let holds = |class: &Class| {
        let is_shut_out = ours.conflicts.iter().any(|conflict| {
            let (other, domain) = (conflict.group, class.traits.domains[conflict.key]);
            let is_rival = problem.groups[other].is_daemon
                && problem.groups[other].pod != ours.pod
                && !problem.groups[other].skips_scheduler;
            is_rival
                && match domain {
                    Domain::None => false,
                    Domain::Own | Domain::Fresh => class.traits.wants[other],
                    Domain::Shared(_) => problem.classes.iter().any(|near| {
                        near.traits.wants[other] && near.traits.domains[conflict.key] == domain
                    }),
                }
        });
        let is_alone = exclusive
            .iter()
            .any(|&key| class.traits.domains[key] != Domain::None);
        match class.traits.admits[group] && !is_shut_out {
            true => ours
                .fitting(room_left(problem, class, group).into_iter())
                .min(if is_alone { 1 } else { u64::MAX }),
            false => 0,
        }
    };
    problem.classes.iter().map(holds).collect()
}

/// Adds up an amount for each node. Of the classes that share a quota, the best counts.
fn total(problem: &Problem, amounts: impl Iterator<Item = u64>) -> u64 {
    let mut by_quota: BTreeMap<usize, u64> = BTreeMap::new();
    for (class, amount) in problem.classes.iter().zip(amounts) {
        let best = by_quota.entry(class.quota).or_default();
        *best = class.count.saturating_mul(amount).max(*best);
    }
    sum(by_quota.into_values())
}

/// The most pods that `kin`, the revisions of one workload, can have at once.
pub fn ceiling(problem: &Problem, kin: &[usize]) -> u64 {
    let exclusive = exclusive_keys(problem, kin);
    let holds = per_node(problem, kin[0], &exclusive);
    let by_anti = exclusive
        .iter()
        .map(|&key| one_per_domain(problem, key, &holds));
    let counts_only_kin = |rule: &SpreadRule| {
        rule.counted.len() == kin.len() && kin.iter().all(|group| rule.counted.contains(group))
    };
    let own_spreads = problem
        .spreads_of(kin[kin.len() - 1])
        .filter(|(_, rule)| counts_only_kin(rule));
    let by_spread = own_spreads
        .map(|(at, rule)| within_skew(problem, at, &holds, exclusive.contains(&rule.key), 0));
    let by_targets = beside_targets(problem, kin, &exclusive, &holds);
    by_anti
        .chain(by_spread)
        .chain(by_targets)
        .fold(total(problem, holds.iter().copied()), u64::min)
}

pub fn one_per_domain(problem: &Problem, key: usize, holds: &[u64]) -> u64 {
    let classes = || {
        problem
            .classes
            .iter()
            .zip(holds)
            .map(|(class, &holds)| (class.traits.domains[key], holds))
    };
    let mut shared: Vec<usize> = classes()
        .filter_map(|(domain, holds)| {
            if let (Domain::Shared(id), 1..) = (domain, holds) {
                Some(id)
            } else {
                None
            }
        })
        .collect();
    shared.sort_unstable();
    shared.dedup();
    let others = classes().map(|(domain, holds)| match domain {
        Domain::None => holds,
        Domain::Own | Domain::Fresh => holds.min(1),
        Domain::Shared(_) => 0,
    });
    total(problem, others).saturating_add(shared.len() as u64)
}

/// Each domain takes `maxSkew` more pods than the one with least room. `lost` nodes of each domain are taken to be full.
pub fn within_skew(
    problem: &Problem,
    at: usize,
    holds: &[u64],
    is_exclusive: bool,
    lost: u64,
) -> u64 {
    /// `number` domains that each take `room` pods.
    #[derive(Default)]
    struct Domains {
        number: u64,
        room: u64,
        always_count: bool,
    }
    let rule = &problem.spreads[at];
    let mut shared: BTreeMap<usize, (Domains, u64)> = BTreeMap::new();
    let mut domains: Vec<Domains> = Vec::new();
    let mut unspent = lost;
    for (class, &holds) in problem
        .classes
        .iter()
        .zip(holds)
        .filter(|(class, _)| class.traits.is_counted[at].is_possible())
    {
        let always_count = class.exists && class.traits.is_counted[at].is_certain();
        match class.traits.domains[rule.key] {
            Domain::None => {}
            Domain::Own => {
                let full = if holds > 0 {
                    class.count.min(unspent)
                } else {
                    0
                };
                unspent -= full;
                domains.extend([
                    Domains {
                        number: class.count - full,
                        room: holds,
                        always_count,
                    },
                    Domains {
                        number: full,
                        room: 0,
                        always_count,
                    },
                ]);
            }
            Domain::Fresh => domains.push(Domains {
                number: class.count,
                room: holds.saturating_mul(class.count),
                always_count: false,
            }),
            Domain::Shared(id) => {
                let (domain, unspent) = shared.entry(id).or_insert((
                    Domains {
                        number: 1,
                        ..Domains::default()
                    },
                    lost,
                ));
                let full = if holds > 0 {
                    class.count.min(*unspent)
                } else {
                    0
                };
                *unspent -= full;
                domain.room = domain
                    .room
                    .saturating_add((class.count - full).saturating_mul(holds));
                domain.always_count |= always_count;
            }
        }
    }
    domains.extend(shared.into_values().map(|(domain, _)| domain));
    domains.retain(|domain| domain.number > 0 && (domain.always_count || domain.room > 0));
    domains
        .iter_mut()
        .filter(|_| is_exclusive)
        .for_each(|domain| domain.room = domain.room.min(1));
    let least = match sum(domains.iter().map(|domain| domain.number)) < rule.min_domains {
        true => 0,
        false => domains
            .iter()
            .filter(|domain| domain.always_count)
            .map(|domain| domain.room)
            .min()
            .unwrap_or(u64::MAX),
    };
    sum(domains.iter().map(|domain| {
        domain
            .number
            .saturating_mul(domain.room.min(least.saturating_add(rule.max_skew)))
    }))
}

/// Pods that need a target can fill only as many domains as there are targets.
fn beside_targets(
    problem: &Problem,
    kin: &[usize],
    exclusive: &[usize],
    holds: &[u64],
) -> Option<u64> {
    let affinity = problem.groups[kin[kin.len() - 1]]
        .affinity
        .as_ref()
        .filter(|_| {
            kin.iter()
                .all(|&group| problem.groups[group].affinity.is_some())
        })?;
    let others = affinity
        .targets
        .iter()
        .filter(|target| !kin.contains(target))
        .map(|&target| &problem.groups[target]);
    let starts = kin
        .iter()
        .filter(|&&group| {
            problem.groups[group]
                .affinity
                .as_ref()
                .is_some_and(|own| own.targets.contains(&group))
        })
        .count();
    let anchors = sum(others.map(|target| {
        if target.is_daemon {
            u64::MAX
        } else {
            target.count.into()
        }
    }))
    .saturating_add(starts as u64);
    let is_per_node = |key: usize| {
        problem
            .classes
            .iter()
            .zip(holds)
            .all(|(class, &holds)| holds == 0 || class.traits.domains[key] == Domain::Own)
    };
    let per_domain = |&key: &usize| match exclusive.contains(&key) {
        true => Some(1),
        false => holds.iter().copied().max().filter(|_| is_per_node(key)),
    };
    affinity
        .keys
        .iter()
        .filter_map(per_domain)
        .min()
        .map(|most| most.saturating_mul(anchors))
}

fn daemon_lacks_room(problem: &Problem, daemon: usize) -> bool {
    let exclusive = exclusive_keys(problem, &[daemon]);
    let mut holds = per_node(problem, daemon, &exclusive);
    holds
        .iter_mut()
        .zip(&problem.classes)
        .for_each(|(holds, class)| *holds = (*holds).min(class.traits.wants[daemon].into()));
    let wanted = sum(problem
        .classes
        .iter()
        .filter(|class| class.traits.wants[daemon])
        .map(|class| class.count));
    exclusive
        .iter()
        .map(|&key| one_per_domain(problem, key, &holds))
        .fold(total(problem, holds.iter().copied()), u64::min)
        < wanted
}

fn cannot_surge(problem: &Problem) -> bool {
    let Some(roll) = problem.roll else {
        return false;
    };
    let (old, kin) = (&problem.groups[roll.old], [roll.old, roll.new]);
    if !old.is_daemon {
        let spare = roll.update.spare_places(old.count);
        return spare > 0 && ceiling(problem, &kin) < u64::from(old.count) + u64::from(spare);
    }
    let holds = per_node(problem, roll.old, &exclusive_keys(problem, &kin));
    let mut homes = problem
        .classes
        .iter()
        .zip(&holds)
        .filter(|(class, _)| class.traits.admits[roll.old])
        .peekable();
    // On a node that does not exist yet, one of its pods is already taken off the room.
    let is_cramped = |(class, &holds): (&Class, &u64)| {
        if class.exists {
            holds < 2
        } else {
            exclusive_keys(problem, &kin)
                .iter()
                .any(|&key| class.traits.domains[key] != Domain::None)
        }
    };
    homes
        .clone()
        .any(|home| home.0.traits.wants[roll.old] && is_cramped(home))
        || homes.peek().is_some() && homes.all(is_cramped)
}

/// The groups in an order in which each has its targets before it; those that wait on each other are left out.
pub fn starting_order(problem: &Problem) -> Vec<usize> {
    let mut order: Vec<usize> = Vec::new();
    let mut has_started = vec![false; problem.groups.len()];
    loop {
        let before = order.len();
        for group in problem.first_groups() {
            let affinity = problem.groups[group].affinity.as_ref();
            if !has_started[group]
                && affinity.is_none_or(|own| {
                    own.targets
                        .iter()
                        .any(|&target| target == group || has_started[target])
                })
            {
                has_started[group] = true;
                order.push(group);
            }
        }
        if order.len() == before {
            return order;
        }
    }
}

fn cannot_start(problem: &Problem) -> bool {
    let order = starting_order(problem);
    let has_pods = |group: usize| {
        !problem.groups[group].is_daemon
            || problem
                .classes
                .iter()
                .any(|class| class.traits.wants[group])
    };
    order.len() < problem.first_groups().len()
        && problem
            .first_groups()
            .any(|group| has_pods(group) && !order.contains(&group))
}

/// The sets of groups that are confined to the classes of one of them, and all of `groups`.
fn confined(problem: &Problem, groups: &[usize]) -> Vec<(Vec<bool>, Vec<usize>)> {
    /// Bounds the work on a large set; fewer can only hide a shortage.
    const MOST_REGIONS: usize = 64;
    let region = |group: usize| {
        problem
            .classes
            .iter()
            .map(|class| class.traits.admits[group])
            .collect::<Vec<bool>>()
    };
    let mut regions: Vec<Vec<bool>> = groups.iter().map(|&group| region(group)).collect();
    regions.sort();
    regions.dedup();
    regions.truncate(MOST_REGIONS);
    regions.push(
        problem
            .classes
            .iter()
            .map(|class| groups.iter().any(|&group| class.traits.admits[group]))
            .collect(),
    );
    let within = |region: &[bool], group: usize| {
        problem
            .classes
            .iter()
            .zip(region)
            .all(|(class, &inside)| inside || !class.traits.admits[group])
    };
    regions
        .into_iter()
        .map(|region| {
            (
                groups
                    .iter()
                    .copied()
                    .filter(|&group| within(&region, group))
                    .collect(),
                region,
            )
        })
        .map(|(groups, region)| (region, groups))
        .collect()
}

/// The pods of a group that must all have a place at one time.
fn demand(problem: &Problem, group: usize) -> u64 {
    let count = problem.groups[group].count;
    u64::from(
        problem
            .roll
            .filter(|roll| roll.new == group)
            .map_or(count, |roll| roll.update.spare_places(count)),
    )
}

/// Hall's condition for workloads that all shut each other out.
fn rivals_exceed_domains(problem: &Problem) -> bool {
    let exceeds = |first: usize, key: usize| {
        let mut rivals = vec![first];
        for other in problem.groups[first]
            .conflicts
            .iter()
            .filter(|conflict| conflict.key == key && conflict.group > first)
        {
            let group = &problem.groups[other.group];
            let is_mutual = |&rival: &usize| {
                group.repels(rival, key) && problem.groups[rival].repels(other.group, key)
            };
            if !group.is_daemon
                && (group.count == 1 || group.repels(other.group, key))
                && rivals.iter().all(is_mutual)
            {
                rivals.push(other.group);
            }
        }
        rivals.len() > 1
            && confined(problem, &rivals)
                .into_iter()
                .any(|(region, groups)| {
                    let holds: Vec<u64> = region
                        .into_iter()
                        .map(|inside| if inside { u64::MAX } else { 0 })
                        .collect();
                    one_per_domain(problem, key, &holds)
                        < sum(groups.into_iter().map(|group| demand(problem, group)))
                })
    };
    problem.first_groups().any(|first| {
        let group = &problem.groups[first];
        !group.is_daemon
            && (0..problem.keys.len())
                .any(|key| (group.count == 1 || group.repels(first, key)) && exceeds(first, key))
    })
}

/// Hall's condition for each resource.
fn requests_exceed_room(problem: &Problem) -> bool {
    let groups: Vec<usize> = (0..problem.groups.len())
        .filter(|&group| !problem.groups[group].is_daemon)
        .collect();
    if problem.first_groups().len() < 2 {
        return false;
    }
    let rooms: Vec<Vec<u64>> = problem
        .classes
        .iter()
        .map(|class| room_left(problem, class, usize::MAX))
        .collect();
    confined(problem, &groups)
        .into_iter()
        .any(|(region, groups)| {
            (0..problem.resources.len()).any(|resource| {
                let room = total(
                    problem,
                    rooms
                        .iter()
                        .zip(&region)
                        .map(|(room, &inside)| if inside { room[resource] } else { 0 }),
                );
                room < sum(groups.iter().map(|&group| {
                    demand(problem, group).saturating_mul(problem.groups[group].requests[resource])
                }))
            })
        })
}
