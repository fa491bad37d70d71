//! Flux and Argo CD objects, read for what they deploy from this repository, where, and together with what.

mod argo;
mod flux;
mod substitute;

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::draft::Draft;
use super::helm::{CHART_FILE, Release};
use super::kustomize::{self, Build, Include, Kustomization};
use super::store::Store;
use super::walk;
use crate::files::Paths;
use crate::model::api_group;
use crate::text::Span;
use crate::yaml::Node;

const MOST_NESTED: usize = 8;
const MOST_TARGETS: usize = 5000;

pub fn is_declaration(group: &str, kind: &str) -> bool {
    matches!(
        (group, kind),
        ("kustomize.toolkit.fluxcd.io", "Kustomization")
            | ("helm.toolkit.fluxcd.io", "HelmRelease")
            | ("argoproj.io", "Application")
    )
}

/// A folder of this repository, with what is applied on top of it.
struct Folder {
    path: PathBuf,
    /// In the form of a kustomization.
    changes: Node,
    /// For objects that name no namespace.
    default_namespace: Option<Node>,
    variables: Option<Node>,
    is_recursive: bool,
}

enum Target {
    Folder(Folder),
    Chart(Release),
    RemoteChart,
}

#[derive(Default)]
pub struct Deployments {
    pub drafts: Vec<Draft>,
    pub releases: Vec<Release>,
    pub values_only: usize,
}

/// One target of one declaration, with the declarations that led to it.
struct Link {
    target: Target,
    chain: Vec<Node>,
}

pub fn deploy(store: &Store, drafts: &[Draft]) -> Deployments {
    let mut level: Vec<Link> = drafts
        .iter()
        .flat_map(|draft| links(store, draft, &[]))
        .collect();
    // What another declaration deploys is taken as that one leaves it, not as it is written.
    let reach = |link: &Link| {
        if let Target::Folder(folder) = &link.target {
            files_of(store, folder)
        } else {
            Paths::default()
        }
    };
    let mut deployers: BTreeMap<OsString, Vec<Span>> = BTreeMap::new();
    for (files, link) in level
        .par_iter()
        .map(reach)
        .collect::<Vec<Paths>>()
        .into_iter()
        .zip(&level)
    {
        files.iter().for_each(|file| {
            deployers
                .entry(file.into())
                .or_default()
                .push(link.chain[0].span.clone())
        });
    }
    level.retain(|link| {
        link.chain[0]
            .span
            .file
            .disk_path()
            .and_then(|file| deployers.get(file.as_os_str()))
            .is_none_or(|all| all.iter().all(|other| *other == link.chain[0].span))
    });

    let (mut deployments, mut remote) = (Deployments::default(), BTreeSet::new());
    for _ in 0..MOST_NESTED {
        let mut folders: Vec<(Folder, Vec<Node>)> = Vec::new();
        for Link { target, chain } in level.into_iter().take(MOST_TARGETS) {
            match target {
                Target::Folder(folder) => folders.push((folder, chain)),
                Target::Chart(release) => deployments.releases.push(Release {
                    deployed_by: chain,
                    ..release
                }),
                Target::RemoteChart => {
                    remote.extend(chain.last().map(|object| object.span.to_string()))
                }
            }
        }
        let built: Vec<Draft> = folders
            .par_iter()
            .map(|(folder, chain)| evaluate(store, folder, chain))
            .collect();
        level = built
            .iter()
            .zip(&folders)
            .flat_map(|(draft, (_, chain))| links(store, draft, chain))
            .collect();
        deployments.drafts.extend(built);
    }
    Deployments {
        values_only: remote.len(),
        ..deployments
    }
}

fn links(store: &Store, draft: &Draft, chain: &[Node]) -> Vec<Link> {
    let declared = draft
        .objects
        .iter()
        .map(|object| &object.node)
        .filter(|node| is_declaration(api_group(node), node.str_at(&["kind"]).unwrap_or("")));
    let with_targets = declared
        .filter(|node| !chain.iter().any(|outer| outer.span == node.span))
        .flat_map(|node| {
            let targets = match node.str_at(&["kind"]) {
                Some("Application") => argo::targets(store, node),
                Some("HelmRelease") => flux::release(store, node).into_iter().collect(),
                _ => flux::folder(store, node).into_iter().collect(),
            };
            targets.into_iter().map(|target| Link {
                target,
                chain: [chain, std::slice::from_ref(node)].concat(),
            })
        });
    with_targets.collect()
}

