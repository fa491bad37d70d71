//! The solver against a plain search of every order, written from Kubernetes' rules and sharing no code with it.

use std::collections::{BTreeMap, BTreeSet};

use crate::support::manifests::{HOST, ZONE};
use crate::support::random::{Case, Node, Term, Workload, documents};
use crate::support::{Repo, text};

/// Workload, whether it is of the new revision, and node.
type Pod = (usize, bool, usize);
type State = Vec<Pod>;

fn domain<'a>(node: &'a Node, key: &str) -> Option<&'a str> {
    if key == HOST {
        Some(&node.name)
    } else {
        node.zone
    }
}

fn is_selected(workload: &Workload, node: &Node) -> bool {
    workload.disk.is_none_or(|disk| disk == node.disk)
}

fn is_tolerated(workload: &Workload, node: &Node) -> bool {
    workload.tolerates || !node.is_tainted
}

struct Search<'a>(&'a Case);

impl Search<'_> {
    fn selects(&self, term: &Term, owner: Pod, other: Pod) -> bool {
        let theirs = &self.0.workloads[other.0];
        [("app", theirs.app), ("tier", theirs.tier)].contains(&term.label)
            && (!term.is_per_revision || (owner.0, owner.1) == (other.0, other.1))
    }

    fn share(&self, key: &str, a: Pod, b: Pod) -> bool {
        domain(&self.0.nodes[a.2], key)
            .is_some_and(|ours| Some(ours) == domain(&self.0.nodes[b.2], key))
    }

    fn passes(&self, state: &State, pod: Pod) -> bool {
        let (workloads, nodes) = (&self.0.workloads, &self.0.nodes);
        let (own, node) = (&workloads[pod.0], &nodes[pod.2]);
        let here = || {
            state
                .iter()
                .filter(|other| other.2 == pod.2)
                .map(|other| &workloads[other.0])
        };
        let repels = |a: Pod, b: Pod| {
            workloads[a.0]
                .anti
                .iter()
                .any(|term| self.selects(term, a, b) && self.share(term.key, a, b))
        };
        let targets: Vec<Pod> = state
            .iter()
            .copied()
            .filter(|&other| {
                own.affinity
                    .iter()
                    .all(|term| self.selects(term, pod, other))
            })
            .collect();
        let is_first = own.affinity.iter().all(|term| {
            self.selects(term, pod, pod)
                && targets
                    .iter()
                    .all(|other| domain(&nodes[other.2], term.key).is_none())
        });
        let is_near = |term: &Term| {
            domain(node, term.key).is_some()
                && (is_first
                    || targets
                        .iter()
                        .any(|&other| self.share(term.key, pod, other)))
        };
        let is_even = own.spreads.iter().all(|spread| {
            let mut counts: BTreeMap<&str, u32> = BTreeMap::new();
            for (index, other) in nodes.iter().enumerate() {
                let is_eligible = (!spread.honours_selector || is_selected(own, other))
                    && (!spread.honours_taints || is_tolerated(own, other));
                if is_eligible
                    && own
                        .spreads
                        .iter()
                        .all(|any| domain(other, any.term.key).is_some())
                {
                    let pods = state
                        .iter()
                        .filter(|&&placed| {
                            placed.2 == index && self.selects(&spread.term, pod, placed)
                        })
                        .count();
                    *counts
                        .entry(domain(other, spread.term.key).unwrap())
                        .or_default() += pods as u32;
                }
            }
            let least = if (counts.len() as u32) < spread.min_domains {
                0
            } else {
                *counts.values().min().unwrap()
            };
            let ours = domain(node, spread.term.key).and_then(|name| counts.get(name));
            ours.is_some_and(|ours| {
                ours + u32::from(self.selects(&spread.term, pod, pod)) <= least + spread.skew
            })
        });
        is_selected(own, node)
            && is_tolerated(own, node)
            && here().map(|other| other.cpu).sum::<u32>() + own.cpu <= node.cpu
            && !(own.has_port && here().any(|other| other.has_port))
            && !state
                .iter()
                .any(|&other| repels(pod, other) || repels(other, pod))
            && own.affinity.iter().all(is_near)
            && is_even
    }

    fn wanted(&self, workload: usize) -> usize {
        let own = &self.0.workloads[workload];
        if own.kind == "DaemonSet" {
            self.0
                .nodes
                .iter()
                .filter(|node| is_selected(own, node) && is_tolerated(own, node))
                .count()
        } else {
            own.replicas as usize
        }
    }

    fn count(state: &State, workload: usize, is_new: bool) -> usize {
        state
            .iter()
            .filter(|pod| (pod.0, pod.1) == (workload, is_new))
            .count()
    }

    fn placements(&self, state: &State, workload: usize, is_new: bool) -> Vec<State> {
        let is_taken =
            |pod: &Pod| self.0.workloads[workload].kind == "DaemonSet" && state.contains(pod);
        let pods = (0..self.0.nodes.len())
            .map(|node| (workload, is_new, node))
            .filter(|pod| !is_taken(pod) && self.passes(state, *pod));
        pods.map(|pod| [&state[..], &[pod]].concat()).collect()
    }

    /// The states in which nothing more can happen.
    fn ends(starts: Vec<State>, moves: impl Fn(&State) -> Vec<State>) -> Vec<State> {
        let (mut waiting, mut seen, mut ends) = (starts, BTreeSet::new(), Vec::new());
        while let Some(mut state) = waiting.pop() {
            state.sort();
            if seen.insert(state.clone()) {
                let next = moves(&state);
                ends.extend(next.is_empty().then_some(state));
                waiting.extend(next);
            }
        }
        ends
    }

    /// The complete states, and whether any order gets stuck.
    fn deploy(&self) -> (Vec<State>, bool) {
        let lacking = |state: &State| {
            (0..self.0.workloads.len())
                .filter(|&one| Search::count(state, one, false) < self.wanted(one))
                .collect::<Vec<usize>>()
        };
        let ends = Search::ends(vec![Vec::new()], |state| {
            lacking(state)
                .into_iter()
                .flat_map(|one| self.placements(state, one, false))
                .collect()
        });
        let (complete, stuck): (Vec<State>, Vec<State>) = ends
            .into_iter()
            .partition(|state| lacking(state).is_empty());
        (complete, !stuck.is_empty())
    }

    /// Whether any order finishes, and whether any gets stuck.
    fn roll(&self, starts: &[State], workload: usize) -> (bool, bool) {
        let (own, wanted) = (&self.0.workloads[workload], self.wanted(workload));
        let default = if own.kind == "Deployment" {
            (own.replicas.div_ceil(4), own.replicas / 4)
        } else {
            (0, 1)
        };
        let (surge, unavailable) = own.rolling.unwrap_or(default);
        let moves = |state: &State| {
            let (old, new) = (
                Search::count(state, workload, false),
                Search::count(state, workload, true),
            );
            let mut next = if new < wanted && old + new < wanted + surge as usize {
                self.placements(state, workload, true)
            } else {
                Vec::new()
            };
            let may_go = |pod: &Pod| {
                if own.kind == "DaemonSet" && surge > 0 {
                    state.contains(&(workload, true, pod.2))
                } else {
                    old + new + unavailable as usize > wanted
                }
            };
            for at in (0..state.len())
                .filter(|&at| (state[at].0, state[at].1) == (workload, false) && may_go(&state[at]))
            {
                next.push([&state[..at], &state[at + 1..]].concat());
            }
            next
        };
        let finished: Vec<bool> = Search::ends(starts.to_vec(), moves)
            .iter()
            .map(|state| Search::count(state, workload, true) == wanted)
            .collect();
        (finished.contains(&true), finished.contains(&false))
    }
}

