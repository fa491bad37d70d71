//! The main command: lint, and perhaps fix or record.

use std::path::{Component, Path, PathBuf};

use clap::ArgMatches;

use super::{Outcome, arguments, output};
use crate::engine::{self, Fatal, Project};
use crate::files::Workspace;
use crate::filter::{self, Baseline};
use crate::finding::{Report, Safety, Severity};
use crate::fix::{self, Fixed, Planner};
use crate::limits;
use crate::report::{self, Format, Style};
use crate::text::phrase;
use crate::text::phrase::reason;

pub fn run(cwd: &Path, matches: &ArgMatches) -> Result<Outcome, Fatal> {
    let mut project = Project::open(cwd, arguments::options(matches)?)?;
    if matches.get_flag("internal-dump") {
        return output::print(&report::dump(&project.gather()?)).map(|()| Outcome::Clean);
    }
    let known = Known::load(&project, matches)?;
    let mut fixed = 0;
    if matches.get_flag("fix") || matches.get_flag("diff") {
        let most = if matches.get_flag("unsafe-fixes") {
            Safety::Unsafe
        } else {
            Safety::Safe
        };
        let outcome = fix::fix_in_memory(&mut project, most, &|project| {
            Ok(known.new_in(project)?.findings)
        })?;
        outcome
            .withheld
            .iter()
            .for_each(|id| output::note(&format!("did not fix {id}: that would give it an error")));
        let files = outcome.files;
        if matches.get_flag("diff") {
            return print_patch(&files);
        }
        fixed = write_files(&files)?;
    }
    if let Some(given) = matches.get_one::<PathBuf>("write-baseline") {
        return write_baseline(&project, &cwd.join(given));
    }
    let mut report = known.new_in(&project)?;
    report.summary.fixed = fixed;
    let mut planner = Planner::new(&project.workspace);
    report
        .findings
        .iter_mut()
        .for_each(|finding| _ = finding.fix.take_if(|fix| planner.plan(fix).is_none()));
    print_report(&report, &project.workspace, matches)?;

    let threshold = matches
        .get_one::<String>("fail-on")
        .and_then(|name| Severity::from_name(name));
    let has_gaps =
        matches.get_flag("strict") && report.summary.skipped.iter().any(|skipped| skipped.is_gap);
    if has_gaps {
        output::note("`--strict`: some sources could not be fully checked");
    }
    let has_failed = has_gaps
        || report
            .findings
            .iter()
            .any(|finding| threshold.is_some_and(|least| finding.severity >= least));
    Ok(if has_failed {
        Outcome::Failed
    } else {
        Outcome::Clean
    })
}

/// Baselines, each with the folder that its paths start from.
struct Known(Vec<(Baseline, PathBuf)>);

impl Known {
    fn load(project: &Project, matches: &ArgMatches) -> Result<Known, Fatal> {
        let (workspace, mut all) = (&project.workspace, Vec::new());
        if let Some(given) = matches.get_one::<PathBuf>("baseline") {
            let path = workspace.locate(given)?;
            let file = workspace
                .read_whole(&path, limits::FILE_BYTES)
                .map_err(|why| format!("cannot read {}: {why}", given.display()))?;
            all.push((
                Baseline::read(&file)?,
                path.parent().unwrap_or(&path).to_owned(),
            ));
        }
        if let Some(reference) = matches.get_one::<String>("since") {
            all.push((engine::known_at(project, reference)?, workspace.cwd.clone()));
        }
        Ok(Known(all))
    }

    fn new_in(&self, project: &Project) -> Result<Report, Fatal> {
        let mut report = engine::lint(project)?;
        for (baseline, folder) in &self.0 {
            let rebase = rebase(&project.workspace, folder);
            report.summary.known += baseline.remove_from(&mut report.findings, &rebase, &|path| {
                !folder.join(path).exists()
            });
        }
        Ok(Report {
            findings: filter::merge_overlays(report.findings),
            ..report
        })
    }
}

/// Turns a path as findings show it into one relative to `folder`.
fn rebase(workspace: &Workspace, folder: &Path) -> impl Fn(&str) -> String + use<> {
    let (cwd, from_folder) = (
        workspace.cwd.clone(),
        Workspace {
            cwd: folder.to_owned(),
            ..workspace.clone()
        },
    );
    move |shown| {
        let mut path = cwd.clone();
        Path::new(shown).components().for_each(|step| {
            if step == Component::ParentDir {
                _ = path.pop()
            } else {
                path.push(step)
            }
        });
        from_folder.show(&path)
    }
}

fn cannot_write(path: &Path) -> impl Fn(std::io::Error) -> String {
    move |error| format!("cannot write {}: {}", path.display(), reason(&error))
}

fn write_baseline(project: &Project, path: &Path) -> Result<Outcome, Fatal> {
    let folder = path
        .parent()
        .unwrap_or(path)
        .canonicalize()
        .map_err(cannot_write(path))?;
    let findings = engine::lint(project)?.findings;
    fix::write_atomically(
        path,
        Baseline::of(&findings, &rebase(&project.workspace, &folder))
            .text()
            .as_bytes(),
    )
    .map_err(cannot_write(path))?;
    let shown = project
        .workspace
        .show(&folder.join(path.file_name().unwrap_or_default()));
    output::note(&format!(
        "recorded {} in {shown}: `--baseline {shown}` shows only new ones",
        phrase::count(findings.len(), "finding")
    ));
    Ok(Outcome::Clean)
}

/// Tries every file before it reports the first that failed.
fn write_files(files: &[Fixed]) -> Result<usize, String> {
    let results = files.iter().map(|one| {
        fix::write_fixed(one)
            .map(|()| one.fixes)
            .map_err(cannot_write(Path::new(&one.before.path)))
    });
    results
        .collect::<Vec<Result<usize, String>>>()
        .into_iter()
        .sum()
}

fn print_patch(files: &[Fixed]) -> Result<Outcome, Fatal> {
    for one in files {
        match fix::diff(one) {
            Some(patch) => output::print(&patch)?,
            None => output::note(&format!(
                "{} is UTF-16, which a patch cannot carry: use `--fix`",
                one.before.path
            )),
        }
    }
    output::note(&format!(
        "would fix {} in {}",
        phrase::count(files.iter().map(|one| one.fixes).sum::<usize>(), "finding"),
        phrase::count(files.len(), "file")
    ));
    Ok(if files.is_empty() {
        Outcome::Clean
    } else {
        Outcome::Failed
    })
}

fn print_report(report: &Report, workspace: &Workspace, matches: &ArgMatches) -> Result<(), Fatal> {
    let format = matches
        .get_one::<String>("format")
        .and_then(|name| Format::from_name(name))
        .unwrap_or(Format::Pretty);
    let plain = Style {
        has_colour: false,
        is_verbose: matches.get_flag("verbose"),
    };
    for (format, path) in arguments::many::<(Format, PathBuf)>(matches, "report") {
        fix::write_atomically(
            &path,
            report::render(report, format, plain, workspace).as_bytes(),
        )
        .map_err(cannot_write(&path))?;
    }
    output::print(&report::render(
        report,
        format,
        Style {
            has_colour: output::has_colour(&std::io::stdout()),
            ..plain
        },
        workspace,
    ))?;
    if !matches!(format, Format::Json | Format::Markdown) {
        report::summary(report, plain.is_verbose)
            .iter()
            .for_each(|line| output::note(line));
    }
    Ok(())
}
