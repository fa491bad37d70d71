//! Also the findings of `policy-custom` and `invalid-policy`, which are about the same policies.

use crate::admission::Violation;
use crate::files::cache::sha256;
use crate::finding::{Effect, Finding, Label, LabelKind, Severity};
use crate::model::{ObjectId, SupportObject};
use crate::yaml::Error;

/// What becomes of an object that violates a policy.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Enforcement {
    Deny,
    Warn,
    Audit,
    /// Only the configuration names the policy.
    Lint,
}

impl Enforcement {
    pub fn rule(self) -> &'static str {
        if self == Enforcement::Lint {
            "policy-custom"
        } else {
            "admission-policy"
        }
    }
}

/// With `is_of_pods`, the policy is about the Pods that the object makes.
pub fn check_violation(
    id: &ObjectId,
    is_of_pods: bool,
    policy: &str,
    enforcement: Enforcement,
    violation: Violation,
) -> Finding {
    let (severity, effect, verb) = match enforcement {
        Enforcement::Deny => (Severity::Error, Effect::Rejected, "refuses"),
        Enforcement::Warn => (Severity::Warning, Effect::Advice, "warns of"),
        Enforcement::Audit => (Severity::Note, Effect::Advice, "records"),
        Enforcement::Lint => (Severity::Warning, Effect::Advice, "objects to"),
    };
    let subject = if is_of_pods {
        format!("the pods of {id}")
    } else {
        id.to_string()
    };
    let message = format!(
        "the policy {policy} {verb} {subject}: {}",
        violation.message
    );
    let key = &violation.field;
    let label = match violation.field.as_str() {
        "" => "the policy is about this object".to_owned(),
        _ if violation.is_missing => format!("it looks for `{key}` here"),
        _ => format!("it reads `{key}`"),
    };
    let mut finding = Finding::new(severity, effect, &violation.span, message)
        .about(policy)
        .about(&violation.message)
        .label(label)
        .help("change the object as the policy asks, or exempt it in the policy");
    // A policy can read any field.
    finding.primary.kind = LabelKind::Place;
    finding.related.push(Label::new(
        LabelKind::Place,
        &violation.expression.span,
        "this expression decides",
    ));
    (finding.rule, finding.workload) = (enforcement.rule(), Some(id.clone()));
    let validation = digest(&violation.expression);
    finding.field = format!("{policy} {validation}: {}", violation.field);
    finding
}

/// Tells a validation from the others of its policy, however they are ordered, worded or laid out.
fn digest(expression: &str) -> String {
    let compact: String = expression.split_whitespace().collect();
    sha256(compact.as_bytes())[..8].to_owned()
}

/// For a policy that the API server would not take.
pub fn check_policy(policy: &SupportObject, error: Error) -> Finding {
    let mut finding = Finding::rejected(
        &error.span,
        format!("{} is refused: {}", policy.id, error.message),
    )
    .about(&error.message)
    .assuming(policy.assumption.clone())
    .label("so the policy checks nothing")
    .help(error.help.unwrap_or("mend the policy".to_owned()));
    (finding.rule, finding.workload) = ("invalid-policy", Some(policy.id.clone()));
    finding
}
