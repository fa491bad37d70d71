//! Seeded random clusters and workloads, small enough to search by brute force.

use fastrand::Rng;
use serde_json::{Value, json};

use super::manifests::{HOST, REQUIRED, ZONE};

const APPS: [&str; 3] = ["web", "db", "cache"];

#[derive(Clone, Debug)]
pub struct Node {
    pub name: String,
    pub zone: Option<&'static str>,
    pub disk: &'static str,
    pub is_tainted: bool,
    pub cpu: u32,
}

/// A label selector for one label, and a topology key.
#[derive(Clone, Debug)]
pub struct Term {
    pub label: (&'static str, &'static str),
    pub key: &'static str,
    pub is_per_revision: bool,
}

#[derive(Clone, Debug)]
pub struct Spread {
    pub term: Term,
    pub skew: u32,
    pub min_domains: u32,
    pub honours_taints: bool,
    pub honours_selector: bool,
}

#[derive(Clone, Debug)]
pub struct Workload {
    pub kind: &'static str,
    pub app: &'static str,
    pub tier: &'static str,
    pub replicas: u32,
    /// Surge and unavailability; `None` for the defaults.
    pub rolling: Option<(u32, u32)>,
    pub disk: Option<&'static str>,
    pub tolerates: bool,
    pub cpu: u32,
    pub has_port: bool,
    pub anti: Vec<Term>,
    pub affinity: Vec<Term>,
    pub spreads: Vec<Spread>,
}

#[derive(Clone, Debug)]
pub struct Case {
    pub nodes: Vec<Node>,
    pub workloads: Vec<Workload>,
}

fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.u32(..choices.len() as u32) as usize]
}

fn chance(rng: &mut Rng, percent: u32) -> bool {
    rng.u32(..100) < percent
}

impl Case {
    pub fn new(seed: u64, most_nodes: u32, most_replicas: u32) -> Case {
        let rng = &mut Rng::with_seed(seed);
        let node = |rng: &mut Rng, index: u32| Node {
            name: format!("node-{index}"),
            zone: chance(rng, 92).then(|| pick(rng, &["a", "b", "c"])),
            disk: pick(rng, &["ssd", "ssd", "hdd"]),
            is_tainted: chance(rng, 15),
            cpu: pick(rng, &[2, 4, 4]),
        };
        let nodes = (1..=rng.u32(2..=most_nodes))
            .map(|index| node(rng, index))
            .collect();
        let apps = &APPS[..rng.u32(1..=3) as usize];
        Case {
            nodes,
            workloads: apps
                .iter()
                .map(|app| Workload::new(rng, app, apps, most_replicas))
                .collect(),
        }
    }

    pub fn nodes(&self) -> Vec<Value> {
        let node = |node: &Node| {
            let mut labels = json!({HOST: node.name, "disk": node.disk});
            node.zone
                .into_iter()
                .for_each(|zone| labels[ZONE] = json!(zone));
            let taints = if node.is_tainted {
                json!([{"key": "dedicated", "effect": "NoSchedule"}])
            } else {
                json!([])
            };
            let allocatable = json!({"cpu": node.cpu.to_string(), "memory": "16Gi", "pods": "110"});
            json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": node.name, "labels": labels}, "spec": {"taints": taints}, "status": {"allocatable": allocatable}})
        };
        self.nodes.iter().map(node).collect()
    }

    pub fn objects(&self) -> Vec<Value> {
        self.workloads.iter().map(Workload::object).collect()
    }
}

/// One line of JSON a document.
pub fn documents(objects: &[Value]) -> String {
    objects
        .iter()
        .map(|object| format!("---\n{object}\n"))
        .collect()
}

