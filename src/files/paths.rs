//! A set of resolved paths.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::ops::Bound;
use std::path::Path;

/// Compares bytes. `Path`'s own comparison goes step by step, which took a tenth of a run.
#[derive(Clone, Default)]
pub struct Paths(BTreeSet<OsString>);

impl Paths {
    /// Returns whether it is new.
    pub fn insert(&mut self, path: &Path) -> bool {
        !self.contains(path) && self.0.insert(path.into())
    }

    pub fn contains(&self, path: &Path) -> bool {
        self.0.contains(path.as_os_str())
    }

    pub fn remove(&mut self, path: &Path) {
        self.0.remove(path.as_os_str());
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Those whose text starts with that of `start`, which need not end with a whole step.
    pub fn starting_with<'a>(&'a self, start: &Path) -> impl Iterator<Item = &'a Path> + use<'a> {
        let from = self
            .0
            .range::<OsStr, _>((Bound::Included(start.as_os_str()), Bound::Unbounded));
        let prefix = start.as_os_str().as_encoded_bytes().to_vec();
        from.take_while(move |path| path.as_encoded_bytes().starts_with(&prefix))
            .map(Path::new)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Path> {
        self.0.iter().map(Path::new)
    }
}

impl<P: AsRef<Path>> Extend<P> for Paths {
    fn extend<I: IntoIterator<Item = P>>(&mut self, paths: I) {
        // A set is built far quicker in one go.
        if self.is_empty() {
            *self = paths.into_iter().collect();
            return;
        }
        for path in paths {
            _ = self.insert(path.as_ref());
        }
    }
}

impl<P: AsRef<Path>> FromIterator<P> for Paths {
    fn from_iter<I: IntoIterator<Item = P>>(paths: I) -> Paths {
        Paths(paths.into_iter().map(|path| path.as_ref().into()).collect())
    }
}

/// What follows `folder` in `path`, by their bytes: both are resolved, and this is asked for every file.
pub fn below<'a>(folder: &Path, path: &'a Path) -> Option<&'a [u8]> {
    let rest = path
        .as_os_str()
        .as_encoded_bytes()
        .strip_prefix(folder.as_os_str().as_encoded_bytes())?;
    match rest.split_first() {
        Some((&first, after)) if std::path::is_separator(first.into()) => Some(after),
        Some(_) => folder.parent().is_none().then_some(rest),
        None => Some(rest),
    }
}

/// The way from `folder` to `path`, with `/`. Both are resolved.
pub fn relative_path(folder: &Path, path: &Path) -> String {
    let shared = folder
        .iter()
        .zip(path)
        .take_while(|(ours, theirs)| ours == theirs)
        .count();
    if shared == 0 {
        return path.to_string_lossy().replace('\\', "/");
    }
    let mut steps: Vec<Cow<str>> = vec!["..".into(); folder.iter().count() - shared];
    steps.extend(path.iter().skip(shared).map(|step| step.to_string_lossy()));
    if steps.is_empty() {
        ".".to_owned()
    } else {
        steps.join("/")
    }
}
