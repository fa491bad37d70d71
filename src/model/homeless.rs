//! Scheduling fields at a level where a custom resource has none.

use super::profile::Profile;
use super::schema::{AFFINITIES, BLOCKS};
use crate::yaml::{Entry, Node};

/// How deep a schema is searched for the place of a field.
const MAX_DEPTH: usize = 8;

pub struct Homeless<'a> {
    pub entry: &'a Entry,
    /// The map that holds it, such as `spec.nodeSets[]`.
    pub path: String,
    /// The nearest path at which the resource has such a field.
    pub home: Option<String>,
}

fn is_about_scheduling(entry: &Entry) -> bool {
    let name = entry.name();
    let is_set = entry.value.children().next().is_some()
        || entry.value.as_str().is_some_and(|text| !text.is_empty());
    is_set && (BLOCKS.contains(&name) || AFFINITIES.contains(&name) || name == "priorityClassName")
}

fn below(path: &str, key: &str) -> String {
    if path.is_empty() {
        key.to_owned()
    } else {
        format!("{path}.{key}")
    }
}

/// Of `paths`, the one that ends in `key` and shares most with `path`.
fn nearest(paths: &[String], path: &str, key: &str) -> Option<String> {
    let shared = |other: &str| {
        other
            .split('.')
            .zip(path.split('.'))
            .take_while(|(a, b)| a == b)
            .count()
    };
    let namesakes = paths
        .iter()
        .filter(|other| other.rsplit('.').next() == Some(key));
    namesakes
        .min_by_key(|other| (std::cmp::Reverse(shared(other)), other.len()))
        .cloned()
}

/// `schema` is that of the object's definition.
pub fn by_schema<'a>(object: &'a Node, schema: &Node) -> Vec<Homeless<'a>> {
    let mut found = Vec::new();
    search_schema(object, schema, "", &mut found);
    if !found.is_empty() {
        let mut paths = Vec::new();
        list_paths(schema, "", MAX_DEPTH, &mut paths);
        for one in &mut found {
            one.home = nearest(&paths, &one.path, one.entry.name());
        }
    }
    found
}

fn search_schema<'a>(node: &'a Node, schema: &Node, path: &str, found: &mut Vec<Homeless<'a>>) {
    if let Some(of_item) = schema.get("items") {
        for item in node.items() {
            search_schema(item, of_item, &format!("{path}[]"), found);
        }
    }
    let is_closed = schema.get("properties").is_some()
        && !schema.is_true_at(&["x-kubernetes-preserve-unknown-fields"]);
    for entry in node.entries() {
        match schema
            .at(&["properties", entry.name()])
            .or(schema.get("additionalProperties"))
        {
            Some(own) => search_schema(&entry.value, own, &below(path, entry.name()), found),
            None if is_closed && is_about_scheduling(entry) => found.push(Homeless {
                entry,
                path: path.to_owned(),
                home: None,
            }),
            None => {}
        }
    }
}

fn list_paths(schema: &Node, path: &str, depth: usize, paths: &mut Vec<String>) {
    if let Some(of_item) = schema.get("items") {
        list_paths(of_item, &format!("{path}[]"), depth, paths);
    }
    for property in schema
        .entries_at(&["properties"])
        .iter()
        .filter(|_| depth > 0)
    {
        paths.push(below(path, property.name()));
        list_paths(
            &property.value,
            &below(path, property.name()),
            depth - 1,
            paths,
        );
    }
}

fn paths_read_by(profiles: &[&Profile]) -> Vec<String> {
    profiles
        .iter()
        .flat_map(|profile| profile.paths.iter().cloned())
        .collect()
}

/// Whether every scheduling field of `object` stands where one of its `profiles` reads it.
pub fn are_all_at_home(object: &Node, profiles: &[&Profile]) -> bool {
    fn has_any(node: &Node) -> bool {
        node.entries().iter().any(is_about_scheduling) || node.children().any(has_any)
    }
    fn search(node: &Node, profiles: &[&Profile], path: &str) -> bool {
        let is_at_home = |entry: &Entry| {
            let is_field = is_about_scheduling(entry);
            if !is_field && !has_any(&entry.value) {
                return true;
            }
            let own = below(path, entry.name());
            profiles.iter().any(|profile| profile.paths.contains(&own))
                || !is_field && search(&entry.value, profiles, &own)
        };
        let mut items = node.items().iter();
        node.entries().iter().all(is_at_home)
            && items.all(|item| search(item, profiles, &format!("{path}[]")))
    }
    search(object, profiles, "")
}

/// Only the maps from which a profile takes single fields are searched: of the others it says nothing.
pub fn by_profiles<'a>(object: &'a Node, profiles: &[&Profile]) -> Vec<Homeless<'a>> {
    let mut paths = paths_read_by(profiles);
    let mut found = Vec::new();
    search_paths(object, &paths, "", &mut found);
    for template in profiles
        .iter()
        .filter_map(|profile| profile.template_path())
    {
        paths.extend(
            BLOCKS
                .iter()
                .chain(&["priorityClassName"])
                .map(|key| format!("{template}.spec.{key}")),
        );
    }
    for one in &mut found {
        one.home = nearest(&paths, &one.path, one.entry.name());
    }
    // Where a profile has no such field at all, it may only leave it out.
    found.retain(|one| {
        one.home.is_some()
            || AFFINITIES.contains(&one.entry.name()) && one.path.ends_with("affinity")
    });
    found
}

fn search_paths<'a>(node: &'a Node, paths: &[String], path: &str, found: &mut Vec<Homeless<'a>>) {
    for item in node.items() {
        search_paths(item, paths, &format!("{path}[]"), found);
    }
    for entry in node.entries() {
        let own = below(path, entry.name());
        let is_above = |other: &String| {
            other
                .strip_prefix(&own)
                .is_some_and(|rest| rest.starts_with(['.', '[']))
        };
        if paths.contains(&own) || own == "metadata" {
            continue;
        }
        if paths.iter().any(is_above) {
            search_paths(&entry.value, paths, &own, found);
        } else if is_about_scheduling(entry) {
            found.push(Homeless {
                entry,
                path: path.to_owned(),
                home: None,
            });
        }
    }
}
