//! The fields that the API server does not let an update change, kind by kind.
//!
//! `tests/fixtures/updates.yaml` has the cases, and a live test holds each of them to a real API server.

use std::collections::BTreeSet;

use super::assumption::Assumption;
use super::difference::{Difference, Field};
use super::object_id::api_group;
use super::quantity;
use crate::text::Span;
use crate::yaml::Node;

const NEW_WORKLOAD: &str = "keep the old selector, or give the workload a new name, or delete it before applying, which stops its pods";
const ORPHAN_PODS: &str = "run `kubectl delete statefulset --cascade=orphan` on it before applying, which keeps its pods running";
const ORPHAN_CLAIMS: &str = "run `kubectl delete statefulset --cascade=orphan` on it before applying; its pods keep running, and the claims that exist stay as they are";
const NEW_JOB: &str = "give the Job a new name, or delete it before applying";
const NEW_POD: &str = "delete the Pod before applying, or let a Deployment manage it";
const NEW_CLAIM: &str = "make a claim with a new name, and copy the data to it";
const NEW_VOLUME: &str = "make a PersistentVolume with a new name, or set this one's reclaim policy to Retain and delete it before applying";
const NEW_CLASS: &str =
    "give the class a new name, or delete it before applying; what already uses it stays as it is";
const NEW_DEVICES: &str = "give it a new name, in the pods too, or delete it before applying";
const NO_SURGE: &str = "a server-side apply keeps the defaulted `rollingUpdate`, which `Recreate` forbids: set `maxSurge: 0` and `maxUnavailable: 100%` there instead";
const HOLD_ALL: &str = "a server-side apply keeps the defaulted `rollingUpdate`, which `OnDelete` forbids: set a `partition` as high as `replicas` instead";
const DELETE_FIRST: &str = "delete it before applying, as `kubectl replace --force` does";

/// What a suspended Job may change in its template.
const SCHEDULING_DIRECTIVES: [&str; 6] = [
    "annotations",
    "labels",
    "nodeAffinity",
    "nodeSelector",
    "schedulingGates",
    "tolerations",
];
/// Admission and the scheduler add to these fields of a Pod, so the stored Pod may have what a manifest adds.
const FILLED_IN_FOR_PODS: [&str; 10] = [
    "imagePullSecrets",
    "nodeName",
    "nodeSelector",
    "overhead",
    "preemptionPolicy",
    "priority",
    "priorityClassName",
    "resources",
    "volumeMounts",
    "volumes",
];
const VOLUME_SOURCES: [&str; 12] = [
    "awsElasticBlockStore",
    "azureDisk",
    "azureFile",
    "cephfs",
    "csi",
    "fc",
    "gcePersistentDisk",
    "hostPath",
    "iscsi",
    "local",
    "nfs",
    "rbd",
];

/// A change to a field that cannot be changed in place.
#[derive(Clone, Debug)]
pub struct RefusedUpdate {
    /// The field that is fixed, such as `spec.selector`.
    pub field: String,
    /// In the new revision: the line that was changed or added, or the nearest key if something was removed.
    pub span: Span,
    /// The old value at that place, if there was one and it is short.
    pub was: Option<String>,
    /// What to do, as one sentence of help.
    pub way_out: &'static str,
    /// The API server surely refuses it, if the old object still exists and `rests_on` holds. A Job or a Pod may be gone.
    pub is_certain: bool,
    /// What it supposes of the old object's status, which no manifest shows.
    pub rests_on: Option<Assumption>,
}

