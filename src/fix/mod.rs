//! Turns fixes into byte-range edits, and applies them safely.

mod apply;
mod edit;
mod locate;
mod plan;
mod write;

pub use apply::{Fixed, fix_in_memory};
pub use edit::Edit;
pub use plan::Planner;
pub use write::{diff, write_atomically, write_fixed};
