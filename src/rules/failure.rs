//! Puts a failure that the model found into words. The rules that report one differ in which failures they take.

use std::collections::BTreeSet;

use super::{Subject, near_miss};
use crate::finding::{Effect, Finding, Severity};
use crate::model::{Controller, Pull, keys, quantity};
use crate::schedule::{Caveat, Constraint, ELSEWHERE, Failure, Order, Pod, Remedy, Revisions, Stage};
use crate::text::phrase::{self, count};
use crate::text::{Span, Text};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cause {
    NoNode,
    OwnAntiAffinity,
    OwnRules,
    Cycle,
    OtherWorkloads,
    Order,
    Rollout,
    Maximum,
}

pub fn of<'a>(subject: &'a Subject, cause: Cause) -> impl Iterator<Item = &'a Failure> {
    subject.failures().iter().filter(move |failure| cause_of(subject, failure) == cause)
}

fn cause_of(subject: &Subject, failure: &Failure) -> Cause {
    let pull = |(pod, constraint): &(usize, Constraint)| match constraint {
        Constraint::PodTerm(index) => Some(subject.world.pods[*pod].scheduling().pod_terms[*index].pull),
        _ => None,
    };
    let has = |wanted: Pull| failure.constraints.iter().any(|one| pull(one) == Some(wanted));
    let is_alone = failure.members.len() == 1;
    match failure.stage {
        Stage::Maximum => Cause::Maximum,
        Stage::Rollout => Cause::Rollout,
        Stage::Placement if failure.order.is_some() => Cause::Order,
        Stage::Placement if is_alone && failure.fitting == 0 => Cause::NoNode,
        Stage::Placement if is_alone && has(Pull::AntiAffinity) && !has(Pull::Affinity) => Cause::OwnAntiAffinity,
        Stage::Placement if is_alone => Cause::OwnRules,
        Stage::Placement
            if failure.is_on_any_cluster && failure.constraints.iter().all(|one| pull(one) == Some(Pull::Affinity)) =>
        {
            Cause::Cycle
        }
        Stage::Placement => Cause::OtherWorkloads,
    }
}

/// `on cluster prod`, `on any cluster`.
pub fn place(subject: &Subject, failure: &Failure) -> String {
    subject
        .cluster
        .filter(|_| !failure.is_on_any_cluster)
        .map_or("on any cluster".to_owned(), |cluster| cluster.title())
}

/// `2 of the 5 pods of Deployment web will stay Pending on cluster prod`.
pub fn pending(subject: &Subject, failure: &Failure) -> String {
    let (id, total) = (&subject.workload.id, subject.pod.count());
    let verb = match failure.caveat {
        None => "will stay Pending",
        Some(Caveat::Finishes | Caveat::Filler) => "must wait",
        Some(Caveat::Idle | Caveat::AssumesDefaults | Caveat::AtMaximum) => "would stay Pending",
    };
    let which = match failure.fitting {
        _ if subject.workload.is_daemon_set() => format!("pods of {id}"),
        _ if subject.workload.controller == Controller::Pod => id.to_string(),
        0 if total == 1 => format!("the pod of {id}"),
        0 if total == 2 => format!("both pods of {id}"),
        0 => format!("all {total} pods of {id}"),
        fitting => format!("{} of the {total} pods of {id}", total - fitting),
    };
    format!("{which} {verb} {}", place(subject, failure))
}

pub fn others(subject: &Subject, failure: &Failure) -> String {
    let mut names: Vec<String> = failure
        .members
        .iter()
        .filter(|&&pod| pod != subject.index)
        .map(|&pod| subject.world.pods[pod].workload.id.to_string())
        .collect();
    names.sort();
    phrase::list(names, "and")
}

