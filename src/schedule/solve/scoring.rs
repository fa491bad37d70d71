//! The default scheduler's scores, closely enough to tell a likely order from an unlikely one. No proof rests on them.

use super::board::Board;
use crate::model::{Controller, Label, Pull, keys, quantity};
use crate::schedule::{Revisions, World, inter_pod, node_affinity, taint_toleration};
use crate::text::Text;

/// What LeastAllocated charges a pod that requests nothing.
const SCORED: [(&str, u64); 2] = [("cpu", 100), ("memory", (200 << 20) * quantity::ONE)];
/// For pods with no spread constraints of their own.
const DEFAULT_SPREADS: [(&str, u32); 2] = [(keys::HOSTNAME, 3), (keys::ZONE, 5)];

pub struct Scoring {
    /// By key, then node.
    domains: Vec<(Text, Vec<Option<usize>>)>,
    groups: Vec<Preferences>,
    /// By node, for each of `SCORED`.
    sizes: Vec<[f64; 2]>,
}

#[derive(Default)]
struct Preferences {
    /// By node.
    node_affinity: Vec<f64>,
    soft_taints: Vec<f64>,
    /// A weight for each pod of a group that is in the same domain of a key.
    pulls: Vec<(usize, usize, f64)>,
    /// Key, skew, and the groups counted.
    spreads: Vec<(usize, u32, Vec<usize>)>,
    requests: [Option<f64>; 2],
}

impl Scoring {
    pub fn new(world: &World, board: &Board) -> Scoring {
        let views = || (0..board.nodes.len()).map(|node| &board.class(node).view);
        let size = |node: usize, (resource, typical): (&str, u64)| {
            board
                .class(node)
                .view
                .group
                .capacity(resource)
                .unwrap_or(typical * 640)
                .max(1) as f64
        };
        let sizes = (0..board.nodes.len())
            .map(|node| SCORED.map(|resource| size(node, resource)))
            .collect();
        let groups = &board.problem.groups;
        let mut scoring = Scoring {
            domains: Vec::new(),
            groups: groups.iter().map(|_| Preferences::default()).collect(),
            sizes,
        };
        for (index, group) in groups.iter().enumerate() {
            let (pod, own) = (&world.pods[group.pod], world.pods[group.pod].workload);
            let others = || {
                let revisions = move |other: usize| {
                    if other == index {
                        Revisions::Same
                    } else {
                        Revisions::Different
                    }
                };
                groups.iter().enumerate().map(move |(other, theirs)| {
                    (other, world.pods[theirs.pod].workload, revisions(other))
                })
            };
            for term in own
                .scheduling
                .pod_terms
                .iter()
                .filter(|term| term.weight.is_some() || term.pull == Pull::Affinity)
            {
                let weight = term.weight.unwrap_or(1) as f64
                    * if term.pull == Pull::Affinity {
                        1.0
                    } else {
                        -1.0
                    };
                let key = scoring.key(board, &term.pods.topology_key);
                for (other, ..) in others().filter(|&(_, theirs, revisions)| {
                    inter_pod::selects(world, &term.pods, own, theirs, revisions).is_certain()
                }) {
                    scoring.groups[other].pulls.push((index, key, weight));
                    scoring.groups[index]
                        .pulls
                        .extend(term.weight.map(|_| (other, key, weight)));
                }
            }
            for spread in own
                .scheduling
                .spreads
                .iter()
                .filter(|spread| !spread.is_hard)
            {
                let counted = others().filter(|&(_, theirs, revisions)| {
                    inter_pod::counts(world, spread, own, theirs, revisions).is_certain()
                });
                let soft = (
                    scoring.key(board, &spread.pods.topology_key),
                    spread.max_skew,
                    counted.map(|(other, ..)| other).collect(),
                );
                scoring.groups[index].spreads.push(soft);
            }
            if own.scheduling.spreads.is_empty()
                && !matches!(
                    own.controller,
                    Controller::Pod | Controller::Job | Controller::DaemonSet
                )
            {
                let defaults =
                    DEFAULT_SPREADS.map(|(key, skew)| (scoring.key(board, key), skew, vec![index]));
                scoring.groups[index].spreads.extend(defaults);
            }
            let preferences = &mut scoring.groups[index];
            for view in views() {
                let met = own
                    .scheduling
                    .preferred_nodes
                    .iter()
                    .filter(|(_, term)| node_affinity::meets_term(view, term).is_certain());
                preferences
                    .node_affinity
                    .push(met.map(|(weight, _)| *weight as f64).sum());
                let soft = view.group.taints.iter().filter(|taint| {
                    !taint.is_hard()
                        && !taint_toleration::tolerates(world, pod, taint).is_possible()
                });
                preferences.soft_taints.push(soft.count() as f64);
            }
            preferences.requests = SCORED
                .map(|(resource, _)| pod.requests.get(resource).map(|amount| amount.value as f64));
        }
        scoring
    }

