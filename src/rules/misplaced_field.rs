use super::Subject;
use crate::finding::{Change, Finding, Fix, Safety, Severity};
use crate::model::homeless::{self, Homeless};
use crate::model::{Fault, api_group, is_builtin_group, schema};
use crate::text::phrase;

pub fn check(subject: &Subject, out: &mut Vec<Finding>) {
    in_custom_resource(subject, out);
    for fault in &subject.scheduling.faults {
        let Fault::Misplaced {
            entry,
            found_in,
            home,
        } = fault
        else {
            continue;
        };
        let key = entry.name();
        let help = match schema::path_from_pod_spec(key).as_deref() {
            Some([_]) => "move it to the pod spec, beside `containers`".to_owned(),
            Some(_) => "move it under `affinity` in the pod spec".to_owned(),
            None if key == "matchLabels" && found_in == schema::NODE_TERM.name => {
                "a node term has `matchExpressions`; plain labels go into `nodeSelector`".to_owned()
            }
            None => format!(
                "it is a field of {}: check the indentation",
                phrase::list(schema::homes(key).map(|schema| schema.name), "or")
            ),
        };
        let fix = home
            .as_ref()
            .filter(|(map, path)| map.at(path).is_none())
            .map(|(map, path)| {
                let change = Change::Move {
                    entry: entry.clone(),
                    map: map.span.clone(),
                    path: path.iter().map(|key| (*key).into()).collect(),
                };
                Fix::new(Safety::Unsafe, format!("move `{key}`"), change)
            });
        let finding = Finding::rejected(
            &entry.key.span,
            format!("`{key}` does not belong in {found_in}"),
        );
        out.push(
            finding
                .about(found_in)
                .label("the API server refuses it here")
                .help(help)
                .fix(fix),
        );
    }
}

/// By the resource's definition, where the cluster or the environment has it, and otherwise by its profile.
fn in_custom_resource(subject: &Subject, out: &mut Vec<Finding>) {
    let (run, workload) = (subject.setting.run, subject.workload);
    let (object, kind) = (&workload.object, &workload.id.kind);
    if is_builtin_group(api_group(object)) {
        return;
    }
    let mut profiles = run.config.kinds.profiles(api_group(object), kind);
    profiles.retain(|profile| !profile.is_bare());
    // This spares parsing the definition, which can have a megabyte.
    if homeless::are_all_at_home(object, &profiles) {
        return;
    }
    let deployed = run
        .definitions
        .iter()
        .filter(|(environment, _)| environment.as_deref() == subject.source.environment_name());
    let definitions = deployed.map(|(_, definition)| definition).chain(
        subject
            .cluster
            .iter()
            .flat_map(|cluster| &cluster.objects.definitions),
    );
    let group = api_group(object);
    let mut of_group = definitions.filter(|definition| definition.group == group);
    let schema = of_group.find_map(|definition| definition.schema_of(object));
    let found = match schema {
        Some(schema) => homeless::by_schema(object, schema),
        None => homeless::by_profiles(object, &profiles),
    };
    for Homeless { entry, path, home } in found {
        let is_told = |fault: &Fault| matches!(fault, Fault::Misplaced { entry: other, .. } if other.key.span == entry.key.span);
        if subject.scheduling.faults.iter().any(is_told) {
            continue;
        }
        let place = if path.is_empty() {
            "at the top level".to_owned()
        } else {
            format!("in `{}`", phrase::clip(&path))
        };
        let fix = home
            .as_ref()
            .filter(|home| !home.contains("[]"))
            .and_then(|home| {
                let keys: Vec<&str> = home.split('.').collect();
                let change = Change::Move {
                    entry: entry.clone(),
                    map: object.span.clone(),
                    path: keys.iter().map(|key| (*key).into()).collect(),
                };
                object
                    .at(&keys)
                    .is_none()
                    .then(|| Fix::new(Safety::Unsafe, format!("move it to `{home}`"), change))
            });
        let message = format!(
            "this does nothing: a {} has no `{}` {place}",
            phrase::clip(kind),
            entry.name()
        );
        out.push(
            Finding::ineffective(Severity::Warning, &entry.key.span, message)
                .about(path)
                .label("the API server drops it, or refuses the object")
                .help(home.map_or_else(
                    || {
                        format!(
                            "look for its place with `kubectl explain {}`",
                            phrase::clip(kind)
                        )
                    },
                    |home| format!("move it to `{home}`"),
                ))
                .fix(fix),
        );
    }
}
