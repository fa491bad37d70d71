//! What Flux, Argo CD or kustomize would refuse is not passed as judged.

use crate::support::Repo;
use crate::support::gitops::*;
use crate::support::manifests::*;

#[test]
fn a_kustomization_that_kustomize_fails_on_is_an_error_since_the_base() {
    for (broken, words) in [
        ("resources: [web.yaml, twin.yaml]", "is defined at"),
        (
            "resources: [web.yaml]\nreplicas: [{name: wbe, count: 2}]",
            "names no workload",
        ),
        (
            "resources: [web.yaml]\nreplica: [{name: web, count: 2}]",
            "`replica`",
        ),
    ] {
        let web = deployment("web", 1, "");
        let repo = Repo::new(&[
            ("kustomization.yaml", "resources: [web.yaml]"),
            ("web.yaml", &web),
            ("twin.yaml", &web),
        ])
        .with_programs();
        repo.git("init");
        repo.commit();
        repo.write("kustomization.yaml", broken);
        let report = repo.lint("--since HEAD");
        let message = report.only("unreadable")["message"].to_string();
        assert!(message.contains(words), "{message}");
    }
}

#[test]
fn flux_fails_on_a_file_without_objects() {
    let repo = Repo::new(&[
        ("cluster/apps.yaml", &flux("apps", "./apps", "")),
        ("apps/web.yaml", &deployment("web", 1, "")),
        ("apps/empty.yaml", "# nothing\n"),
    ]);
    assert_eq!(repo.unit("Kustomization/apps")["status"], "judged");
    repo.write("apps/settings.yaml", "colour: blue");
    repo.assert_gap("Kustomization/apps", "partly", "apps/settings.yaml");
}

#[test]
fn a_wrong_type_in_a_declaration_is_an_error() {
    let wrong = [
        application("web", "apps", "directory: {recurse: 'true'}"),
        flux("web", "./apps", "patches: {patch: x}"),
        helm_release("web", "valuesFrom: {kind: Secret, name: values}"),
    ];
    for declaration in wrong {
        let repo = Repo::new(&[
            ("cluster/web.yaml", &declaration),
            ("apps/web.yaml", &deployment("web", 1, "")),
        ]);
        assert_eq!(
            repo.lint("").only("wrong-type")["severity"],
            "error",
            "{declaration}"
        );
    }
}

#[test]
fn slips_in_the_type_or_the_count_are_errors() {
    let web = deployment("web", 1, "");
    for slip in [
        web.replace("kind: Deployment\n", ""),
        web.replace("replicas:", "replica:"),
        object(
            "policy/v1",
            "PoddisruptionBudget",
            "web",
            "spec: {minAvailable: 1}",
        ),
        application("web", "apps", "").replace("kind: Application", "kind: application"),
        helm_release("web", "").replace("fluxcd.io", "flux.io"),
    ] {
        let repo = Repo::new(&[("slip.yaml", &slip)]);
        assert_eq!(
            repo.lint("").only("not-a-workload")["severity"],
            "error",
            "{slip}"
        );
    }
}

fn set_of(generator: &str) -> Repo {
    let spec = format!(
        "spec:\n  generators: [{generator}]\n  template:\n    metadata: {{name: web}}\n    spec: {{source: {{repoURL: '{URL}', path: apps}}}}"
    );
    let set = object("argoproj.io/v1alpha1", "ApplicationSet", "all", &spec);
    Repo::new(&[
        ("argo/set.yaml", &set),
        ("apps/web.yaml", &deployment("web", 1, "")),
    ])
    .with_remote(URL)
}

#[test]
fn a_set_that_makes_namesakes_or_nothing_says_so() {
    set_of("{list: {elements: [{a: b}, {a: c}]}}").assert_gap(
        "ApplicationSet/all",
        "partly",
        "two Applications named web",
    );
    let generator = format!("{{git: {{repoURL: '{URL}', directories: [{{path: 'app/*'}}]}}}}");
    set_of(&generator).assert_gap("ApplicationSet/all", "unseen", "make no Application");
}

#[test]
fn deployers_that_are_not_followed_are_listed() {
    let chart = object(
        "helm.cattle.io/v1",
        "HelmChart",
        "web",
        "spec: {chart: web}",
    );
    Repo::new(&[("web.yaml", &chart)]).assert_gap("HelmChart/web", "unseen", "does not render");
}

#[test]
fn a_named_file_must_parse() {
    let repo = Repo::new(&[("notes.yaml", "a: [")]);
    assert!(repo.lint("").findings().is_empty());
    assert_eq!(
        repo.lint("notes.yaml").only("unreadable")["severity"],
        "error"
    );
}

#[test]
fn paths_of_a_cluster_that_match_nothing_fail_strict() {
    let config = "version: 1\nclusters: [{nodes: 3, paths: ['production/**']}]";
    let repo = Repo::new(&[
        (".afflint.yaml", config),
        ("prod/web.yaml", &deployment("web", 1, "")),
    ]);
    let output = repo.run("--strict");
    assert_eq!(output.code, 1);
    assert!((output.stdout + &output.stderr).contains("match no unit"));
}

#[test]
fn a_part_of_a_repository_is_judged_as_the_rest_deploys_it() {
    let patch = "patches: [{target: {name: web}, patch: '[{\"op\": \"replace\", \"path\": \"/spec/replicas\", \"value\": 2}]'}]";
    let repo = Repo::new(&[
        ("cluster/apps.yaml", &flux("apps", "./apps", patch)),
        ("apps/web/web.yaml", &deployment("web", 9, &host_port(80))),
        (
            "apps/other/other.yaml",
            &deployment("other", 9, &host_port(81)),
        ),
    ])
    .with_remote(URL);
    for part in ["apps/web", "apps/web/web.yaml"] {
        let report = repo.lint(&format!("{part} --nodes 3"));
        assert_eq!(report.failing(), Vec::<String>::new(), "{part}");
        assert_eq!(report.summary("workloads"), 1);
    }
    assert_eq!(repo.lint("apps/other --nodes 3").failing().len(), 1);
}
