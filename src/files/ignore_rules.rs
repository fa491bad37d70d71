//! Patterns in the syntax of `.gitignore`.

use std::path::Path;
use std::sync::Arc;

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::reader::{Files, Kind};
use crate::limits;

/// The patterns of several files, each relative to its own folder. A later one overrides an earlier one.
#[derive(Clone, Default)]
pub struct IgnoreRules(Vec<Arc<Gitignore>>);

impl IgnoreRules {
    pub fn add(&mut self, folder: &Path, patterns: &str) {
        let mut builder = GitignoreBuilder::new(folder);
        for line in patterns.trim_start_matches('\u{feff}').lines() {
            // Like git, pass over a pattern that is not valid.
            _ = builder.add_line(None, line);
        }
        if let Some(rules) = builder.build().ok().filter(|rules| !rules.is_empty()) {
            self.0.push(Arc::new(rules));
        }
    }

    /// Adds the file `name` of `folder`, if it is there. Like git, it does not follow a link.
    pub fn add_file(&mut self, files: &dyn Files, folder: &Path, name: &str) {
        let path = folder.join(name);
        if files.kind(&path).is_ok_and(|kind| kind == Kind::File)
            && let Ok(read) = files.read(&path, limits::FILE_BYTES)
        {
            self.add(folder, &String::from_utf8_lossy(&read.bytes));
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether a pattern names `path` itself.
    pub fn names(&self, path: &Path, is_folder: bool) -> bool {
        let mut answers = self
            .0
            .iter()
            .rev()
            .map(|rules| rules.matched(path, is_folder));
        answers
            .find(|answer| !answer.is_none())
            .is_some_and(|answer| answer.is_ignore())
    }

    /// Whether the last pattern that names `file`, or a folder above it, leaves it out.
    pub fn covers(&self, file: &Path) -> bool {
        let above = self
            .0
            .iter()
            .rev()
            .filter(|rules| file.starts_with(rules.path()));
        let mut answers = above.map(|rules| rules.matched_path_or_any_parents(file, false));
        answers
            .find(|answer| !answer.is_none())
            .is_some_and(|answer| answer.is_ignore())
    }
}
