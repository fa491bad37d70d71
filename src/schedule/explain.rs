//! Shrinks a failing scenario to its cause, and tries remedies on it.

use super::judge::Judge;
use super::scenario::{NodeChange, Rollout, Scenario};
use super::{Constraint, NodeView, Verdict, survey, taint_toleration};
use crate::cluster::Size;
use crate::model::{Controller, Portion, Pull, Truth, Update, keys};
use crate::text::Text;

/// A larger conflict is reported as it stands.
const MOST_SHRUNK_MEMBERS: usize = 60;
const MOST_TRIED_GROUPS: usize = 6;

/// A change that the model was asked about, and that mends the scenario.
#[derive(Clone, Debug, PartialEq)]
pub enum Remedy {
    FewerReplicas {
        pod: usize,
        count: u32,
    },
    MoreNodes {
        pool: Text,
        count: u32,
        new_values_of: Option<Text>,
    },
    Drop {
        pod: usize,
        constraint: Constraint,
    },
    /// `maxUnavailable: 1`; with `maxSurge: 0` for a DaemonSet.
    OneUnavailable,
    Recreate,
    PerRevision,
}

pub struct Explanation {
    pub members: Vec<usize>,
    pub constraints: Vec<(usize, Constraint)>,
    pub remedies: Vec<Remedy>,
}

/// `fails` must hold for `scenario`. Nothing in the result can be left out and it still hold.
pub fn explain(
    judge: &Judge,
    scenario: &Scenario,
    kept: Option<usize>,
    fails: &dyn Fn(&Judge, &Scenario) -> bool,
) -> Explanation {
    let mut smallest = scenario.clone();
    let is_small = scenario.members.len() <= MOST_SHRUNK_MEMBERS;
    let shrinking = judge.afresh();
    for pod in scenario.pods().filter(|&pod| is_small && Some(pod) != kept) {
        let trial = smallest.without_member(pod);
        if !trial.members.is_empty() && fails(&shrinking, &trial) {
            smallest = trial;
        }
    }
    let mut constraints: Vec<(usize, Constraint)> = smallest
        .pods()
        .flat_map(|pod| {
            constraints_of(judge, pod)
                .into_iter()
                .map(move |one| (pod, one))
        })
        .collect();
    if constraints.len() <= MOST_SHRUNK_MEMBERS {
        let mut barest = smallest.clone();
        // From the back, so that of two sufficient causes the one about pods is kept.
        for index in (0..constraints.len()).rev() {
            let trial = barest.without(constraints[index].0, &constraints[index].1);
            if fails(&shrinking, &trial) {
                barest = trial;
                constraints.remove(index);
            }
        }
    } else {
        constraints
            .retain(|(_, constraint)| matches!(constraint, Constraint::Request(_)) || is_small);
    }
    let remedies = if is_small {
        remedies(&judge.afresh(), &smallest, &constraints)
    } else {
        Vec::new()
    };
    Explanation {
        members: smallest.pods().collect(),
        constraints,
        remedies,
    }
}

fn constraints_of(judge: &Judge, index: usize) -> Vec<Constraint> {
    let pod = &judge.world.pods[index];
    let mut all: Vec<Constraint> = judge.world.links[index]
        .0
        .iter()
        .map(|(constraint, _)| constraint.clone())
        .collect();
    all.extend((0..pod.ports.len()).map(Constraint::HostPort));
    all.extend(pod.node_name.as_ref().map(|_| Constraint::NodeName));
    all.extend((0..pod.scheduling().selector_requirements().len()).map(Constraint::NodeSelector));
    all.extend(
        pod.scheduling()
            .required_nodes
            .as_ref()
            .map(|_| Constraint::NodeAffinity),
    );
    all.extend(pod.runtime.map(|_| Constraint::RuntimeSelector));
    if let Some(cluster) = judge.cluster {
        all.extend(pod.requests.keys().cloned().map(Constraint::Request));
        for (view, _) in cluster
            .groups
            .iter()
            .flat_map(|group| NodeView::split(group, &[]))
        {
            taint_toleration::examine(judge.world, pod, &view, &mut |taint, answer| {
                all.extend((answer == Truth::No).then_some(taint))
            });
        }
    }
    all.sort();
    all.dedup();
    all
}

fn works(judge: &Judge, scenario: &Scenario) -> bool {
    judge.verdict(scenario) == Verdict::Possible
        && judge
            .failing_order(scenario)
            .is_none_or(|order| !order.is_likely)
}

/// The last number in `from..=to` for which `holds`, supposing that it holds up to some number and no further.
pub fn last_that_holds(from: u32, to: u32, holds: impl Fn(u32) -> bool) -> Option<u32> {
    let (mut good, mut bad) = (
        Some(from).filter(|&from| from <= to && holds(from))?,
        u64::from(to) + 1,
    );
    while bad - u64::from(good) > 1 {
        // Doubling first keeps the questions small when the answer is.
        let middle = (u64::from(good) * 2 + 1).min(u64::from(good).midpoint(bad)) as u32;
        if holds(middle) {
            good = middle
        } else {
            bad = middle.into()
        }
    }
    Some(good)
}

