//! The reasons for which an update is refused.

use crate::model::assumption::Assumption;
use crate::model::difference::{Difference, Field};
use crate::text::Span;

/// A change to a field that cannot be changed in place.
#[derive(Clone, Debug)]
pub struct RefusedUpdate {
    /// The field that is fixed, such as `spec.selector`.
    pub field: String,
    /// In the new revision: the line that was changed or added, or the nearest key if something was removed.
    pub span: Span,
    /// The old value at that place, if there was one and it is short.
    pub was: Option<String>,
    /// What to do, as one sentence of help.
    pub way_out: &'static str,
    /// The API server surely refuses it, if the old object still exists and `rests_on` holds. A Job or a Pod may be gone.
    pub is_certain: bool,
    /// What it supposes of the old object's status, which no manifest shows.
    pub rests_on: Option<Assumption>,
}

/// Keeps the first certain refusal, or else the first of all.
#[derive(Default)]
pub(super) struct Refusals {
    pub surest: Option<RefusedUpdate>,
}

impl Refusals {
    pub(super) fn add(&mut self, field: &Field, difference: Difference, way_out: &'static str) {
        let is_surer = match &self.surest {
            Some(kept) => difference.is_certain && !kept.is_certain,
            None => true,
        };
        if is_surer {
            self.surest = Some(RefusedUpdate {
                field: field.path(),
                span: difference.span,
                was: difference.was,
                way_out,
                is_certain: difference.is_certain,
                rests_on: None,
            });
        }
    }

    /// Nothing may change below these keys of `parent`.
    pub(super) fn fixed(&mut self, parent: &Field, keys: &[&str], way_out: &'static str) {
        for key in keys {
            let field = parent.get(key);
            for difference in field.differences() {
                self.add(&field, difference, way_out);
            }
        }
    }
}
