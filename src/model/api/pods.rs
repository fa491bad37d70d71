//! What the API server demands of the parts of a pod together.

use rustc_hash::FxHashSet;

use super::fields::check_unique;
use super::violation::{Site, known, set, word};
use crate::model::{Containers, Defaults, Resources, amounts, quantity, syntax};
use crate::text::phrase;
use crate::yaml::placeholder::is_placeholder;
use crate::yaml::{Entry, Node};

const PROBES: [&str; 3] = ["livenessProbe", "startupProbe", "readinessProbe"];

pub fn check(structure: &str, site: &mut Site) {
    let map = site.map;
    match structure {
        "PodSpec" => pod(site),
        "Container" => {
            let thresholds = PROBES[..2]
                .iter()
                .filter_map(|probe| map.get(probe)?.entry("successThreshold"));
            for entry in
                thresholds.filter(|entry| entry.value.as_int().is_some_and(|number| number > 1))
            {
                site.refuse(entry, "must be 1 in this probe", "delete it");
            }
            if let Some(probe) = map.get("readinessProbe") {
                site.forbid(
                    probe,
                    "terminationGracePeriodSeconds",
                    "cannot be set in this probe",
                );
            }
        }
        "ResourceRequirements" => {
            for list in ["requests", "limits"] {
                resource_names(site, map.get(list), &[]);
            }
        }
        "ResourceFieldSelector" => divisor(site),
        "EnvVarSource" => field_ref(
            site,
            |path| !["metadata.labels", "metadata.annotations"].contains(&path),
            "name one key, as in `metadata.labels['app']`",
        ),
        "DownwardAPIVolumeFile" => {
            field_ref(
                site,
                |path| path.starts_with("metadata."),
                "a file can hold only a field of `metadata`",
            );
            site.require_under(map, "resourceFieldRef", &["containerName"]);
        }
        "PodTemplateSpec" => {
            if let Some(spec) = map.get("spec") {
                site.forbid(spec, "ephemeralContainers", "cannot be set in a template");
            }
        }
        _ => {}
    }
}

/// A name without a domain must be one of Kubernetes' own, or of `more`.
pub fn resource_names(site: &mut Site, amounts: Option<&Node>, more: &[&str]) {
    let own = [&["cpu", "memory", "ephemeral-storage"], more].concat();
    for entry in amounts
        .into_iter()
        .flat_map(Node::entries)
        .filter(|entry| !is_placeholder(entry.name()) && !entry.value.is_null())
    {
        let name = entry.name();
        let is_extended = name.contains('/') && !name.contains("kubernetes.io/");
        if let Some(help) = syntax::label_key(name).filter(|_| name.contains('/')) {
            site.refuse(entry, "is not the name of a resource", help);
        } else if !name.contains('/') && !name.contains("hugepages-") && !own.contains(&name) {
            let meant = own
                .iter()
                .find(|own| name.starts_with(**own) || own.starts_with(name));
            site.refuse(
                entry,
                "is not the name of a resource",
                meant.map_or_else(
                    || phrase::suggest(name, &own),
                    |meant| format!("did you mean `{meant}`?"),
                ),
            );
        } else if (is_extended && more.is_empty() || is_count(name))
            && quantity::read(&entry.value)
                .is_some_and(|amount| !amount.is_multiple_of(quantity::ONE))
        {
            site.refuse(
                entry,
                "must be a whole number",
                "it counts things that cannot be divided",
            );
        }
    }
}

fn is_count(name: &str) -> bool {
    name.starts_with("count/") || !name.contains(['.', '/']) && name.ends_with('s')
}

fn pod(site: &mut Site) {
    let spec = site.map;
    let containers = Containers {
        spec,
        has_sidecars: false,
        has_pod_resources: site.version >= 34,
    };
    check_unique(site, containers.all(), "name");
    let mut volumes = spec.items_at(&["volumes"]).to_vec();
    volumes.extend(
        site.root
            .items_at(&["spec", "volumeClaimTemplates"])
            .iter()
            .map(|claim| claim.get("metadata").unwrap_or(claim).clone()),
    );
    for container in containers.all() {
        for mount in container.items_at(&["volumeMounts"]) {
            named_among(site, set(mount, "name"), &volumes, "volumes");
        }
        for claim in container.items_at(&["resources", "claims"]) {
            named_among(
                site,
                set(claim, "name"),
                spec.items_at(&["resourceClaims"]),
                "resourceClaims",
            );
        }
        sleeps(site, container);
    }
    for container in spec
        .items_at(&["initContainers"])
        .iter()
        .filter(|container| word(container, "restartPolicy", "") == Some(""))
    {
        for key in PROBES.iter().chain(&["lifecycle"]) {
            site.forbid(
                container,
                key,
                "needs `restartPolicy: Always` in an init container",
            );
        }
    }
    if word(spec, "dnsPolicy", "") == Some("None") {
        site.require("dnsConfig");
        site.require_under(spec, "dnsConfig", &["nameservers"]);
    }
    host_ports(site, &containers);
    pod_resources(site, &containers);
}

