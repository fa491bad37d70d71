//! Files, spans and positions.

mod address;
pub mod comment;
mod encoding;
mod file;
pub mod glob;
pub mod phrase;
mod span;

pub use address::{Address, RepositoryName};
pub use encoding::Encoding;
pub use file::{File, Origin, Position};
pub use span::{Located, Span};

/// A string that is cheap to clone, since trees are shared between overlays and threads. A short one, as most keys and
/// values are, needs no allocation.
pub type Text = smol_str::SmolStr;
