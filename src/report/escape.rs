//! Keeps text from manifests from acting on whatever shows it.

/// Control characters, and those that reorder or hide text.
pub fn is_unsafe(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}')
}

/// One line for a terminal or a CI log. GitHub's runner obeys `##[` anywhere in a line, and `::` at its start.
pub fn line(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for character in text.chars() {
        if is_unsafe(character) {
            safe.extend(character.escape_default())
        } else {
            safe.push(character)
        }
    }
    if safe.trim_start().starts_with("::") {
        safe = safe.replacen("::", "\\::", 1);
    }
    if safe.contains("##") {
        safe.replace("##[", "#+[").replace("##vso[", "#+vso[")
    } else {
        safe
    }
}

/// One line of Markdown, in which nothing is markup, HTML, a link or a mention.
pub fn markdown(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for character in line(text).chars() {
        match character {
            '<' => safe.push_str("&lt;"),
            '>' => safe.push_str("&gt;"),
            '&' => safe.push_str("&amp;"),
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '#' | '@' | '$' | '!' | ':' => {
                safe.extend(['\\', character])
            }
            _ => safe.push(character),
        }
    }
    safe
}

/// JSON escapes only the first 32 control characters by itself.
pub fn json(value: &serde_json::Value) -> String {
    let text = format!("{value:#}\n");
    let is_raw = |character: char| character != '\n' && is_unsafe(character);
    let escaped = match text.contains(is_raw) {
        true => text
            .chars()
            .map(|character| {
                if is_raw(character) {
                    format!("\\u{:04x}", character as u32)
                } else {
                    character.to_string()
                }
            })
            .collect(),
        false => text,
    };
    if escaped.contains("##[") {
        escaped.replace("##[", "##\\u005b")
    } else {
        escaped
    }
}
