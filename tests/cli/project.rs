//! The project's own layout and documents.

use std::fs;

use crate::support::cases::rule_folders;
use crate::support::{Output, afflint, files, project};

fn read(name: &str) -> String {
    fs::read_to_string(project().join(name)).unwrap()
}

/// A `console` block is a command and what it prints.
#[test]
fn the_documents_show_real_output() {
    let mut checked = 0;
    for page in files(&project().join("docs"))
        .into_iter()
        .chain([project().join("README.md")])
    {
        for block in fs::read_to_string(&page)
            .unwrap()
            .split("```console\n$ afflint ")
            .skip(1)
        {
            let (arguments, shown) = block.split_once("```").unwrap().0.split_once('\n').unwrap();
            let output = Output::of(&mut afflint(project(), arguments), b"");
            assert_eq!(output.stdout + &output.stderr, shown, "{}", page.display());
            checked += 1;
        }
    }
    assert!(checked >= 2);
}

#[test]
fn the_list_of_rules_links_every_page() {
    let list = read("docs/rules.md");
    for folder in rule_folders() {
        let id = folder.file_name().unwrap().to_str().unwrap();
        let page = read(&format!("rules/{id}/README.md"));
        assert!(
            list.contains(&format!(
                "| [{id}](../rules/{id}/README.md) | {} |",
                page.lines().nth(2).unwrap()
            )),
            "{id}"
        );
    }
}
