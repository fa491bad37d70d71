//! Flux's Kustomization, field by field. What needs helm or flux itself is under `tests/tools`.

use crate::support::gitops::*;
use crate::support::manifests::*;
use crate::support::{Repo, text};

const UNIT: &str = "Kustomization/apps";
const FROM_VARS: &str = "postBuild: {substituteFrom: [{kind: ConfigMap, name: vars}]}";

/// Five replicas do not fit on three nodes.
fn db(replicas: &str) -> String {
    stateful_set("db", 1, &anti("db", HOST))
        .replace("replicas: 1", &format!("replicas: {replicas}"))
}

#[test]
fn edits_replace_the_kustomization_s_own_fields() {
    let repo = Repo::new(&[
        (
            "apps/kustomization.yaml",
            "resources: [db.yaml]\nnamespace: own\nnamePrefix: own-\nnameSuffix: -own",
        ),
        ("apps/db.yaml", &db("1")),
        (
            "big/kustomization.yaml",
            "kind: Component\nreplicas: [{name: db, count: 7}]",
        ),
        (
            "cluster/apps.yaml",
            &flux(
                "apps",
                "./apps",
                "targetNamespace: shop, namePrefix: eu-, components: [../big, ../gone], ignoreMissingComponents: true",
            ),
        ),
    ]);
    assert_eq!(repo.workloads(UNIT), ["shop/eu-db-own=7"]);
    assert_eq!(repo.unit(UNIT)["status"], "judged");
}

#[test]
fn a_folder_without_a_kustomization_gives_its_yaml_files_and_its_bases() {
    let repo = Repo::new(&[
        ("apps/a.yml", &deployment("a", 1, "")),
        ("apps/deep/b.yaml", &deployment("b", 1, "")),
        ("apps/base/kustomization.yaml", "resources: [c.yaml]"),
        ("apps/base/c.yaml", &deployment("c", 1, "")),
        ("apps/base/unlisted.yaml", &deployment("unlisted", 1, "")),
        ("apps/old/d.yaml", &deployment("d", 1, "")),
        ("apps/e.yaml", &deployment("e", 1, "")),
        (".sourceignore", "old/"),
        ("cluster/apps.yaml", &flux("apps", "./apps", "")),
        (
            "cluster/git.yaml",
            &object(
                "source.toolkit.fluxcd.io/v1",
                "GitRepository",
                "flux-system",
                "spec: {ignore: /apps/e.yaml}",
            ),
        ),
    ]);
    assert_eq!(repo.workloads(UNIT), ["/a=1", "/c=1", "/b=1"]);
}

#[test]
fn substitute_from_finds_a_config_map_wherever_the_environment_deploys_it() {
    let vars = config_map("vars", "COUNT: '5'");
    let settings = flux("settings", "./settings", "");
    let layouts: [&[(&str, &str)]; 4] = [
        &[("cluster/vars.yaml", &vars)],
        &[("apps/vars.yaml", &vars)],
        &[
            ("cluster/settings.yaml", &settings),
            ("settings/vars.yaml", &vars),
            ("other/vars.yaml", &config_map("vars", "COUNT: '1'")),
        ],
        &[
            ("cluster/settings.yaml", &settings),
            (
                "settings/kustomization.yaml",
                "configMapGenerator: [{name: vars, envs: [vars.env]}]",
            ),
            ("settings/vars.env", "# sizes\nCOUNT=5"),
        ],
    ];
    for layout in layouts {
        let repo = Repo::new(layout);
        repo.write("apps/db.yaml", db("${COUNT:=1}"));
        repo.write("cluster/apps.yaml", flux("apps", "./apps", FROM_VARS));
        let report = repo.lint("--nodes 3");
        let finding = report.only("replicas-exceed-domains");
        assert!(
            finding["severity"] == "error" && repo.line(&finding["related"][0]).contains("COUNT"),
            "{finding}"
        );
    }
}

#[test]
fn a_variable_that_only_the_cluster_has_is_unknown_and_named() {
    let secret = object("v1", "Secret", "hidden", "stringData: {PASSWORD: hunter2}");
    let from_both = FROM_VARS.replace("}]", "}, {kind: Secret, name: hidden}]");
    let repo = Repo::new(&[
        ("apps/db.yaml", &db("${COUNT:=5}")),
        ("cluster/apps.yaml", &flux("apps", "./apps", &from_both)),
    ]);
    repo.assert_gap(UNIT, "partly", "COUNT");
    assert!(repo.lint("--nodes 3").failing().is_empty());

    repo.write("cluster/vars.yaml", config_map("vars", "COUNT: '5'"));
    let report = repo.lint("--nodes 3");
    let finding = report.only("replicas-exceed-domains");
    assert!(
        finding["severity"] == "warning"
            && finding["details"].to_string().contains("Secret hidden")
    );

    repo.write("cluster/secret.yaml", secret);
    assert_eq!(
        repo.lint("--nodes 3").failing(),
        ["error replicas-exceed-domains"]
    );
    repo.write(
        "apps/db.yaml",
        deployment("web", 1, "nodeSelector: {'not valid': '${PASSWORD}'}"),
    );
    assert!(
        !format!("{:?}", repo.run("--verbose --list")).contains("hunter2")
            && !repo.run("").stdout.contains("hunter2")
    );
}

