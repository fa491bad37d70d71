use super::Subject;
use crate::finding::{Effect, Finding, Severity};
use crate::model::Pull;

pub fn check(subject: &Subject, out: &mut Vec<Finding>) {
    let Some(policy) = subject
        .policies()
        .find(|policy| policy.forbids_required_anti_affinity)
    else {
        return;
    };
    for term in subject.scheduling.required_pod_terms(Pull::AntiAffinity) {
        let finding = Finding::new(
            Severity::Warning,
            Effect::Advice,
            &term.pods.topology_key.span,
            format!("{} has required anti-affinity", subject.workload.id),
        )
        .label("a hard rule");
        out.push(
            finding
                .related(&policy.span, "this policy forbids it")
                .help("make the term preferred, or use a spread constraint"),
        );
    }
}
