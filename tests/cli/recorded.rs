//! Replays what a real control plane did.

use std::collections::BTreeSet;
use std::fs;

use serde_json::Value;

use crate::support::cases::{Agreement, Case, FAILURES, recordings, tally};
use crate::support::{Repo, files, lint, project, text};

fn hold_to_the_targets(results: &[(String, Agreement)]) {
    println!("{}", tally(results));
    let count = |wanted: Agreement| {
        results
            .iter()
            .filter(|(verdict, one)| *one == wanted && verdict != "rejected")
            .count()
    };
    let failing = count(Agreement::Proved) + count(Agreement::Warned) + count(Agreement::Missed);
    assert_eq!(count(Agreement::FalseError), 0);
    assert!(
        results
            .iter()
            .all(|(verdict, one)| verdict != "rejected" || *one == Agreement::Proved)
    );
    assert!(
        count(Agreement::Missed) * 100 <= failing * 3
            && count(Agreement::Proved) * 100 >= failing * 70
    );
    assert!(
        count(Agreement::Noise) * 100 <= (count(Agreement::Noise) + count(Agreement::Quiet)) * 6
    );
}

#[test]
fn designed_and_generated_cases_agree_with_kubernetes() {
    let mut results = Vec::new();
    for truth in files(&project().join("tests/fixtures/truth"))
        .iter()
        .filter(|file| file.ends_with("truth.json"))
    {
        let (folder, recorded) = (
            truth.parent().unwrap(),
            serde_json::from_slice::<Value>(&fs::read(truth).unwrap()).unwrap(),
        );
        // A copy, since each run would otherwise look for deployers in all of this repository.
        let repo = Repo::copy_of(folder);
        for (name, verdicts) in recorded
            .as_object()
            .unwrap()
            .iter()
            .filter(|(name, _)| *name != "kubernetes")
        {
            let struck = |failure: &&str| {
                verdicts
                    .as_object()
                    .unwrap()
                    .values()
                    .any(|one| one["verdict"] == *failure)
            };
            let verdict = FAILURES.into_iter().find(struck).unwrap_or("ok");
            let agreement = Agreement::of(
                &repo.lint(&format!("{name} --cluster nodes.yaml")),
                &repo.lint(name),
                verdict,
            );
            assert!(
                agreement > Agreement::Missed,
                "{}/{name}: {verdict}, {agreement:?}",
                folder.display()
            );
            results.push((verdict.to_owned(), agreement));
        }
    }
    hold_to_the_targets(&results);
}

#[test]
fn the_harness_s_recordings_agree_with_kubernetes() {
    let mut results = Vec::new();
    for line in files(&recordings()).iter().flat_map(|file| {
        fs::read_to_string(file)
            .unwrap()
            .lines()
            .map(str::to_owned)
            .collect::<Vec<_>>()
    }) {
        let recorded: Value = serde_json::from_str(&line).unwrap();
        let case = Case {
            name: text(&recorded["name"]).into(),
            nodes: recorded["nodes"].as_array().unwrap().clone(),
            manifests: text(&recorded["manifests"]).into(),
        };
        let agreement = case.agreement(text(&recorded["verdict"]));
        assert_ne!(agreement, Agreement::FalseError, "{}", case.name);
        results.push((text(&recorded["verdict"]).to_owned(), agreement));
    }
    hold_to_the_targets(&results);
}

#[test]
fn each_reported_mistake_raises_a_rule_that_its_fix_does_not() {
    let reports: Vec<_> = fs::read_dir(project().join("tests/fixtures/truth/reports"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    assert_eq!(reports.len(), 30);
    for folder in reports {
        let rules = |name: &str| {
            lint(&folder, &format!("{name} --cluster nodes.yaml"))
                .findings()
                .iter()
                .map(|one| text(&one["rule"]).to_owned())
                .collect::<BTreeSet<_>>()
        };
        assert!(
            !rules("manifests.yaml").is_subset(&rules("fixed.yaml")),
            "{}",
            folder.display()
        );
    }
}
