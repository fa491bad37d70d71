//! Which kustomizations to evaluate: those that no other uses, and those that the user asked for.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use super::kustomization::{Include, Kustomization, Kustomize};
use crate::files::{Paths, repository_of};
use crate::sources::common::file_names::{is_kustomization, kustomization_in};

pub struct Tops {
    /// Their kustomization files.
    pub files: Paths,
    /// The files that any kustomization uses as a patch or as settings.
    pub inputs: Paths,
}

impl Kustomize<'_> {
    /// `found` are the kustomization files below the linted paths.
    pub fn tops(&self, found: &[&Path]) -> Tops {
        let all = self.load_all(found);
        let mut tops = Tops {
            files: self.unused(&all),
            inputs: self.inputs(found),
        };
        for own in &all {
            let is_named = own
                .file
                .ancestors()
                .take(2)
                .any(|path| self.store.named.contains(path));
            if is_named && !own.is_component() {
                tops.files.insert(&own.file);
            }
        }
        self.add_users_of_named_patches(&mut tops);
        tops
    }

    /// The files that those use as patches or as settings.
    pub fn inputs(&self, found: &[&Path]) -> Paths {
        let all = self.load_all(found);
        all.iter().flat_map(|own| &own.inputs).collect()
    }

    fn load_all(&self, files: &[&Path]) -> Vec<Arc<Kustomization>> {
        files.par_iter().map(|file| self.load(file)).collect()
    }

    /// Adds every file that `file` leads to, itself included.
    fn reach(&self, file: &Path, reached: &mut Paths) {
        let mut waiting = vec![file.to_owned()];
        while let Some(next) = waiting.pop() {
            if !reached.insert(&next) {
                continue;
            }
            let own = self.load(&next);
            reached.extend(own.inputs.iter().filter(|input| !is_kustomization(input)));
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
    fn unused(&self, all: &[Arc<Kustomization>]) -> Paths {
        let roots = || {
            all.iter()
                .filter(|own| !own.is_component() || !own.errors.is_empty())
        };
        let mut below = Paths::default();
        for include in roots().flat_map(|own| own.includes()) {
            if let Include::Base(base, _) = include {
                self.reach(base, &mut below);
            }
        }
        let mut tops: Paths = roots()
            .map(|own| &own.file)
            .filter(|file| !below.contains(file))
            .collect();
        let mut reached = Paths::default();
        for top in tops.iter() {
            self.reach(top, &mut reached);
        }
        for own in roots() {
            if !reached.contains(&own.file) {
                tops.insert(&own.file);
                self.reach(&own.file, &mut reached);
            }
        }
        tops
    }

    /// Where the overlays that use a file could be.
    fn home_of<'p>(&'p self, file: &'p Path) -> Option<&'p Path> {
        let cwd = self.store.workspace.cwd.as_path();
        repository_of(file)
            .or(file.starts_with(cwd).then_some(cwd))
            .or(file.parent())
    }

    fn is_patch_or_component(&self, file: &PathBuf) -> bool {
        if is_kustomization(file) {
            return self.load(file).is_component();
        }
        let Some(home) = self.home_of(file) else {
            return false;
        };
        let folders = file
            .ancestors()
            .skip(1)
            .take_while(|folder| folder.starts_with(home));
        let mut above = folders.filter_map(|folder| kustomization_in(self.store.workspace, folder));
        above.any(|kustomization| self.load(&kustomization).inputs.contains(file))
    }

    /// A patch or a component that the user named stands for the roots that use it.
    fn add_users_of_named_patches(&self, tops: &mut Tops) {
        let workspace = self.store.workspace;
        let files = workspace
            .paths
            .iter()
            .filter(|path| workspace.is_file(path));
        let named: Vec<&PathBuf> = files
            .filter(|file| self.is_patch_or_component(file))
            .collect();
        let Some(home) = named.first().and_then(|first| self.home_of(first)) else {
            return;
        };
        let found = self.store.walk(&[home.to_owned()], &is_kustomization).files;
        for top in self
            .unused(&self.load_all(&found.iter().collect::<Vec<&Path>>()))
            .iter()
        {
            let mut reached = Paths::default();
            self.reach(top, &mut reached);
            if named.iter().any(|patch| reached.contains(patch)) {
                tops.files.insert(top);
            }
        }
        tops.inputs.extend(named);
    }
}
