//! A file split into documents as kubectl splits it, each parsed only when asked for.

use std::ops::Range;
use std::sync::{Arc, LazyLock, OnceLock};

use memchr::memmem::Finder;
use serde_json::value::RawValue;

use super::build::Tree;
use super::{Error, Node, Value, mask, repair};
use crate::text::{File, Span};

#[derive(Clone)]
pub struct Document {
    pub span: Span,
    /// The `---` line above it, where kubectl refuses that line.
    bad_separator: Option<Span>,
    /// Where its `apiVersion` and its `kind` stand. Finding them takes a pass over all of it.
    plain_type: OnceLock<Option<[Range<usize>; 2]>>,
}

pub struct Parsed {
    pub tree: Tree,
    /// Placeholders stood for whole lines, so fields may be missing.
    pub hides_fields: bool,
}

pub fn documents(file: &Arc<File>) -> Vec<Document> {
    json_stream(file).unwrap_or_else(|| split(&Span::whole(file), "\n---"))
}

/// The first document that is not empty; null if there is none.
pub fn first_document(file: &Arc<File>) -> Result<Node, Error> {
    for document in documents(file) {
        let root = document.parse()?.root;
        if !root.is_null() {
            return Ok(root);
        }
    }
    Ok(Node {
        span: Span::new(file, 0..0),
        value: Value::Null,
    })
}

/// The documents inside a string, such as an inline patch. In a `|` block they keep their own lines.
pub fn embedded(string: &Node) -> Result<Vec<Node>, Error> {
    embedded_with(string, |_| {})
}

/// The same, with `reread` run on each document while its spans still show how each value is written.
pub fn embedded_with(string: &Node, reread: fn(&mut Node)) -> Result<Vec<Node>, Error> {
    let text = string.as_str().unwrap_or("");
    let written = written_documents(&string.span, text);
    if let Some((documents, true)) = &written {
        return parse_all(documents, reread);
    }
    let relocate = |error: Error| Error {
        span: string.span.first_line(),
        ..error
    };
    let mut roots = parse_all(&documents(&File::rendered("", text)), reread).map_err(relocate)?;
    // A program changed the string, but its lines are still the best places to show.
    let twins = written
        .and_then(|(documents, _)| parse_all(&documents, reread).ok())
        .unwrap_or_default();
    for (index, root) in roots.iter_mut().enumerate() {
        root.move_to(&string.span);
        if let Some(twin) = twins.get(index) {
            root.align_with(twin);
        }
    }
    Ok(roots)
}

/// The first of them, if there is one.
pub fn embedded_first(string: &Node) -> Result<Option<Node>, Error> {
    Ok(embedded(string)?.into_iter().next())
}

/// The documents of a `|` block or of a whole file, and whether they still say `text`.
fn written_documents(span: &Span, text: &str) -> Option<(Vec<Document>, bool)> {
    if span.range().start == 0 && span.text() == text {
        return Some((split(span, "\n---"), true));
    }
    let (header, body) = span.text().split_once('\n')?;
    if !header.starts_with('|') {
        return None;
    }
    let first = body
        .lines()
        .find(|line| !line.trim().is_empty())
        .unwrap_or("");
    let indent = &first[..first.len() - first.trim_start().len()];
    let end = span.range().end;
    let documents = split(
        &Span::new(&span.file, end - body.len()..end),
        &format!("\n{indent}---"),
    );
    let is_unchanged = body
        .trim()
        .lines()
        .map(str::trim)
        .eq(text.trim().lines().map(str::trim));
    Some((documents, is_unchanged))
}

/// Leaves out the empty ones.
fn parse_all(documents: &[Document], reread: fn(&mut Node)) -> Result<Vec<Node>, Error> {
    let mut roots = Vec::new();
    for document in documents {
        let mut root = document.parse_with_placeholders()?.tree.root;
        if !root.is_null() {
            reread(&mut root);
            roots.push(root);
        }
    }
    Ok(roots)
}

/// kubectl reads several JSON objects in a row.
fn json_stream(file: &Arc<File>) -> Option<Vec<Document>> {
    if !file.text.trim_start().starts_with('{') {
        return None;
    }
    let mut stream = serde_json::Deserializer::from_str(&file.text).into_iter::<&RawValue>();
    let mut found = Vec::new();
    while let Some(value) = stream.next() {
        let (length, end) = (value.ok()?.get().len(), stream.byte_offset());
        found.push(Document::new(Span::new(file, end - length..end), None));
    }
    Some(found)
}

