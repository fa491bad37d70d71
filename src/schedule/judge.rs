//! Answers questions about scenarios, on one cluster or on all.

use super::problem::{NODE, Problem};
use super::scenario::Scenario;
use super::solve::{self, Budget, Verdict, assurance, simulate};
use super::{World, groups, layout, universal};
use crate::cluster::{Cluster, NodeGroup};
use crate::model::{Label, keys};
use crate::text::Text;

/// Open labels that are each tried in turn.
const MOST_FOCUSES: usize = 4;
const MOST_STEPS: u64 = 10_000_000;

pub struct Step {
    pub pod: usize,
    pub node: String,
    pub is_new: bool,
    pub is_removal: bool,
}

/// An order of scheduling after which a pod of `stuck` has no node.
pub struct Order {
    pub steps: Vec<Step>,
    pub stuck: usize,
    pub is_likely: bool,
}

pub struct Judge<'a> {
    pub world: &'a World<'a>,
    /// `None` to judge what holds on any cluster.
    pub cluster: Option<&'a Cluster>,
    steps: u64,
    budget: Budget,
}

impl<'a> Judge<'a> {
    pub fn new(world: &'a World<'a>, cluster: Option<&'a Cluster>) -> Judge<'a> {
        // A large set shares its steps out, so that its total stays bounded.
        let steps = (10 * MOST_STEPS / world.pods.len().max(1) as u64).clamp(20_000, MOST_STEPS);
        Judge {
            world,
            cluster,
            steps,
            budget: Budget::new(steps),
        }
    }

    /// With the shares of this many workloads.
    pub fn for_workloads(self, count: usize) -> Judge<'a> {
        Judge {
            steps: self.steps.saturating_mul(count as u64).min(MOST_STEPS),
            ..self
        }
        .afresh()
    }

    /// The same with its budget renewed.
    pub fn afresh(&self) -> Judge<'a> {
        Judge {
            budget: Budget::new(self.steps),
            ..*self
        }
    }

    /// The scenario with each open label in focus in turn. It fails if any of them does.
    pub fn problems<'c>(&self, scenario: &Scenario, cluster: &'c Cluster) -> Vec<Problem<'c>> {
        let base = groups::build(self.world, scenario);
        let mut focuses: Vec<&Text> = base.keys[NODE + 1..].iter().collect();
        // Pods that must share a node must agree on its labels.
        if base.groups.iter().any(|group| group.affinity.is_some()) {
            let requirements = scenario
                .pods()
                .flat_map(|pod| self.world.pods[pod].scheduling().hard_node_requirements());
            let named: Vec<&Text> = requirements
                .map(|requirement| &requirement.key.value)
                .filter(|key| !key.is_empty())
                .collect();
            let mut repeated: Vec<&Text> = named
                .iter()
                .copied()
                .filter(|key| {
                    !focuses.contains(key) && named.iter().filter(|other| other == &key).count() > 1
                })
                .collect();
            repeated.sort();
            repeated.dedup();
            focuses.extend(repeated);
        }
        focuses.retain(|key| {
            cluster
                .groups
                .iter()
                .any(|group| layout::is_open(group.label(key)))
        });
        let complete = |base: Problem<'c>, focus: Option<&Text>| {
            layout::complete(base, self.world, scenario, cluster, focus)
        };
        match focuses.is_empty() {
            true => vec![complete(base, None)],
            false => focuses
                .into_iter()
                .take(MOST_FOCUSES)
                .map(|focus| complete(base.clone(), Some(focus)))
                .collect(),
        }
    }

    pub fn verdict(&self, scenario: &Scenario) -> Verdict {
        let on = |cluster: &Cluster| {
            let mut worst = Verdict::Possible;
            for problem in self.problems(scenario, cluster) {
                worst = worst.min(solve::solve(self.world, &problem, &self.budget));
                if worst == Verdict::Impossible {
                    break;
                }
            }
            worst
        };
        match self.cluster {
            Some(cluster) => on(cluster),
            None if universal::could_fail(self.world, scenario) => {
                on(&universal::cluster(self.world, scenario))
            }
            None => Verdict::Possible,
        }
    }

    /// Sought only among nodes that exist: a pool that can grow makes up for a bad order.
    pub fn failing_order(&self, scenario: &Scenario) -> Option<Order> {
        let problems = self.problems(scenario, self.cluster?);
        let [problem] = &problems[..] else {
            return None;
        };
        if !problem.has_only_existing_nodes() || assurance::is_safe(problem, 0) {
            return None;
        }
        let end = simulate::dead_end(self.world, problem, &self.budget)?;
        let stuck = problem.groups[end.stuck].pod;
        let step = |played: &simulate::Move| {
            let view = &problem.classes[played.class].view;
            let node = node_title(
                view.group,
                view.name
                    .or(view.group.names.get(played.ordinal))
                    .map(|node| &node.name),
                played.ordinal,
            );
            Step {
                pod: problem.groups[played.group].pod,
                node,
                is_new: problem.is_new(played.group),
                is_removal: played.is_removal,
            }
        };
        let can_preempt = scenario
            .pods()
            .any(|other| self.world.pods[stuck].may_preempt(&self.world.pods[other]));
        Some(Order {
            steps: end.moves.iter().map(step).collect(),
            stuck,
            is_likely: end.is_likely && !can_preempt,
        })
    }
}

fn node_title(group: &NodeGroup, name: Option<&Label>, ordinal: usize) -> String {
    match (name, group.label(keys::ZONE)) {
        (Some(Label::Is(name)), _) => name.to_string(),
        (_, Label::Is(zone)) => format!("{}/{zone}#{}", group.pool, ordinal + 1),
        _ => format!("{}#{}", group.pool, ordinal + 1),
    }
}
