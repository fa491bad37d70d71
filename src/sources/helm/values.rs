//! Traces rendered blocks back to the values that they came from, so that findings point there.

use super::Release;
use crate::limits;
use crate::model::schema::{AFFINITIES, BLOCKS};
use crate::sources::store::Store;
use crate::text::Origin;
use crate::yaml::{self, Entry, Node};

/// Scalars that findings point at.
const TRACED: [&str; 9] = [
    "replicas",
    "minReplicas",
    "maxReplicas",
    "minAvailable",
    "maxUnavailable",
    "maxSurge",
    "topologyKey",
    "weight",
    "maxSkew",
];

/// The one that wins first.
pub fn sources(store: &Store, release: &Release) -> Vec<Node> {
    let defaults = release.chart.join("values.yaml");
    let files = std::iter::once(&defaults)
        .chain(&release.value_files)
        .filter(|file| file.is_file());
    let trees = files.filter_map(|file| store.trees(file).as_ref().as_ref().ok()?.first().cloned());
    trees.chain(release.inline.iter().cloned()).rev().collect()
}

pub fn adopt(store: &Store, object: &mut Node, sources: &[Node]) {
    let template = match &object.span.file.origin {
        Origin::Template(path) => store
            .request
            .workspace
            .read_whole(path, limits::FILE_BYTES)
            .ok()
            .inspect(|file| store.note_comments(path, file)),
        _ => None,
    };
    Tracer {
        template: template.as_ref().map_or("", |file| &file.text),
        sources,
    }
    .visit(object, false);
}

struct Tracer<'a> {
    template: &'a str,
    sources: &'a [Node],
}

impl Tracer<'_> {
    fn visit(&self, node: &mut Node, is_in_block: bool) {
        node.items_mut()
            .into_iter()
            .flatten()
            .for_each(|item| self.visit(item, is_in_block));
        for entry in node.entries_mut().into_iter().flatten() {
            let name = entry.name();
            let is_block = is_in_block
                || BLOCKS.contains(&name)
                || AFFINITIES.contains(&name)
                || ["resources", "strategy", "updateStrategy"].contains(&name);
            let twin = if entry.value.is_scalar() {
                self.scalar(entry)
            } else {
                is_block.then(|| self.block(entry)).flatten()
            };
            match twin {
                Some(twin) if twin.name() == name => *entry = twin,
                Some(twin) => entry.value = twin.value,
                None => {
                    self.visit(&mut entry.value, is_block);
                    if is_block && !is_in_block {
                        self.in_part(entry);
                    }
                }
            }
        }
    }

    /// A value that the template's line for this key names.
    fn scalar(&self, entry: &Entry) -> Option<Entry> {
        let key = TRACED.iter().find(|key| **key == entry.name())?;
        let lines = self.template.lines().filter(|line| {
            line.trim_start_matches([' ', '-'])
                .strip_prefix(key)
                .is_some_and(|rest| rest.starts_with(':'))
        });
        lines
            .flat_map(|line| line.split(".Values.").skip(1))
            .find_map(|rest| {
                let path: Vec<&str> = rest
                    .split(|c: char| !c.is_alphanumeric() && !"._".contains(c))
                    .next()?
                    .split('.')
                    .collect();
                let (last, parents) = path.split_last()?;
                self.sources
                    .iter()
                    .find_map(|values| values.at(parents)?.entry(last))
                    .filter(|found| found.value.same(&entry.value))
                    .cloned()
            })
    }

    /// An equal block in the values. Of several, the one that the template names.
    fn block(&self, entry: &Entry) -> Option<Entry> {
        entry.value.children().next()?;
        self.sources.iter().find_map(|values| {
            let mut found: Vec<(String, &Entry)> = Vec::new();
            search(
                values,
                "",
                &|other| other.value.same(&entry.value),
                &mut found,
            );
            let rank = |(path, other): &(String, &Entry)| {
                (
                    self.template.contains(&format!(".Values{path}")),
                    other.name() == entry.name(),
                )
            };
            found
                .iter()
                .rev()
                .max_by_key(|found| rank(found))
                .filter(|found| rank(found) != (false, false))
                .map(|(_, other)| (*other).clone())
        })
    }

    /// A block that helm merged from several files, or that a string of the values holds as a template.
    fn in_part(&self, entry: &mut Entry) {
        for values in self.sources.iter().rev() {
            let mut found: Vec<(String, &Entry)> = Vec::new();
            search(
                values,
                "",
                &|other| other.name() == entry.name(),
                &mut found,
            );
            if let Some((_, named)) = found
                .iter()
                .find(|(path, _)| self.template.contains(&format!(".Values{path}")))
            {
                let inside = named
                    .value
                    .as_str()
                    .and_then(|_| yaml::embedded(&named.value).ok()?.into_iter().next());
                entry
                    .value
                    .adopt_places(inside.as_ref().unwrap_or(&named.value));
            }
        }
    }
}

fn search<'a>(
    node: &'a Node,
    path: &str,
    test: &dyn Fn(&Entry) -> bool,
    found: &mut Vec<(String, &'a Entry)>,
) {
    for entry in node
        .entries()
        .iter()
        .filter(|entry| !entry.value.is_scalar() || entry.value.span.text().starts_with('|'))
    {
        let path = format!("{path}.{}", entry.name());
        if test(entry) {
            found.push((path, entry))
        } else {
            search(&entry.value, &path, test, found)
        }
    }
    node.items()
        .iter()
        .for_each(|item| search(item, path, test, found));
}
