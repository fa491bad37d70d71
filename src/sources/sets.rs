//! Which sources are deployed together.

use std::collections::{BTreeMap, HashMap};
use std::ffi::OsStr;

use super::Source;
use crate::finding::ObjectId;
use crate::model::object_id;
use crate::text::Span;

pub struct Set {
    /// Indices of sources.
    pub sources: Vec<usize>,
    /// Nobody said that these are deployed together.
    pub is_guess: bool,
}

/// Splits `members` along the folder tree until no set holds two definitions of one workload.
pub fn split(sources: &[Source], members: Vec<usize>, is_guess: bool) -> Vec<Set> {
    let mut sets = Vec::new();
    let placed = members
        .into_iter()
        .map(|index| (index, place(&sources[index])))
        .collect();
    divide(sources, placed, 0, is_guess, &mut sets);
    sets
}

/// What Flux or Argo CD deploys lives where it is declared, so that it stays together longest.
fn place(source: &Source) -> Vec<&OsStr> {
    source.files().flat_map(|path| path.iter()).collect()
}

fn divide(
    sources: &[Source],
    members: Vec<(usize, Vec<&OsStr>)>,
    depth: usize,
    is_guess: bool,
    sets: &mut Vec<Set>,
) {
    if !has_alternatives(sources, members.iter().map(|(index, _)| *index)) {
        return sets.extend((!members.is_empty()).then(|| Set {
            sources: members.into_iter().map(|(index, _)| index).collect(),
            is_guess,
        }));
    }
    let shared = (depth..)
        .take_while(|&at| {
            members
                .iter()
                .all(|(_, place)| place.len() > at + 1 && place[at] == members[0].1[at])
        })
        .count();
    let depth = depth + shared;
    let mut folders: BTreeMap<&OsStr, Vec<(usize, Vec<&OsStr>)>> = BTreeMap::new();
    let mut files: Vec<usize> = Vec::new();
    for (index, place) in members {
        if place.len() > depth + 1 {
            folders
                .entry(place[depth])
                .or_default()
                .push((index, place))
        } else {
            files.push(index)
        }
    }
    let size = if has_alternatives(sources, files.iter().copied()) {
        1
    } else {
        files.len().max(1)
    };
    sets.extend(files.chunks(size).map(|files| Set {
        sources: files.to_vec(),
        is_guess: true,
    }));
    folders
        .into_values()
        .for_each(|members| divide(sources, members, depth + 1, true, sets));
}

/// Two sources define one workload, or are bound for different clusters, or are one chart with different values of
/// which not both are known to be deployed.
fn has_alternatives(sources: &[Source], members: impl Iterator<Item = usize>) -> bool {
    let mut definers: HashMap<&ObjectId, usize> = HashMap::new();
    let mut anchors: HashMap<&OsStr, bool> = HashMap::new();
    let mut declarations: HashMap<Option<ObjectId>, &Span> = HashMap::new();
    let mut destination: Option<&str> = None;
    members.into_iter().any(|index| {
        let chain = &sources[index].deployed_by;
        let named = chain
            .last()
            .and_then(|object| object.at(&["spec", "destination"]));
        let own = named.and_then(|named| named.str_at(&["name"]).or(named.str_at(&["server"])));
        if own.is_some_and(|own| *destination.get_or_insert(own) != own)
            || chain.iter().any(|object| {
                **declarations
                    .entry(object_id(object))
                    .or_insert(&object.span)
                    != object.span
            })
        {
            return true;
        }
        let (source, is_deployed) = (&sources[index], !sources[index].deployed_by.is_empty());
        let mut workloads = source
            .contents
            .workloads
            .iter()
            .filter(|workload| workload.has_pods());
        anchors
            .insert(source.anchor.as_os_str(), is_deployed)
            .is_some_and(|was_deployed| !was_deployed || !is_deployed)
            || workloads.any(|workload| *definers.entry(&workload.id).or_insert(index) != index)
    })
}
