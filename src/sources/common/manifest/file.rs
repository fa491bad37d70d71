//! The objects in one file. Most bytes of a repository cannot matter, and are not parsed.

use std::sync::{Arc, OnceLock};

use memchr::memmem;
use rayon::prelude::*;

use super::lists::{flatten, item_kind};
use super::looked_up::{may_hold, without_secrets};
use super::object::Object;
use super::types::{is_known_type, is_relevant, is_setting};
use crate::files::reads;
use crate::model::{
    DEFINITION, Definition, Kinds, OperatorObject, Reread, api_group, group_of, near_miss,
    object_id,
};
use crate::sources::common::hints::{
    has_directives, looks_like_manifest, mentions_scheduling, mentions_type, plain_name,
};
use crate::text::{File, Span, phrase};
use crate::yaml::{self, Document, Error, Node};

#[derive(Default)]
pub struct Manifest {
    pub objects: Vec<Object>,
    /// Custom resources without scheduling fields, which only a patch could make matter.
    pub deferred: Vec<(OperatorObject, Document)>,
    parsed_later: OnceLock<Vec<Object>>,
    pub errors: Vec<Error>,
    /// It has directives that only a template engine can follow.
    pub is_template: bool,
    /// It has no objects, but has words of scheduling.
    pub may_be_values: bool,
    /// It has no objects, but has a list of `releases` or of `helmfiles`.
    pub may_be_helmfile: bool,
    /// The documents that may hold what Flux and Argo CD look up by name. Few runs need them parsed.
    pub settings: Vec<Document>,
    pub definitions: Vec<Arc<Definition>>,
}

enum Reading {
    Irrelevant,
    Objects(Vec<Object>),
    Deferred(OperatorObject),
    Template,
    Broken(Error),
}

impl Manifest {
    pub fn from_error(error: Error) -> Manifest {
        Manifest {
            errors: vec![error],
            ..Manifest::default()
        }
    }

    pub fn is_empty(&self) -> bool {
        self.objects.is_empty()
            && self.deferred.is_empty()
            && self.errors.is_empty()
            && !self.is_template
    }

    pub fn deferred_objects(&self) -> &[Object] {
        let parse = |(_, document): &(_, Document)| Some(Object::new(document.parse().ok()?.root));
        self.parsed_later
            .get_or_init(|| self.deferred.iter().filter_map(parse).collect())
    }

    /// In a file that the user named, even the documents that cannot matter are checked for syntax.
    pub fn read(file: &Arc<File>, kinds: &Kinds, is_named: bool) -> Manifest {
        Manifest::read_stored(file, kinds, is_named, None)
    }

    /// The same for a file that can be read again.
    pub fn read_stored(
        file: &Arc<File>,
        kinds: &Kinds,
        is_named: bool,
        reread: Option<&Reread>,
    ) -> Manifest {
        if file.starts_with_nul()
            && looks_like_manifest(&file.text.replace(['\0', '\u{fffd}'], ""))
            && let Err(error) = yaml::first_document(file)
        {
            return Manifest::from_error(error);
        }
        let mut manifest = Manifest::default();
        let may_have_objects =
            mentions_type(&file.text) || near_miss::mentions_workload(&file.text);
        let documents = if may_have_objects {
            yaml::documents(file)
        } else {
            Vec::new()
        };
        // While it waits for another thread, this one may take up other work, whose reads are not this file's.
        let readings: Vec<Reading> = reads::unrecorded(|| {
            let batches = documents.par_iter().with_min_len(8);
            batches
                .map(|document| read(document, kinds, is_named))
                .collect()
        });
        for (document, reading) in documents.into_iter().zip(readings) {
            if may_hold(&document, &is_setting) {
                manifest.settings.push(document.clone());
            }
            manifest
                .definitions
                .extend(definition_in(&document, reread).map(Arc::new));
            match reading {
                Reading::Irrelevant => {}
                Reading::Objects(objects) => manifest.objects.extend(objects),
                Reading::Deferred(operator) => manifest.deferred.push((operator, document)),
                Reading::Template => manifest.is_template = true,
                Reading::Broken(error) => manifest.errors.push(error),
            }
        }
        let is_named_as_values = is_named || file.path.contains("values");
        manifest.may_be_values = manifest.is_empty()
            && is_named_as_values
            && mentions_scheduling(&file.text)
            && !looks_like_manifest(&file.text);
        manifest.may_be_helmfile = manifest.objects.is_empty()
            && manifest.settings.is_empty()
            && manifest.definitions.is_empty()
            && ["releases:", "helmfiles:"]
                .iter()
                .any(|key| memmem::find(file.text.as_bytes(), key.as_bytes()).is_some());
        manifest
    }
}