#[test]
fn the_solver_claims_exactly_what_a_search_of_every_order_finds() {
    let cases = std::env::var("AFFLINT_CASES").map_or(1500, |count| count.parse().unwrap());
    let repo = Repo::new(&[]);
    let (mut impossible, mut stuck, mut wrong) = (0, 0, Vec::new());
    for seed in 0..cases {
        let case = Case::new(seed, 4, 3);
        repo.write("nodes.yaml", documents(&case.nodes()));
        repo.write("m.yaml", documents(&case.objects()));
        let report = repo.lint("m.yaml --cluster nodes.yaml");
        // A DaemonSet that runs nowhere is no target, and the true one may be elsewhere.
        let is_decided = !report
            .all()
            .contains(&"warning daemonset-misses-nodes".to_owned());
        let mut expect = |holds: bool, what: &str| {
            wrong.extend((!holds).then(|| format!("seed {seed}: {what}: {:?}", report.all())))
        };
        let search = Search(&case);
        let (complete, can_stick) = search.deploy();
        expect(
            !report.has("error", "pending") || complete.is_empty(),
            "a false error",
        );
        expect(
            !complete.is_empty() || report.has("error", "pending") || !is_decided,
            "an unproved conflict",
        );
        if complete.is_empty() {
            impossible += 1;
            continue;
        }
        expect(
            can_stick
                || !report
                    .findings()
                    .iter()
                    .any(|one| one["rule"] == "order-dependent-placement"),
            "an order that does not exist",
        );
        for (index, workload) in case
            .workloads
            .iter()
            .enumerate()
            .filter(|(_, own)| own.kind != "DaemonSet" || own.rolling.is_some())
        {
            let said = report.findings().iter().find(|one| {
                one["rule"] == "rollout-deadlock"
                    && one["workload"]["name"] == workload.app
                    && one["effect"] == "rollout-stuck"
            });
            let (can_finish, can_stick) = search.roll(&complete, index);
            let is_proved = said.is_some_and(|one| text(&one["severity"]) == "error");
            expect(!is_proved || !can_finish, "a false deadlock");
            expect(
                is_proved || can_finish || !is_decided,
                "an unproved deadlock",
            );
            expect(said.is_none() || can_stick, "a rollout that cannot stick");
            stuck += usize::from(!can_finish);
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
    assert!(
        impossible > 100 && stuck > 50,
        "{impossible} and {stuck}: the cases are too easy"
    );
}

/// The same nodes, each as a pool that may grow to one node, or with its zone left unsaid.
fn vague_shapes(case: &Case) -> [String; 2] {
    let pool = |node: &Node, nodes: &str, zone: &str| {
        let taints = if node.is_tainted {
            "dedicated:NoSchedule"
        } else {
            ""
        };
        format!(
            "- {{nodes: {nodes}, labels: {{disk: {}, {zone}}}, taints: [{taints}], allocatable: {{cpu: {}}}}}\n",
            node.disk, node.cpu
        )
    };
    let elastic = |node: &Node| {
        pool(
            node,
            "{max: 1}",
            &node.zone.map_or(format!("{ZONE}: null"), |zone| {
                format!("{ZONE}: [{zone}, other]")
            }),
        )
    };
    [
        case.nodes.iter().map(elastic).collect::<String>(),
        case.nodes.iter().map(|node| pool(node, "1", "")).collect(),
    ]
    .map(|pools| format!("pools:\n{pools}"))
}

#[test]
fn knowing_less_about_a_cluster_never_makes_an_error_false() {
    let (repo, mut errors) = (Repo::new(&[]), 0);
    for seed in 0..std::env::var("AFFLINT_CASES").map_or(400, |count| count.parse().unwrap()) {
        let case = Case::new(seed, 4, 3);
        let search = Search(&case);
        let complete = search.deploy().0;
        // A finding about a DaemonSet takes it to have pods.
        if (0..case.workloads.len()).any(|workload| search.wanted(workload) == 0) {
            continue;
        }
        repo.write("m.yaml", documents(&case.objects()));
        vague_shapes(&case)
            .iter()
            .enumerate()
            .for_each(|(index, shape)| repo.write(&format!("{index}.yaml"), shape));
        for cluster in [
            "",
            &format!("--nodes {}", case.nodes.len()),
            "--cluster 0.yaml",
            "--cluster 1.yaml",
        ] {
            for error in repo
                .lint(&format!("m.yaml {cluster}"))
                .findings()
                .iter()
                .filter(|one| one["severity"] == "error")
            {
                let workload = case
                    .workloads
                    .iter()
                    .position(|own| error["workload"]["name"] == own.app)
                    .unwrap();
                let holds = complete.is_empty()
                    || error["effect"] == "rollout-stuck" && !search.roll(&complete, workload).0;
                assert!(holds, "seed {seed} {cluster}: {}", error["message"]);
                errors += 1;
            }
        }
    }
    assert!(errors > 100);
}
