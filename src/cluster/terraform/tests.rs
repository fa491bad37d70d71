//! What a plan says of the cluster before it, and of the pools that it replaces.

use serde_json::{Value, json};

use crate::cluster::{Cluster, condense};
use crate::text::File;

const NODE_GROUP: &str = "aws_eks_node_group";
const GKE_POOL: &str = "google_container_node_pool";
const AKS_POOL: &str = "azurerm_kubernetes_cluster_node_pool";

fn fixture(name: &str) -> Cluster {
    let folder = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/tests/fixtures/readers/terraform"
    );
    let text = std::fs::read_to_string(format!("{folder}/{name}")).unwrap();
    Cluster::read(&File::rendered(name, text)).unwrap()
}

/// An entry of `resource_changes`. `edits` replace attributes, and a null there is not known until apply.
fn change(kind: &str, actions: &[&str], before: &Value, edits: Value) -> Value {
    let (mut after, mut unknown) = (before.clone(), json!({}));
    for (key, value) in edits.as_object().unwrap() {
        after[key] = value.clone();
        unknown[key] = marks(value);
    }
    let before = if actions == ["create"] {
        &Value::Null
    } else {
        before
    };
    let after = if actions == ["delete"] || actions == ["forget"] {
        Value::Null
    } else {
        after
    };
    json!({
        "address": format!("{kind}.this"), "mode": "managed", "type": kind,
        "change": {"actions": actions, "before": before, "after": after, "after_unknown": unknown},
    })
}

fn marks(value: &Value) -> Value {
    match value {
        Value::Array(items) => items.iter().map(marks).collect(),
        Value::Object(map) => map.iter().map(|(key, item)| (key, marks(item))).collect(),
        _ => value.is_null().into(),
    }
}

fn kept(kind: &str, values: &Value) -> Value {
    change(kind, &["no-op"], values, json!({}))
}

fn planned(changes: &[Value]) -> Cluster {
    let mut resources = Vec::new();
    for listed in changes {
        if !listed["change"]["after"].is_null() {
            let mut resource = listed.clone();
            resource["values"] = listed["change"]["after"].clone();
            resources.push(resource);
        }
    }
    let plan = json!({
        "format_version": "1.2",
        "planned_values": {"root_module": {"resources": resources}},
        "resource_changes": changes,
    });
    Cluster::read(&File::rendered("plan.json", plan.to_string())).unwrap()
}

fn replaced(cluster: &Cluster) -> Vec<&str> {
    cluster.replaced_pools.iter().map(|pool| &**pool).collect()
}

fn before(cluster: &Cluster) -> &Cluster {
    cluster.before.as_ref().unwrap()
}

/// Updates one resource with each of the edits, and checks whether that replaces the pool `web`.
fn check_updates(kind: &str, values: &Value, cases: &[(Value, bool)]) {
    for (edits, rolls) in cases {
        let cluster = planned(&[change(kind, &["update"], values, edits.clone())]);
        let expected: &[&str] = if *rolls { &["web"] } else { &[] };
        assert_eq!(replaced(&cluster), expected, "{edits}");
    }
}

fn eks_cluster() -> Value {
    json!({"name": "prod", "version": "1.33"})
}

fn node_group() -> Value {
    json!({
        "cluster_name": "prod", "node_group_name": "web", "node_group_name_prefix": "web-",
        "version": "1.33", "release_version": "1.33.0-1",
        "launch_template": [{"id": "lt-1", "version": "3"}],
        "scaling_config": [{"min_size": 3, "max_size": 3}],
    })
}

fn gke_pool() -> Value {
    json!({
        "cluster": "prod", "name": "web", "version": "1.33.4-gke.1", "node_locations": ["a"], "node_count": 3,
        "node_config": [{"machine_type": "e2-medium", "effective_taints": [{"key": "a", "effect": "NO_SCHEDULE"}]}],
    })
}

#[test]
fn a_plan_that_shrinks_a_pool_has_both_sizes() {
    let cluster = fixture("eks-plan-shrink.json");
    assert_eq!(
        (before(&cluster).fixed_nodes(), cluster.fixed_nodes()),
        (5, 4)
    );
    assert_eq!(before(&cluster).label_keys, cluster.label_keys);
    assert!(cluster.replaced_pools.is_empty());
}

