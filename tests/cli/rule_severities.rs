//! Where a rule's severity depends on the case, and where it must stay quiet.

use crate::support::manifests::*;
use crate::support::{check, text};

fn all(pod: &str) -> Vec<String> {
    check(&deployment("web", 1, pod), "").all()
}

#[test]
fn a_node_selector_beside_node_affinity() {
    let ssd = node_affinity("{key: disk, operator: In, values: [ssd]}");
    assert_eq!(
        all(&format!("{ssd}nodeSelector: {{disk: hdd}}")),
        ["error leftover-node-selector"]
    );
    assert_eq!(
        all(&format!("{ssd}nodeSelector: {{disk: ssd}}")),
        ["warning leftover-node-selector"]
    );
    assert_eq!(
        all(&format!("{ssd}nodeSelector: {{team: shop}}")),
        ["note leftover-node-selector"]
    );
    assert!(all(&format!("{ssd}nodeSelector: {{kubernetes.io/os: linux}}")).is_empty());
    let windows = node_affinity("{key: kubernetes.io/os, operator: In, values: [windows]}");
    assert!(
        all(&format!(
            "{windows}nodeSelector: {{beta.kubernetes.io/os: linux}}"
        ))
        .contains(&"error leftover-node-selector".into())
    );
    let pools = "pools: [{nodes: 2, labels: {disk: ssd}}, {nodes: 2, labels: {team: shop}}]";
    assert_eq!(
        check(
            &deployment("web", 1, &format!("{ssd}nodeSelector: {{team: shop}}")),
            pools
        )
        .all(),
        ["error leftover-node-selector"]
    );
}

#[test]
fn an_annotation_is_an_error_only_where_the_spec_lacks_it() {
    let annotated = |key: &str, json: &str, pod: &str| {
        let annotation = format!(
            "    metadata:\n      annotations:\n        scheduler.alpha.kubernetes.io/{key}: '{json}'\n"
        );
        check(
            &deployment("web", 1, pod).replace("    metadata:\n", &annotation),
            "",
        )
    };
    let json = format!(
        r#"{{"nodeAffinity": {{"{REQUIRED}": {{"nodeSelectorTerms": [{{"matchExpressions": [{{"key": "disk", "operator": "Exists"}}]}}]}}}}}}"#
    );
    let lost = annotated("affinity", &json, "");
    assert!(
        lost.has("error", "ineffective")
            && text(&lost.only("deprecated-annotation")["help"]).contains("operator: Exists")
    );
    assert_eq!(
        annotated(
            "affinity",
            &json,
            &node_affinity("{key: disk, operator: Exists}")
        )
        .all(),
        ["warning deprecated-annotation"]
    );
    assert!(annotated("tolerations", "[{", "").has("error", "rejected"));
    assert!(
        annotated("tolerations", r#"[{"key": "a", "operator": "Equals"}]"#, "")
            .has("error", "rejected")
    );
    assert_eq!(
        annotated(
            "critical-pod",
            "",
            "priorityClassName: system-node-critical"
        )
        .all(),
        ["warning deprecated-annotation"]
    );
}

#[test]
fn one_cause_gives_one_finding_and_hides_no_other() {
    assert_eq!(
        all(&anti("web", HOST).replace("topologyKey", "topologykey")),
        ["error unknown-field"]
    );
    assert_eq!(
        all(&anti("web", HOST).replace("podAntiAffinity", "nodeAffinity")),
        ["error topology-key-in-node-affinity"]
    );
    let both = deployment("web", 5, &format!("{}{MISTAKE}", anti("web", HOST)));
    assert_eq!(
        check(&both, "pools: [{nodes: 3}]").failing(),
        ["error replicas-exceed-domains", "error wrong-type"]
    );
}

#[test]
fn a_dead_term_beside_a_live_one_is_only_ineffective() {
    let report = check(
        &deployment(
            "web",
            1,
            &(node_affinity("{key: disk, operator: Exists}") + "        - {}"),
        ),
        "",
    );
    assert!(report.has("warning", "ineffective") && !report.has("error", "pending"));
}

#[test]
fn placeholders_are_unknown_values_and_hide_nothing() {
    for value in [
        "${ZONE}",
        "$(ZONE)",
        "{{ zone }}",
        "<zone name>",
        "ENC[AES256_GCM,data:abc,type:str]",
    ] {
        let manifest = deployment(
            "web",
            1,
            &format!("nodeSelector:\n  zone: {value}\n  gpu: true"),
        );
        assert_eq!(
            check(&manifest, "pools: [{nodes: 3, labels: {zone: a}}]").all(),
            ["error wrong-type"],
            "{value}"
        );
    }
}

#[test]
fn a_custom_key_is_wrong_only_with_evidence() {
    let manifest = stateful_set("db", 1, &anti("db", "rack"));
    assert!(check(&manifest, "").all().is_empty());
    assert_eq!(
        check(&manifest, "pools: [{nodes: 3}]").all(),
        ["warning topology-key-not-on-nodes"]
    );
}

#[test]
fn the_version_table_decides_what_is_refused() {
    let toleration = deployment(
        "web",
        1,
        "tolerations: [{key: level, operator: Gt, value: '3'}]",
    );
    assert_eq!(
        check(&toleration, "pools: [{nodes: 3}]").all(),
        ["error invalid-toleration"]
    );
    assert!(
        check(&toleration, "kubernetes: '1.35'\npools: [{nodes: 3}]")
            .all()
            .is_empty()
    );
    let value = deployment(
        "web",
        1,
        &node_affinity("{key: disk, operator: In, values: [a b]}"),
    );
    assert!(!check(&value, "kubernetes: 1.30\npools: [{nodes: 3}]").has("error", "rejected"));
}

#[test]
fn look_alikes_in_custom_resources_are_left_alone() {
    let of = |rest: &str| check(&object("example.com/v1", "Thing", "thing", rest), "").all();
    assert!(of("spec: {affinity: {enablePodAntiAffinity: true, topologyKey: zone}}").is_empty());
    assert!(of("spec: {nodeSelector: {matchLabels: {a: b}}, affinity: cookie}").is_empty());
    assert!(of("spec: {nodeAffinity: {required: {nodeSelectorTerms: []}}}").is_empty());
    assert_eq!(
        of(&format!(
            "spec: {{placement: {{nodeAffinity: {{{PREFERRED}: [{{weight: 0}}]}}}}}}"
        ))[0],
        "warning unsatisfiable-node-term"
    );
    assert_eq!(
        of("spec: {server: {tolerations: [{key: a, operator: exists}]}}"),
        ["warning invalid-toleration"]
    );
}

#[test]
fn an_operator_nearby_weakens_a_missing_target() {
    let client = deployment("web", 1, &near("db", HOST));
    assert_eq!(
        check(&client, "").all(),
        ["warning affinity-target-missing"]
    );
    assert_eq!(
        check(
            &(client + &object("example.com/v1", "Database", "db", "spec: {}")),
            ""
        )
        .all(),
        ["note affinity-target-missing"]
    );
}
