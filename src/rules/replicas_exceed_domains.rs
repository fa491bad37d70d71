use super::Subject;
use super::failure::{self, Cause};
use crate::finding::{Effect, Finding, Severity};
use crate::model::{Label, PodSelection, Pull, keys};
use crate::schedule::Revisions;
use crate::text::phrase::count;

pub fn check(subject: &Subject, out: &mut Vec<Finding>) {
    for failure in failure::of(subject, Cause::OwnAntiAffinity) {
        out.push(failure::finding(
            subject,
            failure,
            failure::pending(subject, failure),
        ));
    }
    if subject.failures().is_empty()
        && subject.pod.is_judged()
        && !subject.pod.is_idle()
        && !subject.workload.is_daemon_set()
        && subject.pod.count() > 1
    {
        out.extend(
            unchecked_terms(subject)
                .take(2)
                .map(|pods| needs(subject, pods)),
        );
    }
}

/// Terms against its own pods, on a key whose domains the cluster does not give.
pub fn unchecked_terms<'a>(subject: &'a Subject) -> impl Iterator<Item = &'a PodSelection> {
    let is_unchecked = |key: &str| {
        subject.cluster.is_none_or(|cluster| {
            cluster
                .groups
                .iter()
                .all(|group| *group.label(key) == Label::Unknown)
        })
    };
    let terms = subject
        .scheduling
        .required_pod_terms(Pull::AntiAffinity)
        .map(|term| &term.pods);
    terms.filter(move |pods| {
        subject.selects_own(pods, Revisions::Same).is_certain()
            && is_unchecked(&pods.topology_key)
            && keys::misspelling_of(&pods.topology_key).is_none()
    })
}

pub fn how_to_check(key: &str) -> &'static str {
    match key {
        keys::HOSTNAME => "check it with `--nodes N` or `--cluster FILE`",
        keys::ZONE => "check it with `--nodes N --zones N` or `--cluster FILE`",
        _ => "check it with `--cluster FILE`",
    }
}

fn needs(subject: &Subject, pods: &PodSelection) -> Finding {
    let (replicas, key) = (subject.pod.count(), &pods.topology_key);
    let spare = if subject.selects_own(pods, Revisions::Different).is_certain() {
        subject.workload.strategy.update.spare_places(replicas)
    } else {
        0
    };
    let noun = keys::domain_noun(key);
    let rollout = if spare > 0 {
        format!(
            ", and {} to finish a rollout",
            count(spare, &format!("spare {noun}"))
        )
    } else {
        String::new()
    };
    let message = format!(
        "{} needs {} for its {replicas} replicas{rollout}",
        subject.workload.id,
        count(replicas, &noun)
    );
    let finding = Finding::new(Severity::Note, Effect::Advice, &key.span, message)
        .label(format!("one pod to a {noun}"))
        .help(how_to_check(key));
    subject.with_replicas(finding)
}
