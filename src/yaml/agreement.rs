//! Holds the quick reader to libyaml, for tests and for fuzzing.

use std::fmt::Write;

use super::build::{self, Tree};
use super::{Node, is_plainly_valid};
use crate::text::Span;

/// Panics unless both give the same tree. Returns whether the quick reader took the document.
pub fn assert_readers_agree(document: &Span) -> bool {
    let (text, ours) = (document.text(), build::with_quick_reader(document));
    assert!(ours.is_some() || !is_plainly_valid(text), "{text}");
    let Some(ours) = ours else {
        return false;
    };
    let theirs = build::with_libyaml(document, text).ok();
    let in_words = |tree: Tree| format!("{} {:?}", outline(&tree.root), tree.shared);
    assert_eq!(Some(in_words(ours)), theirs.map(in_words), "{text}");
    true
}

/// Every key and value, with its span.
fn outline(node: &Node) -> String {
    let mut text = format!("{} at {:?}", node.type_name(), node.span.range());
    if node.is_scalar() {
        _ = write!(text, " {:?}", node.value);
    }
    for item in node.items() {
        _ = write!(text, " [{}]", outline(item));
    }
    for entry in node.entries().iter().chain(node.shadowed()) {
        let (key, place) = (entry.name(), entry.key.span.range());
        _ = write!(text, " {{{key:?} at {place:?}: {}}}", outline(&entry.value));
    }
    text
}
