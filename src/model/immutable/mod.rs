//! The fields that the API server does not let an update change, kind by kind.
//!
//! `tests/fixtures/updates.yaml` has the cases, and a live test holds each of them to a real API server.

mod kinds;
mod refusals;
mod storage;
#[cfg(test)]
mod tests;
mod workloads;

pub use kinds::{refused_on_server, refused_update};
pub use refusals::RefusedUpdate;
