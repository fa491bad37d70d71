//! Reads each file once, however many units use it.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use super::file_names::is_known_name;
use super::hints;
use super::manifest::{self, Manifest, Object};
use super::memo::Memo;
use crate::files::reads::{self, Read};
use crate::files::{Paths, Walk, Walker, Workspace, too_large};
use crate::limits;
use crate::model::{DEFINITION, Definition, Reread};
use crate::sources::request::Request;
use crate::text::{File, Origin, Span, comment};
use crate::yaml::{self, Document, Error, Node};

/// The files that were read, in any revision.
#[derive(Default)]
pub struct Parsed {
    /// Those with `# afflint:` comments.
    commented: Memo<Arc<File>>,
    manifests: Memo<Result<Manifest, String>>,
    setting_documents: Memo<Vec<Document>>,
    settings: Memo<Vec<Object>>,
    texts: Memo<Result<Arc<File>, String>>,
    trees: Memo<Result<Vec<Node>, Error>>,
    /// Each original with its copy, by the original's address, which holding it keeps unique.
    copies: Memo<[Arc<File>; 2]>,
}

/// The files of one revision.
pub struct Store<'a> {
    pub request: Request<'a>,
    pub workspace: &'a Workspace,
    /// The paths on the command line.
    pub named: Paths,
    parsed: &'a Parsed,
    repository_files: OnceLock<Paths>,
}

/// Does parallel `work` for which units may wait. What it reads counts for none of them.
///
/// It gets a thread of its own: one of the pool would take up such a unit meanwhile, and so wait for itself.
pub fn apart<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    let done = std::thread::scope(|scope| scope.spawn(work).join());
    done.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

