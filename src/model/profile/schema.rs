//! One entry of a file in `profiles/`, or of `kinds` in the configuration.

use super::lookup::Condition;
use crate::model::Controller;
use crate::text::{Text, phrase};
use crate::yaml::{Error, Node, strict};

#[rustfmt::skip]
pub const PROFILE_KEYS: [&str; 17] = [
    "kind", "group", "operator", "like", "each", "when", "unless", "template", "pod", "replicas", "autoscaling", "strategy",
    "versions", "mayHaveLabels", "budgets", "related", "hasOtherPods",
];
/// The key under which a resource gets the object that its `related` names.
pub const RELATED: &str = "related";

const CONTROLLERS: [(&str, Controller); 7] = [
    ("ReplicaSet", Controller::ReplicaSet),
    ("Deployment", Controller::Deployment),
    ("StatefulSet", Controller::StatefulSet),
    ("Job", Controller::Job),
    ("Rollout", Controller::Rollout),
    ("DeploymentConfig", Controller::DeploymentConfig),
    ("Knative", Controller::Knative),
];

/// One group of pods of one kind.
#[derive(Clone, Debug)]
pub struct Profile {
    /// `None` for any.
    pub group: Option<Text>,
    pub kind: Text,
    pub operator: Option<Text>,
    /// Whose way of replacing and labelling pods it shares.
    pub controller: Controller,
    /// The path of the parts of a resource that each stand for one group of pods.
    pub each: Text,
    pub has_other_pods: bool,
    pub(super) condition: Condition,
    pub(super) template: Option<Text>,
    pub(super) layers: Vec<Layer>,
    /// The paths of the resource that go into its pods.
    pub paths: Vec<String>,
    /// Their product is the number of pods.
    pub(super) replicas: Vec<Factor>,
    /// When it is scaled, and up to how many pods.
    pub(super) autoscaling: Option<(Condition, Vec<Factor>)>,
    pub(super) strategy: Option<Node>,
    /// Paths of the fields that choose its images.
    pub(super) versions: Vec<Text>,
    /// Paths of maps of labels that its pods have at times.
    pub(super) passing_labels: Vec<Text>,
    pub(super) budgets: Vec<Budget>,
    pub(super) related: Option<Related>,
}

/// A piece of the pod template.
#[derive(Clone, Debug)]
pub struct Layer {
    pub condition: Condition,
    /// The path of a list in the pod, if the piece is for those of its items that meet the condition.
    pub items: Option<(Text, Condition)>,
    pub content: Node,
}

#[derive(Clone, Debug)]
pub struct Factor {
    /// Paths with bars between them.
    pub at: Text,
    pub default: Option<u32>,
    pub at_least: Option<Node>,
    pub at_most: Option<Node>,
}

#[derive(Clone, Debug)]
pub struct Budget {
    pub condition: Condition,
    pub spec: Node,
    pub help: Option<Text>,
}

/// Another object of the same namespace, from which the resource takes something.
#[derive(Clone, Debug)]
pub struct Related {
    pub kind: Node,
    pub name: Node,
    /// If one of these holds, that object has no pods of its own.
    pub takes_over: Vec<Condition>,
}

impl Profile {
    pub fn read(node: &Node) -> Result<Profile, Error> {
        strict::keys(node, &PROFILE_KEYS)?;
        if node.get("pod").is_none() && node.get("budgets").is_none() {
            strict::required(node, "template")?;
        }
        let template = strict::optional(node, "template", path)?;
        // Unless it is given, a group of pods is an item of the last list on the way to the template.
        let last_list = template
            .as_deref()
            .and_then(|path| Some(&path[..path.rfind("[]")? + 2]));
        let each =
            strict::optional(node, "each", path)?.unwrap_or(last_list.unwrap_or("spec").into());
        let autoscaling = |node: &Node| {
            strict::keys(node, &["when", "unless", "upTo"])?;
            Ok((
                condition(node)?,
                strict::each(node, "upTo", |node| factor(node, &each))?,
            ))
        };
        let layers = strict::each(node, "pod", layer)?;
        let mut paths = Vec::from_iter(template.as_deref().map(str::to_owned));
        for layer in &layers {
            add_references(&layer.content, &mut paths);
        }
        Ok(Profile {
            group: strict::optional(node, "group", path)?,
            kind: strict::text(strict::required(node, "kind")?)?,
            operator: strict::optional(node, "operator", strict::text)?,
            controller: strict::optional(node, "like", controller)?
                .unwrap_or(Controller::ReplicaSet),
            has_other_pods: strict::optional(node, "hasOtherPods", strict::flag)?.unwrap_or(false),
            condition: condition(node)?,
            layers,
            paths,
            replicas: strict::each(node, "replicas", |node| factor(node, &each))?,
            autoscaling: strict::optional(node, "autoscaling", autoscaling)?,
            strategy: node.get("strategy").cloned(),
            versions: strict::each(node, "versions", path)?,
            passing_labels: strict::each(node, "mayHaveLabels", path)?,
            budgets: strict::each(node, "budgets", budget)?,
            related: strict::optional(node, RELATED, related)?,
            template,
            each,
        })
    }

