//! Decides which files, overlays and charts are roots: units that no other unit deploys.
//!
//! That is known only once the others are expanded. So those that may deploy others go first, and whatever they use is
//! not judged again by itself.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::file_names::{is_kustomization, is_manifest_name};
use super::helm::{Charts, Origin};
use super::kustomize::Tops;
use super::output::Output;
use super::recipe::{Declaration, Recipe};
use super::renderers::Renderers;
use super::request::HelmMode;
use super::worklist::{Unit, UnitId, Worklist};
use super::{foreign, outside, plain};
use crate::config::RenderUse;
use crate::files::Paths;
use crate::finding::Skipped;
use crate::model::Form;

/// Something that is a root unless another unit deploys it.
struct Candidate<'a> {
    recipe: Recipe<'a>,
    /// Set for what is cheap to expand.
    output: Option<Output>,
    turn: Turn,
}

/// The order in which candidates are expanded.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Turn {
    Declares,
    /// A chart with an environment's values, whose templates hold declarations.
    MayDeclare,
    MayDeclareOnDefaults,
    DeclaresNothing,
}

/// Expands all that the `files` of a walk deploy. Also returns what is left out by design.
pub fn expand_all<'a>(renderers: &'a Renderers<'a>, files: &Paths) -> (Worklist<'a>, Vec<Skipped>) {
    let store = renderers.store;
    let charts = Charts::find(store, files);
    let (mut waiting, tops) = std::thread::scope(|scope| {
        if !charts.is_empty() {
            scope.spawn(|| renderers.helm.warm_up());
        }
        candidates(renderers, files, &charts)
    });

    let own_roots: Paths = waiting
        .iter()
        .filter_map(|one| one.recipe.anchor())
        .collect();
    let repository = outside::repository_with_deployers(store);
    if let Some(all) = repository {
        let is_deployer_outside = |one: &Candidate| {
            let is_outside =
                |file: PathBuf| !own_roots.contains(&file) && !store.workspace.is_linted(&file);
            one.turn != Turn::DeclaresNothing && one.recipe.anchor().is_some_and(is_outside)
        };
        let (found, _) = candidates(renderers, all, &Charts::find(store, all));
        waiting.extend(found.into_iter().filter(is_deployer_outside));
    }

    let mut worklist = Worklist::new(renderers);
    let mut claims = Claims::default();
    loop {
        let batch = take_next(renderers, &mut waiting, &claims);
        if batch.is_empty() {
            break;
        }
        for candidate in batch {
            worklist.add_root(candidate.recipe, candidate.output);
        }
        worklist.run();
        claims = drop_deployed_roots(&mut worklist);
    }

    if repository.is_some() {
        outside::keep_to_linted(store, &mut worklist, &own_roots);
    }

    let unused = tops
        .inputs
        .iter()
        .filter(|file| !claims.by_file.contains_key(file.as_os_str()));
    let patches = unused.filter(|file| store.workspace.is_linted(file) && is_manifest_name(file));
    let mut skipped: Vec<Skipped> = patches
        .map(|file| {
            Skipped::by_design(
                store.show(file),
                "a Kustomize patch that no root in this run uses",
            )
        })
        .collect();
    if store.request.helm == HelmMode::Off {
        let reason = "a Helm chart, and `--helm off` was given";
        skipped.extend(
            charts
                .releases(store)
                .iter()
                .map(|root| Skipped::by_design(store.show(&root.chart), reason)),
        );
    }
    (worklist, skipped)
}

