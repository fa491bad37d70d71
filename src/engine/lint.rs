//! From a project to a report.

use std::collections::BTreeSet;
use std::path::Path;

use super::change::{self, Base, Judged};
use super::examine::Examined;
use super::project::Project;
use super::{fetched, policies};
use crate::filter::{self, Raised, Suppressor};
use crate::finding::{CHANGE_PREFIX, Finding, LabelKind, Report, Skipped, Summary, UNREADABLE};
use crate::model::Controller;
use crate::rules::Rule;
use crate::sources::{Gathered, Templates};
use crate::text::{Origin, Span};

/// With a `base`, or a cluster that says what it was, the change is judged too.
///
/// Findings that overlays share under different names are still apart, so that a baseline can tell them apart.
pub fn report(project: &Project, examined: &Examined, base: Option<&Base>) -> Report {
    let gathered = &examined.gathered;
    let unreadable = gathered.unreadable();
    let workloads = gathered
        .sources
        .iter()
        .flat_map(|source| &source.contents.workloads);
    let mut summary = Summary {
        files: gathered.files,
        workloads: workloads
            .filter(|workload| workload.controller != Controller::Unknown)
            .count(),
        skipped: [gathered.skipped.clone(), gathered.gaps(&project.workspace)].concat(),
        units: examined.units.clone(),
        has_clusters: !project.targets.is_empty(),
        values_only: gathered.values_only(),
        unreached: gathered.unreached_environments(),
        invocation: project.options.invocation(),
        ..Summary::default()
    };
    let chosen = &project.options.environments;
    summary
        .unreached
        .retain(|name| chosen.is_empty() || chosen.iter().any(|own| **own == **name));
    summary
        .skipped
        .extend(unmatched_clusters(project, gathered));
    for (place, reason) in project
        .targets
        .iter()
        .flat_map(|target| &target.cluster.unknowns)
    {
        summary.skipped.push(Skipped::gap(place, reason));
    }
    if !project.is_enabled(UNREADABLE) {
        summary.skipped.extend(
            unreadable
                .iter()
                .map(|finding| Skipped::gap(&finding.primary.span.file.path, &finding.message)),
        );
    }
    let mut raised: Vec<Raised> = unreadable
        .into_iter()
        .map(|finding| Raised {
            finding,
            annotations: Vec::new(),
            source: None,
        })
        .collect();
    for (source, finding) in &examined.of_others {
        raised.push(Raised::about(
            &gathered.sources[*source],
            None,
            finding.clone(),
        ));
    }
    let mut judged = change::judge(project, examined, base);
    raised.extend(workload_findings(examined, judged.as_ref(), &mut summary));
    if let Some(judged) = &mut judged {
        raised.append(&mut judged.raised);
        summary.undecided.append(&mut judged.undecided);
        summary.skipped.append(&mut judged.skipped);
    }
    let mut ruling = policies::apply(project, examined, base.map(|base| base.examined));
    raised.append(&mut ruling.raised);
    summary.undecided.append(&mut ruling.undecided);
    policies::note_what_is_unread(project, examined, &mut summary);
    if let Some(plan) = judged
        .as_mut()
        .and_then(|judged| judged.plan.as_mut())
        .filter(|_| base.is_some() && !ruling.denials.is_empty())
    {
        let environments = gathered.environment_names(&project.workspace);
        for denial in &ruling.denials {
            change::deny(
                plan,
                &environments[denial.source],
                &denial.id,
                &denial.outcome,
            );
        }
    }
    let mut findings = sift(project, gathered, raised, &mut summary);
    if let Some(judged) = &mut judged {
        // No ignore hides these, and no exclusion of the file that is to blame.
        findings.extend(
            judged
                .broken
                .drain(..)
                .filter(|_| project.is_enabled(UNREADABLE)),
        );
    }
    summary.skipped.sort();
    summary.skipped.dedup();
    summary.undecided.sort();
    summary.undecided.dedup();
    Report {
        findings,
        summary,
        plan: judged.and_then(|judged| judged.plan),
    }
}

/// What the rules found about each workload. Whatever they left open goes into `summary`.
fn workload_findings<'a>(
    examined: &'a Examined,
    judged: Option<&Judged>,
    summary: &mut Summary,
) -> Vec<Raised<'a>> {
    let mut raised = Vec::new();
    for (position, (set, all)) in examined.sets.iter().zip(&examined.checked).enumerate() {
        for (pod, checked) in set.readings.favourable.workloads.iter().zip(all) {
            let Some(source) = pod
                .source
                .map(|source| &examined.gathered.sources[source.index()])
            else {
                continue;
            };
            for mut finding in checked.findings.iter().cloned() {
                if let Some(judged) = judged {
                    if judged.disproves(position, &finding) {
                        continue;
                    }
                    judged.qualify(position, &mut finding);
                }
                raised.push(Raised::about(source, Some(&pod.workload), finding));
            }
            summary.undecided.extend(checked.undecided.clone());
            summary.need_cluster += usize::from(checked.needs_cluster);
            summary.need_storage += usize::from(checked.needs_storage);
        }
    }
    raised
}