    pub fn template_path(&self) -> Option<&str> {
        self.template.as_deref()
    }

    /// Whether it tells only where the template and the count are, and nothing of what the operator adds.
    pub fn is_bare(&self) -> bool {
        self.operator.is_none() && self.layers.is_empty()
    }
}

/// Each path in a `$(…)` below `node`.
fn add_references(node: &Node, paths: &mut Vec<String>) {
    for rest in node.as_str().unwrap_or("").split("$(").skip(1) {
        let reference = rest.split(')').next().unwrap_or(rest);
        paths.extend(reference.split('|').map(str::to_owned));
    }
    for child in node.children() {
        add_references(child, paths);
    }
}

fn path(node: &Node) -> Result<Text, Error> {
    Ok(strict::text(node)?.trim_start_matches('.').into())
}

fn controller(node: &Node) -> Result<Controller, Error> {
    let name = strict::text(node)?;
    let found = CONTROLLERS.iter().find(|(known, _)| **known == *name);
    found.map(|&(_, controller)| controller).ok_or_else(|| {
        Error::new(
            &node.span,
            format!(
                "afflint does not know how a `{}` runs pods",
                phrase::clip(&name)
            ),
        )
        .help(phrase::suggest(&name, &CONTROLLERS.map(|(name, _)| name)))
    })
}

fn condition(node: &Node) -> Result<Condition, Error> {
    Ok(Condition {
        all_of: strict::entries_under(node, "when")?.to_vec(),
        none_of: strict::entries_under(node, "unless")?.to_vec(),
    })
}

fn layer(node: &Node) -> Result<Layer, Error> {
    strict::keys(node, &["when", "unless", "in", "where", "add"])?;
    let of_item = Condition {
        all_of: strict::entries_under(node, "where")?.to_vec(),
        none_of: Vec::new(),
    };
    Ok(Layer {
        condition: condition(node)?,
        items: strict::optional(node, "in", path)?.map(|list| (list, of_item)),
        content: strict::required(node, "add")?.clone(),
    })
}

fn factor(node: &Node, each: &str) -> Result<Factor, Error> {
    if node.is_map() {
        strict::keys(node, &["at", "default", "atLeast", "atMost"])?;
    }
    let at = path(if node.is_map() {
        strict::required(node, "at")?
    } else {
        node
    })?;
    if at.parse::<u32>().is_ok() {
        return Err(strict::expected(
            node,
            "the path of a number, such as `spec.replicas`",
        ));
    }
    if at
        .split('|')
        .any(|path| path.strip_prefix(each).unwrap_or(path).contains("[]"))
    {
        return Err(Error::new(
            &node.span,
            format!("`replicas` must start with `{each}`, as `template` does"),
        ));
    }
    Ok(Factor {
        at,
        default: strict::optional(node, "default", |node| strict::number(node, u32::MAX))?,
        at_least: node.get("atLeast").cloned(),
        at_most: node.get("atMost").cloned(),
    })
}

fn budget(node: &Node) -> Result<Budget, Error> {
    strict::keys(node, &["when", "unless", "spec", "help"])?;
    Ok(Budget {
        condition: condition(node)?,
        spec: strict::required(node, "spec")?.clone(),
        help: strict::optional(node, "help", strict::text)?,
    })
}

fn related(node: &Node) -> Result<Related, Error> {
    strict::keys(node, &["kind", "name", "takesOver"])?;
    let takes_over = strict::each(node, "takesOver", |node| {
        strict::keys(node, &["when", "unless"]).and(condition(node))
    })?;
    Ok(Related {
        kind: strict::required(node, "kind")?.clone(),
        name: strict::required(node, "name")?.clone(),
        takes_over,
    })
}
