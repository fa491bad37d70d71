//! Tries every order of scheduling that could differ in outcome.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};

use super::board::Board;
use super::bounds::sum;
use super::{Budget, Verdict};

/// Each pod is a level of recursion.
const MOST_PODS: u32 = 600;

pub fn run(board: Board, budget: &Budget) -> Verdict {
    let problem = board.problem;
    if board.wanted.iter().sum::<u32>() > MOST_PODS {
        return Verdict::Undecided;
    }
    let is_order_free = |group: &usize| {
        let ours = &problem.groups[*group];
        ours.affinity.is_none()
            && !problem.groups.iter().any(|other| {
                other.skips_scheduler
                    || other
                        .affinity
                        .as_ref()
                        .is_some_and(|own| own.targets.contains(group))
            })
            && !problem
                .spreads
                .iter()
                .any(|rule| rule.group == *group || rule.counted.contains(group))
    };
    let (mut free, bound): (Vec<usize>, Vec<usize>) =
        problem.first_groups().partition(is_order_free);
    // The most constrained first, so that dead ends come early.
    free.sort_by_key(|&group| {
        (
            !problem.groups[group].is_daemon,
            std::cmp::Reverse(problem.groups[group].conflicts.len()),
        )
    });
    let mut search = Search {
        board,
        budget,
        free,
        bound,
        seen: HashSet::new(),
    };
    match search.deploy() {
        Some(true) => Verdict::Possible,
        Some(false) => Verdict::Impossible,
        None => Verdict::Undecided,
    }
}

struct Search<'a> {
    board: Board<'a>,
    budget: &'a Budget,
    /// Groups whose rules hold or fail whenever their pods come. One order is enough for them.
    free: Vec<usize>,
    bound: Vec<usize>,
    seen: HashSet<(u128, bool)>,
}

/// `None` when the budget runs out.
type Found = Option<bool>;

impl Search<'_> {
    /// False if this state, or one that only swaps like nodes, was met before.
    fn enter(&mut self, is_rolling: bool) -> Option<bool> {
        let board = &self.board;
        self.budget
            .spend(board.nodes.len() * board.placed.len())
            .then_some(())?;
        let used =
            (0..board.nodes.len()).filter(|&node| board.pods_on(node).iter().any(|&pods| pods > 0));
        let digest = used.fold(0u128, |digest, node| {
            let mut hasher = DefaultHasher::new();
            board.looks(node).hash(&mut hasher);
            let low = hasher.finish();
            hasher.write_u8(1);
            digest.wrapping_add(u128::from(hasher.finish()) << 64 | u128::from(low))
        });
        Some(self.seen.insert((digest, is_rolling)))
    }

    fn deploy(&mut self) -> Found {
        if !self.enter(false)? || self.is_hopeless() {
            return Some(false);
        }
        let lacking = |groups: &[usize]| {
            groups
                .iter()
                .copied()
                .filter(|&group| self.board.lacks_pods(group))
                .collect::<Vec<usize>>()
        };
        let (bound, free) = (lacking(&self.bound), lacking(&self.free));
        let is_daemon = |group: &&usize| self.board.problem.groups[**group].is_daemon;
        let (movers, choices) = match (free.first().filter(is_daemon), bound.is_empty()) {
            (Some(&daemon), _) => (vec![daemon], 1),
            (None, false) => (bound, usize::MAX),
            (None, true) if free.is_empty() => return self.roll(),
            (None, true) => (vec![free[0]], usize::MAX),
        };
        for group in movers {
            for node in self
                .board
                .distinct(self.board.feasible(group))
                .into_iter()
                .take(choices)
            {
                self.board.place(group, node);
                let found = self.deploy();
                self.board.remove(group, node);
                if found != Some(false) {
                    return found;
                }
            }
        }
        Some(false)
    }

    /// Some group already has less room than pods to place.
    fn is_hopeless(&self) -> bool {
        let (board, problem) = (&self.board, self.board.problem);
        // A pod with `nodeName` that comes last ignores what is in its way, which `room_for` knows.
        let room =
            |group: usize| sum((0..board.nodes.len()).map(|node| board.room_for(group, node)));
        let is_short = |group: usize| {
            board.lacks_pods(group)
                && room(group) < u64::from(board.wanted[group] - board.placed[group])
        };
        let cannot_surge = problem.roll.is_some_and(|roll| {
            !problem.groups[roll.old].is_daemon
                && room(roll.new) < u64::from(roll.update.spare_places(board.wanted[roll.old]))
        });
        cannot_surge || problem.first_groups().any(is_short)
    }

    fn roll(&mut self) -> Found {
        let Some(roll) = self
            .board
            .problem
            .roll
            .filter(|roll| self.board.lacks_pods(roll.new))
        else {
            return Some(true);
        };
        if !self.enter(true)? {
            return Some(false);
        }
        let places = if self.board.has_new_pod() {
            self.board.distinct(self.board.feasible(roll.new))
        } else {
            Vec::new()
        };
        let removals = self.board.distinct(self.board.removable());
        for (node, is_removal) in removals
            .into_iter()
            .map(|node| (node, true))
            .chain(places.into_iter().map(|node| (node, false)))
        {
            if is_removal {
                self.board.remove(roll.old, node)
            } else {
                self.board.place(roll.new, node)
            }
            let found = self.roll();
            if is_removal {
                self.board.place(roll.old, node)
            } else {
                self.board.remove(roll.new, node)
            }
            if found != Some(false) {
                return found;
            }
        }
        Some(false)
    }
}
