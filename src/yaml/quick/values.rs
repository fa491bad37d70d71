//! What follows a key or a dash, which may go on over several lines.

use super::lines::Reader;
use super::quoted::unquote;
use super::sink::Sink;
use super::words::Word;

impl<S: Sink> Reader<'_, S> {
    /// What follows a key or a dash, up to the `end` of its line.
    pub(super) fn value(&mut self, at: usize, end: usize) -> Option<()> {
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
}

/// The name after the `&` or the `*` with which the rest of a line starts.
fn name_in(rest: &str) -> Option<&str> {
    let name = rest[1..].split(' ').next()?;
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'-' || byte == b'_';
    (!name.is_empty() && name.bytes().all(is_allowed)).then_some(name)
}
