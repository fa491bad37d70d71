//! Where afflint may read and write, and how it shows paths.

use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use super::disk::is_substitution;
use super::paths::{below, relative_path};
use super::reader::{Files, Kind, repository_of};
use crate::text::phrase::reason;
use crate::text::{File, Origin};

/// All its paths are absolute, with links resolved.
#[derive(Clone)]
pub struct Workspace {
    pub files: Arc<dyn Files>,
    pub cwd: PathBuf,
    /// The files and folders to lint.
    pub paths: Vec<PathBuf>,
    /// For each path its repository or, without one, its folder. Nothing outside these is read.
    pub bounds: Vec<PathBuf>,
    /// The folder of downloads. Each folder in it is a bound of its own, for the files in that one.
    pub downloads: Option<PathBuf>,
}

/// The repository of `folder` or, if it is in none, that folder.
fn bound_around(folder: &Path) -> PathBuf {
    repository_of(folder).unwrap_or(folder).to_owned()
}

impl Workspace {
    /// Fails if one of the `given` paths cannot be read.
    pub fn new(files: Arc<dyn Files>, cwd: &Path, given: &[PathBuf]) -> Result<Workspace, String> {
        let mut workspace = Workspace {
            files,
            cwd: cwd.to_owned(),
            paths: Vec::new(),
            bounds: Vec::new(),
            downloads: None,
        };
        for path in given {
            let real = workspace.locate(path)?;
            let is_folder = workspace.is_folder(&real);
            let attempt = if is_folder {
                workspace.files.list(&real).map(drop)
            } else if is_substitution(&real) {
                Ok(())
            } else {
                workspace.files.read(&real, 0).map(drop)
            };
            attempt
                .map_err(|error| format!("cannot read {}: {}", path.display(), reason(&error)))?;
            let folder = if is_folder {
                &real
            } else {
                real.parent().unwrap_or(&real)
            };
            workspace.bounds.push(bound_around(folder));
            workspace.paths.push(real);
        }
        for list in [&mut workspace.paths, &mut workspace.bounds] {
            list.sort();
            list.dedup();
        }
        Ok(workspace)
    }

    /// A copy that may also read the bound around `folder`.
    pub fn reaching(&self, folder: &Path) -> Workspace {
        let mut wider = self.clone();
        wider.bounds.push(bound_around(folder));
        wider.bounds.sort();
        wider
    }

    /// A path from the command line. It may be anywhere, but a repository's own link may not lead out of it.
    pub fn locate(&self, given: &Path) -> Result<PathBuf, String> {
        let written = self.cwd.join(given);
        if is_substitution(&written) {
            return Ok(written);
        }
        let failed =
            |error: std::io::Error| format!("cannot read {}: {}", given.display(), reason(&error));
        let real = self.files.real_path(&written).map_err(failed)?;
        for link in self.files.follow(&written).map_err(failed)?.links {
            let home = link.parent().and_then(repository_of);
            if home.is_some_and(|home| self.cwd.starts_with(home) && !real.starts_with(home)) {
                return Err(format!(
                    "{} is a link that leads out of the repository",
                    given.display()
                ));
            }
        }
        Ok(real)
    }

    /// Refuses a path to write to, if a link among the linted files takes it out of them or into git's own folder.
    pub fn check_writable(&self, given: &Path) -> Result<(), String> {
        let refusal = |problem: &str| format!("cannot write {}: {problem}", given.display());
        let route = self
            .files
            .follow(&self.cwd.join(given))
            .map_err(|error| refusal(&reason(&error)))?;
        for link in &route.links {
            let Some(home) = self
                .bound_of(link)
                .or_else(|| link.parent().and_then(repository_of))
            else {
                continue;
            };
            let inside = route.end.strip_prefix(home);
            if !inside.is_ok_and(|inside| inside.iter().all(|step| step != ".git")) {
                return Err(refusal("it is a link that leads out of the repository"));
            }
        }
        Ok(())
    }

