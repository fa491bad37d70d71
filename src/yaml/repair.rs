//! Gets past the parser the few inputs that kubectl accepts and libyaml does not.

use super::Error;
use super::build::{Failure, Tree, with_libyaml, with_quick_reader};
use super::mask::{MASK, mask};
use crate::text::Span;

/// Each repair parses the document again.
const MAX_REPAIRED_BYTES: usize = 8 << 20;

/// Parses as kubectl does.
pub fn build_as_kubectl(place: &Span, text: &str) -> Result<Tree, Error> {
    let is_as_written = std::ptr::eq(text, place.text());
    if is_as_written && let Some(tree) = with_quick_reader(place) {
        return Ok(tree);
    }
    let mut repaired: Option<String> = mask_tags_before_commas(text);
    let mut parsed_bytes = 0;
    loop {
        let current = repaired.as_deref().unwrap_or(text);
        let (error, problem, offset) = match with_libyaml(place, current) {
            Err(Failure::Syntax {
                error,
                problem,
                offset,
            }) => (error, problem, offset),
            other => return other.map_err(Error::from),
        };
        parsed_bytes += offset + 1;
        let rest = current.get(offset..).unwrap_or("");
        let next = if problem == "found unexpected ':'" && rest.starts_with(':') {
            mask(current, offset..offset + 1)
        } else if problem == "found unknown escape character" && rest.starts_with("\\'") {
            mask(current, offset..offset + 2)
        } else if problem.contains("invalid Unicode") && is_json(place.text()) && offset >= 2 {
            mask(current, offset - 2..offset + 4)
        } else {
            None
        };
        match next.filter(|_| parsed_bytes < MAX_REPAIRED_BYTES) {
            Some(next) => repaired = Some(next),
            None => return Err(error),
        }
    }
}

/// The parser panics on `[!tag, b]`. Masked, the tag reads as the text that its author most likely meant.
fn mask_tags_before_commas(text: &str) -> Option<String> {
    let bytes = text.as_bytes();
    let mut masked: Option<Vec<u8>> = None;
    let mut word_end = 0;
    for at in memchr::memchr_iter(b'!', bytes) {
        if word_end <= at {
            word_end = at
                + bytes[at..]
                    .iter()
                    .take_while(|byte| !byte.is_ascii_whitespace() && **byte != b',')
                    .count();
        }
        if bytes.get(word_end) == Some(&b',') || bytes.get(at + 1) == Some(&b'<') {
            masked.get_or_insert_with(|| bytes.to_vec())[at] = MASK;
        }
    }
    String::from_utf8(masked?).ok()
}

fn is_json(text: &str) -> bool {
    serde_json::from_str::<&serde_json::value::RawValue>(text).is_ok()
}
