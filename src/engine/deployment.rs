//! Puts sources on clusters, in sets, and runs the model on each set.

use std::collections::HashSet;

use rayon::prelude::*;

use super::Project;
use super::project::Target;
use crate::cluster::Cluster;
use crate::schedule::{Analysis, Assume, ELSEWHERE, Members, World};
use crate::sources::{Source, sets};

/// One set on one cluster, or on none.
pub struct Deployment<'a> {
    pub members: &'a Members<'a>,
    pub world: &'a World<'a>,
    pub analysis: &'a Analysis,
    pub cluster: Option<&'a Cluster>,
    pub is_guess: bool,
    /// The pods of the sources come first, and those from `elsewhere` after them.
    pub own_pods: std::ops::Range<usize>,
}

pub fn for_each<T: Send>(
    project: &Project,
    sources: &[Source],
    visit: impl Fn(Deployment) -> T + Sync,
) -> Vec<T> {
    let workloads = sources.iter().flat_map(|source| &source.contents.workloads);
    let runtimes = sources
        .iter()
        .flat_map(|source| &source.contents.supports)
        .filter_map(|(_, support)| support.scheduling());
    let schedulings = workloads
        .map(|workload| &workload.scheduling)
        .chain(runtimes)
        .filter(|_| !project.targets.is_empty());
    let named: HashSet<&str> = schedulings
        .flat_map(|scheduling| scheduling.node_keys())
        .map(|key| &*key.value)
        .collect();
    let clusters: Vec<Cluster> = project
        .targets
        .iter()
        .map(|target| target.cluster.narrowed_to(&named))
        .collect();

    let is_on = |index: usize, target: &Target| is_on(project, &sources[index], target);
    let with_contents = || (0..sources.len()).filter(|&index| !sources[index].contents.is_empty());
    let mut jobs: Vec<(Option<&Cluster>, sets::Set)> = Vec::new();
    for (target, cluster) in project.targets.iter().zip(&clusters) {
        let members = with_contents()
            .filter(|&index| is_on(index, target))
            .collect();
        jobs.extend(
            sets::split(sources, members, true)
                .into_iter()
                .map(|set| (Some(cluster), set)),
        );
    }
    let unplaced = with_contents()
        .filter(|&index| !project.targets.iter().any(|target| is_on(index, target)))
        .collect();
    jobs.extend(
        sets::split(sources, unplaced, false)
            .into_iter()
            .map(|set| (None, set)),
    );

    let run = |(cluster, set): &(Option<&Cluster>, sets::Set)| {
        let mut members = Members::default();
        for (index, contents) in set
            .sources
            .iter()
            .map(|&index| (index, &sources[index].contents))
        {
            members.workloads.extend(
                contents
                    .workloads
                    .iter()
                    .map(|workload| (index, &**workload)),
            );
            members.supports.extend(
                contents
                    .supports
                    .iter()
                    .map(|(id, support)| (index, id, support)),
            );
        }
        // So that the order of files changes nothing. Of two with one name, the later still comes later.
        members.workloads.sort_by(|(_, a), (_, b)| a.id.cmp(&b.id));
        let own_pods = 0..members.workloads.len();
        members.workloads.extend(
            cluster
                .iter()
                .flat_map(|cluster| cluster.elsewhere.iter().flatten())
                .map(|workload| (ELSEWHERE, &**workload)),
        );
        let world = World::new(
            &members,
            cluster.map(|cluster| cluster.version).unwrap_or_default(),
            Assume::Nothing,
        );
        let analysis = Analysis::new(&world, &members, *cluster);
        visit(Deployment {
            members: &members,
            world: &world,
            analysis: &analysis,
            cluster: *cluster,
            is_guess: set.is_guess,
            own_pods,
        })
    };
    jobs.par_iter().with_max_len(4).map(run).collect()
}

fn is_on(project: &Project, source: &Source, target: &Target) -> bool {
    source
        .version
        .is_none_or(|version| version == target.cluster.version)
        && project.is_on(target, &source.trail, source.cluster_file.as_deref())
}