/// Why a failure is no error, if it is not.
fn doubt(subject: &Subject, failure: &Failure) -> Option<&'static str> {
    let members = || failure.members.iter().map(|&pod| &subject.world.pods[pod]);
    let spans_sources =
        members().flat_map(|pod| &pod.sources).any(|&source| source != subject.pod.sources[0] && source != ELSEWHERE);
    match failure.caveat {
        Some(Caveat::Idle) => Some("it may have no pods at present"),
        Some(Caveat::Finishes) => Some("pods that finish make room again, so this may only be a delay"),
        Some(Caveat::Filler) => Some("with a negative priority, it may be meant to wait"),
        Some(Caveat::AtMaximum) => Some("this holds only while the autoscaler is at its maximum"),
        Some(Caveat::AssumesDefaults) => {
            Some("this takes a missing namespace for `default`, and supposes that admission adds nothing")
        }
        None if subject.setting.is_guess && spans_sources => {
            Some("this supposes that these files are deployed together")
        }
        None if !failure.is_on_any_cluster && subject.cluster.is_some_and(|cluster| cluster.may_lack_nodes) => {
            Some("the cluster's autoscaler may add nodes that are not listed")
        }
        None => members().any(|pod| pod.workload.is_partial).then_some("part of this could not be evaluated"),
    }
}

pub fn finding(subject: &Subject, failure: &Failure, message: String) -> Finding {
    let doubt = doubt(subject, failure);
    let severity = match &failure.order {
        Some(order) if !order.is_likely => Severity::Note,
        None if doubt.is_none() && failure.stage != Stage::Maximum => Severity::Error,
        _ => Severity::Warning,
    };
    let effect = if failure.stage == Stage::Rollout { Effect::RolloutStuck } else { Effect::Pending };
    let mut labels = labels(subject, failure).into_iter();
    let (span, label) =
        labels.next().unwrap_or_else(|| (subject.workload.span().clone(), "no node takes its pods".to_owned()));
    let mut finding = Finding::new(severity, effect, &span, message).label(label).help(help(subject, failure));
    finding = labels.fold(finding, |finding, (span, label)| finding.related(&span, label));
    if let Some(cluster) = subject.cluster.filter(|_| !failure.is_on_any_cluster) {
        finding = finding.on_cluster(&cluster.name);
        // Among several workloads, that every node could take it alone says nothing.
        finding.details.extend(reach(subject).filter(|line| failure.members.len() == 1 || line.contains(':')));
        finding.details.extend(total_requests(subject, failure));
    }
    finding.details.extend(failure.order.iter().flat_map(|order| steps(subject, order)));
    finding.details.extend(doubt.map(str::to_owned));
    Finding { magnitude: subject.pod.count().saturating_sub(failure.fitting).into(), ..finding }
}

/// The subject's own constraints first, then the others', then the counts.
fn labels(subject: &Subject, failure: &Failure) -> Vec<(Span, String)> {
    const MOST_LABELS: usize = 12;
    let mut constraints: Vec<&(usize, Constraint)> = failure.constraints.iter().collect();
    constraints
        .sort_by_key(|(pod, constraint)| (*pod != subject.index, &subject.world.pods[*pod].workload.id, constraint));
    let of_other = |pod: usize, text: String| {
        if pod == subject.index { text } else { format!("{}: {text}", subject.world.pods[pod].workload.id) }
    };
    let mut labels: Vec<(Span, String)> = Vec::new();
    for (pod, constraint) in constraints.into_iter().take(MOST_LABELS) {
        let (span, text) = describe(&Subject::new(subject.setting, *pod), constraint);
        labels.push((span, of_other(*pod, text)));
    }
    for &index in failure.members.iter().take(MOST_LABELS) {
        let pod = &subject.world.pods[index];
        let is_mentioned = failure.constraints.iter().any(|(owner, _)| *owner == index);
        let matters = match failure.stage {
            Stage::Placement => failure.members.len() > 1 || failure.fitting > 0,
            Stage::Rollout => index != subject.index || failure.fitting == pod.count(),
            Stage::Maximum => index != subject.index,
        };
        match pod.replicas.span().filter(|_| matters && !pod.is_idle()) {
            Some(span) => labels.push((span.clone(), of_other(index, count(pod.count(), "replica")))),
            None if !is_mentioned && failure.members.len() > 1 => {
                labels.push((pod.workload.span().clone(), of_other(index, "its pods take part".to_owned())))
            }
            None => {}
        }
    }
    labels
}

