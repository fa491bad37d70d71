//! Claims that outlive their pods stay in a quota. No manifest shows them after the change, so only the change can tell.

use super::ledger::{Ledger, Refusal, Share};
use super::usage::charge_for_claim;
use crate::analysis::controllers::{Revision, stateful_set};
use crate::analysis::revisions::Revisions;
use crate::model::{Assumption, ObjectId, Support};
use crate::plugins::framework::Member;
use crate::snapshot::storage::Lifetime;
use crate::snapshot::{WorkloadId, namespace_or_default};

/// `ledger` has the workloads as the change leaves them.
pub fn refusals(revisions: &Revisions, ledger: &Ledger) -> Vec<(WorkloadId, Refusal)> {
    if matches!(&ledger.quota.object.support, Support::Quota(quota) if !quota.scopes.is_empty()) {
        return Vec::new();
    }
    let revision = |member: Member| Revision {
        pod: &revisions.snapshot[member.id],
        replicas: member.count,
    };
    let (mut retained, mut left_behind, mut claimants) = (0u64, Vec::new(), Vec::new());
    for pair in &revisions.pairs {
        if pair.action.is_none() || pair.is_refused {
            continue;
        }
        let (before, after) = (pair.before.map(revision), pair.after.map(revision));
        let is_own = |share: &&Share| Some(share.id) == pair.after.map(|after| after.id);
        if let Some((after, share)) = after.zip(ledger.shares.iter().find(is_own))
            && makes_claims(share, before, after)
        {
            claimants.push(share);
        }
        if let Some(before) = before {
            let amount = retained_by(ledger, before, after);
            retained = retained.saturating_add(amount);
            left_behind.extend((amount > 0).then(|| before.pod.workload.id.clone()));
        }
    }
    left_behind.dedup();

    let needed = ledger.used(false).saturating_add(retained);
    if retained == 0 || needed <= ledger.hard.value {
        return Vec::new();
    }
    let mut assumptions = Vec::from_iter((claimants.len() > 1).then_some(Assumption::LikelyOrder));
    let may_fit = ledger.used(true).saturating_add(retained) <= ledger.hard.value;
    if may_fit {
        let mut doubts = ledger.shares.iter().flat_map(|share| &share.doubts);
        assumptions.extend(doubts.next().cloned());
    }
    let mut refusals = Vec::new();
    for share in claimants {
        let refusal = Refusal {
            quota: ledger.quota.clone(),
            key: ledger.key.clone(),
            hard: ledger.hard.clone(),
            needed,
            each: share.each.max(share.applied),
            span: share.span.clone(),
            is_passing: false,
            fits_with_one_unavailable: false,
            left_behind: left_behind.clone(),
            assumptions: [&assumptions[..], &share.doubts].concat(),
        };
        refusals.push((share.id, refusal));
    }
    refusals
}

/// Whether the change gives a workload a claim that counts, from a template or by name.
fn makes_claims(share: &Share, before: Option<Revision>, after: Revision) -> bool {
    let had = |claim: &ObjectId| {
        let mut volumes = before.iter().flat_map(|old| &old.pod.volumes);
        volumes.any(|volume| volume.shared_claim() == Some(claim))
    };
    let mut named = after
        .pod
        .volumes
        .iter()
        .filter_map(|volume| volume.shared_claim());
    share.each > 0 && stateful_set::new_claims(before, after) > 0
        || share.applied > 0 && named.any(|claim| !had(claim))
}

/// What the claims of the pods that a StatefulSet loses still take of the quota.
fn retained_by(ledger: &Ledger, before: Revision, after: Option<Revision>) -> u64 {
    if namespace_or_default(&before.pod.workload.id)
        != namespace_or_default(&ledger.quota.object.id)
    {
        return 0;
    }
    let mut retained = 0u64;
    for volume in &before.pod.volumes {
        let (Lifetime::PerOrdinal, Some(claim)) = (&volume.lifetime, &volume.claim) else {
            continue;
        };
        let (each, _) = charge_for_claim(claim, volume.class.as_ref(), ledger.key);
        // The ledger has those that the cluster file lists.
        let listed: Vec<u32> = volume
            .existing
            .iter()
            .map(|(ordinal, _)| *ordinal)
            .collect();
        let count = stateful_set::retained_claims(before, after, &listed);
        retained = retained.saturating_add(each.saturating_mul(count.into()));
    }
    retained
}
