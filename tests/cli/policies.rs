//! ValidatingAdmissionPolicies, and `--manifests`.

use serde_json::{Value, json};

use crate::support::policies::{binding, policy};
use crate::support::{Repo, project, text};

const WEB: &str = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web, namespace: shop}\nspec:\n  replicas: 3\n  selector: {matchLabels: {app: web}}\n  template:\n    metadata: {labels: {app: web}}\n    spec:\n      containers:\n        - {name: bare, image: 'a:1', env: [{name: KEY, value: hunter2}]}\n        - {name: sized, image: 'b:1', resources: {requests: {cpu: 1}}}\n";
const SERVICE: &str = "apiVersion: v1\nkind: Service\nmetadata: {name: web}\nspec: {type: NodePort, ports: [{port: 80}]}\n";

fn bound(policy: &Value, binding: &Value) -> Repo {
    Repo::new(&[
        ("k8s/policy.yaml", &format!("{policy}\n---\n{binding}\n")),
        ("k8s/web.yaml", WEB),
        ("k8s/service.yaml", SERVICE),
    ])
    .with_programs()
}

#[test]
fn the_binding_sets_the_severity_and_the_finding_is_on_the_item_at_fault() {
    let policy = policy(
        "deployments",
        "$P.containers.filter(c, !has(c.resources.requests)).size() == 0",
    );
    for (action, severity) in [("Deny", "error"), ("Warn", "warning"), ("Audit", "note")] {
        let repo = bound(&policy, &binding(action));
        let report = repo.lint("k8s");
        assert_eq!(report.only("admission-policy")["severity"], severity);
        assert!(
            repo.line(report.only("admission-policy"))
                .contains("name: bare")
        );
    }
}

#[test]
fn a_policy_reaches_pods_and_kinds_that_have_nothing_to_do_with_scheduling() {
    for (resource, expression) in [
        (
            "pods",
            "object.spec.containers.all(c, has(c.resources.requests))",
        ),
        ("services", "object.spec.type != 'NodePort'"),
    ] {
        assert_eq!(
            bound(&policy(resource, expression), &binding("Deny"))
                .lint("k8s")
                .only("admission-policy")["effect"],
            "rejected"
        );
    }
}

#[test]
fn what_only_the_cluster_knows_is_undecided() {
    let unknown = [
        ("deployments", "request.userInfo.username == 'admin'"),
        (
            "deployments",
            "authorizer.group('').resource('pods').check('create').allowed()",
        ),
        ("deployments", "url('https://a').getHost() == 'b'"),
        ("deployments", "'tier' in namespaceObject.metadata.labels"),
        (
            "deployments",
            "lists.range(1000).all(a, lists.range(1000).all(b, true))",
        ),
        ("deployments", "!('banned' in object.metadata.annotations)"),
        ("services", "has(object.spec.clusterIP)"),
        ("pods", "has(object.spec.tolerations)"),
    ];
    for (resource, expression) in unknown {
        let report = bound(&policy(resource, expression), &binding("Deny")).lint("k8s");
        assert_eq!(
            (
                report.failing().len(),
                report.summary("undecided").as_array().unwrap().len()
            ),
            (0, 1),
            "{expression}"
        );
    }
}

#[test]
fn a_message_shows_no_value_that_could_be_a_secret() {
    for (expression, shown) in [
        ("'has ' + string(object.spec.replicas)", "has 3"),
        (
            "'is ' + object.spec.template.spec.containers[0].env[0].value",
            "is …",
        ),
    ] {
        let mut policy = policy("deployments", "$P.containers[0].env[0].value == ''");
        policy["spec"]["validations"][0]["messageExpression"] = json!(expression);
        let printed = bound(&policy, &binding("Deny")).run("k8s").stdout;
        assert!(
            printed.contains(shown) && !printed.contains("hunter2"),
            "{printed}"
        );
    }
}

#[test]
fn parameters_and_the_old_object_decide_a_change() {
    let mut policy = policy(
        "deployments",
        "oldObject == null || object.spec.replicas <= oldObject.spec.replicas + int(params.data.step)",
    );
    let mut binding = binding("Deny");
    policy["spec"]["paramKind"] = json!({"apiVersion": "v1", "kind": "ConfigMap"});
    binding["spec"]["paramRef"] = json!({"name": "limits", "parameterNotFoundAction": "Deny"});
    let repo = bound(&policy, &binding);
    repo.write("k8s/limits.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: limits, namespace: shop}\ndata: {step: '2'}\n");
    repo.commit();
    for (replicas, verdict) in [
        ("replicas: 5", "completes"),
        ("paused: false", "unknown"),
        ("replicas: 6", "rejected"),
    ] {
        repo.write("k8s/web.yaml", WEB.replace("replicas: 3", replicas));
        assert_eq!(
            repo.lint("k8s --since HEAD --plan --nodes 9").0["verdict"],
            verdict
        );
    }
}

#[test]
fn the_example_policies_are_rules_that_a_baseline_hides() {
    let repo = Repo::copy_of(&project().join("examples/policies"));
    repo.write(".afflint.yaml", "policies: ['*.yaml']\n");
    repo.write(
        "production/web.yaml",
        WEB.replace("replicas: 3", "replicas: 1")
            .replace("a:1", "a")
            .replace("shop", "production"),
    );
    let report = repo.lint("production");
    assert_eq!(
        report
            .findings()
            .iter()
            .map(|one| text(&one["rule"]))
            .collect::<Vec<_>>(),
        ["policy-custom"; 3]
    );
    repo.run("production --write-baseline known.json");
    assert_eq!(
        repo.lint("production --baseline known.json")
            .findings()
            .len(),
        0
    );
}

