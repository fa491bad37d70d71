//! NodeResourcesFit.

use super::{NodeView, Objections};
use crate::model::{Truth, is_extended_resource, quantity};
use crate::schedule::{Constraint, Pod, World};

/// Each pod takes one of these.
pub const PODS: &str = "pods";

pub fn request(pod: &Pod, resource: &str) -> u64 {
    if resource == PODS {
        quantity::ONE
    } else {
        pod.requests.get(resource).map_or(0, |amount| amount.value)
    }
}

/// `u64::MAX` where it is not known.
pub fn room(world: &World, node: &NodeView, resource: &str) -> u64 {
    let may_be_hidden =
        is_extended_resource(resource) && world.version.may_hide_extended_resources();
    node.group
        .capacity(resource)
        .filter(|&amount| amount > 0 || !may_be_hidden)
        .unwrap_or(u64::MAX)
}

/// Against an empty node.
pub fn examine(world: &World, pod: &Pod, node: &NodeView, object: &mut Objections) {
    for (resource, _) in pod
        .requests
        .iter()
        .filter(|(resource, amount)| amount.value > room(world, node, resource))
    {
        object(Constraint::Request(resource.clone()), Truth::No);
    }
}
