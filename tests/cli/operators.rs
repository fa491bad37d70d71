//! The pods that operators make, by their profiles.

use crate::support::manifests::*;
use crate::support::{Repo, check, faults, text};

const SHAPE: &str = "pools: [{name: a, nodes: 3, zones: [a, b, c], labels: {disk: ssd}, allocatable: {cpu: 4, memory: 8Gi}}]";

const ON_TAPE: &str = "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: disk, operator: In, values: [tape]}]}]}}}";

#[test]
fn the_known_faults_are_mended() {
    let cases = faults::cases("operators");
    assert_eq!(cases.len(), 8);
    for case in cases {
        faults::check(&case);
    }
}

/// Each kind with `COUNT` pods, and with an affinity at `AFFINITY`. Then a label that its operator gives those pods.
#[rustfmt::skip]
const KINDS: [(&str, &str, &str, &str); 14] = [
    ("monitoring.coreos.com/v1", "Prometheus", "replicas: COUNT, AFFINITY", "prometheus: db"),
    ("monitoring.coreos.com/v1", "Alertmanager", "replicas: COUNT, AFFINITY", "alertmanager: db"),
    ("monitoring.coreos.com/v1", "ThanosRuler", "replicas: COUNT, AFFINITY", "thanos-ruler: db"),
    ("postgresql.cnpg.io/v1", "Pooler", "instances: COUNT, deploymentStrategy: {type: Recreate}, template: {spec: {AFFINITY}}", "cnpg.io/poolerName: db"),
    ("kafka.strimzi.io/v1", "Kafka", "kafka: {replicas: COUNT, template: {pod: {AFFINITY}}}", "strimzi.io/name: db-kafka"),
    ("kafka.strimzi.io/v1", "Kafka", "zookeeper: {replicas: COUNT, template: {pod: {AFFINITY}}}", "strimzi.io/name: db-zookeeper"),
    ("kafka.strimzi.io/v1", "KafkaNodePool", "replicas: COUNT, template: {pod: {AFFINITY}}", "strimzi.io/pool-name: db"),
    ("kafka.strimzi.io/v1", "KafkaConnect", "replicas: COUNT, template: {pod: {AFFINITY}}", "strimzi.io/name: db-connect"),
    ("kafka.strimzi.io/v1", "KafkaMirrorMaker2", "replicas: COUNT, template: {pod: {AFFINITY}}", "strimzi.io/name: db-mirrormaker2"),
    ("elasticsearch.k8s.elastic.co/v1", "Elasticsearch", "nodeSets: [{name: hot, count: COUNT, podTemplate: {spec: {AFFINITY}}}]", "elasticsearch.k8s.elastic.co/statefulset-name: db-es-hot"),
    ("kibana.k8s.elastic.co/v1", "Kibana", "count: COUNT, podTemplate: {spec: {AFFINITY}}", "kibana.k8s.elastic.co/name: db"),
    ("rabbitmq.com/v1beta1", "RabbitmqCluster", "replicas: COUNT, AFFINITY", "app.kubernetes.io/name: db"),
    ("ray.io/v1", "RayCluster", "workerGroupSpecs: [{groupName: gpu, replicas: COUNT, template: {spec: {containers: [{name: c}], AFFINITY}}}]", "ray.io/group: gpu"),
    ("jobset.x-k8s.io/v1alpha2", "JobSet", "replicatedJobs: [{name: w, replicas: COUNT, template: {spec: {template: {spec: {containers: [{name: c}], AFFINITY}}}}}]", "jobset.sigs.k8s.io/jobset-name: db"),
];

fn apart(label: &str) -> String {
    format!(
        "affinity: {{podAntiAffinity: {{requiredDuringSchedulingIgnoredDuringExecution: [{{topologyKey: kubernetes.io/hostname, labelSelector: {{matchLabels: {{{label}}}}}}}]}}}}"
    )
}

