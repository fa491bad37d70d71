//! A scenario reduced to numbers: groups of like pods, classes of like nodes, and the rules between them.

use super::NodeView;
use crate::model::{Truth, Update};
use crate::text::Text;

/// The topology key under which every node is its own domain, whatever its labels.
pub const NODE: usize = 0;

#[derive(Clone, Default)]
pub struct Problem<'a> {
    pub keys: Vec<Text>,
    pub resources: Vec<Text>,
    pub groups: Vec<Group>,
    pub spreads: Vec<SpreadRule>,
    pub classes: Vec<Class<'a>>,
    pub roll: Option<Roll>,
    /// Something unknown was resolved in the pods' favour.
    pub is_optimistic: bool,
}

/// The pods of one revision of one workload.
#[derive(Clone, Default)]
pub struct Group {
    pub pod: usize,
    /// Ignored for a DaemonSet.
    pub count: u32,
    pub is_daemon: bool,
    /// It has `nodeName`, so the rules of other pods do not stop it.
    pub skips_scheduler: bool,
    pub requests: Vec<u64>,
    /// It cannot join a domain of `key` that holds a pod of `group`.
    pub conflicts: Vec<Conflict>,
    pub affinity: Option<Affinity>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Conflict {
    pub group: usize,
    pub key: usize,
}

#[derive(Clone)]
pub struct Affinity {
    /// Empty if only the existence of a target is known to matter.
    pub keys: Vec<usize>,
    /// The groups that meet all its terms.
    pub targets: Vec<usize>,
}

#[derive(Clone)]
pub struct SpreadRule {
    pub group: usize,
    /// Its place among the pod's spread constraints.
    pub index: usize,
    pub key: usize,
    pub max_skew: u64,
    pub min_domains: u64,
    pub counted: Vec<usize>,
}

#[derive(Clone, Copy)]
pub struct Roll {
    pub old: usize,
    pub new: usize,
    pub update: Update,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Domain {
    /// The nodes lack the key.
    None,
    /// Each node is one.
    Own,
    Shared(usize),
    /// Each node may share a new value with any others, or not.
    Fresh,
}

#[derive(Clone)]
pub struct Class<'a> {
    pub view: NodeView<'a>,
    pub count: u64,
    /// Classes with the same quota are other ways to see the same `count` nodes.
    pub quota: usize,
    /// The nodes are there, as described, whether or not a pod needs them.
    pub exists: bool,
    pub traits: Traits,
}

/// All that the filters can tell about a class.
#[derive(Clone, PartialEq, Eq)]
pub struct Traits {
    /// By key.
    pub domains: Vec<Domain>,
    /// By resource.
    pub room: Vec<u64>,
    /// By group: its pods may go here.
    pub admits: Vec<bool>,
    /// By group: it is a DaemonSet that wants a pod on each of these nodes.
    pub wants: Vec<bool>,
    /// By spread rule.
    pub is_counted: Vec<Truth>,
}

impl Group {
    pub fn repels(&self, group: usize, key: usize) -> bool {
        self.conflicts.contains(&Conflict { group, key })
    }

    /// How many of its pods fit into what is left of a node.
    pub fn fitting(&self, room: impl Iterator<Item = u64>) -> u64 {
        let limits = self
            .requests
            .iter()
            .zip(room)
            .filter(|&(&request, room)| request > 0 && room < u64::MAX);
        limits
            .map(|(request, room)| room / request)
            .min()
            .unwrap_or(u64::MAX)
    }
}

impl Problem<'_> {
    pub fn spreads_of(&self, group: usize) -> impl Iterator<Item = (usize, &SpreadRule)> {
        self.spreads
            .iter()
            .enumerate()
            .filter(move |(_, rule)| rule.group == group)
    }

    pub fn is_new(&self, group: usize) -> bool {
        self.roll.is_some_and(|roll| roll.new == group)
    }

    /// The groups that are placed before any rollout.
    pub fn first_groups(&self) -> std::ops::Range<usize> {
        0..self.groups.len() - usize::from(self.roll.is_some())
    }

    /// Only then is a bad order of scheduling a fact about the cluster.
    pub fn has_only_existing_nodes(&self) -> bool {
        self.classes.iter().all(|class| class.exists)
    }

    /// The most pods that a group ever adds at once. DaemonSets count for none.
    pub fn peak_of(&self, index: usize) -> u64 {
        let group = &self.groups[index];
        u64::from(match self.roll {
            _ if group.is_daemon => 0,
            Some(roll) if roll.new == index => roll.update.allowance(group.count).0,
            _ => group.count,
        })
    }

    pub fn peak_pods(&self) -> u64 {
        (0..self.groups.len())
            .map(|group| self.peak_of(group))
            .sum()
    }
}
