//! Reading afflint's own files, where anything unexpected is a located error.

use super::{Entry, Error, Node};
use crate::text::{Text, phrase};

pub fn expected(node: &Node, what: &str) -> Error {
    Error::new(
        &node.span,
        format!("expected {what}, found {}", node.type_name()),
    )
}

/// A map's entries, none of them repeated. Null is an empty map.
pub fn entries(node: &Node) -> Result<&[Entry], Error> {
    if !node.is_map() && !node.is_null() {
        return Err(expected(node, "a map"));
    }
    match node.shadowed().first() {
        Some(entry) => Err(Error::new(
            &entry.key.span,
            format!("`{}` is given twice", entry.name()),
        )
        .help("merge the two")),
        None => Ok(node.entries()),
    }
}

/// The same for the map under `key`, which may be absent.
pub fn entries_under<'a>(node: &'a Node, key: &str) -> Result<&'a [Entry], Error> {
    node.get(key).map_or(Ok(&[]), entries)
}

/// Checks that a map has only the keys in `known`.
pub fn keys(node: &Node, known: &[&str]) -> Result<(), Error> {
    match entries(node)?
        .iter()
        .find(|entry| !known.contains(&entry.name()))
    {
        Some(entry) => Err(Error::new(
            &entry.key.span,
            format!("unknown key `{}`", phrase::clip(entry.name())),
        )
        .help(phrase::suggest(entry.name(), known))),
        None => Ok(()),
    }
}

pub fn required<'a>(node: &'a Node, key: &str) -> Result<&'a Node, Error> {
    node.get(key)
        .ok_or_else(|| Error::new(&node.span, format!("`{key}` is missing")))
}

/// A scalar as it was written, less stray spaces: `1.30` and `off` are text here.
pub fn text(node: &Node) -> Result<Text, Error> {
    match node.as_str() {
        Some(text) => Ok(text.trim().into()),
        None if node.is_null() || !node.is_scalar() => Err(expected(node, "a string")),
        None if node.span.text().starts_with(['*', '&', '!']) => {
            Ok(node.scalar_text().unwrap_or_default())
        }
        None => Ok(node.span.text().into()),
    }
}

pub fn optional<T>(
    node: &Node,
    key: &str,
    read: impl FnOnce(&Node) -> Result<T, Error>,
) -> Result<Option<T>, Error> {
    node.get(key).map(read).transpose()
}

/// Reads each item under `key`. A lone value is a list of one.
pub fn each<T>(
    node: &Node,
    key: &str,
    read: impl FnMut(&Node) -> Result<T, Error>,
) -> Result<Vec<T>, Error> {
    match node.get(key) {
        Some(list) if list.is_list() => list.items().iter().map(read).collect(),
        lone => lone.into_iter().map(read).collect(),
    }
}

pub fn number(node: &Node, most: u32) -> Result<u32, Error> {
    let value = node
        .as_int()
        .or_else(|| node.as_str()?.trim().parse().ok())
        .ok_or_else(|| expected(node, "a whole number"))?;
    let allowed = u32::try_from(value).ok().filter(|&value| value <= most);
    allowed.ok_or_else(|| {
        Error::new(
            &node.span,
            format!("{value} is outside the limits of 0 to {most}"),
        )
    })
}

pub fn flag(node: &Node) -> Result<bool, Error> {
    match node.value {
        super::Value::Bool(truth) => Ok(truth),
        _ => Err(expected(node, "true or false")),
    }
}

/// Refuses a file written for a later release.
pub fn version(root: &Node) -> Result<(), Error> {
    match root.get("version") {
        Some(node) if text(node)? != "1" => Err(Error::new(
            &node.span,
            "this afflint reads version 1 of this file",
        )
        .help("upgrade afflint")),
        _ => Ok(()),
    }
}