    /// The folder of the download that holds `path`.
    pub fn download_of<'p>(&self, path: &'p Path) -> Option<&'p Path> {
        let downloads = self.downloads.as_deref()?;
        below(downloads, path)?;
        path.ancestors()
            .find(|above| above.parent() == Some(downloads))
    }

    /// Whether a file at `from` may refer to `real`.
    pub fn may_reach(&self, from: &Path, real: &Path) -> bool {
        match self.download_of(from) {
            Some(download) => real.starts_with(download),
            None => self.contains(real) && self.download_of(real).is_none(),
        }
    }

    pub fn contains(&self, real: &Path) -> bool {
        self.bounds.iter().any(|bound| below(bound, real).is_some())
    }

    pub fn is_linted(&self, real: &Path) -> bool {
        self.paths.iter().any(|path| below(path, real).is_some())
    }

    pub fn bound_of<'a>(&'a self, real: &'a Path) -> Option<&'a Path> {
        if self.download_of(real).is_some() {
            return repository_of(real);
        }
        self.bounds
            .iter()
            .find(|bound| real.starts_with(bound))
            .map(PathBuf::as_path)
    }

    /// What `path` leads to, through any link.
    fn kind_behind(&self, path: &Path) -> Option<Kind> {
        match self.files.kind(path).ok()? {
            Kind::Link => self.files.kind(&self.files.real_path(path).ok()?).ok(),
            kind => Some(kind),
        }
    }

    pub fn is_file(&self, path: &Path) -> bool {
        self.kind_behind(path) == Some(Kind::File)
    }

    pub fn is_folder(&self, path: &Path) -> bool {
        self.kind_behind(path) == Some(Kind::Folder)
    }

    pub fn is_link(&self, path: &Path) -> bool {
        self.files.kind(path).is_ok_and(|kind| kind == Kind::Link)
    }

    /// A path that a linted file names.
    pub fn resolve(&self, path: &Path) -> Result<PathBuf, &'static str> {
        self.resolve_for(path, path)
    }

    fn resolve_for(&self, from: &Path, path: &Path) -> Result<PathBuf, &'static str> {
        let real = self.files.real_path(path).map_err(|_| "is missing")?;
        if self.may_reach(from, &real) {
            Ok(real)
        } else {
            Err("is outside the repository")
        }
    }

    /// The same from a folder that is resolved already, which spares a system call for each of its steps.
    pub fn resolve_from(
        &self,
        folder: &Path,
        relative: impl AsRef<Path>,
    ) -> Result<PathBuf, &'static str> {
        let is_no_link = |path: &Path| self.files.kind(path).is_ok_and(|kind| kind != Kind::Link);
        let mut path = folder.to_owned();
        for step in relative.as_ref().components() {
            match step {
                Component::CurDir => {}
                Component::ParentDir => _ = path.pop(),
                Component::Normal(name) if is_no_link(&path.join(name)) => path.push(name),
                _ => return self.resolve_for(folder, &folder.join(relative)),
            }
        }
        if self.may_reach(folder, &path) {
            Ok(path)
        } else {
            self.resolve_for(folder, &path)
        }
    }

    /// Relative to the working directory, with `/`. The path of a download starts with its address.
    pub fn show(&self, path: &Path) -> String {
        if let Some(download) = self.download_of(path) {
            return relative_path(download, path);
        }
        match below(&self.cwd, path).map(str::from_utf8) {
            Some(Ok(rest)) if cfg!(unix) && !rest.is_empty() => rest.to_owned(),
            _ if is_substitution(path) => path.to_string_lossy().into_owned(),
            _ => relative_path(&self.cwd, path),
        }
    }

    /// Past `limit`, only the start is read, and the second value is true.
    pub fn read(&self, path: &Path, limit: u64) -> Result<(Arc<File>, bool), String> {
        let read = self
            .files
            .read(path, limit)
            .map_err(|error| reason(&error))?;
        let origin = if is_substitution(path) {
            Origin::StandardInput
        } else {
            Origin::Disk(path.to_owned())
        };
        Ok((
            File::decode(self.show(path), read.bytes, origin),
            read.is_cut,
        ))
    }

    /// For a file that is of no use unless whole.
    pub fn read_whole(&self, path: &Path, limit: u64) -> Result<Arc<File>, String> {
        match self.read(path, limit)? {
            (file, false) => Ok(file),
            (_, true) => Err(too_large(limit)),
        }
    }

    /// The same without decoding, for a file that another program is to read.
    pub fn read_bytes(&self, path: &Path, limit: u64) -> Result<Vec<u8>, String> {
        let read = self
            .files
            .read(path, limit)
            .map_err(|error| reason(&error))?;
        if read.is_cut {
            Err(too_large(limit))
        } else {
            Ok(read.bytes)
        }
    }
}

pub fn too_large(limit: u64) -> String {
    format!("it is larger than the limit of {} MB", limit >> 20)
}
