use crate::support::manifests::*;
use crate::support::{Output, Repo};

fn one_of_each() -> Repo {
    Repo::new(&[
        ("error.yaml", &deployment("a", 1, MISTAKE)),
        (
            "warning.yaml",
            &deployment("b", 1, "nodeSelector: {beta.kubernetes.io/os: linux}"),
        ),
        ("note.yaml", &deployment("c", 3, &anti("c", HOST))),
    ])
}

#[test]
fn the_exit_code_follows_fail_on() {
    let repo = one_of_each();
    let cases = [
        ("error.yaml", 1),
        ("warning.yaml", 1),
        ("note.yaml", 0),
        ("warning.yaml --fail-on error", 0),
        ("note.yaml --fail-on note", 1),
        ("--fail-on never", 0),
    ];
    cases
        .into_iter()
        .for_each(|(arguments, code)| assert_eq!(repo.run(arguments).code, code, "{arguments}"));
}

#[test]
fn what_afflint_cannot_do_exits_2_with_nothing_on_standard_output() {
    for arguments in [
        "missing.yaml",
        "--format xml",
        "--zones 3",
        "--nodes 0",
        "--nodes 2 --zones 3",
        "--cluster missing.yaml",
        "--exclude [",
        "--unsafe-fixes",
        "--helm require",
        "explain nothing",
    ] {
        let output = one_of_each().run(arguments);
        assert!(
            output.code == 2 && output.stdout.is_empty() && !output.stderr.is_empty(),
            "{arguments}: {output:?}"
        );
    }
    assert!(
        one_of_each()
            .run("--select wrong-typ")
            .stderr
            .contains("did you mean `wrong-type`?")
    );
}

#[test]
fn select_ignore_and_exclude_narrow_the_run() {
    let repo = one_of_each();
    assert_eq!(
        repo.lint("--select wrong-type,deprecated-node-label --ignore wrong-type")
            .all(),
        ["warning deprecated-node-label"]
    );
    assert_eq!(
        repo.lint("--exclude error.* --exclude note.yaml").all(),
        ["warning deprecated-node-label"]
    );
}

#[test]
fn findings_go_to_standard_output_and_the_summary_to_standard_error() {
    let output = one_of_each().run("error.yaml --format short");
    assert_eq!(
        output.stdout,
        "error.yaml:20:14: error[wrong-type]: `gpu` needs a string here, and this is a boolean\n"
    );
    assert!(
        output
            .stderr
            .ends_with("judged 1 of 1 deployed unit (1 workload); 1 error, 0 warnings, 0 notes\n")
    );
    assert!(
        Repo::new(&[("a.yaml", "a: 1")])
            .run("")
            .succeeded()
            .stderr
            .contains("found no workloads")
    );
}

#[test]
fn a_note_is_one_line_unless_verbose() {
    let repo = one_of_each();
    assert_eq!(repo.run("note.yaml").stdout.trim().lines().count(), 1);
    assert!(
        repo.run("note.yaml --verbose")
            .stdout
            .contains("help: check it with `--nodes N`")
    );
}

#[test]
fn a_dash_is_standard_input_and_helm_s_source_comments_name_the_file() {
    let repo = Repo::new(&[]);
    let path = |input: String| {
        Output::of(&mut repo.command("- --format json"), input.as_bytes()).json()["findings"][0]["path"].clone()
    };
    assert_eq!(path(deployment("web", 1, MISTAKE)), "<stdin>");
    assert_eq!(
        path(
            deployment("web", 1, MISTAKE)
                .replace("---\n", "---\n# Source: api/templates/web.yaml\n")
        ),
        "api/templates/web.yaml"
    );
}

#[test]
fn completions_know_the_flags() {
    for shell in ["bash", "zsh", "fish", "powershell"] {
        assert!(
            Repo::new(&[])
                .run(&format!("completions {shell}"))
                .succeeded()
                .stdout
                .contains("write-baseline")
        );
    }
}
