//! `--since`: the project as it was at the merge base.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use similar::TextDiff;
use tempfile::TempDir;

use crate::cluster::Cluster;
use crate::engine::{Fatal, Options, Project};
use crate::files::reads::{Changes, Recorded, Revision};
use crate::files::{Earlier, Files, Git, GitTree, Kind, Workspace, repository_of};
use crate::finding::{Report, Skipped, Unplanned};
use crate::sources::{self, Commands, Reuse};
use crate::text::comment;
use crate::text::phrase::reason;
use crate::{fetch, limits, program};

const SUBMODULE_NOT_THERE: &str =
    "the change moves this submodule, which is not checked out: run `git submodule update --init`";
const OUTSIDE_CHECKOUT: &str =
    "the change edits this file, which is not checked out: run `git sparse-checkout disable`";

pub struct History {
    pub project: Project,
    /// The configuration or the nodes differ, which may bear on every environment.
    pub alters_settings: bool,
    /// When the base may take a unit from today.
    pub reuse: Reuse,
    files: Arc<Earlier>,
    /// The commit on the disk, for the commands under `render`.
    _copy: Option<TempDir>,
}

impl History {
    /// Also tells `today` whether there is anything to compare.
    pub fn open(today: &mut Project, reference: &str) -> Result<History, Fatal> {
        let root = today
            .workspace
            .paths
            .first()
            .and_then(|path| repository_of(path));
        let root = root.ok_or("`--since` needs paths in a git repository".to_owned())?;
        let git = Git::new(root).ok_or("`--since` needs git, which is not installed".to_owned())?;
        let commit = git.merge_base(reference)?;
        let counts_untracked = !today.options.leaves_out_untracked;
        let mut earlier = Earlier::open(today.saved.clone(), &git, &commit, counts_untracked)
            .map_err(|problem| format!("cannot read the commit for `--since`: {problem}"))?;
        let mut options = options_at_base(today, &mut earlier);
        let is_changed = !earlier.changes.paths.is_empty();
        today.options.sees_whole_templates |= is_changed;
        options.sees_whole_templates = today.options.sees_whole_templates;
        let copy = is_changed
            .then(|| copy_for_commands(today, &git, &commit))
            .transpose()?
            .flatten();
        if let Some(copy) = &copy {
            options.commands = Commands::InCopy {
                root: git.root.clone(),
                copy: copy.path().to_owned(),
            };
        }

        let files = Arc::new(earlier);
        let then = Workspace {
            files: Arc::new(Recorded(files.clone())),
            ..today.workspace.clone()
        };
        let mut changes = files.changes.clone();
        for workspace in [&then, &today.workspace] {
            sources::add_topics(workspace, &mut changes);
        }
        let has_comments = has_ignore_comments(&changes, [&then, &today.workspace]);
        let alters_settings = today.options.shares_nothing
            || changes.touch(&today.settings)
            || options.paths != today.workspace.paths
            || options.helm_values != today.helm_values;
        let mut project = if alters_settings {
            Project::open(files.clone(), &today.workspace.cwd, options)
                .map_err(|fatal| unreadable_base(fatal, &files))?
        } else {
            Project {
                workspace: then,
                options,
                ..today.clone()
            }
        };
        // What the change only starts to exclude has not left the cluster, so the base leaves it out too.
        // A configuration that both revisions share has nothing to add.
        if let Some(config) = Arc::get_mut(&mut project.config) {
            config.exclude.add(&today.config.exclude);
        }
        project.revision = Revision(Arc::new(changes));
        take_plans_back(&mut project, &|file| git.has_file(&commit, file));
        Ok(History {
            project,
            alters_settings: alters_settings
                || today.has_node_change()
                || !today.options.resizes.is_empty(),
            // An ignore comment counts by its line.
            reuse: if has_comments {
                Reuse::InPlace
            } else {
                Reuse::ByValue
            },
            files,
            _copy: copy,
        })
    }

    /// Fails if git could not give all that the run asked of the base.
    pub fn check(&self) -> Result<(), String> {
        self.files
            .problem()
            .map_or(Ok(()), |problem| Err(format!("`--since`: {problem}")))
    }

    pub fn add_what_is_absent(&self, report: &mut Report) {
        let workspace = &self.project.workspace;
        for path in
            self.files.absent.iter().filter(|path| {
                workspace.is_linted(path) && !self.project.request().is_excluded(path)
            })
        {
            let (kind, reason) = match path.extension() {
                Some(_) if !path.is_dir() => ("File", OUTSIDE_CHECKOUT),
                _ => ("Submodule", SUBMODULE_NOT_THERE),
            };
            let shown = workspace.show(path);
            report.summary.skipped.push(Skipped::gap(&shown, reason));
            if let Some(plan) = &mut report.plan {
                plan.unplanned.push(Unplanned {
                    unit: format!("{kind}/{shown}").into(),
                    environment: shown.into(),
                    reason: reason.to_owned(),
                    remedy: None,
                });
            }
        }
    }
}