#[test]
fn no_fix_edits_a_substituted_value() {
    let repo = Repo::new(&[
        (
            "apps/web.yaml",
            &deployment(
                "web",
                1,
                "nodeSelector:\n  gpu: ${GPU}\n  kubernetes.io/arch: ${ARCH}",
            ),
        ),
        (
            "cluster/apps.yaml",
            &flux(
                "apps",
                "./apps",
                "postBuild: {substitute: {GPU: 'true', ARCH: x86_64}}",
            ),
        ),
    ]);
    let report = repo.lint("");
    assert_eq!(report.failing().len(), 2);
    assert!(text(&report.only("wrong-type")["help"]).contains("${quote}"));
    assert_eq!(repo.run("--diff --unsafe-fixes").stdout, "");
}

#[test]
fn a_source_decides_whose_path_it_is() {
    let source = |spec: &str| {
        object(
            "source.toolkit.fluxcd.io/v1",
            "GitRepository",
            "flux-system",
            &format!("spec: {{{spec}}}"),
        )
    };
    let own = format!("url: '{URL}'");
    let cases = [
        (format!("{own}, ref: {{tag: v1}}"), "partly", "`v1`"),
        (
            format!("{own}, include: [{{repository: {{name: other}}}}]"),
            "partly",
            "`include`",
        ),
        (
            "url: 'ssh://git@example.org/other/thing'".to_owned(),
            "unseen",
            "example.org",
        ),
    ];
    for (spec, status, words) in cases {
        let repo = Repo::new(&[
            ("apps/db.yaml", &db("5")),
            (
                "cluster/apps.yaml",
                &(flux("apps", "./apps", "") + &source(&spec)),
            ),
        ])
        .with_remote(URL);
        repo.write(
            "elsewhere/own.yaml",
            source(&own).replace("flux-system", "own"),
        );
        repo.assert_gap(UNIT, status, words);
    }
}

#[test]
fn an_artifact_generator_that_moves_one_folder_is_followed() {
    let spec = "spec:\n  sources: [{alias: all, kind: GitRepository, name: flux-system}]\n  artifacts:\n    \
                - {name: apps, copy: [{from: '@all/deploy/prod/**', to: '@artifact/prod/'}]}";
    let generator = object(
        "source.extensions.fluxcd.io/v1beta1",
        "ArtifactGenerator",
        "all",
        spec,
    );
    let apps = flux("apps", "./prod", "").replace(
        "GitRepository, name: flux-system",
        "ExternalArtifact, name: apps",
    );
    let repo = Repo::new(&[
        ("deploy/prod/db.yaml", &db("2")),
        ("cluster/apps.yaml", &(apps.clone() + &generator)),
    ]);
    assert_eq!(repo.workloads(UNIT), ["/db=2"]);
    repo.write(
        "cluster/apps.yaml",
        apps + &generator.replace("@artifact/prod/", "@artifact/other/"),
    );
    repo.assert_gap(UNIT, "unseen", "ExternalArtifact");
}

#[test]
fn an_unknown_field_is_named_and_weakens_findings() {
    let repo = Repo::new(&[
        ("apps/db.yaml", &db("5")),
        (
            "cluster/apps.yaml",
            &flux("apps", "./apps", "scaleDown: true"),
        ),
    ]);
    repo.assert_gap(UNIT, "partly", "`scaleDown`");
    assert_eq!(
        repo.lint("--nodes 3").failing(),
        ["warning replicas-exceed-domains"]
    );
}

#[test]
fn values_from_a_config_map_are_checked_on_their_own_lines() {
    let release = helm_release(
        "db",
        "chartRef: {kind: OCIRepository, name: db}, valuesFrom: [{kind: ConfigMap, name: values}]",
    );
    let repo = Repo::new(&[
        (
            "db/kustomization.yaml",
            "resources: [release.yaml]\nconfigMapGenerator: [{name: values, files: [values.yaml=helm/own.yaml]}]",
        ),
        ("db/release.yaml", &release),
        (
            "db/helm/own.yaml",
            "primary:\n  nodeSelector:\n    gpu: true\n",
        ),
    ]);
    assert_eq!(
        repo.line(repo.lint("").only("wrong-type")),
        "db/helm/own.yaml: gpu: true"
    );
}
