//! Finds the charts, and the values to render each with where nothing deploys it.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use super::environments::{FOLDERS, Named, ValuesFiles, environment_in_name};
use super::release::{Parameter, Release, Values};

use crate::config::HelmUse;
use crate::files::{Paths, below, repository_of};
use crate::sources::common::file_names::{CHART_FILE, folder_of, is_chart, name_of};
use crate::sources::common::output::Gap;
use crate::sources::common::store::Store;
use crate::text::Text;
use crate::yaml::Node;

pub struct Charts {
    /// Their folders. A subchart is part of its parent.
    folders: Paths,
}

/// Why a chart is rendered with some values.
#[derive(Clone, PartialEq, Eq)]
pub enum Origin {
    /// The configuration or the command line says so.
    Asked,
    /// The name of the file says that they are this environment's.
    Environment(Text),
    Defaults,
}

/// A chart with values that no other unit declares.
#[derive(Clone)]
pub struct RootRelease<'a> {
    pub chart: PathBuf,
    pub files: Vec<PathBuf>,
    pub origin: Origin,
    pub entry: Option<&'a HelmUse>,
}

impl RootRelease<'_> {
    /// The environment that the names of its values files tell.
    pub fn environment(&self) -> Option<Text> {
        match &self.origin {
            Origin::Environment(name) => Some(name.clone()),
            Origin::Asked => self.entry?.environment.clone(),
            Origin::Defaults => None,
        }
    }

    /// The files that only their names put under the environment's own values.
    pub fn guessed_layers(&self) -> &[PathBuf] {
        match (&self.origin, self.files.split_last()) {
            (Origin::Environment(_), Some((_, layers))) => layers,
            _ => &[],
        }
    }

    pub(super) fn release(&self, store: &Store) -> Result<Release, Gap> {
        let mut release = Release::default();
        for file in &self.files {
            release.values.push(Values::from_file(store, file)?);
        }
        if let Some(entry) = self.entry {
            release.name = entry.release.clone();
            release.namespace = entry
                .namespace
                .as_ref()
                .map(|name| Node::string(name, &name.span));
            release.parameters = entry
                .set
                .iter()
                .map(|(key, value)| Parameter::new(key, value))
                .collect();
        }
        Ok(release)
    }
}

impl Charts {
    pub fn find(store: &Store, files: &Paths) -> Charts {
        let mut all: Paths = files
            .iter()
            .filter(|file| name_of(file) == CHART_FILE)
            .map(folder_of)
            .collect();
        // A path given inside a chart's templates, or its values, stands for the chart.
        for path in &store.workspace.paths {
            let mut above = path.ancestors().skip(1);
            let chart =
                above.find(|folder| stands_for(folder, path) && is_chart(store.workspace, folder));
            all.extend(
                chart.filter(|chart| repository_of(path).is_none_or(|top| chart.starts_with(top))),
            );
        }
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

    pub fn is_around(&self, file: &Path) -> bool {
        file.ancestors().any(|folder| self.folders.contains(folder))
    }

    /// Those of `files` that are part of no chart.
    pub fn others_among<'p>(&self, files: &'p Paths) -> Vec<&'p Path> {
        let mut owned: FxHashSet<&OsStr> = FxHashSet::default();
        for chart in self.folders.iter() {
            let inside = files.starting_with(&chart.join(""));
            owned.extend(
                inside
                    .filter(|file| is_part_of(chart, file))
                    .map(Path::as_os_str),
            );
        }
        files
            .iter()
            .filter(|file| !owned.contains(file.as_os_str()))
            .collect()
    }

    /// Those of all charts but libraries.
    pub fn releases<'a>(&self, store: &Store<'a>) -> Vec<RootRelease<'a>> {
        let deployable = self
            .folders
            .iter()
            .filter(|chart| !is_library(store, chart));
        let charts: Vec<(&Path, ValuesFiles)> = deployable
            .map(|chart| (chart, ValuesFiles::find(store, chart)))
            .collect();
        let self_named = charts
            .iter()
            .flat_map(|(_, files)| files.self_named(store))
            .collect();
        let mut releases = Vec::new();
        for (chart, files) in &charts {
            releases.extend(releases_of(store, chart, files, &self_named));
        }
        releases
    }
}

fn releases_of<'a>(
    store: &Store<'a>,
    chart: &Path,
    files: &ValuesFiles,
    self_named: &BTreeSet<Text>,
) -> Vec<RootRelease<'a>> {
    let request = store.request;
    let release = |files: Vec<PathBuf>, origin: Origin, entry: Option<&'a HelmUse>| RootRelease {
        chart: chart.to_owned(),
        files,
        origin,
        entry,
    };
    if !request.helm_values.is_empty() {
        return vec![release(request.helm_values.to_vec(), Origin::Asked, None)];
    }
    let entries = || {
        request
            .config
            .helm
            .iter()
            .filter(|entry| entry.chart.value == *chart)
    };
    let mut releases = Vec::new();
    for entry in entries().filter(|entry| !entry.is_only_stand_in()) {
        let files = entry.values.iter().map(|file| file.value.clone()).collect();
        releases.push(release(files, Origin::Asked, Some(entry)));
    }
    if !releases.is_empty() {
        return releases;
    }
    let mut environments: Vec<&Named> = files.environments(self_named).collect();
    // Naming such a file on the command line asks for its environment alone.
    let is_named = |one: &&Named| store.named.contains(&one.file);
    if environments.iter().any(is_named) && !store.workspace.is_linted(chart) {
        environments.retain(is_named);
    }
    for environment in environments {
        let mut values = files.layers(environment, self_named);
        values.push(environment.file.clone());
        releases.push(release(
            values,
            Origin::Environment(environment.name.clone()),
            entries().next(),
        ));
    }
    if releases.is_empty() {
        releases.push(release(Vec::new(), Origin::Defaults, entries().next()));
    }
    releases
}

fn first_step<'p>(chart: &Path, path: &'p Path) -> &'p str {
    let relative = below(chart, path).unwrap_or_default();
    let first = relative
        .split(|&byte| std::path::is_separator(byte.into()))
        .next();
    str::from_utf8(first.unwrap_or_default()).unwrap_or("")
}

/// Whether it is the chart's own, and no manifest by itself.
fn is_part_of(chart: &Path, path: &Path) -> bool {
    let first = first_step(chart, path);
    ["templates", "charts", "crds", CHART_FILE].contains(&first) || first.starts_with("values")
}

/// The same, or where the values of an environment may be.
fn stands_for(chart: &Path, path: &Path) -> bool {
    let first = first_step(chart, path);
    is_part_of(chart, path)
        || FOLDERS.contains(&first)
        || environment_in_name(Path::new(first)).is_some()
}

fn is_library(store: &Store, chart: &Path) -> bool {
    let file = chart.join(CHART_FILE);
    !store.workspace.is_link(&file)
        && store
            .tree(&file)
            .is_ok_and(|metadata| metadata.str_at(&["type"]) == Some("library"))
}
