//! Asks the user's kustomize for a root that uses more than is evaluated in-process.

use std::path::Path;

use super::target::Resource;
use super::{Build, Kustomization, is_kustomization, unknowns};
use crate::program;
use crate::sources::manifest::Manifest;
use crate::text::{File, Origin, Span};

/// Replaces the resources of `build` with kustomize's, or adds to its gap why that could not be done.
pub fn complete(build: &mut Build, file: &Path) {
    let manifest = match render(build, file) {
        Ok(manifest) => manifest,
        Err(reason) => {
            return build
                .unknown
                .iter_mut()
                .for_each(|feature| feature.push_str(&format!(", and {reason}")));
        }
    };
    let fallback = feature_line(build, file);
    let mut known = std::mem::take(&mut build.resources);
    for mut resource in manifest.objects.into_iter().map(Resource::new) {
        let name = resource.name();
        let likeness = |other: &Resource| {
            let theirs = other.name();
            (other.kind() == resource.kind() && name.name.contains(&*theirs.name))
                .then(|| (theirs.name.len(), theirs.namespace == name.namespace))
        };
        let twin = (0..known.len())
            .filter_map(|at| Some((likeness(&known[at])?, std::cmp::Reverse(at))))
            .max()
            .map(|(_, at)| known.remove(at.0));
        resource.object.node.move_to(&fallback);
        twin.into_iter()
            .for_each(|twin| resource.object.node.adopt_places(&twin.object.node));
        build.resources.push(resource);
    }
    build.unknown = None;
    build.gaps.clear();
}

fn render(build: &Build, file: &Path) -> Result<Manifest, String> {
    let store = build.store;
    let mut kustomizations = build
        .used
        .iter()
        .filter(|path| is_kustomization(path))
        .map(|path| Kustomization::load(store, path));
    if !build.errors.is_empty()
        || !kustomizations.all(|own| unknowns::names_only_local_files(store, &own))
    {
        return Err(
            "kustomize is not run on a root with remote, missing or plugin parts".to_owned(),
        );
    }
    let programs = [("kustomize", "build"), ("kubectl", "kustomize")];
    let (program, verb) = programs
        .iter()
        .find_map(|(name, verb)| Some((program::find(name)?, verb)))
        .ok_or("neither kustomize nor kubectl is installed")?;
    let empty = tempfile::tempdir().map_err(|error| error.to_string())?;
    let folder = file.parent().unwrap_or(file);
    let output = program::run(
        program::command(&program, empty.path())
            .arg(verb)
            .arg(folder),
    );
    let bytes = output.map_err(|failure| {
        format!(
            "kustomize failed: {}",
            failure
                .reason()
                .replace(&*folder.to_string_lossy(), &store.show(folder))
        )
    })?;
    Ok(Manifest::read(
        &File::decode(store.show(file), bytes, Origin::Rendered),
        &store.request.config.kinds,
        false,
    ))
}

/// Where to point for a value that only kustomize knows. It is rendered, so that no fix edits it.
fn feature_line(build: &Build, file: &Path) -> Span {
    let all = std::iter::once(file).chain(build.used.iter().filter(|path| is_kustomization(path)));
    let features = [
        "replacements",
        "transformers",
        "vars",
        "generators",
        "configurations",
    ];
    let line = |path: &Path| {
        features.iter().find_map(|key| {
            Kustomization::load(build.store, path)
                .root
                .entry(key)
                .map(|entry| entry.key.span.clone())
        })
    };
    let span = all.into_iter().find_map(line).unwrap_or_else(|| {
        Kustomization::load(build.store, file)
            .root
            .span
            .first_line()
    });
    Span::new(
        &File::rendered(&span.file.path, &span.file.text),
        span.range(),
    )
}
