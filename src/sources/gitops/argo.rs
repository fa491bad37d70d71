//! Argo CD's Application.

use super::{Folder, Target, locate, mapped_chart};
use crate::sources::helm::{CHART_FILE, Release};
use crate::sources::store::Store;
use crate::yaml::{self, Node};

pub fn targets(store: &Store, object: &Node) -> Vec<Target> {
    let sources = object
        .at(&["spec", "source"])
        .into_iter()
        .chain(object.items_at(&["spec", "sources"]));
    sources
        .filter_map(|source| target(store, object, source))
        .collect()
}

fn target(store: &Store, object: &Node, source: &Node) -> Option<Target> {
    let namespace = object
        .at(&["spec", "destination", "namespace"])
        .filter(|name| name.as_str().is_some_and(|name| !name.is_empty()));
    if let Some(name) = source.str_at(&["chart"]) {
        return Some(
            mapped_chart(store, name).map_or(Target::RemoteChart, |release| {
                with_values(store, object, source, namespace, release)
            }),
        );
    }
    // Every repository has a root, so that path is no sign that this one is meant.
    let written = source.str_at(&["path"]).filter(|path| {
        !path.trim_matches(['.', '/']).is_empty() && source.get("plugin").is_none()
    })?;
    let Some(path) = locate(store, object, written).filter(|path| path.is_dir()) else {
        return source.get("helm").map(|_| Target::RemoteChart);
    };
    if path.join(CHART_FILE).is_file() {
        return Some(with_values(
            store,
            object,
            source,
            namespace,
            Release {
                chart: path,
                ..Release::default()
            },
        ));
    }
    // With `include` or `exclude`, its files are left to be judged one by one.
    let is_filtered = ["include", "exclude"]
        .iter()
        .any(|key| source.at(&["directory", key]).is_some());
    (!is_filtered).then(|| {
        Target::Folder(Folder {
            path,
            changes: source
                .get("kustomize")
                .cloned()
                .unwrap_or_else(|| Node::map([], &source.span)),
            default_namespace: namespace.cloned(),
            variables: None,
            is_recursive: source
                .at(&["directory", "recurse"])
                .is_some_and(Node::is_true),
        })
    })
}

fn with_values(
    store: &Store,
    object: &Node,
    source: &Node,
    namespace: Option<&Node>,
    mut release: Release,
) -> Target {
    for written in source
        .items_at(&["helm", "valueFiles"])
        .iter()
        .filter_map(Node::as_str)
    {
        // `$name/` stands for the root of another of the Application's sources.
        let found = match written
            .strip_prefix('$')
            .and_then(|rest| rest.split_once('/'))
            .map(|(_, path)| path)
            .or(written.strip_prefix('/'))
        {
            Some(path) => locate(store, object, path),
            None => store
                .request
                .workspace
                .resolve(&release.chart.join(written))
                .ok(),
        };
        release.is_partial |= found.is_none()
            && !source
                .at(&["helm", "ignoreMissingValueFiles"])
                .is_some_and(Node::is_true);
        release.value_files.extend(found);
    }
    let as_text = || {
        source
            .at(&["helm", "values"])
            .and_then(|text| yaml::embedded(text).ok()?.into_iter().next())
    };
    release.inline.extend(
        source
            .at(&["helm", "valuesObject"])
            .cloned()
            .or_else(as_text),
    );
    for parameter in source.items_at(&["helm", "parameters"]) {
        match parameter
            .str_at(&["name"])
            .zip(parameter.get("value"))
            .filter(|(name, _)| !name.contains(['[', '\\']) && name.len() < 200)
        {
            Some((name, value)) => release.inline.push(
                typed(value, parameter).nested_under(&name.split('.').collect::<Vec<&str>>()),
            ),
            None => release.is_partial = true,
        }
    }
    release.name = source
        .at(&["helm", "releaseName"])
        .or(object.at(&["metadata", "name"]))
        .and_then(Node::as_text)
        .cloned();
    release.namespace = namespace
        .filter(|name| !name.is_placeholder())
        .and_then(Node::as_text)
        .cloned();
    Target::Chart(release)
}

/// As `helm --set` reads it.
fn typed(value: &Node, parameter: &Node) -> Node {
    let text = value
        .as_str()
        .filter(|_| !parameter.get("forceString").is_some_and(Node::is_true))
        .unwrap_or("");
    match (text.parse::<i64>(), text.parse::<bool>()) {
        (Ok(number), _) => Node::int(number, &value.span),
        (_, Ok(truth)) => Node {
            span: value.span.clone(),
            value: yaml::Value::Bool(truth),
        },
        _ => value.clone(),
    }
}
