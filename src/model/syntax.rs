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
    let is_valid = name.len() <= 253
        && name.as_bytes().split(|&byte| byte == b'.').all(is_dns_word)
        || is_placeholder(name);
    (!is_valid).then_some("use lower-case letters, digits, `-` and `.`")
}

pub fn namespace(name: &str) -> Option<&'static str> {
    let is_valid = name.len() <= 63 && is_dns_word(name.as_bytes()) || is_placeholder(name);
    (!is_valid).then_some("use at most 63 lower-case letters, digits and `-`")
}

fn is_dns_word(word: &[u8]) -> bool {
    let is_allowed = |byte: &u8| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-');
    !matches!(word, [] | [b'-', ..] | [.., b'-']) && word.iter().all(is_allowed)
}

/// A name that a generator may still add to.
pub fn name_prefix(name: &str) -> Option<&'static str> {
    subdomain(name.strip_suffix('-').unwrap_or(name))
}

pub fn port_name(name: &str) -> Option<&'static str> {
    let is_valid = name.len() <= 15
        && is_dns_word(name.as_bytes())
        && !name.contains("--")
        && name.contains(char::is_alphabetic);
    (!is_valid).then_some(
        "use at most 15 lower-case letters, digits and single `-`, with at least one letter",
    )
}

/// Versions before 1.32 are stricter.
pub fn variable_name(name: &str) -> Option<&'static str> {
    name.contains(|c: char| c == '=' || !(' '..='~').contains(&c))
        .then_some("use printable ASCII characters but `=`")
}

/// A key of a ConfigMap or a Secret.
pub fn data_key(key: &str) -> Option<&'static str> {
    key.contains(|c: char| !c.is_ascii_alphanumeric() && !matches!(c, '-' | '_' | '.'))
        .then_some("use letters, digits, `-`, `_` and `.`")
}

pub fn descending_path(path: &str) -> Option<&'static str> {
    (path.starts_with('/') || path.split('/').any(|step| step == ".."))
        .then_some("write a relative path without `..`")
}

/// What the downward API offers, to a variable or to a file.
pub fn field_path(path: &str) -> Option<&'static str> {
    const PATHS: &str = "metadata.name metadata.namespace metadata.uid metadata.labels metadata.annotations spec.nodeName spec.host \
                         spec.serviceAccountName status.hostIP status.hostIPs status.podIP status.podIPs";
    (!PATHS
        .split(' ')
        .any(|known| path.split('[').next() == Some(known)))
    .then_some("use a path such as `metadata.name`, `spec.nodeName` or `status.podIP`")
}

pub fn resource_field(path: &str) -> Option<&'static str> {
    let is_offered = |(list, name): (&str, &str)| {
        ["limits", "requests"].contains(&list)
            && (["cpu", "memory", "ephemeral-storage"].contains(&name)
                || name.starts_with("hugepages-"))
    };
    (!path.split_once('.').is_some_and(is_offered))
        .then_some("use a path such as `limits.memory` or `requests.cpu`")
}

pub fn absolute_path(path: &str) -> Option<&'static str> {
    (!path.starts_with('/')).then_some("start it with `/`")
}

/// The API server still takes leading zeros, which Rust's parser does not.
pub fn address(text: &str) -> Option<&'static str> {
    let is_dotted =
        text.split('.').count() == 4 && text.split('.').all(|part| part.parse::<u8>().is_ok());
    (!is_dotted && text.parse::<std::net::Ipv6Addr>().is_err()).then_some("write an IP address")
}

pub fn sysctl(name: &str) -> Option<&'static str> {
    name.contains(|c: char| !c.is_ascii_lowercase() && !c.is_ascii_digit() && !"-_./".contains(c))
        .then_some("use lower-case letters, digits, `-`, `_`, `.` and `/`")
}

pub fn header_name(name: &str) -> Option<&'static str> {
    name.contains(|c: char| !c.is_ascii_alphanumeric() && c != '-')
        .then_some("use letters, digits and `-`")
}
