//! The ways in which users get afflint: the pre-commit hooks, a git URL and the packaged crate.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::manifests::*;
use crate::support::{BINARY, Output, Repo, project};

/// The project's files as they are now, committed to a repository of their own.
pub fn snapshot() -> Repo {
    let listed = Output::of(
        Command::new("git").current_dir(project()).args([
            "ls-files",
            "--cached",
            "--others",
            "--exclude-standard",
        ]),
        b"",
    )
    .succeeded();
    let repo = Repo::new(&[]);
    for name in listed
        .stdout
        .lines()
        .filter(|name| project().join(name).is_file())
    {
        repo.write(name, fs::read(project().join(name)).unwrap());
    }
    repo.commit();
    repo
}

/// Shared by these tests, and without optimisation, so that each of their builds takes seconds.
pub fn quick_build(command: &mut Command) -> &mut Command {
    command
        .env("CARGO_TARGET_DIR", build_folder())
        .env("CARGO_PROFILE_RELEASE_OPT_LEVEL", "0")
}

fn build_folder() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("installation")
}

#[test]
fn the_hooks_stop_a_mistake_fix_it_and_run_on_a_deletion() {
    let (source, repo) = (
        snapshot(),
        Repo::new(&[
            ("web.yaml", &deployment("web", 1, &near("cache", HOST))),
            ("cache.yaml", &deployment("cache", 1, "")),
        ]),
    );
    repo.commit();
    let hook = |id: &str| {
        let path = format!(
            "{}:{}",
            Path::new(BINARY).parent().unwrap().display(),
            std::env::var("PATH").unwrap()
        );
        let mut command = Command::new("pre-commit");
        quick_build(&mut command)
            .current_dir(&repo.root)
            .env("PRE_COMMIT_HOME", repo.outside.path().join("home"))
            .arg("try-repo")
            .arg(&source.root)
            .arg(id);
        Output::of(
            if id == "afflint-system" {
                command.env("PATH", path)
            } else {
                &mut command
            },
            b"",
        )
    };
    hook("afflint-system").succeeded();

    repo.write("cache.yaml", deployment("cache", 1, MISTAKE));
    repo.git("add -A").succeeded();
    let stopped = hook("afflint");
    assert!(
        stopped.code == 1 && stopped.stdout.contains("error[wrong-type]"),
        "{stopped:?}"
    );
    let fixed = hook("afflint-fix");
    assert!(
        fixed.stdout.contains("files were modified")
            && repo.read("cache.yaml").contains("gpu: \"true\""),
        "{fixed:?}"
    );

    repo.commit();
    repo.git("rm -q cache.yaml").succeeded();
    assert!(
        hook("afflint-system")
            .stdout
            .contains("affinity-target-missing")
    );
}

#[test]
fn it_installs_from_a_git_url_and_from_its_package_and_runs_anywhere() {
    let source = snapshot();
    let cargo = |arguments: &str| {
        Output::of(
            quick_build(&mut Command::new(env!("CARGO")))
                .current_dir(&source.root)
                .args(arguments.split(' ')),
            b"",
        )
        .succeeded()
    };
    cargo("package --no-verify --locked");
    let name = format!("afflint-{}", env!("CARGO_PKG_VERSION"));
    Output::of(
        Command::new("tar")
            .current_dir(&source.outside)
            .arg("-xmzf")
            .arg(build_folder().join(format!("package/{name}.crate"))),
        b"",
    )
    .succeeded();
    for (index, origin) in [
        format!("--git file://{} afflint", source.root.display()),
        format!("--path ../{name}"),
    ]
    .iter()
    .enumerate()
    {
        cargo(&format!(
            "install --locked --root ../installed-{index} {origin}"
        ));
    }
    fs::remove_dir_all(&source.root).unwrap();
    fs::remove_dir_all(source.outside.path().join(name)).unwrap();
    for index in 0..2 {
        let run = |arguments: &[&str], input: &str| {
            Output::of(
                Command::new(
                    source
                        .outside
                        .path()
                        .join(format!("installed-{index}/bin/afflint")),
                )
                .current_dir(&source.outside)
                .args(arguments),
                input.as_bytes(),
            )
        };
        assert!(
            run(&["explain", "wrong-type"], "")
                .succeeded()
                .stdout
                .contains("## Why")
        );
        assert_eq!(run(&["-"], &deployment("web", 1, MISTAKE)).code, 1);
    }
}
