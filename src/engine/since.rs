//! `--since`: the findings at the merge base, from a copy of that commit. The work tree and the index are only read.

use std::collections::BTreeSet;
use std::fs;
use std::io::{self, BufRead, BufReader, Read, Seek, Write};
use std::path::{Component, Path, PathBuf};
use std::process::{Command, Stdio};

use super::{Fatal, Options, Project, lint};
use crate::files::repository_of;
use crate::filter::Baseline;
use crate::limits;
use crate::program;
use crate::sources::helm::CHART_FILE;
use crate::sources::{is_manifest_name, kustomize};
use crate::text::phrase::reason;

pub fn known_at(project: &Project, reference: &str) -> Result<Baseline, Fatal> {
    let workspace = &project.workspace;
    let root = workspace
        .paths
        .first()
        .and_then(|path| repository_of(path))
        .ok_or("`--since` needs paths in a git repository".to_owned())?;
    let git = Git {
        program: program::find("git")
            .ok_or("`--since` needs git, which is not installed".to_owned())?,
        root,
    };
    let Some(base) = git.merge_base(reference)? else {
        return Ok(Baseline::default());
    };
    let failed =
        |error: io::Error| format!("cannot copy the commit for `--since`: {}", reason(&error));
    let scratch = tempfile::tempdir().map_err(failed)?;
    let copy = scratch
        .path()
        .canonicalize()
        .map_err(failed)?
        .join("repository");
    let then = |path: &Path| {
        path.strip_prefix(root)
            .map_or(path.to_owned(), |relative| copy.join(relative))
    };
    let locate = |given: &PathBuf| workspace.locate(given).unwrap_or(given.clone());
    let named: Vec<PathBuf> = project
        .targets
        .iter()
        .filter_map(|target| target.file.clone())
        .chain(workspace.paths.clone())
        .chain(project.config_file.clone())
        .collect();
    git.export(&base, &copy, &named).map_err(failed)?;

    // A file that git does not have, such as a node list fetched just now, serves for both runs.
    let then_or_now = |given: &PathBuf| {
        Some(then(&locate(given)))
            .filter(|old| old.exists())
            .unwrap_or_else(|| locate(given))
    };
    let options = Options {
        paths: workspace
            .paths
            .iter()
            .map(|path| then(path))
            .filter(|path| path.exists())
            .collect(),
        standard_input: None,
        config: project.options.config.as_ref().map(then_or_now),
        cluster_files: project
            .options
            .cluster_files
            .iter()
            .map(then_or_now)
            .collect(),
        helm_values: project
            .options
            .helm_values
            .iter()
            .map(then_or_now)
            .collect(),
        ..project.options.clone()
    };
    let cwd = if workspace.cwd.starts_with(root) {
        then(&workspace.cwd)
    } else {
        copy.clone()
    };
    // If the old configuration was broken, nothing was known.
    let Ok(report) = Project::open(&cwd, options).and_then(|old| lint(&old)) else {
        return Ok(Baseline::default());
    };
    let rebase = |shown: &str| {
        if workspace.cwd.starts_with(root) {
            shown.to_owned()
        } else {
            workspace.show(&root.join(shown))
        }
    };
    Ok(Baseline::of(&report.findings, &rebase))
}

struct Git<'a> {
    program: PathBuf,
    root: &'a Path,
}

