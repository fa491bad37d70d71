//! Inputs for the benchmark.

use serde_json::{Value, json};

use crate::support::Repo;
use crate::support::manifests::*;

const POOLS: usize = 10;
const NODES_PER_POOL: usize = 500;
const ZONES: [&str; 3] = ["a", "b", "c"];

/// Six kinds of scheduling rules in turn, all of which the shape can meet at 1,000 replicas.
pub fn workload(index: usize, replicas: u32) -> String {
    let name = format!("app-{index}");
    let pool = |offset: usize| format!("pool-{}", (index + offset) % POOLS);
    let rules = match index % 6 {
        0 => anti(&name, HOST),
        1 => spread(&name, ZONE, ""),
        2 => format!(
            "nodeSelector: {{pool: {}}}\ntolerations: [{{key: dedicated, operator: Exists}}]",
            pool(0)
        ),
        3 => node_affinity(&format!(
            "{{key: pool, operator: In, values: [{}, {}]}}",
            pool(0),
            pool(1)
        )),
        4 => near(&format!("app-{}", index - 1), ZONE),
        _ => anti(&name, HOST) + &spread(&name, ZONE, ""),
    };
    deployment(
        &format!("team-{}/{name}", index / 60),
        replicas,
        &(requests("cpu: 10m, memory: 16Mi") + &rules),
    )
}

pub fn workloads(repo: &Repo, folder: &str, count: usize, replicas: u32) {
    for first in (0..count).step_by(10) {
        repo.write(
            &format!("{folder}/{}/{first}.yaml", first / 500),
            (first..first + 10)
                .map(|index| workload(index, replicas))
                .collect::<String>(),
        );
    }
}

pub fn shape() -> String {
    let pool = |index: usize| {
        let taints = if index == 0 {
            "dedicated:NoSchedule"
        } else {
            ""
        };
        format!(
            "  - {{nodes: {NODES_PER_POOL}, zones: [a, b, c], labels: {{pool: pool-{index}}}, taints: [{taints}], allocatable: {{cpu: 64, memory: 256Gi}}}}\n"
        )
    };
    format!("pools:\n{}", (0..POOLS).map(pool).collect::<String>())
}

pub fn node_list() -> String {
    let node = |index: usize| {
        let (name, pool) = (format!("node-{index}"), index / NODES_PER_POOL);
        let labels = json!({HOST: name, ZONE: ZONES[index % 3], "pool": format!("pool-{pool}"), "example.com/serial": format!("s{index}")});
        let taints = if pool == 0 {
            json!([{"key": "dedicated", "effect": "NoSchedule"}])
        } else {
            json!([])
        };
        json!({"kind": "Node", "metadata": {"name": name, "labels": labels}, "spec": {"taints": taints}, "status": {"allocatable": {"cpu": "64", "memory": "256Gi"}}})
    };
    json!({"kind": "List", "items": (0..POOLS * NODES_PER_POOL).map(node).collect::<Value>()})
        .to_string()
}

pub fn findings(count: usize) -> String {
    (0..count)
        .map(|index| deployment(&format!("app-{index}"), 1, MISTAKE) + &format!("# {:-<120}\n", ""))
        .collect()
}

/// Bases with overlays, charts, and the large CRDs that make up most of a real repository's bytes.
pub fn repository() -> Repo {
    let repo = Repo::new(&[]);
    let schema: String = (0..4000)
        .map(|index| {
            format!(
                "  field{index}:\n    description: What this field is for, in a sentence or so.\n"
            )
        })
        .collect();
    for index in 0..150 {
        repo.write(
            &format!("apps/{index}/base/app.yaml"),
            workload(index * 6, 3),
        );
        repo.write(
            &format!("apps/{index}/base/crd.yaml"),
            object(
                "apiextensions.k8s.io/v1",
                "CustomResourceDefinition",
                "a",
                &format!("spec:\n{schema}"),
            ),
        );
        repo.write(
            &format!("apps/{index}/base/kustomization.yaml"),
            "resources: [app.yaml]",
        );
        repo.write(
            &format!("apps/{index}/prod/kustomization.yaml"),
            "resources: [../base]\nnamespace: prod",
        );
    }
    for index in 0..10 {
        repo.write(
            &format!("charts/{index}/Chart.yaml"),
            "apiVersion: v2\nname: app\nversion: 1.0.0",
        );
        repo.write(
            &format!("charts/{index}/templates/app.yaml"),
            workload(index * 6, 3),
        );
    }
    repo
}
