//! Finds the workloads that a selector could match, without trying them all.

use std::collections::{BTreeMap, HashMap};

use crate::model::{Label, Selector, Workload};
use crate::yaml::placeholder::is_placeholder;

/// The namespace is indexed as a label with this key, which no real label has.
const NAMESPACE: &str = "";

#[derive(Default)]
struct Postings<'a> {
    by_value: HashMap<&'a str, Vec<usize>>,
    unknown: Vec<usize>,
}

#[derive(Default)]
pub struct PodIndex<'a> {
    pub workloads: Vec<&'a Workload>,
    by_label: HashMap<&'a str, Postings<'a>>,
    /// Workloads whose operators add labels, by those labels' prefixes.
    by_hidden_prefix: BTreeMap<&'static str, Vec<usize>>,
    all: Vec<usize>,
}

impl<'a> PodIndex<'a> {
    pub fn new(workloads: impl Iterator<Item = &'a Workload>) -> PodIndex<'a> {
        let mut index = PodIndex {
            workloads: workloads.collect(),
            ..PodIndex::default()
        };
        for (position, workload) in index
            .workloads
            .iter()
            .enumerate()
            .filter(|(_, workload)| workload.has_pods())
        {
            let labels = workload
                .labels
                .entries
                .iter()
                .map(|(key, label)| match label {
                    Label::Is(value) => (&**key, Some(&**value)),
                    _ => (&**key, None),
                });
            for (key, value) in labels.chain([(NAMESPACE, workload.id.namespace.as_deref())]) {
                let postings = index.by_label.entry(key).or_default();
                match value.filter(|value| !is_placeholder(value)) {
                    Some(value) => postings.by_value.entry(value).or_default().push(position),
                    None => postings.unknown.push(position),
                }
            }
            for prefix in workload.labels.hidden_prefixes {
                index
                    .by_hidden_prefix
                    .entry(prefix)
                    .or_default()
                    .push(position);
            }
            index.all.push(position);
        }
        index
    }

    /// At least every workload that matches, perhaps twice. `namespace` narrows them further.
    pub fn candidates(
        &self,
        selector: &Selector,
        namespace: Option<&str>,
    ) -> impl Iterator<Item = usize> + use<'_> {
        let known = selector
            .requirements
            .iter()
            .filter(|requirement| !requirement.is_unknown());
        let by_requirement = known.filter_map(|requirement| {
            Some(self.postings(
                requirement.key(),
                requirement.allowed()?.iter().map(|value| &*value.value),
            ))
        });
        let by_namespace = namespace
            .filter(|name| !is_placeholder(name))
            .map(|name| self.postings(NAMESPACE, [name].into_iter()));
        let fewest = by_requirement
            .chain(by_namespace)
            .min_by_key(|lists| lists.iter().map(|list| list.len()).sum::<usize>());
        fewest
            .unwrap_or_else(|| vec![&self.all])
            .into_iter()
            .flatten()
            .copied()
    }

    fn postings<'b>(&self, key: &str, values: impl Iterator<Item = &'b str>) -> Vec<&[usize]> {
        let mut lists: Vec<&[usize]> = Vec::new();
        if let Some(postings) = self.by_label.get(key) {
            lists.extend(
                values
                    .filter_map(|value| postings.by_value.get(value))
                    .map(Vec::as_slice),
            );
            lists.push(&postings.unknown);
        }
        let hidden = self
            .by_hidden_prefix
            .iter()
            .filter(|(prefix, _)| key != NAMESPACE && key.starts_with(**prefix));
        lists.extend(hidden.map(|(_, list)| list.as_slice()));
        lists
    }
}
