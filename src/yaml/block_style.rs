//! Reads the plain block style that nearly all manifests have, several times faster than libyaml.
//!
//! It never judges a document: at anything else, valid or not, it gives up, and libyaml reads the document anew. What it
//! does read must give the tree that libyaml gives, spans included. A test and the fuzz target `tree` hold it to that.

use std::ops::Range;

use super::quoted::unquote;

/// libyaml refuses longer keys, and `build` deeper collections, only well beyond these.
const MAX_KEY_BYTES: usize = 200;
const MAX_DEPTH: usize = 100;

/// What takes the parts of a document, in their order. Offsets count from the start of the text.
pub trait Sink {
    fn open(&mut self, is_map: bool, is_flow: bool, start: usize) -> Option<()>;
    /// `end` counts only for a flow collection.
    fn close(&mut self, end: usize) -> Option<()>;
    /// A plain scalar may be a number, a boolean or null.
    fn scalar(&mut self, text: &str, is_plain: bool, place: Range<usize>);
    /// Names the next value, which then counts from `start`.
    fn anchor(&mut self, name: &str, start: usize) -> Option<()>;
    fn alias(&mut self, name: &str, place: Range<usize>) -> Option<()>;
}

/// Whether `text` is in the style in which nothing can be wrong. False says nothing: it must be parsed to know.
pub fn is_plainly_valid(text: &str) -> bool {
    read(text, &mut Nowhere).is_some()
}

struct Nowhere;

impl Sink for Nowhere {
    fn open(&mut self, _: bool, _: bool, _: usize) -> Option<()> {
        Some(())
    }

    fn close(&mut self, _: usize) -> Option<()> {
        Some(())
    }

    fn scalar(&mut self, _: &str, _: bool, _: Range<usize>) {}

    fn anchor(&mut self, _: &str, _: usize) -> Option<()> {
        None
    }

    /// Only a tree can tell whether it is right.
    fn alias(&mut self, _: &str, _: Range<usize>) -> Option<()> {
        None
    }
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

/// The name after the `&` or the `*` with which the rest of a line starts.
fn name_in(rest: &str) -> Option<&str> {
    let name = rest[1..].split(' ').next()?;
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'-' || byte == b'_';
    (!name.is_empty() && name.bytes().all(is_allowed)).then_some(name)
}

/// Offsets in the text.
#[derive(Clone, Copy)]
struct Line {
    start: usize,
    /// The first character that is no space.
    first: usize,
    end: usize,
}

impl Line {
    fn is_blank(self) -> bool {
        self.first == self.end
    }

