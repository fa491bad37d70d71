//! Answers that may be unknown.

use crate::yaml::placeholder::is_placeholder;

/// Ordered, so that `min` is "and" and `max` is "or".
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Truth {
    No,
    Maybe,
    Yes,
}

impl Truth {
    pub fn all(answers: impl IntoIterator<Item = Truth>) -> Truth {
        answers
            .into_iter()
            .try_fold(Truth::Yes, |all, one| {
                (one != Truth::No).then(|| all.min(one))
            })
            .unwrap_or(Truth::No)
    }

    pub fn any(answers: impl IntoIterator<Item = Truth>) -> Truth {
        !Truth::all(answers.into_iter().map(|answer| !answer))
    }

    /// One placeholder has one value wherever it stands.
    pub fn equal(ours: &str, theirs: &str) -> Truth {
        match ours == theirs {
            true => Truth::Yes,
            false if is_placeholder(ours) || is_placeholder(theirs) => Truth::Maybe,
            false => Truth::No,
        }
    }

    pub fn is_possible(self) -> bool {
        self != Truth::No
    }

    pub fn is_certain(self) -> bool {
        self == Truth::Yes
    }
}

impl From<bool> for Truth {
    fn from(holds: bool) -> Truth {
        if holds { Truth::Yes } else { Truth::No }
    }
}

impl std::ops::Not for Truth {
    type Output = Truth;

    fn not(self) -> Truth {
        match self {
            Truth::No => Truth::Yes,
            Truth::Maybe => Truth::Maybe,
            Truth::Yes => Truth::No,
        }
    }
}
