//! A dependency of a chart, and the ranges of versions that it may ask for.

use semver::{Version, VersionReq};

use crate::text::{Span, Text};
use crate::yaml::{Node, Value};

#[derive(Clone)]
pub struct Dependency {
    pub name: Text,
    /// The name under which it is rendered, and has its values.
    pub alias: Text,
    /// A range, or the version that `Chart.lock` gives.
    pub version: Text,
    pub repository: Text,
    /// Paths of values, with commas between them. The first that is a boolean says whether it is rendered.
    pub condition: Text,
    pub span: Span,
}

impl Dependency {
    /// `values` are those of the chart that has it, the strongest first.
    pub fn is_switched_off(&self, values: &[Node]) -> bool {
        for path in self.condition.split(',') {
            let keys: Vec<&str> = path.trim().split('.').collect();
            match values
                .iter()
                .find_map(|tree| tree.at(&keys))
                .map(|node| &node.value)
            {
                Some(Value::Bool(is_on)) => return !is_on,
                Some(_) => {}
                // Its own values, which are not at hand, may have this path.
                None => return false,
            }
        }
        false
    }

    /// `list` and `lock` are `Chart.yaml` and `Chart.lock`, or the `requirements` files of an older chart.
    pub fn read_all(list: &Node, lock: Option<&Node>) -> Vec<Dependency> {
        let text = |node: &Node, key: &str| {
            node.get(key)
                .and_then(Node::scalar_text)
                .unwrap_or_default()
        };
        let locked = lock.map_or(&[][..], |lock| lock.items_at(&["dependencies"]));
        let mut all = Vec::new();
        for item in list.items_at(&["dependencies"]) {
            let (name, range) = (text(item, "name"), text(item, "version"));
            let pins = locked
                .iter()
                .filter(|pin| text(pin, "name") == name)
                .map(|pin| text(pin, "version"));
            let pinned = pins.into_iter().find(|version| satisfies(version, &range));
            all.push(Dependency {
                alias: item.word_at(&["alias"]).unwrap_or(&name).clone(),
                version: pinned.unwrap_or(range),
                repository: text(item, "repository"),
                condition: text(item, "condition"),
                span: item.span.first_line(),
                name,
            });
        }
        all
    }
}

/// Whether `version` is in `range`, which is written as helm takes it. An empty range has every version.
pub fn satisfies(version: &str, range: &str) -> bool {
    let Ok(version) = Version::parse(version.trim_start_matches('v')) else {
        return version == range || range.is_empty();
    };
    range
        .split("||")
        .any(|part| requirement(part).is_some_and(|requirement| requirement.matches(&version)))
}

/// Cargo's syntax differs: it needs commas, has no `a - b`, and takes a bare version for `^version`.
fn requirement(range: &str) -> Option<VersionReq> {
    let range = range
        .split_once(" - ")
        .map_or(range.to_owned(), |(from, to)| format!(">={from} <={to}"));
    let mut comparisons: Vec<String> = Vec::new();
    let mut operator = String::new();
    for word in range.split([' ', ',']) {
        let version = word.trim_start_matches(['<', '>', '=', '~', '^', '!']);
        operator.push_str(&word[..word.len() - version.len()]);
        if version.is_empty() {
            continue;
        }
        let written = std::mem::take(&mut operator);
        let operator = match written.as_str() {
            "" => "=",
            "~>" => "~",
            other => other,
        };
        if !["*", "x", "X"].contains(&version) {
            comparisons.push(format!("{operator}{}", version.trim_start_matches('v')));
        }
    }
    if comparisons.is_empty() {
        Some(VersionReq::STAR)
    } else {
        VersionReq::parse(&comparisons.join(",")).ok()
    }
}

#[cfg(test)]
mod tests {
    use super::satisfies;

    #[test]
    fn ranges_read_as_in_helm() {
        for range in [
            "",
            "*",
            "1.2.3",
            "v1.2.3",
            "1.x.x",
            "1.2",
            "~1.2.0",
            "^1.0.0",
            ">= 1.0, < 2",
            ">=1 <2",
            "1 - 1.4",
            "0.1 || 1.2.x",
        ] {
            assert!(satisfies("1.2.3", range), "{range}");
        }
        for range in ["1.2.0", "1.1", "~1.1.0", "^2", ">1.2.3", "2.x", "nonsense"] {
            assert!(!satisfies("1.2.3", range), "{range}");
        }
        assert!(!satisfies("1.2.3-rc.1", "1.x") && satisfies("1.2.3-rc.1", ">=1.2.3-0"));
    }
}
