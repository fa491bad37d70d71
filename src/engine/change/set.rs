//! The change of one set, and its findings.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::absent::Surroundings;
use super::held::Held;
use super::lineage::{self, Address, Lineage};
use super::units::Units;
use super::updates::{self, Update};
use crate::analysis::{ChangeAnalysis, Counterpart, Pair, Revisions, change, quota};
use crate::cluster::Cluster;
use crate::engine::examine::Examined;
use crate::engine::sets::AnalysedSet;
use crate::finding::{Action, Effect, Finding, Outlook, Plan, Planned, Severity, Sides};
use crate::model::{ObjectId, Truth, same_template};
use crate::program::progress;
use crate::rules::{self, Changed, Run, Setting, Subject};
use crate::snapshot::{AdmittedWorkload, Presence, Reading, WorkloadId};
use crate::solver::Limit;
use crate::sources::{Source, Step};
use crate::text::Text;

/// What all sets of a change share.
pub struct Context<'a> {
    pub run: &'a Run<'a>,
    pub then: &'a Examined,
    pub now: &'a Examined,
    pub labels: HashSet<Text>,
    /// By source, on each side: the name of its environment. They are known only if a plan is wanted.
    pub environments: Option<Sides<Vec<Text>>>,
    /// `None` where only the nodes change.
    pub units: Option<&'a Units<'a>>,
}

#[derive(Default)]
pub struct JudgedSet {
    pub findings: BTreeMap<WorkloadId, Vec<Finding>>,
    pub undecided: BTreeMap<WorkloadId, Limit>,
    /// The workloads whose pods run, and stay as they are.
    pub spared: BTreeSet<ObjectId>,
    pub held: Held,
    /// The change was played, and no order of scheduling made any of it stick.
    pub completes: bool,
    /// The workloads whose rollout it starts.
    pub rolled: BTreeSet<WorkloadId>,
    pub changes_nodes: bool,
    pub plan: Plan,
}

pub(super) struct SetChange<'a> {
    pub(super) context: &'a Context<'a>,
    pub(super) position: usize,
    pub(super) set: &'a AnalysedSet,
    pub(super) lineage: &'a Lineage,
    pub(super) updates: BTreeMap<WorkloadId, Update>,
    pub(super) clusters: Option<Sides<&'a Cluster>>,
}

impl<'a> Context<'a> {
    pub fn old(&self, (set, id): Address, reading: Reading) -> &'a AdmittedWorkload {
        &self.then.sets[set].readings.snapshot(reading)[id]
    }

    fn old_source(&self, address: Address) -> Option<&'a Source> {
        self.then
            .gathered
            .sources
            .get(self.old(address, Reading::Favourable).source?.index())
    }

    /// Whether a workload that has left git is deleted. `None` if it may only be out of sight now.
    fn is_deleted(&self, address: Address) -> Option<Truth> {
        let old = self.old(address, Reading::Favourable);
        let Some((units, source)) = self.units.zip(old.source) else {
            return Some(Truth::Yes);
        };
        (!units.is_out_of_sight(source.index()))
            .then(|| units.deletes(source.index(), &old.workload.object))
    }

    /// Whether the pods of a workload that has left git still run while the others roll.
    fn keeps_room(&self, address: Address) -> bool {
        let old = self.old(address, Reading::Favourable);
        self.is_deleted(address) == Some(Truth::No)
            || self.units.zip(old.source).is_some_and(|(units, source)| {
                units.deletes_last(source.index(), &old.workload.object)
            })
    }

    /// Corrects the row of a workload that has left git.
    pub fn departure(&self, address: Address, mut row: Planned) -> Planned {
        let reason = match self.is_deleted(address) {
            Some(Truth::Yes) => return row,
            Some(Truth::Maybe) => "its deployer deletes it only when it is asked to",
            Some(Truth::No) => {
                row.action = Action::Keep;
                (row.replicas.after, row.pools.after) =
                    (row.replicas.before, row.pools.before.clone());
                "it leaves git and is not pruned, so it keeps running and keeps its room"
            }
            None => {
                row.outlook = Outlook::Unknown;
                "its unit is not seen in full now"
            }
        };
        Planned {
            reason: Some(reason.to_owned()),
            ..row
        }
    }

    pub fn judge_set(&self, position: usize, lineage: &Lineage) -> JudgedSet {
        progress::step("playing the change");
        let set = &self.now.sets[position];
        let parent = lineage
            .parent
            .and_then(|parent| self.then.sets[parent].site.as_ref());
        let clusters = set.site.as_ref().map(|site| {
            let before = parent
                .map(|parent| &*parent.whole)
                .or(site.whole.before.as_deref());
            Sides {
                before: before.unwrap_or(&site.whole),
                after: &*site.whole,
            }
        });
        let mut change = SetChange {
            context: self,
            position,
            set,
            lineage,
            updates: BTreeMap::new(),
            clusters,
        };
        for (&id, &address) in &lineage.partners {
            change
                .updates
                .extend(change.update_of(id, address).map(|update| (id, update)));
        }
        change.judge()
    }
}

