//! Objects that stand for the same pods: one object written twice, and those that another owns or adopts.

use index_vec::IndexVec;
use rustc_hash::FxHashMap;

use super::admitted::{AdmittedWorkload, Presence, Standing, WorkloadId};
use crate::model::{Assumption, Controller, Labels, ObjectId, Selector, Truth, Workload};
use crate::yaml::Node;

type Workloads = IndexVec<WorkloadId, AdmittedWorkload>;

pub fn apply(workloads: &mut Workloads) {
    set_aside_replaced(workloads);
    set_aside_owned(workloads);
}

fn set_aside(pod: &mut AdmittedWorkload, presence: Presence) {
    if pod.standing != Standing::NoPods {
        (pod.standing, pod.presence) = (Standing::Repeated, presence);
    }
}

/// Of two objects with one name, `kubectl apply` leaves the later.
fn set_aside_replaced(workloads: &mut Workloads) {
    let has_name = |workload: &Workload| workload.object.at(&["metadata", "name"]).is_some();
    let mut last: FxHashMap<ObjectId, WorkloadId> = FxHashMap::default();
    for (id, pod) in workloads.iter_enumerated() {
        // A patch or a block of values has the name of its target, and replaces nothing.
        if has_name(&pod.workload) && pod.workload.has_pods() {
            last.insert(pod.workload.id.clone(), id);
        }
    }
    for id in workloads.indices() {
        let workload = workloads[id].workload.clone();
        let Some(&latest) = last.get(&workload.id) else {
            continue;
        };
        // One custom resource may have several workloads.
        if workloads[latest].workload.object.span != workload.object.span {
            set_aside(&mut workloads[id], Presence::Never);
        }
        let namesake = ObjectId {
            namespace: match workload.id.namespace.as_deref() {
                None => Some("default".into()),
                Some("default") => None,
                Some(_) => continue,
            },
            ..workload.id.clone()
        };
        if last.contains_key(&namesake)
            && is_earlier(&workload, &workloads[last[&namesake]].workload)
        {
            let assumption = Assumption::SeparateObjects(workload.id.clone());
            workloads[id].assumptions.push(assumption);
        }
    }
}

fn is_earlier(ours: &Workload, theirs: &Workload) -> bool {
    ours.object.span.key() < theirs.object.span.key()
}

/// A Pod or a ReplicaSet that a controller in the set owns, or will adopt, counts among that controller's replicas.
fn set_aside_owned(workloads: &mut Workloads) {
    let is_dependent = |pod: &AdmittedWorkload| {
        let workload = &pod.workload;
        workload.is_builtin()
            && pod.source.is_some()
            && (matches!(
                workload.controller,
                Controller::Pod | Controller::ReplicaSet
            ) || controller_reference(workload).is_some())
    };
    let mut dependents: Vec<WorkloadId> = workloads.indices().collect();
    dependents.retain(|&id| is_dependent(&workloads[id]));
    if dependents.is_empty() {
        return;
    }
    let mut controllers: Vec<(WorkloadId, Option<Selector>)> = Vec::new();
    for (id, pod) in workloads.iter_enumerated() {
        if pod.workload.controller != Controller::Pod && pod.standing != Standing::Repeated {
            controllers.push((id, pod.workload.selector()));
        }
    }
    for id in dependents {
        let dependent = workloads[id].workload.clone();
        let labels = Labels::read(dependent.object.at(&["metadata", "labels"]));
        let claim = |(owner, selector): &(WorkloadId, Option<Selector>)| {
            let is_selected = || {
                selector
                    .as_ref()
                    .is_some_and(|one| one.matches(&labels) == Truth::Yes)
            };
            let claim = claim_of(&workloads[*owner].workload, &dependent, is_selected)?;
            (*owner != id).then_some((*owner, claim))
        };
        match controllers.iter().find_map(claim) {
            Some((_, Claim::Owns)) => set_aside(&mut workloads[id], Presence::Never),
            // It may differ from the template, and so run where the controller's own pods could not.
            Some((owner, Claim::Adopts)) => {
                set_aside(&mut workloads[id], Presence::Passing);
                let assumption = Assumption::NotAdopted(dependent.id.clone());
                workloads[owner].assumptions.push(assumption);
            }
            None => {}
        }
    }
}

enum Claim {
    Owns,
    Adopts,
}

fn controller_reference(workload: &Workload) -> Option<&Node> {
    let references = workload.object.items_at(&["metadata", "ownerReferences"]);
    references
        .iter()
        .find(|one| one.is_true_at(&["controller"]))
}

fn claim_of(
    owner: &Workload,
    dependent: &Workload,
    is_selected: impl Fn() -> bool,
) -> Option<Claim> {
    let namespace = |workload: &Workload| workload.id.namespace.clone().unwrap_or("default".into());
    if namespace(owner) != namespace(dependent) {
        return None;
    }
    if let Some(reference) = controller_reference(dependent) {
        let (kind, name) = (reference.str_at(&["kind"])?, reference.str_at(&["name"])?);
        let is_named = kind == &*owner.id.kind && name == &*owner.id.name;
        // The ReplicaSet between a Deployment and its pod need not be in the set.
        let is_through_replica_set = kind == "ReplicaSet"
            && matches!(
                owner.controller,
                Controller::Deployment | Controller::Rollout
            )
            && name.starts_with(&*owner.id.name)
            && is_selected();
        return (is_named || is_through_replica_set).then_some(Claim::Owns);
    }
    let may_adopt = match (owner.controller, &*dependent.id.kind) {
        (Controller::Deployment, "ReplicaSet") => true,
        (Controller::ReplicaSet | Controller::DaemonSet, "Pod") => true,
        (Controller::Job, "Pod") => owner.holder.is_true_at(&["manualSelector"]),
        (Controller::StatefulSet, "Pod") => dependent
            .id
            .name
            .rsplit_once('-')
            .is_some_and(|(set, ordinal)| set == &*owner.id.name && ordinal.parse::<u32>().is_ok()),
        _ => false,
    };
    (may_adopt && owner.is_builtin() && is_selected()).then_some(Claim::Adopts)
}
