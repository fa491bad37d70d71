//! Reads each file once, however many overlays use it.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::Request;
use super::kustomize::Kustomization;
use super::manifest::{self, Manifest};
use crate::files::Paths;
use crate::files::workspace;
use crate::limits;
use crate::text::{File, Span};
use crate::yaml::{self, Error, Node};

pub struct Cache<T>(Mutex<HashMap<OsString, Arc<T>>>);

impl<T> Default for Cache<T> {
    fn default() -> Cache<T> {
        Cache(Mutex::default())
    }
}

impl<T> Cache<T> {
    fn lock(&self) -> MutexGuard<'_, HashMap<OsString, Arc<T>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The lock is not held while `load` runs, so two threads may both load; the first result is kept.
    pub fn get(&self, path: &Path, load: impl FnOnce() -> T) -> Arc<T> {
        if let Some(known) = self.lock().get(path.as_os_str()) {
            return known.clone();
        }
        let loaded = Arc::new(load());
        self.lock().entry(path.into()).or_insert(loaded).clone()
    }

    pub fn all(&self) -> Vec<Arc<T>> {
        self.lock().values().cloned().collect()
    }
}

pub struct Store<'a> {
    pub request: Request<'a>,
    pub named: Paths,
    manifests: Cache<Result<Manifest, String>>,
    trees: Cache<Result<Vec<Node>, Error>>,
    pub kustomizations: Cache<Kustomization>,
    pub commented: Cache<Arc<File>>,
}

impl<'a> Store<'a> {
    pub fn new(request: Request<'a>) -> Store<'a> {
        Store {
            request,
            named: request.workspace.paths.iter().collect(),
            manifests: Cache::default(),
            trees: Cache::default(),
            kustomizations: Cache::default(),
            commented: Cache::default(),
        }
    }

    pub fn contents(&self) -> Vec<Arc<dyn Send + Sync>> {
        vec![
            Arc::new(self.manifests.all()),
            Arc::new(self.trees.all()),
            Arc::new(self.kustomizations.all()),
        ]
    }

    pub fn show(&self, path: &Path) -> String {
        self.request.workspace.show(path)
    }

    pub fn note_comments(&self, path: &Path, file: &Arc<File>) {
        if memchr::memmem::find(file.text.as_bytes(), b"afflint:").is_some() {
            self.commented.get(path, || file.clone());
        }
    }

    /// An error is the reason to list the file as skipped.
    pub fn manifest(&self, path: &Path) -> Arc<Result<Manifest, String>> {
        self.manifests.get(path, || {
            let workspace = self.request.workspace;
            let refusal = |file: &Arc<File>, reason: String| {
                let error = Error::new(
                    &Span::new(file, 0..0),
                    format!("cannot read this file: {reason}"),
                )
                .help("mend it, or leave it out with `--exclude`");
                Manifest::of_error(error)
            };
            match workspace.read(path, limits::FILE_BYTES) {
                Ok((file, false)) => {
                    self.note_comments(path, &file);
                    Ok(Manifest::read(
                        &file,
                        &self.request.config.kinds,
                        self.named.contains(path),
                    ))
                }
                Ok((start, true)) if manifest::mentions_type(&start.text) => {
                    Ok(refusal(&start, workspace::too_large(limits::FILE_BYTES)))
                }
                Ok((_, true)) => Err(workspace::too_large(limits::FILE_BYTES)),
                Err(reason) if path.is_file() => {
                    Ok(refusal(&File::rendered(self.show(path), ""), reason))
                }
                Err(reason) => Err(reason),
            }
        })
    }

    /// Every document of a file that need not hold objects: a patch, a kustomization, Helm values.
    pub fn trees(&self, path: &Path) -> Arc<Result<Vec<Node>, Error>> {
        self.trees.get(path, || {
            let unread = |reason: String| {
                Error::new(
                    &Span::whole(&File::rendered(self.show(path), "")),
                    format!("cannot read this file: {reason}"),
                )
            };
            let file = self
                .request
                .workspace
                .read_whole(path, limits::FILE_BYTES)
                .map_err(unread)?;
            self.note_comments(path, &file);
            let roots = yaml::documents(&file)
                .into_iter()
                .map(|document| Ok(document.parse_with_placeholders()?.tree.root));
            roots
                .filter(|root| !root.as_ref().is_ok_and(Node::is_null))
                .collect()
        })
    }
}
