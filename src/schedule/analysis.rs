//! What the model found about a set.

use std::collections::BTreeMap;

use super::analyst::Analyst;
use super::{Assume, Constraint, Members, Order, Remedy, World};
use crate::cluster::Cluster;
use crate::model::{Truth, is_extended_resource};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Placement,
    Rollout,
    /// Placement at the autoscaler's maximum.
    Maximum,
}

/// Why a failure in every order is still not certain to happen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Caveat {
    Idle,
    Finishes,
    AssumesDefaults,
    /// Its priority is negative: it is there to hold spare room.
    Filler,
    AtMaximum,
}

pub struct Failure {
    pub stage: Stage,
    /// `None` if every order fails.
    pub order: Option<Order>,
    pub is_on_any_cluster: bool,
    pub caveat: Option<Caveat>,
    /// The fewest workloads, and the fewest of their constraints, that fail.
    pub members: Vec<usize>,
    pub constraints: Vec<(usize, Constraint)>,
    /// How many of the workload's pods can have a node beside all of the others'.
    pub fitting: u32,
    pub remedies: Vec<Remedy>,
}

impl Failure {
    /// So many workloads take part that none of them is the cause.
    pub fn is_overfull(&self) -> bool {
        self.members.len() > 6
    }
}

#[derive(Default)]
pub struct Analysis {
    /// By the pod to blame. A failure at the autoscaler's maximum may come beside another.
    pub failures: BTreeMap<usize, Vec<Failure>>,
    pub undecided: BTreeMap<usize, &'static str>,
    /// By pod: it needs no closer look at the loss of a node.
    pub has_room_to_spare: Vec<bool>,
}

impl Analysis {
    pub fn new(world: &World, members: &Members, cluster: Option<&Cluster>) -> Analysis {
        let mut analysis = Analyst::new(world, cluster).run();
        if (0..world.pods.len()).any(|pod| defaults_matter(world, pod)) {
            let assuming = World::new(members, world.version, Assume::Defaults);
            let mut found = Analyst::new(&assuming, cluster).run().failures;
            found.retain(|_, failures| {
                failures
                    .iter()
                    .all(|failure| !failure.members.iter().any(|&pod| analysis.has_failed(pod)))
            });
            for (pod, mut failures) in found {
                failures.iter_mut().for_each(|failure| {
                    failure.caveat = failure.caveat.or(Some(Caveat::AssumesDefaults))
                });
                analysis.failures.insert(pod, failures);
            }
        }
        analysis
            .undecided
            .retain(|pod, _| !analysis.failures.contains_key(pod));
        analysis
    }

    pub fn failures_of(&self, pod: usize) -> &[Failure] {
        self.failures.get(&pod).map_or(&[], Vec::as_slice)
    }

    pub fn has_failed(&self, pod: usize) -> bool {
        self.failures.contains_key(&pod)
    }

    pub(super) fn add(&mut self, pod: usize, failure: Failure) {
        self.failures.entry(pod).or_default().push(failure);
    }

    pub(super) fn absorb(&mut self, other: Analysis) {
        other
            .failures
            .into_iter()
            .for_each(|(pod, failures)| self.failures.entry(pod).or_default().extend(failures));
        self.undecided.extend(other.undecided);
    }
}

fn defaults_matter(world: &World, index: usize) -> bool {
    let pod = &world.pods[index];
    let looks_afar = pod.scheduling().pod_terms.iter().any(|term| {
        term.is_required()
            && (!term.pods.namespaces.is_empty() || term.pods.namespace_selector.is_some())
    });
    pod.is_judged()
        && (looks_afar
            || pod.has_unseen_runtime
            || pod.requests.keys().any(|name| is_extended_resource(name))
            || world.links[index].pods().any(|(other, _)| {
                world.share_namespace(pod.workload, world.pods[other].workload) == Truth::Maybe
            }))
}
