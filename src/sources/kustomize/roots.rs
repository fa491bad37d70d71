//! Which kustomizations to evaluate: those that no other uses, and those that the user asked for.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use super::{Include, Kustomization, file_in, is_kustomization};
use crate::files::Paths;
use crate::files::Workspace;
use crate::files::repository_of;
use crate::finding::Skipped;
use crate::sources::draft::Draft;
use crate::sources::store::Store;
use crate::sources::walk;

pub struct Roots {
    /// Their kustomization files.
    pub files: Vec<PathBuf>,
    /// The files that any kustomization uses as a patch or as settings.
    pub patches: Paths,
}

impl Roots {
    pub fn find(store: &Store, found: &[&Path]) -> Roots {
        let all = load(store, found);
        let is_given = |own: &&Arc<Kustomization>| {
            !own.is_component()
                && own
                    .file
                    .ancestors()
                    .take(2)
                    .any(|path| store.named.contains(path))
        };
        let mut files: Paths = all
            .iter()
            .filter(is_given)
            .map(|own| own.file.clone())
            .collect();
        files.extend(tops(store, &all));
        let mut patches: Paths = all
            .iter()
            .flat_map(|own| own.inputs.iter().cloned())
            .collect();
        for (patch, users) in named_patches(store) {
            patches.insert(&patch);
            files.extend(users);
        }
        Roots {
            files: files.iter().map(Path::to_owned).collect(),
            patches,
        }
    }

    pub fn unused_patches(&self, store: &Store, drafts: &[Draft]) -> Vec<Skipped> {
        let used: Paths = drafts.iter().flat_map(|draft| draft.used.iter()).collect();
        let unused = self
            .patches
            .iter()
            .filter(|patch| !used.contains(patch) && store.request.workspace.is_linted(patch));
        unused
            .map(|patch| {
                Skipped::by_design(
                    store.show(patch),
                    "a Kustomize patch that no root in this run uses",
                )
            })
            .collect()
    }
}

fn load(store: &Store, files: &[&Path]) -> Vec<Arc<Kustomization>> {
    files
        .par_iter()
        .map(|file| Kustomization::load(store, file))
        .collect()
}

/// Every file that `file` leads to, itself included.
pub fn closure(store: &Store, file: &Path, reached: &mut Paths) {
    let mut waiting = vec![file.to_owned()];
    while let Some(next) = waiting.pop() {
        if !reached.insert(&next) {
            continue;
        }
        let own = Kustomization::load(store, &next);
        reached.extend(own.inputs.iter().cloned());
        for include in own.includes() {
            match include {
                Include::Base(base, _) => waiting.push(base.clone()),
                Include::File(path) => _ = reached.insert(path),
                Include::Gap(_) => {}
            }
        }
    }
}

/// Those that no other uses, and one of each cycle, so that it gets reported.
fn tops(store: &Store, all: &[Arc<Kustomization>]) -> Vec<PathBuf> {
    let roots = || {
        all.iter()
            .filter(|own| !own.is_component() || !own.errors.is_empty())
    };
    let mut below = Paths::default();
    for include in roots().flat_map(|own| own.includes()) {
        if let Include::Base(base, _) = include {
            closure(store, base, &mut below);
        }
    }
    let mut tops: Vec<PathBuf> = roots()
        .map(|own| own.file.clone())
        .filter(|file| !below.contains(file))
        .collect();
    let mut reached = Paths::default();
    tops.iter()
        .for_each(|top| closure(store, top, &mut reached));
    for own in roots() {
        if !reached.contains(&own.file) {
            tops.push(own.file.clone());
            closure(store, &own.file, &mut reached);
        }
    }
    tops
}

/// Where the overlays that use a file could be.
fn home_of<'a>(workspace: &'a Workspace, file: &'a Path) -> Option<&'a Path> {
    repository_of(file)
        .or(Some(workspace.cwd.as_path()).filter(|cwd| file.starts_with(cwd)))
        .or(file.parent())
}

/// The patches and components that the user named, each with the roots that use it.
fn named_patches(store: &Store) -> Vec<(PathBuf, Vec<PathBuf>)> {
    let workspace = store.request.workspace;
    let is_patch = |path: &&PathBuf| {
        if is_kustomization(path) {
            return Kustomization::load(store, path).is_component();
        }
        let home = home_of(workspace, path);
        let folders = path
            .ancestors()
            .skip(1)
            .take_while(|folder| home.is_some_and(|home| folder.starts_with(home)));
        folders
            .filter_map(file_in)
            .map(|file| Kustomization::load(store, &file))
            .any(|own| own.inputs.contains(path))
    };
    let named: Vec<&PathBuf> = workspace
        .paths
        .iter()
        .filter(|path| path.is_file())
        .filter(is_patch)
        .collect();
    let Some(first) = named.first() else {
        return Vec::new();
    };
    let walk = walk::walk(
        &store.request,
        home_of(workspace, first).map(Path::to_owned).as_slice(),
    );
    let found: Vec<&Path> = walk
        .files
        .iter()
        .filter(|path| is_kustomization(path))
        .collect();
    let mut users: Vec<(PathBuf, Vec<PathBuf>)> = named
        .into_iter()
        .map(|patch| (patch.clone(), Vec::new()))
        .collect();
    for top in tops(store, &load(store, &found)) {
        let mut reached = Paths::default();
        closure(store, &top, &mut reached);
        users
            .iter_mut()
            .filter(|(patch, _)| reached.contains(patch))
            .for_each(|(_, roots)| roots.push(top.clone()));
    }
    users
}
