//! The files, overlays, charts and commands that are roots unless another unit deploys them.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use crate::config::RenderUse;
use crate::files::Paths;
use crate::model::Form;
use crate::sources::common::file_names::{
    has_extension, is_helmfile_name, is_kustomization, is_manifest_name,
};
use crate::sources::common::store::Store;
use crate::sources::expand::helm::{Charts, Origin, RootRelease};
use crate::sources::expand::kustomize::Tops;
use crate::sources::expand::recipe::{Declaration, Recipe};
use crate::sources::expand::renderers::Renderers;
use crate::sources::expand::reuse::{Expander, Expansion};
use crate::sources::expand::{foreign, helmfile};
use crate::sources::request::{Commands, HelmMode};

/// Something that is a root unless another unit deploys it.
pub struct Candidate<'a> {
    pub(super) recipe: Recipe<'a>,
    /// Set for what is cheap to expand.
    pub(super) expansion: Option<Expansion>,
    pub(super) turn: Turn,
}

/// The order in which candidates are expanded.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Turn {
    Declares,
    /// A chart with an environment's values, whose templates hold declarations.
    MayDeclare,
    MayDeclareOnDefaults,
    DeclaresNothing,
}

pub fn candidates<'a>(
    expander: &'a Expander<'a>,
    files: &Paths,
    charts: &Charts,
    may_defer: bool,
) -> (Vec<Candidate<'a>>, Tops) {
    let (renderers, store) = (&expander.renderers, expander.renderers.store);
    let expanded = |recipe: Recipe<'a>| {
        let expansion = expander.expand_root(&recipe, may_defer);
        Candidate::expanded(recipe, expansion)
    };
    let outside_charts = charts.others_among(files);
    let (kustomizations, others): (Vec<&Path>, Vec<&Path>) = outside_charts
        .par_iter()
        .copied()
        .filter(|path| is_manifest_name(path) || store.named.contains(path))
        .partition(|path| is_kustomization(path));
    let inputs = renderers.kustomize.inputs(&kustomizations);

    // One overlay can take long, so the other files are read meanwhile.
    let find_overlays = || {
        let tops = renderers.kustomize.tops(&kustomizations);
        let roots: Vec<&Path> = tops.files.iter().collect();
        let of_root = |file: &Path| expanded(Recipe::Kustomization(file.to_owned()));
        let found: Vec<Candidate> = roots.into_par_iter().with_max_len(1).map(of_root).collect();
        (found, tops)
    };
    let read_the_rest = || {
        let mut helmfiles = helmfiles_by_content(store, &outside_charts, &inputs, charts);
        let configured = &store.request.config.helmfiles;
        helmfiles.extend(files.iter().filter(|path| configured.matches(path)));
        let mut waiting = commands_and_their_like(store, files, &helmfiles);
        waiting.extend(releases(renderers, charts));
        (helmfiles, waiting)
    };
    let ((mut found, tops), (helmfiles, waiting)) = rayon::join(find_overlays, read_the_rest);

    let expansions = found.iter().flat_map(|root| &root.expansion);
    let taken: FxHashSet<&OsStr> = expansions
        .flat_map(|expansion| expansion.output.used.iter())
        .chain(tops.inputs.iter())
        .chain(helmfiles.iter())
        .map(Path::as_os_str)
        .collect();
    let plain_files: Vec<Candidate> = others
        .into_par_iter()
        .with_max_len(32)
        .filter(|path| !taken.contains(path.as_os_str()))
        .map(|path| expanded(Recipe::File(path.to_owned())))
        .filter(|file| file.deploys_by_itself(charts))
        .collect();
    found.extend(plain_files);
    if let Some(bytes) = store.request.standard_input {
        found.push(expanded(Recipe::StandardInput(bytes)));
    }
    found.extend(waiting);
    (found, tops)
}

