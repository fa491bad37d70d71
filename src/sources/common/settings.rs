//! The objects that Flux and Argo CD look up by name: sources, ConfigMaps and the Secrets of clusters.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock, PoisonError};

use memchr::memmem::Finder;
use rayon::prelude::*;

use super::file_names::is_manifest_name;
use super::manifest::{self, Object};
use super::store::{Store, apart};
use crate::model::object_id;
use crate::text::Text;
use crate::yaml::{Document, Node};

/// Those that the units of one environment deploy, by kind and name.
#[derive(Default)]
pub struct Catalog(BTreeMap<(Text, Text), Vec<Object>>);

/// What a unit looked up, and what it found.
pub struct Question {
    kind: Text,
    /// `None` for all of the kind.
    name: Option<Text>,
    /// Those of that kind and name that its environment deploys.
    deployed: Vec<Object>,
    /// Those in any file, if none of the others would do.
    written: Option<Vec<Object>>,
    pub answer: Vec<Object>,
}

impl Catalog {
    pub fn add(&mut self, object: Object) {
        if let Some(id) = object_id(&object.node) {
            self.0.entry((id.kind, id.name)).or_default().push(object);
        }
    }

    fn matching(&self, kind: &str, name: Option<&str>) -> Vec<&Object> {
        let from = self.0.range((kind.into(), name.unwrap_or("").into())..);
        let same = from.take_while(|((own_kind, own), _)| {
            **own_kind == *kind && name.is_none_or(|name| **own == *name)
        });
        same.flat_map(|(_, objects)| objects).collect()
    }

    /// Whether `question` would get another answer by now.
    pub fn has_news_for(&self, question: &Question) -> bool {
        self.matching(&question.kind, question.name.as_deref())
            .len()
            != question.deployed.len()
    }
}

/// Those in any file of the repository, as they are written. Someone may apply them by hand.
#[derive(Default)]
pub struct Written(OnceLock<Vec<WrittenDocument>>);

struct WrittenDocument {
    file: PathBuf,
    document: Document,
    /// That of its items, for a list. `None` where only parsing would tell.
    kind: Option<Text>,
    objects: OnceLock<Vec<Object>>,
}

impl Written {
    /// Each with its file. ConfigMaps can be large, so only the documents with the kind and the name in them are parsed.
    fn named(&self, store: &Store, kind: &str, name: Option<&str>) -> Vec<(&Path, &Object)> {
        let words = [Finder::new(name.unwrap_or("")), Finder::new(kind)];
        let mut found = Vec::new();
        let find = || apart(|| documents_of_repository(store));
        for written in self.0.get_or_init(find) {
            let is_other_kind = written.kind.as_deref().is_some_and(|own| own != kind);
            let text = written.document.span.text().as_bytes();
            if is_other_kind || words.iter().any(|word| word.find(text).is_none()) {
                continue;
            }
            let parse = || manifest::objects_in(&written.document, &manifest::is_setting);
            for object in written.objects.get_or_init(parse) {
                let is_named = name.is_none() || object.node.str_at(&["metadata", "name"]) == name;
                if object.kind() == kind && is_named {
                    found.push((&*written.file, object));
                }
            }
        }
        found
    }
}

fn documents_of_repository(store: &Store) -> Vec<WrittenDocument> {
    let files: Vec<&Path> = store.repository_files().iter().collect();
    let in_file = |file: &Path| {
        let mut found = Vec::new();
        for document in store.setting_documents(file) {
            let kind = document.plain_type().map(|(_, kind)| kind);
            found.push(WrittenDocument {
                file: file.to_owned(),
                kind: kind
                    .filter(|kind| *kind != "List")
                    .map(|kind| manifest::item_kind(kind).into()),
                document,
                objects: OnceLock::new(),
            });
        }
        found
    };
    let manifests = files.into_par_iter().filter(|file| is_manifest_name(file));
    manifests.flat_map_iter(in_file).collect()
}

/// Answers the questions of one unit, and records them: a unit that is expanded later may deploy what it missed.
pub struct Settings<'a> {
    pub store: &'a Store<'a>,
    pub deployed: &'a Catalog,
    pub written: &'a Written,
    /// The folder in which the unit's chain starts.
    pub home: &'a Path,
    pub questions: Mutex<Vec<Question>>,
}

