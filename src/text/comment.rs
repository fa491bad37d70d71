//! Finds YAML comments without parsing.

/// The comment, from its `#`.
pub fn on_line(line: &str) -> Option<&str> {
    let (mut quote, mut previous) = (None, ' ');
    for (at, character) in line.char_indices() {
        match (quote, character) {
            (None, '#') if previous.is_whitespace() => return Some(line[at..].trim_end()),
            (None, '"' | '\'') if previous.is_whitespace() || "[{,:".contains(previous) => {
                quote = Some(character)
            }
            (Some(open), _) if open == character && (open == '\'' || previous != '\\') => {
                quote = None
            }
            _ => {}
        }
        previous = character;
    }
    None
}

/// Whether `text` may have an `# afflint:` comment. Every file is asked, and `#` is found far quicker than a word.
pub fn may_address_afflint(text: &[u8]) -> bool {
    let mut comments = memchr::memchr_iter(b'#', text).map(|at| &text[at + 1..]);
    comments.any(|rest| {
        let first = rest.iter().position(|byte| byte.is_ascii_graphic());
        first.is_some_and(|first| rest[first..].starts_with(b"afflint:"))
    })
}