#[test]
fn a_baseline_tells_two_validations_of_one_field_apart() {
    let repo = Repo::new(&[
        (".afflint.yaml", "policies: [policy.yaml]\n"),
        ("k8s/web.yaml", WEB),
    ]);
    let demand = |expressions: [&str; 2]| {
        let mut both = policy("deployments", "true");
        both["spec"]["validations"] = json!(expressions.map(|one| json!({"expression": one})));
        repo.write("policy.yaml", both.to_string());
    };
    let new_findings = || repo.lint("k8s --baseline known.json").findings().len();
    demand(["object.spec.replicas > 3", "object.spec.replicas < 9"]);
    repo.run("k8s --write-baseline known.json");
    demand(["object.spec.replicas < 9", "object.spec.replicas\n  > 3"]);
    assert_eq!(new_findings(), 0);
    repo.write("k8s/web.yaml", WEB.replace("replicas: 3", "replicas: 20"));
    assert_eq!(new_findings(), 1);
}

#[test]
fn manifests_has_every_kind_under_its_unit_and_no_data_of_a_secret() {
    let secret =
        "apiVersion: v1\nkind: Secret\nmetadata: {name: db}\nstringData: {password: hunter3}\n";
    let overlay = "namespace: prod\nresources: [all.yaml]\nconfigMapGenerator: [{name: c, literals: [a=b]}]\n";
    let repo = Repo::new(&[
        ("plain/s.yaml", secret),
        ("prod/all.yaml", &[WEB, SERVICE, secret].join("---\n")),
        ("prod/kustomization.yaml", overlay),
    ]);
    let output = repo.run("--manifests --strict").succeeded();
    let kind =
        |document: &str| text(&serde_yaml::from_str::<Value>(document).unwrap()["kind"]).to_owned();
    let mut kinds: Vec<String> = output.stdout.split("---\n").skip(1).map(kind).collect();
    kinds.sort();
    assert_eq!(
        kinds,
        ["ConfigMap", "Deployment", "Secret", "Secret", "Service"]
    );
    assert!(
        output.stdout.contains("# Kustomize/prod") && !output.stdout.contains("hunter3"),
        "{}",
        output.stdout
    );

    repo.write(
        "prod/kustomization.yaml",
        "resources: [all.yaml, 'https://example.invalid/base.yaml']\n",
    );
    let output = repo.run("--manifests --strict");
    assert!(
        output.code == 1 && output.stderr.contains("did not see"),
        "{}",
        output.stderr
    );
}

#[test]
fn what_a_controller_or_a_deployer_adds_gives_no_error() {
    let owned = |kind: &str, more: &str, pod: &str| {
        crate::support::manifests::workload(kind, "shop/web", more, pod)
    };
    let claims = "volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]";
    for (manifest, resource, expression) in [
        (
            owned("StatefulSet", claims, ""),
            "pods",
            "object.spec.volumes.exists(v, v.name == 'data')",
        ),
        (
            owned("StatefulSet", "", ""),
            "pods",
            "object.metadata.labels.exists(k, k.endsWith('pod-index'))",
        ),
        (
            owned("DaemonSet", "", ""),
            "pods",
            "has(object.spec.affinity)",
        ),
        (
            owned("Deployment", "", "runtimeClassName: sandbox"),
            "pods",
            "has(object.spec.nodeSelector)",
        ),
        (
            owned("Deployment", "", ""),
            "pods",
            "object.metadata.ownerReferences[0].kind == 'ReplicaSet'",
        ),
        (
            owned("Deployment", "", ""),
            "deployments",
            "object.metadata.labels.exists(k, k.endsWith('managed-by'))",
        ),
        (
            owned("Deployment", "", ""),
            "deployments",
            "isSemver('v1.2', true) && isQuantity('100P') && quantity('0.0001').isLessThan(quantity('0.0005'))",
        ),
    ] {
        let repo = bound(&policy(resource, expression), &binding("Deny"));
        repo.write("k8s/web.yaml", manifest);
        assert_eq!(
            repo.lint("k8s --select admission-policy").all(),
            [""; 0],
            "{expression}"
        );
    }
}

#[test]
fn a_custom_resource_without_a_namespace_may_be_in_none() {
    let mut policy = policy("issuers", "false");
    policy["spec"]["matchConstraints"]["resourceRules"][0]["scope"] = json!("Namespaced");
    for (namespace, errors) in [("", 0), ("namespace: shop", 1)] {
        let repo = bound(&policy, &binding("Deny"));
        repo.write(
            "k8s/issuer.yaml",
            format!(
                "apiVersion: example.com/v1\nkind: Issuer\nmetadata: {{name: a, {namespace}}}\n"
            ),
        );
        assert_eq!(repo.lint("k8s").count("error admission-policy"), errors);
    }
}

#[test]
fn a_policy_on_pods_rejects_only_a_change_that_makes_one() {
    for (from, to, errors) in [
        ("replicas: 3", "replicas: 2", 0),
        ("replicas: 3", "replicas: 4", 1),
        ("a:1", "a:2", 1),
    ] {
        let repo = bound(&policy("pods", "false"), &binding("Deny"));
        repo.commit();
        repo.write("k8s/web.yaml", WEB.replace(from, to));
        assert_eq!(
            repo.lint("k8s --since HEAD")
                .count("error admission-policy"),
            errors,
            "{to}"
        );
    }
}