impl<'a> SetChange<'a> {
    /// Each of today's workloads, with what the change does to it.
    fn pairs<'r>(
        &self,
        revisions: &'r Revisions,
    ) -> impl Iterator<Item = (WorkloadId, &'r Pair)> + use<'r> {
        let today = &self.set.readings.favourable.workloads;
        today.indices().zip(&revisions.pairs)
    }

    fn update_of(&self, id: WorkloadId, address: Address) -> Option<Update> {
        let (old, new) = (
            self.context.old(address, Reading::Favourable),
            &self.set.readings.favourable[id],
        );
        let sources = Sides {
            before: self.context.old_source(address)?,
            after: self.context.run.source_of(new)?,
        };
        let objects = Sides {
            before: &old.workload.object,
            after: &new.workload.object,
        };
        let doubts = [&old.workload.assumptions[..], &new.workload.assumptions].concat();
        Some(updates::outcome(&new.workload.id, objects, sources, doubts))
    }

    /// Most sets of a large repository have no part in a change, and need no second snapshot.
    fn is_untouched(&self) -> bool {
        let now = &self.set.readings.favourable;
        let is_same = |(&id, &address): (&WorkloadId, &Address)| {
            let (old, new) = (self.context.old(address, Reading::Favourable), &now[id]);
            matches!(self.updates.get(&id), Some(Update::InPlace))
                && old.replicas.count() == new.replicas.count()
                && old.workload.first_ordinal() == new.workload.first_ordinal()
                && same_template(&old.workload.template, &new.workload.template)
        };
        let own = now
            .workloads
            .iter()
            .filter(|pod| pod.source.is_some() && pod.workload.has_pods());
        self.lineage.deleted.is_empty()
            && own.count() == self.lineage.partners.len()
            && (now.quotas.is_empty() || self.context.environments.is_none())
            && self.clusters.is_none_or(lineage::have_same_nodes)
            && self.lineage.partners.iter().all(is_same)
    }

    fn judge(mut self) -> JudgedSet {
        let mut judged = JudgedSet::default();
        if self.is_untouched() {
            judged.spared = self
                .lineage
                .partners
                .keys()
                .filter_map(|&id| self.running_name(id))
                .collect();
            self.add_absences(&mut judged, |_| false);
            return judged;
        }
        let (revisions, analysis) = self.analyse(Reading::Favourable);
        judged.held = Held::new(&revisions);
        judged.findings = self.check(&revisions, &analysis);
        if self.set.readings.likely.is_some() {
            let (revisions, likely) = self.analyse(Reading::Likely);
            for (id, mut findings) in self.check(&revisions, &likely) {
                findings
                    .retain(|finding| finding.severity < Severity::Error && !analysis.concerns(id));
                judged.findings.entry(id).or_insert(findings);
            }
        }
        for (id, update) in std::mem::take(&mut self.updates) {
            if let Update::Refused(finding) = update {
                judged.findings.entry(id).or_default().push(*finding);
            }
        }
        self.add_absences(&mut judged, |id| {
            revisions.pairs[id.index()].gets_new_pods()
        });
        judged.completes = analysis.stuck.is_empty()
            && analysis.undecided.is_empty()
            && analysis.after_overfull_base.is_empty()
            && judged
                .findings
                .values()
                .flatten()
                .all(|finding| finding.rule == rules::DOWNTIME);
        judged.changes_nodes = revisions.node_change.is_some();
        for (id, pair) in self.pairs(&revisions) {
            let meets_new_nodes =
                judged.changes_nodes && revisions.snapshot[id].workload.is_daemon_set();
            judged.spared.extend(
                self.running_name(id)
                    .filter(|_| !pair.gets_new_pods() && !meets_new_nodes),
            );
            judged
                .rolled
                .extend((pair.action == Some(Action::Roll)).then_some(id));
        }
        if let Some(environments) = &self.context.environments {
            judged.plan = self.plan(&revisions, &analysis, &judged, environments);
        }
        judged.undecided = analysis.undecided;
        judged
    }

    fn add_absences(&self, judged: &mut JudgedSet, gets_new_pods: impl Fn(WorkloadId) -> bool) {
        let (context, now) = (self.context, &self.set.readings.favourable);
        let Some(units) = context.units else { return };
        let then = self
            .lineage
            .parent
            .map(|parent| &context.then.sets[parent].readings.favourable);
        let surroundings = Surroundings {
            run: context.run,
            units,
            now,
            then,
        };
        for (id, pod) in now
            .workloads
            .iter_enumerated()
            .filter(|(_, pod)| pod.source.is_some() && pod.presence != Presence::Never)
        {
            for reference in pod.workload.references() {
                if let Some(absence) = surroundings.absence(pod, &reference, gets_new_pods(id)) {
                    judged
                        .findings
                        .entry(id)
                        .or_default()
                        .push(rules::check_absence(&pod.workload, &reference, &absence));
                }
            }
        }
    }

    /// The name of a workload whose pods are taken to run at the base, and to stay.
    fn running_name(&self, id: WorkloadId) -> Option<ObjectId> {
        let &(set, old_id) = self.lineage.partners.get(&id)?;
        let old = self.context.old((set, old_id), Reading::Favourable);
        let runs = !old.is_idle()
            && !old.workload.finishes()
            && !self.context.then.checked[set][old_id].has_error(Effect::Pending);
        runs.then(|| old.workload.id.clone())
    }

    fn analyse(&self, reading: Reading) -> (Revisions, ChangeAnalysis) {
        let now = self.set.readings.snapshot(reading);
        let mut counterparts = Vec::new();
        for (&id, &address) in &self.lineage.partners {
            let mut counterpart = Counterpart {
                successor: Some(id),
                ..Counterpart::new(self.context.old(address, reading))
            };
            match self.updates.get(&id) {
                // A Job that differs is a new one, if it is anything.
                Some(Update::Refused(_) | Update::Recreated) if now[id].workload.finishes() => {
                    continue;
                }
                Some(Update::Refused(finding)) if finding.severity == Severity::Error => {
                    counterpart.is_refused = true
                }
                Some(Update::Refused(_) | Update::Recreated) => counterpart.is_recreated = true,
                Some(Update::Skipped) => counterpart.pod = &now[id],
                Some(Update::InPlace) | None => {}
            }
            counterparts.push(counterpart);
        }
        for (id, pod) in now.workloads.iter_enumerated() {
            if !self.lineage.partners.contains_key(&id) && self.hook(pod) == Some(Step::Never) {
                counterparts.push(Counterpart {
                    successor: Some(id),
                    ..Counterpart::new(pod)
                });
            }
        }
        for &address in &self.lineage.deleted {
            let is_kept = self.context.keeps_room(address);
            counterparts.push(Counterpart {
                is_kept,
                ..Counterpart::new(self.context.old(address, reading))
            });
        }
        let clusters = self
            .clusters
            .map(|both| lineage::narrowed(both, &self.context.labels, reading));
        let mut revisions = Revisions::new(now, &counterparts, clusters);
        let analysis = change::judge(&mut revisions);
        (revisions, analysis)
    }

    pub(super) fn hook(&self, pod: &AdmittedWorkload) -> Option<Step> {
        self.context
            .run
            .source_of(pod)?
            .policy(&pod.workload.object)
            .hook()
    }

    /// Only the workloads with findings are listed.
    fn check(
        &self,
        revisions: &Revisions,
        analysis: &ChangeAnalysis,
    ) -> BTreeMap<WorkloadId, Vec<Finding>> {
        let setting = Setting::new(self.context.run, &self.set.readings, &self.set.analysis);
        let refusals = quota::refusals(revisions);
        let mut all = BTreeMap::new();
        for (id, pair) in self.pairs(revisions) {
            let is_applied = pair.action.is_some()
                && !self.context.now.checked[self.position][id].has_error(Effect::Rejected);
            if let Some(subject) = Subject::new(&setting, id).filter(|_| is_applied) {
                let changed = Changed {
                    subject: &subject,
                    revisions,
                    analysis,
                    pair,
                    quota_refusal: refusals.get(&id),
                };
                all.insert(id, rules::check_change(&changed));
            }
        }
        all.retain(|_, findings| !findings.is_empty());
        all
    }
}
