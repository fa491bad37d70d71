//! A parser's events to a tree: anchors, merge keys, duplicate keys, and the limits on all three.

use std::collections::HashMap;
use std::io::{BufReader, Read};
use std::ops::Range;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use libyaml_safer::{Encoding, Event, EventData, MappingStyle, Parser, ScalarStyle, SequenceStyle};

use super::quick::{self, Sink};
use super::{Entry, Error, Mapping, Node, Value, scalar};
use crate::limits;
use crate::text::{Located, Span, Text};

pub struct Tree {
    pub root: Node,
    /// Aliases, and the nodes that they repeat: an edit there would change more than one place.
    pub shared: Vec<Span>,
}

pub enum Failure {
    Syntax {
        error: Error,
        problem: &'static str,
        offset: usize,
    },
    Refused(Error),
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Error {
        match failure {
            Failure::Syntax { error, .. } | Failure::Refused(error) => error,
        }
    }
}

/// `None` if it gives up.
pub fn with_quick_reader(place: &Span) -> Option<Tree> {
    let mut builder = Builder::new(place, place.text());
    quick::read(place.text(), &mut builder)?;
    builder.finished()
}

/// Builds the first document of `text`, which is the text of `place` or a repaired copy of the same length.
pub fn with_libyaml(place: &Span, text: &str) -> Result<Tree, Failure> {
    let mut parser = Parser::new();
    parser.set_encoding(Encoding::Utf8);
    // Without the final newline the parser panics on a trailing block scalar; kubectl adds one too.
    let ending: &[u8] = if text.ends_with('\n') { b"" } else { b"\n" };
    parser.set_input(BufReader::with_capacity(
        text.len().clamp(16, 4096),
        text.as_bytes().chain(ending),
    ));
    let mut builder = Builder::new(place, text);
    loop {
        let event = parser
            .parse()
            .map_err(|error| builder.syntax_error(&error))?;
        builder.take(event).map_err(Failure::Refused)?;
        // kubectl ignores whatever follows the root.
        if let Some(tree) = builder.finished() {
            return Ok(tree);
        }
    }
}

/// A finished node, with its size and depth as if aliases were written out.
#[derive(Clone)]
struct Measured {
    node: Node,
    size: usize,
    depth: usize,
}

struct Collection {
    is_map: bool,
    is_flow: bool,
    anchor: Option<String>,
    start: usize,
    end: usize,
    /// Where its own start in the builder's `children`.
    first_child: usize,
    size: usize,
    depth: usize,
}

struct Builder<'a> {
    place: &'a Span,
    text: &'a str,
    open: Vec<Collection>,
    /// Those of all open collections, the outermost first.
    children: Vec<Node>,
    root: Option<Node>,
    anchors: HashMap<String, Measured>,
    /// The anchor that the quick reader has given for the next value, with its start.
    next_anchor: Option<(String, usize)>,
    shared: Vec<Span>,
    repeated: usize,
}

