//! From paths to sets of objects that are deployed together: plain files, Kustomize, Helm, Flux and Argo CD.

mod draft;
mod gather;
mod gitops;
pub mod helm;
pub mod kustomize;
mod manifest;
pub mod sets;
mod store;
mod walk;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use gather::gather;
pub use walk::is_manifest_name;

use crate::config::{Config, Globs};
use crate::files::Workspace;
use crate::finding::{Finding, Skipped};
use crate::model::Contents;
use crate::text::{File, Located, Text};
use crate::yaml::Node;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum HelmMode {
    #[default]
    Auto,
    Off,
    Require,
}

#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub workspace: &'a Workspace,
    pub config: &'a Config,
    pub standard_input: Option<&'a [u8]>,
    pub excludes: &'a Globs,
    pub helm: HelmMode,
    pub helm_values: &'a [PathBuf],
}

impl Request<'_> {
    pub fn is_excluded(&self, path: &Path) -> bool {
        self.excludes.matches(path) || self.config.exclude.matches(path)
    }
}

/// A plain file, a Kustomize root, a folder that Flux or Argo CD deploys, or a chart with one set of values.
#[derive(Debug, Default)]
pub struct Source {
    /// `None` for a plain file, which findings name by their path.
    pub name: Option<Text>,
    /// The file, the kustomization or `Chart.yaml`.
    pub anchor: PathBuf,
    /// The Flux or Argo CD objects that lead to it, outermost first.
    pub deployed_by: Vec<Node>,
    /// The cluster that its `helm` entry names.
    pub cluster: Option<Located<PathBuf>>,
    /// Overlays outside the linted paths may build on it.
    pub may_have_unseen_overlays: bool,
    pub contents: Contents,
}

impl Source {
    /// The files of the objects that deploy it, and then its own.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.deployed_by
            .iter()
            .filter_map(|object| object.span.file.disk_path())
            .chain([self.anchor.as_path()])
    }
}

#[derive(Default)]
pub struct Gathered {
    pub sources: Vec<Source>,
    /// About what could not be read.
    pub findings: Vec<Finding>,
    pub skipped: Vec<Skipped>,
    /// The files with `# afflint:` comments.
    pub commented: Vec<Arc<File>>,
    pub files: usize,
    pub values_only: usize,
    /// Held only so that they are freed with the rest, when nothing waits for it.
    files_read: Vec<Arc<dyn Send + Sync>>,
}

impl Gathered {
    fn absorb(&mut self, other: Gathered) {
        self.sources.extend(other.sources);
        self.findings.extend(other.findings);
        self.skipped.extend(other.skipped);
        self.values_only += other.values_only;
    }
}
