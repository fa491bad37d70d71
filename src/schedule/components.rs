//! Splits a set into the groups of workloads that can affect each other.

use std::collections::{BTreeMap, HashMap};

use super::World;
use super::filters::node_resources;
use super::judge::Judge;
use super::scenario::Scenario;
use super::solve::assurance;
use super::solve::bounds::sum;
use crate::cluster::Cluster;

/// Those of `pods` that a term, a spread or a host port ties together. `joined` are tied in any case.
pub fn split(world: &World, pods: &[usize], joined: &[usize]) -> Vec<Vec<usize>> {
    let mut parents: HashMap<usize, usize> = pods.iter().map(|&pod| (pod, pod)).collect();
    let mut first_on_port: HashMap<i64, usize> = HashMap::new();
    for &pod in pods {
        let on_ports: Vec<usize> = world.pods[pod]
            .ports
            .iter()
            .map(|port| *first_on_port.entry(port.number).or_insert(pod))
            .collect();
        let linked = world.links[pod]
            .pods()
            .filter(|(_, answer)| answer.is_certain())
            .map(|(other, _)| other);
        linked
            .chain(on_ports)
            .for_each(|other| join(&mut parents, pod, other));
    }
    joined
        .windows(2)
        .for_each(|pair| join(&mut parents, pair[0], pair[1]));
    let mut components: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
    pods.iter().for_each(|&pod| {
        components
            .entry(root(&mut parents, pod))
            .or_default()
            .push(pod)
    });
    components.into_values().collect()
}

fn root(parents: &mut HashMap<usize, usize>, mut pod: usize) -> usize {
    while parents[&pod] != pod {
        let grandparent = parents[&parents[&pod]];
        parents.insert(pod, grandparent);
        pod = grandparent;
    }
    pod
}

fn join(parents: &mut HashMap<usize, usize>, ours: usize, theirs: usize) {
    if parents.contains_key(&theirs) {
        let (ours, theirs) = (root(parents, ours), root(parents, theirs));
        parents.insert(ours.max(theirs), ours.min(theirs));
    }
}

/// What all the workloads of a set request.
pub struct Pressure<'a> {
    /// Of ordinary pods in all, and of DaemonSets on each node.
    by_resource: HashMap<&'a str, (u64, u64)>,
}

impl<'a> Pressure<'a> {
    pub fn new(world: &'a World, pods: &[usize]) -> Pressure<'a> {
        let mut by_resource: HashMap<&str, (u64, u64)> = HashMap::new();
        for pod in pods.iter().map(|&pod| &world.pods[pod]) {
            for resource in pod
                .requests
                .keys()
                .map(|name| &**name)
                .chain([node_resources::PODS])
            {
                let (load, reserved) = by_resource.entry(resource).or_default();
                let request = node_resources::request(pod, resource);
                match pod.workload.is_daemon_set() {
                    true => *reserved = reserved.saturating_add(request),
                    false => {
                        *load = load.saturating_add(request.saturating_mul(pod.count().into()))
                    }
                }
            }
        }
        Pressure { by_resource }
    }

    /// How `pod` stands on a cluster that the whole set shares.
    pub fn on(&self, judge: &Judge, cluster: &Cluster, pod: usize) -> Strain {
        let world = judge.world;
        let alone = Scenario::of(world, [pod]);
        let scenario = alone.rolling(world, pod).unwrap_or(alone);
        let own = &world.pods[pod];
        let extra = u64::from(
            own.max_replicas
                .as_ref()
                .map_or(0, |most| most.value)
                .max(own.count()),
        );
        let mut strain = Strain {
            is_crowded: false,
            has_room_to_spare: true,
            is_optimistic: false,
        };
        for problem in judge.problems(&scenario, cluster) {
            let shares = problem.resources.iter().map(|resource| {
                self.by_resource
                    .get(&**resource)
                    .copied()
                    .unwrap_or_default()
            });
            let (mut load, reserved): (Vec<u64>, Vec<u64>) = shares.unzip();
            load.iter_mut()
                .zip(&problem.groups[0].requests)
                .for_each(|(load, request)| *load = sum([*load, request.saturating_mul(extra)]));
            let filled = assurance::nodes_filled(&problem, 0, &load, &reserved);
            let has_room_to_spare = assurance::is_safe(&problem, filled.saturating_add(1));
            strain.has_room_to_spare &= has_room_to_spare;
            strain.is_crowded |= filled > 0
                && (!has_room_to_spare
                    || world.links[pod].pods().next().is_some()
                    || own.max_replicas.is_some());
            strain.is_optimistic |= problem.is_optimistic;
        }
        strain
    }
}

#[derive(Clone, Copy, Default)]
pub struct Strain {
    /// The requests of other workloads could matter to it.
    pub is_crowded: bool,
    /// By its own rules it starts and rolls in any order, even a node short.
    pub has_room_to_spare: bool,
    pub is_optimistic: bool,
}
