use super::Subject;
use crate::finding::{Effect, Finding, Severity};
use crate::model::Pull;
use crate::schedule::{Loss, Stage, Survey};
use crate::text::{Span, Text};

pub fn check(subject: &Subject, out: &mut Vec<Finding>) {
    let Some((survey, pool)) = fatal_drain(subject, subject.pod.count()) else {
        return;
    };
    let message = format!(
        "{} runs short while {} is drained {}",
        subject.workload.id,
        survey.cluster.a_node_of(&pool),
        survey.cluster.title()
    );
    let mut finding = Finding::new(
        Severity::Note,
        Effect::Disruption,
        tightest(subject),
        message,
    )
    .label("the evicted pod has nowhere to go");
    if let Some((budget, _)) = subject.budgets().first() {
        finding = finding.related(
            &budget.span,
            "until that node is back, this may block the next drain",
        );
    }
    if subject
        .scheduling
        .hard_spreads()
        .any(|spread| !spread.honours_taints)
    {
        finding = finding.detail(
            "a cordoned node still counts in the spread, unless that has `nodeTaintsPolicy: Honor`",
        );
    }
    out.push(
        finding
            .help("add a node before each drain, or run fewer replicas")
            .on_cluster(&survey.cluster.name),
    );
}

/// A pool in which draining one node leaves no room for `count` pods, though all of them fit before.
pub fn fatal_drain<'a>(subject: &Subject<'a>, count: u32) -> Option<(Survey<'a>, Text)> {
    let is_placed = subject
        .failures()
        .iter()
        .all(|failure| failure.stage != Stage::Placement || failure.order.is_some());
    if !subject.is_replicated()
        || subject.pod.is_idle()
        || !is_placed
        || subject.setting.analysis.has_room_to_spare[subject.index]
    {
        return None;
    }
    let survey = subject.survey().filter(|survey| {
        survey.cluster.groups.len() > 1
            || survey
                .cluster
                .groups
                .iter()
                .any(|group| group.size.most() > 1)
    })?;
    let Loss::Node { pool } = survey.fatal_node_loss(count)? else {
        return None;
    };
    Some((survey, pool))
}

/// The line that most limits where its pods can go.
pub fn tightest<'a>(subject: &Subject<'a>) -> &'a Span {
    let (scheduling, pod) = (subject.scheduling, subject.pod);
    let topologies = scheduling
        .required_pod_terms(Pull::AntiAffinity)
        .map(|term| &term.pods)
        .chain(scheduling.hard_spreads().map(|spread| &spread.pods));
    let mut spans = topologies
        .map(|pods| &pods.topology_key.span)
        .chain(pod.ports.iter().map(|port| &port.span))
        .chain(scheduling.hard_node_requirements().map(|one| &one.span));
    spans
        .next()
        .or(pod.replicas.span())
        .unwrap_or(subject.workload.span())
}
