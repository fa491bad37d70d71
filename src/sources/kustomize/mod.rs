//! Kustomize roots, evaluated in-process for the fields that afflint reads. Each value keeps the span that set it.

mod build;
mod external;
mod json_patch;
mod kustomization;
mod labels;
mod merge;
mod names;
mod roots;
mod target;
mod unknowns;

use std::path::{Path, PathBuf};

pub(super) use build::Build;
pub(super) use kustomization::{Include, Kustomization};
pub(super) use roots::{Roots, closure};

use super::draft::Draft;
use super::store::Store;
use crate::finding::Skipped;
use crate::yaml::Node;

const FILE_NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

pub fn is_kustomization(path: &Path) -> bool {
    path.file_name()
        .is_some_and(|name| FILE_NAMES.iter().any(|known| name == *known))
}

pub fn file_in(folder: &Path) -> Option<PathBuf> {
    FILE_NAMES
        .iter()
        .map(|name| folder.join(name))
        .find(|path| path.is_file())
}

/// The root whose kustomization file is `file`, with `outer` applied on top as Flux and Argo CD do.
pub(super) fn draft(store: &Store, file: &Path, outer: Option<&Kustomization>) -> Draft {
    let build = Build::run(store, |build| {
        build.include(&Kustomization::load(store, file));
        if build.unknown.is_some() {
            external::complete(build, file);
        }
        outer.into_iter().for_each(|outer| build.include(outer));
    });
    finish(build, file)
}

pub(super) fn finish(build: Build, anchor: &Path) -> Draft {
    let name = build.store.show(anchor.parent().unwrap_or(anchor));
    let gaps = build
        .gaps
        .iter()
        .chain(&build.unknown)
        .map(|gap| Skipped::gap(&name, format!("partly checked: {gap}")));
    let mut draft = Draft {
        skipped: gaps.collect(),
        errors: build.errors,
        used: build.used,
        operators: build.operators,
        ..Draft::default()
    };
    let is_local = |node: &Node| {
        node.at(&[
            "metadata",
            "annotations",
            "config.kubernetes.io/local-config",
        ])
        .is_some_and(|flag| flag.as_str() != Some("false"))
    };
    draft.objects = build
        .resources
        .into_iter()
        .map(|resource| resource.object)
        .filter(|object| !is_local(&object.node))
        .collect();
    (draft.source.name, draft.source.anchor) = (Some(name.into()), anchor.to_owned());
    draft
}
