//! `--init`: ties what a repository deploys to the nodes that it describes.

mod nodes;
mod pairing;

use std::collections::BTreeSet;
use std::path::Path;

pub use pairing::{Ground, Tie};

use super::{Fatal, Project};
use crate::text::Text;

pub struct Survey {
    pub ties: Vec<Tie>,
    /// The environments with workloads for which no nodes were found.
    pub without_nodes: BTreeSet<Text>,
    /// What seems to describe nodes and cannot be read, and why.
    pub unreadable: Vec<String>,
    /// Those that `--fetch` would need.
    pub hosts: BTreeSet<Text>,
}

/// Paths are relative to `home`, where the configuration is to be.
pub fn survey(project: &Project, home: &Path) -> Result<Survey, Fatal> {
    let gathered = project.gather()?;
    let (found, unreadable) = nodes::find(project, home, &gathered.sources);
    let (ties, without_nodes) = pairing::pair(found, &gathered.sources, home);
    let remedies = gathered
        .sources
        .iter()
        .flat_map(|source| &source.gaps)
        .filter_map(|gap| gap.remedy.as_ref());
    Ok(Survey {
        ties,
        without_nodes,
        unreadable,
        hosts: remedies
            .filter_map(|remedy| remedy.host.as_deref().map(Into::into))
            .collect(),
    })
}
