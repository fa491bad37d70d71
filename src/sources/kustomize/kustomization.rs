//! One kustomization file, with its paths resolved and its patches parsed.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::target::Target;
use super::{file_in, unknowns};
use crate::files::repository_of;
use crate::sources::manifest::{has_directives, mentions_scheduling};
use crate::sources::store::Store;
use crate::text::{File, Span, phrase};
use crate::yaml::{self, Error, Node};

#[derive(Clone, Debug)]
pub enum Include {
    File(PathBuf),
    /// Its kustomization file, and the line that names it.
    Base(PathBuf, Span),
    /// Why it cannot be read.
    Gap(String),
}

pub struct Patch {
    pub documents: Vec<Node>,
    pub target: Option<Target>,
    pub may_rename: bool,
    /// `patchesJson6902` runs after the labels and names are set.
    pub is_late: bool,
    /// It may give scheduling fields to a custom resource that has none.
    pub may_schedule_others: bool,
    pub span: Span,
}

pub struct Kustomization {
    pub file: PathBuf,
    pub root: Node,
    pub resources: Vec<Include>,
    pub components: Vec<Include>,
    pub patches: Vec<Patch>,
    /// The files that it uses as anything but resources.
    pub inputs: Vec<PathBuf>,
    pub errors: Vec<Error>,
    /// Why objects may be missing.
    pub gaps: Vec<String>,
    /// Why the objects that are there may be wrong.
    pub lost_changes: Vec<String>,
    /// A feature that only kustomize itself can apply, and that could matter.
    pub unknown: Option<String>,
    /// Everything that it names is a file of the repository, so kustomize would fetch nothing.
    pub is_local: bool,
}

impl Kustomization {
    pub fn load(store: &Store, file: &Path) -> Arc<Kustomization> {
        store.kustomizations.get(file, || {
            let nothing = Node::map([], &Span::whole(&File::rendered(store.show(file), "")));
            let read = |root: Node| Kustomization::read(store, file, root);
            if file.is_symlink() && store.request.workspace.resolve(file).is_err() {
                return Kustomization {
                    gaps: vec![format!("{} is outside the repository", store.show(file))],
                    is_local: false,
                    ..read(nothing)
                };
            }
            match &*store.trees(file) {
                Ok(roots) => read(roots.first().cloned().unwrap_or(nothing)),
                Err(error) if has_directives(&error.span.file.text) => Kustomization {
                    gaps: vec![format!("{} is a template", store.show(file))],
                    is_local: false,
                    ..read(nothing)
                },
                Err(error) => Kustomization {
                    errors: vec![error.clone()],
                    is_local: false,
                    ..read(nothing)
                },
            }
        })
    }

    /// Paths in `root` are relative to the folder of `file`.
    pub fn read(store: &Store, file: &Path, root: Node) -> Kustomization {
        let (resources, components, patches, inputs, errors, gaps, lost_changes) =
            Default::default();
        let mut own = Kustomization {
            file: file.to_owned(),
            root: root.clone(),
            resources,
            components,
            patches,
            inputs,
            errors,
            gaps,
            lost_changes,
            unknown: None,
            is_local: true,
        };
        own.resources = ["resources", "bases"]
            .iter()
            .flat_map(|key| root.items_at(&[key]))
            .map(|item| own.include(store, item))
            .collect();
        own.components = root
            .items_at(&["components"])
            .iter()
            .map(|item| own.include(store, item))
            .collect();
        for key in ["patchesStrategicMerge", "patches", "patchesJson6902"] {
            root.items_at(&[key])
                .iter()
                .for_each(|item| own.add_patch(store, item, key == "patchesJson6902"));
        }
        unknowns::survey(store, &mut own);
        own
    }

    pub fn is_component(&self) -> bool {
        self.root.str_at(&["kind"]) == Some("Component")
    }

    pub fn includes(&self) -> impl Iterator<Item = &Include> {
        self.resources.iter().chain(&self.components)
    }

