//! Node labels that Kubernetes and the clouds define.

use crate::text::phrase;

pub const HOSTNAME: &str = "kubernetes.io/hostname";
pub const ZONE: &str = "topology.kubernetes.io/zone";
pub const REGION: &str = "topology.kubernetes.io/region";
pub const OS: &str = "kubernetes.io/os";
pub const ARCH: &str = "kubernetes.io/arch";
pub const INSTANCE_TYPE: &str = "node.kubernetes.io/instance-type";
pub const CONTROL_PLANE: &str = "node-role.kubernetes.io/control-plane";
pub const MASTER: &str = "node-role.kubernetes.io/master";
pub const CORDON: &str = "node.kubernetes.io/unschedulable";
/// Stands for `metadata.name` in `matchFields`. No label can have this key.
pub const NODE_NAME: &str = "the node name";

/// Stands for the name of a node's pool. No label can have this key.
pub const POOL: &str = "the node pool";

/// Retired keys, each with its successor.
const ALIASES: [(&str, &str); 5] = [
    ("beta.kubernetes.io/os", OS),
    ("beta.kubernetes.io/arch", ARCH),
    ("beta.kubernetes.io/instance-type", INSTANCE_TYPE),
    ("failure-domain.beta.kubernetes.io/zone", ZONE),
    ("failure-domain.beta.kubernetes.io/region", REGION),
];
const WELL_KNOWN: [&str; 7] = [
    HOSTNAME,
    ZONE,
    REGION,
    OS,
    ARCH,
    INSTANCE_TYPE,
    CONTROL_PLANE,
];
const PROVIDER_DOMAINS: [&str; 15] = [
    "eks.amazonaws.com",
    "vpc.amazonaws.com",
    "k8s.aws",
    "csi.aws.com",
    "eksctl.io",
    "karpenter.sh",
    "cloud.google.com",
    "gke.io",
    "azure.com",
    "doks.digitalocean.com",
    "lke.linode.com",
    "oraclecloud.com",
    "openshift.io",
    "alibabacloud.com",
    "hetzner.cloud",
];

pub fn canonical(key: &str) -> &str {
    ALIASES
        .iter()
        .find(|(old, _)| *old == key)
        .map_or(key, |(_, new)| new)
}

/// Like [`canonical`], but only where the two keys are sure to agree on a node that has both. The control plane sees
/// to that for the OS and the architecture. The others are set by clouds, and on Azure the old zone is a fault domain.
pub fn twin(key: &str) -> &str {
    if is_os_or_arch(key) {
        canonical(key)
    } else {
        key
    }
}

/// The retired key that this one replaced.
pub fn predecessor(key: &str) -> Option<&'static str> {
    let (old, _) = ALIASES.iter().find(|(_, new)| *new == key)?;
    Some(old)
}

pub fn successor(key: &str) -> Option<&str> {
    if key == MASTER {
        Some(CONTROL_PLANE)
    } else {
        Some(canonical(key)).filter(|new| *new != key)
    }
}

/// Whether kubelets or clouds set this label, so that a shape's silence says nothing about it.
pub fn is_set_by_platform(key: &str) -> bool {
    let is_provider = |prefix: &str| {
        let is_under = |domain: &&str| {
            prefix
                .strip_suffix(*domain)
                .is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
        };
        PROVIDER_DOMAINS.iter().any(is_under)
    };
    [
        OS,
        ARCH,
        ZONE,
        REGION,
        INSTANCE_TYPE,
        "node.kubernetes.io/windows-build",
        "agentpool",
    ]
    .contains(&canonical(key))
        || key
            .split_once('/')
            .is_some_and(|(prefix, _)| is_provider(prefix))
}

/// The well-known key that this one is a slip for. Keys outside Kubernetes' own domains are the user's to define.
pub fn misspelling_of(key: &str) -> Option<&'static str> {
    if WELL_KNOWN.contains(&key) || successor(key).is_some() {
        return None;
    }
    let (prefix, name) = key.split_once('/')?;
    let same_name = WELL_KNOWN.into_iter().find(|known| {
        known
            .split_once('/')
            .is_some_and(|(_, theirs)| theirs == name)
    });
    let subdomain = prefix
        .strip_suffix("kubernetes.io")
        .or_else(|| prefix.strip_suffix("k8s.io"));
    let is_confused = [
        "",
        "topology.",
        "node.",
        "beta.",
        "failure-domain.",
        "failure-domain.beta.",
        "topology.beta.",
    ];
    if subdomain.is_some_and(|subdomain| is_confused.contains(&subdomain)) && same_name.is_some() {
        return same_name;
    }
    // A role can have any name, and `kubernetes.io/role` is real, so the name must itself be a near miss.
    let is_near = |known: &&str| {
        known
            .split_once('/')
            .is_some_and(|(their_prefix, their_name)| {
                let is_prefix_near =
                    prefix == their_prefix || phrase::typo_distance(prefix, their_prefix).is_some();
                is_prefix_near
                    && (name == their_name
                        || strsim::osa_distance(&name.to_lowercase(), their_name) <= 1)
            })
    };
    WELL_KNOWN.into_iter().find(is_near)
}

/// The current key that a misspelt or a retired one stands for.
pub fn replacement(key: &str) -> Option<&str> {
    misspelling_of(key).or(successor(key))
}

pub fn is_os_or_arch(key: &str) -> bool {
    [OS, ARCH].contains(&canonical(key))
}

/// What one value of a topology key is called.
pub fn domain_noun(key: &str) -> String {
    match canonical(key) {
        HOSTNAME => "node".to_owned(),
        ZONE => "zone".to_owned(),
        REGION => "region".to_owned(),
        other => format!("`{}` domain", phrase::clip(other)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slips_are_told_from_custom_keys() {
        for key in [
            "k8s.io/hostname",
            "kubernetes.io/host-name",
            "topology.kubernetes.io/hostname",
            "kubernets.io/hostname",
        ] {
            assert_eq!(misspelling_of(key), Some(HOSTNAME), "{key}");
        }
        assert_eq!(misspelling_of("failure-domain.k8s.io/zone"), Some(ZONE));
        for key in [
            "zone",
            "example.com/zone",
            "kubernetes.io/role",
            "topology.kubernetes.io/rack",
            "topology.gke.io/zone",
        ] {
            assert_eq!(misspelling_of(key), None, "{key}");
        }
    }
}