fn describe(owner: &Subject, constraint: &Constraint) -> (Span, String) {
    let (pod, scheduling) = (owner.pod, owner.scheduling);
    let field =
        |key: &str| owner.workload.pod_spec.entry(key).map_or(owner.workload.span().clone(), |entry| entry.span());
    match constraint {
        Constraint::PodTerm(index) => {
            let term = &scheduling.pod_terms[*index];
            let (noun, selector) = (
                keys::domain_noun(&term.pods.topology_key),
                term.pods.selector.as_ref().map_or(String::new(), ToString::to_string),
            );
            let whom = if selector.is_empty() { "any pod".to_owned() } else { format!("a pod with {selector}") };
            let text = match term.pull {
                Pull::AntiAffinity if owner.selects_own(&term.pods, Revisions::Same).is_certain() => {
                    format!("at most one of them in each {noun}").replace("in each node", "on each node")
                }
                Pull::AntiAffinity => format!("never shares a {noun} with {whom}"),
                Pull::Affinity => format!("must share a {noun} with {whom}"),
            };
            (term.pods.topology_key.span.clone(), text)
        }
        Constraint::Spread(index) => {
            let spread = &scheduling.spreads[*index];
            let noun = keys::domain_noun(&spread.pods.topology_key);
            let least = if spread.min_domains > 1 {
                format!(", and there must be {}", spread.min_domains)
            } else {
                String::new()
            };
            (
                spread.pods.topology_key.span.clone(),
                format!("{noun}s may differ by at most {}{least}", count(spread.max_skew, "pod")),
            )
        }
        Constraint::HostPort(index) => {
            (pod.ports[*index].span.clone(), format!("only one pod on a node can have {}", pod.ports[*index]))
        }
        Constraint::NodeName => (field("nodeName"), "only this node".to_owned()),
        Constraint::NodeSelector(index) => {
            let requirement = &scheduling.selector_requirements()[*index];
            (requirement.span.clone(), "only nodes with this label".to_owned())
        }
        Constraint::NodeAffinity => match scheduling.required_terms() {
            [term] if term.requirements.len() == 1 => {
                (term.requirements[0].span.clone(), format!("only nodes with {term}"))
            }
            _ => (
                scheduling.required_nodes.as_ref().map_or(field("affinity"), |terms| terms.span.clone()),
                "only nodes that meet this".to_owned(),
            ),
        },
        Constraint::RuntimeSelector => (field("runtimeClassName"), "this class selects nodes too".to_owned()),
        Constraint::Taint(taint) => (field("tolerations"), format!("no toleration for {taint}")),
        Constraint::Request(resource) => {
            let amount = &pod.requests[resource];
            (amount.span.clone(), format!("each pod requests {} {resource} in all", quantity::show(amount.value)))
        }
    }
}

/// Why `constraint` rules out some nodes: `lack disk=ssd`.
pub fn removal_reason(pod: &Pod, constraint: &Constraint, is_one: bool) -> String {
    let [lack, have, fail, are] =
        if is_one { ["lacks", "has", "fails", "is"] } else { ["lack", "have", "fail", "are"] };
    let scheduling = pod.scheduling();
    match constraint {
        Constraint::PodTerm(index) => format!("{lack} the label {}", scheduling.pod_terms[*index].pods.topology_key),
        Constraint::Spread(index) => {
            format!("{lack} the label {}", phrase::clip(&scheduling.spreads[*index].pods.topology_key))
        }
        Constraint::HostPort(index) => format!("{have} {} taken", pod.ports[*index]),
        Constraint::NodeName => format!("{are} not the named node"),
        Constraint::NodeSelector(index) => format!("{lack} {}", scheduling.selector_requirements()[*index]),
        Constraint::NodeAffinity => format!("{fail} the node affinity"),
        Constraint::RuntimeSelector => format!("{fail} the RuntimeClass's selector"),
        Constraint::Taint(taint) if &*taint.key == keys::CORDON => format!("{are} cordoned"),
        Constraint::Taint(taint) => format!("{have} the taint {taint}"),
        Constraint::Request(resource) => format!("{have} too little {resource}"),
    }
}

