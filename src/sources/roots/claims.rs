//! Which units use which files. A root whose files another unit uses is deployed by that unit, and is no root.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use crate::sources::expand::helm::Origin;
use crate::sources::expand::recipe::Recipe;
use crate::sources::expand::worklist::{Unit, UnitId, Worklist};

/// Drops each root that another's chain deploys, and returns the claims of those that are left.
pub fn drop_deployed_roots(worklist: &mut Worklist) -> Claims {
    let claims = Claims::from_worklist(worklist);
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
        Claims::from_worklist(worklist)
    } else {
        claims
    }
}

/// One chain's use of one file.
#[derive(Clone, PartialEq)]
pub struct Claim {
    root: UnitId,
    /// The unit that uses it is not the root itself.
    is_declared: bool,
    /// The chart that the chain starts with, and whether that is on its defaults.
    chart: Option<(PathBuf, bool)>,
}

#[derive(Default)]
pub struct Claims {
    pub(super) by_file: FxHashMap<OsString, Vec<Claim>>,
}

impl Claims {
    fn from_worklist(worklist: &Worklist) -> Claims {
        let mut claims = Claims::default();
        for (id, unit) in worklist.live() {
            // What may belong to another repository hides no workload of this one.
            let is_supposed = worklist
                .ancestors(id)
                .any(|id| worklist[id].output.is_supposed);
            if is_supposed && unit.children.is_empty() {
                continue;
            }
            let Unit {
                position, output, ..
            } = unit;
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
    pub(super) fn against(&self, recipe: &Recipe) -> impl Iterator<Item = UnitId> {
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
