//! Findings that are already known. An entry has no line number and no wording, so it outlives both.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::json;

use crate::finding::{Finding, Severity};
use crate::text::File;
use crate::yaml::{self, Error, Node, strict};

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Identity {
    workload: String,
    rule: String,
    field: String,
    cluster: String,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Known {
    path: String,
    identity: Identity,
    severity: Severity,
    magnitude: u64,
}

/// Its paths are relative to one folder; `rebase` turns a finding's path into such a path.
#[derive(Default)]
pub struct Baseline(Vec<Known>);

/// Severity and magnitude.
type Badness = (Severity, u64);
type Rebase<'a> = &'a dyn Fn(&str) -> String;

fn known(finding: &Finding, rebase: Rebase) -> Known {
    let identity = Identity {
        workload: finding
            .workload
            .as_ref()
            .map(|id| id.path())
            .unwrap_or_default(),
        rule: finding.rule.to_owned(),
        field: finding.field.clone(),
        cluster: finding.cluster.as_deref().unwrap_or("").to_owned(),
    };
    Known {
        path: rebase(&finding.primary.span.file.path),
        identity,
        severity: finding.severity,
        magnitude: finding.magnitude,
    }
}

impl Baseline {
    pub fn of(findings: &[Finding], rebase: Rebase) -> Baseline {
        Baseline(
            findings
                .iter()
                .map(|finding| known(finding, rebase))
                .collect(),
        )
    }

    pub fn read(file: &Arc<File>) -> Result<Baseline, Error> {
        let root = yaml::first_document(file)?;
        strict::required(&root, "version")
            .map_err(|error| error.help("`--write-baseline` makes a baseline"))?;
        strict::version(&root)?;
        strict::keys(&root, &["version", "findings"])?;
        let entry = |node: &Node| {
            strict::keys(
                node,
                &[
                    "path",
                    "workload",
                    "rule",
                    "field",
                    "cluster",
                    "severity",
                    "magnitude",
                ],
            )?;
            let text = |key: &str| node.str_at(&[key]).unwrap_or("").to_owned();
            let severity = Severity::from_name(&text("severity"))
                .ok_or_else(|| Error::new(&node.span, "`severity` is missing or unknown"))?;
            let magnitude =
                strict::optional(node, "magnitude", |node| strict::number(node, u32::MAX))?
                    .unwrap_or(0)
                    .into();
            let identity = Identity {
                workload: text("workload"),
                rule: text("rule"),
                field: text("field"),
                cluster: text("cluster"),
            };
            Ok(Known {
                path: text("path"),
                identity,
                severity,
                magnitude,
            })
        };
        strict::each(&root, "findings", entry).map(Baseline)
    }

    /// JSON with one finding a line, in order.
    pub fn text(mut self) -> String {
        self.0.sort();
        let line = |Known {
                        path,
                        identity,
                        severity,
                        magnitude,
                    }: &Known| {
            let Identity {
                workload,
                rule,
                field,
                cluster,
            } = identity;
            let mut entry = json!({"path": path, "workload": workload, "rule": rule, "field": field, "cluster": cluster, "severity": severity.name(), "magnitude": magnitude});
            entry
                .as_object_mut()
                .into_iter()
                .for_each(|fields| fields.retain(|_, value| *value != "" && *value != 0));
            format!("\n    {entry}")
        };
        format!(
            "{{\n  \"version\": 1,\n  \"findings\": [{}\n  ]\n}}\n",
            self.0.iter().map(line).collect::<Vec<String>>().join(",")
        )
    }

    /// Takes the known findings out, and returns how many they were. One that got worse is not known.
    /// An entry for a file that `is_gone` may have moved anywhere.
    pub fn remove_from(
        &self,
        findings: &mut Vec<Finding>,
        rebase: Rebase,
        is_gone: &dyn Fn(&str) -> bool,
    ) -> usize {
        let mut left: BTreeMap<(Option<String>, Identity), Vec<Badness>> = BTreeMap::new();
        for Known {
            path,
            identity,
            severity,
            magnitude,
        } in self.0.iter().cloned()
        {
            let has_moved = !identity.workload.is_empty() && is_gone(&path);
            left.entry((Some(path).filter(|_| !has_moved), identity))
                .or_default()
                .push((severity, magnitude));
        }
        let before = findings.len();
        findings.retain(|finding| {
            let now = known(finding, rebase);
            ![Some(now.path), None].into_iter().any(|path| {
                let Some(allowed) = left.get_mut(&(path, now.identity.clone())) else {
                    return false;
                };
                let covering = (0..allowed.len())
                    .filter(|&at| allowed[at].0 >= now.severity && allowed[at].1 >= now.magnitude);
                covering
                    .min_by_key(|&at| allowed[at])
                    .map(|at| allowed.swap_remove(at))
                    .is_some()
            })
        });
        before - findings.len()
    }
}