impl Workload {
    fn new(
        rng: &mut Rng,
        app: &'static str,
        apps: &[&'static str],
        most_replicas: u32,
    ) -> Workload {
        let kind = pick(
            rng,
            &[
                "Deployment",
                "Deployment",
                "Deployment",
                "Deployment",
                "StatefulSet",
                "StatefulSet",
                "DaemonSet",
            ],
        );
        let tier = pick(rng, &["front", "back"]);
        let term = |rng: &mut Rng, own_percent: u32| {
            let label = match () {
                () if chance(rng, 15) => ("tier", tier),
                () if chance(rng, own_percent) => ("app", app),
                () => ("app", pick(rng, apps)),
            };
            Term {
                label,
                key: pick(rng, &[HOST, HOST, ZONE]),
                is_per_revision: kind == "Deployment" && label == ("app", app) && chance(rng, 20),
            }
        };
        let anti = (0..pick(rng, &[0, 0, 0, 1, 1, 2]))
            .map(|_| term(rng, 50))
            .collect();
        let affinity = (0..pick(rng, &[0, 0, 0, 0, 0, 0, 1, 1]))
            .map(|_| term(rng, 0))
            .collect();
        let spread = |rng: &mut Rng, key: &'static str| Spread {
            term: Term {
                key,
                ..term(rng, 80)
            },
            skew: pick(rng, &[1, 1, 2]),
            min_domains: pick(rng, &[1, 1, 1, 3]),
            honours_taints: chance(rng, 30),
            honours_selector: chance(rng, 80),
        };
        let mut spreads = Vec::new();
        for key in [HOST, ZONE] {
            spreads.extend((kind != "DaemonSet" && chance(rng, 22)).then(|| spread(rng, key)));
        }
        let strategies: &[Option<(u32, u32)>] = match kind {
            "Deployment" => &[None, None, Some((0, 1)), Some((1, 1)), Some((2, 0))],
            "DaemonSet" => &[None, None, Some((1, 0))],
            _ => &[None],
        };
        Workload {
            kind,
            app,
            tier,
            replicas: rng.u32(1..=most_replicas),
            rolling: pick(rng, strategies),
            disk: chance(rng, 20).then_some("ssd"),
            tolerates: chance(rng, 30),
            cpu: pick(rng, &[0, 0, 0, 1, 1, 2]),
            has_port: chance(rng, 10),
            anti,
            affinity,
            spreads,
        }
    }

    fn object(&self) -> Value {
        let term = |term: &Term| {
            let keys = if term.is_per_revision {
                json!(["pod-template-hash"])
            } else {
                json!([])
            };
            json!({"labelSelector": {"matchLabels": {term.label.0: term.label.1}}, "topologyKey": term.key, "matchLabelKeys": keys})
        };
        let spread = |spread: &Spread| {
            let policy = |honours: bool| if honours { "Honor" } else { "Ignore" };
            let mut fields = json!({"maxSkew": spread.skew, "minDomains": spread.min_domains, "whenUnsatisfiable": "DoNotSchedule",
                "nodeTaintsPolicy": policy(spread.honours_taints), "nodeAffinityPolicy": policy(spread.honours_selector)});
            fields
                .as_object_mut()
                .unwrap()
                .append(term(&spread.term).as_object_mut().unwrap());
            fields
        };
        let terms = |terms: &[Term]| json!({REQUIRED: terms.iter().map(term).collect::<Value>()});
        let ports = if self.has_port {
            json!([{"containerPort": 80, "hostPort": 80}])
        } else {
            json!([])
        };
        let pod = json!({
            "containers": [{"name": "main", "image": "app:1", "ports": ports, "resources": {"requests": {"cpu": self.cpu.to_string()}}}],
            "nodeSelector": self.disk.map_or(json!({}), |disk| json!({"disk": disk})),
            "tolerations": if self.tolerates { json!([{"key": "dedicated", "operator": "Exists"}]) } else { json!([]) },
            "affinity": {"podAntiAffinity": terms(&self.anti), "podAffinity": terms(&self.affinity)},
            "topologySpreadConstraints": self.spreads.iter().map(spread).collect::<Value>(),
        });
        let template =
            json!({"metadata": {"labels": {"app": self.app, "tier": self.tier}}, "spec": pod});
        let mut spec =
            json!({"selector": {"matchLabels": {"app": self.app}}, "template": template});
        let is_daemon = self.kind == "DaemonSet";
        if !is_daemon {
            spec["replicas"] = json!(self.replicas);
        }
        if let Some((surge, unavailable)) = self.rolling {
            spec[if is_daemon {
                "updateStrategy"
            } else {
                "strategy"
            }] = json!({"rollingUpdate": {"maxSurge": surge, "maxUnavailable": unavailable}});
        }
        json!({"apiVersion": "apps/v1", "kind": self.kind, "metadata": {"name": self.app, "namespace": "shop"}, "spec": spec})
    }
}
