use super::Subject;
use crate::finding::{Effect, Finding, Severity};
use crate::model::keys;

pub fn check(subject: &Subject, out: &mut Vec<Finding>) {
    let Some(policy) = subject.policies().find(|policy| policy.forbids_pinning) else {
        return;
    };
    let by_name = subject.scheduling.hard_node_requirements().filter(|one| {
        [keys::HOSTNAME, keys::NODE_NAME].contains(&one.key()) && one.allowed().is_some()
    });
    for span in by_name
        .map(|one| &one.span)
        .chain(subject.pod.node_name.iter().map(|name| &name.span))
    {
        let finding = Finding::new(
            Severity::Warning,
            Effect::Advice,
            span,
            format!("{} is pinned to nodes by name", subject.workload.id),
        )
        .label("a replaced node has another name");
        out.push(
            finding
                .related(&policy.span, "this policy forbids it")
                .help("label the nodes, and select the label"),
        );
    }
}
