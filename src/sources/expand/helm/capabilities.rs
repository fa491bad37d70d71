//! The APIs that the repository's CustomResourceDefinitions add to a cluster, for `.Capabilities.APIVersions`.

use std::sync::{Arc, OnceLock};

use super::chart::Chart;
use crate::files::reads::{self, Read};
use crate::model::{DEFINITION, Definition};
use crate::sources::common::file_names::topic;
use crate::sources::common::store::Store;

/// Those of one revision. Few charts ask, so the files are searched only then.
#[derive(Default)]
pub struct Definitions(OnceLock<Vec<Arc<Definition>>>);

impl Definitions {
    /// `group/version` and `group/version/Kind`, for each group that the chart names.
    pub fn asked_by(&self, store: &Store, chart: &Chart) -> Vec<String> {
        if !chart.mentions(&["Capabilities.APIVersions"]) {
            return Vec::new();
        }
        reads::note(Read::Content(topic(DEFINITION, "")));
        let all = self.0.get_or_init(|| reads::unrecorded(|| find(store)));
        let mut apis = Vec::new();
        for of_group in all.chunk_by(|a, b| a.group == b.group) {
            if chart.mentions(&[&format!("{}/", of_group[0].group)]) {
                apis.extend(of_group.iter().flat_map(|definition| definition.apis()));
            }
        }
        apis.sort();
        apis.dedup();
        apis
    }
}

/// In the order of their groups.
fn find(store: &Store) -> Vec<Arc<Definition>> {
    let files = store.repository_files().iter();
    let mut all: Vec<Arc<Definition>> = files.flat_map(|path| store.definitions(path)).collect();
    all.sort_by(|a, b| a.group.cmp(&b.group));
    all
}
