use super::Subject;
use super::failure::{self, Cause};
use crate::finding::{Effect, Finding, Fix, Safety, Severity};
use crate::model::{Pull, keys};

pub fn check(subject: &Subject, out: &mut Vec<Finding>) {
    // That finding makes the same suggestion.
    if failure::of(subject, Cause::NoNode).next().is_some() {
        return;
    }
    let scheduling = subject.scheduling;
    for key in scheduling
        .node_keys()
        .filter(|key| subject.cluster.is_none_or(|cluster| !cluster.label_keys.contains(&key.value)))
    {
        let Some(meant) = keys::misspelling_of(key) else { continue };
        let needed = scheduling.hard_node_requirements().filter(|one| one.needs_label()).map(|one| &one.key);
        let topologies = scheduling
            .required_pod_terms(Pull::Affinity)
            .map(|term| &term.pods)
            .chain(scheduling.hard_spreads().map(|spread| &spread.pods));
        let is_needed = subject.cluster.is_none()
            && needed.chain(topologies.map(|pods| &pods.topology_key)).any(|other| other.span == key.span);
        let (effect, label) = if is_needed {
            (subject.without_nodes().0, "no node has it, so none can take the pod")
        } else {
            (Effect::Ineffective, "no node has it, so this has no effect")
        };
        let finding =
            Finding::new(Severity::Warning, effect, &key.span, format!("`{key}` is not a label that Kubernetes sets"))
                .label(label);
        out.push(finding.help(format!("did you mean `{meant}`?")).fix(Fix::rename(
            Safety::Unsafe,
            key,
            &key.span,
            meant,
        )));
    }
}
