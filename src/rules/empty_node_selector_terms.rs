use super::Subject;
use crate::finding::Finding;
use crate::model::Role;

pub fn check(subject: &Subject, out: &mut Vec<Finding>) {
    for part in subject
        .scheduling
        .parts(Role::RequiredNodes)
        .filter(|part| part.is_whole && part.node.items_at(&["nodeSelectorTerms"]).is_empty())
    {
        let written = part
            .node
            .entries()
            .iter()
            .find(|entry| entry.name() == "nodeSelectorTerms");
        let finding = Finding::rejected(
            &written.map_or(part.span.clone(), |entry| entry.span()),
            "required node affinity has no terms",
        );
        out.push(
            finding
                .label("`nodeSelectorTerms` needs at least one")
                .help("add a term, or delete the whole required block"),
        );
    }
}
