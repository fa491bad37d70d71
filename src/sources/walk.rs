//! Finds the files to read.

use std::path::{Path, PathBuf};
use std::sync::mpsc;

use ignore::{DirEntry, WalkBuilder, WalkState};

use super::{Request, kustomize};
use crate::files::Paths;
use crate::files::workspace;
use crate::finding::Skipped;

#[derive(Default)]
pub struct Walk {
    pub files: Paths,
    pub skipped: Vec<Skipped>,
}

enum Seen {
    File(PathBuf),
    Link(PathBuf),
    Skipped(Skipped),
}

pub fn is_manifest_name(path: &Path) -> bool {
    let has_extension = path.extension().is_some_and(|extension| {
        ["yaml", "yml", "json"]
            .iter()
            .any(|known| extension.eq_ignore_ascii_case(known))
    });
    has_extension || kustomize::is_kustomization(path)
}

/// A link is followed only to what is in the repository and would not be visited anyway, so none can loop.
pub fn walk(request: &Request, roots: &[PathBuf]) -> Walk {
    let workspace = request.workspace;
    let (mut walk, mut visited, mut waiting) = (Walk::default(), roots.to_vec(), roots.to_vec());
    while let Some(root) = waiting.pop() {
        if !root.is_dir() {
            walk.files.insert(&root);
            continue;
        }
        let mut links: Vec<PathBuf> = Vec::new();
        for seen in walk_folder(request, &root) {
            match seen {
                Seen::File(path) => _ = walk.files.insert(&path),
                Seen::Link(path) => links.push(path),
                Seen::Skipped(skipped) => walk.skipped.push(skipped),
            }
        }
        links.sort();
        for link in links
            .into_iter()
            .filter(|link| is_manifest_name(link) || link.is_dir())
        {
            match workspace.resolve(&link) {
                Ok(real) if request.is_excluded(&real) || root.starts_with(&real) => {}
                Ok(real) if real.is_dir() && visited.iter().any(|seen| real.starts_with(seen)) => {}
                Ok(real) if real.components().any(|step| step.as_os_str() == ".git") => {}
                Ok(real) => {
                    visited.push(real.clone());
                    waiting.push(real);
                }
                Err(problem) => walk.skipped.push(Skipped::gap(
                    workspace.show(&link),
                    format!("the link's target {problem}"),
                )),
            }
        }
    }
    walk
}

fn walk_folder(request: &Request, root: &Path) -> Vec<Seen> {
    let is_in_testdata = root.components().any(|step| step.as_os_str() == "testdata");
    let (sender, receiver) = mpsc::channel();
    let mut builder = WalkBuilder::new(root);
    // Only `.gitignore` counts: a user's own ignore files would make results differ between machines.
    builder
        .standard_filters(false)
        .git_ignore(true)
        .parents(true)
        .require_git(workspace::repository_of(root).is_some());
    builder
        .threads(rayon::current_num_threads())
        .build_parallel()
        .run(|| {
            Box::new(|entry| {
                let (seen, next) = match entry {
                    Ok(entry) => classify(request, entry, is_in_testdata),
                    Err(error) => (unlisted(request, &error), WalkState::Continue),
                };
                seen.into_iter().for_each(|seen| _ = sender.send(seen));
                next
            })
        });
    drop(sender);
    receiver.into_iter().collect()
}

fn classify(request: &Request, entry: DirEntry, is_in_testdata: bool) -> (Option<Seen>, WalkState) {
    let (path, kind) = (entry.path(), entry.file_type());
    let seen = if entry.depth() == 0 {
        None
    } else if entry.file_name() == ".git" || request.is_excluded(path) {
        return (None, WalkState::Skip);
    } else if kind.is_some_and(|kind| kind.is_dir()) {
        if entry.file_name() == "testdata" && !is_in_testdata {
            return (
                Some(Seen::Skipped(Skipped::by_design(
                    request.workspace.show(path),
                    "a testdata folder",
                ))),
                WalkState::Skip,
            );
        }
        None
    } else if entry.path_is_symlink() {
        Some(Seen::Link(entry.into_path()))
    } else {
        is_manifest_name(path).then(|| Seen::File(entry.into_path()))
    };
    (seen, WalkState::Continue)
}

fn unlisted(request: &Request, error: &ignore::Error) -> Option<Seen> {
    match error {
        ignore::Error::WithDepth { err, .. } => unlisted(request, err),
        ignore::Error::WithPath { path, err } => {
            let reason = format!(
                "cannot be listed: {}",
                crate::text::phrase::reason(err.io_error()?)
            );
            Some(Seen::Skipped(Skipped::gap(
                request.workspace.show(path),
                reason,
            )))
        }
        _ => None,
    }
}
