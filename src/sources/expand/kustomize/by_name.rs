//! Finds resources by the names that they have had, so that a patch for each of many need not try them all.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::resource::Resource;
use crate::text::Text;

/// Positions in one list of resources.
pub struct ByName(FxHashMap<Text, BTreeSet<usize>>);

impl ByName {
    pub fn new(resources: &[Resource]) -> ByName {
        let mut index = ByName(FxHashMap::default());
        for (position, resource) in resources.iter().enumerate() {
            index.add(position, resource);
        }
        index
    }

    /// To be called again when a resource may have been renamed.
    pub fn add(&mut self, position: usize, resource: &Resource) {
        for name in resource.earlier_names.iter().chain([&resource.name()]) {
            self.0
                .entry(name.name.clone())
                .or_default()
                .insert(position);
        }
    }

    /// In order.
    pub fn positions(&self, name: &str) -> Vec<usize> {
        self.0.get(name).into_iter().flatten().copied().collect()
    }
}
