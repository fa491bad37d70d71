//! Finds the workloads that a selector could match, without trying them all.

use std::collections::BTreeMap;
use std::sync::Arc;

use index_vec::IndexVec;
use rustc_hash::FxHashMap;

use super::admitted::WorkloadId;
use crate::model::{Label, Selector, Workload};
use crate::text::Text;
use crate::yaml::placeholder::is_placeholder;

/// The workloads that have one label, or some namespace.
#[derive(Default)]
struct Postings {
    by_value: FxHashMap<Text, Vec<WorkloadId>>,
    unknown: Vec<WorkloadId>,
}

impl Postings {
    fn add(&mut self, id: WorkloadId, value: Option<&Text>) {
        match value.filter(|value| !is_placeholder(value)) {
            Some(value) => self.by_value.entry(value.clone()).or_default().push(id),
            None => self.unknown.push(id),
        }
    }

    fn with_any_of<'v>(&self, values: impl Iterator<Item = &'v str>) -> Vec<&[WorkloadId]> {
        let known = values.filter_map(|value| self.by_value.get(value));
        known.chain([&self.unknown]).map(Vec::as_slice).collect()
    }
}

#[derive(Default)]
pub struct PodIndex {
    pub workloads: IndexVec<WorkloadId, Arc<Workload>>,
    by_label: FxHashMap<Text, Postings>,
    by_namespace: Postings,
    /// Workloads whose operators add labels, by those labels' prefixes.
    by_hidden_prefix: BTreeMap<&'static str, Vec<WorkloadId>>,
    all: Vec<WorkloadId>,
}

impl PodIndex {
    pub fn new<'a>(workloads: impl Iterator<Item = &'a Arc<Workload>>) -> PodIndex {
        let mut index = PodIndex::default();
        for workload in workloads {
            let id = index.workloads.push(workload.clone());
            if !workload.has_pods() {
                continue;
            }
            for (key, label) in &workload.labels.entries {
                let value = match label {
                    Label::Is(value) => Some(value),
                    _ => None,
                };
                index
                    .by_label
                    .entry(key.clone())
                    .or_default()
                    .add(id, value);
            }
            index.by_namespace.add(id, workload.id.namespace.as_ref());
            for prefix in workload.labels.hidden_prefixes {
                index.by_hidden_prefix.entry(prefix).or_default().push(id);
            }
            index.all.push(id);
        }
        index
    }

    /// At least every workload that matches, perhaps twice. `namespace` narrows them further.
    pub fn candidates(
        &self,
        selector: &Selector,
        namespace: Option<&str>,
    ) -> impl Iterator<Item = WorkloadId> + use<'_> {
        let mut choices: Vec<Vec<&[WorkloadId]>> = vec![vec![&self.all]];
        for requirement in selector.requirements.iter().filter(|one| !one.is_unknown()) {
            if let Some(values) = requirement.allowed() {
                let values = values.iter().map(|value| &*value.value);
                choices.push(self.with_label(requirement.key(), values));
            }
        }
        if let Some(name) = namespace.filter(|name| !is_placeholder(name)) {
            choices.push(self.by_namespace.with_any_of([name].into_iter()));
        }
        let size = |lists: &Vec<&[WorkloadId]>| lists.iter().map(|list| list.len()).sum::<usize>();
        let fewest = choices.into_iter().min_by_key(size).unwrap_or_default();
        fewest.into_iter().flatten().copied()
    }

    fn with_label<'v>(
        &self,
        key: &str,
        values: impl Iterator<Item = &'v str>,
    ) -> Vec<&[WorkloadId]> {
        let mut lists = match self.by_label.get(key) {
            Some(postings) => postings.with_any_of(values),
            None => Vec::new(),
        };
        for (prefix, list) in &self.by_hidden_prefix {
            if key.starts_with(prefix) {
                lists.push(list);
            }
        }
        lists
    }
}
