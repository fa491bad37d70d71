//! The half of a `Problem` that does not depend on nodes: groups of pods, and the rules between them.
//!
//! A rule that depends on pods outside the scenario, or on a match that is not certain, is left out.

use std::collections::HashMap;

use super::filters::inter_pod::{self, Matches};
use super::filters::node_resources::{self, PODS};
use super::problem::{Affinity, Conflict, Group, NODE, Problem, Roll, SpreadRule};
use super::scenario::{Member, Scenario};
use super::{Constraint, Revisions, World};
use crate::model::{Pull, Truth};
use crate::text::Text;

pub fn build<'a>(world: &World, scenario: &Scenario) -> Problem<'a> {
    let mut resources: Vec<Text> = scenario
        .pods()
        .flat_map(|pod| world.pods[pod].requests.keys().cloned())
        .chain([PODS.into()])
        .collect();
    resources.sort();
    resources.dedup();
    let group = |member: &Member| {
        let pod = &world.pods[member.pod];
        let request =
            |name: &Text| match scenario.keeps(member.pod, &Constraint::Request(name.clone())) {
                true => node_resources::request(pod, name),
                false => 0,
            };
        Group {
            pod: member.pod,
            count: member.count,
            is_daemon: pod.workload.is_daemon_set(),
            skips_scheduler: pod.node_name.is_some(),
            requests: resources.iter().map(request).collect(),
            ..Group::default()
        }
    };
    let mut groups: Vec<Group> = scenario.members.iter().map(group).collect();
    let roll = scenario.rollout.and_then(|rollout| {
        let old = groups.iter().position(|group| group.pod == rollout.pod)?;
        groups.push(groups[old].clone());
        Some(Roll {
            old,
            new: groups.len() - 1,
            update: rollout.update,
        })
    });
    let mut groups_of: HashMap<usize, Vec<usize>> = HashMap::new();
    groups
        .iter()
        .enumerate()
        .for_each(|(index, group)| groups_of.entry(group.pod).or_default().push(index));
    let problem = Problem {
        keys: vec!["".into()],
        resources,
        groups,
        roll,
        ..Problem::default()
    };
    let mut builder = Builder {
        world,
        scenario,
        groups_of,
        problem,
    };
    for group in 0..builder.problem.groups.len() {
        builder.add_ports(group);
        builder.add_pod_rules(group);
    }
    for group in &mut builder.problem.groups {
        group.conflicts.sort();
        group.conflicts.dedup();
    }
    builder.problem
}

struct Builder<'w, 'a> {
    world: &'w World<'w>,
    scenario: &'w Scenario,
    groups_of: HashMap<usize, Vec<usize>>,
    problem: Problem<'a>,
}

/// The groups that a constraint certainly matches.
struct Matched {
    groups: Vec<usize>,
    /// It may match other pods too.
    is_open: bool,
}

impl Builder<'_, '_> {
    fn key(&mut self, name: &Text) -> usize {
        self.problem
            .keys
            .iter()
            .position(|key| key == name)
            .unwrap_or_else(|| {
                self.problem.keys.push(name.clone());
                self.problem.keys.len() - 1
            })
    }

    fn add_ports(&mut self, group: usize) {
        let (world, scenario) = (self.world, self.scenario);
        let ports = |pod: usize| {
            let all = world.pods[pod].ports.iter().enumerate();
            all.filter(move |(index, _)| scenario.keeps(pod, &Constraint::HostPort(*index)))
                .map(|(_, port)| port)
        };
        for ours in ports(self.problem.groups[group].pod) {
            for other in 0..self.problem.groups.len() {
                if ports(self.problem.groups[other].pod).any(|theirs| ours.clashes_with(theirs)) {
                    self.problem.groups[group].conflicts.push(Conflict {
                        group: other,
                        key: NODE,
                    });
                }
            }
        }
    }

    fn matched(
        &mut self,
        group: usize,
        others: &Matches,
        own: impl Fn(Revisions) -> Truth,
    ) -> Matched {
        let pod = self.problem.groups[group].pod;
        let own = self.groups_of[&pod].iter().map(|&kin| {
            (
                Some(kin),
                own(if kin == group {
                    Revisions::Same
                } else {
                    Revisions::Different
                }),
            )
        });
        let foreign =
            others
                .pods
                .iter()
                .flat_map(|(other, answer)| match self.groups_of.get(other) {
                    Some(groups) => groups.iter().map(|&group| (Some(group), *answer)).collect(),
                    None => vec![(None, *answer)],
                });
        let mut matched = Matched {
            groups: Vec::new(),
            is_open: others.is_cut,
        };
        self.problem.is_optimistic |= others.is_cut;
        for (other, answer) in own.chain(foreign) {
            self.problem.is_optimistic |= answer == Truth::Maybe;
            match (other, answer) {
                (_, Truth::No) => {}
                (Some(other), Truth::Yes) => matched.groups.push(other),
                _ => matched.is_open = true,
            }
        }
        matched
    }

