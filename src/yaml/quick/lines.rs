//! Goes through a document line by line, and opens and closes collections by their indentation.

use super::sink::{Nowhere, Sink};

/// `build` refuses deeper collections only well beyond this.
pub(super) const MAX_DEPTH: usize = 100;

/// Whether `text` is in the style in which nothing can be wrong. False says nothing: it must be parsed to know.
pub fn is_plainly_valid(text: &str) -> bool {
    read(text, &mut Nowhere).is_some()
}

/// `None` if it gives up. The sink may have been given a part by then.
pub fn read(text: &str, sink: &mut impl Sink) -> Option<()> {
    // Without an early exit, the compiler checks many bytes at once.
    let mut has_odd_byte = false;
    for byte in text.bytes() {
        has_odd_byte |= byte != b'\n' && !(b' '..=b'~').contains(&byte);
    }
    if has_odd_byte {
        return None;
    }
    let mut reader = Reader {
        text,
        sink,
        next_line: 0,
        open: Vec::new(),
        empty_value: None,
    };
    while let Some(line) = reader.take_line() {
        if !line.is_blank() && !text[line.first..].starts_with('#') {
            reader.line(line)?;
        }
    }
    reader.finish()
}

/// Offsets in the text.
#[derive(Clone, Copy)]
pub(super) struct Line {
    pub start: usize,
    /// The first character that is no space.
    pub first: usize,
    pub end: usize,
}

impl Line {
    pub(super) fn is_blank(self) -> bool {
        self.first == self.end
    }

    pub(super) fn indent(self) -> usize {
        self.first - self.start
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Collection {
    pub column: usize,
    is_map: bool,
}

pub(super) struct Reader<'a, S> {
    pub text: &'a str,
    pub sink: &'a mut S,
    pub next_line: usize,
    pub open: Vec<Collection>,
    /// Where the last key's colon or anchor ends, if nothing followed it. Its value is a collection below, or else null.
    pub empty_value: Option<usize>,
}

impl<S: Sink> Reader<'_, S> {
    pub(super) fn take_line(&mut self) -> Option<Line> {
        let start = self.next_line;
        let rest = self.text.get(start..).filter(|rest| !rest.is_empty())?;
        let end = start + memchr::memchr(b'\n', rest.as_bytes()).unwrap_or(rest.len());
        self.next_line = end + 1;
        Some(Line {
            start,
            first: self.skip_spaces(start),
            end,
        })
    }

    /// Any number of dashes, and then an entry. Or a value, after a dash or below its key.
    fn line(&mut self, line: Line) -> Option<()> {
        let whole = &self.text[line.start..line.end];
        if whole.starts_with("---") || whole.starts_with("...") {
            return None;
        }
        let mut at = line.first;
        while self.text[at..line.end].starts_with("- ") {
            self.enter(line, at, false)?;
            at = self.skip_spaces(at + 1);
        }
        let key = self.word(at, line.end);
        let Some(key) = key.filter(|key| self.is_colon(key.place.end)) else {
            let is_item = at > line.first;
            let is_below_its_key =
                line.indent() > self.open.last()?.column && self.empty_value.take().is_some();
            return if is_item || is_below_its_key {
                self.value(at, line.end)
            } else {
                None
            };
        };
        if !self.is_key(&key) {
            return None;
        }
        self.enter(line, at, true)?;
        let after_colon = key.place.end + 1;
        self.sink.scalar(key.text, key.is_plain, key.place);
        if self.is_only_comment(after_colon, line.end) {
            self.empty_value = Some(after_colon);
            return Some(());
        }
        self.value(self.skip_spaces(after_colon), line.end)
    }

    /// Opens or closes collections, so that an entry or an item may start `at`.
    fn enter(&mut self, line: Line, at: usize, is_map: bool) -> Option<()> {
        let column = at - line.start;
        // A list may be indented as far as its key.
        let is_within = |outer: &Collection| {
            column > outer.column || column == outer.column && !is_map && outer.is_map
        };
        let may_open = match self.open.last() {
            None => true,
            Some(outer) => is_within(outer) && (self.empty_value.is_some() || at > line.first),
        };
        if may_open {
            self.empty_value = None;
            self.open.push(Collection { column, is_map });
            if self.open.len() > MAX_DEPTH {
                return None;
            }
            return self.sink.open(is_map, false, at);
        }
        self.end_empty_value();
        while *self.open.last()? != (Collection { column, is_map }) {
            self.open.pop();
            self.sink.close(at)?;
        }
        Some(())
    }

    fn end_empty_value(&mut self) {
        if let Some(at) = self.empty_value.take() {
            self.sink.scalar("", true, at..at);
        }
    }

    fn finish(mut self) -> Option<()> {
        // libyaml knows where a document without content stands.
        self.open.last()?;
        self.end_empty_value();
        while self.open.pop().is_some() {
            self.sink.close(self.text.len())?;
        }
        Some(())
    }
}
