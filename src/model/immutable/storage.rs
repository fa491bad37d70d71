//! What is fixed in claims and volumes.

use super::refusals::Refusals;
use crate::model::assumption::Assumption;
use crate::model::difference::Field;
use crate::model::quantity;
use crate::yaml::Node;

const NEW_CLAIM: &str = "make a claim with a new name, and copy the data to it";
const NEW_VOLUME: &str = "make a PersistentVolume with a new name, or set this one's reclaim policy to Retain and delete it before applying";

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

impl Refusals {
    pub(super) fn claim(&mut self, spec: &Field) {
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

    pub(super) fn volume(&mut self, spec: &Field) {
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
}
