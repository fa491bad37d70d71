//! Finds the charts, and the sets of values to render each with.

use std::path::Path;

use super::Release;
use crate::files::Paths;
use crate::files::repository_of;
use crate::sources::store::Store;

pub const CHART_FILE: &str = "Chart.yaml";

pub struct Charts {
    /// Their folders. A subchart is part of its parent.
    folders: Paths,
}

impl Charts {
    pub fn find(store: &Store, files: &Paths) -> Charts {
        let walked = files
            .iter()
            .filter(|file| file.file_name().is_some_and(|name| name == CHART_FILE))
            .filter_map(|file| file.parent());
        // A path given inside a chart's templates, or its values, stands for the chart.
        let around = store.request.workspace.paths.iter().filter_map(|path| {
            let chart = path
                .ancestors()
                .skip(1)
                .find(|folder| is_part_of(folder, path) && folder.join(CHART_FILE).is_file())?;
            repository_of(path)
                .is_none_or(|top| chart.starts_with(top))
                .then_some(chart)
        });
        let all: Paths = walked.chain(around).collect();
        let is_subchart = |folder: &Path| {
            folder
                .ancestors()
                .skip(1)
                .any(|parent| all.contains(parent) && is_part_of(parent, folder))
        };
        Charts {
            folders: all.iter().filter(|folder| !is_subchart(folder)).collect(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.folders.iter().next().is_none()
    }

    pub fn owns(&self, file: &Path) -> bool {
        !self.is_empty()
            && file
                .ancestors()
                .skip(1)
                .any(|folder| self.folders.contains(folder) && is_part_of(folder, file))
    }

    pub fn releases(&self, store: &Store) -> Vec<Release> {
        let (request, mut releases) = (store.request, Vec::new());
        for chart in self
            .folders
            .iter()
            .filter(|chart| !is_library(store, chart))
        {
            let plain = Release {
                chart: chart.to_owned(),
                ..Release::default()
            };
            if !request.helm_values.is_empty() {
                releases.push(Release {
                    value_files: request.helm_values.to_vec(),
                    ..plain
                });
                continue;
            }
            let uses = || {
                request
                    .config
                    .helm
                    .iter()
                    .filter(|entry| entry.chart.value == *chart)
            };
            releases.extend(
                uses()
                    .all(|entry| !entry.values.is_empty())
                    .then(|| plain.clone()),
            );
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
    let first = path
        .strip_prefix(chart)
        .ok()
        .and_then(|relative| relative.iter().next()?.to_str());
    first.is_some_and(|name| {
        ["templates", "charts", "crds", CHART_FILE].contains(&name) || name.starts_with("values")
    })
}

fn is_library(store: &Store, chart: &Path) -> bool {
    let file = chart.join(CHART_FILE);
    !file.is_symlink()
        && store.trees(&file).as_ref().as_ref().is_ok_and(|roots| {
            roots
                .iter()
                .any(|root| root.str_at(&["type"]) == Some("library"))
        })
}
