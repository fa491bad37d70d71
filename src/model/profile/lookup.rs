//! A profile's paths, conditions and `$(references)`, read against one resource.

use crate::text::{Located, Span};
use crate::yaml::{Entry, Node};

/// A resource, and the part of it that stands for one group of pods.
#[derive(Clone, Copy)]
pub struct Resource<'a> {
    pub object: &'a Node,
    /// The path of that part. A path that starts with it leads into `part`.
    pub each: &'a str,
    pub part: &'a Node,
}

/// `when` and `unless`: maps from a path to a value, a list of values, `"*"` for any, or `null` for none.
#[derive(Clone, Debug, Default)]
pub struct Condition {
    pub all_of: Vec<Entry>,
    pub none_of: Vec<Entry>,
}

impl Condition {
    pub fn holds(&self, resource: Resource) -> bool {
        let is_met = |test: &Entry| {
            let found = resource.entry(test.name()).map(|entry| &entry.value);
            let is_as = |wanted: &Node| match found {
                None => wanted.is_null(),
                Some(found) => {
                    !wanted.is_null()
                        && (wanted.as_str() == Some("*")
                            || found.scalar_text() == wanted.scalar_text())
                }
            };
            if test.value.is_list() {
                test.value.items().iter().any(is_as)
            } else {
                is_as(&test.value)
            }
        };
        self.all_of.iter().all(is_met) && !self.none_of.iter().any(is_met)
    }

    /// The first line of the resource that makes it hold.
    pub fn cause(&self, resource: Resource) -> Option<Span> {
        self.all_of
            .iter()
            .find_map(|test| Some(resource.entry(test.name())?.span().first_line()))
    }
}

impl<'a> Resource<'a> {
    pub fn whole(object: &'a Node) -> Resource<'a> {
        Resource {
            object,
            each: "",
            part: object,
        }
    }

    /// Keys have dots between them. All that follows `metadata.labels` or `metadata.annotations` is one key.
    pub fn entry(&self, path: &str) -> Option<&'a Entry> {
        let inside = path
            .strip_prefix(self.each)
            .and_then(|rest| rest.strip_prefix('.'));
        let (mut map, mut rest) = inside.map_or((self.object, path), |rest| (self.part, rest));
        let mut above = "";
        while let Some((key, after)) = rest.split_once('.') {
            (map, rest) = (map.get(key)?, after);
            if above == "metadata" && ["labels", "annotations"].contains(&key) {
                break;
            }
            above = key;
        }
        map.entry(rest).filter(|entry| !entry.value.is_null())
    }

    /// `pattern` with its references put in. What the profile itself says gets the place `at`.
    ///
    /// A key or an item whose reference finds nothing is left out, and so is a map or a list that this leaves empty.
    pub fn fill(&self, pattern: &Node, at: &Span) -> Option<Node> {
        if let Some(text) = pattern.as_str() {
            return self.fill_text(text, at);
        }
        if pattern.is_scalar() || pattern.children().next().is_none() {
            let mut literal = pattern.clone();
            literal.move_to(at);
            return Some(literal);
        }
        if pattern.is_list() {
            let items: Vec<Node> = pattern
                .items()
                .iter()
                .filter_map(|item| self.fill(item, at))
                .collect();
            return (!items.is_empty()).then(|| Node::list(items, at));
        }
        let mut entries = Vec::new();
        for entry in pattern.entries() {
            let written = entry
                .value
                .as_str()
                .and_then(as_reference)
                .and_then(|choices| self.first_entry(choices));
            let key = Located::new(
                entry.key.value.clone(),
                written.map_or(at, |written| &written.key.span),
            );
            entries.extend(
                self.fill(&entry.value, at)
                    .map(|value| Entry { key, value }),
            );
        }
        (!entries.is_empty()).then(|| Node::from_entries(entries, at))
    }

    fn first_entry(&self, choices: &str) -> Option<&'a Entry> {
        let mut found = choices.split('|').filter_map(|path| self.entry(path));
        found.find(|entry| entry.value.as_str() != Some(""))
    }

    /// The inside of a reference is paths with bars between them, of which the first that is set counts. The last may
    /// be `=text`, a default.
    fn resolve(&self, choices: &str, at: &Span) -> Option<Node> {
        let default = || {
            let (_, text) = choices.split_once("|=")?;
            Some(
                text.parse()
                    .map_or_else(|_| Node::string(text, at), |number| Node::int(number, at)),
            )
        };
        self.first_entry(choices)
            .map(|entry| entry.value.clone())
            .or_else(default)
    }

    fn fill_text(&self, text: &str, at: &Span) -> Option<Node> {
        if let Some(choices) = as_reference(text) {
            return self.resolve(choices, at);
        }
        let (mut filled, mut rest) = (String::new(), text);
        while let Some((before, after)) = rest.split_once("$(") {
            let (choices, remainder) = after.split_once(')')?;
            filled.extend([before, &self.resolve(choices, at)?.scalar_text()?]);
            rest = remainder;
        }
        Some(Node::string(&(filled + rest), at))
    }
}

/// The inside of a string that is one reference and nothing else.
fn as_reference(text: &str) -> Option<&str> {
    text.strip_prefix("$(")?
        .strip_suffix(')')
        .filter(|inside| !inside.contains(')'))
}