    fn add_pod_rules(&mut self, group: usize) {
        let (world, scenario) = (self.world, self.scenario);
        let Group {
            pod,
            is_daemon,
            skips_scheduler,
            ..
        } = self.problem.groups[group];
        let workload = world.pods[pod].workload;
        let is_per_revision = scenario
            .rollout
            .is_some_and(|rollout| rollout.pod == pod && rollout.is_per_revision);
        let apart =
            |revisions: Revisions| Truth::from(!is_per_revision || revisions == Revisions::Same);
        let mut attractions: Vec<(usize, &Matches)> = Vec::new();
        for (constraint, others) in world.links[pod]
            .0
            .iter()
            .filter(|(constraint, _)| scenario.keeps(pod, constraint))
        {
            match *constraint {
                Constraint::PodTerm(index)
                    if workload.scheduling.pod_terms[index].pull == Pull::Affinity =>
                {
                    attractions.push((index, others))
                }
                Constraint::PodTerm(index) => {
                    let pods = &workload.scheduling.pod_terms[index].pods;
                    let own = |revisions: Revisions| {
                        inter_pod::selects(world, pods, workload, workload, revisions)
                            .min(apart(revisions))
                    };
                    for other in self.matched(group, others, own).groups {
                        self.separate(group, other, &pods.topology_key);
                    }
                }
                // A DaemonSet's pod is tied to one node, which is then its only domain.
                Constraint::Spread(index) if !is_daemon && !skips_scheduler => {
                    let spread = &workload.scheduling.spreads[index];
                    let own = |revisions: Revisions| {
                        inter_pod::counts(world, spread, workload, workload, revisions)
                            .min(apart(revisions))
                    };
                    let matched = self.matched(group, others, own);
                    if !matched.is_open && !matched.groups.is_empty() {
                        let (key, max_skew, min_domains) = (
                            self.key(&spread.pods.topology_key),
                            spread.max_skew.into(),
                            spread.min_domains.into(),
                        );
                        self.problem.spreads.push(SpreadRule {
                            group,
                            index,
                            key,
                            max_skew,
                            min_domains,
                            counted: matched.groups,
                        });
                    }
                }
                _ => {}
            }
        }
        if !skips_scheduler {
            self.add_affinity(group, &attractions);
        }
    }

    /// Anti-affinity works both ways.
    fn separate(&mut self, ours: usize, theirs: usize, key: &Text) {
        let key = self.key(key);
        for (group, other) in [(ours, theirs), (theirs, ours)] {
            if !self.problem.groups[group].skips_scheduler {
                self.problem.groups[group]
                    .conflicts
                    .push(Conflict { group: other, key });
            }
        }
    }

    /// One pod must meet all the terms.
    fn add_affinity(&mut self, group: usize, terms: &[(usize, &Matches)]) {
        let Some((_, first)) = terms.iter().min_by_key(|(_, matches)| matches.is_cut) else {
            return;
        };
        let world = self.world;
        let workload = world.pods[self.problem.groups[group].pod].workload;
        let selections = || {
            terms
                .iter()
                .map(|(index, _)| &workload.scheduling.pod_terms[*index].pods)
        };
        let meets_all = |other: usize, revisions: Revisions| {
            Truth::all(selections().map(|pods| {
                inter_pod::selects(world, pods, workload, world.pods[other].workload, revisions)
            }))
        };
        let pods = first
            .pods
            .iter()
            .map(|&(other, _)| (other, meets_all(other, Revisions::Same)))
            .collect();
        let own = self.problem.groups[group].pod;
        let matched = self.matched(
            group,
            &Matches {
                pods,
                is_cut: first.is_cut,
            },
            |revisions| meets_all(own, revisions),
        );
        // With no target in the set there may be one elsewhere, which a rule of its own reports.
        if !matched.is_open && !matched.groups.is_empty() {
            let keys = selections()
                .map(|pods| self.key(&pods.topology_key))
                .collect();
            self.problem.groups[group].affinity = Some(Affinity {
                keys,
                targets: matched.groups,
            });
        }
    }
}
