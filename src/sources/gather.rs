//! From the linted paths to sources, for one revision or for both sides of a change.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;

use super::common::file_names::{folder_of, is_anchor, is_known_name, is_manifest_name};
use super::common::store::Store;
use super::environments::assign::assign;
use super::environments::chosen;
use super::environments::describe::{describe, fill};
use super::environments::ignored::keep_ignored_fields;
use super::environments::reach::{self, Sorted};
use super::environments::related::{self, Draft};
use super::environments::source::{Gathered, Source, SourceKind};
use super::expand::foreign;
use super::expand::reuse::{Expander, Memory};
use super::expand::worklist::{UnitId, Worklist};
use super::request::{Request, Reuse};
use super::roots::{self, Expanded};
use crate::files::Walk;
use crate::finding::{Sides, Skipped};
use crate::text::{File, Text};
use crate::yaml::Node;

/// A unit as its tool renders it, before any of it is modelled.
pub struct Rendered {
    pub name: Text,
    pub declaration: Option<Node>,
    pub objects: Vec<Node>,
    pub gaps: Vec<String>,
}

/// Every unit with the objects that afflint parsed, for comparing with the tool itself.
pub fn render(request: Request, memory: &Memory) -> Result<Vec<Rendered>, String> {
    let store = &Store::new(request, &memory.parsed);
    let expander = &Expander::new(store, memory)?;
    let mut expanded = Revision::expand(expander, false).expanded;
    expanded.keep_to_linted(store);
    let worklist = expanded.worklist;
    let declaration = |id: UnitId| Some(worklist[id].recipe.declaration()?.node.clone());
    let mut all = Vec::new();
    for (id, unit) in worklist.live() {
        let objects = unit
            .output
            .objects
            .iter()
            .chain(&unit.settings)
            .map(|object| object.node.clone());
        all.push(Rendered {
            name: unit.name.clone(),
            declaration: declaration(id),
            objects: objects
                .chain(unit.children.iter().filter_map(|&child| declaration(child)))
                .collect(),
            gaps: unit
                .output
                .gaps
                .iter()
                .map(|gap| gap.reason.clone())
                .collect(),
        });
    }
    Ok(all)
}

/// An error means that the run cannot go on.
pub fn gather(request: Request, memory: &Memory) -> Result<Gathered, String> {
    let store = &Store::new(request, &memory.parsed);
    let expander = &Expander::new(store, memory)?;
    let mut revision = Revision::expand(expander, false);
    let others = match request.environments {
        [] => HashSet::new(),
        _ => revision.resume(&|_| true),
    };
    let mut gathered = revision.into_sources(&others);
    chosen::keep(request, &mut [&mut gathered])?;
    Ok(gathered)
}

/// For a run in which nothing changes: it leaves out each environment that would need helm or kustomize.
pub fn gather_unchanged(request: Request, memory: &Memory) -> Result<Gathered, String> {
    let store = &Store::new(request, &memory.parsed);
    let expander = &Expander::new(store, memory)?;
    let mut revision = Revision::expand(expander, true);
    let unreached = revision.resume(&|_| false);
    let mut gathered = revision.into_sources(&unreached);
    chosen::keep(request, &mut [&mut gathered])?;
    for source in &mut gathered.sources {
        source.is_unchanged = true;
    }
    Ok(gathered)
}

/// Only the environments in which a unit, or one above it, reads a file that the revision edits.
pub fn gather_near_edits(request: Request, memory: &Memory) -> Result<Gathered, String> {
    let store = &Store::new(request, &memory.parsed);
    let expander = &Expander::new(store, memory)?;
    let walk = memory.walk_near_edits.get_or_init(|| walk(store));
    let revision = Revision::from_walk(expander, walk.clone(), false);
    let worklist = &revision.expanded.worklist;
    let environments = &assign(store, worklist);
    let others = reach::untouched(
        Sorted {
            worklist,
            environments,
        },
        &request.revision.0,
    );
    Ok(revision.into_sources(&others))
}

