use std::path::Path;

use serde_json::{Value as Json, json};

use super::agreement::assert_readers_agree;
use super::*;
use crate::text::{File, Origin, Span};

fn read(bytes: &[u8]) -> Result<Vec<Json>, Error> {
    let file = File::decode("f".into(), bytes.to_vec(), Origin::StandardInput);
    let roots = documents(&file)
        .iter()
        .map(|document| Ok(document.parse()?.root.to_json()))
        .collect::<Result<Vec<_>, Error>>();
    Ok(roots?.into_iter().filter(|root| !root.is_null()).collect())
}

/// docs/limits.md lists these.
const DIFFERENT_FROM_KUBECTL: [&str; 2] = ["esc_slash.yaml", "flow_q.yaml"];

#[test]
fn hard_inputs_are_read_as_kubectl_reads_them() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/yaml-dialect");
    let text = std::fs::read(folder.join("kubectl.json")).unwrap();
    let mut reader = serde_json::Deserializer::from_slice(&text);
    reader.disable_recursion_limit();
    let recorded: Json = reader.into_iter().next().unwrap().unwrap();
    let mut different = Vec::new();
    for (name, theirs) in recorded.as_object().unwrap() {
        let ours = read(&std::fs::read(folder.join(name)).unwrap());
        if ours.as_ref().ok() != theirs["objects"].as_array() {
            println!("{name}: {ours:?}\n  kubectl: {theirs}");
            different.push(name.as_str());
        }
    }
    assert_eq!(recorded.as_object().unwrap().len(), 101);
    assert_eq!(different, DIFFERENT_FROM_KUBECTL);
}

#[test]
fn keys_and_values_know_their_place() {
    let file = File::rendered("f", "# é\na: 1\n---\nb:\n  - é: [x, 'y z']\n");
    let root = documents(&file)[1].parse().unwrap().root;
    let entry = &root.items_at(&["b"])[0].entries()[0];
    assert_eq!(entry.key.span.to_string(), "f:5:5");
    assert_eq!(entry.value.items()[1].span.text(), "'y z'");
    assert_eq!(entry.value.items()[1].span.to_string(), "f:5:12");
}

#[test]
fn unquoted_placeholders_keep_their_text() {
    let file = File::rendered("f", "a: {{ .Values.é }}-x\nb: [${B}, c]\n{{ more }}\n");
    let parsed = documents(&file)[0].parse_with_placeholders().unwrap();
    assert_eq!(
        parsed.tree.root.to_json(),
        json!({"a": "{{ .Values.é }}-x", "b": ["${B}", "c"]})
    );
    assert!(parsed.hides_fields);
}

#[test]
fn an_inline_patch_keeps_its_lines() {
    let root = first_document(&File::rendered(
        "f",
        "patch: |-\n  a: 1\n  ---\n  b: 2\nother: \"c: 3\"\n",
    ))
    .unwrap();
    let parts = embedded(root.get("patch").unwrap()).unwrap();
    assert_eq!(parts[1].get("b").unwrap().span.to_string(), "f:4:6");
    assert_eq!(
        embedded(root.get("other").unwrap()).unwrap()[0]
            .get("c")
            .unwrap()
            .span
            .to_string(),
        "f:5:8"
    );
}

fn random_value(rng: &mut fastrand::Rng, depth: u32) -> Json {
    const WORDS: [&str; 12] = [
        "a", "b c", "", "é🙂", "x: y", "- z", "#", "l1\nl2\n", " lead", "'\"", "true", "12",
    ];
    match rng.u32(..if depth == 0 { 4 } else { 7 }) {
        0 => json!(rng.i64(..)),
        1 => [json!(null), json!(true), json!(2.5)][rng.usize(..3)].clone(),
        2 | 3 => json!(WORDS[rng.usize(..WORDS.len())]),
        4 => (0..rng.u32(..4))
            .map(|_| random_value(rng, depth - 1))
            .collect(),
        _ => (0..rng.u32(..4))
            .map(|_| {
                (
                    WORDS[rng.usize(..WORDS.len())],
                    random_value(rng, depth - 1),
                )
            })
            .collect(),
    }
}

#[test]
fn the_tree_equals_serde_yamls() {
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..2000 {
        let value = json!({"root": random_value(&mut rng, 4)});
        let block = serde_yaml::to_string(&value).unwrap();
        let node = first_document(&File::rendered("f", block.clone())).unwrap();
        for text in [
            block,
            format!("{value:#}"),
            emit::flow(&node),
            emit::block(&node).join("\n"),
        ] {
            assert_eq!(
                serde_yaml::from_str::<Json>(&text).unwrap(),
                value,
                "{text}"
            );
            assert_eq!(
                read(text.as_bytes()).unwrap(),
                std::slice::from_ref(&value),
                "{text}"
            );
        }
    }
}