impl<'a> Builder<'a> {
    fn new(place: &'a Span, text: &'a str) -> Builder<'a> {
        Builder {
            place,
            text,
            open: Vec::with_capacity(16),
            children: Vec::with_capacity(128),
            root: None,
            anchors: HashMap::new(),
            next_anchor: None,
            shared: Vec::new(),
            repeated: 0,
        }
    }

    /// The tree, once its root is complete.
    fn finished(&mut self) -> Option<Tree> {
        Some(Tree {
            root: self.root.take()?,
            shared: std::mem::take(&mut self.shared),
        })
    }

    fn span(&self, start: usize, end: usize) -> Span {
        let place = self.place.range();
        Span::new(
            &self.place.file,
            (place.start + start).min(place.end)..(place.start + end).min(place.end),
        )
    }

    fn take(&mut self, event: Event) -> Result<(), Error> {
        let (start, end) = (
            event.start_mark.index as usize,
            event.end_mark.index as usize,
        );
        match event.data {
            EventData::StreamEnd => self.add_scalar(Value::Null, start..end, None),
            EventData::Scalar {
                anchor,
                tag,
                value,
                style,
                ..
            } => {
                let value = self.value(value, style, tag.as_deref(), start, end);
                self.add_scalar(value, start..end, anchor);
            }
            EventData::Alias { anchor } => {
                let repeated = self.repeat(&anchor, self.span(start, end))?;
                self.add(repeated, None);
            }
            EventData::SequenceStart { anchor, style, .. } => {
                self.begin(false, style == SequenceStyle::Flow, anchor, start)?;
            }
            EventData::MappingStart { anchor, style, .. } => {
                self.begin(true, style == MappingStyle::Flow, anchor, start)?;
            }
            EventData::SequenceEnd | EventData::MappingEnd => self.end(end)?,
            _ => {}
        }
        Ok(())
    }

    fn add_scalar(&mut self, value: Value, place: Range<usize>, anchor: Option<String>) {
        let span = self.span(place.start, place.end);
        let finished = Measured {
            node: Node { span, value },
            // A long string counts as many: aliases share it here, but it is read once for each use.
            size: 1 + place.len() / 64,
            depth: 0,
        };
        self.add(finished, anchor);
    }

    fn add(&mut self, finished: Measured, anchor: Option<String>) {
        if let Some(anchor) = anchor {
            self.anchors.insert(anchor, finished.clone());
        }
        let Some(parent) = self.open.last_mut() else {
            self.root = Some(finished.node);
            return;
        };
        parent.end = parent
            .end
            .max(finished.node.span.range().end - self.place.range().start);
        parent.size += finished.size;
        parent.depth = parent.depth.max(finished.depth + 1);
        self.children.push(finished.node);
    }

    /// Closes the innermost collection. One in block style ends with its last value, whatever `end` is.
    fn end(&mut self, end: usize) -> Result<(), Error> {
        let Some(open) = self.open.pop() else {
            return Ok(());
        };
        let span = self.span(open.start, if open.is_flow { end } else { open.end });
        let children = self.children.drain(open.first_child..);
        let value = match open.is_map {
            true => Value::Map(Arc::new(mapping(children)?)),
            false => Value::List(Arc::new(children.collect())),
        };
        let finished = Measured {
            node: Node { span, value },
            size: open.size,
            depth: open.depth,
        };
        self.add(finished, open.anchor);
        Ok(())
    }

    fn begin(
        &mut self,
        is_map: bool,
        is_flow: bool,
        anchor: Option<String>,
        start: usize,
    ) -> Result<(), Error> {
        self.check_depth(1, start)?;
        self.open.push(Collection {
            is_map,
            is_flow,
            anchor,
            start,
            end: start,
            first_child: self.children.len(),
            size: 1,
            depth: 1,
        });
        Ok(())
    }

    fn check_depth(&self, more: usize, at: usize) -> Result<(), Error> {
        if self.open.len() + more <= limits::NESTING {
            return Ok(());
        }
        Err(Error::new(
            &self.span(at, at + 1),
            format!("nesting is deeper than the limit of {}", limits::NESTING),
        ))
    }

    fn repeat(&mut self, name: &str, span: Span) -> Result<Measured, Error> {
        let Some(mut target) = self.anchors.get(name).cloned() else {
            return Err(Error::new(&span, "this alias names no finished anchor in its document").help(
                "define the anchor above the alias, in the same document; quote the value if `*` is meant as text",
            ));
        };
        self.check_depth(target.depth, span.range().start - self.place.range().start)?;
        self.repeated += target.size;
        if self.repeated > limits::ALIASED_NODES {
            return Err(Error::new(
                &span,
                format!(
                    "aliases repeat more than the limit of {} values",
                    limits::ALIASED_NODES
                ),
            ));
        }
        self.shared
            .extend([std::mem::replace(&mut target.node.span, span.clone()), span]);
        Ok(target)
    }

    fn value(
        &self,
        mut text: String,
        style: ScalarStyle,
        tag: Option<&str>,
        start: usize,
        end: usize,
    ) -> Value {
        if let (Some(parsed), Some(written)) =
            (self.text.get(start..end), self.place.text().get(start..end))
            && !std::ptr::eq(parsed, written)
            && parsed != written
        {
            text = super::mask::restore(&text, parsed, written);
        }
        let is_typed = match tag.map(|tag| tag.strip_prefix("tag:yaml.org,2002:")) {
            Some(Some("int" | "float" | "bool" | "null")) => true,
            Some(Some("binary")) => {
                let bytes = BASE64_STANDARD.decode(text.replace(char::is_whitespace, ""));
                return Value::String(
                    bytes
                        .map_or(text, |bytes| String::from_utf8_lossy(&bytes).into_owned())
                        .into(),
                );
            }
            Some(_) => false,
            None => style == ScalarStyle::Plain,
        };
        value_of(&text, is_typed)
    }

    fn syntax_error(&self, error: &libyaml_safer::Error) -> Failure {
        let is_forbidden = |c: char| {
            c.is_control() && !"\t\n\r\u{85}".contains(c) || c == '\u{fffe}' || c == '\u{ffff}'
        };
        let offset = match error.problem_mark() {
            Some(mark) => mark.index as usize,
            None => self.text.find(is_forbidden).unwrap_or(0),
        };
        // An unclosed quote or a missing colon is noticed later than where it is mended.
        let is_noticed_late =
            error.problem().contains("expected ':'") || offset >= self.text.trim_end().len();
        let shown = error
            .context_mark()
            .filter(|_| is_noticed_late)
            .map_or(offset, |mark| mark.index as usize);
        let shown = shown.min(self.text.trim_end().len().saturating_sub(1));
        let help = match self.text.as_bytes().get(offset) {
            Some(b'\t') => "indent with spaces: YAML does not allow tabs here",
            _ if error.problem_mark().is_none() => "delete the invisible character here",
            _ => "check the indentation and quoting of this line and the one above it",
        };
        let located = Error::new(
            &self.span(shown, self.text.len()),
            format!("not valid YAML: {}", error.problem()),
        );
        Failure::Syntax {
            error: located.help(help),
            problem: error.problem(),
            offset,
        }
    }
}

