//! The files on the disk.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use super::git::Git;
use super::paths::{Paths, below};
use super::reader::{Bytes, Files, Kind, repository_of};

pub struct Disk;

/// The shell's `<(command)`, the only kind of pipe that is sure to end.
pub fn is_substitution(path: &Path) -> bool {
    ["/dev/fd", "/dev/stdin", "/proc/self/fd"]
        .iter()
        .any(|prefix| below(Path::new(prefix), path).is_some())
}

fn kind_of(file_type: fs::FileType) -> Kind {
    if file_type.is_file() {
        Kind::File
    } else if file_type.is_dir() {
        Kind::Folder
    } else if file_type.is_symlink() {
        Kind::Link
    } else {
        Kind::Other
    }
}

/// A pipe can be read only once, and each revision may ask for it.
fn read_pipe(path: &Path, limit: u64) -> io::Result<Bytes> {
    static READ: Mutex<BTreeMap<PathBuf, Vec<u8>>> = Mutex::new(BTreeMap::new());
    let mut read = READ.lock().unwrap_or_else(PoisonError::into_inner);
    if !read.contains_key(path) {
        let mut bytes = Vec::new();
        fs::File::open(path)?
            .take(limit + 1)
            .read_to_end(&mut bytes)?;
        read.insert(path.to_owned(), bytes);
    }
    Ok(Bytes::limited(read[path].clone(), limit))
}

/// Opening a named pipe would wait for a writer. To ask for the file's kind first would look its path up twice.
fn open_without_waiting(path: &Path) -> io::Result<fs::File> {
    let mut options = fs::File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::custom_flags(
        &mut options,
        rustix::fs::OFlags::NONBLOCK.bits() as i32,
    );
    options.read(true).open(path)
}

impl Files for Disk {
    fn kind(&self, path: &Path) -> io::Result<Kind> {
        Ok(kind_of(path.symlink_metadata()?.file_type()))
    }

    fn link_target(&self, path: &Path) -> io::Result<PathBuf> {
        path.read_link()
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<(OsString, Kind)>> {
        let mut entries = Vec::new();
        for entry in fs::read_dir(folder)? {
            let entry = entry?;
            entries.push((entry.file_name(), kind_of(entry.file_type()?)));
        }
        Ok(entries)
    }

    fn read(&self, path: &Path, limit: u64) -> io::Result<Bytes> {
        if is_substitution(path) {
            return read_pipe(path, limit);
        }
        let file = open_without_waiting(path)?;
        let metadata = file.metadata()?;
        if !metadata.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        let is_too_large = metadata.len() > limit;
        let wanted = if is_too_large {
            Bytes::START as u64
        } else {
            limit + 1
        };
        let mut bytes = Vec::with_capacity(metadata.len().min(wanted) as usize + 1);
        file.take(wanted).read_to_end(&mut bytes)?;
        let mut read = Bytes::limited(bytes, limit);
        read.is_cut |= is_too_large;
        Ok(read)
    }

    /// git is asked once for each repository, and only when a `.gitignore` matches something.
    fn is_tracked(&self, path: &Path) -> bool {
        static TRACKED: Mutex<BTreeMap<PathBuf, Paths>> = Mutex::new(BTreeMap::new());
        let Some(root) = path.parent().and_then(repository_of) else {
            return false;
        };
        let mut by_root = TRACKED.lock().unwrap_or_else(PoisonError::into_inner);
        let ask = || Git::new(root).map(|git| git.tracked()).unwrap_or_default();
        let tracked = by_root.entry(root.to_owned()).or_insert_with(ask);
        tracked.contains(path) || tracked.starting_with(&path.join("")).next().is_some()
    }

    fn real_path(&self, path: &Path) -> io::Result<PathBuf> {
        path.canonicalize()
    }
}
