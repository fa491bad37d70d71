//! A question to the solver: these pods, with these changes.

use super::World;
use crate::model::{Taint, Update};
use crate::text::Text;

/// One thing that can keep a pod off a node. Numbers index the pod's own lists.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Constraint {
    PodTerm(usize),
    Spread(usize),
    HostPort(usize),
    NodeName,
    NodeSelector(usize),
    NodeAffinity,
    RuntimeSelector,
    Taint(Taint),
    Request(Text),
}

#[derive(Clone, Copy, Debug)]
pub struct Member {
    pub pod: usize,
    pub count: u32,
}

#[derive(Clone, Copy, Debug)]
pub struct Rollout {
    pub pod: usize,
    pub update: Update,
    /// As if its anti-affinity and spread had the revision label in `matchLabelKeys`.
    pub is_per_revision: bool,
}

#[derive(Clone, Debug)]
pub enum NodeChange {
    /// More nodes like those of a group, perhaps each with a new value of a label.
    Added {
        like: usize,
        count: u32,
        new_values_of: Option<Text>,
    },
    Cordoned {
        group: usize,
    },
    /// Every node that has this value is gone.
    Lost {
        key: &'static str,
        value: Text,
    },
}

#[derive(Clone, Debug, Default)]
pub struct Scenario {
    pub members: Vec<Member>,
    /// As if the pod did not have the constraint.
    pub dropped: Vec<(usize, Constraint)>,
    pub rollout: Option<Rollout>,
    pub nodes: Option<NodeChange>,
}

impl Scenario {
    pub fn of(world: &World, pods: impl IntoIterator<Item = usize>) -> Scenario {
        Scenario {
            members: pods
                .into_iter()
                .map(|pod| Member {
                    pod,
                    count: world.pods[pod].count(),
                })
                .collect(),
            ..Scenario::default()
        }
    }

    /// The next rollout of `pod`, without the pods that it could preempt. `None` if it has no rollouts.
    pub fn rolling(&self, world: &World, pod: usize) -> Option<Scenario> {
        let rolled = &world.pods[pod];
        let update = rolled.workload.strategy.update;
        let replaces_in_place = rolled.workload.is_daemon_set() && update.allowance(1).0 == 0;
        if update == Update::Never || replaces_in_place {
            return None;
        }
        let mut scenario = Scenario {
            rollout: Some(Rollout {
                pod,
                update,
                is_per_revision: false,
            }),
            ..self.clone()
        };
        scenario
            .members
            .retain(|member| !rolled.may_preempt(&world.pods[member.pod]));
        Some(scenario)
    }

    pub fn with_count(&self, pod: usize, count: u32) -> Scenario {
        let mut scenario = self.clone();
        scenario
            .members
            .iter_mut()
            .filter(|member| member.pod == pod)
            .for_each(|member| member.count = count);
        scenario
    }

    pub fn with_nodes(&self, change: NodeChange) -> Scenario {
        Scenario {
            nodes: Some(change),
            ..self.clone()
        }
    }

    pub fn without_member(&self, pod: usize) -> Scenario {
        let mut scenario = self.clone();
        scenario.members.retain(|member| member.pod != pod);
        scenario
    }

    pub fn without(&self, pod: usize, constraint: &Constraint) -> Scenario {
        let mut scenario = self.clone();
        scenario.dropped.push((pod, constraint.clone()));
        scenario
    }

    pub fn keeps(&self, pod: usize, constraint: &Constraint) -> bool {
        !self
            .dropped
            .iter()
            .any(|(owner, dropped)| *owner == pod && dropped == constraint)
    }

    pub fn pods(&self) -> impl Iterator<Item = usize> {
        self.members.iter().map(|member| member.pod)
    }
}