/// Why `after` cannot be applied over `before`, two revisions of one whole object. A certain reason comes first.
pub fn refused_update(before: &Node, after: &Node) -> Option<RefusedUpdate> {
    let kind = after.str_at(&["kind"])?;
    if before.str_at(&["kind"]) != Some(kind) || api_group(before) != api_group(after) {
        return None;
    }
    let object = Field::whole(before, after);
    let spec = object.get("spec");
    let mut refusals = Refusals::default();
    match (api_group(after), kind) {
        ("apps", "Deployment" | "ReplicaSet" | "DaemonSet") => {
            refusals.selector(&spec, NEW_WORKLOAD);
        }
        ("apps", "StatefulSet") => refusals.stateful_set(&spec),
        ("batch", "Job") => refusals.job(&object),
        ("", "Pod") => refusals.pod(&spec),
        ("", "PersistentVolumeClaim") => refusals.claim(&spec),
        ("", "PersistentVolume") => refusals.volume(&spec),
        ("", "ResourceQuota") => refusals.quota(&spec),
        ("storage.k8s.io", "CSIDriver") => refusals.csi_driver(&spec),
        ("storage.k8s.io", "StorageClass") => {
            refusals.fixed(&object, &["provisioner", "parameters"], NEW_CLASS);
            refusals.fixed(&object, &["reclaimPolicy", "volumeBindingMode"], NEW_CLASS);
        }
        ("scheduling.k8s.io", "PriorityClass") => {
            refusals.fixed(&object, &["value", "preemptionPolicy"], NEW_CLASS);
        }
        ("resource.k8s.io", "ResourceClaim" | "ResourceClaimTemplate") => refusals.devices(&spec),
        ("node.k8s.io", "RuntimeClass") => refusals.fixed(&object, &["handler"], NEW_CLASS),
        _ => {}
    }
    refusals.surest
}

/// What only a server-side apply refuses. It removes no `rollingUpdate` that was all defaults, and other types allow none.
pub fn refused_on_server(before: &Node, after: &Node) -> Option<RefusedUpdate> {
    let (key, other_type, way_out) = match (api_group(after), after.str_at(&["kind"])?) {
        ("apps", "Deployment") => ("strategy", "Recreate", NO_SURGE),
        // A StatefulSet gets that default only if it gives no type.
        ("apps", "StatefulSet") if before.at(&["spec", "updateStrategy", "type"]).is_none() => {
            ("updateStrategy", "OnDelete", HOLD_ALL)
        }
        _ => return None,
    };
    let is_other = |object: &Node| object.str_at(&["spec", key, "type"]) == Some(other_type);
    let owns_parameters = before.at(&["spec", key, "rollingUpdate"]).is_some();
    let kind = after.at(&["spec", key])?.entry("type")?;
    (is_other(after) && !is_other(before) && !owns_parameters).then(|| RefusedUpdate {
        field: format!("spec.{key}.type"),
        span: kind.span(),
        was: Some("RollingUpdate".to_owned()),
        way_out,
        is_certain: true,
        rests_on: None,
    })
}

/// Keeps the first certain refusal, or else the first of all.
#[derive(Default)]
struct Refusals {
    surest: Option<RefusedUpdate>,
}

impl Refusals {
    fn add(&mut self, field: &Field, difference: Difference, way_out: &'static str) {
        let is_surer = match &self.surest {
            Some(kept) => difference.is_certain && !kept.is_certain,
            None => true,
        };
        if is_surer {
            self.surest = Some(RefusedUpdate {
                field: field.path(),
                span: difference.span,
                was: difference.was,
                way_out,
                is_certain: difference.is_certain,
                rests_on: None,
            });
        }
    }

    /// Nothing may change below these keys of `parent`.
    fn fixed(&mut self, parent: &Field, keys: &[&str], way_out: &'static str) {
        for key in keys {
            let field = parent.get(key);
            for difference in field.differences() {
                self.add(&field, difference, way_out);
            }
        }
    }

    /// A Job's missing selector is generated, and another workload without one is not valid at all.
    fn selector(&mut self, spec: &Field, way_out: &'static str) {
        if spec.get("selector").is_in_both() {
            self.fixed(spec, &["selector"], way_out);
        }
    }