pub fn definition_in(document: &Document, reread: Option<&Reread>) -> Option<Definition> {
    document
        .plain_type()
        .filter(|(_, kind)| *kind == DEFINITION)?;
    Definition::from_document(document, plain_name(document.span.text()), reread)
}

fn read(document: &Document, kinds: &Kinds, is_named: bool) -> Reading {
    /// Documents that cannot matter are checked for syntax up to this size, which hand-written ones rarely pass.
    const LARGEST_CHECKED: usize = 4096;
    let text = document.span.text();
    match document.plain_type() {
        Some((version, kind))
            if !kinds.reads_all
                && !is_known_type(kinds, group_of(version), item_kind(kind))
                && kind != "List" =>
        {
            let is_checked =
                (is_named || text.len() <= LARGEST_CHECKED) && !yaml::is_plainly_valid(text);
            match OperatorObject::may_run_pods(group_of(version), kind) {
                true if is_checked
                    || mentions_scheduling(text)
                    || near_miss::mentions_workload(text) => {}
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
        None if !mentions_type(text) && !near_miss::mentions_workload(text) => {
            return Reading::Irrelevant;
        }
        _ => {}
    }
    match document.parse_with_placeholders() {
        Ok(parsed) if parsed.hides_fields && has_directives(text) => Reading::Template,
        // ytt keeps its directives in comments.
        Ok(_) if memmem::find(text.as_bytes(), b"#@ ").is_some() => Reading::Template,
        // Without a plain space after the first colon, the first line is only text.
        Ok(parsed) if parsed.tree.root.is_scalar() && looks_like_manifest(text) => {
            let error = Error::new(
                &parsed.tree.root.span,
                "YAML reads this as text, not as an object",
            );
            Reading::Broken(at_odd_space(
                document,
                error.help("put a space after the colon"),
            ))
        }
        Ok(parsed) => {
            let doubt = parsed
                .hides_fields
                .then(|| "a placeholder stands for whole lines of it".into());
            let mut objects = Vec::new();
            let mut keep = |node| {
                objects.push(without_secrets(Object {
                    doubt: doubt.clone(),
                    ..Object::new(node)
                }))
            };
            let root = parsed.tree.root;
            if let Some(error) = lost_separator(&root, kinds) {
                return Reading::Broken(error);
            }
            if object_id(&root).is_none() && near_miss::in_object(&root, kinds).is_some() {
                keep(root);
            } else {
                flatten(
                    root,
                    &|group, kind| is_relevant(kinds, group, kind),
                    &mut keep,
                );
            }
            Reading::Objects(objects)
        }
        Err(_) if has_directives(text) => Reading::Template,
        Err(error) if looks_like_manifest(text) => Reading::Broken(at_odd_space(document, error)),
        Err(_) => Reading::Irrelevant,
    }
}

/// Two objects that no `---` parts are one map with each key twice, of which kubectl keeps the later without a word.
fn lost_separator(root: &Node, kinds: &Kinds) -> Option<Error> {
    let lost = Node::from_entries(root.shadowed().to_vec(), &root.span);
    let lost_kind = lost
        .str_at(&["kind"])
        .filter(|_| lost.get("metadata").is_some())?;
    let is_read = |object: &Node| {
        let kind = object.str_at(&["kind"]).unwrap_or("");
        is_known_type(kinds, api_group(object), kind)
    };
    let keys = ["apiVersion", "kind", "metadata"].map(|key| root.entry(key));
    let start = keys
        .into_iter()
        .flatten()
        .min_by_key(|entry| entry.key.span.range().start)?;
    let message = format!(
        "a `---` is missing, so the {} above this line is not deployed",
        phrase::clip(lost_kind)
    );
    (is_read(&lost) || is_read(root)).then(|| {
        Error::new(&start.key.span, message).help("put a line with `---` between the two objects")
    })
}

/// Moves an error to a no-break space in the indentation, or after a key or a dash: no editor shows one.
fn at_odd_space(document: &Document, error: Error) -> Error {
    const NO_BREAK_SPACE: char = '\u{a0}';
    let text = document.span.text();
    let is_structural = |&at: &usize| {
        let before = text[..at]
            .rsplit('\n')
            .next()
            .unwrap_or("")
            .trim_start_matches([' ', '-']);
        before.is_empty()
            || before
                .strip_suffix(':')
                .is_some_and(|key| !key.contains(' '))
    };
    let Some(at) = text
        .match_indices(NO_BREAK_SPACE)
        .map(|(at, _)| at)
        .take(100)
        .find(is_structural)
    else {
        return error;
    };
    let start = document.span.range().start + at;
    let span = Span::new(
        &document.span.file,
        start..start + NO_BREAK_SPACE.len_utf8(),
    );
    Error::new(&span, "not valid YAML: this is a no-break space, U+00A0")
        .help("type the spaces of this line anew: text that is copied from a web page often has such characters")
}
