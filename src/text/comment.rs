//! Finds a YAML comment on a line, without parsing.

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
