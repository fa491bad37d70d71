//! Applies fixes in memory, pass after pass, until none is left.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use super::{Edit, Planner};
use crate::engine::{Fatal, Project};
use crate::finding::{Finding, Safety};
use crate::text::{File, Origin};
use crate::yaml;

/// One fix can uncover the next: a misspelt block has contents of its own.
const MOST_PASSES: usize = 10;

pub struct Fixed {
    pub path: PathBuf,
    pub before: Arc<File>,
    pub after: Arc<File>,
    pub fixes: usize,
}

/// `findings` lints the project as it stands in each pass.
pub fn fix_in_memory(
    project: &mut Project,
    most: Safety,
    findings: impl Fn(&Project) -> Result<Vec<Finding>, Fatal>,
) -> Result<Vec<Fixed>, Fatal> {
    let mut fixed: BTreeMap<PathBuf, Fixed> = BTreeMap::new();
    for _ in 0..MOST_PASSES {
        let mut by_file: BTreeMap<String, (Arc<File>, Vec<Vec<Edit>>)> = BTreeMap::new();
        let mut planner = Planner::new(&project.workspace);
        for fix in findings(project)?.iter().filter_map(|finding| finding.fix.as_ref()).filter(|fix| fix.safety <= most)
        {
            if let Some((file, edits)) = planner.plan(fix) {
                by_file.entry(file.path.clone()).or_insert((file, Vec::new())).1.push(edits);
            }
        }
        let changed: Vec<Fixed> = by_file.into_values().filter_map(|(file, fixes)| apply(file, fixes)).collect();
        if changed.is_empty() {
            break;
        }
        for one in changed {
            project.workspace.edited.insert(one.path.clone(), one.after.clone());
            let all = fixed.entry(one.path.clone()).or_insert_with(|| Fixed {
                path: one.path,
                before: one.before,
                after: one.after.clone(),
                fixes: 0,
            });
            (all.after, all.fixes) = (one.after, all.fixes + one.fixes);
        }
    }
    project.workspace.edited.clear();
    Ok(fixed.into_values().collect())
}

/// Fixes that touch or adjoin an earlier one wait for the next pass.
fn apply(before: Arc<File>, mut fixes: Vec<Vec<Edit>>) -> Option<Fixed> {
    let path = before.disk_path()?.to_owned();
    fixes.sort_by_key(|edits| edits.first().map(|edit| edit.range.start));
    let (mut text, mut done, mut count) = (String::with_capacity(before.text.len()), None, 0);
    for edits in fixes {
        if edits.first().is_none_or(|first| done.is_some_and(|done| first.range.start <= done)) {
            continue;
        }
        for edit in edits {
            text.extend([before.text.get(done.unwrap_or(0)..edit.range.start)?, &edit.text]);
            done = Some(edit.range.end);
        }
        count += 1;
    }
    text.push_str(before.text.get(done?..)?);
    let after = File::decode(before.path.clone(), before.encoding.encode(&text)?, Origin::Disk(path.clone()));
    let readable = |file: &Arc<File>| {
        yaml::documents(file).iter().map(|document| document.parse_with_placeholders().is_ok()).collect::<Vec<bool>>()
    };
    (after.text != before.text && readable(&after) == readable(&before)).then_some(Fixed {
        path,
        before,
        after,
        fixes: count,
    })
}
