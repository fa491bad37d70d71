//! Which files are read, and as what.

use crate::support::manifests::*;
use crate::support::{Repo, check, text};

fn paths(repo: &Repo, arguments: &str) -> Vec<String> {
    repo.lint(arguments)
        .findings()
        .iter()
        .map(|one| text(&one["path"]).to_owned())
        .collect()
}

#[test]
fn the_walk_honours_gitignore_and_testdata_and_a_named_file_is_always_read() {
    let bad = deployment("web", 1, MISTAKE);
    let names = [
        ".hidden/a.yml",
        "B.YAML",
        "c.txt",
        "ignored/d.yaml",
        "testdata/e.yaml",
    ];
    let repo = Repo::new(&names.map(|name| (name, bad.as_str())));
    repo.write(".gitignore", "ignored/\n");
    assert_eq!(paths(&repo, ""), names[..2]);
    assert_eq!(repo.lint("").summary("skipped")[0]["path"], "testdata");
    assert_eq!(
        paths(&repo, "c.txt ignored/d.yaml testdata --exclude c.txt"),
        names[2..]
    );
}

#[test]
fn every_built_in_kind_is_a_workload_in_a_list_too() {
    let spec = "{containers: [{image: a}], nodeSelector: {gpu: true}}";
    let template = format!("template: {{metadata: {{labels: {{a: b}}}}, spec: {spec}}}");
    let mut items = vec![
        ("v1", "Pod", format!("spec: {spec}")),
        ("v1", "PodTemplate", template.clone()),
        (
            "batch/v1",
            "CronJob",
            format!("spec: {{jobTemplate: {{spec: {{{template}}}}}}}"),
        ),
    ];
    let kinds = [
        ("v1", "ReplicationController"),
        ("batch/v1", "Job"),
        ("apps/v1", "ReplicaSet"),
        ("apps/v1", "Deployment"),
        ("apps/v1", "StatefulSet"),
        ("extensions/v1beta1", "DaemonSet"),
    ];
    items.extend(kinds.map(|(api, kind)| (api, kind, format!("spec: {{{template}}}"))));
    let list: String = items
        .iter()
        .map(|(api, kind, rest)| {
            format!("- {{apiVersion: {api}, kind: {kind}, metadata: {{name: a}}, {rest}}}\n")
        })
        .collect();
    let report = check(&format!("apiVersion: v1\nkind: List\nitems:\n{list}"), "");
    assert_eq!(report.count("error wrong-type"), 9);
    assert_eq!(
        report.only("removed-api-version")["workload"]["kind"],
        "DaemonSet"
    );
}

#[test]
fn a_broken_document_costs_only_itself() {
    let report = check(
        &format!(
            "apiVersion: v1\nkind: Service\nmetadata: [\n{}",
            deployment("web", 1, MISTAKE)
        ),
        "",
    );
    assert_eq!(report.all(), ["error unreadable", "error wrong-type"]);
    assert_eq!(report.only("unreadable")["line"], 3);
}

#[test]
fn what_is_no_whole_manifest_is_never_misjudged() {
    let patch = object(
        "apps/v1",
        "Deployment",
        "web",
        &format!(
            "spec: {{template: {{spec: {{affinity: {{podAntiAffinity: {{{REQUIRED}: [{{}}]}}}}}}}}}}"
        ),
    );
    let template = deployment(
        "web",
        1,
        "{{- if .Values.gpu }}\nnodeSelector: {{ toYaml .Values.gpu }}\n{{- end }}",
    );
    let repo = Repo::new(&[
        ("patch.yaml", &patch),
        ("template.yaml", &template),
        ("other.yaml", "a: [b\n"),
        ("chart/Chart.yaml", "name: chart"),
        ("chart/templates/a.yaml", &template),
    ]);
    let report = repo.lint("");
    assert!(report.all().is_empty());
    let skipped: Vec<&str> = report
        .summary("skipped")
        .as_array()
        .unwrap()
        .iter()
        .map(|one| text(&one["path"]))
        .collect();
    assert_eq!(skipped, ["chart", "patch.yaml", "template.yaml"]);
    assert_eq!(
        report.summary("skipped")[0]["reason"],
        "helm is not installed"
    );
    assert_eq!(
        [
            repo.run("").code,
            repo.run("--strict").code,
            repo.run("patch.yaml chart --strict --helm off").code
        ],
        [0, 1, 0]
    );
}

/// The ways in which editors save one text.
pub fn savings(text: &str) -> Vec<Vec<u8>> {
    let text = format!("# café 日本語\n{text}");
    let utf16 = |to_bytes: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{text}")
            .replace('\n', "\r\n")
            .encode_utf16()
            .flat_map(to_bytes)
            .collect()
    };
    let variants = [
        text.replace('\n', "\r\n"),
        format!("\u{feff}{text}"),
        text.replace('\n', "  \n"),
        text.trim_end().to_owned(),
    ];
    variants
        .into_iter()
        .map(String::into_bytes)
        .chain([utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)])
        .collect()
}

#[test]
fn manifests_shapes_and_configuration_read_the_same_however_they_are_saved() {
    let files = [
        ("m.yaml", deployment("web", 4, &anti("web", HOST))),
        ("shape.yaml", "pools:\n  - nodes: 3\n".into()),
        (
            ".afflint.yaml",
            "clusters:\n  - file: shape.yaml\nignore:\n".into(),
        ),
    ];
    for index in 0..savings("").len() {
        let repo = Repo::new(&[]);
        files
            .iter()
            .for_each(|(name, text)| repo.write(name, &savings(text)[index]));
        assert_eq!(
            repo.lint("").only("replicas-exceed-domains")["line"],
            26,
            "{index}"
        );
    }
}

#[test]
fn ytt_is_a_template_and_an_openshift_template_holds_objects() {
    let ytt = check(
        &deployment("web", 1, &anti("web", "#@ data.values.key")),
        "",
    );
    assert!(ytt.all().is_empty() && ytt.summary("skipped")[0].is_object());
    let pod = "{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {containers: [{image: a}], nodeSelector: {kubernetes.io/arch: x86_64}}}";
    let report = check(
        &object(
            "template.openshift.io/v1",
            "Template",
            "a",
            &format!("objects: [{pod}]"),
        ),
        "",
    );
    assert_eq!(
        report.only("misspelt-node-label")["workload"]["kind"],
        "Pod"
    );
}
