//! Flux and Argo CD.

use crate::support::Repo;
use crate::support::manifests::*;

fn flux(name: &str, spec: &str) -> String {
    object(
        "kustomize.toolkit.fluxcd.io/v1",
        "Kustomization",
        name,
        &format!("spec:\n  sourceRef: {{kind: GitRepository, name: flux-system}}\n  {spec}"),
    )
}

#[test]
fn flux_sets_the_namespace_patches_and_substitutes() {
    let db =
        stateful_set("db", 1, &anti("db", HOST)).replace("replicas: 1", "replicas: ${COUNT:=1}");
    let apps = flux(
        "apps",
        "path: ./apps\n  targetNamespace: shop\n  postBuild:\n    substitute:\n      COUNT: '4'",
    );
    let repo = Repo::new(&[
        ("apps/db.yaml", &db),
        ("clusters/prod/apps.yaml", &apps),
        (
            "clusters/prod/self.yaml",
            &flux("flux-system", "path: ./clusters/prod"),
        ),
    ]);
    let report = repo.lint("--nodes 3");
    let finding = report.only("replicas-exceed-domains");
    assert!(
        finding["severity"] == "error"
            && finding["workload"]["namespace"] == "shop"
            && report.summary("workloads") == 1
    );
    assert_eq!(
        repo.line(&finding["related"][0]),
        "clusters/prod/apps.yaml: COUNT: '4'"
    );

    repo.write(
        "clusters/prod/apps.yaml",
        apps + "  patches: [{target: {name: db}, patch: '[{op: remove, path: /spec/template/spec/affinity}]'}]",
    );
    assert!(repo.lint("--nodes 3").all().is_empty());
}

#[test]
fn an_application_s_target_is_a_root_even_if_it_is_a_base() {
    let application = object(
        "argoproj.io/v1alpha1",
        "Application",
        "db",
        "spec: {source: {path: base}, destination: {namespace: data}}",
    );
    let repo = Repo::new(&[
        ("base/kustomization.yaml", "resources: [db.yaml]"),
        ("base/db.yaml", &stateful_set("db", 5, &anti("db", HOST))),
        (
            "dev/kustomization.yaml",
            "resources: [../base]\nreplicas: [{name: db, count: 1}]",
        ),
        ("argo/db.yaml", &application),
    ]);
    assert_eq!(
        repo.lint("--nodes 3").only("replicas-exceed-domains")["workload"]["namespace"],
        "data"
    );
}

#[test]
fn a_cluster_s_paths_cover_what_its_flux_objects_deploy() {
    let repo = Repo::new(&[
        (
            ".afflint.yaml",
            "clusters: [{nodes: 3, paths: [clusters/dev]}, {nodes: 9, paths: [clusters/prod]}]",
        ),
        ("apps/db.yaml", &stateful_set("db", 5, &anti("db", HOST))),
        ("clusters/dev/apps.yaml", &flux("apps", "path: ./apps")),
        ("clusters/prod/apps.yaml", &flux("apps", "path: ./apps")),
    ]);
    assert_eq!(
        repo.lint("").only("replicas-exceed-domains")["cluster"],
        "--nodes 3"
    );
}

#[test]
fn a_remote_chart_is_checked_as_values_only() {
    let spec = "spec:\n  chart: {spec: {chart: redis, sourceRef: {kind: HelmRepository}}}\n  values:\n    master:\n      nodeSelector: {gpu: true}";
    let report = Repo::new(&[(
        "redis.yaml",
        &object("helm.toolkit.fluxcd.io/v2", "HelmRelease", "redis", spec),
    )])
    .lint("");
    assert!(report.all() == ["warning wrong-type"] && report.summary("values_only") == 1);
}

#[test]
fn what_goes_to_different_clusters_does_not_conflict() {
    let argo = |name: &str| {
        object(
            "argoproj.io/v1alpha1",
            "Application",
            name,
            &format!(
                "spec: {{source: {{path: apps}}, destination: {{name: {name}, namespace: {name}}}}}"
            ),
        )
    };
    let with_flux = |name: &str| flux("apps", &format!("path: ./apps\n  targetNamespace: {name}"));
    for [eu, us] in [["eu", "us"].map(argo), ["eu", "us"].map(with_flux)] {
        let repo = Repo::new(&[
            ("apps/db.yaml", &stateful_set("db", 3, &host_port(80))),
            ("clusters/eu.yaml", &eu),
            ("clusters/us.yaml", &us),
        ]);
        let report = repo.lint("--nodes 3");
        assert!(report.failing().is_empty() && report.summary("workloads") == 2);
    }
}
