//! A cluster at least as good as any real one. What fails on it fails everywhere.

use super::scenario::Scenario;
use super::{World, node_affinity};
use crate::cluster::{Cluster, NodeGroup, NodeName, Size};
use crate::model::{Label, Pull, keys};
use crate::text::Text;
use crate::yaml::placeholder::is_placeholder;

/// One node for each name that the pods mention, and any number of others, all with any labels.
pub fn cluster(world: &World, scenario: &Scenario) -> Cluster {
    let mut named: Vec<(&str, &Text)> = scenario
        .pods()
        .flat_map(|pod| node_affinity::named_nodes(&world.pods[pod]))
        .collect();
    named.retain(|(_, name)| !is_placeholder(name));
    named.sort();
    named.dedup();
    let node = |name: NodeName| NodeGroup {
        names: vec![name],
        ..NodeGroup::unknown("", Size::UpTo(Some(1)))
    };
    let mut groups: Vec<NodeGroup> = named
        .into_iter()
        .map(|(key, name)| match key {
            keys::HOSTNAME => node(NodeName {
                hostname: Label::Is(name.clone()),
                name: Label::Any,
            }),
            _ => node(NodeName {
                hostname: Label::Any,
                name: Label::Is(name.clone()),
            }),
        })
        .collect();
    let others = NodeName {
        hostname: Label::Other,
        name: Label::Other,
    };
    groups.push(NodeGroup {
        names: vec![others; 2],
        ..NodeGroup::unknown("", Size::UpTo(None))
    });
    Cluster {
        groups,
        ..Cluster::default()
    }
}

/// False for nearly all workloads, which spares building the cluster.
pub fn could_fail(world: &World, scenario: &Scenario) -> bool {
    scenario.pods().any(|index| {
        let pod = &world.pods[index];
        let scheduling = pod.scheduling();
        let bounds_domains = scheduling.hard_node_requirements().any(|requirement| {
            let is_topology = scheduling
                .pod_selections()
                .any(|pods| *pods.topology_key.value == *requirement.key());
            requirement.allowed().is_some()
                && (is_topology || [keys::HOSTNAME, keys::NODE_NAME].contains(&requirement.key()))
        });
        let daemon_matters = pod.workload.is_daemon_set()
            && (scenario.members.len() > 1 || scenario.rollout.is_some());
        bounds_domains
            || daemon_matters
            || pod.node_name.is_some()
            || scheduling
                .required_pod_terms(Pull::Affinity)
                .next()
                .is_some()
    })
}
