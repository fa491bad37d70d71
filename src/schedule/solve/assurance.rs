//! Lower bounds by counting: when every order of scheduling succeeds, so that no search is needed.
//!
//! A pod is stuck only if every node is spoilt for it, and each other pod can spoil only so many.

use super::bounds::{self, sum};
use crate::schedule::problem::{Class, Domain, Problem};

/// `lost` more nodes may be spoilt by pods outside the problem.
pub fn is_safe(problem: &Problem, lost: u64) -> bool {
    let load = load(problem);
    let order = bounds::starting_order(problem);
    order.len() == problem.first_groups().len()
        && order
            .into_iter()
            .all(|group| is_group_safe(problem, group, &load, lost))
}

/// By resource, what all pods but DaemonSets' request at the peak of a rollout.
fn load(problem: &Problem) -> Vec<u64> {
    let of = |resource: usize| {
        sum(problem.groups.iter().enumerate().map(|(index, group)| {
            problem
                .peak_of(index)
                .saturating_mul(group.requests[resource])
        }))
    };
    (0..problem.resources.len()).map(of).collect()
}

/// How many nodes `load` can fill so far that a pod of `group` no longer fits. `reserved` is taken off every node first.
pub fn nodes_filled(problem: &Problem, group: usize, load: &[u64], reserved: &[u64]) -> u64 {
    let requests = &problem.groups[group].requests;
    let mut least = vec![u64::MAX; requests.len()];
    for class in problem
        .classes
        .iter()
        .filter(|class| class.traits.admits[group])
    {
        let room = bounds::room_left(problem, class, group);
        if problem.groups[group].fitting(room.iter().copied()) > 0 {
            least
                .iter_mut()
                .zip(room)
                .for_each(|(least, room)| *least = room.min(*least));
        }
    }
    let filled = |resource: usize| match least[resource].checked_sub(
        requests[resource].saturating_add(reserved.get(resource).copied().unwrap_or(0)),
    ) {
        _ if requests[resource] == 0 || least[resource] == u64::MAX => 0,
        Some(slack) => load[resource] / (slack + 1),
        None => u64::MAX,
    };
    sum((0..requests.len()).map(filled))
}

fn is_group_safe(problem: &Problem, group: usize, load: &[u64], lost: u64) -> bool {
    let ours = &problem.groups[group];
    let roll = problem.roll.filter(|roll| roll.old == group);
    let kin: Vec<usize> = std::iter::once(group)
        .chain(roll.map(|roll| roll.new))
        .collect();
    let is_per_node = |key: usize| {
        problem
            .classes
            .iter()
            .all(|class| matches!(class.traits.domains[key], Domain::Own | Domain::None))
    };
    let filled = nodes_filled(problem, group, load, &[]);
    let rivals = || {
        ours.conflicts
            .iter()
            .filter(|conflict| !kin.contains(&conflict.group))
    };
    if ours.is_daemon {
        let has_no_pods = !problem
            .classes
            .iter()
            .any(|class| class.traits.wants[group]);
        let is_plain = ours.affinity.is_none()
            && ours
                .conflicts
                .iter()
                .all(|conflict| conflict.group == group && is_per_node(conflict.key));
        return has_no_pods
            || is_plain
                && filled.saturating_add(lost) == 0
                && roll.is_none()
                && !bounds::is_impossible(problem);
    }
    if rivals().any(|rival| !is_per_node(rival.key)) {
        return false;
    }
    // DaemonSets' nodes are left out by `per_node`.
    let rival_pods = rivals()
        .map(|rival| &problem.groups[rival.group])
        .filter(|rival| !rival.is_daemon)
        .map(|rival| u64::from(rival.count));
    let mut lost = lost.saturating_add(sum(rival_pods));
    let exclusive = bounds::exclusive_keys(problem, &[group]);
    let spreads: Vec<_> = problem.spreads_of(group).collect();
    if spreads.iter().any(|(_, rule)| {
        !rule.counted.contains(&group) || rule.counted.iter().any(|other| !kin.contains(other))
    }) {
        return false;
    }
    let mut needed = u64::from(ours.count);
    if let Some(roll) = roll {
        let repels_old_only = ours
            .conflicts
            .iter()
            .any(|conflict| conflict.group == roll.new && !exclusive.contains(&conflict.key));
        let is_per_revision = exclusive.iter().any(|&key| !ours.repels(roll.new, key))
            || spreads.iter().any(|(_, rule)| rule.counted.len() == 1);
        let shares_domains = ours
            .conflicts
            .iter()
            .any(|conflict| conflict.group == roll.new && !is_per_node(conflict.key));
        if repels_old_only || is_per_revision && shares_domains {
            return false;
        }
        match is_per_revision {
            true if ours
                .conflicts
                .iter()
                .any(|conflict| conflict.group == roll.new) =>
            {
                lost = lost.saturating_add(needed)
            }
            true => {}
            false => needed += u64::from(roll.update.spare_places(ours.count)),
        }
        if is_per_revision && filled > 0 {
            return assured(
                problem,
                group,
                &exclusive,
                lost.saturating_add(filled),
                false,
            ) >= needed;
        }
    }
    let is_alone = problem.first_groups().len() == 1 && lost == 0;
    assured(
        problem,
        group,
        &exclusive,
        lost.saturating_add(filled),
        false,
    ) >= needed
        || is_alone && assured(problem, group, &exclusive, 0, true) >= needed
}

