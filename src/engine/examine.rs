//! One revision of a project, read and checked. Nothing is filtered yet.

use index_vec::IndexVec;
use rayon::prelude::*;

use super::project::Project;
use super::sets::{self, AnalysedSet};
use super::settings;
use crate::analysis;
use crate::finding::{Effect, Finding, Severity, Undecided, Unit};
use crate::program::progress;
use crate::rules::{self, Run, Setting, Subject, Supporter};
use crate::snapshot::WorkloadId;
use crate::snapshot::storage::CLASS;
use crate::sources::Gathered;

pub struct Examined {
    pub gathered: Gathered,
    /// As the summary lists them.
    pub units: Vec<Unit>,
    pub sets: Vec<AnalysedSet>,
    /// For each set.
    pub checked: Vec<IndexVec<WorkloadId, Checked>>,
    /// The findings about objects without pods, each with the position of its source.
    pub of_others: Vec<(usize, Finding)>,
}

/// What the rules and the analysis say of one workload.
#[derive(Default)]
pub struct Checked {
    pub findings: Vec<Finding>,
    pub undecided: Option<Undecided>,
    pub needs_cluster: bool,
    pub needs_storage: bool,
}

pub fn examine(project: &Project, gathered: Gathered) -> Examined {
    let (sets, (run, units)) = rayon::join(
        || sets::analyse(project, &gathered.sources),
        || {
            (
                Run::new(&gathered, &project.config),
                gathered.units(&project.workspace),
            )
        },
    );
    let checked = sets
        .par_iter()
        .with_max_len(4)
        .map(|set| check_set(&run, set))
        .collect();
    let mut of_others: Vec<(usize, Finding)> = sets
        .par_iter()
        .flat_map_iter(|set| check_others(&run, set))
        .collect();
    of_others.extend(settings::check(project, &gathered.sources));
    drop(run);
    Examined {
        of_others,
        gathered,
        units,
        sets,
        checked,
    }
}

fn check_set(run: &Run, set: &AnalysedSet) -> IndexVec<WorkloadId, Checked> {
    progress::step("judging");
    let setting = Setting::new(run, &set.readings, &set.analysis);
    let ids: Vec<WorkloadId> = set.readings.favourable.workloads.indices().collect();
    let check_one = |id: WorkloadId| {
        Subject::new(&setting, id)
            .map(|subject| check(&subject))
            .unwrap_or_default()
    };
    IndexVec::from_vec(ids.into_par_iter().map(check_one).collect())
}

fn check_others(run: &Run, set: &AnalysedSet) -> Vec<(usize, Finding)> {
    let mut all = Vec::new();
    for &index in &set.sources {
        let source = &run.sources[index];
        let of_supports = source.contents.supports.iter().flat_map(|support| {
            rules::check_support(&Supporter {
                run,
                snapshot: &set.readings.favourable,
                source,
                support,
            })
        });
        all.extend(
            source
                .contents
                .flawed
                .iter()
                .filter_map(rules::check_flawed)
                .chain(of_supports)
                .map(|finding| (index, finding)),
        );
    }
    all
}

fn check(subject: &Subject) -> Checked {
    let (snapshot, pod, workload) = (subject.snapshot, subject.pod, subject.workload);
    Checked {
        findings: rules::check(subject),
        undecided: rules::undecided(subject).map(|reason| Undecided {
            path: workload.span().file.path.clone(),
            workload: workload.id.clone(),
            reason: reason.to_string(),
        }),
        needs_storage: subject.cluster.is_some()
            && !snapshot.supports.has_all(CLASS)
            && subject.has_unknown_storage(),
        needs_cluster: subject.cluster.is_none()
            && pod.is_judged()
            && analysis::needs_cluster(snapshot, pod),
    }
}

impl Examined {
    /// Freeing every tree takes a tenth of a run, and nothing waits for it.
    pub fn discard(self) {
        rayon::spawn(move || drop(self));
    }
}

impl Checked {
    pub fn has_error(&self, effect: Effect) -> bool {
        let mut findings = self.findings.iter();
        findings.any(|finding| finding.severity == Severity::Error && finding.effect == effect)
    }
}