/// The entries of `clusters` whose `paths` match no unit: what they were meant for is judged without a cluster.
fn unmatched_clusters(project: &Project, gathered: &Gathered) -> Vec<Skipped> {
    let is_seen_whole = |file: &&Path| {
        file.parent()
            .is_some_and(|folder| project.workspace.is_linted(folder))
    };
    let Some(file) = project
        .config_file
        .as_deref()
        .filter(is_seen_whole)
        .filter(|_| !project.has_cluster_flags())
    else {
        return Vec::new();
    };
    // Without flags, the first targets are the entries, in their order.
    let mut matched = BTreeSet::new();
    for source in gathered.sources.iter().chain(&gathered.unreached) {
        matched.extend(project.targets_of(&source.trail, None));
    }
    let mut unmatched = Vec::new();
    for (index, entry) in project.config.clusters.iter().enumerate() {
        if !entry.paths.is_empty() && !matched.contains(&index) {
            let reason = format!(
                "the `paths` of entry {} of `clusters` match no unit",
                index + 1
            );
            unmatched.push(Skipped::gap(project.workspace.show(file), reason));
        }
    }
    unmatched
}

/// Applies exclusions, rule levels and suppression.
fn sift(
    project: &Project,
    gathered: &Gathered,
    mut raised: Vec<Raised>,
    summary: &mut Summary,
) -> Vec<Finding> {
    let (request, mut templates) = (project.request(), Templates::default());
    raised.retain(|one| !fetched::is_not_the_users(request.fetcher, &one.finding));
    for one in &mut raised {
        templates.relocate(&project.workspace, &mut one.finding);
        if let Some(source) = one.source {
            fetched::relocate(request.fetcher, source, &mut one.finding);
            // The line that asks for the download may come from a template itself.
            templates.relocate(&project.workspace, &mut one.finding);
        }
    }
    let is_wanted = |finding: &Finding| {
        let is_excluded = |path: &Path| {
            request.is_excluded(path) && !project.workspace.paths.iter().any(|named| named == path)
        };
        project.is_enabled(finding.rule)
            && !finding
                .primary
                .span
                .file
                .disk_path()
                .is_some_and(is_excluded)
    };
    let mut suppressor = Suppressor::new(gathered, &project.config.ignores);
    let (suppressed, shown): (Vec<Raised>, Vec<Raised>) = raised
        .into_iter()
        .filter(|one| is_wanted(&one.finding))
        .partition(|one| suppressor.suppresses(one));
    summary.suppressed =
        filter::merge_overlays(suppressed.into_iter().map(|one| one.finding).collect()).len();

    let unchecked: BTreeSet<&str> = summary
        .skipped
        .iter()
        .map(|skipped| skipped.path.as_str())
        .collect();
    let had_chance = |rule: Option<&Rule>, span: &Span| {
        // The configuration speaks for its whole folder, and a base for all its overlays.
        let is_seen_whole = match span.file.disk_path() {
            Some(path) if project.config_file.as_deref() == Some(path) => path
                .parent()
                .is_some_and(|folder| project.workspace.is_linted(folder)),
            Some(path) => project.workspace.is_linted(path),
            None => span.file.origin == Origin::StandardInput,
        };
        is_seen_whole
            && !Path::new(&span.file.path)
                .ancestors()
                .any(|path| path.to_str().is_some_and(|path| unchecked.contains(path)))
            && rule.map_or(project.options.select.is_empty(), |rule| {
                // An ignore for a change is idle in every run but the one that it is for.
                project.is_enabled(rule.id)
                    && !rule.id.starts_with(CHANGE_PREFIX)
                    && (!rule.uses_cluster || !project.targets.is_empty())
            })
    };
    let complaints = suppressor
        .complaints(had_chance)
        .into_iter()
        .map(|finding| Raised {
            finding,
            annotations: Vec::new(),
            source: None,
        });
    let complaints: Vec<Raised> = complaints
        .filter(|one| is_wanted(&one.finding) && !suppressor.suppresses(one))
        .collect();
    let mut findings: Vec<Finding> = shown
        .into_iter()
        .chain(complaints)
        .map(|one| one.finding)
        .collect();
    for finding in &mut findings {
        finding
            .related
            .retain(|label| label.kind != LabelKind::Hidden);
    }
    for (rule, level) in &project.config.rules {
        for finding in findings
            .iter_mut()
            .filter(|finding| finding.rule == &*rule.value)
        {
            finding.severity = level.unwrap_or(finding.severity);
        }
    }
    filter::remove_repeats(findings)
}