    fn indent(self) -> usize {
        self.first - self.start
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Collection {
    column: usize,
    is_map: bool,
}

/// A scalar within one line.
struct Word<'a> {
    text: &'a str,
    is_plain: bool,
    /// With its quotes.
    place: Range<usize>,
}

struct Reader<'a, S> {
    text: &'a str,
    sink: &'a mut S,
    next_line: usize,
    open: Vec<Collection>,
    /// Where the last key's colon or anchor ends, if nothing followed it. Its value is a collection below, or else null.
    empty_value: Option<usize>,
}

impl<'a, S: Sink> Reader<'a, S> {
    fn take_line(&mut self) -> Option<Line> {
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

    fn skip_spaces(&self, from: usize) -> usize {
        let bytes = &self.text.as_bytes()[from..];
        from + bytes
            .iter()
            .position(|&byte| byte != b' ')
            .unwrap_or(bytes.len())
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

    /// What follows a key or a dash, up to the `end` of its line.
    fn value(&mut self, at: usize, end: usize) -> Option<()> {
        let after = match &self.text[at..end] {
            header @ ("|" | "|-" | ">" | ">-") => return self.block_scalar(at, header),
            rest if rest.starts_with('&') => return self.anchored(at, end),
            rest if rest.starts_with('*') => {
                let name = name_in(rest)?;
                let after = at + 1 + name.len();
                self.sink.alias(name, at..after)?;
                after
            }
            rest if rest.starts_with(['[', '{']) => {
                let after = self.flow(at, self.open.len())?;
                return self.end_line(after);
            }
            _ => match self.word(at, end) {
                Some(word) if word.is_plain && self.is_continued() => {
                    return self.long_plain(word, end);
                }
                Some(word) => {
                    let after = word.place.end;
                    self.sink.scalar(word.text, word.is_plain, word.place);
                    after
                }
                None => return self.long_quoted(at),
            },
        };
        self.is_only_comment(after, end).then_some(())
    }

    /// A value that starts with an anchor.
    fn anchored(&mut self, at: usize, end: usize) -> Option<()> {
        let name = name_in(&self.text[at..end])?;
        let after = at + 1 + name.len();
        self.sink.anchor(name, at)?;
        if self.is_only_comment(after, end) {
            self.empty_value = Some(after);
            return Some(());
        }
        self.value(self.skip_spaces(after), end)
    }

    /// Whether the next line goes on with a plain value.
    fn is_continued(&self) -> bool {
        let start = self.next_line.min(self.text.len());
        let first = self.skip_spaces(start);
        let has_text = !matches!(self.text.as_bytes().get(first), None | Some(b'\n' | b'#'));
        has_text
            && self
                .open
                .last()
                .is_some_and(|outer| first - start > outer.column)
    }

    /// A plain value that is folded over several lines, as programs write a long one. Its `first` line has this `end`.
    fn long_plain(&mut self, first: Word, end: usize) -> Option<()> {
        if self.skip_spaces(first.place.end) != end {
            return None;
        }
        let (mut value, mut place) = (first.text.to_owned(), first.place);
        while self.is_continued() {
            let line = self.take_line()?;
            let text = self.plain(line.first, line.end);
            place.end = line.first + text.len();
            if self.skip_spaces(place.end) != line.end {
                return None;
            }
            value.extend([" ", text]);
        }
        self.sink.scalar(&value, true, place);
        Some(())
    }

    /// A string in quotes that has escapes, or several lines.
    fn long_quoted(&mut self, start: usize) -> Option<()> {
        let rest = &self.text[start..];
        let (value, length) = rest.starts_with(['"', '\'']).then(|| unquote(rest))??;
        self.sink.scalar(&value, false, start..start + length);
        self.end_line(start + length)
    }

    /// Goes on after a value that may have ended on a later line.
    fn end_line(&mut self, after: usize) -> Option<()> {
        self.next_line = after;
        let end = self.take_line().map_or(after, |line| line.end);
        self.is_only_comment(after, end).then_some(())
    }

    /// A list or a map in brackets, without comments. Returns where it ends.
    fn flow(&mut self, start: usize, depth: usize) -> Option<usize> {
        let bytes = self.text.as_bytes();
        let is_map = bytes[start] == b'{';
        let closer = if is_map { b'}' } else { b']' };
        if depth >= MAX_DEPTH {
            return None;
        }
        self.sink.open(is_map, true, start)?;
        let mut at = self.skip_in_flow(start + 1)?;
        while bytes[at] != closer {
            if is_map {
                let key = self.flow_word(at).filter(|key| self.is_key(key))?;
                at = self.skip_in_flow(key.place.end + 1)?;
                self.sink.scalar(key.text, key.is_plain, key.place);
            }
            if matches!(bytes[at], b'[' | b'{') {
                at = self.flow(at, depth + 1)?;
            } else {
                let word = self.flow_word(at)?;
                at = word.place.end;
                self.sink.scalar(word.text, word.is_plain, word.place);
            }
            at = self.skip_in_flow(at)?;
            if bytes[at] == b',' {
                at = self.skip_in_flow(at + 1)?;
            } else if bytes[at] != closer {
                return None;
            }
        }
        self.sink.close(at + 1)?;
        Some(at + 1)
    }

    /// Where the next sign stands. `None` if that is at the margin, where it may end the document, or nowhere.
    fn skip_in_flow(&self, from: usize) -> Option<usize> {
        let rest = self.text[from..].trim_ascii_start();
        let at = self.text.len() - rest.len();
        (!rest.is_empty() && !self.text[..at].ends_with('\n')).then_some(at)
    }

    /// In brackets a plain scalar also ends at a comma or a bracket, and at any colon, `#` or `?`.
    fn flow_word(&self, at: usize) -> Option<Word<'a>> {
        let rest = &self.text[at..];
        if rest.starts_with(['"', '\'']) {
            let word = self.quoted(at, self.text.len());
            return word.filter(|word| !word.text.contains('\n'));
        }
        let length = rest.find([',', '[', ']', '{', '}', ':', '#', '?', '\n']);
        self.word(at, at + length.unwrap_or(rest.len()))
    }

    /// The lines below a `|` or a `>`. Its span runs on over the blank lines that follow.
    fn block_scalar(&mut self, start: usize, header: &str) -> Option<()> {
        let (outer, is_folded) = (self.open.last()?.column, header.starts_with('>'));
        let (mut value, mut indent, mut blank_lines) = (String::new(), None, 0);
        while let Some(line) = self.take_line() {
            // On a blank line, spaces beyond the indentation are content. Before the first text they may set it.
            if line.is_blank() && line.indent() <= indent.unwrap_or(0) {
                blank_lines += 1;
                continue;
            }
            if line.is_blank() && indent.is_none() {
                return None;
            }
            if line.indent() < indent.unwrap_or(outer + 1) {
                self.next_line = line.start;
                break;
            }
            let is_first = indent.is_none();
            let indent = *indent.get_or_insert(line.indent());
            if is_folded && (blank_lines > 0 || line.indent() > indent) {
                return None;
            }
            if !is_first {
                value.push(if is_folded { ' ' } else { '\n' });
            }
            value.extend(std::iter::repeat_n('\n', std::mem::take(&mut blank_lines)));
            value.push_str(&self.text[line.start + indent..line.end]);
        }
        indent?;
        if !header.ends_with('-') {
            value.push('\n');
        }
        let end = self.next_line.min(self.text.len());
        self.sink.scalar(&value, false, start..end);
        Some(())
    }

    /// The scalar that starts `at`, as far as it is in its line.
    fn word(&self, at: usize, end: usize) -> Option<Word<'a>> {
        let bytes = &self.text.as_bytes()[at..end];
        match bytes {
            [b'"' | b'\'', ..] => return self.quoted(at, end),
            [] | [b'-'] | [b'-', b' ', ..] => return None,
            [first, ..] if b"?:,[]{}#&*!|>%@`".contains(first) => return None,
            _ => {}
        }
        let text = self.plain(at, end);
        Some(Word {
            text,
            is_plain: true,
            place: at..at + text.len(),
        })
    }

