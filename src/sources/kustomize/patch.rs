//! One entry of `patches`, `patchesStrategicMerge` or `patchesJson6902`.

use super::target::{Resource, Target};
use super::{json_patch, merge};
use crate::sources::manifest::mentions_scheduling;
use crate::sources::output::Gap;
use crate::text::Span;
use crate::yaml::Node;

pub struct Patch {
    /// The entry itself.
    pub entry: Node,
    /// A map is a strategic-merge patch, and a list a JSON patch.
    pub documents: Vec<Node>,
    pub target: Option<Target>,
    /// `patchesJson6902` runs after the labels and names are set.
    pub is_late: bool,
}

/// What became of one document of a patch.
#[derive(PartialEq, Eq)]
pub enum Outcome {
    Applied,
    NoTarget,
    /// kustomize would fail.
    Failed,
}

impl Patch {
    pub fn span(&self) -> Span {
        self.entry.span.first_line()
    }

    /// What says which objects `document` is for: the target, or else the document itself.
    pub fn address<'a>(&'a self, document: &'a Node) -> &'a Node {
        self.entry.get("target").unwrap_or(document)
    }

    /// Whether it may give scheduling fields to a custom resource that has none.
    pub fn may_schedule_custom_resources(&self) -> bool {
        self.documents.iter().any(|document| {
            let kind = self.address(document).str_at(&["kind"]).unwrap_or("");
            !["Deployment", "StatefulSet", "DaemonSet"].contains(&kind)
                && mentions_scheduling(document.span.text())
        })
    }

    pub fn failure(&self) -> Gap {
        Gap::broken(
            &self.span(),
            format!("the patch at {} does not apply", self.span()),
        )
    }

    pub fn apply(&self, document: &Node, resources: &mut Vec<Resource>) -> Outcome {
        let is_meant = |resource: &Resource| match &self.target {
            Some(target) => target.matches(resource),
            None => resource.is_named_by(document),
        };
        let count = resources.len();
        if document.str_at(&["$patch"]) == Some("delete") {
            resources.retain(|resource| !is_meant(resource));
            return if resources.len() < count {
                Outcome::Applied
            } else {
                Outcome::NoTarget
            };
        }
        let may_rename = self.entry.is_true_at(&["options", "allowNameChange"]);
        let mut outcome = Outcome::NoTarget;
        for resource in resources.iter_mut().filter(|resource| is_meant(resource)) {
            let patched = match document.is_list() {
                true => json_patch::apply(&resource.object.node, document.items()),
                false => Some(merge::apply(&resource.object.node, document, may_rename)),
            };
            let Some(node) = patched else {
                resource.object.doubt = Some(self.failure().as_doubt());
                outcome = Outcome::Failed;
                continue;
            };
            let before = resource.name();
            resource.object.node = node;
            resource.remember(before);
            if outcome == Outcome::NoTarget {
                outcome = Outcome::Applied;
            }
        }
        outcome
    }
}
