//! Accumulates a root's resources, and applies each kustomization's changes in kustomize's order.

use std::path::{Path, PathBuf};

use super::kustomization::{Include, Kustomization, Patch};
use super::target::Resource;
use super::{json_patch, labels, merge, names, unknowns};
use crate::files::Paths;
use crate::limits;
use crate::model::OperatorObject;
use crate::sources::store::Store;
use crate::text::Span;
use crate::yaml::{Error, Node};

pub struct Build<'a> {
    pub store: &'a Store<'a>,
    pub resources: Vec<Resource>,
    pub errors: Vec<Error>,
    pub gaps: Vec<String>,
    /// The first feature that only kustomize itself can apply.
    pub unknown: Option<String>,
    pub used: Paths,
    pub operators: Vec<OperatorObject>,
    /// Custom resources without scheduling fields are among the resources.
    has_deferred: bool,
    /// A patch was met that needs them to be.
    needs_deferred: bool,
    /// The kustomizations under way, outermost first.
    stack: Vec<PathBuf>,
    variables: Vec<String>,
    work: usize,
}

impl<'a> Build<'a> {
    /// Runs `steps` on an empty build. Most custom resources are not parsed, unless a patch turns out to need them.
    pub fn run(store: &'a Store<'a>, steps: impl Fn(&mut Build<'a>)) -> Build<'a> {
        let attempt = |has_deferred: bool| {
            let (
                resources,
                errors,
                gaps,
                unknown,
                used,
                operators,
                needs_deferred,
                stack,
                variables,
                work,
            ) = Default::default();
            let mut build = Build {
                store,
                resources,
                errors,
                gaps,
                unknown,
                used,
                operators,
                has_deferred,
                needs_deferred,
                stack,
                variables,
                work,
            };
            steps(&mut build);
            build
        };
        Some(attempt(false))
            .filter(|build| !build.needs_deferred || build.operators.is_empty())
            .unwrap_or_else(|| attempt(true))
    }

    /// Adds the resources of `own` to those at hand, and changes them all, as a component does.
    pub fn include(&mut self, own: &Kustomization) {
        self.stack.push(own.file.clone());
        self.used.insert(&own.file);
        self.used.extend(&own.inputs);
        self.errors.extend_from_slice(&own.errors);
        self.gaps.extend_from_slice(&own.gaps);
        own.resources.iter().for_each(|include| self.add(include));
        for component in &own.components {
            match component {
                Include::Base(file, named_at) => self.descend(file, named_at),
                Include::Gap(gap) => self.lose_changes(gap.clone()),
                Include::File(path) => {
                    self.lose_changes(format!("{} is no component", self.store.show(path)))
                }
            }
        }
        self.transform(own);
        self.stack.pop();
        let is_variable = |text: &str| {
            text.contains("$(")
                && self
                    .variables
                    .iter()
                    .any(|reference| text.contains(reference))
        };
        let is_used =
            |resource: &Resource| unknowns::reads_string(&resource.object.node, &is_variable);
        if self.stack.is_empty() && !self.variables.is_empty() && self.resources.iter().any(is_used)
        {
            self.unknown
                .get_or_insert("`vars` sets a field that afflint reads".to_owned());
        }
    }

    pub fn add(&mut self, include: &Include) {
        match include {
            Include::File(path) => self.add_file(path),
            Include::Base(file, named_at) => {
                let earlier = std::mem::take(&mut self.resources);
                self.descend(file, named_at);
                let added = std::mem::replace(&mut self.resources, earlier);
                self.resources.extend(added);
            }
            Include::Gap(gap) => self.gaps.push(gap.clone()),
        }
    }

    fn add_file(&mut self, path: &Path) {
        self.used.insert(path);
        let loaded = self.store.manifest(path);
        let manifest = match &*loaded {
            Ok(manifest) => manifest,
            Err(reason) => {
                return self
                    .gaps
                    .push(format!("{}: {reason}", self.store.show(path)));
            }
        };
        self.work += manifest.objects.len() + manifest.deferred.len() + manifest.errors.len() + 1;
        if self.work > limits::KUSTOMIZE_FAN_OUT {
            let first = manifest
                .objects
                .first()
                .map(|object| object.node.span.clone());
            return first.into_iter().for_each(|span| self.refuse_size(&span));
        }
        self.errors.extend_from_slice(&manifest.errors);
        self.gaps.extend(
            manifest
                .is_template
                .then(|| format!("{} is a template", self.store.show(path))),
        );
        self.operators.extend(
            manifest
                .deferred
                .iter()
                .map(|(operator, _)| operator.clone()),
        );
        let deferred = if self.has_deferred {
            manifest.deferred_objects()
        } else {
            &[]
        };
        self.resources.extend(
            manifest
                .objects
                .iter()
                .chain(deferred)
                .cloned()
                .map(Resource::new),
        );
    }

    fn descend(&mut self, file: &Path, named_at: &Span) {
        self.work += 1;
        let shown = || self.store.show(file.parent().unwrap_or(file));
        if self.work > limits::KUSTOMIZE_FAN_OUT {
            self.refuse_size(named_at);
        } else if self.stack.iter().any(|outer| outer.as_os_str() == file) {
            self.errors.push(
                Error::new(
                    named_at,
                    format!("the kustomization in {} includes itself: a cycle", shown()),
                )
                .help("take this line out of the cycle"),
            );
        } else if self.stack.len() >= limits::KUSTOMIZE_DEPTH {
            self.errors.push(Error::new(
                named_at,
                format!(
                    "kustomizations nest deeper than the limit of {}",
                    limits::KUSTOMIZE_DEPTH
                ),
            ));
        } else {
            self.include(&Kustomization::load(self.store, file));
        }
    }

    fn refuse_size(&mut self, span: &Span) {
        let message = format!(
            "this Kustomize root has more than the limit of {} objects and includes",
            limits::KUSTOMIZE_FAN_OUT
        );
        if self
            .errors
            .last()
            .is_none_or(|last| last.message != message)
        {
            self.errors.push(Error::new(span, message));
        }
        self.resources.clear();
    }

    fn lose_changes(&mut self, gap: String) {
        self.gaps.push(gap);
        self.resources
            .iter_mut()
            .for_each(|resource| resource.object.is_partial = true);
    }

    fn transform(&mut self, own: &Kustomization) {
        if self.work > limits::KUSTOMIZE_FAN_OUT {
            return self.resources.clear();
        }
        let root = &own.root;
        own.patches
            .iter()
            .filter(|patch| !patch.is_late)
            .for_each(|patch| self.patch(patch));
        names::set_namespace(&mut self.resources, root);
        names::add_affixes(&mut self.resources, root);
        labels::apply(&mut self.resources, root);
        own.patches
            .iter()
            .filter(|patch| patch.is_late)
            .for_each(|patch| self.patch(patch));
        names::set_replicas(&mut self.resources, root);
        names::follow_renames(&mut self.resources);
        own.lost_changes
            .iter()
            .for_each(|gap| self.lose_changes(gap.clone()));
        self.variables.extend(
            root.items_at(&["vars"])
                .iter()
                .filter_map(|variable| Some(format!("$({})", variable.str_at(&["name"])?))),
        );
        if let Some(feature) = &own.unknown {
            self.unknown.get_or_insert(feature.clone());
            self.resources
                .iter_mut()
                .for_each(|resource| resource.object.is_partial = true);
        }
    }

    fn patch(&mut self, patch: &Patch) {
        self.needs_deferred |= patch.may_schedule_others;
        for document in &patch.documents {
            let mut failed = false;
            self.resources.retain_mut(|resource| {
                if !patch.target.as_ref().map_or_else(
                    || resource.is_named_by(document),
                    |target| target.matches(resource),
                ) {
                    return true;
                }
                let before = resource.name();
                let patched: Option<Node> = match document.is_list() {
                    true => json_patch::apply(&resource.object.node, document.items()),
                    false if document.str_at(&["$patch"]) == Some("delete") => return false,
                    false => Some(merge::apply(
                        &resource.object.node,
                        document,
                        patch.may_rename,
                    )),
                };
                match patched {
                    Some(node) => resource.object.node = node,
                    None => (resource.object.is_partial, failed) = (true, true),
                }
                resource.remember(before);
                true
            });
            self.gaps
                .extend(failed.then(|| format!("the patch at {} does not apply", patch.span)));
        }
    }
}