/// `user` must be the name of one of `defined`, which stand under `key`.
pub fn named_among(site: &mut Site, user: Option<&Entry>, defined: &[Node], key: &str) {
    let Some((entry, name)) = user.and_then(|entry| Some((entry, known(&entry.value)?))) else {
        return;
    };
    if defined
        .iter()
        .any(|one| one.str_at(&["name"]) == Some(name))
    {
        return;
    }
    let names: Option<Vec<&str>> = defined.iter().map(|one| known(one.get("name")?)).collect();
    if let Some(names) = names
        && site.map.get(key).is_none_or(Node::is_list)
    {
        let help = phrase::closest(name, names.iter().copied())
            .map_or(format!("add it to `{key}`, or delete this item"), |meant| {
                format!("did you mean `{meant}`?")
            });
        site.refuse(entry, format!("is not among the pod's `{key}`"), help);
    }
}

/// A hook may not sleep for longer than the pod has to end.
fn sleeps(site: &mut Site, container: &Node) {
    const DEFAULT_GRACE: i64 = 30;
    let grace = site
        .map
        .get("terminationGracePeriodSeconds")
        .map_or(Some(DEFAULT_GRACE), Node::as_int);
    for hook in container.entries_at(&["lifecycle"]) {
        if let Some(entry) = hook
            .value
            .get("sleep")
            .and_then(|sleep| sleep.entry("seconds"))
            && entry
                .value
                .as_int()
                .zip(grace)
                .is_some_and(|(seconds, grace)| seconds > grace)
        {
            site.refuse(
                entry,
                "is longer than the pod's `terminationGracePeriodSeconds`",
                format!("raise that, which is {DEFAULT_GRACE} by default"),
            );
        }
    }
}

/// Variables and files are each offered a part of the downward API.
fn field_ref(site: &mut Site, is_offered: fn(&str) -> bool, help: &'static str) {
    if let Some(entry) = site
        .map
        .get("fieldRef")
        .and_then(|field| set(field, "fieldPath"))
        && known(&entry.value)
            .is_some_and(|path| syntax::field_path(path).is_none() && !is_offered(path))
    {
        site.refuse_form(entry, help);
    }
}

fn divisor(site: &mut Site) {
    let Some((entry, resource)) = site
        .map
        .entry("divisor")
        .zip(word(site.map, "resource", ""))
    else {
        return;
    };
    let allowed = if resource.ends_with(".cpu") {
        "1m 1"
    } else {
        "1 1k 1M 1G 1T 1P 1E 1Ki 1Mi 1Gi 1Ti 1Pi 1Ei"
    };
    let written = entry
        .value
        .scalar_text()
        .and_then(|text| quantity::canonical(&text));
    if written.is_some_and(|text| text != "0" && !allowed.split(' ').any(|one| one == text)) {
        site.refuse(
            entry,
            "is no unit of this resource",
            format!("use one of: {allowed}"),
        );
    }
}

fn host_ports(site: &mut Site, containers: &Containers) {
    let mut taken = FxHashSet::default();
    for port in containers
        .spec
        .items_at(&["containers"])
        .iter()
        .flat_map(|container| container.items_at(&["ports"]))
    {
        let Some((entry, number @ 1..)) = port
            .entry("hostPort")
            .and_then(|entry| Some((entry, entry.value.as_int()?)))
        else {
            continue;
        };
        if containers.uses_host_network()
            && port
                .get("containerPort")
                .and_then(Node::as_int)
                .is_some_and(|own| own != number)
        {
            site.refuse(
                entry,
                "must equal `containerPort` on the host's network",
                "delete it",
            );
        } else if !taken.insert((
            number,
            port.word_at(&["protocol"])
                .map_or("TCP", |protocol| protocol),
            port.word_at(&["hostIP"]),
        )) {
            site.refuse(
                entry,
                "is taken by another port of this pod",
                "choose another number",
            );
        }
    }
}

/// The containers together may not ask for more than the pod.
fn pod_resources(site: &mut Site, containers: &Containers) {
    let Some(own) = containers.pod_resources() else {
        return;
    };
    let inside = Containers {
        has_sidecars: true,
        has_pod_resources: false,
        ..*containers
    }
    .requests(&Defaults::default());
    for list in ["requests", "limits"] {
        for entry in own.entries_at(&[list]) {
            let (name, Some(most)) = (entry.name(), quantity::read(&entry.value)) else {
                continue;
            };
            let limit_of = |container: &Node| {
                amounts(container.at(&["resources", "limits"]))
                    .get(name)
                    .map(|limit| limit.value)
            };
            if !["cpu", "memory"].contains(&name) && !name.starts_with("hugepages-") {
                site.refuse(
                    entry,
                    "cannot be set for a whole pod",
                    "move it to a container",
                );
            } else if inside.get(name).is_some_and(|sum| sum.value > most)
                && containers
                    .all()
                    .all(|one| Resources::are_readable(one, name))
            {
                site.refuse(
                    entry,
                    "is less than the containers request",
                    "raise it, or lower their requests",
                );
            } else if list == "limits"
                && containers
                    .spec
                    .items_at(&["containers"])
                    .iter()
                    .any(|one| limit_of(one) > Some(most))
            {
                site.refuse(
                    entry,
                    "is less than the limit of a container",
                    "raise it, or lower that limit",
                );
            }
        }
    }
}
