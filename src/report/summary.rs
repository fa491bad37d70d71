//! What was checked and what was not, in words.

use std::collections::BTreeMap;

use crate::finding::{Report, Safety, Severity};
use crate::text::phrase::{self, count};

pub fn summary(report: &Report, is_verbose: bool) -> Vec<String> {
    let summary = &report.summary;
    let mut lines: Vec<String> = Vec::new();
    let skipped = summary
        .skipped
        .iter()
        .map(|skipped| (skipped.reason.as_str(), skipped.path.clone()));
    lines.extend(by_reason(skipped, is_verbose).map(|(names, reason)| {
        match reason.strip_prefix("partly checked: ") {
            Some(reason) => format!("partly checked {names}: {reason}"),
            None => format!("skipped {names}: {reason}"),
        }
    }));
    const MOST_LINES: usize = 12;
    if !is_verbose && lines.len() > MOST_LINES {
        let more = lines.split_off(MOST_LINES - 1).len();
        lines.push(format!(
            "… and {more} more reasons for skipping, which `--verbose` lists"
        ));
    }
    let undecided = summary
        .undecided
        .iter()
        .map(|one| (one.reason, one.workload.to_string()));
    lines.extend(
        by_reason(undecided, is_verbose)
            .map(|(names, reason)| format!("not fully judged {names}: {reason}")),
    );
    let fixable = |safety: Safety| {
        report
            .findings
            .iter()
            .filter(|finding| finding.fix.as_ref().is_some_and(|fix| fix.safety == safety))
            .count()
    };
    let counted = [
        (
            summary.values_only,
            "release",
            "of remote charts checked as values only",
        ),
        (
            summary.need_cluster,
            "workload",
            "with hard constraints not checked against a cluster: give `--cluster FILE` or `--nodes N`",
        ),
        (summary.suppressed, "finding", "suppressed"),
        (summary.known, "finding", "already known, and not shown"),
        (summary.fixed, "finding", "fixed"),
        (fixable(Safety::Safe), "finding", "fixable with `--fix`"),
        (
            fixable(Safety::Unsafe),
            "finding",
            "fixable with `--fix --unsafe-fixes`",
        ),
    ];
    lines.extend(
        counted
            .iter()
            .filter(|(number, ..)| *number > 0)
            .map(|(number, noun, rest)| format!("{} {rest}", count(*number, noun))),
    );
    let totals = [Severity::Error, Severity::Warning, Severity::Note]
        .map(|severity| count(report.count(severity), severity.name()))
        .join(", ");
    lines.push(match (summary.workloads, report.findings.is_empty()) {
        (0, true) => format!("found no workloads in {}", count(summary.files, "file")),
        (0, false) => format!(
            "found no workloads in {}: {totals}",
            count(summary.files, "file")
        ),
        (workloads, _) => {
            format!(
                "checked {} in {}: {totals}",
                count(workloads, "workload"),
                count(summary.files, "file")
            )
        }
    });
    lines
}

fn by_reason<'a>(
    items: impl Iterator<Item = (&'a str, String)>,
    is_verbose: bool,
) -> impl Iterator<Item = (String, &'a str)> {
    const SHOWN: usize = 3;
    let mut groups: BTreeMap<&str, Vec<String>> = BTreeMap::new();
    items.for_each(|(reason, name)| groups.entry(reason).or_default().push(name));
    let mut groups: Vec<(&str, Vec<String>)> = groups.into_iter().collect();
    groups.sort_by_key(|(_, names)| std::cmp::Reverse(names.len()));
    groups
        .into_iter()
        .map(move |(reason, names)| match names.len() {
            _ if is_verbose => (names.join(", "), reason),
            total if total > SHOWN => (
                format!(
                    "{} and {} more",
                    names[..SHOWN - 1].join(", "),
                    total - SHOWN + 1
                ),
                reason,
            ),
            _ => (phrase::list(names, "and"), reason),
        })
}
