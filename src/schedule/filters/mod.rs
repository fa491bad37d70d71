//! The filters that need only a pod and a node, named as in kube-scheduler.
//!
//! Host ports, and the parts of the other filters that depend on where pods already are, become rules of a `Problem`.

pub mod inter_pod;
pub mod node_affinity;
pub mod node_resources;
pub mod taint_toleration;
pub mod topology_spread;

use super::{Constraint, Pod, World};
use crate::cluster::{NodeGroup, NodeName};
use crate::model::{Label, Truth, keys};
use crate::text::Text;

/// Told of each constraint that a node does not certainly meet.
pub type Objections<'a> = dyn FnMut(Constraint, Truth) + 'a;

/// Some nodes of a group, with what is supposed about them.
#[derive(Clone)]
pub struct NodeView<'a> {
    pub group: &'a NodeGroup,
    pub name: Option<&'a NodeName>,
    /// One open label, settled for the sake of argument.
    pub settled: Option<(Text, Label)>,
    pub is_cordoned: bool,
}

impl<'a> NodeView<'a> {
    /// The nodes of a group, with those that `pods` name set apart, and how many each view stands for.
    pub fn split(group: &'a NodeGroup, pods: &[&Pod]) -> Vec<(NodeView<'a>, u64)> {
        let view = NodeView {
            group,
            name: None,
            settled: None,
            is_cordoned: false,
        };
        let named: Vec<&Text> = pods
            .iter()
            .flat_map(|pod| node_affinity::named_nodes(pod))
            .map(|(_, name)| name)
            .collect();
        let is_named = |node: &&NodeName| {
            [&node.name, &node.hostname]
                .iter()
                .any(|label| matches!(label, Label::Is(name) if named.contains(&name)))
        };
        let searched = if named.is_empty() && group.names.len() > 1 {
            &[][..]
        } else {
            &group.names
        };
        let apart = searched
            .iter()
            .filter(|node| group.names.len() == 1 || is_named(node));
        let mut views: Vec<(NodeView, u64)> = apart
            .map(|name| {
                (
                    NodeView {
                        name: Some(name),
                        ..view.clone()
                    },
                    1,
                )
            })
            .collect();
        let rest = group.size.most().saturating_sub(views.len() as u64);
        views.extend((rest > 0).then_some((view, rest)));
        views
    }

    pub fn label(&self, key: &str) -> &Label {
        match (&self.settled, self.name, self.group.label(key)) {
            (Some((settled, label)), ..) if **settled == *key => label,
            (_, Some(node), Label::Unique) if key == keys::HOSTNAME => &node.hostname,
            (_, Some(node), Label::Unique) => &node.name,
            (_, None, Label::Unique) if !self.group.names.is_empty() => &Label::Other,
            (.., label) => label,
        }
    }

    /// Runs every filter here but resources, which depend on the other pods.
    pub fn examine(&self, world: &World, pod: &Pod, object: &mut Objections) {
        node_affinity::examine(pod, self, object);
        taint_toleration::examine(world, pod, self, object);
        if pod.node_name.is_none() {
            inter_pod::examine(pod, self, object);
            topology_spread::examine(pod, self, object);
        }
    }
}
