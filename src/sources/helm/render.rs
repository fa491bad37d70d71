//! Runs `helm template`, with no downloads, plugins or post-renderers.

use std::io::{IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{OnceLock, mpsc};
use std::time::Duration;

use rayon::prelude::*;

use super::cache::Key;
use super::charts::CHART_FILE;
use super::{Release, output, values};
use crate::cluster::Version;
use crate::finding::Skipped;
use crate::model::syntax;
use crate::program::{self, Failure};
use crate::sources::HelmMode;
use crate::sources::draft::Draft;
use crate::sources::manifest::Manifest;
use crate::sources::store::Store;
use crate::text::File;

/// Charts ask for these to choose between an old API version and the current one.
const API_VERSIONS: &str = "apps/v1/Deployment,apps/v1/DaemonSet,apps/v1/StatefulSet,batch/v1/CronJob,batch/v1/Job,\
                            policy/v1/PodDisruptionBudget,autoscaling/v2/HorizontalPodAutoscaler";

pub struct Renderer<'a> {
    store: &'a Store<'a>,
    /// Or why charts are not rendered.
    program: Result<PathBuf, Skipped>,
    version: OnceLock<Result<String, String>>,
}

impl<'a> Renderer<'a> {
    pub fn new(store: &'a Store<'a>) -> Result<Renderer<'a>, String> {
        let program = match (store.request.helm, program::find("helm")) {
            (HelmMode::Off, _) => Err(Skipped::by_design(
                "",
                "a Helm chart, and `--helm off` was given",
            )),
            (HelmMode::Require, None) => {
                return Err("`--helm require` was given, and helm is not installed".to_owned());
            }
            (_, found) => found.ok_or(Skipped::gap("", "helm is not installed")),
        };
        Ok(Renderer {
            store,
            program,
            version: OnceLock::new(),
        })
    }

    /// Starting helm takes as long as reading many files, so callers ask early, beside other work.
    pub fn version(&self) -> Result<&str, String> {
        let ask = || {
            let program = self
                .program
                .as_ref()
                .map_err(|skipped| skipped.reason.clone())?;
            let empty = tempfile::tempdir().map_err(|error| error.to_string())?;
            let said =
                program::run(program::command(program, empty.path()).args(["version", "--short"]));
            Ok(String::from_utf8_lossy(
                &said.map_err(|failure| format!("helm does not run: {}", failure.reason()))?,
            )
            .trim()
            .to_owned())
        };
        self.version
            .get_or_init(ask)
            .as_deref()
            .map_err(Clone::clone)
    }

    pub fn render_all(&self, releases: &[Release]) -> Vec<Draft> {
        let done = AtomicUsize::new(0);
        let (finished, wait) = mpsc::channel::<()>();
        std::thread::scope(|scope| {
            if !releases.is_empty() && std::io::stderr().is_terminal() {
                scope.spawn(|| show_progress(wait, &done, releases.len()));
            }
            let drafts = releases
                .par_iter()
                .with_max_len(1)
                .map(|release| (self.draft(release), done.fetch_add(1, Ordering::Relaxed)).0)
                .collect();
            drop(finished);
            drafts
        })
    }

    fn draft(&self, release: &Release) -> Draft {
        let store = self.store;
        let shown = store.show(&release.chart);
        let origins = release
            .value_files
            .iter()
            .map(|file| store.show(file))
            .chain(
                release
                    .deployed_by
                    .last()
                    .map(|object| object.span.file.path.clone()),
            );
        let name = origins.fold(shown.clone(), |name, origin| format!("{name} + {origin}"));
        let mut draft = Draft::default();
        let rendered = match &self.program {
            Ok(program) => self
                .render(program, release)
                .map_err(|reason| Skipped::gap(&name, reason)),
            Err(skipped) => Err(Skipped {
                path: shown,
                ..skipped.clone()
            }),
        };
        match rendered {
            Ok(text) => {
                let template = |source: &str| {
                    Some(release.chart.join(source.split_once('/')?.1))
                        .filter(|path| !source.contains("..") && path.is_file())
                };
                for part in output::split_by_source(
                    store,
                    &File::rendered(store.show(&release.chart.join(CHART_FILE)), text),
                    &template,
                ) {
                    draft.add(
                        &Manifest::read(&part, &store.request.config.kinds, false),
                        &name,
                    );
                }
                let sources = if draft.objects.is_empty() {
                    Vec::new()
                } else {
                    values::sources(store, release)
                };
                for object in &mut draft.objects {
                    output::settle_namespace(&mut object.node, release.namespace.as_deref());
                    values::adopt(store, &mut object.node, &sources);
                    object.is_partial |= release.is_partial;
                }
            }
            Err(skipped) => draft.skipped.push(skipped),
        }
        let source = &mut draft.source;
        (source.name, source.anchor) = (Some(name.into()), release.chart.join(CHART_FILE));
        (source.cluster, source.deployed_by) =
            (release.cluster.clone(), release.deployed_by.clone());
        draft
    }

    fn render(&self, program: &Path, release: &Release) -> Result<String, String> {
        let (workspace, version) = (self.store.request.workspace, self.version()?);
        // A schema can refer to a URL, which helm would fetch. Helm 3.16 learnt to leave schemas alone.
        let numbers: Vec<u32> = version
            .trim_start_matches('v')
            .split('.')
            .take(2)
            .filter_map(|part| part.parse().ok())
            .collect();
        let skips_schemas = numbers >= vec![3, 16];
        let inspect = |path: &Path, bytes: &[u8]| {
            let may_fetch = path.extension().is_some_and(|extension| extension == "tgz")
                || path.ends_with("values.schema.json") && has_outside_reference(bytes);
            if may_fetch && !skips_schemas {
                Err("helm before 3.16 would follow its schema's references".to_owned())
            } else {
                Ok(())
            }
        };
        let name = release
            .name
            .as_deref()
            .filter(|name| syntax::subdomain(name).is_none() && !name.contains(['$', '{', '<']));
        let mut arguments = vec![
            name.unwrap_or("release").to_owned(),
            format!(
                "--namespace={}",
                release
                    .namespace
                    .as_deref()
                    .unwrap_or(output::UNKNOWN_NAMESPACE)
            ),
            format!("--kube-version={}.0", Version::default()),
            format!("--api-versions={API_VERSIONS}"),
        ];
        arguments.extend(skips_schemas.then(|| "--skip-schema-validation".to_owned()));

        let mut key = Key::default();
        let kinds = self
            .store
            .request
            .config
            .kinds
            .0
            .iter()
            .map(|row| &*row.kind);
        [env!("CARGO_PKG_VERSION"), version]
            .into_iter()
            .chain(kinds)
            .chain(arguments.iter().map(String::as_str))
            .for_each(|part| key.add(part));
        key.add_chart(workspace, &release.chart, inspect)?;
        let from_files = release.value_files.iter().map(|file| {
            key.add_file(file)
                .map_err(|problem| format!("{}: {problem}", workspace.show(file)))
        });
        let mut value_sets: Vec<Vec<u8>> = from_files.collect::<Result<_, _>>()?;
        value_sets.extend(
            release
                .inline
                .iter()
                .map(|values| values.to_json().to_string().into_bytes())
                .inspect(|bytes| key.add(bytes)),
        );
        let entry = key.entry();
        if let Some(known) = entry.read() {
            return known;
        }

        let scratch = tempfile::tempdir().map_err(|error| error.to_string())?;
        let mut command = program::command(program, scratch.path());
        command
            .arg("template")
            .arg(&arguments[0])
            .arg(&release.chart)
            .args(&arguments[1..]);
        // Copies, since helm takes a comma in a path for a separator and a colon for a URL.
        for (index, bytes) in value_sets.iter().enumerate() {
            std::fs::write(scratch.path().join(format!("{index}.yaml")), bytes)
                .map_err(|error| error.to_string())?;
            command.arg(format!("--values={index}.yaml"));
        }
        let result = match program::run(&mut command) {
            Ok(bytes) => Ok(output::relevant_part(
                &String::from_utf8_lossy(&bytes),
                &self.store.request.config.kinds,
            )),
            Err(Failure::Refused(reason)) => Err(format!(
                "helm cannot render it: {}",
                reason.replace(&*release.chart.to_string_lossy(), ".")
            )),
            Err(Failure::Broken(reason)) => return Err(format!("helm did not finish: {reason}")),
        };
        if !result
            .as_ref()
            .is_ok_and(|text| output::may_hold_secret(text))
        {
            entry.write(&result);
        }
        result
    }
}

