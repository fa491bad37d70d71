//! A fix says what should change in the tree. `crate::fix` works out the bytes.

use crate::text::{Span, Text};
use crate::yaml::Node;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Safety {
    /// Changes no placement, or gives a refused manifest its only plausible meaning.
    Safe,
    Unsafe,
}

#[derive(Clone, Debug)]
pub enum Change {
    /// Gives a key or a scalar this string, quoted as it was or as it must be.
    SetString { at: Span, text: Text },
    /// Replaces a value.
    Replace { at: Span, value: Node },
    /// Deletes the entry with this key, and its parent's entry if nothing else is in it.
    Remove { key: Span },
    /// Sets the value at `path` below a map.
    Put { map: Span, path: Vec<&'static str>, value: Node },
    /// Moves the entry with this key, comments and all, to `path` below a map.
    Move { key: Span, map: Span, path: Vec<&'static str> },
}

#[derive(Clone, Debug)]
pub struct Fix {
    pub safety: Safety,
    pub title: String,
    pub changes: Vec<Change>,
}

impl Fix {
    pub fn new(safety: Safety, title: impl Into<String>, change: Change) -> Fix {
        Fix { safety, title: title.into(), changes: vec![change] }
    }

    pub fn rename(safety: Safety, at: &Span, text: &str) -> Fix {
        Fix::new(safety, format!("write `{text}`"), Change::SetString { at: at.clone(), text: text.into() })
    }

    pub fn and(mut self, change: Change) -> Fix {
        self.changes.push(change);
        self
    }
}