/// `3 of 6 nodes can take this pod: 2 lack disktype=ssd, 1 has the taint …`.
pub fn reach(subject: &Subject) -> Option<String> {
    let reach = subject.survey()?.reach(|_| true);
    let number = |nodes: u64| if nodes > u64::from(u32::MAX) { "any number".to_owned() } else { nodes.to_string() };
    let reasons: Vec<String> = reach
        .removed
        .iter()
        .map(|(constraint, &nodes)| {
            format!("{} {}", number(nodes), removal_reason(subject.pod, constraint, nodes == 1))
        })
        .collect();
    let head = match (reach.possible, reach.total) {
        (1, 1) => "the only node can take this pod".to_owned(),
        (0, u64::MAX) => "no node that the pools can add takes this pod".to_owned(),
        (possible, u64::MAX) => format!("{} of the nodes can take this pod", number(possible)),
        (possible, total) => format!("{possible} of {} can take this pod", count(total, "node")),
    };
    Some(if reasons.is_empty() { head } else { format!("{head}: {}", reasons.join(", ")) })
}

fn total_requests(subject: &Subject, failure: &Failure) -> Option<String> {
    let named = failure
        .constraints
        .iter()
        .filter_map(|(_, one)| if let Constraint::Request(name) = one { Some(name) } else { None });
    let resources: BTreeSet<&Text> = named.collect();
    let pods =
        || failure.members.iter().map(|&pod| &subject.world.pods[pod]).filter(|pod| !pod.workload.is_daemon_set());
    let total = |name: &Text| {
        let amounts = pods().filter_map(|pod| Some(pod.requests.get(name)?.saturating_mul(pod.count().into())));
        format!("{} {name}", quantity::show(amounts.fold(0, u64::saturating_add)))
    };
    (pods().count() > 1 && !resources.is_empty())
        .then(|| format!("their replicas request {} in all", phrase::list(resources.into_iter().map(total), "and")))
}

fn steps(subject: &Subject, order: &Order) -> Vec<String> {
    const SHOWN: usize = 14;
    let mut lines: Vec<String> = Vec::new();
    for run in order.steps.chunk_by(|a, b| (a.pod, a.is_new, a.is_removal) == (b.pod, b.is_new, b.is_removal)) {
        let action = match (run[0].is_new, run[0].is_removal) {
            (true, _) => "gets a new pod on",
            (_, true) => "loses its old pod on",
            _ => "lands on",
        };
        let nodes = phrase::list(run.iter().map(|step| &step.node), "and");
        lines.push(format!("  {}. {} {action} {nodes}", lines.len() + 1, subject.world.pods[run[0].pod].workload.id));
    }
    if lines.len() > SHOWN {
        lines.splice(..lines.len() - SHOWN, ["  …".to_owned()]);
    }
    let odds = if order.is_likely {
        "the default scoring allows this order:"
    } else {
        "the default scoring avoids this order, but other load could cause it:"
    };
    std::iter::once(odds.to_owned()).chain(lines).chain(["  then no node takes its next pod".to_owned()]).collect()
}

