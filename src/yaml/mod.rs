//! Bytes to a tree with a span on every key and value, read as kubectl reads them.

#[cfg(any(test, fuzzing))]
pub mod agreement;
mod build;
mod document;
pub mod emit;
mod error;
mod json;
mod mask;
mod merge;
mod node;
pub mod placeholder;
mod places;
mod quick;
mod repair;
mod scalar;
pub mod strict;
#[cfg(test)]
mod tests;

pub use build::Tree;
pub use document::{Document, documents, embedded, embedded_first, embedded_with, first_document};
pub use error::Error;
pub use node::{Entry, Mapping, Node, Value};
pub use quick::is_plainly_valid;
