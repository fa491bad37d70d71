use super::Subject;
use crate::finding::Finding;
use crate::model::PodSelection;
use crate::text::phrase;

pub fn check(subject: &Subject, out: &mut Vec<Finding>) {
    let scheduling = subject.scheduling;
    out.extend(
        scheduling
            .pod_terms
            .iter()
            .filter_map(|term| problem(subject, &term.pods, true)),
    );
    out.extend(scheduling.spreads.iter().filter_map(|spread| {
        problem(
            subject,
            &spread.pods,
            subject.world.version.merges_spread_label_keys(),
        )
    }));
}

/// Where keys are merged into the selector, only those that the pod has can clash with it.
fn problem(subject: &Subject, pods: &PodSelection, is_merged: bool) -> Option<Finding> {
    let first = pods.match_keys.first().or(pods.mismatch_keys.first())?;
    let Some(selector) = &pods.selector else {
        let finding = Finding::rejected(
            &first.span,
            "label keys are given without a `labelSelector`",
        )
        .label("these only narrow a selector");
        return Some(finding.help("add a `labelSelector` for the pods' own labels"));
    };
    if let Some(key) = pods
        .mismatch_keys
        .iter()
        .find(|key| pods.match_keys.iter().any(|other| other.value == key.value))
    {
        let message = format!(
            "`{}` is in both `matchLabelKeys` and `mismatchLabelKeys`",
            phrase::clip(key)
        );
        return Some(
            Finding::rejected(&key.span, message)
                .label("cannot be both equal and different")
                .help("keep it in one of the two"),
        );
    }
    let mut applied = pods.match_keys.iter().enumerate().filter(|(_, key)| {
        !is_merged || subject.workload.labels.get(key).is_present().is_certain()
    });
    applied.find_map(|(index, key)| {
        let in_selector = selector
            .requirements
            .iter()
            .map(|requirement| &requirement.key);
        let twin = in_selector
            .chain(pods.match_keys[..index].iter().filter(|_| is_merged))
            .find(|other| other.value == key.value)?;
        let message = format!(
            "the pods of {} are refused: `{}` is in `matchLabelKeys` and already selected",
            subject.workload.id,
            phrase::clip(key)
        );
        let finding = Finding::rejected(&key.span, message)
            .label("merged into the selector when a pod is made")
            .related(&twin.span, "already here");
        Some(finding.help("delete it from one of the two"))
    })
}
