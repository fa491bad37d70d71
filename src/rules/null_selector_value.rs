use super::Subject;
use crate::finding::{Finding, Severity};
use crate::model::{Controller, Role};
use crate::text::phrase;

pub fn check(subject: &Subject, out: &mut Vec<Finding>) {
    // In Helm values, null is the way to delete a default.
    if subject.workload.controller == Controller::Unknown {
        return;
    }
    for entry in subject
        .scheduling
        .parts(Role::LabelMap)
        .filter(|part| {
            part.node
                .entries()
                .iter()
                .all(|entry| entry.value.is_scalar())
        })
        .flat_map(|part| part.node.entries())
    {
        if entry.value.is_null() {
            let finding = Finding::ineffective(
                Severity::Warning,
                &entry.key.span,
                format!(
                    "the label `{}` is selected with no value",
                    phrase::clip(entry.name())
                ),
            );
            out.push(
                finding
                    .label("`kubectl apply` drops this; other clients send an empty string")
                    .help("give the value; write \"\" for an empty one"),
            );
        }
    }
}
