//! Looks over the features that are not evaluated in-process, for whether they could touch what afflint reads.

use super::kustomization::Kustomization;
use crate::model::schema::BLOCKS;
use crate::sources::store::Store;
use crate::yaml::Node;

/// Built-in kinds that no finding depends on.
const BYSTANDERS: [&str; 16] = [
    "ConfigMap",
    "Secret",
    "Service",
    "ServiceAccount",
    "Ingress",
    "Role",
    "RoleBinding",
    "ClusterRole",
    "ClusterRoleBinding",
    "CustomResourceDefinition",
    "MutatingWebhookConfiguration",
    "ValidatingWebhookConfiguration",
    "APIService",
    "NetworkPolicy",
    "PersistentVolume",
    "PersistentVolumeClaim",
];
/// A field path with one of these steps ends in something that afflint does not read.
const UNREAD: [&str; 12] = [
    "env",
    "envFrom",
    "args",
    "command",
    "image",
    "volumes",
    "volumeMounts",
    "volumeClaimTemplates",
    "serviceAccountName",
    "imagePullSecrets",
    "data",
    "securityContext",
];
const READ: [&str; 22] = [
    "labels",
    "selector",
    "replicas",
    "strategy",
    "updateStrategy",
    "resources",
    "ports",
    "hostNetwork",
    "nodeName",
    "schedulerName",
    "schedulingGates",
    "priorityClassName",
    "runtimeClassName",
    "parallelism",
    "completions",
    "suspend",
    "minReplicas",
    "maxReplicas",
    "minAvailable",
    "maxUnavailable",
    "scaleTargetRef",
    "values",
];
/// The keys under which a plugin's configuration names files.
const PATH_KEYS: [&str; 6] = ["path", "paths", "files", "envs", "env", "targetFilePath"];

fn could_matter(kind: Option<&str>, path: &str, separator: char) -> bool {
    let steps: Vec<&str> = path
        .split(separator)
        .map(|step| step.trim_end_matches("[]"))
        .filter(|step| !step.is_empty())
        .collect();
    let is_whole = matches!(
        steps.last(),
        Some(&("spec" | "template" | "metadata" | "containers" | "annotations"))
    );
    let is_identity = matches!(steps[..], ["metadata", "name" | "namespace"]);
    let is_read = is_whole
        || is_identity
        || path.contains("scheduler")
        || steps
            .iter()
            .any(|step| READ.contains(step) || BLOCKS.contains(step));
    is_read
        && !steps.iter().any(|step| UNREAD.contains(step))
        && kind.is_none_or(|kind| !BYSTANDERS.contains(&kind))
}

