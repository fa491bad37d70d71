//! InterPodAffinity, and the pod matching that PodTopologySpread shares with it.

use super::{NodeView, Objections};
use crate::model::{Label, PodSelection, Pull, Spread, Truth, Workload, keys};
use crate::schedule::{Constraint, Pod, World};
use crate::text::{Located, Text};

/// A constraint that could match more workloads than this is not followed further.
const MOST_CANDIDATES: usize = 200;

/// Of two pods of one workload.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Revisions {
    Same,
    Different,
}

/// Required affinity rules out the nodes that lack its key.
pub fn examine(pod: &Pod, node: &NodeView, object: &mut Objections) {
    let terms = pod.scheduling().pod_terms.iter().enumerate();
    for (index, term) in terms.filter(|(_, term)| {
        term.is_required() && term.pull == Pull::Affinity && !term.pods.topology_key.is_empty()
    }) {
        let answer = node.label(&term.pods.topology_key).is_present();
        if !answer.is_certain() {
            object(Constraint::PodTerm(index), answer);
        }
    }
}

pub fn selects(
    world: &World,
    pods: &PodSelection,
    owner: &Workload,
    other: &Workload,
    revisions: Revisions,
) -> Truth {
    match selects_labels(world, pods, owner, other, revisions) {
        Truth::No => Truth::No,
        labels => labels.min(sees_namespace(world, pods, owner, other)),
    }
}

pub fn counts(
    world: &World,
    spread: &Spread,
    owner: &Workload,
    other: &Workload,
    revisions: Revisions,
) -> Truth {
    if counts_nothing(world, spread, owner) {
        Truth::No
    } else {
        selects(world, &spread.pods, owner, other, revisions)
    }
}

/// In a spread constraint, and there only, `{}` counts no pod.
pub fn counts_nothing(world: &World, spread: &Spread, owner: &Workload) -> bool {
    spread
        .pods
        .selector
        .as_ref()
        .is_some_and(|selector| selector.requirements.is_empty())
        && spread
            .pods
            .match_keys
            .iter()
            .all(|key| *owner.labels.get(key) == Label::Absent)
        && !world.version.empty_spread_selector_counts_all()
}

pub fn selects_labels(
    world: &World,
    pods: &PodSelection,
    owner: &Workload,
    other: &Workload,
    revisions: Revisions,
) -> Truth {
    let Some(selector) = &pods.selector else {
        return Truth::No;
    };
    let is_copied_from_node = |key: &str| {
        world.version.pods_have_topology_labels() && [keys::ZONE, keys::REGION].contains(&key)
    };
    let written = selector.requirements.iter().map(|requirement| {
        match is_copied_from_node(requirement.key()) {
            true => Truth::Maybe,
            false => requirement.test(other.labels.get(requirement.key())),
        }
    });
    let has = |key: &&Located<Text>| *owner.labels.get(key) != Label::Absent;
    let matching = pods
        .match_keys
        .iter()
        .filter(has)
        .map(|key| shares_label(key, owner, other, revisions));
    let mismatching = pods
        .mismatch_keys
        .iter()
        .filter(has)
        .map(|key| !shares_label(key, owner, other, revisions));
    Truth::all(written.chain(matching).chain(mismatching))
}

fn shares_label(key: &str, owner: &Workload, other: &Workload, revisions: Revisions) -> Truth {
    let is_own = std::ptr::eq(owner, other);
    match (owner.labels.get(key), other.labels.get(key)) {
        (Label::Unknown, _) => Truth::Maybe,
        (_, Label::Absent) => Truth::No,
        (Label::Is(ours), Label::Is(theirs)) => Truth::equal(ours, theirs),
        (Label::Revision, _) if is_own => (revisions == Revisions::Same).into(),
        // Equal templates hash alike.
        (Label::Revision, Label::Revision) if !owner.template.same(&other.template) => Truth::No,
        _ => Truth::Maybe,
    }
}

pub fn sees_namespace(
    world: &World,
    pods: &PodSelection,
    owner: &Workload,
    other: &Workload,
) -> Truth {
    if pods.namespaces.is_empty() && pods.namespace_selector.is_none() {
        return world.share_namespace(owner, other);
    }
    let theirs = world.namespace_of(other);
    let listed = pods
        .namespaces
        .iter()
        .map(|name| theirs.map_or(Truth::Maybe, |theirs| Truth::equal(name, theirs)));
    Truth::any(
        listed.chain(
            pods.namespace_selector
                .iter()
                .map(|selector| selector.matches(&world.namespace_labels(theirs))),
        ),
    )
}

/// The other workloads that one constraint looks at.
#[derive(Clone, Debug, Default)]
pub struct Matches {
    pub pods: Vec<(usize, Truth)>,
    /// There may be more.
    pub is_cut: bool,
}

impl Matches {
    pub fn find(
        world: &World,
        owner: usize,
        pods: &PodSelection,
        test: impl Fn(&Workload) -> Truth,
    ) -> Matches {
        let Some(selector) = &pods.selector else {
            return Matches::default();
        };
        let is_local = pods.namespaces.is_empty() && pods.namespace_selector.is_none();
        let namespace = world.pods[owner]
            .workload
            .id
            .namespace
            .as_deref()
            .filter(|_| is_local);
        let mut candidates: Vec<usize> = world
            .index
            .candidates(selector, namespace)
            .take(MOST_CANDIDATES + 1)
            .collect();
        if candidates.len() > MOST_CANDIDATES {
            return Matches {
                pods: Vec::new(),
                is_cut: true,
            };
        }
        candidates.sort_unstable();
        candidates.dedup();
        let answers = candidates
            .into_iter()
            .filter(|&other| other != owner)
            .map(|other| (other, test(world.pods[other].workload)));
        Matches {
            pods: answers.filter(|(_, answer)| answer.is_possible()).collect(),
            is_cut: false,
        }
    }
}

/// By hard constraint of one pod. The matches of an affinity term are those that meet it alone.
#[derive(Clone, Debug, Default)]
pub struct Links(pub Vec<(Constraint, Matches)>);

impl Links {
    pub fn new(world: &World, index: usize) -> Links {
        let owner = world.pods[index].workload;
        if !owner.has_pods() {
            return Links::default();
        }
        let terms = owner
            .scheduling
            .pod_terms
            .iter()
            .enumerate()
            .filter(|(_, term)| term.is_required())
            .map(|(at, term)| {
                let test =
                    |other: &Workload| selects(world, &term.pods, owner, other, Revisions::Same);
                (
                    Constraint::PodTerm(at),
                    Matches::find(world, index, &term.pods, test),
                )
            });
        let spreads = owner
            .scheduling
            .spreads
            .iter()
            .enumerate()
            .filter(|(_, spread)| spread.is_hard)
            .map(|(at, spread)| {
                let test = |other: &Workload| counts(world, spread, owner, other, Revisions::Same);
                (
                    Constraint::Spread(at),
                    Matches::find(world, index, &spread.pods, test),
                )
            });
        Links(terms.chain(spreads).collect())
    }

    pub fn pods(&self) -> impl Iterator<Item = (usize, Truth)> {
        self.0
            .iter()
            .flat_map(|(_, matches)| matches.pods.iter().copied())
    }
}
