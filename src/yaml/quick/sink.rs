//! Where the parts of a document go.

use std::ops::Range;

/// What takes the parts of a document, in their order. Offsets count from the start of the text.
pub trait Sink {
    fn open(&mut self, is_map: bool, is_flow: bool, start: usize) -> Option<()>;
    /// `end` counts only for a flow collection.
    fn close(&mut self, end: usize) -> Option<()>;
    /// A plain scalar may be a number, a boolean or null.
    fn scalar(&mut self, text: &str, is_plain: bool, place: Range<usize>);
    /// Names the next value, which then counts from `start`.
    fn anchor(&mut self, name: &str, start: usize) -> Option<()>;
    fn alias(&mut self, name: &str, place: Range<usize>) -> Option<()>;
}

/// Keeps nothing.
pub(super) struct Nowhere;

impl Sink for Nowhere {
    fn open(&mut self, _: bool, _: bool, _: usize) -> Option<()> {
        Some(())
    }

    fn close(&mut self, _: usize) -> Option<()> {
        Some(())
    }

    fn scalar(&mut self, _: &str, _: bool, _: Range<usize>) {}

    fn anchor(&mut self, _: &str, _: usize) -> Option<()> {
        None
    }

    /// Only a tree can tell whether it is right.
    fn alias(&mut self, _: &str, _: Range<usize>) -> Option<()> {
        None
    }
}