fn has_outside_reference(schema: &[u8]) -> bool {
    fn search(value: &serde_json::Value) -> bool {
        let is_outside = |key: &str, target: &str| {
            key.ends_with("ref") && !target.starts_with('#')
                || key == "$schema" && !target.contains("json-schema.org/")
        };
        match value {
            serde_json::Value::Object(map) => map.iter().any(|(key, value)| {
                value
                    .as_str()
                    .is_some_and(|target| is_outside(&key.to_lowercase(), target))
                    || search(value)
            }),
            serde_json::Value::Array(items) => items.iter().any(search),
            _ => false,
        }
    }
    serde_json::from_slice(schema).map_or(true, |value| search(&value))
}

fn show_progress(finished: mpsc::Receiver<()>, done: &AtomicUsize, total: usize) {
    let (mut pause, mut was_shown) = (Duration::from_secs(1), false);
    while finished.recv_timeout(pause) == Err(mpsc::RecvTimeoutError::Timeout) {
        _ = write!(
            std::io::stderr(),
            "\rrendering charts: {} of {total}",
            done.load(Ordering::Relaxed)
        );
        (pause, was_shown) = (Duration::from_millis(100), true);
    }
    if was_shown {
        _ = write!(std::io::stderr(), "\r{:40}\r", "");
    }
}
