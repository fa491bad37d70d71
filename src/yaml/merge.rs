//! Ways to lay one tree over another.

use super::node::{Entry, Node};

impl Node {
    /// Merges maps key by key, as helm merges values. Anything else in `over` replaces what is here, a null too.
    pub fn merge(&mut self, over: &Node) {
        self.merge_with(over, false);
    }

    /// Applies a JSON merge patch (RFC 7386): like [`Node::merge`], but a null deletes its key.
    pub fn merge_patch(&mut self, patch: &Node) {
        self.merge_with(patch, true);
    }

    fn merge_with(&mut self, over: &Node, null_deletes: bool) {
        if !self.is_map() || !over.is_map() {
            *self = over.clone();
            return;
        }
        for entry in over.entries() {
            if null_deletes && entry.value.is_null() {
                self.remove(entry.name());
                continue;
            }
            match self.get_mut(entry.name()) {
                Some(old) if old.is_map() && entry.value.is_map() => {
                    old.merge_with(&entry.value, null_deletes)
                }
                _ => self.set(entry.clone()),
            }
        }
    }

    /// Adds `items` to the list under `key`, which is made if it is not there.
    pub fn append(&mut self, key: &str, items: &[Node]) {
        let Some(first) = items.first() else { return };
        let all = [self.items_at(&[key]), items].concat();
        self.set_at(&[key], Node::list(all, &first.span));
    }

    /// Sets each of `entries` in the map at `path`, which is made if it is not there.
    pub fn set_all(&mut self, path: &[&str], entries: &[Entry]) {
        let Some(first) = entries.first() else { return };
        let mut map = self
            .at(path)
            .cloned()
            .unwrap_or_else(|| Node::map([], &first.key.span));
        for entry in entries {
            map.set(entry.clone());
        }
        self.set_at(path, map);
    }
}