/// A number of pods below which one more always finds a node. Unless `counts_room`, `lost` covers all full nodes.
fn assured(
    problem: &Problem,
    group: usize,
    exclusive: &[usize],
    lost: u64,
    counts_room: bool,
) -> u64 {
    let is_wide = |key: usize| {
        problem
            .classes
            .iter()
            .any(|class| matches!(class.traits.domains[key], Domain::Shared(_) | Domain::Fresh))
    };
    let (wide_spreads, node_spreads): (Vec<_>, Vec<_>) = problem
        .spreads_of(group)
        .partition(|(_, rule)| is_wide(rule.key));
    let wide_keys: Vec<usize> = exclusive
        .iter()
        .copied()
        .filter(|&key| is_wide(key))
        .collect();
    let affinity = problem.groups[group]
        .affinity
        .as_ref()
        .filter(|affinity| !affinity.keys.is_empty());
    let mut holds = bounds::per_node(problem, group, exclusive);
    if !counts_room {
        let is_alone = |class: &Class| {
            exclusive
                .iter()
                .any(|&key| class.traits.domains[key] != Domain::None)
        };
        holds
            .iter_mut()
            .zip(&problem.classes)
            .filter(|(holds, class)| **holds > 0 && !is_alone(class))
            .for_each(|(holds, _)| *holds = u64::MAX);
    }
    if let ([], [(at, _)], [], None) = (
        &wide_spreads[..],
        &node_spreads[..],
        &wide_keys[..],
        affinity,
    ) {
        return bounds::within_skew(problem, *at, &as_smallest(&holds, lost), false, lost);
    }
    // An empty node always meets a spread over nodes.
    holds
        .iter_mut()
        .filter(|_| !node_spreads.is_empty())
        .for_each(|holds| *holds = (*holds).min(1));
    let holds = as_smallest(&holds, lost);
    let within = |is_inside: &dyn Fn(&Class) -> bool| {
        let mut usable: Vec<(&Class, u64)> =
            problem.classes.iter().zip(holds.iter().copied()).collect();
        usable.retain(|(class, holds)| *holds > 0 && is_inside(class));
        usable.dedup_by_key(|(class, _)| class.quota);
        match usable
            .iter()
            .map(|(_, holds)| *holds)
            .min()
            .filter(|_| lost > 0)
        {
            Some(least) => sum(usable.iter().map(|(class, _)| class.count))
                .saturating_sub(lost)
                .saturating_mul(least),
            None => sum(usable
                .iter()
                .map(|(class, holds)| class.count.saturating_mul(*holds))),
        }
    };
    let everywhere = within(&|_| true);
    match (&wide_spreads[..], &wide_keys[..], affinity) {
        ([], [], None) => everywhere,
        ([(at, rule)], keys, None) if keys.iter().all(|&key| key == rule.key) => {
            bounds::within_skew(problem, *at, &holds, !keys.is_empty(), lost).min(everywhere)
        }
        ([], [key], None) => {
            let is_kept = |class: &Class| class.count > lost;
            let kept: Vec<u64> = problem
                .classes
                .iter()
                .zip(&holds)
                .map(|(class, &holds)| {
                    if is_kept(class) {
                        holds.min(if lost > 0 { 1 } else { u64::MAX })
                    } else {
                        0
                    }
                })
                .collect();
            let loose = problem
                .classes
                .iter()
                .any(|class| !matches!(class.traits.domains[*key], Domain::Shared(_)));
            bounds::one_per_domain(problem, *key, &kept)
                .saturating_sub(if loose { lost } else { 0 })
                .min(everywhere)
        }
        // Wherever a target lands, its domain alone must have room for all.
        ([], [], Some(affinity)) if affinity.keys.iter().all(|&key| key == affinity.keys[0]) => {
            let key = affinity.keys[0];
            let homes = problem.classes.iter().filter(|class| {
                affinity
                    .targets
                    .iter()
                    .any(|&target| class.traits.admits[target])
            });
            let room = |home: &Class| match home.traits.domains[key] {
                domain @ Domain::Shared(_) => within(&|class| class.traits.domains[key] == domain),
                _ => 0,
            };
            homes.map(room).min().unwrap_or(0)
        }
        _ => 0,
    }
}

/// Where nodes are lost, it could be the roomiest, so all count as the smallest.
fn as_smallest(holds: &[u64], lost: u64) -> Vec<u64> {
    let least = holds
        .iter()
        .copied()
        .filter(|&holds| holds > 0)
        .min()
        .unwrap_or(0);
    holds
        .iter()
        .map(|&holds| if lost > 0 { holds.min(least) } else { holds })
        .collect()
}
