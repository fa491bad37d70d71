//! Accumulates a root's resources, and applies each kustomization's changes in kustomize's order.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use super::by_name::ByName;
use super::kustomization::{Include, Kustomization, Kustomize};
use super::patch::{Outcome, Patch};
use super::resource::Resource;
use super::unknowns::Unknown;
use super::{
    charts, generators, labels, leftovers, names, other_kinds, references, scalars, unseen,
};
use crate::files::IgnoreRules;
use crate::limits;
use crate::model::{Form, builtin_api_version};
use crate::sources::common::file_names::folder_of;
use crate::sources::common::harmless::find_where_it_matters;
use crate::sources::common::manifest::Object;
use crate::sources::common::output::{Asked, Gap, Output};
use crate::sources::common::remote;
use crate::text::Span;
use crate::yaml::{Error, Node};

/// What a build takes in. Most objects cannot matter, and are not parsed unless they turn out to.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Extras {
    /// Custom resources without scheduling fields.
    pub custom_resources: bool,
    /// What Flux and Argo CD look up.
    pub settings: bool,
}

pub struct Build<'a> {
    pub kustomize: &'a Kustomize<'a>,
    pub resources: Vec<Resource>,
    /// All but the resources. Its objects are the patches that found no target.
    pub output: Output,
    /// The first feature that only kustomize itself can apply.
    pub unknown: Option<Unknown>,
    /// A patch was met that may give scheduling fields to a custom resource.
    pub needs_custom_resources: bool,
    /// Run on each base that needs kustomize itself, where the root as a whole cannot be given to it.
    pub complete_base: Option<fn(&mut Build, &Kustomization)>,
    pub extras: Extras,
    /// The files that the deploying tool does not see.
    hidden: &'a IgnoreRules,
    /// The kustomizations under way, outermost first.
    stack: Vec<PathBuf>,
    /// The entries of `vars` so far.
    variables: Vec<Node>,
    /// The root is a component, which has its objects only from the overlay that uses it.
    is_of_component: bool,
    /// Objects and includes so far.
    work: usize,
}

