//! Kubernetes objects, sorted into what afflint needs of them.

use std::sync::Arc;

use super::{Kinds, Support, Workload, custom};
use crate::finding::ObjectId;
use crate::text::Text;
use crate::yaml::Node;

/// Custom resources of these groups make no pods, so their scheduling fields describe something else.
const PODLESS_GROUPS: [&str; 14] = [
    "kyverno.io",
    "gatekeeper.sh",
    "networking.istio.io",
    "security.istio.io",
    "cilium.io",
    "karpenter.sh",
    "karpenter.k8s.aws",
    "eksctl.io",
    "external-secrets.io",
    "traefik.io",
    "source.toolkit.fluxcd.io",
    "kustomize.toolkit.fluxcd.io",
    "bitnami.com",
    "networking.gke.io",
];
const PODLESS_KINDS: [&str; 6] = [
    "ServiceMonitor",
    "PodMonitor",
    "PrometheusRule",
    "Certificate",
    "Issuer",
    "PodMonitoring",
];

pub fn api_group(object: &Node) -> &str {
    group_of(object.str_at(&["apiVersion"]).unwrap_or(""))
}

pub fn group_of(api_version: &str) -> &str {
    api_version.split_once('/').map_or("", |(group, _)| group)
}

pub fn is_builtin_group(group: &str) -> bool {
    !group.contains('.') || group.ends_with(".k8s.io")
}

/// `None` for what is not a Kubernetes object.
pub fn object_id(object: &Node) -> Option<ObjectId> {
    object.get("apiVersion")?;
    let field = |key: &str| {
        object
            .at(&["metadata", key])?
            .scalar_text()
            .filter(|text| !text.is_empty())
    };
    Some(ObjectId {
        kind: object.get("kind")?.as_text()?.clone(),
        namespace: field("namespace"),
        name: field("name")
            .or_else(|| field("generateName"))
            .unwrap_or_else(|| "(unnamed)".into()),
    })
}

/// A custom resource whose operator may run pods that afflint cannot see.
#[derive(Clone, Debug)]
pub struct Operator {
    pub group: Text,
    pub name: Text,
}

impl Operator {
    pub fn may_run_pods(group: &str, kind: &str) -> bool {
        !is_builtin_group(group)
            && !PODLESS_KINDS.contains(&kind)
            && !PODLESS_GROUPS
                .iter()
                .any(|podless| group.ends_with(podless))
    }
}

/// What one source holds.
#[derive(Clone, Debug, Default)]
pub struct Contents {
    pub workloads: Vec<Arc<Workload>>,
    pub supports: Vec<(ObjectId, Support)>,
    pub operators: Vec<Operator>,
}

impl Contents {
    pub fn add(&mut self, object: &Node, kinds: &Kinds, is_partial: bool) {
        let Some(id) = object_id(object) else { return };
        let group = api_group(object);
        let rows = kinds.rows(group, &id.kind);
        let mut workloads: Vec<Workload> = rows
            .iter()
            .flat_map(|row| Workload::read(&id, object, row))
            .collect();
        if let Some(support) = Support::read(&id, group, object) {
            self.supports.push((id, support));
        } else if rows.is_empty() && Operator::may_run_pods(group, &id.kind) {
            workloads = custom::blocks(&id, object);
            self.operators.push(Operator {
                group: group.into(),
                name: id.name,
            });
        }
        for mut workload in workloads {
            workload.is_partial |= is_partial;
            self.workloads.push(Arc::new(workload));
        }
    }

    pub fn is_empty(&self) -> bool {
        self.workloads.is_empty() && self.supports.is_empty() && self.operators.is_empty()
    }
}
