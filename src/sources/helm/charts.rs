//! Finds the charts, and the sets of values to render each with.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::Release;
use crate::sources::store::Store;
use crate::sources::workspace::repository_of;

pub const CHART_FILE: &str = "Chart.yaml";

pub struct Charts {
    /// Their folders. A subchart is part of its parent.
    folders: BTreeSet<PathBuf>,
}

impl Charts {
    pub fn find(store: &Store, files: &BTreeSet<PathBuf>) -> Charts {
        let walked = files.iter().filter(|file| file.ends_with(CHART_FILE)).filter_map(|file| file.parent());
        // A path given inside a chart's templates, or its values, stands for the chart.
        let around = store.request.workspace.paths.iter().filter_map(|path| {
            let top = repository_of(path);
            let mut folders =
                path.ancestors().skip(1).take_while(|folder| top.is_none_or(|top| folder.starts_with(top)));
            folders.find(|folder| is_part_of(folder, path) && folder.join(CHART_FILE).is_file())
        });
        let all: BTreeSet<&Path> = walked.chain(around).collect();
        let is_subchart =
            |folder: &Path| folder.ancestors().skip(1).any(|parent| all.contains(parent) && is_part_of(parent, folder));
        Charts {
            folders: all.iter().filter(|folder| !is_subchart(folder)).map(|folder| folder.to_path_buf()).collect(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.folders.is_empty()
    }

    pub fn owns(&self, file: &Path) -> bool {
        !self.is_empty()
            && file.ancestors().skip(1).any(|folder| self.folders.contains(folder) && is_part_of(folder, file))
    }

    pub fn releases(&self, store: &Store) -> Vec<Release> {
        let (request, mut releases) = (store.request, Vec::new());
        for chart in self.folders.iter().filter(|chart| !is_library(store, chart)) {
            let plain = Release { chart: chart.clone(), ..Release::default() };
            if !request.helm_values.is_empty() {
                releases.push(Release { value_files: request.helm_values.to_vec(), ..plain });
                continue;
            }
            let uses = || request.config.helm.iter().filter(|entry| entry.chart.value == *chart);
            releases.extend(uses().all(|entry| !entry.values.is_empty()).then(|| plain.clone()));
            releases.extend(uses().map(|entry| Release {
                value_files: entry.values.iter().map(|file| file.value.clone()).collect(),
                namespace: entry.namespace.clone(),
                cluster: entry.cluster.clone(),
                ..plain.clone()
            }));
        }
        releases
    }
}

fn is_part_of(chart: &Path, path: &Path) -> bool {
    let first = path.strip_prefix(chart).ok().and_then(|relative| relative.iter().next()?.to_str());
    first.is_some_and(|name| ["templates", "charts", "crds", CHART_FILE].contains(&name) || name.starts_with("values"))
}

fn is_library(store: &Store, chart: &Path) -> bool {
    let file = chart.join(CHART_FILE);
    !file.is_symlink()
        && store
            .trees(&file)
            .as_ref()
            .as_ref()
            .is_ok_and(|roots| roots.iter().any(|root| root.str_at(&["type"]) == Some("library")))
}
