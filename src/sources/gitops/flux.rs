//! Flux's Kustomization and HelmRelease.

use super::{Folder, Target, locate, mapped_chart};
use crate::sources::helm::{CHART_FILE, Release};
use crate::sources::store::Store;
use crate::yaml::Node;

pub fn folder(store: &Store, object: &Node) -> Option<Target> {
    let spec = object.get("spec")?;
    let path = spec.str_at(&["path"]).unwrap_or("");
    // Every repository has a root, so that path is no sign that this one is meant.
    let is_root = path.trim_matches(['.', '/']).is_empty();
    if is_root && spec.str_at(&["sourceRef", "name"]) != Some("flux-system") {
        return None;
    }
    let renamed = [
        ("targetNamespace", "namespace"),
        ("patches", "patches"),
        ("patchesJson6902", "patchesJson6902"),
        ("components", "components"),
        ("namePrefix", "namePrefix"),
        ("nameSuffix", "nameSuffix"),
    ];
    Some(Target::Folder(Folder {
        path: locate(store, object, path).filter(|path| path.is_dir())?,
        changes: Node::map(
            renamed
                .into_iter()
                .filter_map(|(theirs, ours)| Some((ours, spec.get(theirs)?.clone()))),
            &spec.span,
        ),
        default_namespace: None,
        variables: spec.get("postBuild").cloned(),
        is_recursive: true,
    }))
}

pub fn release(store: &Store, object: &Node) -> Option<Target> {
    let spec = object.get("spec")?;
    let chart = spec
        .str_at(&["chart", "spec", "chart"])
        .or(spec.str_at(&["chartRef", "name"]))?;
    let is_from_git = spec.str_at(&["chart", "spec", "sourceRef", "kind"]) == Some("GitRepository");
    let local = is_from_git
        .then(|| locate(store, object, chart))
        .flatten()
        .filter(|folder| folder.join(CHART_FILE).is_file());
    let Some(release) = local
        .map(|chart| Release {
            chart,
            ..Release::default()
        })
        .or_else(|| mapped_chart(store, chart))
    else {
        return Some(Target::RemoteChart);
    };
    let named = spec.items_at(&["chart", "spec", "valuesFiles"]);
    let value_files: Vec<_> = named
        .iter()
        .filter_map(|file| locate(store, object, file.as_str()?))
        .collect();
    let text = |own: &str, inherited: &str| {
        spec.get(own)
            .or(object.at(&["metadata", inherited]))
            .filter(|node| !node.is_placeholder())?
            .as_text()
            .cloned()
    };
    Some(Target::Chart(Release {
        name: text("releaseName", "name"),
        namespace: text("targetNamespace", "namespace"),
        is_partial: value_files.len() < named.len()
            || ["valuesFrom", "postRenderers"]
                .iter()
                .any(|key| !spec.items_at(&[key]).is_empty()),
        value_files,
        inline: spec.get("values").cloned().into_iter().collect(),
        ..release
    }))
}
