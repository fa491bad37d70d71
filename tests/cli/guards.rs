//! What a repository cannot make afflint or its helpers do.

use std::fs;
use std::os::unix::fs::symlink;

use crate::support::manifests::*;
use crate::support::{Repo, text};

const NEEDS_KUSTOMIZE: &str = "replacements: [{targets: [{fieldPaths: [spec.replicas]}]}]";

/// With a kustomize that records all that it is given.
fn with_spy(files: &[(&str, &str)]) -> (Repo, impl Fn() -> String + use<>) {
    let mut repo = Repo::new(files);
    let record = repo.outside.path().join("given");
    repo.install(
        "kustomize",
        &format!("find . -type f -exec cat {{}} + >> {}", record.display()),
    );
    (repo, move || {
        fs::read_to_string(&record).unwrap_or_default()
    })
}

#[test]
fn kustomize_is_given_no_address_and_no_outside_path_however_a_key_is_spelt() {
    for field in [
        "Resources: ['https://example.com/a']",
        "RESOURCES: [../outside.yaml]",
        "re\u{17f}ources: ['https://example.com/a']",
        "resources: ['git@example.com:a/b']",
        "patches: [{Path: 'https://example.com/a'}]",
        "patches: [{patch: '[]', pAth: ../outside.yaml}]",
        "configMapGenerator: [{name: a, Envs: ['https://example.com/a']}]",
        "OpenAPI: {Path: ../outside.yaml}",
        "transformers: ['{apiVersion: builtin, kind: PatchTransformer, metadata: {name: a}, PATH: ../outside.yaml}']",
        "transformers: ['{apiVersion: builtin, kind: ReplacementTransformer, metadata: {name: a}, replacements: [{Path: \"https://example.com\"}]}']",
        "HelmCharts: [{repo: 'https://example.com'}]",
    ] {
        let (repo, given) = with_spy(&[
            ("kustomization.yaml", &format!("{field}\n{NEEDS_KUSTOMIZE}")),
            ("../outside.yaml", "outside"),
        ]);
        assert_eq!(repo.run("--strict").code, 1, "{field}");
        assert_eq!(given(), "", "{field}");
    }
}

#[test]
fn kustomize_gets_a_copy_with_only_the_known_fields() {
    let plugin = "{apiVersion: builtin, kind: LabelTransformer, metadata: {name: a, annotations: {run: example.com}}, url: example.com}";
    let (repo, given) = with_spy(&[
        (
            "kustomization.yaml",
            &format!(
                "Resources: [web.yaml]\nvalidators: ['{{kind: example.com}}']\ntransformers: ['{plugin}']"
            ),
        ),
        ("web.yaml", &deployment("web", 1, "")),
        ("unused.txt", "example.com"),
    ]);
    repo.run("").succeeded();
    let given = given();
    assert!(
        given.contains("LabelTransformer")
            && given.contains("kind: Deployment")
            && !given.contains("example.com"),
        "{given}"
    );
}

#[test]
fn a_key_in_another_case_is_applied_as_kustomize_applies_it() {
    let repo = Repo::new(&[
        (
            "kustomization.yaml",
            "Resources: [db.yaml]\nREPLICAS: [{Name: db, Count: 5}]",
        ),
        ("db.yaml", &stateful_set("db", 1, &anti("db", HOST))),
    ]);
    assert_eq!(
        repo.lint("--nodes 3").failing(),
        ["error replicas-exceed-domains"]
    );
}

#[test]
fn nothing_is_written_through_a_link_that_leaves_the_repository() {
    let repo = Repo::new(&[
        ("m.yaml", &deployment("web", 1, MISTAKE)),
        ("../kept", "kept"),
        ("inside.json", ""),
    ]);
    for (target, link) in [
        ("../kept", "a.json"),
        ("../new", "b.json"),
        ("..", "up"),
        (".git/config", "c.json"),
        ("inside.json", "fine.json"),
    ] {
        symlink(target, repo.root.join(link)).unwrap();
    }
    for path in ["a.json", "b.json", "up/new", "c.json"] {
        for flag in ["--write-baseline ", "--report json="] {
            assert_eq!(repo.run(&format!("{flag}{path}")).code, 2, "{flag}{path}");
        }
    }
    assert!(repo.read("../kept") == "kept" && !repo.root.join("../new").exists());
    repo.run("--write-baseline fine.json").succeeded();
    repo.run("--write-baseline ../asked-for.json").succeeded();
    assert!(repo.read("inside.json").contains("wrong-type"));
}

#[test]
fn a_linked_gitignore_is_not_obeyed() {
    let repo = Repo::new(&[
        ("k8s/m.yaml", &deployment("web", 1, MISTAKE)),
        ("../all", "*"),
    ]);
    symlink("../all", repo.root.join(".gitignore")).unwrap();
    for path in [".", "k8s"] {
        assert_eq!(repo.lint(path).failing(), ["error wrong-type"]);
    }
}

#[test]
fn a_crash_of_helm_or_junk_from_it_is_a_gap_and_is_not_remembered() {
    let rendered =
        deployment("web", 1, MISTAKE).replace("---\n", "---\n# Source: chart/templates/m.yaml\n");
    for failure in [
        "echo 'panic: runtime error: oops' >&2; exit 2",
        "kill -9 $$",
        "echo 'Error: no space left on device' >&2; exit 1",
        "echo junk",
    ] {
        let mut repo = Repo::new(&[("chart/Chart.yaml", "name: chart")]);
        let version = "[ $1 = version ] && echo v3.18.0 && exit";
        repo.install("helm", &format!("{version}\n{failure}"));
        assert!(
            text(&repo.lint("").summary("skipped")[0]["reason"]).starts_with("helm "),
            "{failure}"
        );
        repo.install("helm", &format!("{version}\ncat <<END\n{rendered}END"));
        assert_eq!(repo.lint("").failing(), ["error wrong-type"], "{failure}");
    }
}
