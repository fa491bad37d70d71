//! Finds the files below some folders, leaving out what git does: files that `.gitignore` names, unless they are tracked.
//!
//! A user's own ignore files do not count: they would make results differ between machines.

use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::ignore_rules::IgnoreRules;
use super::paths::Paths;
use super::reader::{Kind, repository_of};
use super::reads::{self, Read};
use super::workspace::Workspace;
use crate::text::phrase;

pub const GIT_IGNORE: &str = ".gitignore";

pub struct Walker<'a> {
    pub workspace: &'a Workspace,
    /// Whether to list a file.
    pub wants: &'a (dyn Fn(&Path) -> bool + Sync),
    /// Whether to leave out a file, or a folder with all in it.
    pub excludes: &'a (dyn Fn(&Path) -> bool + Sync),
    /// Whether to leave out the folders named `testdata`, unless the walk starts in one.
    pub skips_testdata: bool,
}

#[derive(Default)]
pub struct Walk {
    pub files: Paths,
    pub testdata: Vec<PathBuf>,
    /// Folders that cannot be listed and links that cannot be followed, with the reason.
    pub problems: Vec<(PathBuf, String)>,
}

/// What holds for the entries of a folder.
#[derive(Clone)]
struct Within {
    rules: IgnoreRules,
    /// The rules name the folder itself, or one above it.
    is_ignored: bool,
    skips_testdata: bool,
}

enum Seen {
    File(PathBuf),
    Link(PathBuf),
    Testdata(PathBuf),
    Problem(PathBuf, String),
}

/// The patterns of the folders between the repository's root and `path`.
fn rules_above(workspace: &Workspace, path: &Path) -> IgnoreRules {
    let mut rules = IgnoreRules::default();
    let Some(top) = repository_of(path) else {
        return rules;
    };
    let above: Vec<&Path> = path
        .ancestors()
        .skip(1)
        .take_while(|above| above.starts_with(top))
        .collect();
    for above in above.into_iter().rev() {
        rules.add_file(&*workspace.files, above, GIT_IGNORE);
    }
    rules
}

impl Walker<'_> {
    /// A link is followed only to what is in the repository and would not be visited anyway, so none can loop.
    pub fn walk(&self, roots: &[PathBuf]) -> Walk {
        let mut walk = Walk::default();
        let mut visited = roots.to_vec();
        let mut waiting = roots.to_vec();
        while let Some(root) = waiting.pop() {
            if !self.workspace.is_folder(&root) {
                walk.files.insert(&root);
                continue;
            }
            for link in self.walk_root(&root, &mut walk) {
                match self.workspace.resolve(&link) {
                    Ok(real) if self.is_worth_following(&real, &root, &visited) => {
                        visited.push(real.clone());
                        waiting.push(real);
                    }
                    Ok(_) => {}
                    Err(problem) => walk
                        .problems
                        .push((link, format!("the link's target {problem}"))),
                }
            }
        }
        walk
    }

    /// Returns the links that it met, in order.
    fn walk_root(&self, root: &Path, walk: &mut Walk) -> Vec<PathBuf> {
        let skips_testdata = self.skips_testdata && !root.iter().any(|step| step == "testdata");
        let (mut files, mut links) = (Vec::new(), Vec::new());
        reads::note(Read::Names(root.to_owned()));
        let within = Within {
            rules: rules_above(self.workspace, root),
            is_ignored: false,
            skips_testdata,
        };
        for seen in reads::unrecorded(|| self.visit(root, within)) {
            match seen {
                Seen::File(path) => files.push(path),
                Seen::Link(path) => links.push(path),
                Seen::Testdata(path) => walk.testdata.push(path),
                Seen::Problem(path, reason) => walk.problems.push((path, reason)),
            }
        }
        walk.files.extend(files);
        links.retain(|link| (self.wants)(link) || self.workspace.is_folder(link));
        links.sort();
        links
    }

    fn is_worth_following(&self, real: &Path, root: &Path, visited: &[PathBuf]) -> bool {
        let is_visited =
            self.workspace.is_folder(real) && visited.iter().any(|seen| real.starts_with(seen));
        !is_visited
            && !root.starts_with(real)
            && !(self.excludes)(real)
            && !real.iter().any(|step| step == ".git")
    }

    fn visit(&self, folder: &Path, mut within: Within) -> Vec<Seen> {
        let entries = match self.workspace.files.list(folder) {
            Ok(entries) => entries,
            Err(error) => {
                let reason = format!("cannot be listed: {}", phrase::reason(&error));
                return vec![Seen::Problem(folder.to_owned(), reason)];
            }
        };
        let has = |wanted: &str| entries.iter().any(|(name, _)| name == wanted);
        if has(".git") {
            (within.rules, within.is_ignored) = (IgnoreRules::default(), false);
        }
        if has(GIT_IGNORE) {
            within
                .rules
                .add_file(&*self.workspace.files, folder, GIT_IGNORE);
        }
        let (mut seen, mut folders) = (Vec::new(), Vec::new());
        for (name, kind) in entries {
            let path = folder.join(&name);
            let is_of_interest = matches!(kind, Kind::Folder | Kind::Link) || (self.wants)(&path);
            if !is_of_interest || name == ".git" || (self.excludes)(&path) {
                continue;
            }
            let is_ignored = within.is_ignored || within.rules.names(&path, kind == Kind::Folder);
            // A download holds only what its repository tracks.
            if is_ignored
                && self.workspace.download_of(&path).is_none()
                && !self.workspace.files.is_tracked(&path)
            {
                continue;
            }
            match kind {
                Kind::Folder if within.skips_testdata && name == "testdata" => {
                    seen.push(Seen::Testdata(path))
                }
                Kind::Folder => folders.push((
                    path,
                    Within {
                        is_ignored,
                        ..within.clone()
                    },
                )),
                Kind::Link => seen.push(Seen::Link(path)),
                Kind::File | Kind::Other => seen.push(Seen::File(path)),
            }
        }
        // The thread that takes a folder up may be in the middle of other work, whose reads these are not.
        let visit =
            |(folder, within): (PathBuf, Within)| reads::unrecorded(|| self.visit(&folder, within));
        let below: Vec<Vec<Seen>> = folders.into_par_iter().map(visit).collect();
        seen.extend(below.into_iter().flatten());
        seen
    }
}