#[test]
fn an_upgrade_replaces_a_pool_that_looks_the_same_and_has_the_same_shape() {
    let cluster = fixture("eks-plan-upgrade.json");
    assert_eq!(replaced(&cluster), ["web"]);
    assert_eq!(before(&cluster).groups, cluster.groups);
    assert_eq!(condense(before(&cluster)), condense(&cluster));
}

#[test]
fn a_state_and_a_first_plan_have_no_earlier_cluster() {
    assert!(fixture("eks-state.json").before.is_none());
    let first = planned(&[
        change("aws_eks_cluster", &["create"], &eks_cluster(), json!({})),
        change(NODE_GROUP, &["create"], &node_group(), json!({})),
    ]);
    assert!(first.before.is_none() && first.replaced_pools.is_empty());
}

#[test]
fn a_deleted_pool_is_only_in_the_earlier_cluster() {
    let cluster = fixture("eks-plan.json");
    assert_eq!(before(&cluster).pools(), ["old"]);
    assert_eq!(cluster.pools(), ["ci"]);
    assert!(cluster.replaced_pools.is_empty());

    let last = planned(&[
        kept("aws_eks_cluster", &eks_cluster()),
        change(NODE_GROUP, &["delete"], &node_group(), json!({})),
    ]);
    assert_eq!((before(&last).fixed_nodes(), last.fixed_nodes()), (3, 0));
}

#[test]
fn a_pool_that_terraform_forgets_is_not_deleted() {
    let mut other = change(NODE_GROUP, &["forget"], &node_group(), json!({}));
    other["address"] = json!("aws_eks_node_group.other");
    let cluster = planned(&[
        kept("aws_eks_cluster", &eks_cluster()),
        kept(NODE_GROUP, &node_group()),
        other,
    ]);
    assert_eq!(before(&cluster).groups, cluster.groups);
    assert!(cluster.may_lack_nodes);
}

#[test]
fn deleting_and_creating_replaces_a_pool() {
    for actions in [["delete", "create"], ["create", "delete"]] {
        let unnamed = json!({"node_group_name": null});
        let pool = planned(&[change(NODE_GROUP, &actions, &node_group(), unnamed)]);
        assert_eq!(replaced(&pool), ["web"]);
        let whole = planned(&[
            change("aws_eks_cluster", &actions, &eks_cluster(), json!({})),
            kept(NODE_GROUP, &node_group()),
        ]);
        assert_eq!(replaced(&whole), ["web"]);
    }
}

#[test]
fn a_pool_that_moves_to_another_address_is_replaced() {
    let mut old = change(NODE_GROUP, &["delete"], &node_group(), json!({}));
    old["address"] = json!("aws_eks_node_group.old");
    let new = change(NODE_GROUP, &["create"], &node_group(), json!({}));
    assert_eq!(replaced(&planned(&[old, new])), ["web"]);
}

#[test]
fn eks_rolls_for_a_new_version_or_image() {
    let template =
        |version: Value| json!({"launch_template": [{"id": "lt-1", "version": version}]});
    let cases = [
        (json!({"version": "1.34"}), true),
        (json!({"release_version": "1.33.0-2"}), true),
        (template(json!("4")), true),
        (template(json!("$Latest")), false),
        (template(Value::Null), false),
        (json!({"release_version": null}), false),
        (json!({"labels": {"a": "b"}}), false),
    ];
    check_updates(NODE_GROUP, &node_group(), &cases);
}

#[test]
fn a_new_launch_template_version_matters_only_to_a_pool_that_takes_it() {
    let values = json!({"id": "lt-1", "latest_version": 3, "instance_type": "m6i.large"});
    let template = change(
        "aws_launch_template",
        &["update"],
        &values,
        json!({"latest_version": null}),
    );

    let pinned = planned(&[template.clone(), kept(NODE_GROUP, &node_group())]);
    assert_eq!(before(&pinned).groups, pinned.groups);
    assert!(pinned.replaced_pools.is_empty());

    let edits = json!({"launch_template": [{"id": "lt-1", "version": null}]});
    let following = planned(&[
        template,
        change(NODE_GROUP, &["update"], &node_group(), edits),
    ]);
    assert_eq!(replaced(&following), ["web"]);
}

