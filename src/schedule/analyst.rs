//! Asks the questions about a set, from the simplest cause to the most involved, and keeps one failure for each workload.

use rayon::prelude::*;

use super::components::{self, Pressure, Strain};
use super::explain::{Explanation, explain, last_that_holds};
use super::judge::Judge;
use super::scenario::Scenario;
use super::world::Priority;
use super::{
    Analysis, Caveat, Constraint, ELSEWHERE, Failure, Order, Pod, Stage, Survey, Verdict, World,
};
use crate::cluster::Cluster;
use crate::limits;
use crate::model::{Pull, Requirement, keys};

/// After this many conflicts in one group of workloads, the rest wait for the next run.
const MOST_CONFLICTS: usize = 10;
/// In a larger group, a rollout is judged among its neighbours only.
const MOST_ROLLED_TOGETHER: usize = 40;
const OUT_OF_STEPS: &str = "the search reached its limit";
const UNKNOWNS: &str = "it depends on a label, a namespace or a placeholder that is not known";

pub struct Analyst<'a> {
    world: &'a World<'a>,
    cluster: Option<&'a Cluster>,
    strains: Vec<Strain>,
}

impl<'a> Analyst<'a> {
    pub fn new(world: &'a World<'a>, cluster: Option<&'a Cluster>) -> Analyst<'a> {
        let all = 0..world.pods.len();
        let running: Vec<usize> = all
            .clone()
            .filter(|&pod| world.pods[pod].is_judged() && !world.pods[pod].is_idle())
            .collect();
        let pressure = Pressure::new(world, &running);
        let strain = |pod: usize| {
            let cluster = cluster.filter(|_| world.pods[pod].is_judged());
            cluster
                .map(|cluster| pressure.on(&Judge::new(world, Some(cluster)), cluster, pod))
                .unwrap_or_default()
        };
        Analyst {
            world,
            cluster,
            strains: all.into_par_iter().with_min_len(16).map(strain).collect(),
        }
    }

    pub fn run(&self) -> Analysis {
        let pods = &self.world.pods;
        let judged: Vec<usize> = (0..pods.len())
            .filter(|&pod| pods[pod].is_judged())
            .collect();
        let mut analysis = self.for_each(&judged, |&pod, found| self.judge_alone(pod, found));
        let (together, idle): (Vec<usize>, Vec<usize>) = judged
            .iter()
            .filter(|&&pod| !analysis.has_failed(pod))
            .partition(|&&pod| !pods[pod].is_idle());
        let crowded: Vec<usize> = together
            .iter()
            .copied()
            .filter(|&pod| self.strains[pod].is_crowded)
            .collect();
        let is_small = together
            .iter()
            .map(|&pod| u64::from(pods[pod].count()))
            .sum::<u64>()
            <= limits::SEARCHED_PODS;
        let groups = components::split(
            self.world,
            &together,
            if is_small && !crowded.is_empty() {
                &together
            } else {
                &[]
            },
        );
        analysis.absorb(self.for_each(&groups, |group, found| self.judge_together(group, found)));
        analysis.absorb(self.for_each(&idle, |&pod, found| {
            self.judge_maximum(&Scenario::of(self.world, [pod]), pod, found)
        }));
        if !is_small && !crowded.is_empty() {
            self.judge_crowd(&together, &crowded, &mut analysis);
        }
        for pod in (0..pods.len()).filter(|&pod| pods[pod].workload.has_pods()) {
            let is_unknown =
                self.strains[pod].is_optimistic || pods[pod].replicas.count().is_none();
            let reason = pods[pod]
                .unjudged
                .or((is_unknown && pods[pod].has_hard_constraints()).then_some(UNKNOWNS));
            analysis
                .undecided
                .extend(reason.map(|reason| (pod, reason)));
        }
        Analysis {
            has_room_to_spare: self
                .strains
                .iter()
                .map(|strain| strain.has_room_to_spare)
                .collect(),
            ..analysis
        }
    }

    fn for_each<T: Sync>(&self, items: &[T], judge: impl Fn(&T, &mut Analysis) + Sync) -> Analysis {
        let fold = |mut found: Analysis, item: &T| {
            judge(item, &mut found);
            found
        };
        let parts: Vec<Analysis> = items.par_iter().fold(Analysis::default, fold).collect();
        let mut all = Analysis::default();
        parts.into_iter().for_each(|part| all.absorb(part));
        all
    }

    /// A failure in every order: on any cluster if that can be shown, else on the given one.
    fn prove(
        &self,
        scenario: &Scenario,
        kept: Option<usize>,
        found: &mut Analysis,
    ) -> Option<(usize, Failure)> {
        let is_easy = matches!(scenario.members[..], [only] if self.strains[only.pod].has_room_to_spare && only.count <= self.world.pods[only.pod].count());
        let clusters = std::iter::once(None).chain(self.cluster.filter(|_| !is_easy).map(Some));
        for cluster in clusters {
            let judge = Judge::new(self.world, cluster).for_workloads(scenario.members.len());
            match judge.verdict(scenario) {
                Verdict::Impossible => {
                    let explanation = explain(&judge, scenario, kept, &|judge, trial| {
                        judge.verdict(trial) == Verdict::Impossible
                    });
                    return Some(self.failure(&judge.afresh(), scenario, kept, explanation, None));
                }
                Verdict::Undecided if cluster.is_some() || self.cluster.is_none() => {
                    found.undecided.extend(
                        kept.map_or(scenario.pods().collect(), |pod| vec![pod])
                            .into_iter()
                            .map(|pod| (pod, OUT_OF_STEPS)),
                    );
                }
                Verdict::Undecided | Verdict::Possible => {}
            }
        }
        None
    }

    fn find_order(&self, scenario: &Scenario) -> Option<(usize, Failure)> {
        if matches!(scenario.members[..], [only] if self.strains[only.pod].has_room_to_spare) {
            return None;
        }
        let judge = Judge::new(self.world, self.cluster);
        let order = judge.failing_order(scenario)?;
        let (stuck, is_likely) = (order.stuck, order.is_likely);
        let fails = |judge: &Judge, trial: &Scenario| {
            judge
                .failing_order(trial)
                .is_some_and(|other| other.stuck == stuck && (other.is_likely || !is_likely))
        };
        let explanation = explain(&judge, scenario, Some(stuck), &fails);
        Some(self.failure(&judge, scenario, Some(stuck), explanation, Some(order)))
    }

    fn failure(
        &self,
        judge: &Judge,
        scenario: &Scenario,
        kept: Option<usize>,
        explanation: Explanation,
        order: Option<Order>,
    ) -> (usize, Failure) {
        let Explanation {
            members,
            constraints,
            remedies,
        } = explanation;
        let pods = &self.world.pods;
        let blame = |&index: &usize| {
            let (pod, own) = (
                &pods[index],
                constraints.iter().filter(|(owner, _)| *owner == index),
            );
            let is_drawn = own.clone().any(|(_, one)| matches!(one, Constraint::PodTerm(at) if pod.scheduling().pod_terms[*at].pull == Pull::Affinity));
            let victims = members
                .iter()
                .filter(|&&other| pod.may_preempt(&pods[other]))
                .count();
            (
                pod.sources[0] == ELSEWHERE,
                !pod.workload.finishes(),
                !is_drawn,
                victims,
                pod.workload.is_daemon_set(),
                own.count(),
                &pod.workload.id,
            )
        };
        let subject = kept
            .or_else(|| members.iter().copied().min_by_key(blame))
            .unwrap_or(scenario.members[0].pod);
        let mut conflict = Scenario {
            rollout: None,
            ..scenario.clone()
        };
        conflict
            .members
            .retain(|member| members.contains(&member.pod));
        let wanted = conflict
            .members
            .iter()
            .find(|member| member.pod == subject)
            .map_or(1, |member| member.count);
        let fitting = match scenario.rollout.is_some()
            || order.is_some()
            || pods[subject].workload.is_daemon_set()
        {
            true => wanted,
            false => last_that_holds(1, wanted - 1, |count| {
                judge.verdict(&conflict.with_count(subject, count)) != Verdict::Impossible
            })
            .unwrap_or(0),
        };
        let stage = if scenario.rollout.is_some() {
            Stage::Rollout
        } else {
            Stage::Placement
        };
        let caveat = if pods[subject].is_idle() || self.may_run_nowhere(&pods[subject]) {
            Some(Caveat::Idle)
        } else if members.len() > 1 && matches!(pods[subject].priority, Priority::Value(..0)) {
            Some(Caveat::Filler)
        } else {
            (members.iter().any(|&pod| pods[pod].workload.finishes())
                && (members.len() > 1 || fitting > 0))
                .then_some(Caveat::Finishes)
        };
        (
            subject,
            Failure {
                stage,
                order,
                is_on_any_cluster: judge.cluster.is_none(),
                caveat,
                members,
                constraints,
                fitting,
                remedies,
            },
        )
    }

    fn judge_alone(&self, pod: usize, found: &mut Analysis) {
        if let Some((_, failure)) = self.prove(&Scenario::of(self.world, [pod]), Some(pod), found) {
            found.add(pod, failure);
        }
    }

    fn judge_together(&self, group: &[usize], found: &mut Analysis) {
        let pods = &self.world.pods;
        let mut staying = Scenario::of(
            self.world,
            group
                .iter()
                .copied()
                .filter(|&pod| !pods[pod].workload.finishes()),
        );
        self.remove_conflicts(&mut staying, found);
        // Where many workloads overfill the cluster, blaming one after the other says nothing new.
        if group
            .iter()
            .any(|&pod| found.failures_of(pod).iter().any(Failure::is_overfull))
        {
            return;
        }
        let mut all = Scenario::of(
            self.world,
            group.iter().copied().filter(|&pod| !found.has_failed(pod)),
        );
        if all.members.len() > staying.members.len() {
            self.remove_conflicts(&mut all, found);
        }
        let bad_order = self
            .find_order(&all)
            .filter(|(pod, _)| !found.has_failed(*pod));
        let mut unlikely = Vec::new();
        for pod in staying.pods() {
            let near = self.neighbourhood(&staying, pod);
            if let Some(rolling) = near
                .rolling(self.world, pod)
                .filter(|_| !self.runs_nowhere(pod))
            {
                let alone = Scenario::of(self.world, [pod])
                    .rolling(self.world, pod)
                    .filter(|_| rolling.members.len() > 1);
                let proof = alone
                    .and_then(|alone| self.prove(&alone, Some(pod), found))
                    .or_else(|| self.prove(&rolling, Some(pod), found));
                match proof.or_else(|| self.find_order(&rolling)) {
                    Some((_, failure))
                        if failure.order.as_ref().is_some_and(|order| !order.is_likely) =>
                    {
                        unlikely.push((pod, failure))
                    }
                    Some((_, failure)) => found.add(pod, failure),
                    None => {}
                }
            }
            self.judge_maximum(&near, pod, found);
        }
        if let Some((pod, failure)) = bad_order {
            let is_likely = failure.order.as_ref().is_some_and(|order| order.is_likely);
            if is_likely {
                found.add(pod, failure)
            } else {
                unlikely.insert(0, (pod, failure))
            }
        }
        // A mere possibility is worth a word only where nothing worse was found.
        if let Some((pod, failure)) = unlikely
            .into_iter()
            .find(|(pod, _)| !found.has_failed(*pod))
        {
            found.add(pod, failure);
        }
    }

    fn runs_nowhere(&self, pod: usize) -> bool {
        let has_no_node = |cluster: &Cluster| {
            Survey {
                world: self.world,
                cluster,
                pod,
            }
            .reach(|_| true)
            .possible
                == 0
        };
        self.world.pods[pod].workload.is_daemon_set() && self.cluster.is_some_and(has_no_node)
    }

    /// A DaemonSet for special nodes has pods only if the cluster has such nodes.
    fn may_run_nowhere(&self, pod: &Pod) -> bool {
        let is_special = |requirement: &Requirement| !keys::is_os_or_arch(requirement.key());
        pod.workload.is_daemon_set()
            && self.cluster.is_none()
            && pod.scheduling().hard_node_requirements().any(is_special)
    }

    fn remove_conflicts(&self, scenario: &mut Scenario, found: &mut Analysis) {
        for _ in 0..MOST_CONFLICTS {
            let mut undecided = Analysis::default();
            let mut conflict = (scenario.members.len() > 1)
                .then(|| self.prove(scenario, None, &mut undecided))
                .flatten();
            // What is too large as a whole may still hold a small conflict.
            if !undecided.undecided.is_empty() && scenario.members.len() > 2 {
                conflict = scenario.pods().find_map(|pod| {
                    let near = self.neighbours(scenario, pod);
                    (1..scenario.members.len())
                        .contains(&(near.members.len() - 1))
                        .then(|| self.prove(&near, None, &mut Analysis::default()))?
                });
            }
            let Some((pod, failure)) = conflict else {
                return found.absorb(undecided);
            };
            if failure.is_overfull() {
                return found.add(pod, failure);
            }
            let hidden = self.rollout_behind(scenario, pod, &failure);
            std::iter::once(failure)
                .chain(hidden)
                .for_each(|failure| found.add(pod, failure));
            *scenario = scenario.without_member(pod);
        }
        found
            .undecided
            .extend(scenario.pods().map(|pod| (pod, OUT_OF_STEPS)));
    }

    /// Where an overlay's replica count causes a conflict, its base may have a fault of its own: taking the count
    /// back would then only trade Pending pods for a stuck rollout.
    fn rollout_behind(
        &self,
        scenario: &Scenario,
        pod: usize,
        conflict: &Failure,
    ) -> Option<Failure> {
        let own = &self.world.pods[pod];
        let is_from_overlay = own
            .workload
            .replicas
            .span()
            .is_some_and(|span| !own.workload.object.span.contains(span));
        (is_from_overlay && conflict.is_on_any_cluster && conflict.fitting > 0).then_some(())?;
        let rolling = scenario
            .with_count(pod, conflict.fitting)
            .rolling(self.world, pod)?;
        self.prove(&rolling, Some(pod), &mut Analysis::default())
            .map(|(_, failure)| failure)
    }

    fn neighbourhood(&self, scenario: &Scenario, pod: usize) -> Scenario {
        if scenario.members.len() <= MOST_ROLLED_TOGETHER {
            scenario.clone()
        } else {
            self.neighbours(scenario, pod)
        }
    }

    /// A pod with those that its own constraints look at. Members are in order of their index.
    fn neighbours(&self, scenario: &Scenario, pod: usize) -> Scenario {
        let is_member = |other: &usize| {
            scenario
                .members
                .binary_search_by_key(other, |member| member.pod)
                .is_ok()
        };
        let mut pods: Vec<usize> = self.world.links[pod]
            .pods()
            .map(|(other, _)| other)
            .filter(is_member)
            .take(MOST_ROLLED_TOGETHER)
            .chain([pod])
            .collect();
        pods.sort_unstable();
        pods.dedup();
        Scenario::of(self.world, pods)
    }

    fn judge_maximum(&self, scenario: &Scenario, pod: usize, found: &mut Analysis) {
        let Some(most) = self.world.pods[pod]
            .max_replicas
            .as_ref()
            .filter(|most| most.value > self.world.pods[pod].count())
        else {
            return;
        };
        let mut scaled = scenario.with_count(pod, most.value);
        scaled
            .members
            .retain(|member| !self.world.pods[pod].may_preempt(&self.world.pods[member.pod]));
        if let Some((_, failure)) = self.prove(&scaled, Some(pod), found) {
            found.add(
                pod,
                Failure {
                    stage: Stage::Maximum,
                    caveat: None,
                    ..failure
                },
            );
        } else if let Some(rolling) = scaled
            .rolling(self.world, pod)
            .filter(|_| !found.has_failed(pod))
            && let Some((_, failure)) = self.prove(&rolling, Some(pod), found)
        {
            found.add(
                pod,
                Failure {
                    caveat: Some(Caveat::AtMaximum),
                    ..failure
                },
            );
        }
    }

    /// A set too large to search: each crowded workload beside the DaemonSets, then the sums of all.
    fn judge_crowd(&self, together: &[usize], crowded: &[usize], found: &mut Analysis) {
        let pods = &self.world.pods;
        let staying: Vec<usize> = together
            .iter()
            .copied()
            .filter(|&pod| !pods[pod].workload.finishes() && !found.has_failed(pod))
            .collect();
        let daemons: Vec<usize> = staying
            .iter()
            .copied()
            .filter(|&pod| pods[pod].workload.is_daemon_set())
            .take(MOST_ROLLED_TOGETHER)
            .collect();
        let tight: Vec<usize> = crowded
            .iter()
            .copied()
            .filter(|&pod| {
                !pods[pod].workload.is_daemon_set()
                    && !self.strains[pod].has_room_to_spare
                    && staying.binary_search(&pod).is_ok()
            })
            .collect();
        let beside_daemons = self.for_each(&tight, |&pod, found| {
            let scenario = Scenario::of(self.world, daemons.iter().copied().chain([pod]));
            match (!daemons.is_empty())
                .then(|| self.prove(&scenario, None, &mut Analysis::default()))
                .flatten()
            {
                Some((blamed, failure)) if blamed == pod => found.add(pod, failure),
                _ => _ = found.undecided.insert(pod, OUT_OF_STEPS),
            }
        });
        found.absorb(beside_daemons);
        let all = Scenario::of(
            self.world,
            staying.into_iter().filter(|&pod| !found.has_failed(pod)),
        );
        if let Some((pod, failure)) = (!tight.is_empty() && all.members.len() > 1)
            .then(|| self.prove(&all, None, &mut Analysis::default()))
            .flatten()
        {
            found.add(pod, failure);
        }
    }
}
