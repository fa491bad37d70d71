//! The owner of a run: it reads the revisions, judges them, and returns a finished report.

mod baseline;
mod history;
mod near;

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use self::baseline::Stored;
use self::history::History;
use crate::engine::change::{Base, units};
use crate::engine::{self, Examined, Fatal, Options, Project};
use crate::files::reads::Changes;
use crate::files::{Disk, Edited, Edits, Files, Git, Listed};
use crate::filter::{self, Baseline};
use crate::finding::{Finding, Identity, Report, Safety, Sides, Unit};
use crate::fix::{self, Outcome};
use crate::rules;
use crate::sources::{self, Gathered, Request, Reuse, Source};

pub struct Linter {
    /// On the files as they are saved.
    pub project: Project,
    /// The base, with `--since`.
    history: Option<History>,
    baseline: Option<Stored>,
    /// As they were given.
    options: Options,
    /// The same run with every kind of object, once an admission policy has asked for that.
    widened: OnceLock<Box<Linter>>,
}

/// Which environments of a change are rendered.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Extent {
    Reached,
    All,
}

impl Linter {
    /// Refuses at once what would otherwise fail only after a long run.
    pub fn new(cwd: &Path, options: Options) -> Result<Linter, Fatal> {
        Linter::on_files(work_tree(cwd, &options)?, cwd, options)
    }

    pub fn on_files(files: Arc<dyn Files>, cwd: &Path, options: Options) -> Result<Linter, Fatal> {
        let mut project = Project::open(files, cwd, options.clone())?;
        let resized = project.resized_targets()?;
        let history = match project.options.since.clone() {
            Some(reference) => Some(History::open(&mut project, &reference)?),
            None => None,
        };
        project.targets = resized;
        if project.options.wants_plan && history.is_none() && !project.has_node_change() {
            return Err("`--plan` needs a change: give `--since REF`, `--resize POOL=N`, or a Terraform plan as the cluster".to_owned().into());
        }
        let given = project.options.baseline.as_deref();
        let baseline = given
            .map(|path| Stored::read(&project.workspace, path))
            .transpose()?;
        Ok(Linter {
            project,
            history,
            baseline,
            options,
            widened: OnceLock::new(),
        })
    }

    fn widen(&self) -> Result<&Linter, Fatal> {
        if let Some(known) = self.widened.get() {
            return Ok(known);
        }
        let options = Options {
            reads_all_kinds: true,
            ..self.options.clone()
        };
        let linter = Linter::on_files(
            self.project.saved.clone(),
            &self.project.workspace.cwd,
            options,
        )?;
        Ok(self.widened.get_or_init(|| Box::new(linter)))
    }

    /// The report on the files with `edits` laid over them.
    pub fn lint(&self, edits: &Edits) -> Result<Report, Fatal> {
        if let Some(widened) = self.widened.get() {
            return widened.lint(edits);
        }
        let project = self.project.edited(edits);
        let mut report = self.judge(&project, None)?;
        if report.summary.needs_all_kinds {
            return self.widen()?.lint(edits);
        }
        fix::drop_withheld(&project.workspace, &mut report.findings);
        Ok(report)
    }

    /// The files as the fixes would leave them. Nothing is written.
    pub fn fix(&self, most: Safety) -> Result<Outcome, Fatal> {
        // Without `--since`, what runs is what the files say before they are fixed.
        let findings = |edits: &Edits| {
            Ok(self
                .judge(&self.project.edited(edits), Some(&self.project))?
                .findings)
        };
        fix::fix_in_memory(&self.project.workspace, most, &findings)
    }

    pub fn units(&self) -> Result<Vec<Unit>, Fatal> {
        Ok(self.project.gather()?.units(&self.project.workspace))
    }

    /// Records the present findings in the file at `path`.
    pub fn write_baseline(&self, edits: &Edits, path: &Path) -> Result<baseline::Written, Fatal> {
        let project = self.project.edited(edits);
        let examined = engine::examine(&project, project.gather()?);
        let report = engine::report(&project, &examined, None);
        if report.summary.needs_all_kinds {
            return self.widen()?.write_baseline(edits, path);
        }
        baseline::write(&project, &examined.gathered, &report.findings, path)
    }

    /// `running` is the revision that runs, if `--since` names none. Its findings are not hidden.
    fn judge(&self, project: &Project, running: Option<&Project>) -> Result<Report, Fatal> {
        let mut report = match (&self.history, running) {
            (Some(history), _) => judge_since(history, project)?,
            (None, Some(running)) => compare(running, project, Reuse::InPlace, Extent::All)?.after,
            (None, None) => {
                let examined = engine::examine(project, project.gather()?);
                let report = engine::report(project, &examined, None);
                match project.options.reuse {
                    // Such a run has one revision, and ends with its report.
                    Reuse::Never => std::mem::forget(examined),
                    _ => examined.discard(),
                }
                report
            }
        };
        self.finish(project, &mut report)?;
        Ok(report)
    }

    /// Leaves each finding once, and none that the baseline has.
    fn finish(&self, project: &Project, report: &mut Report) -> Result<(), Fatal> {
        if let Some(baseline) = &self.baseline {
            report.summary.known += baseline.remove_from(&mut report.findings, &project.workspace);
        }
        confirm_beyond_chosen_environments(project, &mut report.findings)?;
        filter::remove_echoes(&mut report.findings);
        report.findings = filter::merge_overlays(std::mem::take(&mut report.findings));
        Ok(())
    }
}

