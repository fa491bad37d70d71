//! The disk, for one run. Overlays name thousands of files that the walk has listed, and need not ask for each again.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{PoisonError, RwLock};

use rustc_hash::FxHashMap;

use super::disk::Disk;
use super::reader::{Bytes, Files, Kind};

/// Remembers the kind of each entry of a listing. For any other path the disk is asked: it may ignore case, or a
/// command may have written there since.
#[derive(Default)]
pub struct Listed(RwLock<FxHashMap<OsString, Kind>>);

impl Files for Listed {
    fn kind(&self, path: &Path) -> io::Result<Kind> {
        let kinds = self.0.read().unwrap_or_else(PoisonError::into_inner);
        let known = kinds.get(path.as_os_str()).copied();
        drop(kinds);
        known.map_or_else(|| Disk.kind(path), Ok)
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<(OsString, Kind)>> {
        let entries = Disk.list(folder)?;
        let with_path = |(name, kind): &(OsString, Kind)| (folder.join(name).into(), *kind);
        let found: Vec<(OsString, Kind)> = entries.iter().map(with_path).collect();
        self.0
            .write()
            .unwrap_or_else(PoisonError::into_inner)
            .extend(found);
        Ok(entries)
    }

    fn link_target(&self, path: &Path) -> io::Result<PathBuf> {
        Disk.link_target(path)
    }

    fn read(&self, path: &Path, limit: u64) -> io::Result<Bytes> {
        Disk.read(path, limit)
    }

    fn is_tracked(&self, path: &Path) -> bool {
        Disk.is_tracked(path)
    }

    fn real_path(&self, path: &Path) -> io::Result<PathBuf> {
        Disk.real_path(path)
    }
}
