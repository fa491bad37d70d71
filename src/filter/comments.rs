//! `# afflint: ignore[rule] reason`, and the lines that it covers. Indentation decides, so templates work too.

use std::ops::RangeInclusive;
use std::sync::Arc;

use crate::text::{File, Located, Span, Text, comment};

pub struct Comment {
    pub span: Span,
    /// Empty if the comment is malformed.
    pub rules: Vec<Located<Text>>,
    pub lines: RangeInclusive<usize>,
}

pub fn read(file: &Arc<File>) -> Vec<Comment> {
    let mut lines: Vec<usize> = file
        .text
        .match_indices("afflint:")
        .map(|(at, _)| file.line_of(at))
        .collect();
    lines.dedup();
    let mut next_content = 0;
    let read = |line: usize| {
        let text = file.line_text(line).trim_end();
        let whole = comment::on_line(text)?;
        let order = whole
            .split('#')
            .find_map(|part| part.trim_start().strip_prefix("afflint:"))?
            .trim_start();
        let (verb, rest) = order.split_once('[').unwrap_or((order, ""));
        let end = file.line_start(line) + text.len();
        let span = Span::new(file, end - whole.len()..end);
        let list = rest
            .split_once(']')
            .filter(|_| ["ignore", "ignore-file"].contains(&verb.trim()))
            .map_or("", |(list, _)| list);
        if next_content < line {
            next_content = (line..=file.line_count())
                .find(|&at| !is_blank(file.line_text(at)))
                .unwrap_or(file.line_count());
        }
        let lines = if verb.trim() == "ignore-file" {
            1..=usize::MAX
        } else {
            covered(file, next_content)
        };
        verb.starts_with("ignore").then(|| Comment {
            rules: names(list, &span),
            span,
            lines,
        })
    };
    lines.into_iter().filter_map(read).collect()
}

/// The names in a comma-separated list, each with its place within `span`.
pub fn names(list: &str, span: &Span) -> Vec<Located<Text>> {
    let name = |name: &str| {
        let start = span.text().find(name).map(|at| span.range().start + at);
        Located::new(
            name.into(),
            &start.map_or(span.clone(), |start| {
                Span::new(&span.file, start..start + name.len())
            }),
        )
    };
    list.split(',')
        .map(str::trim)
        .filter(|name| !name.is_empty())
        .take(100)
        .map(name)
        .collect()
}

fn is_blank(line: &str) -> bool {
    let text = line.trim_start();
    text.is_empty() || text.starts_with('#') || text.starts_with("{{")
}

fn is_separator(line: &str) -> bool {
    line.starts_with("---")
}

/// The node that starts on `first`, with all below it. The first key of a document stands for the document.
fn covered(file: &File, first: usize) -> RangeInclusive<usize> {
    let text = file.line_text(first);
    let indent = |line: &str| line.len() - line.trim_start().len();
    let is_item = |line: &str| line.trim_start().starts_with("- ") || line.trim() == "-";
    let previous = (1..first)
        .rev()
        .map(|at| file.line_text(at))
        .find(|line| !is_blank(line));
    let is_document = is_separator(text)
        || previous.is_none_or(is_separator)
            && ["apiVersion", "kind", "{"]
                .iter()
                .any(|start| text.starts_with(start));
    let is_inside = |line: &str| {
        // A list may be indented as far as its key.
        let is_deeper = indent(line) > indent(text)
            || indent(line) == indent(text) && is_item(line) && !is_item(text);
        !is_separator(line) && (is_document || is_deeper || is_blank(line))
    };
    first
        ..=first
            + (first + 1..=file.line_count())
                .take_while(|&at| is_inside(file.line_text(at)))
                .count()
}
