use super::Subject;
use crate::finding::{Change, Finding, Fix, Safety};
use crate::model::schema::Type;
use crate::model::{Controller, Fault};
use crate::text::phrase;
use crate::yaml::Node;

pub fn check(subject: &Subject, out: &mut Vec<Finding>) {
    for fault in &subject.scheduling.faults {
        let Fault::WrongType {
            field,
            node,
            expected,
        } = fault
        else {
            continue;
        };
        let written = node.span.text();
        let replace = |safety: Safety, title: &str, new: Node| {
            Some(Fix::new(
                safety,
                title,
                Change::Replace {
                    old: node.clone(),
                    new,
                },
            ))
        };
        let number = node
            .as_str()
            .and_then(|text| text.trim().parse::<i64>().ok());
        let (help, fix) = match expected {
            Type::String if node.is_scalar() => (
                format!("quote it: \"{}\"", phrase::clip(written)),
                replace(Safety::Safe, "quote it", Node::string(written, &node.span)),
            ),
            Type::String if ["matchLabels", "matchExpressions"].contains(&&**field) => (
                "`nodeSelector` holds the labels themselves; expressions go into `nodeAffinity`"
                    .to_owned(),
                None,
            ),
            Type::String => (
                "give one value; for a choice of several, use a match expression with `In`"
                    .to_owned(),
                None,
            ),
            Type::Integer => (
                "write a whole number, without quotes".to_owned(),
                number.and_then(|number| {
                    replace(Safety::Safe, "unquote it", Node::int(number, &node.span))
                }),
            ),
            Type::Strings if node.is_scalar() => {
                let item = Node::string(node.as_str().unwrap_or(written), &node.span);
                let is_one = !node.as_str().is_some_and(|text| text.contains([',', ' ']));
                (
                    "write it as a list, in `[` and `]`".to_owned(),
                    replace(
                        Safety::Safe,
                        "make it a list",
                        Node::list(vec![item], &node.span),
                    )
                    .filter(|_| is_one),
                )
            }
            Type::Maps if node.is_map() => {
                let fix = replace(
                    Safety::Unsafe,
                    "make it a list",
                    Node::list(vec![node.clone()], &node.span),
                );
                (
                    "start each item with `- `".to_owned(),
                    fix.filter(|_| node.shadowed().is_empty() && !node.entries().is_empty()),
                )
            }
            Type::Map | Type::Labels if node.is_list() => {
                ("drop the `- `: this is no list".to_owned(), None)
            }
            Type::Labels => (
                "write each label on a line of its own, as `key: value`".to_owned(),
                None,
            ),
            Type::Strings | Type::Maps | Type::Map => {
                (format!("write {} here", expected.name()), None)
            }
        };
        // In values and unknown resources, a string in place of a block is usually a template for it.
        if subject.workload.controller != Controller::Unknown || node.as_str().is_none() {
            let message = format!(
                "`{}` needs {} here, and this is {}",
                phrase::clip(field),
                expected.name(),
                node.type_name()
            );
            out.push(
                Finding::rejected(&node.span, message)
                    .label(format!("YAML reads this as {}", node.type_name()))
                    .help(help)
                    .fix(fix),
            );
        }
    }
}
