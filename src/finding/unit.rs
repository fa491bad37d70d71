//! Coverage: each thing that gets deployed, and how much of it afflint saw.

use std::collections::BTreeSet;

use crate::model::ObjectId;
use crate::text::Text;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// Rendered as it is deployed.
    Judged,
    /// A chart that nothing here is known to deploy, on its own values.
    Defaults,
    /// Some of it is unknown.
    Partly,
    /// None of its workloads is known.
    Unseen,
}

impl Status {
    pub const ALL: [Status; 4] = [
        Status::Judged,
        Status::Defaults,
        Status::Partly,
        Status::Unseen,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Status::Judged => "judged",
            Status::Defaults => "defaults",
            Status::Partly => "partly",
            Status::Unseen => "unseen",
        }
    }

    pub fn is_whole(self) -> bool {
        matches!(self, Status::Judged | Status::Defaults)
    }
}

/// What afflint lacks to see a unit. The summary counts units by it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Need {
    Chart,
    Repository,
    Helm,
    /// Another tool's output.
    Rendering,
    /// Something particular to the unit.
    Other,
}

/// What would let afflint see more of a unit.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Remedy {
    pub need: Need,
    /// A command where there is one, and otherwise an instruction.
    pub action: String,
    /// Set if the action is to allow this host.
    pub host: Option<Box<str>>,
}

/// One thing that gets deployed, such as an Application or a folder of plain files.
#[derive(Clone, Debug)]
pub struct Unit {
    pub name: Text,
    pub environment: Text,
    /// The files and folders that led to it, the first cause first.
    pub via: Vec<String>,
    pub status: Status,
    /// Its files that cannot be read, each of which is a finding too.
    pub unreadable: Vec<String>,
    /// Why else it was not seen in full.
    pub reasons: Vec<String>,
    pub remedies: BTreeSet<Remedy>,
    /// Each with its count of replicas, if it has one.
    pub workloads: Vec<(ObjectId, Option<u32>)>,
    /// Its own tool would fail to render it.
    pub is_broken: bool,
    /// It is a chart that nothing here is known to deploy.
    pub is_on_defaults: bool,
}

impl Unit {
    pub fn reason(&self) -> Option<String> {
        let all = [&self.unreadable[..], &self.reasons].concat();
        (!all.is_empty()).then(|| all.join("; "))
    }

    pub fn remedy(&self) -> Option<String> {
        let actions: Vec<&str> = self
            .remedies
            .iter()
            .map(|remedy| remedy.action.as_str())
            .collect();
        match actions[..] {
            [] if self.status.is_whole() => None,
            [] if self.is_broken || !self.unreadable.is_empty() => {
                Some("correct what the reason names: it cannot be deployed as it is".to_owned())
            }
            [] => Some("render it yourself, and pipe that into `afflint -`".to_owned()),
            _ => Some(actions.join("; ")),
        }
    }

    /// What it lacks first.
    pub fn need(&self) -> Need {
        self.remedies
            .first()
            .map_or(Need::Other, |remedy| remedy.need)
    }
}