impl Sink for Builder<'_> {
    fn open(&mut self, is_map: bool, is_flow: bool, start: usize) -> Option<()> {
        let (anchor, earlier) = self.next_anchor.take().unzip();
        self.begin(is_map, is_flow, anchor, earlier.unwrap_or(start))
            .ok()
    }

    fn close(&mut self, end: usize) -> Option<()> {
        self.end(end).ok()
    }

    fn scalar(&mut self, text: &str, is_plain: bool, place: Range<usize>) {
        let (anchor, earlier) = self.next_anchor.take().unzip();
        let place = earlier.unwrap_or(place.start)..place.end;
        self.add_scalar(value_of(text, is_plain), place, anchor);
    }

    fn anchor(&mut self, name: &str, start: usize) -> Option<()> {
        let other = self.next_anchor.replace((name.to_owned(), start));
        other.is_none().then_some(())
    }

    fn alias(&mut self, name: &str, place: Range<usize>) -> Option<()> {
        let repeated = self.repeat(name, self.span(place.start, place.end)).ok()?;
        self.add(repeated, None);
        self.next_anchor.is_none().then_some(())
    }
}

fn value_of(text: &str, is_typed: bool) -> Value {
    let typed = if is_typed {
        scalar::resolve(text)
    } else {
        None
    };
    typed.unwrap_or_else(|| Value::String(text.into()))
}

/// `children` are keys and values in turn.
fn mapping(mut children: impl ExactSizeIterator<Item = Node>) -> Result<Mapping, Error> {
    let mut written: Vec<Entry> = Vec::with_capacity(children.len() / 2);
    // The positions of those that a `<<` brought.
    let mut merged: Vec<usize> = Vec::new();
    while let (Some(key), Some(value)) = (children.next(), children.next()) {
        if key.as_str() == Some("<<") && key.span.text() == "<<" {
            let sources = if value.is_list() {
                value.items()
            } else {
                std::slice::from_ref(&value)
            };
            if !sources.iter().all(Node::is_map) {
                return Err(Error::new(
                    &value.span,
                    "`<<` merges only a map or a list of maps",
                ));
            }
            // In a list the first source wins, and here the last entry does.
            for entry in sources.iter().rev().flat_map(Node::entries) {
                merged.push(written.len());
                written.push(entry.clone());
            }
            continue;
        }
        let name = match key.value {
            Value::String(name) => name,
            _ => key.scalar_text().ok_or_else(|| {
                let message = format!("a key must be a string, and this is {}", key.type_name());
                Error::new(&key.span, message)
            })?,
        };
        written.push(Entry {
            key: Located {
                value: name,
                span: key.span,
            },
            value,
        });
    }
    Ok(keep_last(written, &merged))
}

/// Of equal keys the last wins. Overriding a merged entry is the point of merging, so that shadows nothing.
fn keep_last(written: Vec<Entry>, merged: &[usize]) -> Mapping {
    let repeats = |at: usize| {
        written[..at]
            .iter()
            .any(|earlier| earlier.name() == written[at].name())
    };
    if written.len() <= 16 && !(1..written.len()).any(repeats) {
        return Mapping {
            entries: written,
            ..Mapping::default()
        };
    }
    let mut mapping = Mapping::default();
    let mut seen: HashMap<Text, (usize, bool)> = HashMap::with_capacity(written.len());
    for (position, entry) in written.into_iter().enumerate() {
        let is_merged = merged.binary_search(&position).is_ok();
        let index = seen
            .get(entry.name())
            .map_or(mapping.entries.len(), |&(index, _)| index);
        match seen.insert(entry.key.value.clone(), (index, is_merged)) {
            Some((_, was_merged)) => {
                let old = std::mem::replace(&mut mapping.entries[index], entry);
                mapping.has_late_merge |= is_merged && !was_merged;
                mapping.shadowed.extend((!was_merged).then_some(old));
            }
            None => mapping.entries.push(entry),
        }
    }
    mapping
}