    /// Outside a repository there is no telling where the project ends, so kustomize's own rule holds:
    /// a base may be anywhere, and a file must be below its kustomization.
    pub fn resolve(&mut self, store: &Store, written: &Node) -> Result<PathBuf, String> {
        let (text, folder) = (
            written.scalar_text().unwrap_or_default(),
            self.file.parent().unwrap_or(&self.file),
        );
        let (workspace, path) = (store.request.workspace, folder.join(&*text));
        let is_remote = text.contains("://")
            || text.contains("?ref=")
            || text.starts_with("git@")
            || text.starts_with("git::")
            || text.starts_with("github.com");
        let resolved = if is_remote {
            Err("is remote")
        } else {
            workspace.resolve_from(folder, Path::new(&*text))
        }
        .or_else(|problem| {
            let is_allowed = |real: &PathBuf| {
                real.starts_with(folder)
                    || !path.is_symlink()
                        && Path::new(&*text).is_relative()
                        && file_in(real).is_some()
            };
            path.canonicalize()
                .ok()
                .filter(|real| !is_remote && repository_of(folder).is_none() && is_allowed(real))
                .ok_or(problem)
        });
        self.is_local &= resolved.is_ok();
        resolved.map_err(|problem| match is_remote {
            // The URL is not shown, since it may carry a token.
            true => "remote resources are not fetched".to_owned(),
            false => format!(
                "{} {problem} ({}:{})",
                phrase::clip(&text),
                written.span.file.path,
                written.span.line()
            ),
        })
    }

    fn include(&mut self, store: &Store, item: &Node) -> Include {
        match self.resolve(store, item) {
            Ok(path) if !path.is_dir() => Include::File(path),
            Ok(folder) => file_in(&folder).map_or_else(
                || Include::Gap(format!("{} has no kustomization", store.show(&folder))),
                |file| Include::Base(file, item.span.clone()),
            ),
            Err(gap) => Include::Gap(gap),
        }
    }

    /// The documents of a file that `written` names, or of the text itself if it has lines or braces.
    pub fn documents(
        &mut self,
        store: &Store,
        written: &Node,
        is_inline: bool,
    ) -> Option<Vec<Node>> {
        let parsed = if is_inline
            || written
                .as_str()
                .is_some_and(|text| text.contains(['\n', '{']))
        {
            yaml::embedded(written)
        } else {
            let path = self
                .resolve(store, written)
                .map_err(|gap| self.lost_changes.push(gap))
                .ok()?;
            self.inputs.push(path.clone());
            (*store.trees(&path)).clone()
        };
        let error = match parsed {
            Ok(documents) => return Some(documents),
            Err(error) => error,
        };
        self.is_local = false;
        self.lost_changes
            .push(format!("{} cannot be read", error.span.file.path));
        self.errors
            .extend((!has_directives(&error.span.file.text)).then_some(error));
        None
    }

    fn add_patch(&mut self, store: &Store, item: &Node, is_late: bool) {
        let Some(written) = item
            .get("patch")
            .or(item.get("path"))
            .or(item.is_scalar().then_some(item))
        else {
            return;
        };
        // Older Flux objects hold the patch itself, not its text.
        let documents = if written.is_scalar() {
            self.documents(store, written, item.get("patch").is_some())
        } else {
            Some(vec![written.clone()])
        };
        match item.get("target").map(Target::read).transpose() {
            Ok(target) => self.patches.extend(documents.map(|documents| {
                let may_rename = item
                    .at(&["options", "allowNameChange"])
                    .is_some_and(Node::is_true);
                let may_schedule_others = documents.iter().any(|document| {
                    let kind = item
                        .get("target")
                        .unwrap_or(document)
                        .str_at(&["kind"])
                        .unwrap_or("");
                    !["Deployment", "StatefulSet", "DaemonSet"].contains(&kind)
                        && mentions_scheduling(document.span.text())
                });
                Patch {
                    documents,
                    target,
                    may_rename,
                    is_late,
                    may_schedule_others,
                    span: item.span.first_line(),
                }
            })),
            Err(()) => {
                self.unknown = Some(format!(
                    "the patch target at {} is not understood",
                    item.span
                ))
            }
        }
    }
}
