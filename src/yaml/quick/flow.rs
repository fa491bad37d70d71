//! Lists and maps in brackets.

use super::lines::{MAX_DEPTH, Reader};
use super::sink::Sink;
use super::words::Word;

impl<'a, S: Sink> Reader<'a, S> {
    /// A list or a map in brackets, without comments. Returns where it ends.
    pub(super) fn flow(&mut self, start: usize, depth: usize) -> Option<usize> {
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
}
