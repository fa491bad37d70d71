//! A place in a file, and a value that remembers its place.

use std::fmt;
use std::ops::{Deref, Range};
use std::sync::Arc;

use super::{File, Position};

/// A byte range on character boundaries. Offsets fit 32 bits because file size is limited.
#[derive(Clone)]
pub struct Span {
    pub file: Arc<File>,
    start: u32,
    end: u32,
}

impl Span {
    pub fn new(file: &Arc<File>, range: Range<usize>) -> Span {
        let boundary = |offset: usize| {
            let mut at = offset.min(file.text.len());
            while !file.text.is_char_boundary(at) {
                at -= 1;
            }
            u32::try_from(at).unwrap_or(u32::MAX)
        };
        let start = boundary(range.start);
        Span {
            file: file.clone(),
            start,
            end: boundary(range.end).max(start),
        }
    }

    pub fn whole(file: &Arc<File>) -> Span {
        Span::new(file, 0..file.text.len())
    }

    /// A line without its indentation.
    pub fn from_line(file: &Arc<File>, line: usize) -> Span {
        let range = file.line_range(line);
        Span::new(
            file,
            range.end - file.line_text(line).trim_start().len()..range.end,
        )
    }

    pub fn range(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    pub fn text(&self) -> &str {
        &self.file.text[self.range()]
    }

    pub fn start(&self) -> Position {
        self.file.position(self.start as usize)
    }

    pub fn end(&self) -> Position {
        self.file.position(self.end as usize)
    }

    pub fn line(&self) -> usize {
        self.file.line_of(self.start as usize)
    }

    /// The part on the first line: a label under a whole block would bury the point.
    pub fn first_line(&self) -> Span {
        let length =
            memchr::memchr2(b'\n', b'\r', self.text().as_bytes()).unwrap_or(self.text().len());
        Span::new(
            &self.file,
            self.start as usize..self.start as usize + length,
        )
    }

    /// From here to the end of `other`, where that follows in the same file.
    pub fn through(&self, other: &Span) -> Span {
        let follows = Arc::ptr_eq(&self.file, &other.file) && other.end >= self.end;
        Span {
            end: if follows { other.end } else { self.end },
            ..self.clone()
        }
    }

    pub fn contains(&self, other: &Span) -> bool {
        Arc::ptr_eq(&self.file, &other.file) && self.start <= other.start && other.end <= self.end
    }

    /// Orders and identifies spans by what the user sees.
    pub fn key(&self) -> (&str, u32, u32) {
        (&self.file.path, self.start, self.end)
    }
}

impl PartialEq for Span {
    fn eq(&self, other: &Span) -> bool {
        self.key() == other.key()
    }
}

impl fmt::Display for Span {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Position { line, column } = self.start();
        write!(out, "{}:{line}:{column}", self.file.path)
    }
}

impl fmt::Debug for Span {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}

#[derive(Clone, Debug)]
pub struct Located<T> {
    pub value: T,
    pub span: Span,
}

impl<T> Located<T> {
    pub fn new(value: T, span: &Span) -> Located<T> {
        Located {
            value,
            span: span.clone(),
        }
    }
}

impl<T> Deref for Located<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T: fmt::Display> fmt::Display for Located<T> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.value.fmt(out)
    }
}
