//! The names of ConfigMaps, Secrets and ServiceAccounts in pod templates, which follow a rename and take a generator's hash.
//!
//! As in kustomize, this happens once, when the root is complete. The generated objects themselves keep their names
//! without the hash, and so do Flux's references to them, so those two still meet.

use rustc_hash::FxHashMap;

use super::hash;
use super::names::change_each;
use super::resource::{Affixes, Resource};
use crate::text::{Span, Text};
use crate::yaml::Node;

/// The paths in a pod spec that name an object, by its kind. A list on the way stands for each of its items.
#[rustfmt::skip]
const REFERENCES: [(&str, &[&str]); 14] = [
    ("ConfigMap", &["volumes", "configMap", "name"]),
    ("ConfigMap", &["volumes", "projected", "sources", "configMap", "name"]),
    ("ConfigMap", &["containers", "env", "valueFrom", "configMapKeyRef", "name"]),
    ("ConfigMap", &["containers", "envFrom", "configMapRef", "name"]),
    ("ConfigMap", &["initContainers", "env", "valueFrom", "configMapKeyRef", "name"]),
    ("ConfigMap", &["initContainers", "envFrom", "configMapRef", "name"]),
    ("Secret", &["volumes", "secret", "secretName"]),
    ("Secret", &["volumes", "projected", "sources", "secret", "name"]),
    ("Secret", &["containers", "env", "valueFrom", "secretKeyRef", "name"]),
    ("Secret", &["containers", "envFrom", "secretRef", "name"]),
    ("Secret", &["initContainers", "env", "valueFrom", "secretKeyRef", "name"]),
    ("Secret", &["initContainers", "envFrom", "secretRef", "name"]),
    ("Secret", &["imagePullSecrets", "name"]),
    ("ServiceAccount", &["serviceAccountName"]),
];

/// An object that a reference may mean.
#[derive(Clone)]
struct Candidate {
    final_name: Text,
    affixes: Affixes,
    /// Its generator, if the name has a hash.
    hashed_at: Option<Span>,
}

/// A kind, the present namespace, and any name that an object has had.
type Key = (Text, Text, Text);

/// Without `has_settings`, only the ServiceAccounts are followed.
pub fn follow(resources: &mut [Resource], has_settings: bool) {
    let candidates = candidates(resources, has_settings);
    // Going down a path copies what it shares with other overlays, so none is taken in vain.
    let mut references = REFERENCES.to_vec();
    references.retain(|(kind, _)| candidates.keys().any(|(own, ..)| own == kind));
    if references.is_empty() {
        return;
    }
    for resource in resources {
        let (referrer, namespace) = (Text::from(resource.kind()), resource.name().namespace);
        for &(kind, path) in &references {
            let Some(pod_spec) = pod_spec_path(&referrer, kind) else {
                continue;
            };
            change_each(
                &mut resource.object.node,
                &[pod_spec, path].concat(),
                &mut |reference| {
                    let written = reference.scalar_text().unwrap_or_default();
                    let named = candidates.get(&(kind.into(), namespace.clone(), written));
                    if let Some(meant) = named.and_then(|named| choose(named, &resource.affixes)) {
                        let place = meant.hashed_at.as_ref().unwrap_or(&reference.span);
                        *reference = Node::string(&meant.final_name, place);
                    }
                },
            );
        }
    }
}

/// Where a `referrer` has its pod spec, if kustomize follows its references to objects of the kind `named`.
fn pod_spec_path(referrer: &str, named: &str) -> Option<&'static [&'static str]> {
    let is_account = named == "ServiceAccount";
    match referrer {
        "Pod" => Some(&["spec"]),
        "CronJob" => Some(&["spec", "jobTemplate", "spec", "template", "spec"]),
        "Deployment" | "StatefulSet" | "DaemonSet" | "Job" => Some(&["spec", "template", "spec"]),
        "ReplicaSet" if !is_account => Some(&["spec", "template", "spec"]),
        "ReplicationController" if is_account => Some(&["spec", "template", "spec"]),
        _ => None,
    }
}

fn candidates(resources: &[Resource], has_settings: bool) -> FxHashMap<Key, Vec<Candidate>> {
    let mut candidates: FxHashMap<Key, Vec<Candidate>> = FxHashMap::default();
    for resource in resources {
        let is_named_by_pods = REFERENCES.iter().any(|(kind, _)| *kind == resource.kind())
            && (has_settings || !resource.object.is_setting());
        let is_untouched = resource.earlier_names.is_empty() && !resource.has_hash();
        if !is_named_by_pods || is_untouched {
            continue;
        }
        let now = resource.name();
        let mut names: Vec<&Text> = resource
            .earlier_names
            .iter()
            .map(|earlier| &earlier.name)
            .collect();
        names.push(&now.name);
        names.sort();
        names.dedup();
        let candidate = candidate(resource);
        for name in names {
            let key = (resource.kind().into(), now.namespace.clone(), name.clone());
            candidates.entry(key).or_default().push(candidate.clone());
        }
    }
    candidates
}

fn candidate(resource: &Resource) -> Candidate {
    let mut candidate = Candidate {
        final_name: resource.name().name,
        affixes: resource.affixes.clone(),
        hashed_at: None,
    };
    if let Some(generated) = resource
        .generated
        .as_ref()
        .filter(|generated| generated.has_hash)
    {
        let suffix = hash::suffix(&resource.object.node);
        candidate.final_name = format!("{}-{suffix}", candidate.final_name).into();
        candidate.hashed_at = Some(generated.place.clone());
    }
    candidate
}

/// Of several objects that have had one name, the one that went through the same overlays as the referrer.
fn choose<'a>(candidates: &'a [Candidate], referrer: &Affixes) -> Option<&'a Candidate> {
    if let [only] = candidates {
        return Some(only);
    }
    let mut left: Vec<&Candidate> = candidates.iter().collect();
    left.retain(|candidate| {
        let own = &candidate.affixes;
        may_end_alike(&own.prefixes, &referrer.prefixes)
            && may_end_alike(&own.suffixes, &referrer.suffixes)
    });
    if left.len() > 1 {
        left.retain(|candidate| {
            let own = &candidate.affixes;
            end_alike(&own.prefixes, &referrer.prefixes)
                && end_alike(&own.suffixes, &referrer.suffixes)
        });
    }
    // If they still differ, kustomize fails.
    let first = *left.first()?;
    left.iter()
        .all(|other| other.final_name == first.final_name)
        .then_some(first)
}

fn may_end_alike(ours: &[Text], theirs: &[Text]) -> bool {
    ours.ends_with(theirs) || theirs.ends_with(ours)
}

/// Here a list without affixes is only like another without.
fn end_alike(ours: &[Text], theirs: &[Text]) -> bool {
    may_end_alike(ours, theirs) && ours.is_empty() == theirs.is_empty()
}