fn candidates<'a>(
    renderers: &'a Renderers<'a>,
    files: &Paths,
    charts: &Charts,
) -> (Vec<Candidate<'a>>, Tops) {
    let store = renderers.store;
    let is_read =
        |path: &&Path| (is_manifest_name(path) || store.named.contains(path)) && !charts.owns(path);
    let all: Vec<&Path> = files.iter().collect();
    let (kustomizations, others): (Vec<&Path>, Vec<&Path>) = all
        .into_par_iter()
        .filter(is_read)
        .partition(|path| is_kustomization(path));
    let tops = renderers.kustomize.tops(&kustomizations);

    let of_file = |path: &Path| {
        let output = plain::file(store, path);
        let is_values_of_chart = output
            .objects
            .iter()
            .any(|object| object.form == Form::Values)
            && charts.is_around(path);
        (!output.is_empty() && !is_values_of_chart)
            .then(|| Candidate::expanded(Recipe::File(path.to_owned()), output))
    };
    let loose = others
        .into_par_iter()
        .with_max_len(8)
        .filter(|path| !tops.inputs.contains(path));
    let mut plain_files: Vec<Candidate> = loose.filter_map(of_file).collect();

    let of_root = |file: &Path| {
        Candidate::expanded(
            Recipe::Kustomization(file.to_owned()),
            renderers.kustomize.expand(file),
        )
    };
    let mut found: Vec<Candidate> = tops
        .files
        .iter()
        .collect::<Vec<&Path>>()
        .into_par_iter()
        .with_max_len(1)
        .map(of_root)
        .collect();
    let in_overlays: Paths = found
        .iter()
        .flat_map(|root| &root.output)
        .flat_map(|output| output.used.iter())
        .collect();
    plain_files.retain(|file| {
        !file
            .recipe
            .anchor()
            .is_some_and(|path| in_overlays.contains(&path))
    });
    found.append(&mut plain_files);

    if let Some(bytes) = store.request.standard_input {
        found.push(Candidate::expanded(
            Recipe::StandardInput(bytes),
            plain::standard_input(store, bytes),
        ));
    }
    let commands = &store.request.config.render;
    let is_in_run = |entry: &&RenderUse| {
        store.workspace.is_linted(&entry.folder)
            || store
                .named
                .iter()
                .any(|path| path.starts_with(&*entry.folder))
    };
    for entry in commands.iter().filter(is_in_run) {
        found.push(Candidate {
            recipe: Recipe::Command(entry),
            output: None,
            turn: Turn::Declares,
        });
    }
    for project in foreign::projects(files) {
        if commands.iter().any(|entry| project.is_rendered_by(entry)) {
            continue;
        }
        found.push(Candidate {
            recipe: Recipe::Foreign(project),
            output: None,
            turn: Turn::DeclaresNothing,
        });
    }
    if store.request.helm != HelmMode::Off {
        found.par_extend(charts.releases(store).into_par_iter().map(|root| {
            let turn = match (renderers.helm.may_declare_units(&root.chart), &root.origin) {
                (false, _) => Turn::DeclaresNothing,
                (true, Origin::Defaults) => Turn::MayDeclareOnDefaults,
                (true, _) => Turn::MayDeclare,
            };
            Candidate {
                recipe: Recipe::Chart(root),
                output: None,
                turn,
            }
        }));
    }
    (found, tops)
}