/// `separator` starts with a newline, which the first line is taken to follow.
fn split(place: &Span, separator: &str) -> Vec<Document> {
    let (text, base) = (place.text(), place.range().start);
    let span = |start: usize, end: usize| Span::new(&place.file, base + start..base + end);
    let finder = Finder::new(separator);
    let first = text.starts_with(&separator[1..]).then_some(0);
    let mut found = Vec::new();
    let (mut start, mut bad_separator) = (0, None);
    for line in first
        .into_iter()
        .chain(finder.find_iter(text.as_bytes()).map(|at| at + 1))
        .chain([text.len()])
    {
        let body = text.get(start..line).unwrap_or("");
        if !body.is_empty() || bad_separator.is_some() {
            let unmarked = body.strip_prefix('\u{feff}').unwrap_or(body);
            found.push(Document::new(
                span(line - unmarked.len(), line),
                bad_separator.take(),
            ));
        }
        let after = (line + separator.len() - 1).min(text.len());
        let end = text[after..]
            .find(['\n', '\r'])
            .map_or(text.len(), |at| after + at);
        let rest = text[after..end].trim();
        let is_bad = !rest.is_empty() && !rest.starts_with('#');
        bad_separator = is_bad.then(|| span(line, end));
        start = if is_bad {
            after
        } else {
            (end + 1).min(text.len())
        };
    }
    found
}

impl Document {
    fn new(span: Span, bad_separator: Option<Span>) -> Document {
        Document {
            span,
            bad_separator,
            plain_type: OnceLock::new(),
        }
    }

    pub fn parse(&self) -> Result<Tree, Error> {
        self.parse_text(self.span.text())
    }

    /// Also accepts unquoted placeholders, which are not YAML until they are replaced.
    pub fn parse_with_placeholders(&self) -> Result<Parsed, Error> {
        let error = match self.parse() {
            Ok(tree) => {
                return Ok(Parsed {
                    tree,
                    hides_fields: false,
                });
            }
            Err(error) => error,
        };
        let masked = mask::mask_placeholders(self.span.text()).ok_or(error)?;
        Ok(Parsed {
            tree: self.parse_text(&masked.text)?,
            hides_fields: masked.hides_fields,
        })
    }

    fn parse_text(&self, text: &str) -> Result<Tree, Error> {
        if self.span.file.starts_with_nul() {
            return Err(Error::new(
                &self.span,
                "kubectl cannot read UTF-32, or UTF-16 without a byte order mark",
            )
            .help("save the file as UTF-8"));
        }
        if let Some(line) = &self.bad_separator {
            return Err(
                Error::new(line, "kubectl allows only a comment after `---`")
                    .help("leave exactly three dashes on this line"),
            );
        }
        // The parser is not ours; a panic in it must cost this document only.
        let attempt = std::panic::AssertUnwindSafe(|| repair::build_as_kubectl(&self.span, text));
        std::panic::catch_unwind(attempt)
            .unwrap_or_else(|_| Err(Error::new(&self.span, "the YAML parser failed here")))
            .map_err(|error| Error {
                is_syntax: true,
                ..error
            })
    }

    /// The top-level `apiVersion` and `kind`, found without parsing. `None` unless both are written plainly, and once.
    pub fn plain_type(&self) -> Option<(&str, &str)> {
        static FINDERS: LazyLock<[Finder; 2]> =
            LazyLock::new(|| ["\napiVersion:", "\nkind:"].map(Finder::new));
        let text = self.span.text();
        let find = || {
            let [version_key, kind_key] = &*FINDERS;
            let (version, kind) = (
                plain_value(text, version_key)?,
                plain_value(text, kind_key)?,
            );
            // Of two, kubectl takes the later.
            let has_second_kind = kind_key.find(&text.as_bytes()[kind.end..]).is_some();
            (!has_second_kind).then_some([version, kind])
        };
        let [version, kind] = self.plain_type.get_or_init(find).clone()?;
        Some((&text[version], &text[kind]))
    }
}

/// Where the value of a top-level key stands, if it is one plain word. `finder` looks for a newline and then that key.
fn plain_value(text: &str, finder: &Finder) -> Option<Range<usize>> {
    let key = finder.needle();
    let after_key = match text.as_bytes().starts_with(&key[1..]) {
        true => key.len() - 1,
        false => finder.find(text.as_bytes())? + key.len(),
    };
    let rest = text[after_key..].split(['\n', '\r', '#']).next()?;
    let from_word = rest.trim_start().trim_start_matches(['"', '\'']);
    let word = from_word.trim_end().trim_end_matches(['"', '\'']);
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b'/' | b'-');
    let start = after_key + rest.len() - from_word.len();
    (!word.is_empty() && word.bytes().all(is_plain)).then_some(start..start + word.len())
}