fn help(subject: &Subject, failure: &Failure) -> String {
    let mut remedies: Vec<String> = failure.remedies.iter().map(|remedy| advise(subject, remedy)).collect();
    remedies.dedup();
    let advice = match remedies.split_last() {
        None if failure.is_overfull() => "add nodes, or lower the requests or the replicas".to_owned(),
        None => "no single change is enough: relax more than one of the marked constraints".to_owned(),
        Some((last, [])) => last.clone(),
        Some((last, rest)) => format!("{}, or {last}", rest.join(", ")),
    };
    let slip = |(pod, constraint): &(usize, Constraint)| {
        let (cluster, scheduling) = (subject.cluster?, subject.world.pods[*pod].scheduling());
        let key =
            |key: &str| near_miss::of_node_key(key, cluster).map(|meant| format!("did you mean the label `{meant}`?"));
        match *constraint {
            Constraint::NodeSelector(index) => near_miss::of_nodes(&scheduling.selector_requirements()[index], cluster),
            Constraint::NodeAffinity => scheduling
                .required_terms()
                .iter()
                .flat_map(|term| &term.requirements)
                .find_map(|one| near_miss::of_nodes(one, cluster)),
            Constraint::PodTerm(index) => key(&scheduling.pod_terms[index].pods.topology_key),
            Constraint::Spread(index) => key(&scheduling.spreads[index].pods.topology_key),
            _ => None,
        }
    };
    match failure.constraints.iter().filter(|_| failure.fitting == 0).find_map(slip) {
        Some(question) => format!("{question} Otherwise {advice}"),
        None => advice,
    }
}

fn advise(subject: &Subject, remedy: &Remedy) -> String {
    let of = |pod: usize| {
        if pod == subject.index { String::new() } else { format!(" of {}", subject.world.pods[pod].workload.id) }
    };
    match remedy {
        Remedy::FewerReplicas { pod, count: 1 } => format!("run 1 replica{}", of(*pod)),
        Remedy::FewerReplicas { pod, count } => format!("run {count} replicas{} or fewer", of(*pod)),
        Remedy::MoreNodes { pool, count: nodes, new_values_of } => {
            let pool = if subject.cluster.is_some_and(|cluster| cluster.pools().len() > 1) {
                format!(" to pool {pool}")
            } else {
                String::new()
            };
            let each = if *nodes > 1 { ", each" } else { "" };
            let domain = new_values_of
                .as_ref()
                .map_or(String::new(), |key| format!("{each} in a new {}", keys::domain_noun(key)));
            format!("add {}{pool}{domain}", count(*nodes, "such node"))
        }
        Remedy::OneUnavailable if subject.workload.is_daemon_set() => {
            "set `maxSurge: 0` and `maxUnavailable: 1`".to_owned()
        }
        Remedy::OneUnavailable => "set `maxUnavailable: 1`".to_owned(),
        Remedy::Recreate => "use the `Recreate` strategy".to_owned(),
        Remedy::PerRevision => {
            format!("add `matchLabelKeys: [{}]`", subject.workload.revision_label().unwrap_or_default())
        }
        Remedy::Drop { pod, constraint } => {
            let (owner, of) = (&subject.world.pods[*pod], of(*pod));
            match constraint {
                Constraint::PodTerm(index) if owner.scheduling().pod_terms[*index].pull == Pull::Affinity => {
                    format!("make the affinity{of} preferred")
                }
                Constraint::PodTerm(_) => format!("make the anti-affinity{of} preferred"),
                Constraint::Spread(_) => format!("make the spread{of} `ScheduleAnyway`"),
                Constraint::HostPort(index) => format!("give up {}{of}", owner.ports[*index]),
                Constraint::NodeName => format!("drop `nodeName`{of}"),
                Constraint::NodeSelector(index) => {
                    format!("drop {} from the nodeSelector{of}", owner.scheduling().selector_requirements()[*index])
                }
                Constraint::NodeAffinity => format!("widen the node affinity{of}"),
                Constraint::RuntimeSelector => format!("change the RuntimeClass{of}"),
                Constraint::Taint(taint) => format!("tolerate {taint}{}", of.replacen(" of ", " in ", 1)),
                Constraint::Request(resource) => format!("lower the {resource} request{of}"),
            }
        }
    }
}
