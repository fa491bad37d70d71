//! The other half of a `Problem`: the nodes, in classes that the scenario's pods cannot tell apart.
//!
//! One open label at a time, the focus, is tried with each of its values. Rules on other open labels are left out.

use std::collections::HashMap;

use super::filters::{node_resources, topology_spread};
use super::problem::{Class, Domain, NODE, Problem, Traits};
use super::scenario::{NodeChange, Scenario};
use super::{Constraint, NodeView, Pod, World};
use crate::cluster::{Cluster, Size, Unlisted};
use crate::model::{Label, Truth};
use crate::text::Text;
use crate::yaml::placeholder::is_placeholder;

pub fn is_open(label: &Label) -> bool {
    matches!(label, Label::OneOf(_) | Label::Any | Label::Unknown)
}

/// Some nodes before they are examined.
struct Batch<'a> {
    view: NodeView<'a>,
    count: u64,
    quota: usize,
    exists: bool,
}

pub fn complete<'a>(
    problem: Problem<'a>,
    world: &World,
    scenario: &Scenario,
    cluster: &'a Cluster,
    focus: Option<&Text>,
) -> Problem<'a> {
    let pods: Vec<&Pod> = scenario.pods().map(|pod| &world.pods[pod]).collect();
    let mut batches = batches(scenario, cluster, &pods);
    if let Some(key) = focus {
        batches = batches
            .into_iter()
            .flat_map(|batch| settle(batch, key, &pods))
            .collect();
    }
    let mut layout = Layout {
        world,
        scenario,
        // Unknown taints could keep a DaemonSet off the very nodes that another pod tolerates.
        has_tolerant_pod: pods.iter().any(|pod| {
            !pod.workload.is_daemon_set()
                && (!pod.scheduling().tolerations.is_empty() || pod.node_name.is_some())
        }),
        shared: HashMap::new(),
        open_keys: Vec::new(),
        unsure_daemons: Vec::new(),
        problem,
    };
    for batch in batches {
        layout.add(batch);
    }
    layout.loosen();
    layout.problem
}

fn batches<'a>(scenario: &Scenario, cluster: &'a Cluster, pods: &[&Pod]) -> Vec<Batch<'a>> {
    let mut batches: Vec<Batch> = Vec::with_capacity(cluster.groups.len() + 1);
    let mut add = |view: NodeView<'a>, count: u64, exists: bool| {
        let quota = batches.len();
        batches.extend((count > 0).then_some(Batch {
            view,
            count,
            quota,
            exists,
        }));
    };
    for (index, group) in cluster.groups.iter().enumerate() {
        let exists = matches!(group.size, Size::Fixed(_)) && group.unlisted != Unlisted::Unknown;
        for (position, (view, count)) in NodeView::split(group, pods).into_iter().enumerate() {
            match &scenario.nodes {
                Some(NodeChange::Cordoned { group }) if *group == index && position == 0 => {
                    add(
                        NodeView {
                            is_cordoned: true,
                            ..view.clone()
                        },
                        1,
                        exists,
                    );
                    add(view, count - 1, exists);
                }
                Some(NodeChange::Lost { key, value }) => match group.label(key) {
                    // Its nodes stay registered, as a domain that takes no pod.
                    Label::Is(ours) if ours == value => add(
                        NodeView {
                            is_cordoned: true,
                            ..view
                        },
                        count,
                        exists,
                    ),
                    _ => add(view, count, exists),
                },
                _ => add(view, count, exists),
            }
        }
    }
    if let Some(NodeChange::Added {
        like,
        count,
        new_values_of,
    }) = &scenario.nodes
    {
        let settled = new_values_of.clone().map(|key| (key, Label::Other));
        add(
            NodeView {
                group: &cluster.groups[*like],
                name: None,
                settled,
                is_cordoned: false,
            },
            u64::from(*count),
            false,
        );
    }
    batches
}

/// One batch for each value that an open label could have.
fn settle<'a>(batch: Batch<'a>, key: &Text, pods: &[&Pod]) -> Vec<Batch<'a>> {
    let named = pods
        .iter()
        .flat_map(|pod| pod.scheduling().hard_node_requirements())
        .filter(|requirement| requirement.key() == &**key);
    let mut values: Vec<Label> = named
        .flat_map(|requirement| requirement.values())
        .map(|value| Label::Is(value.value.clone()))
        .collect();
    match batch.view.label(key) {
        _ if batch.view.settled.is_some() => return vec![batch],
        Label::OneOf(choices) => values = choices.iter().cloned().map(Label::Is).collect(),
        Label::Any => values.push(Label::Other),
        Label::Unknown => values.extend([Label::Other, Label::Absent]),
        _ => return vec![batch],
    }
    values.retain(|value| !matches!(value, Label::Is(text) if is_placeholder(text)));
    values.sort();
    values.dedup();
    let variant = |value: Label| Batch {
        view: NodeView {
            settled: Some((key.clone(), value)),
            ..batch.view.clone()
        },
        exists: false,
        ..batch
    };
    values.into_iter().map(variant).collect()
}

struct Layout<'w, 'a> {
    world: &'w World<'w>,
    scenario: &'w Scenario,
    problem: Problem<'a>,
    has_tolerant_pod: bool,
    shared: HashMap<(usize, Text), usize>,
    open_keys: Vec<usize>,
    /// DaemonSets that may have pods beyond the classes that want them.
    unsure_daemons: Vec<usize>,
}

