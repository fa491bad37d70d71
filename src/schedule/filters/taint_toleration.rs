//! TaintToleration and NodeUnschedulable.

use super::{NodeView, Objections};
use crate::model::{Taint, Truth, is_extended_resource};
use crate::schedule::{Assume, Constraint, Pod, World};

pub fn examine(world: &World, pod: &Pod, node: &NodeView, object: &mut Objections) {
    let cordon = node.is_cordoned.then(Taint::cordon);
    // The kubelet, which alone sees a pod with `nodeName`, minds only this effect.
    let applies = |taint: &&Taint| {
        if pod.node_name.is_some() {
            &*taint.effect == "NoExecute"
        } else {
            taint.is_hard()
        }
    };
    for taint in node.group.taints.iter().chain(&cordon).filter(applies) {
        let answer = tolerates(world, pod, taint);
        if !answer.is_certain() {
            object(Constraint::Taint(taint.clone()), answer);
        }
    }
}

pub fn tolerates(world: &World, pod: &Pod, taint: &Taint) -> Truth {
    let tolerations = pod
        .scheduling()
        .tolerations
        .iter()
        .chain(pod.runtime.iter().flat_map(|runtime| &runtime.tolerations));
    let written = Truth::any(tolerations.map(|toleration| toleration.tolerates(taint)));
    let is_condition = taint.key.starts_with("node.kubernetes.io/");
    let may_be_added = pod.has_unseen_runtime
        || is_extended_resource(&taint.key) && pod.requests.contains_key(&taint.key);
    if is_condition && pod.workload.is_daemon_set() {
        Truth::Yes
    } else if may_be_added && world.assume == Assume::Nothing {
        written.max(Truth::Maybe)
    } else {
        written
    }
}
