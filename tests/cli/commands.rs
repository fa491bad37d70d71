//! `render` and `--run-commands`.

use crate::support::Repo;
use crate::support::manifests::*;

fn rendering(script: &str) -> Repo {
    Repo::new(&[
        (
            ".afflint.yaml",
            "render: [{name: live, folder: live, command: [sh, render.sh]}]",
        ),
        ("live/render.sh", script),
        ("live/jsonnetfile.json", "{}"),
        ("live/web.txt", &deployment("web", 5, &host_port(80))),
    ])
    .with_programs()
}

#[test]
fn nothing_runs_without_the_flag() {
    let repo = rendering("touch ran; cat web.txt");
    assert_eq!(repo.coverage(), ["live: Render/live unseen"]);
    assert_eq!(repo.unit("Render/live")["remedy"], "--run-commands");
    assert!(!repo.root.join("live/ran").exists());
    assert_eq!(repo.lint("--run-commands --nodes 3").failing().len(), 1);
    assert!(repo.root.join("live/ran").exists());
}

#[test]
fn a_baseline_holds_the_findings_of_a_command() {
    let repo = rendering("cat web.txt");
    repo.run("--run-commands --nodes 3 --write-baseline known.json")
        .succeeded();
    repo.run("--run-commands --nodes 3 --baseline known.json")
        .succeeded();
}

#[test]
fn a_command_that_breaks_is_an_error_since_the_base_and_its_words_are_not_shown() {
    for (script, words) in [
        ("echo hunter2 >&2; exit 3", "sh failed"),
        ("echo '[]'", "no manifests"),
    ] {
        let repo = rendering("cat web.txt");
        repo.commit();
        repo.write("live/render.sh", script);
        let output = repo.run("--run-commands --since HEAD");
        assert!(
            output.code == 1
                && output.stdout.contains(words)
                && !format!("{output:?}").contains("hunter2"),
            "{output:?}"
        );
    }
}

#[test]
fn objects_inside_lists_and_maps_are_read() {
    let pod = r#"{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "nested"}, "spec": {"containers": [{"image": "a"}]}}"#;
    let repo = rendering(&format!(
        "cat web.txt; echo ---; echo '{{\"all\": [{pod}]}}'"
    ));
    assert_eq!(repo.lint("--run-commands").summary("workloads"), 2);
}

#[test]
fn a_script_of_the_repository_runs_at_the_base_too() {
    let repo = rendering("#!/bin/sh\ncat web.txt");
    std::fs::set_permissions(
        repo.root.join("live/render.sh"),
        std::os::unix::fs::PermissionsExt::from_mode(0o755),
    )
    .unwrap();
    repo.write(
        ".afflint.yaml",
        "render: [{name: live, folder: live, command: [./render.sh]}]",
    );
    repo.commit();
    assert_eq!(
        repo.lint("--run-commands --nodes 3 --since HEAD")
            .summary("known"),
        1
    );
}

#[test]
fn a_command_is_a_list() {
    let output = Repo::new(&[(
        ".afflint.yaml",
        "render: [{name: live, command: helmfile template}]",
    )])
    .run("");
    assert!(
        output.code == 2 && output.stderr.contains("no shell reads it"),
        "{output:?}"
    );
}