impl<'a> Layout<'_, 'a> {
    fn add(
        &mut self,
        Batch {
            view,
            count,
            quota,
            exists,
        }: Batch<'a>,
    ) {
        let (world, scenario) = (self.world, self.scenario);
        let problem = &mut self.problem;
        let mut is_counted = vec![Truth::Yes; problem.spreads.len()];
        let (mut admits, mut wants) = (Vec::new(), Vec::new());
        for (index, group) in problem.groups.iter().enumerate() {
            let pod = &world.pods[group.pod];
            let (mut fits, mut is_selected) = (Truth::Yes, Truth::Yes);
            view.examine(world, pod, &mut |constraint, answer| {
                if !scenario.keeps(group.pod, &constraint) {
                    return;
                }
                fits = fits.min(answer);
                if !matches!(constraint, Constraint::PodTerm(_) | Constraint::Spread(_)) {
                    is_selected = is_selected.min(answer);
                }
                for (at, rule) in problem
                    .spreads
                    .iter()
                    .enumerate()
                    .filter(|(_, rule)| rule.group == index)
                {
                    if topology_spread::is_left_out_by(
                        &pod.scheduling().spreads[rule.index],
                        &constraint,
                    ) {
                        is_counted[at] = is_counted[at].min(answer);
                    }
                }
            });
            if view.group.unlisted == Unlisted::Unknown && self.has_tolerant_pod {
                is_selected = is_selected.min(Truth::Maybe);
            }
            if group.is_daemon
                && (is_selected == Truth::Maybe || is_selected.is_possible() && !exists)
            {
                self.unsure_daemons.push(index);
            }
            problem.is_optimistic |= fits == Truth::Maybe;
            admits.push(fits.is_possible());
            wants.push(group.is_daemon && is_selected.is_certain());
        }
        let matters = admits.contains(&true)
            || wants.contains(&true)
            || exists && is_counted.contains(&Truth::Yes);
        if !matters {
            return;
        }
        let room = problem
            .resources
            .iter()
            .map(|resource| node_resources::room(world, &view, resource))
            .collect();
        let domains = (0..self.problem.keys.len())
            .map(|key| self.domain(&view, key))
            .collect();
        let mut traits = Traits {
            domains,
            room,
            admits,
            wants,
            is_counted,
        };
        if !exists {
            self.preload_daemons(&mut traits);
        }
        self.problem.classes.push(Class {
            view,
            count,
            quota,
            exists,
            traits,
        });
    }

    fn domain(&mut self, view: &NodeView, key: usize) -> Domain {
        let name = &self.problem.keys[key];
        if key == NODE || *view.group.label(name) == Label::Unique {
            return Domain::Own;
        }
        match view.label(name) {
            Label::Absent => Domain::None,
            Label::Other => Domain::Fresh,
            Label::Is(value) => {
                let next = self.shared.len();
                Domain::Shared(*self.shared.entry((key, value.clone())).or_insert(next))
            }
            _ => {
                self.open_keys.push(key);
                Domain::None
            }
        }
    }

    /// A node that comes only when needed comes with its DaemonSet pods.
    fn preload_daemons(&self, traits: &mut Traits) {
        for index in self.problem.first_groups() {
            let daemon = &self.problem.groups[index];
            if !traits.wants[index]
                || !traits.admits[index]
                || daemon.fitting(traits.room.iter().copied()) == 0
            {
                continue;
            }
            traits
                .room
                .iter_mut()
                .zip(&daemon.requests)
                .filter(|(room, _)| **room < u64::MAX)
                .for_each(|(room, request)| *room -= request);
            for conflict in daemon
                .conflicts
                .iter()
                .filter(|conflict| traits.domains[conflict.key] != Domain::None)
            {
                let other = &self.problem.groups[conflict.group];
                traits.admits[conflict.group] &=
                    other.is_daemon || !other.repels(index, conflict.key);
            }
        }
        traits.wants.fill(false);
    }

    /// Leaves out the rules that rest on what is not known about the nodes.
    fn loosen(&mut self) {
        let Layout {
            problem,
            open_keys,
            unsure_daemons,
            ..
        } = self;
        problem.is_optimistic |= !open_keys.is_empty();
        let is_daemon: Vec<bool> = problem.groups.iter().map(|group| group.is_daemon).collect();
        let classes = &problem.classes;
        // A DaemonSet that runs nowhere is no target, and the true one may be elsewhere.
        let is_unsure = |group: &usize| {
            unsure_daemons.contains(group)
                || is_daemon[*group] && !classes.iter().any(|class| class.traits.wants[*group])
        };
        for group in &mut problem.groups {
            group
                .affinity
                .take_if(|affinity| affinity.targets.iter().any(is_unsure));
            group
                .affinity
                .iter_mut()
                .for_each(|affinity| affinity.keys.retain(|key| !open_keys.contains(key)));
        }
        for at in (0..problem.spreads.len()).rev() {
            let rule = &problem.spreads[at];
            let counts_others = rule
                .counted
                .iter()
                .any(|&other| problem.groups[other].pod != problem.groups[rule.group].pod);
            let may_count = |class: &Class| {
                class.traits.is_counted[at] == Truth::Maybe
                    || class.view.group.unlisted == Unlisted::Unknown
            };
            let is_blurred = counts_others && problem.classes.iter().any(may_count);
            if open_keys.contains(&rule.key)
                || is_blurred
                || rule
                    .counted
                    .iter()
                    .any(|group| unsure_daemons.contains(group))
            {
                problem.spreads.remove(at);
                problem
                    .classes
                    .iter_mut()
                    .for_each(|class| _ = class.traits.is_counted.remove(at));
            }
        }
    }
}