#[test]
fn each_profile_finds_the_count_the_blocks_and_the_labels_and_proves_nothing() {
    for (version, kind, spec, label) in KINDS {
        let lint = |count: &str, block: &str| {
            check(
                &object(
                    version,
                    kind,
                    "db",
                    &format!(
                        "spec: {{{}}}",
                        spec.replace("COUNT", count).replace("AFFINITY", block)
                    ),
                ),
                SHAPE,
            )
        };
        assert_eq!(
            lint("2", &apart(label)).failing(),
            Vec::<String>::new(),
            "{kind}"
        );
        let report = lint("4", &apart(label));
        let finding = report.only("replicas-exceed-domains");
        assert!(
            finding["severity"] == "warning"
                && finding["details"].to_string().contains("this rests on how"),
            "{finding}"
        );
        // These make further pods, which the selector may mean.
        let severity = if ["Kafka", "KafkaConnect"].contains(&kind) {
            "note"
        } else {
            "warning"
        };
        assert_eq!(
            lint("2", &apart("app: other")).only("selector-matches-no-pod")["severity"],
            severity,
            "{kind}"
        );
        assert_eq!(
            lint("2", ON_TAPE).only("no-node-fits")["severity"],
            "warning",
            "{kind}"
        );
    }
}

#[test]
fn what_an_operator_adds_counts() {
    let cnpg = |spec: &str| {
        object(
            "postgresql.cnpg.io/v1",
            "Cluster",
            "db",
            &format!("spec: {{{spec}}}"),
        )
    };
    let rollout = |replicas: u32| {
        let strategy = "strategy: {blueGreen: {antiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {}}}}";
        workload(
            "Rollout",
            "web",
            &format!("replicas: {replicas}\n{strategy}"),
            "nodeSelector: {kubernetes.io/hostname: one}",
        )
        .replace("apps/v1", "argoproj.io/v1alpha1")
    };
    let one_node = "pools: [{name: a, nodes: 1, labels: {kubernetes.io/hostname: one}, allocatable: {cpu: 4, memory: 1Gi}}]";
    for (manifest, shape, rule) in [
        (cnpg("instances: 4"), SHAPE, None),
        (
            cnpg("instances: 4, affinity: {podAntiAffinityType: required}"),
            SHAPE,
            Some("replicas-exceed-domains"),
        ),
        (
            cnpg(
                "instances: 4, affinity: {podAntiAffinityType: required, enablePodAntiAffinity: false}",
            ),
            SHAPE,
            None,
        ),
        (
            cnpg("instances: 2, affinity: {nodeSelector: {disk: tape}}"),
            SHAPE,
            Some("no-node-fits"),
        ),
        (
            object(
                "rabbitmq.com/v1beta1",
                "RabbitmqCluster",
                "db",
                "spec: {replicas: 1}",
            ),
            one_node,
            Some("no-node-fits"),
        ),
        (
            object(
                "rabbitmq.com/v1beta1",
                "RabbitmqCluster",
                "db",
                "spec: {resources: {}}",
            ),
            one_node,
            None,
        ),
        (
            object(
                "acid.zalan.do/v1",
                "postgresql",
                "db",
                "spec: {numberOfInstances: 2, resources: {requests: {cpu: '9'}}}",
            ),
            SHAPE,
            Some("no-node-fits"),
        ),
        (
            object(
                "kafka.strimzi.io/v1",
                "KafkaConnect",
                "db",
                "spec: {rack: {topologyKey: example.com/rack}}",
            ),
            SHAPE,
            Some("no-node-fits"),
        ),
        (
            object(
                "monitoring.coreos.com/v1",
                "Prometheus",
                "db",
                "spec: {replicas: 2, topologySpreadConstraints: [{maxSkew: 1, topologyKey: kubernetes.io/hostname, whenUnsatisfiable: DoNotSchedule, additionalLabelSelectors: OnShard}]}",
            ),
            SHAPE,
            None,
        ),
        (rollout(1), one_node, Some("rollout-deadlock")),
    ] {
        let report = check(&manifest, shape);
        let failing = report
            .findings()
            .iter()
            .filter(|finding| finding["severity"] != "note");
        assert_eq!(
            failing
                .map(|finding| text(&finding["rule"]))
                .collect::<Vec<_>>(),
            Vec::from_iter(rule),
            "{manifest}"
        );
    }
}