/// Both sides of a change. With `may_defer`, they share their memory, and only the environments that it can reach are
/// rendered.
pub fn gather_change(
    requests: Sides<Request>,
    memories: Sides<&Memory>,
    may_defer: bool,
) -> Result<Sides<Gathered>, String> {
    let stores = Sides {
        before: Store::new(
            Request {
                release_revision: 2,
                ..requests.before
            },
            &memories.before.parsed,
        ),
        after: Store::new(
            Request {
                release_revision: 3,
                ..requests.after
            },
            &memories.after.parsed,
        ),
    };
    let expanders = [
        Expander::new(&stores.before, memories.before)?,
        Expander::new(&stores.after, memories.after)?,
    ];
    // Today's comes first, so that a unit which both share has today's lines.
    let mut after = Revision::expand(&expanders[1], may_defer);
    let mut before = Revision::expand(&expanders[0], may_defer);
    mark_new(&before.expanded.worklist, &mut after.expanded.worklist);

    let environments = [&before, &after].map(|side| assign(side.store, &side.expanded.worklist));
    let old = Sorted {
        worklist: &before.expanded.worklist,
        environments: &environments[0],
    };
    let new = Sorted {
        worklist: &after.expanded.worklist,
        environments: &environments[1],
    };
    let trusts_values = requests.before.reuse == Reuse::ByValue;
    let mut reached = reach::reached(old, new, trusts_values);
    reached.extend(reach::reached(new, old, trusts_values));

    if reach::loses_loose_object(old, new) {
        reached.extend(new.units().map(|(_, environment, _)| environment));
    }

    let is_reached = |name: &reach::Name| !may_defer || reached.contains(name);
    let mut unreached = after.resume(&is_reached);
    unreached.extend(before.resume(&is_reached));
    keep_ignored_fields(&before.expanded.worklist, &mut after.expanded.worklist);
    let (mut before, mut after) = rayon::join(
        || before.into_sources(&unreached),
        || after.into_sources(&unreached),
    );
    chosen::keep(requests.after, &mut [&mut before, &mut after])?;
    mark_unchanged(&mut before.sources, &after.sources);
    mark_unchanged(&mut after.sources, &before.sources);
    Ok(Sides { before, after })
}

fn mark_unchanged(ours: &mut [Source], theirs: &[Source]) {
    let shared: HashSet<_> = theirs
        .iter()
        .map(|source| Arc::as_ptr(&source.inputs))
        .collect();
    for source in ours {
        source.is_unchanged = shared.contains(&Arc::as_ptr(&source.inputs));
    }
}

/// A unit is new unless the base has it, or has lost one of its name, which has then moved.
fn mark_new(before: &Worklist, after: &mut Worklist) {
    let keys = [before, &*after].map(|side| {
        side.live()
            .map(|(_, unit)| &*unit.inputs.key)
            .collect::<HashSet<&str>>()
    });
    let lost = before
        .live()
        .filter(|(_, unit)| !keys[1].contains(&*unit.inputs.key));
    let moved: HashSet<&Text> = lost.map(|(_, unit)| &unit.name).collect();
    let new = after
        .live()
        .filter(|(_, unit)| !keys[0].contains(&*unit.inputs.key) && !moved.contains(&unit.name));
    for id in new.map(|(id, _)| id).collect::<Vec<UnitId>>() {
        after[id].is_new = true;
    }
}

fn walk(store: &Store) -> Arc<Walk> {
    let is_wanted = |path: &Path| {
        is_known_name(path)
            || foreign::is_project_file(path)
            || store.request.config.helmfiles.matches(path)
    };
    store.walk(&store.workspace.paths, &is_wanted).into()
}

/// One revision, between its expansion and its sources.
struct Revision<'a> {
    store: &'a Store<'a>,
    walk: Arc<Walk>,
    expanded: Expanded<'a>,
}

