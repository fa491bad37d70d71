//! The scalars and signs within one line.

use std::ops::Range;

use super::lines::Reader;
use super::sink::Sink;

/// libyaml refuses longer keys only well beyond this.
const MAX_KEY_BYTES: usize = 200;

/// A scalar within one line.
pub(super) struct Word<'a> {
    pub text: &'a str,
    pub is_plain: bool,
    /// With its quotes.
    pub place: Range<usize>,
}

impl<'a, S: Sink> Reader<'a, S> {
    pub(super) fn skip_spaces(&self, from: usize) -> usize {
        let bytes = &self.text.as_bytes()[from..];
        from + bytes
            .iter()
            .position(|&byte| byte != b' ')
            .unwrap_or(bytes.len())
    }

    /// The scalar that starts `at`, as far as it is in its line.
    pub(super) fn word(&self, at: usize, end: usize) -> Option<Word<'a>> {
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
    pub(super) fn plain(&self, at: usize, end: usize) -> &'a str {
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
    pub(super) fn quoted(&self, at: usize, end: usize) -> Option<Word<'a>> {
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
    pub(super) fn is_key(&self, word: &Word) -> bool {
        let is_special =
            word.is_plain && matches!(word.text, "<<" | "~" | "null" | "Null" | "NULL");
        self.is_colon(word.place.end) && !is_special && word.text.len() <= MAX_KEY_BYTES
    }

    /// Whether the colon of a key is `at`.
    pub(super) fn is_colon(&self, at: usize) -> bool {
        matches!(
            self.text.as_bytes()[at..],
            [b':'] | [b':', b' ' | b'\n', ..]
        )
    }

    /// Whether the rest of a line holds nothing, or a comment.
    pub(super) fn is_only_comment(&self, from: usize, end: usize) -> bool {
        let next = self.skip_spaces(from);
        next == end || next > from && self.text[next..].starts_with('#')
    }
}
