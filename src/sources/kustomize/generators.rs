//! `configMapGenerator` and `secretGenerator`, for the settings that Flux looks up.
//!
//! Names get no hash, and neither do the references to them, so the two still meet.

use super::kustomization::{Kustomization, keyed_file};
use super::target::Resource;
use crate::sources::manifest::{Object, without_secrets};
use crate::sources::store::Store;
use crate::text::{Located, Span};
use crate::yaml::{Entry, Node};

pub fn generate(store: &Store, own: &Kustomization, resources: &mut Vec<Resource>) {
    for (key, kind) in [
        ("configMapGenerator", "ConfigMap"),
        ("secretGenerator", "Secret"),
    ] {
        for generator in own.root.items_at(&[key]) {
            let name = generator.str_at(&["name"]).unwrap_or("");
            let is_base = |resource: &Resource| {
                resource.kind() == kind && resource.has_had(|had| *had.name == *name)
            };
            let behavior = generator.str_at(&["behavior"]).unwrap_or("create");
            let base = resources
                .iter()
                .position(is_base)
                .filter(|_| behavior != "create");
            let mut resource = match base {
                Some(index) => resources.remove(index),
                None => Resource::new(Object::new(empty_object(kind, generator))),
            };
            // Of data that is not known in full nothing may be supposed, so the object is left out.
            let Some(data) =
                data(store, own, generator).filter(|_| base.is_some() || behavior != "merge")
            else {
                continue;
            };
            if behavior == "replace" {
                resource.object.node.remove("data");
            }
            resource.object.node.set_all(&["data"], &data);
            resource.object.node = without_secrets(resource.object.node);
            resources.push(resource);
        }
    }
}

fn empty_object(kind: &str, generator: &Node) -> Node {
    let span = &generator.span;
    let mut object = Node::map(
        [
            ("apiVersion", Node::string("v1", span)),
            ("kind", Node::string(kind, span)),
        ],
        span,
    );
    for key in ["name", "namespace"] {
        if let Some(value) = generator.get(key) {
            object.set_at(&["metadata", key], value.clone());
        }
    }
    object.set_all(
        &["metadata", "labels"],
        generator.entries_at(&["options", "labels"]),
    );
    object
}

/// `None` if a file cannot be read.
fn data(store: &Store, own: &Kustomization, generator: &Node) -> Option<Vec<Entry>> {
    let read = |path: &str| {
        store
            .text(&own.resolve(store, path, &generator.span).ok()?)
            .ok()
    };
    let entry = |key: &str, value: &str, span: &Span| Entry {
        key: Located::new(key.into(), span),
        value: Node::string(value, span),
    };
    let mut data = Vec::new();
    for path in generator
        .strings_at(&["envs"])
        .chain(generator.str_at(&["env"]))
    {
        let file = read(path)?;
        for number in 1..=file.line_count() {
            let line = file.line_text(number).trim_start();
            if !line.is_empty() && !line.starts_with('#') {
                let (key, value) = line.split_once('=').unwrap_or((line, ""));
                data.push(entry(key, value, &Span::of_line(&file, number)));
            }
        }
    }
    for literal in generator.items_at(&["literals"]) {
        let (key, value) = literal.as_str()?.split_once('=')?;
        let unquoted = ['"', '\'']
            .iter()
            .find_map(|&quote| value.strip_prefix(quote)?.strip_suffix(quote));
        data.push(entry(key, unquoted.unwrap_or(value), &literal.span));
    }
    for (key, path) in generator.strings_at(&["files"]).map(keyed_file) {
        let file = read(path)?;
        data.push(entry(key, &file.text, &Span::whole(&file)));
    }
    Some(data)
}
