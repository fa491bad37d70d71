//! Where kustomize reads YAML otherwise than kubectl.

use std::sync::Arc;

use crate::yaml::{Node, Value};

/// kustomize takes only `true` and `false` for booleans. It prints `yes`, `off` and the like in quotes.
fn is_word(node: &Node) -> bool {
    let is_listed = |word: &&str| node.span.text().eq_ignore_ascii_case(word);
    matches!(node.value, Value::Bool(_))
        && ["y", "n", "yes", "no", "on", "off"].iter().any(is_listed)
}

fn is_read_otherwise(node: &Node) -> bool {
    is_word(node)
        || matches!(&node.value, Value::Map(mapping) if mapping.has_late_merge)
        || node.children().any(is_read_otherwise)
}

/// kustomize lets a key that is written out win over a merged one, wherever the `<<` stands.
fn undo_late_merge(node: &mut Node) {
    if let Value::Map(mapping) = &mut node.value
        && mapping.has_late_merge
    {
        let mapping = Arc::make_mut(mapping);
        mapping.has_late_merge = false;
        for written in std::mem::take(&mut mapping.shadowed) {
            node.set(written);
        }
    }
}

pub fn read_as_kustomize(node: &mut Node) {
    if is_word(node) {
        *node = Node::string(node.span.text(), &node.span);
    } else if is_read_otherwise(node) {
        undo_late_merge(node);
        for child in node.children_mut() {
            read_as_kustomize(child);
        }
    }
}

/// A JSON patch, which is a list, goes through kubectl's own reader.
pub fn read_patch(document: &mut Node) {
    if document.is_map() {
        read_as_kustomize(document);
    }
}
