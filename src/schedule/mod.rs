//! The scheduler's filters, capacity and rollouts: pure functions, with no I/O and no wording.
//!
//! Whatever is unknown is resolved in the pods' favour, so that "impossible" is always a proof.

mod analysis;
mod analyst;
mod components;
mod explain;
mod filters;
mod groups;
mod index;
mod judge;
mod layout;
mod problem;
mod scenario;
mod solve;
mod survey;
mod universal;
mod world;

pub use analysis::{Analysis, Caveat, Failure, Stage};
pub use explain::Remedy;
pub use filters::inter_pod::{self, Revisions};
pub use filters::{NodeView, node_affinity, taint_toleration};
pub use index::PodIndex;
pub use judge::Order;
pub use scenario::Constraint;
pub use solve::Verdict;
pub use survey::{Loss, Survey};
pub use world::{Assume, ELSEWHERE, Members, Pod, World};
