//! What a source amounts to before it is modelled, and how a plain file gets there.

use std::path::Path;

use rayon::prelude::*;

use super::manifest::{Manifest, Object};
use super::store::Store;
use super::{Gathered, Source};
use crate::files::Paths;
use crate::finding::Skipped;
use crate::model::{Contents, OperatorObject};
use crate::yaml::Error;

#[derive(Default)]
pub struct Draft {
    /// Still without its contents.
    pub source: Source,
    pub objects: Vec<Object>,
    pub operators: Vec<OperatorObject>,
    pub errors: Vec<Error>,
    pub skipped: Vec<Skipped>,
    /// The files and the kustomizations' folders that went into it.
    pub used: Paths,
}

impl Draft {
    pub fn of_file(store: &Store, path: &Path) -> Draft {
        let mut draft = Draft::default();
        draft.source.anchor = path.to_owned();
        match &*store.manifest(path) {
            Ok(manifest) => draft.add(manifest, &store.show(path)),
            Err(reason) => draft.skipped.push(Skipped::gap(store.show(path), reason)),
        }
        draft
    }

    pub fn add(&mut self, manifest: &Manifest, shown: &str) {
        self.objects.extend_from_slice(&manifest.objects);
        self.operators.extend(
            manifest
                .deferred
                .iter()
                .map(|(operator, _)| operator.clone()),
        );
        self.errors.extend_from_slice(&manifest.errors);
        self.skipped.extend(manifest.is_template.then(|| {
            Skipped::gap(
                shown,
                "a template, which afflint cannot render: pipe in its output",
            )
        }));
    }

    pub fn finish(mut self, store: &Store) -> Gathered {
        let kinds = &store.request.config.kinds;
        let read = |object: &Object| {
            let mut contents = Contents::default();
            contents.add(&object.node, kinds, object.is_partial);
            contents
        };
        let mut contents = Contents {
            operators: self.operators,
            ..Contents::default()
        };
        for (mut part, object) in self
            .objects
            .par_iter()
            .with_min_len(32)
            .map(read)
            .collect::<Vec<Contents>>()
            .into_iter()
            .zip(&self.objects)
        {
            let is_patch = part.workloads.iter().any(|workload| workload.is_fragment())
                || object.node.get("$patch").is_some();
            if is_patch {
                self.skipped.push(Skipped::by_design(
                    &object.node.span.file.path,
                    "a patch or fragment, not a whole workload",
                ));
                continue;
            }
            contents.workloads.append(&mut part.workloads);
            contents.supports.append(&mut part.supports);
            contents.operators.append(&mut part.operators);
        }
        Gathered {
            sources: (!contents.is_empty())
                .then_some(Source {
                    contents,
                    ..self.source
                })
                .into_iter()
                .collect(),
            findings: self.errors.into_iter().map(Into::into).collect(),
            skipped: self.skipped,
            ..Gathered::default()
        }
    }
}