/// The same options, with each file under the name that it had.
///
/// A file that the base never had, such as a node list fetched just now, serves for both revisions.
fn options_at_base(today: &Project, earlier: &mut Earlier) -> Options {
    let workspace = &today.workspace;
    let mut at_base = |given: &PathBuf| {
        let path = workspace.locate(given).unwrap_or(given.clone());
        if earlier.kind(&path).is_ok() {
            return path;
        }
        former_name(&path, &*workspace.files, earlier).unwrap_or_else(|| {
            earlier.lend(&path);
            path
        })
    };
    let given = &today.options;
    let mut options = Options {
        config: given.config.as_ref().map(&mut at_base),
        cluster_files: given.cluster_files.iter().map(&mut at_base).collect(),
        helm_values: given.helm_values.iter().map(&mut at_base).collect(),
        standard_input: None,
        resizes: Vec::new(),
        wants_plan: false,
        ..given.clone()
    };
    for file in today
        .targets
        .iter()
        .filter_map(|target| target.file.as_ref())
    {
        at_base(file);
    }
    options.paths.clear();
    for path in &workspace.paths {
        options.paths.extend(match earlier.kind(path) {
            Ok(_) => Some(path.clone()),
            Err(_) if workspace.is_folder(path) => former_folder(path, &*workspace.files, earlier),
            Err(_) => former_name(path, &*workspace.files, earlier),
        });
    }
    options
}

/// The deleted file that is most like the one at `path`, if it is like it at all.
fn former_name(path: &Path, now: &dyn Files, earlier: &Earlier) -> Option<PathBuf> {
    /// The share of words that both must have. git asks the same of lines.
    const LEAST_LIKENESS: f32 = 0.5;
    let text = |files: &dyn Files, path: &Path| {
        let read = files.read(path, limits::FILE_BYTES).ok()?;
        Some(
            String::from_utf8_lossy(&read.bytes[..read.bytes.len().min(limits::RENAME_BYTES)])
                .into_owned(),
        )
    };
    let new = text(now, path)?;
    let mut best = (LEAST_LIKENESS, None);
    for gone in earlier
        .changes
        .come_or_gone
        .iter()
        .filter(|gone| now.kind(gone).is_err())
    {
        let Some(old) = text(earlier, gone) else {
            continue;
        };
        let words = [&old, &new].map(|text| text.split_whitespace().collect::<Vec<&str>>());
        let likeness = TextDiff::from_slices(&words[0], &words[1]).ratio();
        if likeness >= best.0 {
            best = (likeness, Some(gone.to_owned()));
        }
    }
    best.1
}

/// The deleted folder that had most of the names which the new `folder` has.
fn former_folder(folder: &Path, now: &dyn Files, earlier: &Earlier) -> Option<PathBuf> {
    let come_or_gone = &earlier.changes.come_or_gone;
    let below = folder.join("");
    let names: Vec<&Path> = come_or_gone
        .starting_with(&below)
        .filter_map(|path| path.strip_prefix(folder).ok())
        .collect();
    let is_gone_folder = |path: &&Path| {
        now.kind(path).is_err() && earlier.kind(path).is_ok_and(|kind| kind == Kind::Folder)
    };
    let shared = |gone: &Path| {
        names
            .iter()
            .filter(|name| come_or_gone.contains(&gone.join(name)))
            .count()
    };
    let best = come_or_gone
        .iter()
        .filter(is_gone_folder)
        .max_by_key(|gone| shared(gone))?;
    (2 * shared(best) > names.len()).then(|| best.to_owned())
}

/// A command reads the disk, so it gets a copy of the commit.
fn copy_for_commands(today: &Project, git: &Git, commit: &str) -> Result<Option<TempDir>, String> {
    if !matches!(today.options.commands, Commands::InPlace) || today.config.render.is_empty() {
        return Ok(None);
    }
    let failed = |problem: String| format!("`--since`: cannot copy the commit: {problem}");
    let tree = GitTree::open(&git.root, commit, || git.command())
        .map_err(|error| failed(reason(&error)))?;
    let copy = program::scratch_folder().map_err(|error| failed(reason(&error)))?;
    fetch::export(&tree, &git.root, copy.path()).map_err(failed)?;
    Ok(Some(copy))
}

fn has_ignore_comments(changes: &Changes, workspaces: [&Workspace; 2]) -> bool {
    let has_one = |workspace: &Workspace, path: &Path| {
        let bytes = workspace
            .resolve(path)
            .ok()
            .and_then(|real| workspace.read_bytes(&real, limits::FILE_BYTES).ok());
        bytes.is_some_and(|bytes| comment::may_address_afflint(&bytes))
    };
    changes
        .paths
        .iter()
        .any(|path| workspaces.iter().any(|workspace| has_one(workspace, path)))
}

/// To go on would be to take the cluster for empty, and to pass every update.
fn unreadable_base(fatal: Fatal, files: &Earlier) -> Fatal {
    let cause = files.problem().unwrap_or(match fatal {
        Fatal::Located(error) => format!("{}: {}", error.span, error.message),
        Fatal::Plain(message) => message,
    });
    format!("`--since`: the base cannot be read: {cause}. Check the change that mends this without `--since`").into()
}

/// A Terraform plan that the base lacks is yet to be applied, so the base runs on what it starts from.
/// One that the base has is taken to be applied.
fn take_plans_back(old: &mut Project, is_in_base: &dyn Fn(&Path) -> bool) {
    for target in &mut old.targets {
        target.cluster = match &target.cluster.before {
            Some(before) if !target.file.as_deref().is_some_and(is_in_base) => {
                Arc::new(Cluster::clone(before))
            }
            Some(_) => Arc::new(Cluster {
                before: None,
                ..Cluster::clone(&target.cluster)
            }),
            None => continue,
        };
    }
}
