//! `namespace`, `namePrefix`, `nameSuffix` and `replicas`, and the references that follow a rename.

use rustc_hash::FxHashMap;

use super::resource::Resource;
use crate::model::Support;
use crate::text::Text;
use crate::yaml::Node;

const SCALED_KINDS: [&str; 4] = [
    "Deployment",
    "ReplicationController",
    "ReplicaSet",
    "StatefulSet",
];

pub fn set_namespace(resources: &mut [Resource], root: &Node) {
    let Some(namespace) = root
        .get("namespace")
        .filter(|namespace| namespace.as_str() != Some(""))
    else {
        return;
    };
    for resource in resources {
        let before = resource.name();
        match resource.kind() {
            "Namespace" => resource
                .object
                .node
                .set_at(&["metadata", "name"], namespace.clone()),
            _ if resource.is_cluster_scoped() => {}
            _ => resource
                .object
                .node
                .set_at(&["metadata", "namespace"], namespace.clone()),
        }
        resource.remember(before);
    }
}

pub fn add_affixes(resources: &mut [Resource], root: &Node) {
    let [prefix, suffix] = ["namePrefix", "nameSuffix"].map(|key| {
        root.get(key)
            .and_then(Node::scalar_text)
            .unwrap_or_default()
    });
    for resource in resources
        .iter_mut()
        .filter(|resource| prefix.len() + suffix.len() > 0 && resource.kind() != "Namespace")
    {
        let before = resource.name();
        rename(
            &mut resource.object.node,
            &["metadata", "name"],
            &format!("{prefix}{}{suffix}", before.name),
        );
        if !prefix.is_empty() {
            resource.affixes.prefixes.push(prefix.clone());
        }
        if !suffix.is_empty() {
            resource.affixes.suffixes.push(suffix.clone());
        }
        resource.remember(before);
    }
}

/// The value keeps its place, which is where the user would look for it.
fn rename(object: &mut Node, path: &[&str], name: &str) {
    if let Some(node) = path.iter().try_fold(object, |node, key| node.get_mut(key)) {
        *node = Node::string(name, &node.span);
    }
}

/// Returns the entries that name no workload.
pub fn set_replicas<'a>(resources: &mut [Resource], root: &'a Node) -> Vec<&'a Node> {
    let mut unmatched = Vec::new();
    for item in root.items_at(&["replicas"]) {
        let count = item
            .get("count")
            .cloned()
            .unwrap_or_else(|| Node::int(0, &item.span));
        let is_meant = |resource: &&mut Resource| {
            SCALED_KINDS.contains(&resource.kind())
                && resource.has_had(|own| Some(&*own.name) == item.str_at(&["name"]))
        };
        let meant: Vec<&mut Resource> = resources.iter_mut().filter(is_meant).collect();
        if meant.is_empty() {
            unmatched.push(item);
        }
        for resource in meant {
            resource
                .object
                .node
                .set_at(&["spec", "replicas"], count.clone());
        }
    }
    unmatched
}

/// Where an object of one kind names another, as far as afflint reads it: the path, and the kind that it names.
/// A list on the way stands for each of its items.
fn references(resource: &Resource) -> Vec<(String, Text)> {
    let in_pod_spec = |prefix: &str| {
        vec![
            (
                format!("{prefix}spec/priorityClassName"),
                "PriorityClass".into(),
            ),
            (
                format!("{prefix}spec/volumes/persistentVolumeClaim/claimName"),
                "PersistentVolumeClaim".into(),
            ),
        ]
    };
    let class = |prefix: &str| {
        (
            format!("{prefix}spec/storageClassName"),
            "StorageClass".into(),
        )
    };
    match resource.kind() {
        "HorizontalPodAutoscaler" => {
            let kind = resource
                .object
                .node
                .word_at(&["spec", "scaleTargetRef", "kind"]);
            Vec::from_iter(kind.map(|kind| ("spec/scaleTargetRef/name".to_owned(), kind.clone())))
        }
        "Pod" => in_pod_spec(""),
        "Deployment" | "ReplicationController" | "Job" | "DaemonSet" => {
            in_pod_spec("spec/template/")
        }
        "CronJob" => in_pod_spec("spec/jobTemplate/spec/template/"),
        "StatefulSet" => [
            in_pod_spec("spec/template/"),
            vec![class("spec/volumeClaimTemplates/")],
        ]
        .concat(),
        "PersistentVolumeClaim" => vec![
            class(""),
            ("spec/volumeName".to_owned(), "PersistentVolume".into()),
        ],
        "PersistentVolume" => vec![class("")],
        _ => Vec::new(),
    }
}

/// The kind of a resource, its namespace, and one of its names.
type Key = (Text, Option<Text>, Text);

pub fn follow_renames(resources: &mut [Resource]) {
    if resources
        .iter()
        .all(|resource| resource.earlier_names.is_empty())
    {
        return;
    }
    let key = |kind: &str, namespace: Text, name: &Text| -> Key {
        (
            kind.into(),
            Some(namespace).filter(|_| !Support::is_cluster_scoped(kind)),
            name.clone(),
        )
    };
    // A name that some resource still has is not followed.
    let mut renamed: FxHashMap<Key, Text> = FxHashMap::default();
    for resource in resources.iter().rev() {
        let now = resource.name();
        for earlier in &resource.earlier_names {
            renamed.insert(
                key(resource.kind(), now.namespace.clone(), &earlier.name),
                now.name.clone(),
            );
        }
    }
    for resource in resources.iter() {
        let now = resource.name();
        renamed.remove(&key(resource.kind(), now.namespace, &now.name));
    }
    for resource in resources.iter_mut().filter(|_| !renamed.is_empty()) {
        let namespace = resource.name().namespace;
        for (path, kind) in references(resource) {
            let steps: Vec<&str> = path.split('/').collect();
            change_each(&mut resource.object.node, &steps, &mut |node| {
                if let Some(name) = node
                    .as_text()
                    .and_then(|written| renamed.get(&key(&kind, namespace.clone(), written)))
                {
                    *node = Node::string(name, &node.span);
                }
            });
        }
    }
}

/// Calls `change` on each value at `path`. A list on the way stands for each of its items.
pub fn change_each(node: &mut Node, path: &[&str], change: &mut impl FnMut(&mut Node)) {
    match path.split_first() {
        None => change(node),
        Some(_) if node.is_list() => {
            for item in node.items_mut().into_iter().flatten() {
                change_each(item, path, change);
            }
        }
        Some((key, rest)) => {
            if let Some(value) = node.get_mut(key) {
                change_each(value, rest, change);
            }
        }
    }
}