    /// The text from `at` up to a key's colon, a comment, or `end`. It does not start with `#`.
    fn plain(&self, at: usize, end: usize) -> &'a str {
        let bytes = &self.text.as_bytes()[at..end];
        let mut length = 0;
        while let Some(&byte) = bytes.get(length) {
            let is_comment = byte == b'#' && bytes[length - 1] == b' ';
            if is_comment || byte == b':' && self.is_colon(at + length) {
                break;
            }
            length += 1;
        }
        self.text[at..at + length].trim_ascii_end()
    }

    /// A string in quotes, without escapes.
    fn quoted(&self, at: usize, end: usize) -> Option<Word<'a>> {
        let (&quote, rest) = self.text.as_bytes()[at..end].split_first()?;
        let length = memchr::memchr(quote, rest)?;
        let is_plain_text = match quote {
            b'"' => !rest[..length].contains(&b'\\'),
            b'\'' => rest.get(length + 1) != Some(&quote),
            _ => false,
        };
        is_plain_text.then(|| Word {
            text: &self.text[at + 1..at + 1 + length],
            is_plain: false,
            place: at..at + length + 2,
        })
    }

    /// Whether a colon follows `word`, and it is an ordinary key.
    fn is_key(&self, word: &Word) -> bool {
        let is_special =
            word.is_plain && matches!(word.text, "<<" | "~" | "null" | "Null" | "NULL");
        self.is_colon(word.place.end) && !is_special && word.text.len() <= MAX_KEY_BYTES
    }

    /// Whether the colon of a key is `at`.
    fn is_colon(&self, at: usize) -> bool {
        matches!(
            self.text.as_bytes()[at..],
            [b':'] | [b':', b' ' | b'\n', ..]
        )
    }

    /// Whether the rest of a line holds nothing, or a comment.
    fn is_only_comment(&self, from: usize, end: usize) -> bool {
        let next = self.skip_spaces(from);
        next == end || next > from && self.text[next..].starts_with('#')
    }
}