#[test]
fn an_auto_scaling_group_rolls_only_with_an_instance_refresh() {
    let group = json!({
        "name": "web", "min_size": 3, "max_size": 3, "tag": [{"key": "kubernetes.io/cluster/prod"}],
        "launch_template": [{"id": "lt-1", "version": "3"}],
    });
    let newer = json!([{"id": "lt-1", "version": "4"}]);
    let cases = [
        (json!({"launch_template": newer}), false),
        (
            json!({"launch_template": newer, "instance_refresh": [{}]}),
            true,
        ),
        (json!({"max_size": 4, "instance_refresh": [{}]}), false),
        (
            json!({"max_size": 4, "instance_refresh": [{"triggers": ["max_size"]}]}),
            true,
        ),
    ];
    check_updates("aws_autoscaling_group", &group, &cases);
}

#[test]
fn gke_rolls_only_for_a_feature_that_is_really_switched() {
    let with = |block: &str, enabled: Option<bool>| {
        let mut pool = gke_pool();
        let blocks = Vec::from_iter(enabled.map(|enabled| json!({"enabled": enabled})));
        pool["node_config"][0][block] = json!(blocks);
        pool
    };
    for (block, from, to, rolls) in [
        ("gcfs_config", None, Some(false), false),
        ("gcfs_config", Some(true), Some(false), true),
        ("gvnic", None, Some(true), true),
        ("gvnic", Some(true), Some(false), false),
        ("confidential_nodes", Some(true), Some(false), true),
        ("confidential_nodes", Some(true), None, false),
    ] {
        check_updates(GKE_POOL, &with(block, from), &[(with(block, to), rolls)]);
    }
}

#[test]
fn a_new_disk_rolls_no_pool_that_is_a_block_of_its_cluster() {
    let mut larger = gke_pool();
    larger["node_config"][0]["disk_size_gb"] = json!(200);
    check_updates(GKE_POOL, &gke_pool(), &[(larger.clone(), true)]);

    let cluster = json!({"name": "prod", "node_pool": [gke_pool()]});
    let cases = [(json!({"node_pool": [larger]}), false)];
    check_updates("google_container_cluster", &cluster, &cases);
}

#[test]
fn gke_rolls_for_a_new_version_or_machine() {
    let cases = [
        (json!({"version": "1.34.1-gke.1"}), true),
        (json!({"version": "1.33"}), false),
        (json!({"node_config": [{"machine_type": "e2-small"}]}), true),
        (
            json!({"node_config": [{"machine_type": "e2-medium", "labels": {"a": "b"}}]}),
            false,
        ),
        (json!({"node_count": 2}), false),
    ];
    check_updates(GKE_POOL, &gke_pool(), &cases);

    let cluster = json!({"name": "prod", "node_pool": [gke_pool()]});
    let mut upgraded = gke_pool();
    upgraded["version"] = json!("1.34.1-gke.1");
    let cases = [
        (json!({"node_pool": [upgraded]}), true),
        (json!({"min_master_version": "1.34"}), false),
    ];
    check_updates("google_container_cluster", &cluster, &cases);
}

#[test]
fn an_update_does_not_seem_to_remove_the_taints_that_gke_adds() {
    let cluster = planned(&[change(GKE_POOL, &["update"], &gke_pool(), json!({}))]);
    assert_eq!(before(&cluster).groups, cluster.groups);
}

#[test]
fn aks_rolls_for_a_new_version_or_machine() {
    let pool = json!({
        "kubernetes_cluster_id": "/prod", "name": "web", "node_count": 3,
        "orchestrator_version": "1.33.4", "vm_size": "Standard_D4s_v5",
    });
    let cases = [
        (json!({"orchestrator_version": "1.34"}), true),
        (json!({"vm_size": "Standard_D8s_v5"}), true),
        (
            json!({"node_taints": ["a:NoSchedule"], "fips_enabled": false, "zones": []}),
            false,
        ),
    ];
    check_updates(AKS_POOL, &pool, &cases);

    let cluster =
        json!({"name": "prod", "kubernetes_version": "1.33", "default_node_pool": [pool]});
    let mut upgraded = pool.clone();
    upgraded["orchestrator_version"] = json!("1.34");
    let cases = [
        (json!({"default_node_pool": [upgraded]}), true),
        (json!({"kubernetes_version": "1.34"}), false),
    ];
    check_updates("azurerm_kubernetes_cluster", &cluster, &cases);
}