impl<'a> Store<'a> {
    pub fn new(request: Request<'a>, parsed: &'a Parsed) -> Store<'a> {
        Store {
            request,
            workspace: request.workspace,
            named: request.workspace.paths.iter().collect(),
            parsed,
            repository_files: OnceLock::new(),
        }
    }

    pub fn commented_files(&self) -> Vec<Arc<File>> {
        let all = self.parsed.commented.all(self.request.revision);
        all.iter().map(|file| (**file).clone()).collect()
    }

    pub fn show(&self, path: &Path) -> String {
        self.workspace.show(path)
    }

    /// Walks as a lint does: without what is excluded, and without `testdata`.
    pub fn walk(&self, roots: &[PathBuf], wants: &(dyn Fn(&Path) -> bool + Sync)) -> Walk {
        let excludes = &|path: &Path| self.request.is_excluded(path);
        Walker {
            workspace: self.workspace,
            wants,
            excludes,
            skips_testdata: true,
        }
        .walk(roots)
    }

    /// Every file below `folder` that git would have, less those for which `excludes` holds.
    pub fn files_below(&self, folder: &Path, excludes: &(dyn Fn(&Path) -> bool + Sync)) -> Paths {
        let walker = Walker {
            workspace: self.workspace,
            wants: &|_| true,
            excludes,
            skips_testdata: false,
        };
        walker.walk(&[folder.to_owned()]).files
    }

    /// Spares a second walk, if `files` are those of the whole repository.
    pub fn offer_repository_files(&self, files: &Paths) {
        if self
            .workspace
            .bounds
            .iter()
            .all(|bound| self.workspace.is_linted(bound))
        {
            self.repository_files.get_or_init(|| files.clone());
        }
    }

    /// The files that afflint knows by name in the whole repository, linted or not.
    ///
    /// This is no read, or each unit would depend on every file. A caller notes a topic for what it looks for.
    pub fn repository_files(&self) -> &Paths {
        let walk = || self.walk(&self.workspace.bounds, &is_known_name).files;
        self.repository_files.get_or_init(|| apart(walk))
    }

    pub fn note_comments(&self, path: &Path, file: &Arc<File>) {
        if comment::may_address_afflint(file.text.as_bytes()) {
            self.parsed.commented.get(self.request.revision, path, || {
                reads::note(Read::Content(path.to_owned()));
                file.clone()
            });
        }
    }

    /// The objects of a file. An error is the reason to list the file as skipped.
    pub fn manifest(&self, path: &Path) -> Arc<Result<Manifest, String>> {
        let refusal = |file: &Arc<File>, reason: String| {
            let error = Error::new(
                &Span::new(file, 0..0),
                format!("cannot read this file: {reason}"),
            );
            Manifest::from_error(error.help("mend it, or leave it out with `--exclude`"))
        };
        self.parsed.manifests.get(self.request.revision, path, || {
            match self.workspace.read(path, limits::FILE_BYTES) {
                Ok((file, false)) => {
                    self.note_comments(path, &file);
                    let (kinds, is_named) = (&self.request.config.kinds, self.named.contains(path));
                    Ok(Manifest::read_stored(
                        &file,
                        kinds,
                        is_named,
                        Some(&self.reread(path)),
                    ))
                }
                Ok((start, true)) if hints::mentions_type(&start.text) => {
                    Ok(refusal(&start, too_large(limits::FILE_BYTES)))
                }
                Ok((_, true)) => Err(too_large(limits::FILE_BYTES)),
                Err(reason) if self.workspace.is_file(path) => {
                    Ok(refusal(&File::rendered(self.show(path), ""), reason))
                }
                Err(reason) => Err(reason),
            }
        })
    }

    fn reread(&self, path: &Path) -> Reread {
        let (files, path) = (self.workspace.files.clone(), path.to_owned());
        Arc::new(move || {
            let bytes = files.read(&path, limits::FILE_BYTES).ok()?.bytes;
            Some(File::decode(String::new(), bytes, Origin::Rendered))
        })
    }

    /// The documents of a file that may hold what Flux and Argo CD look up. A file that has been read is not read again.
    pub fn setting_documents(&self, path: &Path) -> Vec<Document> {
        let revision = self.request.revision;
        if let Some(Ok(manifest)) = self.parsed.manifests.known(revision, path).as_deref() {
            return manifest.settings.clone();
        }
        let find = || self.find_setting_documents(path);
        Vec::clone(&self.parsed.setting_documents.get(revision, path, find))
    }

    fn find_setting_documents(&self, path: &Path) -> Vec<Document> {
        let file = match self.parsed.texts.known(self.request.revision, path) {
            Some(text) => (*text).clone(),
            None => self.workspace.read_whole(path, limits::FILE_BYTES),
        };
        file.map_or(Vec::new(), |file| {
            manifest::documents_of_types(&file, &manifest::is_setting)
        })
    }

    /// The CustomResourceDefinitions in a file. One that has been read as a manifest is not read again.
    pub fn definitions(&self, path: &Path) -> Vec<Arc<Definition>> {
        let known = self.parsed.manifests.known(self.request.revision, path);
        if let Some(Ok(manifest)) = known.as_deref() {
            return manifest.definitions.clone();
        }
        let Ok(file) = self.workspace.read_whole(path, limits::FILE_BYTES) else {
            return Vec::new();
        };
        let mut found = Vec::new();
        for document in manifest::documents_of_types(&file, &|_, kind| kind == DEFINITION) {
            found.extend(manifest::definition_in(&document, None).map(Arc::new));
        }
        found
    }

    /// The objects in the documents of [`Store::setting_documents`].
    pub fn settings(&self, path: &Path) -> Arc<Vec<Object>> {
        self.parsed.settings.get(self.request.revision, path, || {
            let mut objects = Vec::new();
            for document in self.setting_documents(path) {
                objects.extend(manifest::objects_in(&document, &manifest::is_setting));
            }
            objects
        })
    }

    pub fn text(&self, path: &Path) -> Result<Arc<File>, String> {
        let read = || {
            let file = self.workspace.read_whole(path, limits::FILE_BYTES)?;
            self.note_comments(path, &file);
            Ok(file)
        };
        (*self.parsed.texts.get(self.request.revision, path, read)).clone()
    }

    /// Every document of a file that need not hold objects: a patch, a kustomization, Helm values.
    pub fn trees(&self, path: &Path) -> Result<Vec<Node>, Error> {
        let read = || {
            let unread = |reason| {
                Error::new(
                    &self.nowhere(path),
                    format!("cannot read this file: {reason}"),
                )
            };
            let mut roots = Vec::new();
            for document in yaml::documents(&self.text(path).map_err(unread)?) {
                roots.push(document.parse_with_placeholders()?.tree.root);
            }
            roots.retain(|root| !root.is_null());
            Ok(roots)
        };
        (*self.parsed.trees.get(self.request.revision, path, read)).clone()
    }

    /// The first of them. An empty file is an empty map.
    pub fn tree(&self, path: &Path) -> Result<Node, Error> {
        let first = self.trees(path)?.into_iter().next();
        Ok(first.unwrap_or_else(|| Node::map([], &self.nowhere(path))))
    }

    /// A span that names `path`, and shows none of its text.
    pub fn nowhere(&self, path: &Path) -> Span {
        Span::whole(&File::rendered(self.show(path), ""))
    }

    /// The same place in a copy of its file that has another origin, so that no fix edits it.
    pub fn read_only(&self, span: &Span, origin: Origin) -> Span {
        if span.file.disk_path().is_none() {
            return span.clone();
        }
        let key = format!("{:p} {origin:?}", Arc::as_ptr(&span.file));
        let both = self
            .parsed
            .copies
            .get(self.request.revision, Path::new(&key), || {
                let copy = File::decode(
                    span.file.path.clone(),
                    span.file.text.clone().into(),
                    origin,
                );
                [span.file.clone(), copy]
            });
        Span::new(&both[1], span.range())
    }
}
