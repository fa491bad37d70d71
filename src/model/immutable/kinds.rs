//! Which checks an update of each kind gets.

use std::collections::BTreeSet;

use super::refusals::{Refusals, RefusedUpdate};
use super::workloads::NEW_WORKLOAD;
use crate::model::difference::Field;
use crate::model::object_id::api_group;
use crate::yaml::Node;

const NEW_CLASS: &str =
    "give the class a new name, or delete it before applying; what already uses it stays as it is";
const NEW_DEVICES: &str = "give it a new name, in the pods too, or delete it before applying";
const NO_SURGE: &str = "a server-side apply keeps the defaulted `rollingUpdate`, which `Recreate` forbids: set `maxSurge: 0` and `maxUnavailable: 100%` there instead";
const HOLD_ALL: &str = "a server-side apply keeps the defaulted `rollingUpdate`, which `OnDelete` forbids: set a `partition` as high as `replicas` instead";
const DELETE_FIRST: &str = "delete it before applying, as `kubectl replace --force` does";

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

impl Refusals {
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

fn strings(list: Option<&Node>) -> BTreeSet<&str> {
    let items = list.map_or(&[][..], Node::items);
    items.iter().filter_map(Node::as_str).collect()
}