/// The entries of `render`, and the helmfiles and the projects of other tools that none of those runs.
fn commands_and_their_like<'a>(
    store: &Store<'a>,
    files: &Paths,
    helmfiles: &Paths,
) -> Vec<Candidate<'a>> {
    let mut found = Vec::new();
    let commands = &store.request.config.render;
    let is_in_run = |entry: &&RenderUse| {
        store.workspace.is_linted(&entry.folder)
            || store
                .named
                .iter()
                .any(|path| path.starts_with(&*entry.folder))
    };
    for entry in commands.iter().filter(is_in_run) {
        found.push(Candidate::waiting(Recipe::Command(entry), Turn::Declares));
    }
    let is_run = |file: &Path| {
        !matches!(store.request.commands, Commands::Off)
            && commands
                .iter()
                .any(|entry| entry.runs_helmfile() && file.starts_with(&*entry.folder))
    };
    let native: Vec<&Path> = helmfiles.iter().filter(|file| !is_run(file)).collect();
    for root in helmfile::find(store, &native) {
        found.push(Candidate::waiting(Recipe::Helmfile(root), Turn::Declares));
    }
    for project in foreign::projects(files) {
        if !commands.iter().any(|entry| project.is_rendered_by(entry)) {
            found.push(Candidate::waiting(
                Recipe::Foreign(project),
                Turn::DeclaresNothing,
            ));
        }
    }
    found
}

/// Each chart, with each environment's values.
fn releases<'a>(renderers: &Renderers<'a>, charts: &Charts) -> Vec<Candidate<'a>> {
    if renderers.store.request.helm == HelmMode::Off {
        return Vec::new();
    }
    let as_candidate = |root: RootRelease<'a>| {
        let turn = match (renderers.helm.may_declare_units(&root.chart), &root.origin) {
            (false, _) => Turn::DeclaresNothing,
            (true, Origin::Defaults) => Turn::MayDeclareOnDefaults,
            (true, _) => Turn::MayDeclare,
        };
        Candidate::waiting(Recipe::Chart(root), turn)
    };
    let all = charts.releases(renderers.store);
    all.into_par_iter().map(as_candidate).collect()
}

/// `inputs` are the files that Kustomize reads as anything but objects.
fn helmfiles_by_content(store: &Store, files: &[&Path], inputs: &Paths, charts: &Charts) -> Paths {
    let may_be_one = |path: &Path| {
        is_helmfile_name(path)
            || has_extension(path, &["gotmpl"])
            || is_manifest_name(path)
                && !is_kustomization(path)
                && !inputs.contains(path)
                && (*store.manifest(path))
                    .as_ref()
                    .is_ok_and(|manifest| manifest.may_be_helmfile)
    };
    let is_one = |path: &&Path| {
        may_be_one(path)
            && (is_helmfile_name(path) || !charts.is_around(path))
            && store
                .text(path)
                .is_ok_and(|file| helmfile::is_helmfile(path, &file.text))
    };
    let found: Vec<&Path> = files
        .par_iter()
        .copied()
        .with_max_len(8)
        .filter(is_one)
        .collect();
    found.into_iter().collect()
}

impl<'a> Candidate<'a> {
    /// One that costs much to expand, and so waits for its turn.
    fn waiting(recipe: Recipe<'a>, turn: Turn) -> Candidate<'a> {
        Candidate {
            recipe,
            expansion: None,
            turn,
        }
    }

    fn expanded(recipe: Recipe<'a>, expansion: Expansion) -> Candidate<'a> {
        let declares = expansion
            .output
            .objects
            .iter()
            .any(|object| object.is_declaration());
        Candidate {
            recipe,
            expansion: Some(expansion),
            turn: if declares {
                Turn::Declares
            } else {
                Turn::DeclaresNothing
            },
        }
    }

    /// For a plain file: it holds something, and is not the values of a chart around it.
    fn deploys_by_itself(&self, charts: &Charts) -> bool {
        let (Recipe::File(path), Some(Expansion { output, .. })) = (&self.recipe, &self.expansion)
        else {
            return false;
        };
        let is_values = output
            .objects
            .iter()
            .any(|object| object.form == Form::Values);
        let is_of_chart = is_values && charts.is_around(path);
        !output.is_empty() && !is_of_chart
    }

    /// The folders of this repository that its declarations seem to name.
    pub(super) fn aims(&self, renderers: &Renderers) -> Vec<PathBuf> {
        let workspace = renderers.store.workspace;
        let anchor = self.recipe.anchor();
        let Some(root) = anchor.as_ref().and_then(|file| workspace.bound_of(file)) else {
            return Vec::new();
        };
        let mut folders = Vec::new();
        for declaration in self
            .expansion
            .iter()
            .flat_map(|expansion| &expansion.output.objects)
            .filter_map(Declaration::from_object)
        {
            folders.extend(declaration.paths().iter().filter_map(|path| {
                workspace
                    .resolve_from(root, path.trim_start_matches('/'))
                    .ok()
            }));
        }
        folders
    }
}
