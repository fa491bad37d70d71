//! Whether a webhook or an admission policy is asked about an object (`k8s.io/apiserver/pkg/admission/plugin/webhook/predicates`).

use super::{Labels, Truth, decode};
use crate::yaml::Node;

/// An object on its way through admission.
pub struct Request<'a> {
    pub api_version: &'a str,
    pub kind: &'a str,
    /// `None` if the API server makes it up.
    pub name: Option<&'a str>,
    pub labels: &'a Labels,
    /// Those of its namespace. `None` for an object that is in none.
    pub namespace_labels: Option<&'a Labels>,
    /// `CREATE` or `UPDATE`.
    pub operation: &'a str,
}

impl Request<'_> {
    /// `constraints` is a webhook, or the `matchConstraints` of a policy, or the `matchResources` of a binding.
    pub fn meets(&self, constraints: &Node) -> Truth {
        let selects = |key: &str, labels: Option<&Labels>| match (constraints.entry(key), labels) {
            (Some(entry), Some(labels)) => decode::selector(entry).matches(labels),
            _ => Truth::Yes,
        };
        let is_exact = constraints.str_at(&["matchPolicy"]) == Some("Exact");
        let meets_any = |key: &str| {
            Truth::any(
                constraints
                    .items_at(&[key])
                    .iter()
                    .map(|rule| self.meets_rule(rule, is_exact)),
            )
        };
        let has_no_rules = constraints.items_at(&["resourceRules"]).is_empty()
            && constraints.get("name").is_none();
        let is_listed = meets_any("resourceRules")
            .max(meets_any("rules"))
            .max(has_no_rules.into());
        // Most are about other kinds, and their selectors need not be read.
        if is_listed == Truth::No {
            return Truth::No;
        }
        Truth::all([
            is_listed,
            !meets_any("excludeResourceRules"),
            selects("namespaceSelector", self.namespace_labels),
            selects("objectSelector", Some(self.labels)),
        ])
    }

    fn meets_rule(&self, rule: &Node, is_exact: bool) -> Truth {
        let lists = |key: &str, wanted: &str| {
            let is_it =
                |item: &str| Truth::equal(item, wanted).max((item == "*" || item == "*/*").into());
            Truth::any(rule.strings_at(&[key]).map(is_it))
        };
        let (group, version) = self
            .api_version
            .split_once('/')
            .unwrap_or(("", self.api_version));
        let is_namespaced = self.namespace_labels.is_some() && self.kind != "Namespace";
        let is_in_scope = match rule.str_at(&["scope"]) {
            Some("Cluster") => !is_namespaced,
            Some("Namespaced") => is_namespaced,
            _ => true,
        };
        Truth::all([
            is_in_scope.into(),
            lists("operations", self.operation),
            lists("apiGroups", group),
            lists("resources", &plural(self.kind)),
            // An object is converted to the version that the rule names, if that is served.
            lists("apiVersions", version).max(Truth::Maybe.min((!is_exact).into())),
            match (rule.items_at(&["resourceNames"]), self.name) {
                ([], _) => Truth::Yes,
                (_, Some(name)) => lists("resourceNames", name),
                (_, None) => Truth::Maybe,
            },
        ])
    }
}

/// The name of a kind's resource, by the rule that Kubernetes' own kinds follow.
pub fn plural(kind: &str) -> String {
    let kind = kind.to_lowercase();
    match kind.strip_suffix('y') {
        Some(stem) if !stem.ends_with(['a', 'e', 'o', 'u']) => format!("{stem}ies"),
        _ if kind == "endpoints" => kind,
        _ if kind.ends_with('s') => kind + "es",
        _ => kind + "s",
    }
}
