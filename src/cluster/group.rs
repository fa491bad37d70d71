//! Nodes that differ in nothing but their names.

use std::collections::BTreeMap;

use crate::model::{Label, Taint, is_extended_resource, keys};
use crate::text::Text;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Size {
    Fixed(u32),
    /// Nodes are added when pods need them; `None` without limit.
    UpTo(Option<u32>),
}

impl Size {
    pub fn fixed(self) -> u32 {
        if let Size::Fixed(count) = self {
            count
        } else {
            0
        }
    }

    /// `u64::MAX` without limit.
    pub fn most(self) -> u64 {
        match self {
            Size::Fixed(count) | Size::UpTo(Some(count)) => u64::from(count),
            Size::UpTo(None) => u64::MAX,
        }
    }
}

/// What it means that a label or a resource is not listed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unlisted {
    Absent,
    /// Custom labels are absent; resources, and labels that kubelets or clouds set, are unknown.
    UnknownIfPlatform,
    /// Nothing is known, taints included.
    Unknown,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct NodeName {
    pub name: Label,
    pub hostname: Label,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct NodeGroup {
    pub pool: Text,
    pub size: Size,
    /// One for each node, or none.
    pub names: Vec<NodeName>,
    pub labels: BTreeMap<Text, Label>,
    pub unlisted: Unlisted,
    pub taints: Vec<Taint>,
    pub allocatable: BTreeMap<Text, u64>,
}

impl NodeGroup {
    pub fn new(pool: &str, size: Size, unlisted: Unlisted) -> NodeGroup {
        let (labels, allocatable) = Default::default();
        NodeGroup {
            pool: pool.into(),
            size,
            names: Vec::new(),
            labels,
            unlisted,
            taints: Vec::new(),
            allocatable,
        }
    }

    pub fn unknown(pool: &str, size: Size) -> NodeGroup {
        NodeGroup::new(pool, size, Unlisted::Unknown)
    }

    pub fn label(&self, key: &str) -> &Label {
        match (self.labels.get(key), self.unlisted) {
            (Some(label), _) => label,
            _ if key == keys::HOSTNAME || key == keys::NODE_NAME => &Label::Unique,
            (None, Unlisted::Absent) => &Label::Absent,
            (None, Unlisted::UnknownIfPlatform) if !keys::is_set_by_platform(key) => &Label::Absent,
            (None, _) => &Label::Unknown,
        }
    }

    /// `None` where it is not known.
    pub fn capacity(&self, resource: &str) -> Option<u64> {
        let is_absent = self.unlisted == Unlisted::Absent
            && !self.allocatable.is_empty()
            && is_extended_resource(resource);
        self.allocatable
            .get(resource)
            .copied()
            .or(is_absent.then_some(0))
    }

    pub fn is_control_plane(&self) -> bool {
        let roles = [keys::CONTROL_PLANE, keys::MASTER];
        roles
            .iter()
            .any(|role| self.label(role).is_present().is_certain())
            || self.taints.iter().any(|taint| roles.contains(&&*taint.key))
    }

    /// Deals fixed nodes round-robin over zones.
    pub fn dealt_over(&self, zones: Vec<Label>) -> Vec<NodeGroup> {
        let (count, step) = (self.size.fixed() as usize, zones.len());
        let in_zone = |(index, zone): (usize, Label)| {
            let mut group = NodeGroup {
                names: self
                    .names
                    .iter()
                    .skip(index)
                    .step_by(step)
                    .cloned()
                    .collect(),
                ..self.without_names()
            };
            group.size = Size::Fixed((count - index).div_ceil(step) as u32);
            group.labels.insert(keys::ZONE.into(), zone);
            group
        };
        zones
            .into_iter()
            .take(count)
            .enumerate()
            .map(in_zone)
            .collect()
    }

    pub fn without_names(&self) -> NodeGroup {
        let NodeGroup {
            pool,
            size,
            labels,
            unlisted,
            taints,
            allocatable,
            ..
        } = self;
        let (pool, labels, taints, allocatable) = (
            pool.clone(),
            labels.clone(),
            taints.clone(),
            allocatable.clone(),
        );
        NodeGroup {
            pool,
            size: *size,
            names: Vec::new(),
            labels,
            unlisted: *unlisted,
            taints,
            allocatable,
        }
    }

    /// The groups of a pool of `min` to `max` nodes over `zones`.
    pub fn scaled(mut self, min: u32, max: Option<u32>, zones: Vec<Text>) -> Vec<NodeGroup> {
        let mut groups = Vec::new();
        // Where a pool that can grow has several zones, even its first nodes may be in any of them.
        let fixed = if max == Some(min) || zones.len() <= 1 {
            min
        } else {
            0
        };
        self.size = Size::Fixed(fixed);
        if zones.is_empty() {
            groups.extend((fixed > 0).then(|| self.clone()));
        } else {
            groups = self.dealt_over(zones.iter().cloned().map(Label::Is).collect());
            self.labels.insert(keys::ZONE.into(), one_of(zones));
        }
        if max != Some(fixed) {
            groups.push(NodeGroup {
                size: Size::UpTo(max.map(|max| max.saturating_sub(fixed))),
                ..self
            });
        }
        groups
    }
}

pub fn one_of(mut values: Vec<Text>) -> Label {
    values.sort();
    values.dedup();
    if values.len() == 1 {
        Label::Is(values.remove(0))
    } else {
        Label::OneOf(values.into())
    }
}
