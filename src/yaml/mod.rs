//! Bytes to a tree with a span on every key and value, read as kubectl reads them.

mod build;
mod document;
pub mod emit;
mod glance;
mod merge;
mod node;
pub mod placeholder;
mod repair;
mod scalar;
pub mod strict;
#[cfg(test)]
mod tests;

pub use build::Tree;
pub use document::{Document, documents, embedded, embedded_first, embedded_with, first_document};
pub use glance::is_plainly_valid;
pub use node::{Entry, Mapping, Node, Value};

use crate::text::Span;

/// Input that cannot be used, with where and why.
#[derive(Clone, Debug)]
pub struct Error {
    pub span: Span,
    pub message: String,
    pub help: Option<String>,
}

impl Error {
    pub fn new(span: &Span, message: impl Into<String>) -> Error {
        Error {
            span: span.first_line(),
            message: message.into(),
            help: None,
        }
    }

    pub fn help(self, help: impl Into<String>) -> Error {
        Error {
            help: Some(help.into()),
            ..self
        }
    }
}
