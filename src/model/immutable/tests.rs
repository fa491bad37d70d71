use super::{RefusedUpdate, refused_update};
use crate::model::Assumption;
use crate::text::File;
use crate::yaml::{Node, first_document};

fn parse(text: &str) -> Node {
    first_document(&File::rendered("test.yaml", text)).unwrap()
}

/// `HERE` in `object` becomes first `from` and then `to`.
fn refusal(object: &str, from: &str, to: &str) -> Option<RefusedUpdate> {
    let [before, after] = [from, to].map(|text| parse(&object.replace("HERE", text)));
    refused_update(&before, &after)
}

#[test]
fn each_recorded_update_is_judged_as_its_row_says() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/updates.yaml");
    let table = parse(&std::fs::read_to_string(path).unwrap());
    assert!(!table.items().is_empty());
    let mut wrong = Vec::new();
    for group in table.items() {
        let object = group.str_at(&["object"]).unwrap();
        for row in group.items_at(&["rows"]) {
            let cells: Vec<&str> = row.strings_at(&[]).collect();
            let [from, to, server, expected] = cells[..] else {
                panic!("{} needs four cells", row.span);
            };
            let found = match refusal(object, from, to) {
                Some(refused) if refused.is_certain => refused.field,
                Some(refused) => format!("maybe {}", refused.field),
                None => "quiet".to_owned(),
            };
            let is_certain = found != "quiet" && !found.starts_with("maybe ");
            if found != expected || is_certain && server != "refuses" {
                wrong.push(format!("{}: {found}", row.span));
            }
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

const JOB: &str = "apiVersion: batch/v1
kind: Job
spec:
  template:
    spec:
      containers:
        - name: main
          command: [sh, -c, 'echo $HOME']
          HERE
";

#[test]
fn the_span_is_the_smallest_place_that_changed() {
    let cases = [
        ("image: a", "image: b", "image: b", Some("a")),
        ("args: [a, c]", "args: [a, b, c]", "b", None),
        ("args: [a, b]", "args: [a]", "args: [a]", None),
        ("", "resources: {limits: {cpu: 1}}", "cpu: 1", None),
        ("workingDir: tmp", "", "name: main", None),
    ];
    for (from, to, place, was) in cases {
        let refused = refusal(JOB, from, to).unwrap();
        assert_eq!((refused.span.text(), refused.was.as_deref()), (place, was));
    }
    let long = format!("image: {}", "a".repeat(200));
    assert_eq!(refusal(JOB, &long, "image: b").unwrap().was, None);
}

#[test]
fn a_placeholder_or_a_wrong_type_on_either_side_proves_nothing() {
    let deployment = "{apiVersion: apps/v1, kind: Deployment, spec: HERE}";
    let plain = "{selector: {matchLabels: {app: web}}}";
    let cases = [
        (JOB, "image: a", "image: '${IMAGE}'"),
        (JOB, "args: [a]", "args: [a, '${MORE}']"),
        (JOB, "args: [a]", "args: '${ARGS}'"),
        (JOB, "args: [a]", "args: {a: b}"),
        (deployment, plain, "{selector: {matchLabels: {'$K': web}}}"),
        (deployment, plain, "{selector: '${SELECTOR}'}"),
        (deployment, plain, "'${SPEC}'"),
        (deployment, plain, "[]"),
    ];
    for (object, one, other) in cases {
        assert!(refusal(object, one, other).is_none(), "{other}");
        assert!(refusal(object, other, one).is_none(), "{other}");
    }
}

#[test]
fn a_smaller_claim_is_refused_unless_its_expansion_failed() {
    let claim = "{apiVersion: v1, kind: PersistentVolumeClaim, spec: {resources: {requests: {storage: HERE}}";
    let smaller = refusal(claim, "2Gi}}", "1Gi}}").unwrap();
    assert_eq!(smaller.rests_on, Some(Assumption::NoFailedExpansion));
    let also_block = refusal(claim, "2Gi}}", "1Gi}}, volumeMode: Block").unwrap();
    assert!(also_block.is_certain && also_block.rests_on.is_none());
}

#[test]
fn a_pod_may_mend_a_negative_grace_period() {
    let pod = "{apiVersion: v1, kind: Pod, spec: {terminationGracePeriodSeconds: HERE}}";
    assert!(refusal(pod, "-1", "1").is_none());
    assert!(refusal(pod, "5", "1").is_some());
}

#[test]
fn a_custom_resource_of_the_same_kind_is_not_judged() {
    let custom = JOB.replace("batch/v1", "batch.volcano.sh/v1alpha1");
    assert!(refusal(&custom, "image: a", "image: b").is_none());
}
