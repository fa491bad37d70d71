use super::Subject;
use crate::finding::{Effect, Finding, Severity};
use crate::model::{Taint, Toleration};

pub fn check(subject: &Subject, out: &mut Vec<Finding>) {
    let is_blanket = |toleration: &&Toleration| {
        toleration.key().is_none() && toleration.tolerates(&Taint::cordon()).is_certain()
    };
    if let Some(Toleration::Of { span, .. }) = subject
        .scheduling
        .tolerations
        .iter()
        .find(is_blanket)
        .filter(|_| subject.is_replicated())
    {
        let message = format!(
            "a pod of {} can come straight back to a node that is being drained",
            subject.workload.id
        );
        let finding = Finding::new(Severity::Note, Effect::Disruption, span, message)
            .label("this also tolerates a cordon");
        out.push(finding.help("name the taints to tolerate, with `key`"));
    }
}
