//! Where Kustomize findings point, and what happens when a root cannot be evaluated in full.

use serde_json::json;

use crate::support::manifests::*;
use crate::support::{Repo, text};

const PATCH: &str =
    "apiVersion: apps/v1\nkind: StatefulSet\nmetadata: {name: db}\nspec:\n  replicas: 5\n";

fn with_base(replicas: u32, pod: &str, overlays: &[(&str, &str)]) -> Repo {
    let repo = Repo::new(overlays);
    repo.write("base/kustomization.yaml", "resources: [db.yaml]");
    repo.write("base/db.yaml", stateful_set("db", replicas, pod));
    repo
}

#[test]
fn a_mistake_split_across_files_is_labelled_in_each() {
    let overlays = [
        (
            "resources: [../base]\nreplicas:\n  - name: db\n    count: 5",
            "prod/kustomization.yaml: count: 5",
        ),
        (
            "resources: [../base]\npatches: [{path: patch.yaml}]",
            "prod/patch.yaml: replicas: 5",
        ),
        (
            "resources: [../base]\npatches:\n  - target: {name: db}\n    patch: |\n      - op: replace\n        path: /spec/replicas\n        value: 5",
            "prod/kustomization.yaml: value: 5",
        ),
    ];
    for (overlay, line) in overlays {
        let repo = with_base(
            1,
            &anti("db", HOST),
            &[
                ("prod/kustomization.yaml", overlay),
                ("prod/patch.yaml", PATCH),
            ],
        );
        let report = repo.lint("--nodes 3");
        let finding = report.only("replicas-exceed-domains");
        assert_eq!(
            repo.line(finding),
            format!("base/db.yaml: topologyKey: {HOST}")
        );
        assert_eq!(repo.line(&finding["related"][0]), line);
    }
}

#[test]
fn a_base_is_judged_through_its_overlays_unless_it_is_given() {
    let repo = with_base(
        5,
        &anti("db", HOST),
        &[(
            "dev/kustomization.yaml",
            "resources: [../base]\nreplicas: [{name: db, count: 2}]",
        )],
    );
    assert!(repo.lint("--nodes 3").failing().is_empty());
    assert_eq!(
        repo.lint("base --nodes 3").failing(),
        ["error replicas-exceed-domains"]
    );
}

#[test]
fn a_shared_finding_appears_once_and_names_the_overlays() {
    let repo = with_base(
        1,
        MISTAKE,
        &[
            (
                "dev/kustomization.yaml",
                "resources: [../base]\nnamespace: dev",
            ),
            (
                "prod/kustomization.yaml",
                "resources: [../base]\nnamePrefix: p-",
            ),
        ],
    );
    assert_eq!(
        repo.lint("").only("wrong-type")["sources"],
        json!(["dev", "prod"])
    );
}

#[test]
fn naming_a_patch_lints_the_roots_that_use_it() {
    let files = [
        (
            "prod/kustomization.yaml",
            "resources: [../base]\npatches: [{path: patch.yaml}]",
        ),
        ("prod/patch.yaml", PATCH),
        ("eu/kustomization.yaml", "resources: [../prod]"),
    ];
    assert_eq!(
        with_base(1, &anti("db", HOST), &files)
            .lint("prod/patch.yaml --nodes 3")
            .only("replicas-exceed-domains")["sources"],
        json!(["eu"])
    );
}

#[test]
fn a_cycle_is_a_located_error() {
    let repo = Repo::new(&[
        ("a/kustomization.yaml", "resources: [../b]"),
        ("b/kustomization.yaml", "resources:\n  - ../a"),
    ]);
    assert_eq!(
        repo.line(repo.lint("").only("unreadable")),
        "b/kustomization.yaml: - ../a"
    );
}

#[test]
fn what_cannot_be_evaluated_is_listed_and_undoes_only_what_it_could() {
    let cases = [
        (
            "resources: [../base, gone.yaml]",
            "error",
            "gone.yaml is missing",
        ),
        (
            "resources: [../base, 'https://example.com/app']",
            "error",
            "remote",
        ),
        (
            "resources: [../base]\npatches: [{path: gone.yaml}]",
            "warning",
            "gone.yaml is missing",
        ),
        (
            "resources: [../base]\nreplacements: [{targets: [{fieldPaths: [spec.replicas]}]}]",
            "warning",
            "`replacements`",
        ),
    ];
    for (overlay, severity, reason) in cases {
        let report = with_base(
            5,
            &anti("db", HOST),
            &[("prod/kustomization.yaml", overlay)],
        )
        .lint("--nodes 3");
        assert_eq!(
            report.failing(),
            [format!("{severity} replicas-exceed-domains")],
            "{overlay}"
        );
        assert!(
            report.summary("skipped")[0]["path"] == "prod"
                && text(&report.summary("skipped")[0]["reason"]).contains(reason),
            "{report:?}"
        );
    }
    let harmless = "resources: [../base]\nreplacements: [{targets: [{fieldPaths: [spec.template.spec.containers.0.image]}]}]";
    assert_eq!(
        with_base(1, "", &[("prod/kustomization.yaml", harmless)])
            .run("--strict")
            .code,
        0
    );
}

#[test]
fn an_overlay_s_conflict_does_not_hide_its_base_s_deadlock() {
    let base = deployment("web", 1, &(host_port(80) + &near("cache", HOST)))
        + &stateful_set("cache", 1, "");
    let repo = Repo::new(&[
        ("base/kustomization.yaml", "resources: [m.yaml]"),
        ("base/m.yaml", &base),
        (
            "prod/kustomization.yaml",
            "resources: [../base]\nreplicas: [{name: web, count: 2}]",
        ),
    ]);
    assert_eq!(
        repo.lint("").failing(),
        ["error rollout-deadlock", "error workloads-conflict"]
    );
}

#[test]
fn yes_and_off_are_strings_to_kustomize() {
    assert!(
        with_base(1, "nodeSelector: {gpu: yes, spot: off}", &[])
            .lint("")
            .all()
            .is_empty()
    );
}

#[test]
fn a_remote_base_weakens_only_the_workloads_that_an_unapplied_feature_can_reach() {
    let overlay = |kind: &str| {
        let replacement =
            format!("{{targets: [{{select: {{kind: {kind}}}, fieldPaths: [spec.replicas]}}]}}");
        let root = format!(
            "resources: [../base, 'https://example.com/app']\nreplacements: [{replacement}]"
        );
        with_base(5, &anti("db", HOST), &[("prod/kustomization.yaml", &root)])
            .lint("--nodes 3")
            .failing()
    };
    assert_eq!(overlay("Deployment"), ["error replicas-exceed-domains"]);
    assert_eq!(overlay("StatefulSet"), ["warning replicas-exceed-domains"]);
}