impl Git<'_> {
    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(&self.program);
        // A partial clone would otherwise fetch what it lacks.
        command
            .current_dir(self.root)
            .env("GIT_OPTIONAL_LOCKS", "0")
            .env("GIT_NO_LAZY_FETCH", "1")
            .args(arguments);
        command
    }

    fn ask(&self, arguments: &[&str]) -> Option<String> {
        let output = self
            .command(arguments)
            .stdin(Stdio::null())
            .output()
            .ok()
            .filter(|output| output.status.success())?;
        Some(String::from_utf8_lossy(&output.stdout).trim().to_owned())
    }

    /// `None` before the first commit.
    fn merge_base(&self, reference: &str) -> Result<Option<String>, String> {
        let resolve = |name: &str| {
            self.ask(&[
                "rev-parse",
                "--verify",
                "--quiet",
                "--end-of-options",
                &format!("{name}^{{commit}}"),
            ])
        };
        let is_shallow = self
            .ask(&["rev-parse", "--is-shallow-repository"])
            .ok_or("`--since`: git cannot read this repository")?
            == "true";
        let problem = match resolve(reference) {
            None if reference == "HEAD" => return Ok(None),
            None => format!("git does not know `{reference}`"),
            Some(commit) => match self.ask(&["merge-base", &commit, "HEAD"]) {
                Some(base) => return Ok(Some(base)),
                None => format!("`{reference}` and HEAD have no commit in common"),
            },
        };
        let advice = if is_shallow {
            ". This is a shallow clone: run `git fetch --unshallow`, or give actions/checkout `fetch-depth: 0`"
        } else {
            ""
        };
        Err(format!("`--since`: {problem}{advice}"))
    }

    /// Writes the files that a run could read. Blobs are taken raw, so no filter or hook runs.
    fn export(&self, commit: &str, copy: &Path, named: &[PathBuf]) -> io::Result<()> {
        fs::create_dir_all(copy.join(".git"))?;
        let listing = self
            .command(&["ls-tree", "-r", "-z", "--full-tree", commit])
            .output()?
            .stdout;
        let listing = String::from_utf8_lossy(&listing);
        let mut blobs: Vec<(bool, &str, &Path)> = listing.split('\0').filter_map(blob).collect();
        let is_home = |path: &Path| kustomize::is_kustomization(path) || path.ends_with(CHART_FILE);
        let homes: BTreeSet<&Path> = blobs
            .iter()
            .filter(|(.., path)| is_home(path))
            .filter_map(|(.., path)| path.parent())
            .collect();
        blobs.retain(|(is_link, _, path)| {
            *is_link
                || is_manifest_name(path)
                || path.ends_with(".gitignore")
                || path.ancestors().any(|above| homes.contains(above))
                || named.contains(&self.root.join(path))
        });
        // Links come last, so that no file is written through one.
        blobs.sort_by_key(|(is_link, ..)| *is_link);
        let mut ids = tempfile::tempfile()?;
        ids.write_all(
            blobs
                .iter()
                .flat_map(|(_, id, _)| [id, "\n"])
                .collect::<String>()
                .as_bytes(),
        )?;
        ids.rewind()?;
        let mut child = self
            .command(&["cat-file", "--batch"])
            .stdin(ids)
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()?;
        let written = child.stdout.take().map_or(Ok(()), |output| {
            write_blobs(BufReader::new(output), &blobs, copy)
        });
        child.wait()?;
        written
    }
}

/// Whether it is a link, its id and its path.
fn blob(line: &str) -> Option<(bool, &str, &Path)> {
    let (head, path) = line.split_once('\t')?;
    let (mode, id) = head.split_once(" blob ")?;
    let path = Path::new(path);
    path.components()
        .all(|step| matches!(step, Component::Normal(name) if name != ".git"))
        .then_some((mode == "120000", id, path))
}

fn write_blobs(
    mut output: impl BufRead,
    blobs: &[(bool, &str, &Path)],
    copy: &Path,
) -> io::Result<()> {
    for (is_link, _, path) in blobs {
        let mut header = String::new();
        output.read_line(&mut header)?;
        let size = header
            .trim()
            .rsplit(' ')
            .next()
            .and_then(|size| size.parse::<u64>().ok());
        let size = size.ok_or_else(|| {
            io::Error::other("git lacks some of its files; clone without `--filter`")
        })?;
        let mut bytes = Vec::new();
        output
            .by_ref()
            .take(size.min(limits::CLUSTER_FILE_BYTES + 1))
            .read_to_end(&mut bytes)?;
        io::copy(
            &mut output.by_ref().take(size + 1 - bytes.len() as u64),
            &mut io::sink(),
        )?;
        let target = copy.join(path);
        if target
            .ancestors()
            .take_while(|above| above.starts_with(copy))
            .any(Path::is_symlink)
        {
            continue;
        }
        fs::create_dir_all(target.parent().unwrap_or(copy))?;
        if *is_link {
            link(&String::from_utf8_lossy(&bytes), &target)
        } else {
            fs::write(&target, bytes)?
        }
    }
    Ok(())
}

#[cfg(unix)]
fn link(original: &str, link: &Path) {
    _ = std::os::unix::fs::symlink(original, link);
}

/// Git on Windows checks links out as plain files, so there is nothing to follow.
#[cfg(not(unix))]
fn link(_: &str, _: &Path) {}