/// Paths start at the repository's root. Without a repository, that is whichever folder above the declaration has the path.
fn locate(store: &Store, declaration: &Node, path: &str) -> Option<PathBuf> {
    let (workspace, file) = (store.request.workspace, declaration.span.file.disk_path()?);
    let bound = workspace.bound_of(file)?;
    let mut starts: Vec<&Path> = file
        .ancestors()
        .skip(1)
        .take_while(|folder| folder.starts_with(bound))
        .collect();
    starts.drain(
        ..if bound.join(".git").exists() {
            starts.len().saturating_sub(1)
        } else {
            0
        },
    );
    starts
        .iter()
        .rev()
        .find_map(|start| {
            workspace
                .resolve(&start.join(path.trim_start_matches('/')))
                .ok()
        })
        .filter(|real| !store.request.is_excluded(real))
}

/// The local chart that the configuration gives for a chart's name.
fn mapped_chart(store: &Store, name: &str) -> Option<Release> {
    let name = name.rsplit('/').next()?;
    let mut entries = store.request.config.helm.iter();
    let entry = entries.find(|entry| {
        entry
            .remote
            .as_deref()
            .or(entry.chart.file_name().and_then(|own| own.to_str()))
            == Some(name)
    })?;
    Some(Release {
        chart: entry.chart.value.clone(),
        ..Release::default()
    })
}

/// What a folder without a kustomization contributes.
fn includes(store: &Store, folder: &Folder, span: &Span) -> Vec<Include> {
    let found = walk::walk(&store.request, std::slice::from_ref(&folder.path)).files;
    let bases: BTreeSet<&Path> = found
        .iter()
        .filter(|file| kustomize::is_kustomization(file) || file.ends_with(CHART_FILE))
        .filter_map(|file| file.parent())
        .collect();
    let include = |file: &Path| {
        let depth = file
            .ancestors()
            .skip(1)
            .filter(|above| bases.contains(above))
            .count();
        match kustomize::is_kustomization(file) {
            true => (depth == 1).then(|| Include::Base(file.to_owned(), span.clone())),
            false => (depth == 0).then(|| Include::File(file.to_owned())),
        }
    };
    found
        .iter()
        .filter(|file| folder.is_recursive || file.parent() == Some(&folder.path))
        .filter_map(include)
        .collect()
}

fn files_of(store: &Store, folder: &Folder) -> Paths {
    let (mut reached, span) = (Paths::default(), &folder.changes.span);
    for include in kustomize::file_in(&folder.path).map_or_else(
        || includes(store, folder, span),
        |file| vec![Include::Base(file, span.clone())],
    ) {
        match include {
            Include::Base(file, _) => kustomize::closure(store, &file, &mut reached),
            Include::File(file) => _ = reached.insert(&file),
            Include::Gap(_) => {}
        }
    }
    reached
}

fn evaluate(store: &Store, folder: &Folder, chain: &[Node]) -> Draft {
    let anchor = folder.path.join("(deployed)");
    let outer = Kustomization::read(store, &anchor, folder.changes.clone());
    let mut draft = match kustomize::file_in(&folder.path) {
        Some(file) => kustomize::draft(store, &file, Some(&outer)),
        None => {
            let found = includes(store, folder, &folder.changes.span);
            let build = Build::run(store, |build| {
                found.iter().for_each(|include| build.add(include));
                build.include(&outer);
            });
            kustomize::finish(build, &anchor)
        }
    };
    for node in draft.objects.iter_mut().map(|object| &mut object.node) {
        if let Some(namespace) = folder
            .default_namespace
            .as_ref()
            .filter(|_| node.at(&["metadata", "namespace"]).is_none())
        {
            node.set_at(&["metadata", "namespace"], namespace.clone());
        }
        folder
            .variables
            .iter()
            .for_each(|post_build| substitute::apply(node, post_build));
    }
    draft.source.deployed_by = chain.to_vec();
    draft
}
