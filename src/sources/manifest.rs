//! The objects in one file. Most bytes of a repository cannot matter, and are not parsed.

use std::sync::{Arc, LazyLock, OnceLock};

use memchr::memmem::{self, Finder};
use rayon::prelude::*;

use super::gitops;
use crate::model::{Kinds, OperatorObject, Support, api_group, group_of, object_id};
use crate::text::File;
use crate::yaml::{self, Document, Error, Node};

#[derive(Clone, Debug)]
pub struct Object {
    pub node: Node,
    /// Something that afflint cannot see may change it.
    pub is_partial: bool,
}

#[derive(Default)]
pub struct Manifest {
    pub objects: Vec<Object>,
    /// Custom resources without scheduling fields, which only a patch could make matter.
    pub deferred: Vec<(OperatorObject, Document)>,
    parsed_later: OnceLock<Vec<Object>>,
    pub errors: Vec<Error>,
    /// It has directives that only a template engine can follow.
    pub is_template: bool,
}

enum Reading {
    Irrelevant,
    Objects(Vec<Object>),
    Deferred(OperatorObject),
    Template,
    Broken(Error),
}

impl Manifest {
    pub fn of_error(error: Error) -> Manifest {
        Manifest {
            errors: vec![error],
            ..Manifest::default()
        }
    }

    pub fn deferred_objects(&self) -> &[Object] {
        let parse = |(_, document): &(_, Document)| {
            Some(Object {
                node: document.parse().ok()?.root,
                is_partial: false,
            })
        };
        self.parsed_later
            .get_or_init(|| self.deferred.iter().filter_map(parse).collect())
    }

    /// In a file that the user named, even the documents that cannot matter are checked for syntax.
    pub fn read(file: &Arc<File>, kinds: &Kinds, is_named: bool) -> Manifest {
        let mut manifest = Manifest::default();
        if !mentions_type(&file.text) {
            return manifest;
        }
        let documents = yaml::documents(file);
        let readings: Vec<Reading> = documents
            .par_iter()
            .with_min_len(8)
            .map(|document| read(document, kinds, is_named))
            .collect();
        for (document, reading) in documents.into_iter().zip(readings) {
            match reading {
                Reading::Irrelevant => {}
                Reading::Objects(objects) => manifest.objects.extend(objects),
                Reading::Deferred(operator) => manifest.deferred.push((operator, document)),
                Reading::Template => manifest.is_template = true,
                Reading::Broken(error) => manifest.errors.push(error),
            }
        }
        manifest
    }
}

pub fn mentions_type(text: &str) -> bool {
    static FINDERS: LazyLock<[Finder; 2]> =
        LazyLock::new(|| ["apiVersion", "kind"].map(Finder::new));
    FINDERS
        .iter()
        .all(|finder| finder.find(text.as_bytes()).is_some())
}

/// Whether afflint reads objects of this type for their own sake.
pub fn is_known_type(kinds: &Kinds, group: &str, kind: &str) -> bool {
    !kinds.rows(group, kind).is_empty()
        || Support::KINDS.contains(&kind)
        || gitops::is_declaration(group, kind)
}

pub fn is_relevant(kinds: &Kinds, group: &str, kind: &str) -> bool {
    is_known_type(kinds, group, kind) || OperatorObject::may_run_pods(group, kind)
}

fn read(document: &Document, kinds: &Kinds, is_named: bool) -> Reading {
    /// Documents that cannot matter are checked for syntax up to this size, which hand-written ones rarely pass.
    const LARGEST_CHECKED: usize = 4096;
    let text = document.span.text();
    match document.plain_type() {
        Some((version, kind))
            if !is_known_type(kinds, group_of(version), item_kind(kind)) && kind != "List" =>
        {
            let is_checked =
                (is_named || text.len() <= LARGEST_CHECKED) && !yaml::is_plainly_valid(text);
            match OperatorObject::may_run_pods(group_of(version), kind) {
                true if is_checked || mentions_scheduling(text) => {}
                true => {
                    return Reading::Deferred(OperatorObject {
                        group: group_of(version).into(),
                        name: plain_name(text).into(),
                    });
                }
                false if !is_checked => return Reading::Irrelevant,
                false => {}
            }
        }
        None if !mentions_type(text) => return Reading::Irrelevant,
        _ => {}
    }
    match document.parse_with_placeholders() {
        Ok(parsed) if parsed.hides_fields && has_directives(text) => Reading::Template,
        // ytt keeps its directives in comments.
        Ok(_) if memmem::find(text.as_bytes(), b"#@ ").is_some() => Reading::Template,
        Ok(parsed) => {
            let is_partial = parsed.hides_fields;
            let mut objects = Vec::new();
            flatten(parsed.tree.root, kinds, &mut |node| {
                objects.push(Object { node, is_partial })
            });
            Reading::Objects(objects)
        }
        Err(_) if has_directives(text) => Reading::Template,
        Err(error) if looks_like_manifest(text) => Reading::Broken(error),
        Err(_) => Reading::Irrelevant,
    }
}

