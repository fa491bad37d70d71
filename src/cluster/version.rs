//! What differs between versions of Kubernetes.

/// The minor version: 34 for 1.34.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Version(pub u32);

impl Default for Version {
    fn default() -> Version {
        Version(34)
    }
}

impl Version {
    /// `1.34`, `v1.34.3-eks-1`.
    pub fn parse(text: &str) -> Option<Version> {
        let minor = text.trim_start_matches('v').strip_prefix("1.")?;
        minor
            .split(['.', '-', '+'])
            .next()?
            .parse()
            .ok()
            .map(Version)
    }

    pub fn validates_node_affinity_values(self) -> bool {
        self.0 >= 33
    }

    /// From this version a key of a spread constraint's `matchLabelKeys` is merged into its selector.
    pub fn merges_spread_label_keys(self) -> bool {
        self.0 >= 34
    }

    /// Behind a gate, which a shape does not speak of.
    pub fn may_compare_in_tolerations(self) -> bool {
        self.0 >= 35
    }

    pub fn pods_have_topology_labels(self) -> bool {
        self.0 >= 35
    }

    /// Dynamic resource allocation can supply what is not in `allocatable`.
    pub fn may_hide_extended_resources(self) -> bool {
        self.0 >= 36
    }

    pub fn empty_spread_selector_counts_all(self) -> bool {
        self.0 >= 38
    }
}

impl std::fmt::Display for Version {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "1.{}", self.0)
    }
}