impl<'a> Candidate<'a> {
    fn expanded(recipe: Recipe<'a>, output: Output) -> Candidate<'a> {
        let declares = output.objects.iter().any(|object| object.is_declaration());
        Candidate {
            recipe,
            output: Some(output),
            turn: if declares {
                Turn::Declares
            } else {
                Turn::DeclaresNothing
            },
        }
    }

    /// The folders of this repository that its declarations seem to name.
    fn aims(&self, renderers: &Renderers) -> Vec<PathBuf> {
        let workspace = renderers.store.workspace;
        let anchor = self.recipe.anchor();
        let Some(root) = anchor.as_ref().and_then(|file| workspace.bound_of(file)) else {
            return Vec::new();
        };
        let mut folders = Vec::new();
        for declaration in self
            .output
            .iter()
            .flat_map(|output| &output.objects)
            .filter_map(Declaration::of)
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

/// Takes the unclaimed candidates whose turn it is. Those at which another aims wait, since that one may deploy them.
fn take_next<'a>(
    renderers: &Renderers,
    waiting: &mut Vec<Candidate<'a>>,
    claims: &Claims,
) -> Vec<Candidate<'a>> {
    let free: Vec<usize> = (0..waiting.len())
        .filter(|&index| claims.against(&waiting[index].recipe).next().is_none())
        .collect();
    let turn = free.iter().map(|&index| waiting[index].turn).min();
    let mut chosen: Vec<usize> = free
        .into_iter()
        .filter(|&index| Some(waiting[index].turn) == turn)
        .collect();
    if turn == Some(Turn::Declares) {
        let mut aimed_by: HashMap<PathBuf, Vec<usize>> = HashMap::new();
        for &index in &chosen {
            for folder in waiting[index].aims(renderers) {
                aimed_by.entry(folder).or_default().push(index);
            }
        }
        let is_aimed_at = |&index: &usize| {
            let anchor = waiting[index].recipe.anchor().unwrap_or_default();
            anchor
                .ancestors()
                .filter_map(|folder| aimed_by.get(folder))
                .flatten()
                .any(|&other| other != index)
        };
        if !chosen.iter().all(is_aimed_at) {
            chosen.retain(|index| !is_aimed_at(index));
        }
    }
    let mut indices = 0..;
    waiting
        .extract_if(.., |_| {
            indices
                .next()
                .is_some_and(|index| chosen.binary_search(&index).is_ok())
        })
        .collect()
}

/// Drops each root that another's chain deploys, and returns the claims of those that are left.
fn drop_deployed_roots(worklist: &mut Worklist) -> Claims {
    let claims = Claims::of(worklist);
    let roots: Vec<UnitId> = worklist
        .live()
        .filter(|(_, unit)| unit.position.parent.is_none())
        .map(|(id, _)| id)
        .collect();
    let mut has_dropped = false;
    for root in roots {
        if claims
            .against(&worklist[root].recipe)
            .any(|other| other != root && !worklist[other].is_dropped)
        {
            worklist.drop_unit(root);
            has_dropped = true;
        }
    }
    if has_dropped {
        Claims::of(worklist)
    } else {
        claims
    }
}

/// One chain's use of one file.
#[derive(Clone, PartialEq)]
struct Claim {
    root: UnitId,
    /// The unit that uses it is not the root itself.
    is_declared: bool,
    /// The chart that the chain starts with, and whether that is on its defaults.
    chart: Option<(PathBuf, bool)>,
}

#[derive(Default)]
struct Claims {
    by_file: HashMap<OsString, Vec<Claim>>,
}

impl Claims {
    fn of(worklist: &Worklist) -> Claims {
        let mut claims = Claims::default();
        for (
            _,
            Unit {
                position, output, ..
            },
        ) in worklist.live()
        {
            let chart = match &worklist[position.root].recipe {
                Recipe::Chart(root) => Some((root.chart.clone(), root.origin == Origin::Defaults)),
                _ => None,
            };
            let claim = Claim {
                root: position.root,
                is_declared: position.parent.is_some(),
                chart,
            };
            for file in output.used.iter() {
                let all = claims.by_file.entry(file.into()).or_default();
                if all.last() != Some(&claim) {
                    all.push(claim.clone());
                }
            }
        }
        claims
    }

    /// The roots of the chains that deploy what `recipe` would.
    fn against(&self, recipe: &Recipe) -> impl Iterator<Item = UnitId> {
        let anchor = recipe.anchor().filter(|_| !self.by_file.is_empty());
        let all = anchor
            .and_then(|file| self.by_file.get(file.as_os_str()))
            .into_iter()
            .flatten();
        let counts = move |claim: &&Claim| match recipe {
            // A base that the user named is a root, whatever overlays use it.
            Recipe::Kustomization(_) => claim.is_declared,
            Recipe::Chart(root) => match (&root.origin, &claim.chart) {
                (Origin::Asked, _) => false,
                (_, Some((chart, _))) if *chart == root.chart => false,
                // A chart on its defaults is not known to be deployed, so it does not hide another's environments.
                (Origin::Environment(_), Some((_, true))) => root
                    .files
                    .iter()
                    .all(|file| self.is_used_by(file, claim.root)),
                _ => true,
            },
            _ => true,
        };
        all.filter(counts).map(|claim| claim.root)
    }

    fn is_used_by(&self, file: &Path, root: UnitId) -> bool {
        self.by_file
            .get(file.as_os_str())
            .is_some_and(|claims| claims.iter().any(|claim| claim.root == root))
    }
}
