//! `namespace`, `namePrefix`, `nameSuffix` and `replicas`, and the references that follow a rename.

use super::target::Resource;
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

pub fn follow_renames(resources: &mut [Resource]) {
    const PRIORITY_CLASS: [&str; 4] = ["spec", "template", "spec", "priorityClassName"];
    const SCALE_TARGET: [&str; 3] = ["spec", "scaleTargetRef", "name"];
    if resources
        .iter()
        .all(|resource| resource.earlier_names.is_empty())
    {
        return;
    }
    for index in 0..resources.len() {
        let (own, node) = (&resources[index], &resources[index].object.node);
        let (path, kind): (&[&str], &str) = match own.kind() {
            "HorizontalPodAutoscaler" => (
                &SCALE_TARGET,
                node.str_at(&["spec", "scaleTargetRef", "kind"])
                    .unwrap_or(""),
            ),
            _ => (&PRIORITY_CLASS, "PriorityClass"),
        };
        let Some(written) = node.str_at(path) else {
            continue;
        };
        let namespace = own.name().namespace;
        let peers = || {
            resources.iter().filter(|other| {
                other.kind() == kind
                    && (other.is_cluster_scoped() || other.name().namespace == namespace)
            })
        };
        let renamed: Option<Text> = peers()
            .find(|other| other.has_had(|name| *name.name == *written))
            .map(|other| other.name().name);
        if let Some(name) = renamed.filter(|_| !peers().any(|other| *other.name().name == *written))
        {
            rename(&mut resources[index].object.node, path, &name);
        }
    }
}
