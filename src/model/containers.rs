//! What a pod's containers take from a node: resources and host ports.

use std::collections::BTreeMap;
use std::fmt;

use super::quantity;
use crate::text::{Located, Span, Text};
use crate::yaml::Node;
use crate::yaml::placeholder::is_placeholder;

/// By resource name, in thousandths.
pub type Amounts = BTreeMap<Text, Located<u64>>;

pub fn is_extended_resource(name: &str) -> bool {
    name.contains('/') || name.starts_with("hugepages-")
}

/// A null is absent. An amount that cannot be read counts as zero, which never causes a finding.
pub fn amounts(map: Option<&Node>) -> Amounts {
    let entries = map
        .into_iter()
        .flat_map(Node::entries)
        .filter(|entry| !is_placeholder(entry.name()) && !entry.value.is_null());
    entries
        .map(|entry| {
            (
                entry.key.value.clone(),
                Located::new(quantity::read(&entry.value).unwrap_or(0), &entry.span()),
            )
        })
        .collect()
}

/// For an upper bound, where zero would be a false one: an amount that cannot be read is left out.
pub fn readable_amounts(map: Option<&Node>) -> Amounts {
    let mut all = amounts(map);
    all.retain(|name, _| {
        map.and_then(|map| map.get(name))
            .and_then(quantity::read)
            .is_some()
    });
    all
}

/// The requests and limits of one container, or of a pod as a whole.
#[derive(Clone, Debug, Default)]
pub struct Resources {
    pub requests: Amounts,
    pub limits: Amounts,
}

impl Resources {
    /// A limit stands for a request that is missing. Only then does a LimitRange fill in the rest.
    pub fn from_container(container: &Node, defaults: &Defaults) -> Resources {
        let written = |key: &str| amounts(container.at(&["resources", key]));
        let Defaults {
            mut requests,
            mut limits,
        } = defaults.clone();
        for (name, limit) in written("limits") {
            requests.insert(name.clone(), limit.clone());
            limits.insert(name, limit);
        }
        requests.extend(written("requests"));
        Resources { requests, limits }
    }

    /// Whether all that `holder` says of a resource can be read. A placeholder cannot.
    pub fn are_readable(holder: &Node, resource: &str) -> bool {
        let is_open = |map: &Node| {
            !map.is_map()
                || map
                    .entries()
                    .iter()
                    .any(|entry| is_placeholder(entry.name()))
        };
        let is_readable = |key: &str| match holder.at(&["resources", key]) {
            Some(map) => {
                !is_open(map)
                    && map
                        .get(resource)
                        .is_none_or(|amount| quantity::read(amount).is_some())
            }
            None => true,
        };
        !holder.get("resources").is_some_and(is_open)
            && is_readable("requests")
            && is_readable("limits")
    }
}

#[derive(Clone, Debug)]
pub struct HostPort {
    pub number: i64,
    pub protocol: Text,
    /// `None` for every address.
    pub address: Option<Text>,
    pub span: Span,
}

impl HostPort {
    pub fn clashes_with(&self, other: &HostPort) -> bool {
        let shares_address =
            self.address.is_none() || other.address.is_none() || self.address == other.address;
        self.number == other.number && self.protocol == other.protocol && shares_address
    }
}

impl fmt::Display for HostPort {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "host port {}", self.number)?;
        if &*self.protocol == "TCP" {
            Ok(())
        } else {
            write!(out, "/{}", self.protocol)
        }
    }
}

/// A view of a pod spec.
pub struct Containers<'a> {
    pub spec: &'a Node,
    /// The cluster knows init containers that keep running.
    pub has_sidecars: bool,
    /// It knows `resources` in the pod spec itself.
    pub has_pod_resources: bool,
}

impl<'a> Containers<'a> {
    /// The init containers, and then the others.
    pub fn all(&self) -> impl Iterator<Item = &'a Node> + use<'a> {
        let spec = self.spec;
        ["initContainers", "containers"]
            .into_iter()
            .flat_map(move |list| spec.items_at(&[list]))
    }

