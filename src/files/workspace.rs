//! Where afflint may read, and how it shows paths.

use std::collections::BTreeMap;
use std::fs;
use std::io::Read;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use crate::text::phrase::reason;
use crate::text::{File, Origin};

/// All its paths are absolute, with links resolved.
#[derive(Clone)]
pub struct Workspace {
    pub cwd: PathBuf,
    /// The files and folders to lint.
    pub paths: Vec<PathBuf>,
    /// For each path its repository or, without one, its folder. Nothing outside these is read.
    pub bounds: Vec<PathBuf>,
    /// Fixed files that are not written yet, and are read in place of those on disk.
    pub edited: BTreeMap<PathBuf, Arc<File>>,
}

pub fn repository_of(path: &Path) -> Option<&Path> {
    path.ancestors().find(|folder| folder.join(".git").exists())
}

/// The shell's `<(command)`, the only kind of pipe that is sure to end.
fn is_substitution(path: &Path) -> bool {
    ["/dev/fd", "/dev/stdin", "/proc/self/fd"]
        .iter()
        .any(|prefix| path.starts_with(prefix))
}

/// What follows `folder` in `path`, by their bytes: both are resolved, and this is asked for every file.
fn below<'a>(folder: &Path, path: &'a Path) -> Option<&'a [u8]> {
    let rest = path
        .as_os_str()
        .as_encoded_bytes()
        .strip_prefix(folder.as_os_str().as_encoded_bytes())?;
    match rest.split_first() {
        Some((&first, after)) if std::path::is_separator(first.into()) => Some(after),
        Some(_) => folder.parent().is_none().then_some(rest),
        None => Some(rest),
    }
}

impl Workspace {
    pub fn new(cwd: &Path, given: &[PathBuf]) -> Result<Workspace, String> {
        let mut workspace = Workspace {
            cwd: cwd.to_owned(),
            paths: Vec::new(),
            bounds: Vec::new(),
            edited: BTreeMap::new(),
        };
        for path in given {
            let real = workspace.locate(path)?;
            let folder = if real.is_dir() {
                &real
            } else {
                real.parent().unwrap_or(&real)
            };
            workspace
                .bounds
                .push(repository_of(folder).unwrap_or(folder).to_owned());
            workspace.paths.push(real);
        }
        for list in [&mut workspace.paths, &mut workspace.bounds] {
            list.sort();
            list.dedup();
        }
        Ok(workspace)
    }

    /// A path from the command line. It may be anywhere, but a repository's own link may not lead out of it.
    pub fn locate(&self, given: &Path) -> Result<PathBuf, String> {
        let written = self.cwd.join(given);
        if is_substitution(&written) {
            return Ok(written);
        }
        let real = written
            .canonicalize()
            .map_err(|error| format!("cannot read {}: {}", given.display(), reason(&error)))?;
        let links = written.ancestors().filter(|step| step.is_symlink());
        let mut homes = links.filter_map(|link| {
            repository_of(&link.parent()?.canonicalize().ok()?).map(Path::to_owned)
        });
        match homes.any(|home| !real.starts_with(&home) && self.cwd.starts_with(&home)) {
            true => Err(format!(
                "{} is a link that leads out of the repository",
                given.display()
            )),
            false => Ok(real),
        }
    }

    pub fn contains(&self, real: &Path) -> bool {
        self.bounds.iter().any(|bound| below(bound, real).is_some())
    }

    pub fn is_linted(&self, real: &Path) -> bool {
        self.paths.iter().any(|path| below(path, real).is_some())
    }

    pub fn bound_of(&self, real: &Path) -> Option<&Path> {
        self.bounds
            .iter()
            .find(|bound| real.starts_with(bound))
            .map(PathBuf::as_path)
    }

    /// A path that a linted file names.
    pub fn resolve(&self, path: &Path) -> Result<PathBuf, &'static str> {
        let real = path.canonicalize().map_err(|_| "is missing")?;
        if self.contains(&real) {
            Ok(real)
        } else {
            Err("is outside the repository")
        }
    }

    /// The same from a folder that is resolved already, which spares a system call for each of its steps.
    pub fn resolve_from(&self, folder: &Path, relative: &Path) -> Result<PathBuf, &'static str> {
        let mut path = folder.to_owned();
        for step in relative.components() {
            match step {
                Component::CurDir => {}
                Component::ParentDir => _ = path.pop(),
                Component::Normal(name)
                    if path
                        .join(name)
                        .symlink_metadata()
                        .is_ok_and(|found| !found.is_symlink()) =>
                {
                    path.push(name)
                }
                _ => return self.resolve(&folder.join(relative)),
            }
        }
        if self.contains(&path) {
            Ok(path)
        } else {
            self.resolve(&path)
        }
    }

    /// Relative to the working directory, with `/`.
    pub fn show(&self, path: &Path) -> String {
        if let Some(rest) = below(&self.cwd, path).filter(|rest| cfg!(unix) && !rest.is_empty()) {
            return String::from_utf8_lossy(rest).into_owned();
        }
        let shared = self
            .cwd
            .components()
            .zip(path.components())
            .take_while(|(ours, theirs)| ours == theirs)
            .count();
        if shared == 0 || is_substitution(path) {
            return path.to_string_lossy().replace('\\', "/");
        }
        let ups = self
            .cwd
            .components()
            .skip(shared)
            .map(|_| Component::ParentDir);
        let steps: Vec<_> = ups
            .chain(path.components().skip(shared))
            .map(|step| step.as_os_str().to_string_lossy())
            .collect();
        if steps.is_empty() {
            ".".to_owned()
        } else {
            steps.join("/")
        }
    }

    /// Past `limit`, only the start is read, and the second value is true.
    pub fn read(&self, path: &Path, limit: u64) -> Result<(Arc<File>, bool), String> {
        /// Enough to tell a manifest from data.
        const START: u64 = 64 << 10;
        if let Some(file) = self.edited.get(path) {
            return Ok((file.clone(), false));
        }
        let metadata = fs::metadata(path).map_err(|error| reason(&error))?;
        if !metadata.is_file() && !is_substitution(path) {
            return Err("it is not a regular file".to_owned());
        }
        let wanted = if metadata.len() > limit {
            START
        } else {
            limit + 1
        };
        let mut bytes = Vec::with_capacity(metadata.len().min(wanted) as usize + 1);
        fs::File::open(path)
            .and_then(|file| file.take(wanted).read_to_end(&mut bytes))
            .map_err(|error| reason(&error))?;
        let is_cut = metadata.len().max(bytes.len() as u64) > limit;
        let origin = if metadata.is_file() {
            Origin::Disk(path.to_owned())
        } else {
            Origin::StandardInput
        };
        Ok((File::decode(self.show(path), bytes, origin), is_cut))
    }

    /// For a file that is of no use unless whole.
    pub fn read_whole(&self, path: &Path, limit: u64) -> Result<Arc<File>, String> {
        match self.read(path, limit)? {
            (file, false) => Ok(file),
            (_, true) => Err(too_large(limit)),
        }
    }
}

pub fn too_large(limit: u64) -> String {
    format!("it is larger than the limit of {} MB", limit >> 20)
}
