//! The API server's rules for names. Each function says what is wrong, if anything; a placeholder is never wrong.

use crate::yaml::placeholder::is_placeholder;

pub fn label_key(key: &str) -> Option<&'static str> {
    let problem = match key.split_once('/') {
        Some((_, name)) if name.contains('/') => Some("a key has at most one `/`"),
        Some((prefix, _)) if subdomain(prefix).is_some() => {
            Some("the part before `/` must be a lower-case DNS name")
        }
        Some((_, "")) => Some("the name after `/` is missing"),
        Some((_, name)) => label_value(name),
        None if key.is_empty() => Some("a key may not be empty"),
        None => label_value(key),
    };
    problem.filter(|_| !is_placeholder(key))
}

pub fn label_value(value: &str) -> Option<&'static str> {
    let problem = if !value
        .bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
    {
        Some("only letters, digits, `-`, `_` and `.` are allowed")
    } else if value.starts_with(['-', '_', '.']) || value.ends_with(['-', '_', '.']) {
        Some("it must start and end with a letter or digit")
    } else {
        (value.len() > 63).then_some("it is longer than 63 characters")
    };
    problem.filter(|_| !is_placeholder(value))
}

/// The name of a node.
pub fn subdomain(name: &str) -> Option<&'static str> {
    let is_valid = name.len() <= 253 && name.split('.').all(is_dns_word) || is_placeholder(name);
    (!is_valid).then_some("use lower-case letters, digits, `-` and `.`")
}

pub fn namespace(name: &str) -> Option<&'static str> {
    let is_valid = name.len() <= 63 && is_dns_word(name) || is_placeholder(name);
    (!is_valid).then_some("use at most 63 lower-case letters, digits and `-`")
}

fn is_dns_word(word: &str) -> bool {
    !word.is_empty()
        && !word.starts_with('-')
        && !word.ends_with('-')
        && word
            .bytes()
            .all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-')
}