impl<'a> Revision<'a> {
    fn expand(expander: &'a Expander<'a>, may_defer: bool) -> Revision<'a> {
        Revision::from_walk(expander, walk(expander.renderers.store), may_defer)
    }

    fn from_walk(expander: &'a Expander<'a>, walk: Arc<Walk>, may_defer: bool) -> Revision<'a> {
        let store = expander.renderers.store;
        store.offer_repository_files(&walk.files);
        let may_defer = may_defer || !store.request.environments.is_empty();
        let expanded = roots::expand_all(expander, &walk.files, may_defer);
        Revision {
            store,
            walk,
            expanded,
        }
    }

    /// Renders the deferred units of the environments that are chosen and reached. Returns those that are left out.
    fn resume(&mut self, is_reached: &dyn Fn(&reach::Name) -> bool) -> HashSet<reach::Name> {
        let worklist = &mut self.expanded.worklist;
        let environments = &assign(self.store, worklist);
        let sorted = Sorted {
            worklist,
            environments,
        };
        let all = sorted
            .units()
            .map(|(_, environment, _)| environment)
            .collect();
        let chosen = chosen::to_render(self.store.request.environments, &all);
        let (mut wanted, mut unreached) = (Vec::new(), HashSet::new());
        for (id, environment, unit) in sorted.units() {
            // It was taken for an upgrade.
            let is_first_install = unit.is_new && unit.output.release.is_some();
            let is_needed = is_reached(&environment) || environment.is_none() && !chosen.is_empty();
            if !chosen.is_empty() && !chosen.contains(&environment) {
                unreached.insert(environment);
            } else if is_first_install || unit.output.is_deferred && is_needed {
                wanted.push(id);
            } else if unit.output.is_deferred {
                unreached.insert(environment);
            }
        }
        worklist.resume(wanted);
        unreached
    }

    fn into_sources(mut self, unreached: &HashSet<reach::Name>) -> Gathered {
        let (store, walk) = (self.store, self.walk);
        self.expanded.keep_to_linted(store);
        let Expanded {
            mut worklist,
            mut skipped,
            ..
        } = self.expanded;
        for folder in &walk.testdata {
            skipped.push(Skipped::by_design(store.show(folder), "a testdata folder"));
        }
        for (path, reason) in &walk.problems {
            skipped.push(Skipped::gap(store.show(path), reason));
        }

        let environments = assign(store, &worklist);
        let shown = worklist
            .live()
            .filter(|(_, unit)| !unit.is_absorbed && !unit.output.is_excluded);
        let (mut drafts, mut left_out, mut definitions) = (Vec::new(), Vec::new(), Vec::new());
        let shown: Vec<UnitId> = shown.map(|(id, _)| id).collect();
        let as_source = |&id: &UnitId| describe(&worklist, id, environments.get(&id).cloned());
        let described: Vec<Source> = shown.par_iter().map(as_source).collect();
        for (id, source) in shown.into_iter().zip(described) {
            let unit = &mut worklist[id];
            if unit.output.is_deferred
                || unreached.contains(&source.environment_name().map(Text::from))
            {
                left_out.push(source);
                continue;
            }
            skipped.extend(
                unit.cycles
                    .iter()
                    .map(|cycle| Skipped::by_design(&*unit.name, cycle)),
            );
            definitions.extend(
                unit.output
                    .definitions
                    .drain(..)
                    .map(|definition| (source.environment_name().map(Text::from), definition)),
            );
            let objects = std::mem::take(&mut unit.output.objects);
            drafts.push(Draft { source, objects });
        }
        let files = walk
            .files
            .iter()
            .filter(|file| is_manifest_name(file) || store.named.contains(file));
        // Freeing the units takes a while, so that happens beside the modelling.
        let (sources, commented) = rayon::join(
            || modelled(store, drafts, &mut skipped),
            move || commented_files(store, &worklist),
        );
        Gathered {
            sources,
            unreached: left_out,
            definitions,
            skipped,
            commented,
            files: files.count() + usize::from(store.request.standard_input.is_some()),
        }
    }
}

/// In order, and without the plain files that hold nothing of interest. Adds the patches and fragments to `skipped`.
fn modelled(store: &Store, mut drafts: Vec<Draft>, skipped: &mut Vec<Skipped>) -> Vec<Source> {
    related::link(&store.request.config.kinds, &mut drafts);
    let filled: Vec<(Source, Vec<Skipped>)> = drafts
        .into_par_iter()
        .with_max_len(4)
        .map(|draft| fill(store, draft.source, &draft.objects))
        .collect();
    let mut sources = Vec::new();
    for (source, fragments) in filled {
        skipped.extend(fragments);
        let has_nothing =
            source.contents.is_empty() && source.status().is_whole() && !source.declares_units;
        if source.kind != SourceKind::PlainFile
            || !has_nothing
            || !source.contents.node_pools.is_empty()
        {
            sources.push(source);
        }
    }
    sources.sort_by(|a, b| {
        (a.anchor.as_os_str(), &a.label, &a.unit).cmp(&(b.anchor.as_os_str(), &b.label, &b.unit))
    });
    sources
}

/// Those with `# afflint:` comments, less those that only a unit outside the run has used.
fn commented_files(store: &Store, worklist: &Worklist) -> Vec<Arc<File>> {
    let is_in_run = |path: &Path| {
        let mut units = worklist.live().filter(|(_, unit)| !unit.output.is_excluded);
        store.workspace.is_linted(path)
            || units.any(|(_, unit)| {
                unit.output.used.iter().any(|used| {
                    used == path || is_anchor(used) && path.starts_with(folder_of(used))
                })
            })
    };
    let mut all = store.commented_files();
    all.retain(|file| file.disk_path().is_none_or(is_in_run));
    all
}