#[test]
fn a_node_pool_takes_the_template_of_its_kafka_from_another_file() {
    let kafka = object(
        "kafka.strimzi.io/v1",
        "Kafka",
        "bus",
        &format!(
            "spec: {{kafka: {{template: {{pod: {{{}}}}}}}}}",
            apart("strimzi.io/name: bus-kafka")
        ),
    );
    let pool = "apiVersion: kafka.strimzi.io/v1\nkind: KafkaNodePool\nmetadata: {name: all, labels: {strimzi.io/cluster: bus}}\nspec: {replicas: 4}";
    let repo = Repo::new(&[("pool.yaml", pool)]);
    repo.assert_gap("Folder/.", "partly", "Kafka bus");
    repo.write("kafka.yaml", kafka);
    assert_eq!(
        repo.lint("--nodes 3").only("replicas-exceed-domains")["path"],
        "kafka.yaml"
    );
}

#[test]
fn a_kind_without_a_profile_is_partly_judged_until_the_configuration_has_one() {
    let cache = object(
        "example.com/v1",
        "Cache",
        "db",
        "spec: {size: 4, spread: true, placement: {nodeSelector: {disk: ssd}}}",
    );
    let repo = Repo::new(&[("cache.yaml", &cache)]);
    repo.assert_gap("Folder/.", "partly", "how a Cache becomes pods");
    let layers = format!(
        "[{{add: {{metadata: {{labels: {{cache: $(metadata.name)}}}}, spec: {{containers: [{{name: c}}], nodeSelector: $(spec.placement.nodeSelector)}}}}}}, \
         {{when: {{spec.spread: true}}, add: {{spec: {{{}}}}}}}]",
        apart("cache: $(metadata.name)")
    );
    repo.write(
        ".afflint.yaml",
        format!("kinds: [{{kind: Cache, replicas: spec.size, pod: {layers}}}]"),
    );
    assert_eq!(repo.unit("Folder/.")["status"], "judged");
    let report = repo.lint("--nodes 3");
    let finding = report.only("replicas-exceed-domains");
    assert!(
        finding["severity"] == "warning" && finding["fix"].is_null(),
        "{finding}"
    );
}

#[test]
fn each_budget_of_a_resource_counts() {
    let spec = "spec: {kafka: {replicas: 3, template: {podDisruptionBudget: {maxUnavailable: 0}}}, zookeeper: {replicas: 3}}";
    let report = check(&object("kafka.strimzi.io/v1", "Kafka", "bus", spec), SHAPE);
    assert!(text(&report.only("budget-blocks-drain")["help"]).contains("Drain Cleaner"));
}

#[test]
fn a_selector_that_the_operator_fills_in_is_not_missed() {
    let spread = "topologySpreadConstraints: [{maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: DoNotSchedule}]";
    for (version, kind, spec) in [
        (
            "rabbitmq.com/v1beta1",
            "RabbitmqCluster",
            "override: {statefulSet: {spec: {template: {spec: {SPREAD}}}}}",
        ),
        (
            "elasticsearch.k8s.elastic.co/v1",
            "Elasticsearch",
            "nodeSets: [{name: a, count: 3, zoneAwareness: {}, podTemplate: {spec: {SPREAD}}}]",
        ),
    ] {
        let manifest = object(
            version,
            kind,
            "db",
            &format!("spec: {{{}}}", spec.replace("SPREAD", spread)),
        );
        assert_eq!(
            check(&manifest, SHAPE).failing(),
            Vec::<String>::new(),
            "{kind}"
        );
    }
}
