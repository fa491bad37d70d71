//! One cause, one finding.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};
use std::hash::Hash;

use crate::finding::Finding;

const MOST_RELATED: usize = 16;
/// A mistake in fewer files than this is shown in each.
const MANY_FILES: usize = 3;

/// By place, and then by all else, so that the order never depends on threads.
fn sort(findings: &mut [Finding]) {
    fn key(finding: &Finding) -> impl Ord {
        (
            finding.primary.span.key(),
            Reverse(finding.severity),
            finding.rule,
            &finding.message,
            &finding.workload,
            &finding.cluster,
            &finding.sources,
        )
    }
    findings.sort_by(|a, b| key(a).cmp(&key(b)));
}

/// Merges the findings that several sources or clusters raise word for word.
pub fn remove_repeats(findings: Vec<Finding>) -> Vec<Finding> {
    merge_by(findings, |finding| {
        (finding.message.clone(), finding.workload.clone())
    })
}

/// Merges those that differ only in the name that an overlay gives the workload.
pub fn merge_overlays(findings: Vec<Finding>) -> Vec<Finding> {
    merge_by(findings, Finding::cause)
}

fn merge_by<K: Hash + Eq>(mut findings: Vec<Finding>, key: impl Fn(&Finding) -> K) -> Vec<Finding> {
    sort(&mut findings);
    let mut merged: Vec<Finding> = Vec::with_capacity(findings.len());
    let mut at_this_place: HashMap<_, usize> = HashMap::new();
    for finding in findings {
        if merged
            .last()
            .is_some_and(|last| last.primary.span != finding.primary.span)
        {
            at_this_place.clear();
        }
        let index = *at_this_place
            .entry((finding.rule, finding.cluster.clone(), key(&finding)))
            .or_insert(merged.len());
        let Some(first) = merged.get_mut(index) else {
            merged.push(finding);
            continue;
        };
        first.sources.extend(finding.sources);
        first.units.extend(finding.units);
        // A fix must suit every overlay that shares the line.
        first.fix = first.fix.take().zip(finding.fix).map(|(ours, theirs)| {
            if theirs.safety > ours.safety {
                theirs
            } else {
                ours
            }
        });
        for label in finding.related {
            if first.related.len() < MOST_RELATED
                && !first.related.iter().any(|known| known.span == label.span)
            {
                first.related.push(label);
            }
        }
    }
    for finding in &mut merged {
        for names in [&mut finding.sources, &mut finding.units] {
            names.sort();
            names.dedup();
        }
    }
    merged
}

/// Each finding to show, with its copies in other files. A hand-written copy is the one shown.
pub fn recurrences(findings: &[Finding]) -> Vec<(&Finding, Vec<&Finding>)> {
    let mut groups: HashMap<_, Vec<usize>> = HashMap::new();
    for (index, finding) in findings.iter().enumerate() {
        groups
            .entry((
                finding.rule,
                finding.severity,
                finding.cause(),
                finding.primary.span.text(),
            ))
            .or_default()
            .push(index);
    }
    let mut shown: Vec<(usize, Vec<&Finding>)> = Vec::new();
    for mut group in groups.into_values() {
        let file = |index: usize| &findings[index].primary.span.file;
        if group
            .iter()
            .map(|&index| &file(index).path)
            .collect::<BTreeSet<&String>>()
            .len()
            < MANY_FILES
        {
            shown.extend(group.into_iter().map(|index| (index, Vec::new())));
            continue;
        }
        // A bundle that lacks a header still shows by its size.
        let best = (0..group.len())
            .min_by_key(|&at| {
                (
                    file(group[at]).is_generated(),
                    file(group[at]).text.len() >> 14,
                )
            })
            .unwrap_or(0);
        shown.push((
            group.remove(best),
            group.into_iter().map(|index| &findings[index]).collect(),
        ));
    }
    shown.sort_by_key(|(index, _)| *index);
    shown
        .into_iter()
        .map(|(index, copies)| (&findings[index], copies))
        .collect()
}