    /// The pod's own `resources`, if the cluster knows them.
    pub fn pod_resources(&self) -> Option<&'a Node> {
        self.spec
            .get("resources")
            .filter(|_| self.has_pod_resources)
    }

    pub fn uses_host_network(&self) -> bool {
        self.spec.get("hostNetwork").is_some_and(Node::is_true)
    }

    pub fn host_ports(&self) -> Vec<HostPort> {
        let sidecars = self
            .spec
            .items_at(&["initContainers"])
            .iter()
            .filter(|container| self.is_sidecar(container));
        let ports = self
            .spec
            .items_at(&["containers"])
            .iter()
            .chain(sidecars)
            .flat_map(|container| container.items_at(&["ports"]));
        let host_port = |port: &Node| {
            let given = port
                .entry("hostPort")
                .filter(|entry| entry.value.as_int() != Some(0));
            let entry = given.or_else(|| {
                port.entry("containerPort")
                    .filter(|_| self.uses_host_network())
            })?;
            Some(HostPort {
                number: entry.value.as_int().filter(|&number| number > 0)?,
                protocol: port
                    .str_at(&["protocol"])
                    .filter(|name| !name.is_empty())
                    .unwrap_or("TCP")
                    .into(),
                address: port
                    .str_at(&["hostIP"])
                    .filter(|address| !["", "0.0.0.0"].contains(address))
                    .map(Text::from),
                span: entry.span(),
            })
        };
        ports.filter_map(host_port).collect()
    }

    /// What the scheduler reserves. `defaults` are a LimitRange's; each span is that of the largest share.
    pub fn requests(&self, defaults: &Defaults) -> Amounts {
        let mut total = self.all_requests(defaults);
        total.retain(|_, amount| amount.value > 0);
        total
    }

    /// The requests and limits of the whole pod, without a RuntimeClass's overhead.
    pub fn in_all(&self, defaults: &Defaults) -> Resources {
        let mut limits =
            self.total(|container| Resources::from_container(container, defaults).limits);
        limits.extend(amounts(
            self.pod_resources().and_then(|own| own.get("limits")),
        ));
        Resources {
            requests: self.all_requests(defaults),
            limits,
        }
    }

    fn all_requests(&self, defaults: &Defaults) -> Amounts {
        let mut requests =
            self.total(|container| Resources::from_container(container, defaults).requests);
        if let Some(own) = self.pod_resources() {
            requests.extend(self.requests_of_pod(own));
        }
        requests
    }

    /// Sidecars add to the containers. Each other init container runs beside the sidecars before it, and sets a floor.
    fn total(&self, of: impl Fn(&Node) -> Amounts) -> Amounts {
        let (mut total, mut peak) = (Amounts::new(), Amounts::new());
        for container in self.spec.items_at(&["initContainers"]) {
            if self.is_sidecar(container) {
                add(&mut total, of(container));
            } else {
                let mut during = total.clone();
                add(&mut during, of(container));
                raise(&mut peak, during);
            }
        }
        for container in self.spec.items_at(&["containers"]) {
            add(&mut total, of(container));
        }
        raise(&mut total, peak);
        total
    }

    /// What the pod's own `resources` request. A limit without a request stands for what the containers request, or
    /// for itself if none does. That is settled before a LimitRange gives the containers anything.
    fn requests_of_pod(&self, own: &Node) -> Amounts {
        let mut requests = amounts(own.get("limits"));
        if !requests.is_empty() {
            requests.extend(self.total(|container| {
                Resources::from_container(container, &Defaults::default()).requests
            }));
        }
        requests.extend(amounts(own.get("requests")));
        requests
    }

    fn is_sidecar(&self, container: &Node) -> bool {
        self.has_sidecars && container.str_at(&["restartPolicy"]) == Some("Always")
    }
}

pub fn add(total: &mut Amounts, more: Amounts) {
    for (name, mut amount) in more {
        if let Some(old) = total.remove(&name) {
            let span = if old.value >= amount.value {
                old.span
            } else {
                amount.span
            };
            amount = Located {
                value: old.value.saturating_add(amount.value),
                span,
            };
        }
        total.insert(name, amount);
    }
}

fn raise(floor: &mut Amounts, other: Amounts) {
    for (name, amount) in other {
        if floor.get(&name).is_none_or(|old| old.value < amount.value) {
            floor.insert(name, amount);
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Defaults {
    pub requests: Amounts,
    pub limits: Amounts,
}
