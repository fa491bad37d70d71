//! Reading and listing files.

mod paths;
pub mod workspace;

pub use paths::Paths;
pub use workspace::{Workspace, repository_of};
