//! Reads the YAML that nearly all manifests are written in, several times faster than libyaml.
//!
//! It never judges a document: at anything else, valid or not, it gives up, and libyaml reads the document anew. What it
//! does read must give the tree that libyaml gives, spans included. A test and the fuzz target `tree` hold it to that.

mod flow;
mod lines;
mod quoted;
mod sink;
mod values;
mod words;

pub use lines::{is_plainly_valid, read};
pub use sink::Sink;