/// Under `--environment`, drops the findings that what the other environments deploy explains. Only for those are they
/// rendered.
fn confirm_beyond_chosen_environments(
    project: &Project,
    findings: &mut Vec<Finding>,
) -> Result<(), Fatal> {
    let is_in_doubt = |finding: &Finding| rules::looks_beyond_its_set(finding.rule);
    if project.options.environments.is_empty() || !findings.iter().any(is_in_doubt) {
        return Ok(());
    }
    let mut whole = project.clone();
    whole.options.environments.clear();
    let examined = engine::examine(&whole, whole.gather()?);
    let confirmed: BTreeSet<Identity> = engine::report(&whole, &examined, None)
        .findings
        .iter()
        .map(Finding::identity)
        .collect();
    findings.retain(|finding| !is_in_doubt(finding) || confirmed.contains(&finding.identity()));
    Ok(())
}

/// The disk, as far as the run is to see it. An untracked file that describes the run is never left out.
fn work_tree(cwd: &Path, options: &Options) -> Result<Arc<dyn Files>, Fatal> {
    let git = options
        .leaves_out_untracked
        .then(|| Git::around(cwd))
        .flatten();
    let untracked = git
        .map(|git| git.untracked_in_walk())
        .transpose()?
        .unwrap_or_default();
    if untracked.is_empty() {
        return Ok(Arc::new(Listed::default()));
    }
    let untracked = Changes {
        paths: untracked.iter().collect(),
        ..Changes::default()
    };
    let whole = Project::open(
        Arc::new(Disk),
        cwd,
        Options {
            reuse: Reuse::InPlace,
            ..options.clone()
        },
    )?;
    let mut needed = untracked.read_in(&whole.settings);
    needed.extend(whole.workspace.paths.iter().chain(&whole.helm_values));
    needed.extend(
        options
            .baseline
            .as_ref()
            .and_then(|given| whole.workspace.locate(given).ok()),
    );
    Ok(Arc::new(Edited {
        below: Arc::new(Listed::default()),
        edits: Edits::new(),
        hidden: untracked
            .paths
            .iter()
            .filter(|path| !needed.contains(path))
            .collect(),
    }))
}

/// Only the findings that the base does not have.
fn judge_since(history: &History, project: &Project) -> Result<Report, Fatal> {
    let judge = |extent: Extent| -> Result<Report, Fatal> {
        let compared = compare(&history.project, project, history.reuse, extent);
        history.check()?;
        let Compared {
            before,
            after: mut report,
            places,
            established,
        } = compared?;
        let is_gone = |path: &str| {
            project
                .workspace
                .files
                .kind(&project.workspace.cwd.join(path))
                .is_err()
        };
        let known = Baseline::from_base(&before, &places, established);
        report.summary.known += known.remove_from(&mut report.findings, &str::to_owned, &is_gone);
        history.add_what_is_absent(&mut report);
        Ok(report)
    };
    if project.options.renders_everything || history.alters_settings {
        return judge(Extent::All);
    }
    let report = judge(Extent::Reached)?;
    let may_lack_context = report
        .findings
        .iter()
        .any(|finding| rules::looks_beyond_its_set(finding.rule));
    if may_lack_context && !report.summary.unreached.is_empty() {
        return judge(Extent::All);
    }
    Ok(report)
}

/// What was found in two revisions. The report on the later has the change too.
struct Compared {
    before: Vec<Finding>,
    after: Report,
    /// Where the later deploys anything.
    places: filter::Places,
    /// Where the earlier did, but for its plain files.
    established: filter::Places,
}

fn compare(
    base: &Project,
    project: &Project,
    reuse: Reuse,
    extent: Extent,
) -> Result<Compared, Fatal> {
    let requests = Sides {
        before: Request {
            reuse,
            ..base.request()
        },
        after: project.request(),
    };
    let changes = base.revision.0.with(&project.revision.0);
    let shares_memory = Arc::ptr_eq(&base.memory, &project.memory);
    let is_unchanged = shares_memory
        && changes.paths.is_empty()
        && project.options.standard_input.is_none()
        && !project.has_node_change();
    let (after, before): (Gathered, Option<Gathered>) = match extent {
        Extent::Reached if is_unchanged => (
            sources::gather_unchanged(requests.after, &project.memory)?,
            None,
        ),
        Extent::All if is_unchanged => (project.gather()?, None),
        Extent::Reached | Extent::All => {
            let may_defer = matches!(extent, Extent::Reached);
            let memories = Sides {
                before: if may_defer {
                    &*project.memory
                } else {
                    &*base.memory
                },
                after: &*project.memory,
            };
            let both = sources::gather_change(requests, memories, may_defer)?;
            (both.after, Some(both.before))
        }
    };
    let (now, then): (Examined, Option<Examined>) = rayon::join(
        || engine::examine(project, after),
        || before.map(|gathered| engine::examine(base, gathered)),
    );
    let base = Base {
        project: base,
        examined: then.as_ref().unwrap_or(&now),
        changes: &changes,
    };
    if project.options.since.is_some() {
        units::check_programs(&base, &now.gathered)?;
    }
    let (before, after) = rayon::join(
        || Some(engine::report(base.project, then.as_ref()?, None).findings),
        || engine::report(project, &now, Some(&base)),
    );
    let before = before.unwrap_or_else(|| after.findings.clone());
    let places = now
        .gathered
        .sources
        .iter()
        .map(|source| source.place())
        .collect();
    let earlier = base.examined.gathered.sources.iter();
    let established = earlier
        .filter(|source| source.environment.is_some() || source.label.is_some())
        .map(Source::place)
        .collect();
    then.into_iter().chain([now]).for_each(Examined::discard);
    Ok(Compared {
        before,
        after,
        places,
        established,
    })
}
