//! Decides a `Problem`: by counting where that is enough, then by simulation, then by exhaustive search.

pub mod assurance;
mod board;
pub mod bounds;
mod scoring;
mod search;
pub mod simulate;

use std::cell::Cell;

use super::World;
use super::problem::Problem;
use board::Board;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    /// No order of scheduling succeeds.
    Impossible,
    Undecided,
    /// Some order does.
    Possible,
}

/// Work is counted in nodes examined, so that results do not depend on the machine.
pub struct Budget(Cell<u64>);

impl Budget {
    pub fn new(steps: u64) -> Budget {
        Budget(Cell::new(steps))
    }

    /// Returns false once it has run out.
    fn spend(&self, steps: usize) -> bool {
        self.0.set(self.0.get().saturating_sub(steps as u64));
        self.0.get() > 0
    }
}

pub fn solve(world: &World, problem: &Problem, budget: &Budget) -> Verdict {
    if bounds::is_impossible(problem) {
        return Verdict::Impossible;
    }
    if assurance::is_safe(problem, 0) {
        return Verdict::Possible;
    }
    let Some(board) = Board::new(problem, budget) else {
        return Verdict::Undecided;
    };
    if simulate::finds_success(world, &board, budget) {
        Verdict::Possible
    } else {
        search::run(board, budget)
    }
}