fn remedies(
    judge: &Judge,
    scenario: &Scenario,
    constraints: &[(usize, Constraint)],
) -> Vec<Remedy> {
    let mut remedies = Vec::new();
    if let Some(rollout) = scenario.rollout {
        remedies = strategies(judge, scenario, rollout);
    } else {
        for member in scenario
            .members
            .iter()
            .filter(|member| !judge.world.pods[member.pod].workload.is_daemon_set())
            .take(3)
        {
            let most = last_that_holds(1, member.count - 1, |count| {
                works(judge, &scenario.with_count(member.pod, count))
            });
            remedies.extend(most.map(|count| Remedy::FewerReplicas {
                pod: member.pod,
                count,
            }));
        }
    }
    remedies.extend(more_nodes(judge, scenario, constraints));
    let mending = constraints
        .iter()
        .take(8)
        .filter(|(pod, constraint)| works(judge, &scenario.without(*pod, constraint)));
    remedies.extend(mending.map(|(pod, constraint)| Remedy::Drop {
        pod: *pod,
        constraint: constraint.clone(),
    }));
    remedies
}

fn strategies(judge: &Judge, scenario: &Scenario, rollout: Rollout) -> Vec<Remedy> {
    let workload = judge.world.pods[rollout.pod].workload;
    if workload.is_daemon_set() {
        return vec![Remedy::OneUnavailable];
    }
    let mut trials = Vec::new();
    if let Update::Rolling { surge, .. } = rollout.update
        && workload.controller != Controller::StatefulSet
    {
        trials.push((
            Remedy::OneUnavailable,
            Rollout {
                update: Update::Rolling {
                    surge,
                    unavailable: Portion::Count(1),
                },
                ..rollout
            },
        ));
        trials.push((
            Remedy::PerRevision,
            Rollout {
                is_per_revision: true,
                ..rollout
            },
        ));
    }
    let mends = |rollout: Rollout| {
        works(
            judge,
            &Scenario {
                rollout: Some(rollout),
                ..scenario.clone()
            },
        )
    };
    let mut found: Vec<Remedy> = trials
        .iter()
        .filter(|(_, trial)| mends(*trial))
        .map(|(remedy, _)| remedy.clone())
        .collect();
    if found.is_empty()
        && !trials.is_empty()
        && mends(Rollout {
            update: Update::Recreate,
            ..rollout
        })
    {
        found.push(Remedy::Recreate);
    }
    found
}

fn more_nodes(
    judge: &Judge,
    scenario: &Scenario,
    constraints: &[(usize, Constraint)],
) -> Option<Remedy> {
    let cluster = judge.cluster?;
    let most = scenario
        .members
        .iter()
        .fold(1u32, |sum, member| sum.saturating_add(member.count));
    let topology_key = |(pod, constraint): &(usize, Constraint)| {
        let scheduling = judge.world.pods[*pod].scheduling();
        match *constraint {
            Constraint::PodTerm(index)
                if scheduling.pod_terms[index].pull == Pull::AntiAffinity =>
            {
                Some(&scheduling.pod_terms[index].pods)
            }
            Constraint::Spread(index) => Some(&scheduling.spreads[index].pods),
            _ => None,
        }
        .map(|pods| pods.topology_key.value.clone())
    };
    let wider = constraints
        .iter()
        .filter_map(topology_key)
        .find(|key| &**key != keys::HOSTNAME);
    let takes_a_member = |like: &usize| {
        let views = NodeView::split(&cluster.groups[*like], &[]);
        scenario.pods().any(|pod| {
            views.iter().any(|(view, _)| {
                survey::fit(judge.world, &judge.world.pods[pod], view).is_possible()
            })
        })
    };
    let groups: Vec<usize> = (0..cluster.groups.len())
        .filter(|&like| cluster.groups[like].size != Size::UpTo(None))
        .filter(takes_a_member)
        .take(MOST_TRIED_GROUPS)
        .collect();
    [None, wider]
        .into_iter()
        .enumerate()
        .filter(|(index, key)| *index == 0 || key.is_some())
        .find_map(|(_, key)| {
            groups.iter().find_map(|&like| {
                let is_enough = |count: u32| {
                    judge.verdict(&scenario.with_nodes(NodeChange::Added {
                        like,
                        count,
                        new_values_of: key.clone(),
                    })) == Verdict::Possible
                };
                is_enough(most).then_some(())?;
                let count = last_that_holds(1, most, |count| !is_enough(count))
                    .map_or(1, |short| short + 1);
                Some(Remedy::MoreNodes {
                    pool: cluster.groups[like].pool.clone(),
                    count,
                    new_values_of: key.clone(),
                })
            })
        })
}