/// `Pod` for a `PodList`.
fn item_kind(kind: &str) -> &str {
    kind.strip_suffix("List").unwrap_or(kind)
}

pub fn mentions_scheduling(text: &str) -> bool {
    static FINDERS: LazyLock<[Finder; 4]> =
        LazyLock::new(|| ["ffinity", "odeSelector", "oleration", "opologySpread"].map(Finder::new));
    FINDERS
        .iter()
        .any(|finder| finder.find(text.as_bytes()).is_some())
}

fn plain_name(text: &str) -> &str {
    let after = text
        .split_once("\nmetadata:")
        .and_then(|(_, rest)| rest.split_once("\n  name:"));
    after
        .and_then(|(_, rest)| rest.lines().next())
        .map_or("", |name| name.trim().trim_matches(['"', '\'']))
}

/// Takes the objects out of lists.
fn flatten(node: Node, kinds: &Kinds, keep: &mut impl FnMut(Node)) {
    let Some(id) = object_id(&node) else { return };
    if api_group(&node) == "template.openshift.io" {
        return node
            .items_at(&["objects"])
            .iter()
            .for_each(|object| flatten(object.clone(), kinds, keep));
    }
    let Some(item_kind) = id
        .kind
        .strip_suffix("List")
        .filter(|_| node.get("items").is_some_and(Node::is_list))
    else {
        if is_relevant(kinds, api_group(&node), &id.kind) {
            keep(node);
        }
        return;
    };
    for mut item in node.items_at(&["items"]).iter().cloned() {
        // The items of a typed list need not repeat their type.
        if let Some(version) = node
            .get("apiVersion")
            .filter(|_| item.get("kind").is_none() && !item_kind.is_empty())
        {
            item.set_at(&["apiVersion"], version.clone());
            item.set_at(&["kind"], Node::string(item_kind, &version.span));
        }
        flatten(item, kinds, keep);
    }
}

pub fn has_directives(text: &str) -> bool {
    const WORDS: [&str; 10] = [
        "if ",
        "else",
        "end",
        "range ",
        "with ",
        "define ",
        "include ",
        "template ",
        "toYaml ",
        "/*",
    ];
    let is_directive = |after: &str| {
        WORDS
            .iter()
            .any(|word| after.trim_start_matches(['-', ' ']).starts_with(word))
    };
    let mut code = text
        .lines()
        .filter(|line| !line.trim_start().starts_with('#'));
    code.any(|line| {
        line.split("{{").skip(1).any(is_directive)
            || ["{%", "%{", "<%", "{#"]
                .iter()
                .any(|mark| line.trim_start().starts_with(mark))
    })
}

/// For text that does not parse: has it both keys at its top level?
pub fn looks_like_manifest(text: &str) -> bool {
    let is_json = text.trim_start().starts_with('{');
    let has_key = |key: &str| {
        text.match_indices(key).any(|(at, _)| {
            let before = text[..at].trim_end_matches(['"', '\'']);
            let indent = before.len() - before.trim_end_matches([' ', '\t']).len();
            let starts_line = before[..before.len() - indent]
                .chars()
                .next_back()
                .is_none_or(|last| "\n\r".contains(last));
            (is_json || starts_line && indent < 2)
                && text[at + key.len()..]
                    .trim_start_matches(['"', '\'', ' '])
                    .starts_with(':')
        })
    };
    has_key("apiVersion") && has_key("kind")
}