impl Settings<'_> {
    /// An object from outside the unit's environment and its home has a doubt that says so.
    pub fn find(&self, kind: &str, namespace: Option<&Text>, name: &str) -> Option<Object> {
        let is_in_namespace = |object: &Object| {
            let own = object.node.word_at(&["metadata", "namespace"]);
            own.is_none() || namespace.is_none() || own == namespace
        };
        let mut found = self.ask(kind, Some(name), &is_in_namespace);
        let first = found.pop()?;
        let agrees = |other: &Object| {
            ["spec", "data"]
                .iter()
                .all(|key| match (first.node.get(key), other.node.get(key)) {
                    (Some(ours), Some(theirs)) => ours.same(theirs),
                    (ours, theirs) => ours.is_none() && theirs.is_none(),
                })
        };
        found.iter().all(agrees).then_some(first)
    }

    pub fn all(&self, kind: &str, is_wanted: &dyn Fn(&Object) -> bool) -> Vec<Object> {
        self.ask(kind, None, is_wanted)
    }

    pub fn take_questions(&self) -> Vec<Question> {
        std::mem::take(
            &mut self
                .questions
                .lock()
                .unwrap_or_else(PoisonError::into_inner),
        )
    }

    /// Whether a question that another expansion asked would find the same objects here.
    pub fn answers_alike(
        &self,
        question: &Question,
        is_same: &dyn Fn(&Node, &Node) -> bool,
    ) -> bool {
        let (kind, name) = (&*question.kind, question.name.as_deref());
        let are_same = |ours: Vec<&Object>, theirs: &[Object]| {
            let is_equal = |(ours, theirs): (&&Object, &Object)| {
                (&ours.doubt, &ours.secret_digest) == (&theirs.doubt, &theirs.secret_digest)
                    && ours.node.span.file.path == theirs.node.span.file.path
                    && is_same(&ours.node, &theirs.node)
            };
            ours.len() == theirs.len() && ours.iter().zip(theirs).all(is_equal)
        };
        let written = || {
            self.written
                .named(self.store, kind, name)
                .into_iter()
                .map(|(_, object)| object)
                .collect()
        };
        are_same(self.deployed.matching(kind, name), &question.deployed)
            && question
                .written
                .as_ref()
                .is_none_or(|theirs| are_same(written(), theirs))
    }

    /// Looks in the environment, then in the home folder, then anywhere.
    fn ask(
        &self,
        kind: &str,
        name: Option<&str>,
        is_wanted: &dyn Fn(&Object) -> bool,
    ) -> Vec<Object> {
        let deployed: Vec<Object> = self
            .deployed
            .matching(kind, name)
            .into_iter()
            .cloned()
            .collect();
        let mut question = Question {
            kind: kind.into(),
            name: name.map(Text::from),
            answer: deployed
                .iter()
                .filter(|object| is_wanted(object))
                .cloned()
                .collect(),
            deployed,
            written: None,
        };
        if question.answer.is_empty() {
            let written = self.written.named(self.store, kind, name);
            question.written = Some(written.iter().map(|&(_, object)| object.clone()).collect());
            question.answer = self.nearest(kind, written, is_wanted);
        }
        let answer = question.answer.clone();
        self.questions
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .push(question);
        answer
    }

    fn nearest(
        &self,
        kind: &str,
        written: Vec<(&Path, &Object)>,
        is_wanted: &dyn Fn(&Object) -> bool,
    ) -> Vec<Object> {
        let (mut at_home, mut elsewhere) = (Vec::new(), Vec::new());
        for (file, object) in written {
            if !is_wanted(object) {
                continue;
            }
            if file.parent() == Some(self.home) {
                at_home.push(object.clone());
            } else {
                let doubt = format!(
                    "this supposes that the {kind} in {} is applied",
                    self.store.show(file)
                );
                elsewhere.push(Object {
                    doubt: Some(doubt.into()),
                    ..object.clone()
                });
            }
        }
        if at_home.is_empty() {
            elsewhere
        } else {
            at_home
        }
    }
}
