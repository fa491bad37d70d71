//! How an operator turns a custom resource into pods, as data. docs/operators.md describes the schema.

mod assemble;
mod lookup;
mod schema;

pub use assemble::{Assembled, Count};
#[cfg(test)]
pub use schema::PROFILE_KEYS;
pub use schema::{Profile, RELATED};
