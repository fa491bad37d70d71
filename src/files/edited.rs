//! Files in memory, laid over others: fixes that are not written yet.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::reader::{Bytes, Files, Kind};

pub struct Edited {
    pub below: Arc<dyn Files>,
    /// By resolved path. A file that is new can be read, but is not listed.
    pub edits: BTreeMap<PathBuf, Vec<u8>>,
}

impl Files for Edited {
    fn kind(&self, path: &Path) -> io::Result<Kind> {
        match self.edits.contains_key(path) {
            true => Ok(Kind::File),
            false => self.below.kind(path),
        }
    }

    fn link_target(&self, path: &Path) -> io::Result<PathBuf> {
        self.below.link_target(path)
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<(OsString, Kind)>> {
        self.below.list(folder)
    }

    fn read(&self, path: &Path, limit: u64) -> io::Result<Bytes> {
        match self.edits.get(path) {
            Some(bytes) => Ok(Bytes::limited(bytes.clone(), limit)),
            None => self.below.read(path, limit),
        }
    }

    fn real_path(&self, path: &Path) -> io::Result<PathBuf> {
        match self.edits.contains_key(path) {
            true => Ok(path.to_owned()),
            false => self.below.real_path(path),
        }
    }
}
