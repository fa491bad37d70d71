//! Plays the scheduler and the controllers through, with seeded choices wherever the real ones could go either way.

use super::Budget;
use super::board::Board;
use super::scoring::Scoring;
use crate::schedule::World;
use crate::schedule::problem::Problem;

const RUNS_WITH_SCORES: u64 = 72;
const RUNS_WITHOUT_SCORES: u64 = 48;

#[derive(Clone, Copy)]
pub struct Move {
    pub group: usize,
    pub class: usize,
    pub ordinal: usize,
    pub is_removal: bool,
}

pub struct DeadEnd {
    pub moves: Vec<Move>,
    pub stuck: usize,
    /// The default scoring leads here.
    pub is_likely: bool,
}

pub(super) fn finds_success(world: &World, board: &Board, budget: &Budget) -> bool {
    // The most constrained and the largest first, as one packs a case.
    let mut order: Vec<usize> = board.problem.first_groups().collect();
    order.sort_by_key(|&index| {
        let group = &board.problem.groups[index];
        std::cmp::Reverse((group.is_daemon, group.conflicts.len(), &group.requests))
    });
    let succeeds = |scoring: Option<&Scoring>, seed: u64| {
        Run::new(board, scoring, seed, budget)
            .play(&order)
            .is_some_and(|end| end.stuck.is_none())
    };
    // Scores are dear, and chance alone finds the way through a roomy cluster.
    succeeds(None, 0) || {
        let scoring = Scoring::new(world, board);
        (0..4).any(|seed| succeeds(Some(&scoring), seed))
    }
}

/// An order that leaves a pod Pending or, if the problem has a rollout, stalls that.
pub fn dead_end(world: &World, problem: &Problem, budget: &Budget) -> Option<DeadEnd> {
    let board = Board::new(problem, budget)?;
    let scoring = Scoring::new(world, &board);
    for seed in 0..RUNS_WITH_SCORES + RUNS_WITHOUT_SCORES {
        let mut run = Run::new(
            &board,
            (seed < RUNS_WITH_SCORES).then_some(&scoring),
            seed,
            budget,
        );
        let mut order: Vec<usize> = problem.first_groups().collect();
        order.sort_by_cached_key(|_| run.random.u32(..));
        run.takes_turns = seed % 4 == 3;
        let end = run.play(&order)?;
        if let Some(stuck) = end
            .stuck
            .filter(|&stuck| problem.roll.is_none() || problem.is_new(stuck))
        {
            return Some(DeadEnd {
                moves: end.moves,
                stuck,
                is_likely: seed < RUNS_WITH_SCORES,
            });
        }
    }
    None
}

struct Run<'a> {
    board: Board<'a>,
    scoring: Option<&'a Scoring>,
    random: fastrand::Rng,
    budget: &'a Budget,
    /// The workloads' pods arrive mixed, not one workload after the other.
    takes_turns: bool,
    moves: Vec<Move>,
    stuck: Option<usize>,
}

impl<'a> Run<'a> {
    fn new(
        board: &Board<'a>,
        scoring: Option<&'a Scoring>,
        seed: u64,
        budget: &'a Budget,
    ) -> Run<'a> {
        Run {
            board: board.clone(),
            scoring,
            random: fastrand::Rng::with_seed(seed),
            budget,
            takes_turns: false,
            moves: Vec::new(),
            stuck: None,
        }
    }

    /// `None` when the budget runs out.
    fn play(mut self, order: &[usize]) -> Option<Run<'a>> {
        let mut before = None;
        while before.replace(self.moves.len()) != Some(self.moves.len()) {
            for &group in order {
                while self.board.lacks_pods(group) && self.schedule(group)? && !self.takes_turns {}
            }
        }
        self.stuck = self
            .board
            .problem
            .first_groups()
            .find(|&group| self.board.lacks_pods(group));
        let Some(roll) = self.board.problem.roll.filter(|_| self.stuck.is_none()) else {
            return Some(self);
        };
        while self.board.lacks_pods(roll.new) {
            // A new pod is usually scheduled before the old one has finished terminating.
            let has_moved = self.random.u8(..4) == 0 && self.delete_old(roll.old, roll.new)
                || self.board.has_new_pod() && self.schedule(roll.new)?
                || self.delete_old(roll.old, roll.new);
            if !has_moved {
                self.stuck = Some(roll.new);
                break;
            }
        }
        Some(self)
    }

    fn schedule(&mut self, group: usize) -> Option<bool> {
        self.budget
            .spend(self.board.nodes.len() * if self.scoring.is_some() { 4 } else { 1 })
            .then_some(())?;
        let mut nodes = self.board.feasible(group);
        if let Some(scoring) = self
            .scoring
            .filter(|_| nodes.len() > 1 && !self.board.problem.groups[group].is_daemon)
        {
            nodes = scoring.best(&self.board, group, &nodes);
        }
        Some(self.make_move(group, &nodes, false))
    }

    /// A ReplicaSet deletes first where the workload's pods are most crowded.
    fn delete_old(&mut self, old: usize, new: usize) -> bool {
        let mut nodes = self.board.removable();
        let crowding =
            |node: &usize| self.board.pods_on(*node)[old] + self.board.pods_on(*node)[new];
        let most = nodes.iter().map(crowding).max();
        nodes.retain(|node| self.scoring.is_none() || Some(crowding(node)) == most);
        self.make_move(old, &nodes, true)
    }

    fn make_move(&mut self, group: usize, nodes: &[usize], is_removal: bool) -> bool {
        if nodes.is_empty() {
            return false;
        }
        let node = nodes[self.random.u32(..nodes.len() as u32) as usize];
        if is_removal {
            self.board.remove(group, node)
        } else {
            self.board.place(group, node)
        }
        self.moves.push(Move {
            group,
            class: self.board.nodes[node].class,
            ordinal: self.board.nodes[node].ordinal,
            is_removal,
        });
        true
    }
}