#[test]
fn the_block_style_is_read_as_libyaml_reads_it() {
    const PARTS: &[&str] = &[
        "b: 1",
        "- b: no",
        "c: # d",
        "'q': 'r'",
        "\"q\": \"r\\n\"",
        "a: 'b''c'",
        "a: b#c",
        "a: \"b\"#c",
        "a: {}",
        "- {} # c",
        "a: [ ]",
        "a: [1, 'b' , c-d]",
        "a: [b c]",
        "a: |-",
        "a: >",
        "- |",
        "-   a:  b  ",
        "a : b",
        "a: -",
        "a: - b",
        "<<: a",
        "null: a",
        "a: http://b:1",
        "--- a",
        "a: *b",
        "? a",
        "-a: -1",
        "a b: c d",
        "a: [b, \"c\"]",
        "- [b,]",
        "a:",
        "a: b",
        "- a",
        "- a:",
        "- a: b",
        "- - a",
        "-",
        "a: |",
        "- >-",
        "# c",
        "",
        "a",
        "a: b: c",
        "a: 'b",
        "a: \"b\"",
        "a: b #c",
        "a: []",
        "\ta: b",
        "a: --b",
        "a:b",
        "- ",
        "...: a",
        "a: \"b  ",
        "- \"b\\",
        "\\ c\\t\\\"\\\\ \\",
        "\\x41 \\' c\"",
        "c\" # d",
        "a: \"\\xe9\\u20AC\"",
        "a: \"\\x+1\"",
        "a: \"\\ud800\"",
        "c\": d",
        "c'' d'",
        "''",
        "[b] &c 'd  ",
        ": b",
        "a: {b: c, 'd': [1, {}], e f: -1 } # g",
        "- [a b,",
        "a: {b: [",
        "b, \"c\"]",
        "]}",
        "b: c}",
        "a: {b:c}",
        "a: {b: }",
        "a: {b}",
        "a: [b: c]",
        "a: [b:c, d?, -, e#f]",
        "a: {null: b}",
        "a: {{ b }}",
        "a: [b] c",
        "a: [,]",
        "a: &b",
        "- &b # c",
        "a: &b c",
        "- &b c: d",
        "a: &b [c]",
        "a: &b |",
        "a: &b &c d",
        "a: &b *b",
        "a: &b- c",
        "a: &b: c",
        "&b",
        "- *b",
        "*b",
        "a: *b c",
        "{}",
        "|",
        "'a'",
    ];
    let (mut rng, mut accepted) = (fastrand::Rng::with_seed(1), 0);
    for _ in 0..300_000 {
        let text: String = (0..rng.u32(1..6))
            .map(|_| {
                format!(
                    "{}{}\n",
                    " ".repeat([0, 0, 0, 1, 2, 2, 4][rng.usize(..7)]),
                    PARTS[rng.usize(..PARTS.len())]
                )
            })
            .collect();
        let top = ["top:\n", "", "x: &b y\ntop:\n"][rng.usize(..3)];
        let text = format!("{top}{}", &text[..text.len() - rng.usize(..2)]);
        accepted += usize::from(assert_readers_agree(&Span::whole(&File::rendered(
            "f", text,
        ))));
    }
    assert!(accepted > 10_000);
}

#[test]
fn anchors_and_values_of_several_lines_need_no_libyaml() {
    for text in [
        "a: b\n  c  \n  - d\ne: f",
        "- a: 'it''s \n\n    b\n    c' # d\n  e: f\n",
        "a:\n- \"b\\n\\\n  \\ c \\\"d\\\"\n  e\"",
        "a:\n  b\n  c\nd:\n  [e]\n",
        "a: &b\n  c: &d e\nf:\n- *b\n- &g\n  - *d\n",
        "a: [b,\n  {c: 'd', e: [ ]},\n ] # f\ng: h",
        "a: |\n  b\n \n    \n  c\n  \nd: e\n",
    ] {
        let document = Span::whole(&File::rendered("f", text));
        assert!(assert_readers_agree(&document), "{text}");
    }
}

#[test]
fn both_readers_agree_on_every_fixture() {
    let root = std::env::var_os("AFFLINT_FOLDER").unwrap_or(env!("CARGO_MANIFEST_DIR").into());
    let mut accepted = 0;
    for entry in ignore::Walk::new(root) {
        let path = entry.unwrap().into_path();
        if path
            .extension()
            .is_some_and(|extension| extension == "yaml")
            && path.is_file()
        {
            let file = File::decode(
                "f".into(),
                std::fs::read(path).unwrap(),
                Origin::StandardInput,
            );
            for document in documents(&file) {
                accepted += usize::from(assert_readers_agree(&document.span));
            }
        }
    }
    assert!(accepted > 100, "{accepted}");
}

#[test]
fn a_tag_before_a_comma_is_read_as_text() {
    let text = b"a: [b,!c, !_000, !<d,e>, !!str 1]\nf: 'hello!, ^ you'\ng: hey!, you # no!, really";
    let expected = json!({"a": ["b", "!c", "!_000", "!<d", "e>", "1"], "f": "hello!, ^ you", "g": "hey!, you"});
    assert_eq!(read(text).unwrap(), [expected]);
}
