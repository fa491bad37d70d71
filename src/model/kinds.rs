//! The kinds that have pods, as rows of one table.

use std::borrow::Cow;

use crate::text::Text;
use crate::yaml::Node;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Controller {
    Pod,
    /// Keeps a count of pods, and never replaces them on a change.
    ReplicaSet,
    Deployment,
    StatefulSet,
    DaemonSet,
    Job,
    Rollout,
    DeploymentConfig,
    Knative,
    /// A template that makes no pods by itself.
    Template,
    /// Scheduling fields in a resource or in Helm values whose schema afflint does not know.
    Unknown,
}

/// Where a kind keeps its pods. Paths have dots between keys, and `[]` after a list.
#[derive(Clone, Debug)]
pub struct Kind {
    /// `None` for any group.
    pub group: Option<Cow<'static, str>>,
    pub kind: Cow<'static, str>,
    pub controller: Controller,
    /// The map that the next two paths start from.
    pub holder: Cow<'static, str>,
    pub template: Cow<'static, str>,
    /// Their product is the number of pods.
    pub counts: Cow<'static, [Cow<'static, str>]>,
    /// Prefixes of the labels that its operator adds to pods.
    pub added_labels: &'static [&'static str],
}

macro_rules! row {
    ($group:literal, $kind:literal, $controller:ident, $holder:literal, $template:literal, [$($count:literal),*], $added:expr) => {
        Kind {
            group: Some(Cow::Borrowed($group)),
            kind: Cow::Borrowed($kind),
            controller: Controller::$controller,
            holder: Cow::Borrowed($holder),
            template: Cow::Borrowed($template),
            counts: Cow::Borrowed(&[$(Cow::Borrowed($count)),*]),
            added_labels: $added,
        }
    };
}

const RAY: &[&str] = &[
    "ray.io/",
    "app.kubernetes.io/name",
    "app.kubernetes.io/created-by",
];
const KNATIVE: &[&str] = &["serving.knative.dev/", "service.istio.io/", "app"];
const KEDA: &[&str] = &["scaledjob.keda.sh/", "app.kubernetes.io/"];

#[rustfmt::skip]
static TABLE: [Kind; 20] = [
    row!("", "Pod", Pod, "", "", [], &[]),
    row!("", "PodTemplate", Template, "", "template", [], &[]),
    row!("", "ReplicationController", ReplicaSet, "spec", "template", ["replicas"], &[]),
    row!("apps", "ReplicaSet", ReplicaSet, "spec", "template", ["replicas"], &[]),
    row!("apps", "Deployment", Deployment, "spec", "template", ["replicas"], &[]),
    row!("apps", "StatefulSet", StatefulSet, "spec", "template", ["replicas"], &[]),
    row!("apps", "DaemonSet", DaemonSet, "spec", "template", [], &[]),
    row!("batch", "Job", Job, "spec", "template", ["parallelism"], &[]),
    row!("batch", "CronJob", Job, "spec.jobTemplate.spec", "template", ["parallelism"], &[]),
    row!("argoproj.io", "Rollout", Rollout, "spec", "template", ["replicas"], &[]),
    row!("apps.openshift.io", "DeploymentConfig", DeploymentConfig, "spec", "template", ["replicas"], &[]),
    row!("serving.knative.dev", "Service", Knative, "spec", "template", [], KNATIVE),
    row!("keda.sh", "ScaledJob", Job, "spec.jobTargetRef", "template", ["parallelism"], KEDA),
    row!("jobset.x-k8s.io", "JobSet", Job, "spec.replicatedJobs[]", "template.spec.template", ["replicas", "template.spec.parallelism"], &["jobset.sigs.k8s.io/"]),
    row!("ray.io", "RayCluster", ReplicaSet, "spec.headGroupSpec", "template", [], RAY),
    row!("ray.io", "RayCluster", ReplicaSet, "spec.workerGroupSpecs[]", "template", ["replicas", "numOfHosts"], RAY),
    row!("ray.io", "RayService", ReplicaSet, "spec.rayClusterConfig.headGroupSpec", "template", [], RAY),
    row!("ray.io", "RayService", ReplicaSet, "spec.rayClusterConfig.workerGroupSpecs[]", "template", ["replicas", "numOfHosts"], RAY),
    row!("ray.io", "RayJob", Job, "spec.rayClusterSpec.headGroupSpec", "template", [], RAY),
    row!("ray.io", "RayJob", Job, "spec.rayClusterSpec.workerGroupSpecs[]", "template", ["replicas", "numOfHosts"], RAY),
];

/// The rows of the kinds that Kubernetes itself serves.
pub fn builtin_rows() -> impl Iterator<Item = &'static Kind> {
    TABLE.iter().filter(|row| {
        row.group
            .as_deref()
            .is_some_and(|group| !group.contains('.'))
    })
}

/// The API version that serves a built-in workload of this kind.
pub fn builtin_api_version(kind: &str) -> Option<Text> {
    let row = builtin_rows().find(|row| row.kind == kind)?;
    match row.group.as_deref()? {
        "" => Some("v1".into()),
        group => Some(format!("{group}/v1").into()),
    }
}

/// The table, and the rows that the configuration adds.
#[derive(Clone, Debug, Default)]
pub struct Kinds(pub Vec<Kind>);

impl Kinds {
    pub fn rows(&self, group: &str, kind: &str) -> Vec<&Kind> {
        // The removed `extensions` group had the kinds that `apps` has now.
        let group = if group == "extensions" { "apps" } else { group };
        let is_match =
            |row: &&Kind| row.kind == kind && row.group.as_deref().is_none_or(|ours| ours == group);
        let taught: Vec<&Kind> = self.0.iter().filter(is_match).collect();
        if taught.is_empty() {
            TABLE.iter().filter(is_match).collect()
        } else {
            taught
        }
    }
}

/// Every node at a path of the table.
pub fn follow<'a>(root: &'a Node, path: &str) -> Vec<&'a Node> {
    path.split('.')
        .filter(|step| !step.is_empty())
        .fold(vec![root], |nodes, step| match step.strip_suffix("[]") {
            Some(key) => nodes
                .into_iter()
                .flat_map(|node| node.items_at(&[key]))
                .collect(),
            None => nodes
                .into_iter()
                .filter_map(|node| node.get(step))
                .collect(),
        })
}
