//! NodeAffinity and NodeName.

use super::{NodeView, Objections};
use crate::model::{
    Label, NodeTerm, Operator, Requirement, Scheduling, Truth, contradiction, keys,
};
use crate::schedule::{Constraint, Pod};
use crate::text::Text;

pub fn meets(node: &NodeView, requirements: &[Requirement]) -> Truth {
    Truth::all(
        requirements
            .iter()
            .map(|requirement| requirement.test(node.label(requirement.key()))),
    )
}

pub fn meets_term(node: &NodeView, term: &NodeTerm) -> Truth {
    if term.requirements.is_empty() {
        Truth::No
    } else {
        meets(node, &term.requirements)
    }
}

pub fn examine(pod: &Pod, node: &NodeView, object: &mut Objections) {
    let mut report = |constraint: Constraint, answer: Truth| {
        if !answer.is_certain() {
            object(constraint, answer);
        }
    };
    let scheduling = pod.scheduling();
    for (index, requirement) in scheduling.selector_requirements().iter().enumerate() {
        report(
            Constraint::NodeSelector(index),
            requirement.test(node.label(requirement.key())),
        );
    }
    if let Some(terms) = &scheduling.required_nodes {
        report(
            Constraint::NodeAffinity,
            Truth::any(terms.iter().map(|term| meets_term(node, term))),
        );
    }
    if let Some(runtime) = pod.runtime {
        report(
            Constraint::RuntimeSelector,
            meets(node, runtime.selector_requirements()),
        );
    }
    if let Some(wanted) = &pod.node_name {
        let answer = match node.label(keys::NODE_NAME) {
            Label::Is(name) => Truth::equal(wanted, name),
            Label::Other => Truth::equal(wanted, ""),
            _ => Truth::Maybe,
        };
        report(Constraint::NodeName, answer);
    }
}

/// The nodes that a pod mentions, each with the key that it uses for the name.
pub fn named_nodes<'a>(pod: &'a Pod) -> impl Iterator<Item = (&'a str, &'a Text)> {
    let by_name = pod
        .scheduling()
        .node_requirements()
        .filter(|requirement| [keys::HOSTNAME, keys::NODE_NAME].contains(&requirement.key()));
    let values = by_name.flat_map(|requirement| {
        requirement
            .values()
            .iter()
            .map(|value| (requirement.key(), &value.value))
    });
    values.chain(
        pod.node_name
            .iter()
            .map(|name| (keys::NODE_NAME, &name.value)),
    )
}

/// Whether any node on any cluster could meet the term.
pub fn is_live(term: &NodeTerm) -> bool {
    let is_broken =
        |requirement: &Requirement| matches!(requirement.operator, Operator::NotANumber(_));
    !term.requirements.is_empty()
        && !term.requirements.iter().any(is_broken)
        && contradiction(&term.requirements).is_none()
}

pub fn is_satisfiable(scheduling: &Scheduling) -> bool {
    let selector = scheduling.selector_requirements();
    match &scheduling.required_nodes {
        Some(terms) => terms.iter().any(|term| {
            is_live(term) && contradiction(selector.iter().chain(&term.requirements)).is_none()
        }),
        None => contradiction(selector).is_none(),
    }
}
