//! What the API server demands of single fields, and of fields of one map together.

use std::sync::LazyLock;

use rustc_hash::{FxHashMap, FxHashSet};

use super::cron;
use super::violation::{Problem, Site, Violation, known, set};
use crate::model::schema::Type;
use crate::model::{self, Fault, quantity, syntax};
use crate::text::phrase;
use crate::yaml::{Entry, Node};

#[derive(Clone, Copy)]
enum Demand {
    Required,
    /// An empty string is not taken for the default.
    NotEmpty,
    AtLeast(i64),
    Within(i64, i64),
    /// With spaces between the choices. For a list, of each item.
    OneOf(&'static str),
    /// The function says what is wrong with a string.
    Syntax(fn(&str) -> Option<&'static str>),
    /// A port by its number or by its name.
    Port,
    /// A count, or a percentage up to this.
    Portion(u32),
    /// A list has no more items.
    MostItems(usize),
    Labels,
    Annotations,
    NoneNegative,
    /// No two items of the list have the same value for this key.
    Unique(&'static str),
    /// These three are about all the fields of their row together.
    AtMostOne,
    ExactlyOne,
    Ascending,
}
use Demand::*;

const DNS_LABEL: Demand = Syntax(syntax::namespace);
const SUBDOMAIN: Demand = Syntax(syntax::subdomain);
const PORT_NUMBER: Demand = Within(1, 65535);
const FILE_MODE: Demand = Within(0, 0o777);
const USER: Demand = Within(0, i32::MAX as i64);
const ADDRESS: Demand = Syntax(syntax::address);
const BELOW: Demand = Syntax(syntax::descending_path);

/// Structures, their fields, and what is demanded of each. Names have spaces between them.
#[rustfmt::skip]
const DEMANDS: &[(&str, &str, Demand)] = &[
    ("ObjectMeta", "labels", Labels), ("ObjectMeta", "annotations", Annotations),
    ("LabelSelector", "matchLabels", Labels),
    ("LabelSelectorRequirement", "key operator", Required), ("LabelSelectorRequirement", "key", Syntax(syntax::label_key)),
    ("LabelSelectorRequirement", "values", Syntax(syntax::label_value)),
    ("LabelSelectorRequirement", "operator", OneOf("In NotIn Exists DoesNotExist")),

    ("PodSpec", "containers", Required), ("PodSpec", "restartPolicy", OneOf("Always OnFailure Never")),
    ("PodSpec", "dnsPolicy", OneOf("ClusterFirstWithHostNet ClusterFirst Default None")),
    ("PodSpec PriorityClass", "preemptionPolicy", OneOf("PreemptLowerPriority Never")),
    ("PodSpec", "serviceAccountName nodeName priorityClassName runtimeClassName", SUBDOMAIN), ("PodSpec", "hostname subdomain", DNS_LABEL),
    ("PodSpec", "activeDeadlineSeconds", AtLeast(1)), ("PodSpec", "volumes resourceClaims schedulingGates", Unique("name")),
    ("PodOS", "name", OneOf("linux windows")), ("HostAlias", "ip", Required),
    ("HostAlias", "ip", ADDRESS), ("HostAlias", "hostnames", SUBDOMAIN), ("PodDNSConfigOption Sysctl", "name", Required),
    ("PodDNSConfig", "nameservers", ADDRESS), ("PodDNSConfig", "nameservers", MostItems(3)), ("PodDNSConfig", "searches", MostItems(32)),
    ("Sysctl", "name", Syntax(syntax::sysctl)), ("PodSecurityContext", "sysctls", Unique("name")), ("SleepAction", "seconds", AtLeast(0)),
    ("PodResourceClaim", "name", Required), ("PodResourceClaim", "name", DNS_LABEL),
    ("PodResourceClaim", "resourceClaimName resourceClaimTemplateName source", ExactlyOne),
    ("PodSecurityContext SecurityContext", "runAsUser runAsGroup", USER), ("PodSecurityContext", "fsGroup", USER),
    ("PodSecurityContext", "fsGroupChangePolicy", OneOf("OnRootMismatch Always")),
    ("SeccompProfile AppArmorProfile", "type", Required), ("SeccompProfile AppArmorProfile", "type", OneOf("Localhost RuntimeDefault Unconfined")),

    ("Container", "name image", Required), ("Container", "name", DNS_LABEL), ("Container", "imagePullPolicy", OneOf("Always IfNotPresent Never")),
    ("Container", "terminationMessagePolicy", OneOf("File FallbackToLogsOnError")), ("Container", "restartPolicy", OneOf("Always OnFailure Never")),
    ("Container", "ports", Unique("name")), ("Container", "volumeMounts", Unique("mountPath")),
    ("ContainerPort", "containerPort", Required), ("ContainerPort", "containerPort", PORT_NUMBER), ("ContainerPort", "hostPort", Within(0, 65535)),
    ("ContainerPort", "name", Syntax(syntax::port_name)), ("ContainerPort", "protocol", OneOf("TCP UDP SCTP")),
    ("EnvVar", "name", Required), ("EnvVar", "name", Syntax(syntax::variable_name)), ("EnvVar", "value valueFrom", AtMostOne),
    ("EnvVarSource", "fieldRef resourceFieldRef configMapKeyRef secretKeyRef fileKeyRef", ExactlyOne),
    ("EnvFromSource", "configMapRef secretRef", ExactlyOne),
    ("ConfigMapKeySelector SecretKeySelector", "name key", Required), ("ConfigMapKeySelector SecretKeySelector", "key", Syntax(syntax::data_key)),
    ("ConfigMapEnvSource SecretEnvSource ConfigMapVolumeSource", "name", Required),
    ("ConfigMapKeySelector SecretKeySelector ConfigMapEnvSource SecretEnvSource", "name", Syntax(syntax::name_prefix)),
    ("ObjectFieldSelector", "fieldPath", Required), ("ObjectFieldSelector", "fieldPath", Syntax(syntax::field_path)), ("ResourceFieldSelector", "resource", Required),
    ("ResourceFieldSelector", "resource", Syntax(syntax::resource_field)), ("HTTPHeader", "name", Syntax(syntax::header_name)),
    ("ResourceRequirements", "requests limits", NoneNegative),
    ("Probe", "exec httpGet tcpSocket grpc", ExactlyOne), ("LifecycleHandler", "exec httpGet tcpSocket sleep", ExactlyOne),
    ("Probe", "initialDelaySeconds timeoutSeconds periodSeconds successThreshold failureThreshold", AtLeast(0)),
    ("Probe", "terminationGracePeriodSeconds", AtLeast(1)), ("ExecAction", "command", Required),
    ("HTTPGetAction TCPSocketAction GRPCAction", "port", Required), ("HTTPGetAction TCPSocketAction GRPCAction", "port", Port),
    ("HTTPGetAction", "scheme", OneOf("HTTP HTTPS")), ("HTTPHeader", "name", Required),

    ("VolumeMount", "name mountPath", Required), ("VolumeMount", "subPath subPathExpr", BELOW), ("VolumeMount", "subPath subPathExpr", AtMostOne),
    ("VolumeMount", "mountPropagation", OneOf("None HostToContainer Bidirectional")),
    ("Volume", "name", Required), ("Volume", "name", DNS_LABEL),
    ("Volume", "configMap secret emptyDir hostPath persistentVolumeClaim projected downwardAPI csi ephemeral nfs image", AtMostOne),
    ("SecretVolumeSource", "secretName", Required), ("PersistentVolumeClaimVolumeSource", "claimName", Required),
    ("HostPathVolumeSource", "path", Required), ("NFSVolumeSource", "server path", Required), ("CSIVolumeSource", "driver", Required),
    ("HostPathVolumeSource", "type", OneOf("DirectoryOrCreate Directory FileOrCreate File Socket CharDevice BlockDevice")),
    ("SecretVolumeSource ConfigMapVolumeSource ProjectedVolumeSource DownwardAPIVolumeSource", "defaultMode", FILE_MODE),
    ("KeyToPath", "key path", Required), ("KeyToPath", "path", BELOW), ("KeyToPath", "mode", FILE_MODE),
    ("EphemeralVolumeSource", "volumeClaimTemplate", Required), ("NFSVolumeSource", "path", Syntax(syntax::absolute_path)),
    ("VolumeProjection", "secret configMap downwardAPI serviceAccountToken", AtMostOne), ("SecretProjection ConfigMapProjection", "name", Required),
    ("ServiceAccountTokenProjection DownwardAPIVolumeFile", "path", Required), ("ServiceAccountTokenProjection", "expirationSeconds", Within(600, 1 << 32)),
    ("DownwardAPIVolumeFile", "path", BELOW), ("DownwardAPIVolumeFile", "fieldRef resourceFieldRef", ExactlyOne), ("DownwardAPIVolumeFile", "mode", FILE_MODE),

    ("Deployment ReplicaSet StatefulSet DaemonSet Job CronJob Pod PersistentVolumeClaim HorizontalPodAutoscaler PodTemplateSpec", "spec", Required),
    ("DeploymentSpec ReplicaSetSpec StatefulSetSpec DaemonSetSpec", "selector template", Required),
    ("DeploymentSpec ReplicaSetSpec StatefulSetSpec ReplicationControllerSpec", "replicas", AtLeast(0)),
    ("DeploymentSpec ReplicaSetSpec StatefulSetSpec DaemonSetSpec ReplicationControllerSpec", "minReadySeconds", AtLeast(0)),
    ("DeploymentSpec DaemonSetSpec", "revisionHistoryLimit", AtLeast(0)),
    ("DeploymentStrategy", "type", OneOf("Recreate RollingUpdate")),
    ("StatefulSetUpdateStrategy DaemonSetUpdateStrategy", "type", OneOf("OnDelete RollingUpdate")),
    ("RollingUpdateDeployment", "maxSurge", Portion(u32::MAX)), ("RollingUpdateDaemonSet", "maxSurge", Portion(100)),
    ("RollingUpdateDeployment RollingUpdateDaemonSet", "maxUnavailable", Portion(100)),
    ("RollingUpdateStatefulSetStrategy", "partition", AtLeast(0)), ("StatefulSetOrdinals", "start", AtLeast(0)),
    ("StatefulSetSpec", "podManagementPolicy", OneOf("OrderedReady Parallel")),
    ("StatefulSetPersistentVolumeClaimRetentionPolicy", "whenDeleted whenScaled", OneOf("Retain Delete")),
    ("JobSpec", "parallelism completions backoffLimit activeDeadlineSeconds ttlSecondsAfterFinished backoffLimitPerIndex maxFailedIndexes", AtLeast(0)),
    ("JobSpec", "completionMode", OneOf("NonIndexed Indexed")), ("JobSpec", "podReplacementPolicy", OneOf("TerminatingOrFailed Failed")),
    ("PodFailurePolicyRule", "action", Required), ("PodFailurePolicyRule", "action", OneOf("FailJob FailIndex Ignore Count")),
    ("PodFailurePolicyRule", "onExitCodes onPodConditions", ExactlyOne), ("PodFailurePolicyOnPodConditionsPattern", "type", Required),
    ("PodFailurePolicyOnExitCodesRequirement", "operator values", Required), ("PodFailurePolicyOnExitCodesRequirement", "operator", OneOf("In NotIn")),
    ("CronJobSpec", "timeZone", NotEmpty), ("CronJobSpec", "timeZone", Syntax(cron::zone_problem)),
    ("CronJobSpec", "schedule jobTemplate", Required), ("CronJobSpec", "schedule", Syntax(cron::problem)),
    ("CronJobSpec", "concurrencyPolicy", OneOf("Allow Forbid Replace")),
    ("CronJobSpec", "startingDeadlineSeconds successfulJobsHistoryLimit failedJobsHistoryLimit", AtLeast(0)),

    ("PodDisruptionBudgetSpec", "minAvailable maxUnavailable", AtMostOne), ("PodDisruptionBudgetSpec", "minAvailable maxUnavailable", Portion(100)),
    ("PodDisruptionBudgetSpec", "unhealthyPodEvictionPolicy", OneOf("IfHealthyBudget AlwaysAllow")),
    ("HorizontalPodAutoscalerSpec HorizontalPodAutoscalerSpecV1", "scaleTargetRef maxReplicas", Required),
    ("HorizontalPodAutoscalerSpec HorizontalPodAutoscalerSpecV1", "maxReplicas", AtLeast(1)),
    ("HorizontalPodAutoscalerSpec HorizontalPodAutoscalerSpecV1", "minReplicas maxReplicas", Ascending),
    ("HorizontalPodAutoscalerSpecV1", "targetCPUUtilizationPercentage", AtLeast(1)),
    ("CrossVersionObjectReference CrossVersionObjectReferenceV1", "kind name", Required),
    ("MetricSpec", "type", Required), ("MetricSpec", "type", OneOf("Resource ContainerResource Pods Object External")),
    ("MetricSpec", "resource containerResource pods object external", ExactlyOne),
    ("ResourceMetricSource", "name target", Required), ("ContainerResourceMetricSource", "name container target", Required),
    ("PodsMetricSource ExternalMetricSource ObjectMetricSource", "metric target", Required), ("MetricIdentifier", "name", Required),
    ("MetricTarget", "type", Required), ("MetricTarget", "type", OneOf("Utilization Value AverageValue")), ("MetricTarget", "averageUtilization", AtLeast(1)),
    ("ObjectMetricSource", "describedObject", Required), ("ContainerResourceMetricSource", "container", DNS_LABEL),
    ("HPAScalingRules", "stabilizationWindowSeconds", Within(0, 3600)), ("HPAScalingRules", "selectPolicy", OneOf("Max Min Disabled")),
    ("HPAScalingPolicy", "type value periodSeconds", Required), ("HPAScalingPolicy", "type", OneOf("Pods Percent")),
    ("HPAScalingPolicy", "value", AtLeast(1)), ("HPAScalingPolicy", "periodSeconds", Within(1, 1800)),

    ("PersistentVolumeClaimSpec", "accessModes resources", Required), ("VolumeResourceRequirements", "requests", Required),
    ("PersistentVolumeClaimSpec PersistentVolumeSpec", "accessModes", OneOf("ReadWriteOnce ReadOnlyMany ReadWriteMany ReadWriteOncePod")),
    ("PersistentVolumeClaimSpec PersistentVolumeSpec", "volumeMode", OneOf("Filesystem Block")),
    ("PersistentVolumeClaimSpec PersistentVolumeSpec", "storageClassName", SUBDOMAIN),
    ("StorageClass", "provisioner", Required), ("StorageClass", "reclaimPolicy", OneOf("Delete Retain")),
    ("StorageClass", "volumeBindingMode", OneOf("Immediate WaitForFirstConsumer")),
    ("ResourceQuotaSpec", "hard", NoneNegative), ("ResourceQuotaSpec", "scopes", OneOf(SCOPES)),
    ("ScopedResourceSelectorRequirement", "scopeName operator", Required), ("ScopedResourceSelectorRequirement", "scopeName", OneOf(SCOPES)),
    ("ScopedResourceSelectorRequirement", "operator", OneOf("In NotIn Exists DoesNotExist")),
    ("LimitRangeSpec", "limits", Unique("type")), ("LimitRangeItem", "type", Required),
    ("LimitRangeItem", "max default", NoneNegative), ("StatefulSetSpec", "serviceName", DNS_LABEL),
    ("JobSpec", "completionMode", NotEmpty), ("PodSpec PriorityClass", "preemptionPolicy", NotEmpty), ("PersistentVolumeClaimSpec", "volumeMode", NotEmpty),
    ("PodDisruptionBudgetSpec", "minAvailable maxUnavailable unhealthyPodEvictionPolicy", NotEmpty), ("HPAScalingRules", "selectPolicy policies", NotEmpty),
    ("RollingUpdateDeployment RollingUpdateDaemonSet", "maxSurge maxUnavailable", NotEmpty),
    ("RuntimeClass", "handler", Required), ("RuntimeClass", "handler", DNS_LABEL), ("Overhead", "podFixed", NoneNegative), ("Scheduling", "nodeSelector", Labels),
    ("Toleration", "operator", OneOf("Equal Exists")), ("Toleration", "effect", OneOf("NoSchedule PreferNoSchedule NoExecute")), ("Toleration", "key", Syntax(syntax::label_key)),
];

const SCOPES: &str = "Terminating NotTerminating BestEffort NotBestEffort PriorityClass CrossNamespacePodAffinity VolumeAttributesClass";

type Row = (Vec<&'static str>, Demand);

static BY_STRUCTURE: LazyLock<FxHashMap<&str, Vec<Row>>> = LazyLock::new(|| {
    let mut rows: FxHashMap<&str, Vec<Row>> = FxHashMap::default();
    for &(structures, keys, demand) in DEMANDS {
        for structure in structures.split(' ') {
            rows.entry(structure)
                .or_default()
                .push((keys.split(' ').collect(), demand));
        }
    }
    rows
});

pub fn check(structure: &str, site: &mut Site) {
    let map = site.map;
    for (keys, demand) in BY_STRUCTURE.get(structure).into_iter().flatten() {
        let mut written = keys.iter().filter_map(|key| set(map, key));
        match demand {
            Required => keys.iter().for_each(|key| site.require(key)),
            NotEmpty => {
                for entry in keys
                    .iter()
                    .filter(|key| set(map, key).is_none())
                    .filter_map(|key| map.entry(key))
                {
                    site.refuse_form(entry, "give it a value, or delete it");
                }
            }
            AtMostOne | ExactlyOne => match (written.next(), written.next()) {
                (Some(first), Some(second)) => site.refuse(
                    second,
                    format!("cannot stand beside `{}`", first.name()),
                    "delete one of the two",
                ),
                (None, _) if matches!(demand, ExactlyOne) => site.require_in(map, site.at, keys),
                _ => {}
            },
            Ascending => {
                if let (Some(low), Some(high)) = (written.next(), written.next())
                    && low
                        .value
                        .as_int()
                        .zip(high.value.as_int())
                        .is_some_and(|(low, high)| low > high)
                {
                    site.refuse(
                        high,
                        format!("is below `{}`", low.name()),
                        format!("raise it, or lower `{}`", low.name()),
                    );
                }
            }
            _ => written.for_each(|entry| check_value(site, entry, *demand)),
        }
    }
}

fn check_value(site: &mut Site, entry: &Entry, demand: Demand) {
    let (value, number) = (&entry.value, entry.value.as_int());
    match demand {
        AtLeast(least) if number.is_some_and(|number| number < least) => site.refuse(
            entry,
            format!("must be at least {least}"),
            "write a larger number",
        ),
        Within(least, most) if number.is_some_and(|number| !(least..=most).contains(&number)) => {
            let help = if most == 0o777 {
                "write an octal number with a leading zero, such as 0644"
            } else {
                "write a number in that range"
            };
            site.refuse(entry, format!("must be between {least} and {most}"), help);
        }
        OneOf(choices) => {
            let choices = || choices.split_ascii_whitespace();
            // A word in capitals may be a stand-in, unless it is one of these.
            let is_wrong = |node: &&Node| {
                node.as_str().is_some_and(|word| {
                    choices().all(|choice| choice != word)
                        && (known(node).is_some() || phrase::closest(word, choices()).is_some())
                })
            };
            if let Some(wrong) = [value]
                .into_iter()
                .chain(value.items())
                .find(is_wrong)
                .and_then(Node::as_str)
            {
                site.refuse(
                    entry,
                    "has no such choice",
                    phrase::suggest(wrong, &Vec::from_iter(choices())),
                );
            }
        }
        Syntax(problem) => {
            let help_for = |node: &Node| problem(node.as_str()?).filter(|_| known(node).is_some());
            if let Some(help) = help_for(value).or_else(|| value.items().iter().find_map(help_for))
            {
                site.refuse_form(entry, help);
            }
        }
        Port if known(value).is_some_and(|text| text.parse::<u16>().is_ok()) => site.refuse(
            entry,
            "is read as the name of a port",
            "write the number without quotes",
        ),
        Port => check_value(
            site,
            entry,
            if number.is_some() {
                PORT_NUMBER
            } else {
                Syntax(syntax::port_name)
            },
        ),
        Portion(_) if known(value).is_some() && !Type::Portion.admits(value) => {
            let fault = Fault::WrongType {
                field: entry.key.value.clone(),
                node: value.clone(),
                expected: Type::Portion,
            };
            site.out.push(Violation {
                field: entry.key.value.clone(),
                span: value.span.clone(),
                problem: Problem::WrongType(Box::new(fault)),
            });
        }
        Portion(most) => match model::Portion::read(value) {
            Some(model::Portion::Percent(percent)) if percent > most => site.refuse(
                entry,
                "must not be above 100%",
                "write a smaller percentage",
            ),
            _ => check_value(site, entry, AtLeast(0)),
        },
        Labels | Annotations => {
            for label in value.entries() {
                let problem = match demand {
                    Labels => syntax::label_key(label.name()).or_else(|| {
                        let problem = syntax::label_value(label.value.as_str()?);
                        problem.filter(|_| known(&label.value).is_some())
                    }),
                    _ => syntax::label_key(&label.name().to_lowercase()),
                };
                if let Some(help) = problem {
                    site.refuse_form(label, help);
                }
            }
        }
        NoneNegative => {
            let is_negative = |amount: &&Entry| {
                amount.value.scalar_text().is_some_and(|text| {
                    text.strip_prefix('-')
                        .and_then(quantity::parse)
                        .is_some_and(|size| size > 0)
                })
            };
            value
                .entries()
                .iter()
                .filter(is_negative)
                .for_each(|amount| site.refuse(amount, "must not be negative", "drop the sign"));
        }
        MostItems(most) if value.items().len() > most => site.refuse(
            entry,
            format!("must have at most {most} items"),
            "delete some",
        ),
        Unique(key) => check_unique(site, value.items().iter(), key),
        _ => {}
    }
}

pub fn check_unique<'a>(site: &mut Site, items: impl Iterator<Item = &'a Node>, key: &str) {
    let mut seen = FxHashSet::default();
    for entry in items.filter_map(|item| set(item, key)) {
        if entry.value.as_str().is_some_and(|text| !seen.insert(text))
            && known(&entry.value).is_some()
        {
            site.refuse(
                entry,
                "repeats that of an earlier item",
                "change it, or delete one of the two",
            );
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::schema;
    use super::*;

    #[test]
    fn each_row_names_fields_of_the_schema() {
        for (structure, rows) in BY_STRUCTURE.iter() {
            for key in rows.iter().flat_map(|(keys, _)| keys) {
                assert!(schema::find(structure, key).is_some(), "{structure}.{key}");
            }
        }
    }
}
