use super::Subject;
use crate::finding::Finding;
use crate::model::Role;

pub fn check(subject: &Subject, out: &mut Vec<Finding>) {
    for part in subject.scheduling.parts(Role::Weighted) {
        if part.lacks("weight") {
            out.push(
                Finding::rejected(&part.span, "a preferred term has no `weight`")
                    .label("needs a weight from 1 to 100")
                    .help("add `weight: 100`"),
            );
        } else if let Some((weight, span)) = part
            .integer("weight")
            .filter(|(weight, _)| !(1..=100).contains(weight))
        {
            let help = if weight < 1 {
                "use 1 to 100; to avoid something, use `NotIn` or anti-affinity"
            } else {
                "use 1 to 100: weights count only against each other"
            };
            out.push(
                Finding::rejected(
                    span,
                    format!("a weight must be from 1 to 100, and this is {weight}"),
                )
                .label("out of range")
                .help(help),
            );
        }
    }
}