    fn key(&mut self, board: &Board, name: &str) -> usize {
        self.domains
            .iter()
            .position(|(key, _)| **key == *name)
            .unwrap_or_else(|| {
                let mut firsts: Vec<(&Label, usize)> = Vec::new();
                let domain = |node: usize| match board.class(node).view.group.label(name) {
                    Label::Unique => Some(node),
                    label @ Label::Is(_) => firsts
                        .iter()
                        .find(|(seen, _)| *seen == label)
                        .map(|(_, first)| *first)
                        .or_else(|| {
                            firsts.push((label, node));
                            Some(node)
                        }),
                    _ => None,
                };
                self.domains
                    .push((name.into(), (0..board.nodes.len()).map(domain).collect()));
                self.domains.len() - 1
            })
    }

    /// For each of `nodes`, the pods of `groups` in its domain.
    fn near(
        &self,
        board: &Board,
        key: usize,
        groups: &[usize],
        nodes: &[usize],
    ) -> Vec<Option<f64>> {
        let domains = &self.domains[key].1;
        let mut counts = vec![0.0; domains.len()];
        for (node, domain) in domains
            .iter()
            .enumerate()
            .filter_map(|(node, domain)| Some((node, (*domain)?)))
        {
            counts[domain] += groups
                .iter()
                .map(|&group| f64::from(board.pods_on(node)[group]))
                .sum::<f64>();
        }
        nodes
            .iter()
            .map(|&node| domains[node].map(|domain| counts[domain]))
            .collect()
    }

    /// Those of `nodes` that tie for the highest score, give or take the point that rounding can make.
    pub fn best(&self, board: &Board, group: usize, nodes: &[usize]) -> Vec<usize> {
        let own = &self.groups[group];
        let (mut pull, mut crowding) = (vec![0.0; nodes.len()], vec![0.0; nodes.len()]);
        for &(other, key, weight) in &own.pulls {
            pull.iter_mut()
                .zip(self.near(board, key, &[other], nodes))
                .for_each(|(pull, near)| *pull += weight * near.unwrap_or(0.0));
        }
        for (key, skew, counted) in &own.spreads {
            let mut domains: Vec<Option<usize>> = nodes
                .iter()
                .map(|&node| self.domains[*key].1[node])
                .collect();
            domains.sort_unstable();
            domains.dedup();
            let scale = (domains.len() as f64 + 2.0).ln();
            for (crowding, near) in crowding
                .iter_mut()
                .zip(self.near(board, *key, counted, nodes))
            {
                *crowding += near.map_or(0.0, |near| near * scale + f64::from(skew - 1));
            }
        }
        crowding
            .iter_mut()
            .for_each(|crowding| *crowding = crowding.round());
        let range = |values: &mut dyn Iterator<Item = f64>| {
            values.fold((f64::MAX, f64::MIN), |(low, high), value| {
                (low.min(value), high.max(value))
            })
        };
        let share = |part: f64, whole: f64| {
            if whole > 0.0 {
                (100.0 * part / whole).floor()
            } else {
                0.0
            }
        };
        let (pulls, crowds) = (
            range(&mut pull.iter().copied()),
            range(&mut crowding.iter().copied()),
        );
        let [most_liked, most_tainted] = [&own.node_affinity, &own.soft_taints]
            .map(|by_node| range(&mut nodes.iter().map(|&node| by_node[node])).1);
        let score = |(at, &node): (usize, &usize)| {
            2.0 * (share(own.node_affinity[node], most_liked)
                + share(pull[at] - pulls.0, pulls.1 - pulls.0)
                + share(crowds.1 + crowds.0 - crowding[at], crowds.1))
                - 3.0 * share(own.soft_taints[node], most_tainted)
                + self.resource_score(board, group, node)
        };
        let scores: Vec<f64> = nodes.iter().enumerate().map(score).collect();
        let top = range(&mut scores.iter().copied()).1;
        nodes
            .iter()
            .zip(scores)
            .filter(|(_, score)| *score >= top - 1.0)
            .map(|(&node, _)| node)
            .collect()
    }

    /// LeastAllocated plus BalancedAllocation.
    fn resource_score(&self, board: &Board, group: usize, node: usize) -> f64 {
        let fraction = |resource: usize, floor: f64| {
            let request = |group: usize| self.groups[group].requests[resource].unwrap_or(floor);
            let used: f64 = board
                .pods_on(node)
                .iter()
                .enumerate()
                .map(|(other, &pods)| f64::from(pods) * request(other))
                .sum();
            ((used + request(group)) / self.sizes[node][resource]).min(1.0)
        };
        let free = |resource: usize| {
            (100.0 * (1.0 - fraction(resource, SCORED[resource].1 as f64))).floor()
        };
        let is_best_effort = self.groups[group].requests == [None, None];
        let balance = if is_best_effort {
            0.0
        } else {
            (100.0 - 50.0 * (fraction(0, 0.0) - fraction(1, 0.0)).abs()).floor()
        };
        ((free(0) + free(1)) / 2.0).floor() + balance
    }
}
