//! Renders, kept in the user's cache folder under a hash of all that went into them.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use sha2::{Digest, Sha256};

use crate::files::Workspace;
use crate::files::workspace::too_large;
use crate::limits;
use crate::text::phrase::reason;

/// Entries that were written this long ago are deleted at the next write.
const LIFETIME: Duration = Duration::from_secs(30 * 24 * 60 * 60);
const MOST_CHART_BYTES: u64 = 8 * limits::FILE_BYTES;

#[derive(Clone, Default)]
pub struct Key {
    hasher: Sha256,
    bytes: u64,
}

impl Key {
    pub fn add(&mut self, part: impl AsRef<[u8]>) {
        self.hasher
            .update((part.as_ref().len() as u64).to_le_bytes());
        self.hasher.update(part);
    }

    pub fn add_file(&mut self, path: &Path) -> Result<Vec<u8>, String> {
        let metadata = fs::metadata(path).map_err(|error| reason(&error))?;
        self.bytes += metadata.len();
        match () {
            () if !metadata.is_file() => Err("it is not a regular file".to_owned()),
            () if self.bytes > MOST_CHART_BYTES => Err(too_large(MOST_CHART_BYTES)),
            () => fs::read(path)
                .inspect(|bytes| self.add(bytes))
                .map_err(|error| reason(&error)),
        }
    }

    /// Adds every file that helm would load. Helm follows links, so one that leaves the repository is an error.
    /// `inspect` may refuse a file too.
    pub fn add_chart(
        &mut self,
        workspace: &Workspace,
        chart: &Path,
        inspect: impl Fn(&Path, &[u8]) -> Result<(), String>,
    ) -> Result<(), String> {
        let mut walk = ignore::WalkBuilder::new(chart);
        walk.standard_filters(false)
            .follow_links(true)
            .sort_by_file_name(Ord::cmp)
            .filter_entry(|entry| entry.file_name() != ".git");
        for entry in walk.build() {
            let entry = entry.map_err(
                |_| "it has a broken or looping link, or a folder that cannot be listed",
            )?;
            let (path, about) = (entry.path(), |problem: &str| {
                format!("{}: {problem}", workspace.show(entry.path()))
            });
            if entry.path_is_symlink()
                && !path
                    .canonicalize()
                    .is_ok_and(|real| real.starts_with(chart) || workspace.contains(&real))
            {
                return Err(about("the link leads out of the repository"));
            }
            if !entry.file_type().is_some_and(|kind| kind.is_dir()) {
                self.add(
                    path.strip_prefix(chart)
                        .unwrap_or(path)
                        .as_os_str()
                        .as_encoded_bytes(),
                );
                self.add_file(path)
                    .and_then(|bytes| inspect(path, &bytes))
                    .map_err(|problem| about(&problem))?;
            }
        }
        Ok(())
    }

    pub fn entry(self) -> Entry {
        let name: String = self
            .hasher
            .finalize()
            .iter()
            .map(|byte| format!("{byte:02x}"))
            .collect();
        Entry(folder().map(|folder| folder.join(name)))
    }
}

fn folder() -> Option<PathBuf> {
    let from = |name: &str, below: &str| {
        std::env::var_os(name)
            .map(PathBuf::from)
            .filter(|path| path.is_absolute())
            .map(|path| path.join(below))
    };
    let usual = if cfg!(target_os = "macos") {
        "Library/Caches/afflint"
    } else {
        ".cache/afflint"
    };
    Some(
        from("XDG_CACHE_HOME", "afflint")
            .or_else(|| from("LOCALAPPDATA", "afflint"))
            .or_else(|| from("HOME", usual))?
            .join("helm"),
    )
}

/// A cache that cannot be used only makes the run slower.
pub struct Entry(Option<PathBuf>);

impl Entry {
    /// The output, or helm's reason for refusing.
    pub fn read(&self) -> Option<Result<String, String>> {
        match fs::read_to_string(self.0.as_ref()?)
            .ok()?
            .split_once('\n')?
        {
            ("rendered", text) => Some(Ok(text.to_owned())),
            ("refused", text) => Some(Err(text.to_owned())),
            _ => None,
        }
    }

    pub fn write(&self, result: &Result<String, String>) -> Option<()> {
        let (path, folder) = (self.0.as_ref()?, self.0.as_ref()?.parent()?);
        fs::create_dir_all(folder).ok()?;
        for old in fs::read_dir(folder).ok()?.flatten() {
            if old
                .metadata()
                .and_then(|metadata| metadata.modified())
                .is_ok_and(|time| time.elapsed().is_ok_and(|age| age > LIFETIME))
            {
                _ = fs::remove_file(old.path());
            }
        }
        let mut file = tempfile::NamedTempFile::new_in(folder).ok()?;
        match result {
            Ok(text) => write!(file, "rendered\n{text}"),
            Err(text) => write!(file, "refused\n{text}"),
        }
        .ok()?;
        file.persist(path).ok().map(drop)
    }
}