    fn stateful_set(&mut self, spec: &Field) {
        self.selector(spec, NEW_WORKLOAD);
        self.fixed(spec, &["volumeClaimTemplates"], ORPHAN_CLAIMS);
        self.fixed(spec, &["serviceName", "podManagementPolicy"], ORPHAN_PODS);
    }

    fn job(&mut self, object: &Field) {
        let spec = object.get("spec");
        self.selector(&spec, NEW_JOB);
        self.job_template(&spec, object.before.is_some_and(may_be_suspended));
        self.completions(&spec);
        let policies = [
            "completionMode",
            "podFailurePolicy",
            "backoffLimitPerIndex",
            "successPolicy",
            "managedBy",
        ];
        self.fixed(&spec, &policies, NEW_JOB);
    }

    fn job_template(&mut self, spec: &Field, is_suspended: bool) {
        let template = spec.get("template");
        for mut difference in template.differences() {
            if is_suspended && difference.is_below_any(&SCHEDULING_DIRECTIVES) {
                continue;
            }
            // Its resources may change too with `MutablePodResourcesForSuspendedJobs`, which is on by default from 1.36.
            if is_suspended && difference.is_below_any(&["resources"]) {
                difference.is_certain = false;
            }
            self.add(&template, difference, NEW_JOB);
        }
    }

    fn completions(&mut self, spec: &Field) {
        let (completions, parallelism) = (spec.get("completions"), spec.get("parallelism"));
        let mode = spec.get("completionMode");
        if completions.has_placeholder() || parallelism.has_placeholder() || mode.has_placeholder()
        {
            return;
        }
        // A Job that sets neither number is stored with one completion.
        let old = match (completions.before, parallelism.before) {
            (None, None) => Some(1),
            (written, _) => written.and_then(Node::as_int),
        };
        let new = completions.after.and_then(Node::as_int);
        let is_never_written = completions.before.is_none() && completions.after.is_none();
        if is_never_written || old == new {
            return;
        }
        // An indexed Job may change both numbers together.
        let is_indexed = mode.after.and_then(Node::as_str) == Some("Indexed");
        if is_indexed && new == parallelism.after.map_or(Some(1), Node::as_int) {
            return;
        }
        // Whether a removed number is defaulted again depends on how the tool patches.
        let difference = completions.as_difference(new.is_some());
        self.add(&completions, difference, NEW_JOB);
    }

    fn pod(&mut self, spec: &Field) {
        let gates = spec.get("schedulingGates").before;
        let is_gated = gates.is_some_and(|gates| !gates.is_list() || !gates.items().is_empty());
        for key in spec.child_keys() {
            // These may change in one direction, and admission adds tolerations of its own.
            if ["activeDeadlineSeconds", "schedulingGates", "tolerations"].contains(&key) {
                continue;
            }
            let field = spec.get(key);
            // A negative grace period may become 1.
            let is_negative = field
                .before
                .and_then(Node::as_int)
                .is_some_and(|old| old < 0);
            if key == "terminationGracePeriodSeconds" && is_negative {
                continue;
            }
            for mut difference in field.differences() {
                if difference.is_below_any(&["image"]) && key != "volumes" {
                    continue;
                }
                // A gated Pod may narrow its choice of nodes.
                if is_gated && difference.is_below_any(&["nodeSelector", "nodeAffinity"]) {
                    continue;
                }
                if !difference.is_replacement && difference.is_below_any(&FILLED_IN_FOR_PODS) {
                    difference.is_certain = false;
                }
                self.add(&field, difference, NEW_POD);
            }
        }
    }

    fn claim(&mut self, spec: &Field) {
        self.fixed(spec, &["accessModes", "volumeMode", "selector"], NEW_CLAIM);
        // The cluster fills these in, and the new revision may only write down what it chose.
        for key in ["storageClassName", "volumeName"] {
            let field = spec.get(key);
            let old = field.before.and_then(Node::as_str);
            let was_chosen = old.is_some_and(|old| !old.is_empty() || key == "storageClassName");
            for mut difference in field.differences() {
                difference.is_certain &= was_chosen;
                self.add(&field, difference, NEW_CLAIM);
            }
        }
        self.claim_size(&spec.get("resources").get("requests").get("storage"));
    }

