use super::Subject;
use crate::finding::{Change, Finding, Fix, Safety};
use crate::model::Fault;
use crate::text::phrase;
use crate::yaml::emit;

pub fn check(subject: &Subject, out: &mut Vec<Finding>) {
    for fault in &subject.scheduling.faults {
        let Fault::TopologyKeyInNodeAffinity {
            entry,
            map,
            node_affinity,
        } = fault
        else {
            continue;
        };
        let finding = Finding::rejected(
            &entry.key.span,
            "`topologyKey` is not a field of node affinity",
        )
        .label("only pod affinity and spread constraints have it");
        if map.get("labelSelector").is_some() {
            let help = "this is a term about pods: rename `nodeAffinity` to `podAntiAffinity` to keep pods apart, or to `podAffinity` to keep them together";
            out.push(
                finding
                    .related(
                        &node_affinity.key.span,
                        "this selects nodes, by their own labels",
                    )
                    .help(help),
            );
            continue;
        }
        let key = phrase::clip(&emit::flow(&entry.value));
        let help = format!(
            "delete it. To choose nodes by this label, add to a term:\n  - {{key: {key}, operator: In, values: [...]}}\n\
             To spread the pods over it, add to the pod spec:\n  topologySpreadConstraints:\n    \
             - {{maxSkew: 1, topologyKey: {key}, whenUnsatisfiable: ScheduleAnyway, labelSelector: ...}}"
        );
        let fix = Fix::new(
            Safety::Safe,
            "delete `topologyKey`",
            Change::Remove {
                key: entry.key.clone(),
            },
        );
        out.push(
            finding
                .help(help)
                .fix((map.entries().len() > 1).then_some(fix)),
        );
    }
}
