//! What is fixed in workloads and Pods.

use super::refusals::Refusals;
use crate::model::difference::Field;
use crate::yaml::Node;

pub(super) const NEW_WORKLOAD: &str = "keep the old selector, or give the workload a new name, or delete it before applying, which stops its pods";
const ORPHAN_PODS: &str = "run `kubectl delete statefulset --cascade=orphan` on it before applying, which keeps its pods running";
const ORPHAN_CLAIMS: &str = "run `kubectl delete statefulset --cascade=orphan` on it before applying; its pods keep running, and the claims that exist stay as they are";
const NEW_JOB: &str = "give the Job a new name, or delete it before applying";
const NEW_POD: &str = "delete the Pod before applying, or let a Deployment manage it";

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

impl Refusals {
    /// A Job's missing selector is generated, and another workload without one is not valid at all.
    pub(super) fn selector(&mut self, spec: &Field, way_out: &'static str) {
        if spec.get("selector").is_in_both() {
            self.fixed(spec, &["selector"], way_out);
        }
    }

    pub(super) fn stateful_set(&mut self, spec: &Field) {
        self.selector(spec, NEW_WORKLOAD);
        self.fixed(spec, &["volumeClaimTemplates"], ORPHAN_CLAIMS);
        self.fixed(spec, &["serviceName", "podManagementPolicy"], ORPHAN_PODS);
    }

    pub(super) fn job(&mut self, object: &Field) {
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

    pub(super) fn pod(&mut self, spec: &Field) {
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
}

/// Kueue suspends the Jobs of its queues as they are created.
fn may_be_suspended(job: &Node) -> bool {
    let suspend = job.at(&["spec", "suspend"]);
    let queue = job.at(&["metadata", "labels", "kueue.x-k8s.io/queue-name"]);
    queue.is_some() || suspend.is_some_and(|flag| flag.is_true() || flag.is_placeholder())
}