impl<'a> Build<'a> {
    pub fn new(kustomize: &'a Kustomize<'a>, extras: Extras, hidden: &'a IgnoreRules) -> Build<'a> {
        Build {
            kustomize,
            resources: Vec::new(),
            output: Output::default(),
            unknown: None,
            needs_custom_resources: false,
            complete_base: None,
            extras,
            hidden,
            stack: Vec::new(),
            variables: Vec::new(),
            is_of_component: false,
            work: 0,
        }
    }

    /// Adds the resources of `own` to those at hand, and changes them all, as a component does.
    pub fn include(&mut self, own: &Kustomization) {
        self.is_of_component |=
            self.stack.is_empty() && own.root.str_at(&["kind"]) == Some("Component");
        self.stack.push(own.file.clone());
        self.output.used.insert(&own.file);
        self.output.used.extend(&own.inputs);
        self.output.errors.extend_from_slice(&own.errors);
        self.output.gaps.extend_from_slice(&own.gaps);
        for include in &own.resources {
            let first_new = self.resources.len();
            self.add(include);
            self.note_download(own, include, first_new);
        }
        self.check_duplicates();
        for entry in &own.charts {
            self.add_chart(own, entry);
        }
        if self.extras.settings || self.sees_whole_templates() {
            let (store, may_lack_bases) = (self.kustomize.store, self.may_have_unseen_objects());
            generators::generate(
                store,
                own,
                &mut self.resources,
                &mut self.output,
                may_lack_bases,
            );
        }
        for component in &own.components {
            match component {
                Include::Base(file, named_at) => self.descend(file, named_at),
                Include::Gap(gap) => self.lose_changes(Gap {
                    made_from: None,
                    ..gap.clone()
                }),
                Include::File(path) => {
                    self.lose_changes(Gap::new(format!("{} is no component", self.show(path))))
                }
            }
            self.note_download(own, component, 0);
        }
        self.transform(own);
        unseen::note_changes(own, &mut self.output.gaps);
        self.stack.pop();
        if self.stack.is_empty() {
            references::follow(
                &mut self.resources,
                self.kustomize.store.request.sees_whole_templates,
            );
            if self.sees_whole_templates() {
                unseen::note_hashes(&self.resources, &mut self.output.gaps);
            }
            self.check_variables();
        }
    }

    /// What was last included is a base, and not the root.
    pub fn is_in_overlay(&self) -> bool {
        !self.stack.is_empty()
    }

    fn sees_whole_templates(&self) -> bool {
        self.kustomize.store.request.sees_whole_templates
    }

    fn show(&self, path: &Path) -> String {
        self.kustomize.store.show(path)
    }

    fn add(&mut self, include: &Include) {
        match include {
            Include::File(path) | Include::Base(path, _) if self.hidden.covers(path) => {
                let reason = format!(
                    "{} is used, but the ignore rules of its source leave it out",
                    self.show(path)
                );
                self.output.gaps.push(Gap::new(reason));
            }
            Include::File(path) => self.add_file(path),
            Include::Base(file, named_at) => self.add_base(file, named_at),
            Include::Gap(gap) => self.output.gaps.push(gap.clone()),
        }
    }

    /// If `include` was fetched, the resources from `first` on rest on its version.
    fn note_download(&mut self, own: &Kustomization, include: &Include, first: usize) {
        let (Include::File(path) | Include::Base(path, _)) = include else {
            return;
        };
        let Some((fetched, named_at)) = own
            .fetched
            .iter()
            .find(|(fetched, _)| path.starts_with(&fetched.folder))
        else {
            return;
        };
        self.output
            .requests
            .push(Asked::new(&fetched.title, named_at));
        for Resource { object, .. } in self.resources.iter_mut().skip(first) {
            object.doubt = object.doubt.take().or(remote::doubt(fetched));
        }
    }

    fn add_chart(&mut self, own: &Kustomization, entry: &Node) {
        let mut rendered = charts::render(self.kustomize, own, entry);
        let whole = rendered
            .objects
            .extract_if(.., |object| object.form == Form::Whole);
        self.resources.extend(whole.map(Resource::new));
        // The root stands for the unit, and not the chart.
        (rendered.trail, rendered.label, rendered.versions) = (Vec::new(), None, Vec::new());
        self.output.absorb(rendered);
    }

    /// A base is built by itself: its changes, and its gaps, concern only its own resources.
    fn add_base(&mut self, file: &Path, named_at: &Span) {
        let mut resources = std::mem::take(&mut self.resources);
        let mut gaps = std::mem::take(&mut self.output.gaps);
        let mut unapplied = std::mem::take(&mut self.output.objects);
        let unknown = self.unknown.take();
        self.descend(file, named_at);
        if let Some(complete) = self.complete_base.filter(|_| self.unknown.is_some()) {
            complete(self, &self.kustomize.load(file));
        }
        resources.append(&mut self.resources);
        gaps.append(&mut self.output.gaps);
        unapplied.append(&mut self.output.objects);
        (self.resources, self.output.gaps, self.output.objects) = (resources, gaps, unapplied);
        self.unknown = unknown.or(self.unknown.take());
    }

    fn add_file(&mut self, path: &Path) {
        let store = self.kustomize.store;
        self.output.used.insert(path);
        let loaded = store.manifest(path);
        let manifest = match &*loaded {
            Ok(manifest) => manifest,
            Err(reason) => {
                return self
                    .output
                    .gaps
                    .push(Gap::new(format!("{}: {reason}", store.show(path))));
            }
        };
        self.work += manifest.objects.len() + manifest.deferred.len() + manifest.errors.len() + 1;
        if self.work > limits::KUSTOMIZE_FAN_OUT {
            let first = manifest.objects.first();
            return self.refuse_size(
                &first.map_or_else(|| store.nowhere(path), |object| object.node.span.clone()),
            );
        }
        let first_new = self.output.objects.len();
        self.output.add(manifest, &store.show(path));
        let mut objects: Vec<Object> = self.output.objects.split_off(first_new);
        if self.extras.custom_resources {
            objects.extend_from_slice(manifest.deferred_objects());
        }
        if !store.request.config.kinds.reads_all
            && (self.sees_whole_templates() || self.extras.settings)
        {
            objects.extend_from_slice(&store.settings(path));
        }
        for mut object in objects {
            scalars::read_as_kustomize(&mut object.node);
            self.resources.push(Resource::new(object));
        }
    }

    fn descend(&mut self, file: &Path, named_at: &Span) {
        self.work += 1;
        if self.work > limits::KUSTOMIZE_FAN_OUT {
            self.refuse_size(named_at);
        } else if self.stack.iter().any(|outer| outer.as_os_str() == file) {
            let message = format!(
                "the kustomization in {} includes itself: a cycle",
                self.show(folder_of(file))
            );
            self.output
                .errors
                .push(Error::new(named_at, message).help("take this line out of the cycle"));
        } else if self.stack.len() >= limits::KUSTOMIZE_DEPTH {
            let message = format!(
                "kustomizations nest deeper than the limit of {}",
                limits::KUSTOMIZE_DEPTH
            );
            self.output.errors.push(Error::new(named_at, message));
        } else {
            self.include(&self.kustomize.load(file));
        }
    }

    fn refuse_size(&mut self, span: &Span) {
        let message = format!(
            "this Kustomize root has more than the limit of {} objects and includes",
            limits::KUSTOMIZE_FAN_OUT
        );
        if self
            .output
            .errors
            .last()
            .is_none_or(|last| last.message != message)
        {
            self.output.errors.push(Error::new(span, message));
        }
        self.resources.clear();
    }

    fn lose_changes(&mut self, gap: Gap) {
        let doubt = gap.as_doubt();
        for resource in &mut self.resources {
            resource.object.doubt = Some(doubt.clone());
        }
        self.output.gaps.push(gap);
    }

    fn note_unknown(&mut self, unknown: &Unknown) {
        // What cannot change scheduling puts no finding in doubt.
        if unknown.spares_scheduling {
            if self
                .resources
                .iter()
                .any(|resource| unknown.may_change_template(resource))
            {
                self.unknown.get_or_insert_with(|| unknown.clone());
            }
            return;
        }
        for resource in self
            .resources
            .iter_mut()
            .filter(|resource| unknown.may_change(resource))
        {
            resource.object.doubt = Some(unknown.clone().gap().as_doubt());
            resource.object.is_templated = true;
        }
        self.unknown.get_or_insert_with(|| unknown.clone());
    }

    fn transform(&mut self, own: &Kustomization) {
        if self.work > limits::KUSTOMIZE_FAN_OUT {
            return self.resources.clear();
        }
        let root = &own.root;
        let (late, early): (Vec<&Patch>, Vec<&Patch>) =
            own.patches.iter().partition(|patch| patch.is_late);
        self.patch(&early);
        names::set_namespace(&mut self.resources, root);
        names::add_affixes(&mut self.resources, root);
        labels::apply(&mut self.resources, root);
        self.patch(&late);
        for item in names::set_replicas(&mut self.resources, root) {
            if !self.may_have_unseen_objects() {
                let reason = format!("the `replicas` at {} names no workload", item.span);
                self.output.gaps.push(Gap::broken(&item.span, reason));
            }
        }
        for image in &own.images {
            image.apply(&mut self.resources);
        }
        names::follow_renames(&mut self.resources);
        for gap in &own.lost_changes {
            self.lose_changes(gap.clone());
        }
        for unknown in &own.unknowns {
            self.note_unknown(unknown);
        }
        if self.kustomize.store.request.config.kinds.reads_all && self.unknown.is_none() {
            self.unknown = other_kinds::beyond_afflint(root, &self.resources);
        }
        self.variables.extend_from_slice(root.items_at(&["vars"]));
    }

    fn patch(&mut self, patches: &[&Patch]) {
        if patches.is_empty() {
            return;
        }
        let mut by_name = ByName::new(&self.resources);
        for patch in patches {
            self.needs_custom_resources |= patch.may_schedule_custom_resources();
            let mut has_missed = !self.may_have_unseen_objects() && !self.is_of_component;
            for document in &patch.documents {
                let outcome = patch.apply(document, &mut self.resources, &mut by_name);
                has_missed &= outcome == Outcome::NoTarget;
                match outcome {
                    Outcome::Applied => {}
                    Outcome::Failed => self.output.gaps.push(patch.failure()),
                    Outcome::NoTarget => self.note_unapplied(patch, document),
                }
            }
            self.output
                .trials
                .patches
                .extend(patch.aimed(has_missed, &self.resources));
        }
    }

    fn may_have_unseen_objects(&self) -> bool {
        !self.output.gaps.is_empty() || !self.output.errors.is_empty() || self.unknown.is_some()
    }

    /// kustomize fails on two resources with one type, namespace and name.
    fn check_duplicates(&mut self) {
        if self.may_have_unseen_objects() {
            return;
        }
        let mut seen = FxHashMap::default();
        for resource in self
            .resources
            .iter()
            .filter(|resource| !resource.object.is_setting())
        {
            let (own, span) = (resource.name(), &resource.object.node.span);
            let identity = (
                resource.field("apiVersion"),
                resource.kind(),
                own.namespace,
                own.name,
            );
            if let Some(first) = seen.insert(identity, span) {
                let reason = format!(
                    "the {} at {span} is defined at {first} too",
                    resource.kind()
                );
                return self.output.gaps.push(Gap::broken(span, reason));
            }
        }
    }

    /// A target may select nothing, but kustomize fails on a patch that names an object which is not there.
    fn note_unapplied(&mut self, patch: &Patch, document: &Node) {
        let may_be_unseen = self.may_have_unseen_objects();
        let names_workload = patch.target.is_none()
            && document
                .str_at(&["kind"])
                .and_then(builtin_api_version)
                .is_some();
        if !may_be_unseen && names_workload {
            let reason = format!(
                "the patch at {} names an object that is not there",
                patch.span()
            );
            self.output.gaps.push(Gap::broken(&patch.span(), reason));
        }
        if may_be_unseen || names_workload {
            self.output
                .objects
                .extend(leftovers::as_object(patch, document));
        }
    }

    /// `vars` are put in at the very end. Until then `$(NAME)` is a placeholder.
    fn check_variables(&mut self) {
        let variables = std::mem::take(&mut self.variables);
        if variables.is_empty() || self.unknown.is_some() {
            return;
        }
        let kinds = &self.kustomize.store.request.config.kinds;
        let has_reference = |text: &str| text.contains("$(");
        let mut users: Vec<&Node> = Vec::new();
        for resource in &self.resources {
            let object = &resource.object.node;
            let may_count = match self.sees_whole_templates() {
                true => object.has_string(&has_reference),
                false => find_where_it_matters(kinds, object, &has_reference).is_some(),
            };
            users.extend(may_count.then_some(object));
        }
        for variable in variables {
            let reference = format!("$({})", variable.str_at(&["name"]).unwrap_or(""));
            let refers = |text: &str| text.contains(&reference);
            let is_in_read_field =
                |object: &&Node| find_where_it_matters(kinds, object, &refers).is_some();
            let is_in_spec = |object: &&Node| {
                object
                    .get("spec")
                    .is_some_and(|spec| spec.has_string(&refers))
            };
            let reason = if users.iter().any(is_in_read_field) {
                "`vars` sets a field that afflint reads"
            } else if self.sees_whole_templates() && users.iter().any(is_in_spec) {
                "`vars` sets a field of a pod template"
            } else {
                continue;
            };
            self.unknown = Some(Unknown::anywhere(reason.to_owned(), &variable.span));
            return;
        }
    }
}
