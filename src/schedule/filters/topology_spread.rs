//! PodTopologySpread: which nodes take part.

use super::{NodeView, Objections};
use crate::model::{Spread, Truth};
use crate::schedule::{Constraint, Pod};

/// A hard constraint rules out the nodes that lack its key.
pub fn examine(pod: &Pod, node: &NodeView, object: &mut Objections) {
    for (index, spread) in pod
        .scheduling()
        .spreads
        .iter()
        .enumerate()
        .filter(|(_, spread)| spread.is_hard)
    {
        let key = &spread.pods.topology_key;
        let answer = if key.is_empty() {
            Truth::Maybe
        } else {
            node.label(key).is_present()
        };
        if !answer.is_certain() {
            object(Constraint::Spread(index), answer);
        }
    }
}

/// Whether a node that fails `constraint` is left out of the spread's domains.
pub fn is_left_out_by(spread: &Spread, constraint: &Constraint) -> bool {
    match constraint {
        Constraint::Spread(_) => true,
        Constraint::NodeSelector(_) | Constraint::NodeAffinity | Constraint::RuntimeSelector => {
            spread.honours_node_affinity
        }
        Constraint::Taint(_) => spread.honours_taints,
        Constraint::PodTerm(_)
        | Constraint::HostPort(_)
        | Constraint::NodeName
        | Constraint::Request(_) => false,
    }
}
