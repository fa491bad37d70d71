//! Questions about one workload on an otherwise empty cluster: where it fits, how many, and what it survives.

use std::collections::BTreeMap;

use super::explain::last_that_holds;
use super::filters::node_resources;
use super::judge::Judge;
use super::scenario::{NodeChange, Scenario};
use super::solve::{assurance, bounds};
use super::{Constraint, NodeView, Pod, Verdict, World};
use crate::cluster::{Cluster, NodeGroup};
use crate::model::{Label, Truth, keys};
use crate::text::Text;

pub fn fit(world: &World, pod: &Pod, view: &NodeView) -> Truth {
    let mut fits = Truth::Yes;
    view.examine(world, pod, &mut |_, answer| fits = fits.min(answer));
    node_resources::examine(world, pod, view, &mut |_, answer| fits = fits.min(answer));
    fits
}

/// Counts of nodes. `u64::MAX` stands for a pool without limit.
#[derive(Default)]
pub struct Reach {
    pub total: u64,
    pub possible: u64,
    /// Those that exist and certainly fit.
    pub certain: u64,
    /// The nodes that each constraint rules out. One node may count for several.
    pub removed: BTreeMap<Constraint, u64>,
}

#[derive(Clone, Debug)]
pub enum Loss {
    Node { pool: Text },
    Zone(Text),
}

pub struct Survey<'a> {
    pub world: &'a World<'a>,
    pub cluster: &'a Cluster,
    pub pod: usize,
}

impl<'a> Survey<'a> {
    fn judge(&self) -> Judge<'a> {
        Judge::new(self.world, Some(self.cluster))
    }

    fn alone(&self) -> Scenario {
        Scenario::of(self.world, [self.pod])
    }

    pub fn views(&self) -> impl Iterator<Item = (NodeView<'a>, u64)> + use<'a> {
        let pod = &self.world.pods[self.pod];
        self.cluster
            .groups
            .iter()
            .flat_map(move |group| NodeView::split(group, &[pod]))
    }

    pub fn fit(&self, view: &NodeView) -> Truth {
        fit(self.world, &self.world.pods[self.pod], view)
    }

    pub fn reach(&self, is_included: impl Fn(&NodeGroup) -> bool) -> Reach {
        let pod = &self.world.pods[self.pod];
        let mut reach = Reach::default();
        for (view, count) in self.views().filter(|(view, _)| is_included(view.group)) {
            let add = |sum: &mut u64, applies: bool| {
                *sum = sum.saturating_add(if applies { count } else { 0 })
            };
            let mut fits = Truth::Yes;
            let mut object = |constraint: Constraint, answer: Truth| {
                fits = fits.min(answer);
                if answer == Truth::No {
                    add(reach.removed.entry(constraint).or_default(), true);
                }
            };
            view.examine(self.world, pod, &mut object);
            node_resources::examine(self.world, pod, &view, &mut object);
            add(&mut reach.total, true);
            add(&mut reach.possible, fits.is_possible());
            add(
                &mut reach.certain,
                fits.is_certain() && view.group.size.fixed() > 0,
            );
        }
        reach
    }

    /// If the node selector and the node affinity leave no node, an entry of the selector that no node has, or else the affinity.
    pub fn unmet_selection(&self) -> Option<Constraint> {
        let pod = &self.world.pods[self.pod];
        let mut ruled_out: BTreeMap<Constraint, usize> = BTreeMap::new();
        for (view, _) in self.views() {
            let mut is_ruled_out = false;
            view.examine(self.world, pod, &mut |constraint, answer| {
                if answer == Truth::No
                    && matches!(
                        constraint,
                        Constraint::NodeSelector(_) | Constraint::NodeAffinity
                    )
                {
                    *ruled_out.entry(constraint).or_default() += 1;
                    is_ruled_out = true;
                }
            });
            if !is_ruled_out {
                return None;
            }
        }
        let (worst, count) = ruled_out
            .into_iter()
            .rev()
            .max_by_key(|(_, count)| *count)?;
        Some(if count == self.views().count() {
            worst
        } else {
            Constraint::NodeAffinity
        })
    }

    /// The most replicas that fit; `None` if nothing known limits them.
    pub fn ceiling(&self) -> Option<u64> {
        let judge = self.judge();
        let bound = judge
            .problems(&self.alone(), self.cluster)
            .iter()
            .map(|problem| bounds::ceiling(problem, &[0]))
            .min()?;
        let most = u32::try_from(bound).ok()?;
        let may_fit = |count: u32| {
            judge.verdict(&self.alone().with_count(self.pod, count)) != Verdict::Impossible
        };
        Some(last_that_holds(1, most, may_fit).unwrap_or(0).into())
    }

    /// The first loss of one node after which `count` pods do not fit.
    pub fn fatal_node_loss(&self, count: u32) -> Option<Loss> {
        let (judge, scenario) = (self.judge(), self.alone().with_count(self.pod, count));
        if judge
            .problems(&scenario, self.cluster)
            .iter()
            .all(|problem| assurance::is_safe(problem, 1))
        {
            return None;
        }
        let pod = &self.world.pods[self.pod];
        let hosts = |group: &NodeGroup| {
            NodeView::split(group, &[pod])
                .first()
                .is_some_and(|(view, _)| self.fit(view).is_possible())
        };
        let fixed = self
            .cluster
            .groups
            .iter()
            .enumerate()
            .filter(|(_, group)| group.size.fixed() > 0 && hosts(group));
        let mut fatal = fixed.filter(|&(group, _)| {
            judge.verdict(&scenario.with_nodes(NodeChange::Cordoned { group }))
                == Verdict::Impossible
        });
        fatal.next().map(|(_, group)| Loss::Node {
            pool: group.pool.clone(),
        })
    }

    pub fn zones(&self) -> Vec<Text> {
        let values = |group: &NodeGroup| match group.label(keys::ZONE) {
            Label::Is(zone) => vec![zone.clone()],
            Label::OneOf(zones) => zones.to_vec(),
            _ => Vec::new(),
        };
        let mut zones: Vec<Text> = self.cluster.groups.iter().flat_map(values).collect();
        zones.sort();
        zones.dedup();
        zones
    }

    pub fn fatal_zone_loss(&self) -> Option<Loss> {
        let judge = self.judge();
        let is_fatal = |zone: &Text| {
            judge.verdict(&self.alone().with_nodes(NodeChange::Lost {
                key: keys::ZONE,
                value: zone.clone(),
            })) == Verdict::Impossible
        };
        self.zones().into_iter().find(is_fatal).map(Loss::Zone)
    }
}
