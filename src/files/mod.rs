//! Reading and listing files: on the disk, with edits in memory, or in a git commit.
//!
//! Nothing else reads a linted repository, so every expander works the same on all three.

pub mod cache;
mod disk;
mod earlier;
mod edited;
mod git;
mod git_tree;
mod ignore_rules;
mod listed;
mod paths;
mod reader;
pub mod reads;
mod walk;
mod workspace;

pub use disk::Disk;
pub use earlier::Earlier;
pub use edited::{Edited, Edits};
pub use git::{Git, HOOK_VARIABLES};
pub use git_tree::GitTree;
pub use ignore_rules::IgnoreRules;
pub use listed::Listed;
pub use paths::{Paths, below, relative_path};
pub use reader::{Files, Kind, repository_of};
pub use walk::{Walk, Walker};
pub use workspace::{Workspace, too_large};