    /// No volume shrinks. But from 1.32 a request may be lowered while it stays above what the volume has, so that a
    /// failed expansion can be tried again with less (`RecoverVolumeExpansionFailure`).
    fn claim_size(&mut self, size: &Field) {
        let old = size.before.and_then(quantity::read);
        if let (Some(old), Some(new)) = (old, size.after.and_then(quantity::read))
            && new < old
        {
            self.add(size, size.as_difference(true), NEW_CLAIM);
        }
        if let Some(kept) = &mut self.surest
            && kept.field == size.path()
        {
            kept.rests_on = Some(Assumption::NoFailedExpansion);
        }
    }

    fn volume(&mut self, spec: &Field) {
        for key in VOLUME_SOURCES {
            let source = spec.get(key);
            for difference in source.differences() {
                // This one may be added later, so that an old volume can be expanded.
                if difference.is_replacement
                    || !difference.is_below_any(&["controllerExpandSecretRef"])
                {
                    self.add(&source, difference, NEW_VOLUME);
                }
            }
        }
        self.fixed(spec, &["volumeMode"], NEW_VOLUME);

        // An affinity may be added, and its beta labels may be replaced by their successors.
        // `MutablePVNodeAffinity` allows any change from 1.35, but is alpha and off by default.
        let affinity = spec.get("nodeAffinity");
        let Some(old) = affinity.before.filter(|old| old.get("required").is_some()) else {
            return;
        };
        let has_beta_label = old.has_string(&|text| text.contains("beta.kubernetes.io/"));
        for mut difference in affinity.differences() {
            difference.is_certain &= !has_beta_label;
            self.add(&affinity, difference, NEW_VOLUME);
        }
    }

    /// Scopes are the one list that is compared as a set.
    fn quota(&mut self, spec: &Field) {
        let scopes = spec.get("scopes");
        if strings(scopes.before) != strings(scopes.after) {
            self.fixed(spec, &["scopes"], DELETE_FIRST);
        }
    }

    /// A request is for exactly one device by default.
    fn devices(&mut self, spec: &Field) {
        let requests = |side: Option<&Node>| {
            let devices = side?.at(&["spec", "devices"]).or(side?.get("devices"))?;
            let mut written = devices.to_json();
            for request in written["requests"].as_array_mut()? {
                let own = if request["exactly"].is_object() {
                    &mut request["exactly"]
                } else {
                    request
                };
                own.as_object_mut()?
                    .retain(|_, value| *value != 1 && *value != "ExactCount");
            }
            Some(written)
        };
        if requests(spec.before) != requests(spec.after) {
            self.fixed(spec, &["spec", "devices"], NEW_DEVICES);
        }
    }

    fn csi_driver(&mut self, spec: &Field) {
        self.fixed(spec, &["attachRequired"], DELETE_FIRST);
        let modes = spec.get("volumeLifecycleModes");
        let is_default = |side| strings(side).iter().all(|mode| *mode == "Persistent");
        if !(is_default(modes.before) && is_default(modes.after)) {
            self.fixed(spec, &["volumeLifecycleModes"], DELETE_FIRST);
        }
    }
}

/// Kueue suspends the Jobs of its queues as they are created.
fn may_be_suspended(job: &Node) -> bool {
    let suspend = job.at(&["spec", "suspend"]);
    let queue = job.at(&["metadata", "labels", "kueue.x-k8s.io/queue-name"]);
    queue.is_some() || suspend.is_some_and(|flag| flag.is_true() || flag.is_placeholder())
}

fn strings(list: Option<&Node>) -> BTreeSet<&str> {
    let items = list.map_or(&[][..], Node::items);
    items.iter().filter_map(Node::as_str).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::File;
    use crate::yaml::first_document;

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
}
