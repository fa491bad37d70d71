//! Decides what each file is part of, and evaluates every source.

use std::path::Path;

use rayon::prelude::*;

use super::draft::Draft;
use super::manifest::Manifest;
use super::store::Store;
use super::{Gathered, Request, gitops, helm, kustomize, walk};
use crate::files::Paths;
use crate::files::workspace;
use crate::limits;
use crate::text::{File, Origin, Span};
use crate::yaml::Error;

const STANDARD_INPUT: &str = "<stdin>";

/// An error means that the run cannot go on.
pub fn gather(request: Request) -> Result<Gathered, String> {
    let store = &Store::new(request);
    let walk = walk::walk(&request, &request.workspace.paths);
    let charts = helm::Charts::find(store, &walk.files);
    let renderer = helm::Renderer::new(store)?;
    let files: Vec<&Path> = walk.files.iter().collect();
    let (kustomizations, others): (Vec<&Path>, Vec<&Path>) = files
        .par_iter()
        .filter(|path| !charts.owns(path))
        .partition(|path| kustomize::is_kustomization(path));

    let (roots, mut drafts, plain) = std::thread::scope(|scope| {
        if !charts.is_empty() {
            scope.spawn(|| renderer.version().is_ok());
        }
        let roots = kustomize::Roots::find(store, &kustomizations);
        let unclaimed = others
            .par_iter()
            .with_max_len(8)
            .filter(|path| !roots.patches.contains(path));
        let plain: Vec<Draft> = unclaimed.map(|path| Draft::of_file(store, path)).collect();
        let drafts: Vec<Draft> = roots
            .files
            .par_iter()
            .with_max_len(1)
            .map(|file| kustomize::draft(store, file, None))
            .collect();
        (roots, drafts, plain)
    });
    let mut used: Paths = drafts.iter().flat_map(|draft| draft.used.iter()).collect();
    let mut loose: Vec<Draft> = plain
        .into_iter()
        .filter(|draft| !used.contains(&draft.source.anchor))
        .collect();
    let mut skipped = [walk.skipped, roots.unused_patches(store, &drafts)].concat();
    drafts.append(&mut loose);
    drafts.extend(
        request
            .standard_input
            .map(|bytes| of_standard_input(store, bytes)),
    );

    let deployments = gitops::deploy(store, &drafts);
    used = deployments
        .drafts
        .iter()
        .flat_map(|draft| draft.used.iter())
        .collect();
    drafts.retain(|draft| !used.contains(draft.source.anchor.as_path()));
    skipped.retain(|skipped| {
        !used.contains(request.workspace.cwd.join(&skipped.path).as_path()) || skipped.is_gap
    });
    drafts.extend(deployments.drafts);

    let releases: Vec<helm::Release> = charts
        .releases(store)
        .into_iter()
        .chain(deployments.releases)
        .collect();
    let rendered = renderer.render_all(&releases);
    // The values of a release that was rendered have been checked in their place.
    let declared: Vec<&Span> = releases
        .iter()
        .zip(&rendered)
        .filter(|(_, draft)| draft.skipped.is_empty())
        .filter_map(|(release, _)| Some(&release.deployed_by.last()?.span))
        .collect();
    drafts
        .iter_mut()
        .filter(|_| !declared.is_empty())
        .for_each(|draft| {
            draft
                .objects
                .retain(|object| !declared.contains(&&object.node.span))
        });
    drafts.extend(rendered);

    let mut gathered = Gathered {
        skipped,
        files: files.len() + usize::from(request.standard_input.is_some()),
        values_only: deployments.values_only,
        ..Gathered::default()
    };
    let finish = |draft: Draft| {
        let mut finished = draft.finish(store);
        // Only the fix for a nodeSelector asks, and the answer costs system calls.
        for source in finished.sources.iter_mut().filter(|source| {
            source
                .contents
                .workloads
                .iter()
                .any(|workload| workload.scheduling.required_nodes.is_some())
        }) {
            source.may_have_unseen_overlays = may_have_unseen_overlays(store, &source.anchor);
        }
        finished
    };
    drafts
        .into_par_iter()
        .with_max_len(4)
        .map(finish)
        .collect::<Vec<Gathered>>()
        .into_iter()
        .for_each(|part| gathered.absorb(part));
    gathered
        .sources
        .sort_by(|a, b| (a.anchor.as_os_str(), &a.name).cmp(&(b.anchor.as_os_str(), &b.name)));
    gathered.commented = store
        .commented
        .all()
        .iter()
        .map(|file| (**file).clone())
        .collect();
    gathered.files_read = store.contents();
    Ok(gathered)
}

fn may_have_unseen_overlays(store: &Store, anchor: &Path) -> bool {
    let workspace = store.request.workspace;
    let is_base = || {
        kustomize::is_kustomization(anchor)
            || anchor.parent().and_then(kustomize::file_in).is_some()
    };
    let is_whole = |bound: &Path| {
        workspace.is_linted(bound)
            && (bound.join(".git").exists() || kustomize::file_in(bound).is_none())
    };
    !workspace.bound_of(anchor).is_some_and(is_whole) && is_base()
}

fn of_standard_input(store: &Store, bytes: &[u8]) -> Draft {
    let mut draft = Draft::default();
    draft.source.anchor = store.request.workspace.cwd.join(STANDARD_INPUT);
    if bytes.len() as u64 > limits::FILE_BYTES {
        let reason = workspace::too_large(limits::FILE_BYTES);
        draft.errors.push(Error::new(
            &Span::whole(&File::rendered(STANDARD_INPUT, "")),
            format!("cannot read the input: {reason}"),
        ));
        return draft;
    }
    let file = File::decode(
        STANDARD_INPUT.to_owned(),
        bytes.to_vec(),
        Origin::StandardInput,
    );
    for part in helm::split_by_source(store, &file, &|source| helm::find_template(store, source)) {
        store.note_comments(&draft.source.anchor.join(&part.path), &part);
        draft.add(
            &Manifest::read(&part, &store.request.config.kinds, true),
            STANDARD_INPUT,
        );
    }
    draft
}
