//! Expands the waiting units in rounds, each with the settings that the others have deployed by then.

use std::path::PathBuf;
use std::sync::Mutex;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{Position, Unit, UnitId, Worklist};
use crate::sources::common::file_names::folder_of;
use crate::sources::common::output::Output;
use crate::sources::common::scope::Scope;
use crate::sources::common::settings::{Catalog, Settings};
use crate::sources::expand::recipe::{Recipe, Tool};
use crate::sources::expand::reuse::Expansion;
use crate::text::Text;

/// How often a unit is expanded again because a setting that it missed has turned up.
const MAX_RETRIES: usize = 3;
/// How many units are expanded before the totals are looked at again. A fixed number gives one result on any machine.
const UNITS_IN_A_ROUND: usize = 128;
/// How many of those may be ApplicationSets, which can make far more than other units.
const SETS_IN_A_ROUND: usize = 8;

/// The units that share their settings: those that the roots of one folder send to one cluster.
type Home = (PathBuf, Option<UnitId>, Option<Text>);

impl Worklist<'_> {
    /// Expands every waiting unit, and all that they declare.
    pub fn run(&mut self) {
        loop {
            let catalogs = self.catalogs();
            let batch = self.next_batch(&catalogs);
            if batch.is_empty() {
                return;
            }
            let mut rest = &batch[..];
            while !rest.is_empty() {
                let (round, later) = rest.split_at(self.length_of_round(rest));
                self.expand_all(round, &catalogs);
                rest = later;
            }
        }
    }

    /// How many units at the start of `ids` are expanded together.
    fn length_of_round(&self, ids: &[UnitId]) -> usize {
        let (mut declared, mut sets) = (0, 0);
        for (position, &id) in ids.iter().enumerate() {
            let tool = self[id].recipe.tool();
            declared += usize::from(tool.is_some());
            sets += usize::from(tool == Some(Tool::ApplicationSet));
            if declared > UNITS_IN_A_ROUND || sets > SETS_IN_A_ROUND {
                return position;
            }
        }
        ids.len()
    }

    fn expand_all(&mut self, ids: &[UnitId], catalogs: &FxHashMap<Home, Catalog>) {
        let results: Vec<Expansion> = ids
            .par_iter()
            .with_max_len(1)
            .map(|&id| self.expand(id, catalogs))
            .collect();
        for (&id, expansion) in ids.iter().zip(results) {
            if self[id].recipe.declaration().is_some() {
                self.totals.add(&expansion.output);
            }
            self.accept(id, expansion);
        }
    }

    /// HelmReleases come last: they cost most, and what they look up is then known.
    fn next_batch(&mut self, catalogs: &FxHashMap<Home, Catalog>) -> Vec<UnitId> {
        let mut waiting = std::mem::take(&mut self.waiting);
        waiting.retain(|&id| !self[id].is_dropped);
        let (releases, mut batch): (Vec<UnitId>, Vec<UnitId>) = waiting
            .into_iter()
            .partition(|&id| self[id].recipe.tool() == Some(Tool::HelmRelease));
        if batch.is_empty() {
            batch = self.outdated(catalogs);
            for &id in &batch {
                self[id].retries += 1;
            }
        }
        if batch.is_empty() {
            return releases;
        }
        self.waiting = releases;
        batch
    }

    /// The units that looked for a setting which another unit has deployed since.
    fn outdated(&self, catalogs: &FxHashMap<Home, Catalog>) -> Vec<UnitId> {
        let mut outdated = Vec::new();
        for (id, unit) in self
            .live()
            .filter(|(_, unit)| !unit.inputs.questions.is_empty() && unit.retries < MAX_RETRIES)
        {
            let catalog = catalogs.get(&self.home_of_declaration(id));
            if catalog.is_some_and(|catalog| {
                unit.inputs
                    .questions
                    .iter()
                    .any(|question| catalog.has_news_for(question))
            }) {
                outdated.push(id);
            }
        }
        outdated
    }

    fn home(&self, id: UnitId) -> Home {
        let Position {
            root, destination, ..
        } = &self[id].position;
        let recipe = &self[*root].recipe;
        let folder = recipe
            .anchor()
            .map_or(PathBuf::new(), |file| folder_of(&file).to_owned());
        (
            folder,
            (!matches!(recipe, Recipe::File(_))).then_some(*root),
            destination.clone(),
        )
    }

    /// A unit looks settings up on the cluster that its declaration is on.
    fn home_of_declaration(&self, id: UnitId) -> Home {
        self.home(self[id].position.parent.unwrap_or(id))
    }

    fn catalogs(&self) -> FxHashMap<Home, Catalog> {
        let mut catalogs: FxHashMap<Home, Catalog> = FxHashMap::default();
        for (id, unit) in self
            .live()
            .filter(|(_, unit)| !unit.settings.is_empty() && !unit.is_absorbed)
        {
            let catalog = catalogs.entry(self.home(id)).or_default();
            for setting in &unit.settings {
                catalog.add(setting.clone());
            }
        }
        catalogs
    }

    fn expand(&self, id: UnitId, catalogs: &FxHashMap<Home, Catalog>) -> Expansion {
        let Unit {
            recipe, position, ..
        } = &self[id];
        if let Some(gap) = recipe.declaration().and(self.totals.refusal()) {
            return Expansion {
                output: Output::from_gap(gap),
                ..Expansion::default()
            };
        }
        let (home, nothing) = (self.home_of_declaration(id), Catalog::default());
        let scope = Scope {
            trail: &position.trail,
            cluster_file: self[position.root].recipe.cluster_file(),
            version: position.version,
            forwarded: position.forwarded.as_deref(),
            repository: self
                .ancestors(id)
                .skip(1)
                .find_map(|above| self[above].output.repository.as_ref()),
            revision: if self[id].is_new {
                1
            } else {
                self.expander.renderers.store.request.release_revision
            },
            settings: Settings {
                store: self.expander.renderers.store,
                deployed: catalogs.get(&home).unwrap_or(&nothing),
                written: &self.expander.written,
                home: &home.0,
                questions: Mutex::default(),
            },
        };
        self.expander.expand(recipe, &scope, self.may_defer)
    }
}