pub fn survey(store: &Store, own: &mut Kustomization) {
    let root = own.root.clone();
    let mut unknown: Vec<&str> = Vec::new();
    for item in root.items_at(&["replacements"]) {
        let documents = item
            .get("path")
            .map_or(Some(vec![item.clone()]), |path| {
                own.documents(store, path, false)
            })
            .unwrap_or_default();
        let replacements = documents.iter().flat_map(|document| {
            if document.is_list() {
                document.items()
            } else {
                std::slice::from_ref(document)
            }
        });
        let matters = |target: &Node| {
            target
                .items_at(&["fieldPaths"])
                .iter()
                .filter_map(Node::as_str)
                .chain(
                    target
                        .get("fieldPaths")
                        .is_none()
                        .then_some("metadata.name"),
                )
                .any(|path| could_matter(target.str_at(&["select", "kind"]), path, '.'))
        };
        unknown.extend(
            replacements
                .flat_map(|replacement| replacement.items_at(&["targets"]))
                .any(matters)
                .then_some("replacements"),
        );
    }
    for item in root.items_at(&["configurations"]) {
        let documents = own.documents(store, item, false).unwrap_or_default();
        let sections = documents.iter().flat_map(Node::entries).filter(|section| {
            !["nameReference", "varReference", "images"].contains(&section.name())
        });
        let mut specs = sections.flat_map(|section| section.value.items());
        unknown.extend(
            specs
                .any(|spec| {
                    could_matter(
                        spec.str_at(&["kind"]),
                        spec.str_at(&["path"]).unwrap_or(""),
                        '/',
                    )
                })
                .then_some("configurations"),
        );
    }
    for key in ["transformers", "generators", "validators"] {
        for item in root.items_at(&[key]) {
            let plugins = own.documents(store, item, false).unwrap_or_default();
            let is_harmless = |plugin: &Node| {
                matches!(
                    plugin.str_at(&["kind"]),
                    Some(
                        "ImageTagTransformer" | "ConfigMapGenerator" | "SecretGenerator" | "ksops"
                    )
                )
            };
            unknown
                .extend((key != "validators" && !plugins.iter().all(is_harmless)).then_some(key));
            own.is_local &= plugins.iter().all(|plugin| {
                plugin.str_at(&["apiVersion"]) == Some("builtin")
                    && plugin.str_at(&["kind"]) != Some("HelmChartInflationGenerator")
            });
            plugins
                .iter()
                .for_each(|plugin| check_paths(store, own, plugin, false));
        }
    }
    unknown.extend(root.get("openapi").map(|_| "openapi"));
    if root
        .get("helmCharts")
        .or(root.get("helmChartInflationGenerator"))
        .is_some()
    {
        own.is_local = false;
        own.gaps.push(format!(
            "the `helmCharts` of {} are not rendered",
            root.span.file.path
        ));
    }
    own.unknown = own.unknown.take().or(unknown
        .first()
        .map(|feature| format!("{} uses `{feature}`", root.span.file.path)));
}

/// Whether kustomize can be run on this without fetching anything. Asked only when it is needed, since it looks at many files.
pub fn names_only_local_files(store: &Store, own: &Kustomization) -> bool {
    let mut probe = Kustomization::read(store, &own.file, Node::map([], &own.root.span));
    for key in ["configMapGenerator", "secretGenerator", "openapi"] {
        own.root
            .get(key)
            .into_iter()
            .for_each(|node| check_paths(store, &mut probe, node, false));
    }
    own.root
        .get("crds")
        .into_iter()
        .for_each(|node| check_paths(store, &mut probe, node, true));
    own.is_local && probe.is_local
}

fn check_paths(store: &Store, own: &mut Kustomization, node: &Node, is_path: bool) {
    if let Some(text) = node.as_str().filter(|text| is_path && !text.contains('\n')) {
        own.is_local &= !text.contains("://");
        _ = own.resolve(
            store,
            &Node::string(
                text.split_once('=').map_or(text, |(_, path)| path),
                &node.span,
            ),
        );
    }
    node.items()
        .iter()
        .for_each(|item| check_paths(store, own, item, is_path));
    // In a field spec, `path` is a field.
    let fields = node
        .entries()
        .iter()
        .filter(|entry| !entry.name().ends_with("ieldSpecs") && entry.name() != "metadata");
    fields
        .for_each(|entry| check_paths(store, own, &entry.value, PATH_KEYS.contains(&entry.name())));
}

/// Whether a field of `node` that afflint reads has a string that passes `test`.
pub fn reads_string(node: &Node, test: &impl Fn(&str) -> bool) -> bool {
    let is_used = |value: &Node| value.has_string(test);
    node.items().iter().any(|item| reads_string(item, test))
        || node
            .entries()
            .iter()
            .filter(|entry| !UNREAD.contains(&entry.name()))
            .any(|entry| match entry.name() {
                "metadata"
                    if ["name", "namespace"]
                        .iter()
                        .filter_map(|key| entry.value.get(key))
                        .any(is_used) =>
                {
                    true
                }
                name if READ.contains(&name) || BLOCKS.contains(&name) => is_used(&entry.value),
                _ => reads_string(&entry.value, test),
            })
}
