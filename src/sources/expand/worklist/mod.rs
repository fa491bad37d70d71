//! The units of a run, as a tree: each below the one that declares it.

mod declaring;
mod expanding;

use std::ops::{Index, IndexMut};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::recipe::Recipe;
use super::reuse::{Expander, Expansion, Inputs};
use super::totals::Totals;
use crate::cluster::Version;
use crate::sources::common::forwarded::Forwarded;
use crate::sources::common::manifest::Object;
use crate::sources::common::output::Output;
use crate::text::Text;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct UnitId(usize);

/// Where a unit stands in its chain.
#[derive(Clone)]
pub struct Position {
    pub root: UnitId,
    pub parent: Option<UnitId>,
    /// The files that led to it, the first cause first.
    pub trail: Vec<PathBuf>,
    /// The cluster that it is sent to, unless that is the one of its root.
    pub destination: Option<Text>,
    /// Set if it is expanded once for each version of Kubernetes.
    pub version: Option<Version>,
    forwarded: Option<Arc<Forwarded>>,
}

pub struct Unit<'a> {
    pub name: Text,
    pub recipe: Recipe<'a>,
    pub position: Position,
    pub inputs: Arc<Inputs>,
    /// Without its declarations and its settings.
    pub output: Output,
    pub children: Vec<UnitId>,
    /// The chains that lead from it back to one of its ancestors, in words.
    pub cycles: Vec<String>,
    /// It is a root, and one of its descendants deploys all that it has.
    pub is_absorbed: bool,
    /// It turned out not to be deployed this way.
    pub is_dropped: bool,
    /// The base does not have it.
    pub is_new: bool,
    pub settings: Vec<Object>,
    retries: usize,
}

/// A declaration as one root sends it to one cluster: its name, and where it is written.
type Identity = (UnitId, Option<Text>, Option<Version>, Text, String);

pub struct Worklist<'a> {
    expander: &'a Expander<'a>,
    may_defer: bool,
    units: Vec<Unit<'a>>,
    waiting: Vec<UnitId>,
    declared: FxHashMap<Identity, UnitId>,
    declared_count: usize,
    totals: Totals,
}

impl<'a> Index<UnitId> for Worklist<'a> {
    type Output = Unit<'a>;

    fn index(&self, id: UnitId) -> &Unit<'a> {
        &self.units[id.0]
    }
}

impl<'a> IndexMut<UnitId> for Worklist<'a> {
    fn index_mut(&mut self, id: UnitId) -> &mut Unit<'a> {
        &mut self.units[id.0]
    }
}

impl<'a> Worklist<'a> {
    pub fn new(expander: &'a Expander<'a>, may_defer: bool) -> Worklist<'a> {
        Worklist {
            expander,
            may_defer,
            units: Vec::new(),
            waiting: Vec::new(),
            declared: FxHashMap::default(),
            declared_count: 0,
            totals: Totals::default(),
        }
    }

    /// The units that are not dropped, each after its parent.
    pub fn live(&self) -> impl Iterator<Item = (UnitId, &Unit<'a>)> {
        let all = self
            .units
            .iter()
            .enumerate()
            .map(|(index, unit)| (UnitId(index), unit));
        all.filter(|(_, unit)| !unit.is_dropped)
    }

    /// A unit, its parent, and so on up to its root.
    pub fn ancestors(&self, id: UnitId) -> impl Iterator<Item = UnitId> {
        std::iter::successors(Some(id), |&id| self[id].position.parent)
    }

    /// Adds a unit that no other declares. Without its `expansion`, that is left for [`Worklist::run`].
    pub fn add_root(&mut self, recipe: Recipe<'a>, expansion: Option<Expansion>) {
        let root = UnitId(self.units.len());
        self.push(
            recipe,
            Position {
                root,
                parent: None,
                trail: Vec::new(),
                destination: None,
                version: None,
                forwarded: None,
            },
        );
        match expansion {
            Some(expansion) => self.accept(root, expansion),
            None => self.waiting.push(root),
        }
    }

    /// Expands these deferred units in full.
    pub fn resume(&mut self, ids: Vec<UnitId>) {
        (self.waiting, self.may_defer) = (ids, false);
        self.run();
    }

    /// Drops a unit and all that it declares.
    pub fn drop_unit(&mut self, id: UnitId) {
        self[id].is_dropped = true;
        self.drop_children(id, None);
    }

    fn drop_children(&mut self, id: UnitId, kept: Option<UnitId>) {
        for child in std::mem::replace(&mut self[id].children, kept.into_iter().collect()) {
            if Some(child) != kept {
                self.drop_unit(child);
            }
        }
    }

    fn push(&mut self, recipe: Recipe<'a>, position: Position) -> UnitId {
        let id = UnitId(self.units.len());
        if let Some(parent) = position.parent {
            self[parent].children.push(id);
        }
        self.units.push(Unit {
            name: recipe.name(self.expander.renderers.store),
            recipe,
            position,
            output: Output::default(),
            children: Vec::new(),
            cycles: Vec::new(),
            is_absorbed: false,
            is_dropped: false,
            is_new: false,
            settings: Vec::new(),
            inputs: Arc::default(),
            retries: 0,
        });
        id
    }
}

/// `trail`, and then each of `more` that is not in it yet.
pub fn extended<'p>(trail: &[PathBuf], more: impl Iterator<Item = &'p Path>) -> Vec<PathBuf> {
    let mut all = trail.to_vec();
    for path in more {
        if !all
            .iter()
            .any(|known| known.as_os_str() == path.as_os_str())
        {
            all.push(path.to_owned());
        }
    }
    all
}
