//! Renders, kept in the user's cache folder under a hash of all that went into them.
//!
//! A cache that cannot be used only makes the run slower.

use std::fs;
use std::io::Write;
use std::path::Path;
use std::sync::Once;
use std::time::Duration;

use crate::files::cache::{Key, folder, is_older};

/// Entries that were written this long ago are deleted.
const LIFETIME: Duration = Duration::from_secs(30 * 24 * 60 * 60);
const RENDERED: &str = "rendered";
const REFUSED: &str = "refused";

/// The first line of an entry. It shows an entry that is cut off, damaged or under another's name.
fn header(name: &str, outcome: &str, text: &str) -> String {
    let mut checksum = Key::default();
    for part in [name, outcome, text] {
        checksum.add(part);
    }
    format!("{outcome} {}", checksum.finish())
}

/// The output, or helm's reason for refusing.
pub fn read(name: &str) -> Option<Result<String, String>> {
    let entry = fs::read_to_string(folder("helm")?.join(name)).ok()?;
    let (first, text) = entry.split_once('\n')?;
    match first.split_once(' ')?.0 {
        outcome if first != header(name, outcome, text) => None,
        RENDERED => Some(Ok(text.to_owned())),
        _ => Some(Err(text.to_owned())),
    }
}

pub fn write(name: &str, result: &Result<String, String>) -> Option<()> {
    static PRUNED: Once = Once::new();
    let folder = folder("helm")?;
    fs::create_dir_all(&folder).ok()?;
    PRUNED.call_once(|| prune(&folder));
    let (outcome, text) = match result {
        Ok(text) => (RENDERED, text),
        Err(text) => (REFUSED, text),
    };
    let mut file = tempfile::NamedTempFile::new_in(&folder).ok()?;
    file.write_all(format!("{}\n{text}", header(name, outcome, text)).as_bytes())
        .ok()?;
    file.persist(folder.join(name)).ok().map(drop)
}

fn prune(folder: &Path) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        if is_older(&entry, LIFETIME) {
            _ = fs::remove_file(entry.path());
        }
    }
}
