//! Flux's `postBuild.substitute`. A variable that may come from the cluster stays a placeholder.

use crate::yaml::Node;

/// Only in these does a substituted number stay a number; elsewhere its quoting cannot be known.
const NUMBERS: [&str; 12] = [
    "replicas",
    "replicaCount",
    "minReplicas",
    "maxReplicas",
    "minAvailable",
    "maxUnavailable",
    "maxSurge",
    "maxSkew",
    "minDomains",
    "weight",
    "hostPort",
    "parallelism",
];
const LONGEST: usize = 4096;

pub fn apply(object: &mut Node, post_build: &Node) {
    let is_off = |key: &&str| {
        object.str_at(&["metadata", key, "kustomize.toolkit.fluxcd.io/substitute"])
            == Some("disabled")
    };
    if !["labels", "annotations"].iter().any(is_off) {
        visit(object, "", post_build);
    }
}

fn visit(node: &mut Node, key: &str, post_build: &Node) {
    if !node.has_string(&|text| text.contains("${")) {
        return;
    }
    if let Some(replaced) = node
        .as_str()
        .and_then(|text| expand(text, node, post_build))
    {
        let number = replaced
            .as_str()
            .and_then(|text| text.parse().ok())
            .filter(|_| NUMBERS.contains(&key));
        *node = number.map_or(replaced.clone(), |number| Node::int(number, &replaced.span));
    }
    node.items_mut()
        .into_iter()
        .flatten()
        .for_each(|item| visit(item, "", post_build));
    node.entries_mut()
        .into_iter()
        .flatten()
        .for_each(|entry| visit(&mut entry.value, &entry.key.value, post_build));
}

/// A value that is one variable takes the place where that is set.
fn expand(text: &str, node: &Node, post_build: &Node) -> Option<Node> {
    let (mut result, mut span, mut rest) = (String::new(), &node.span, text);
    while let Some(((before, _), (inside, after))) = rest
        .split_once("${")
        .and_then(|parts| Some((parts, parts.1.split_once('}')?)))
    {
        let (name, default) = [":=", ":-"]
            .iter()
            .find_map(|mark| inside.split_once(mark))
            .map_or((inside, None), |(name, default)| (name, Some(default)));
        let set = post_build
            .at(&["substitute", name])
            .filter(|_| !before.ends_with('$'));
        let default = default
            .filter(|_| post_build.get("substituteFrom").is_none())
            .map(|default| default.trim_matches('"').into());
        let value = set
            .and_then(Node::scalar_text)
            .or(default)
            .unwrap_or_else(|| format!("${{{inside}}}").into());
        span = set
            .filter(|_| inside.len() + 3 == text.len())
            .map_or(span, |set| &set.span);
        result.extend([before, &value]);
        (result.len() <= LONGEST).then_some(())?;
        rest = after;
    }
    Some(Node::string(&(result + rest), span))
}
