//! A Karpenter NodePool, as a group that grows.

use super::group::one_of;
use super::{NodeGroup, Size, Unlisted, shape};
use crate::model::{Label, quantity};
use crate::text::Text;
use crate::yaml::{Error, Node, strict};

pub fn read(pool: &Node) -> Result<NodeGroup, Error> {
    let name = strict::text(strict::required(
        strict::required(pool, "metadata")?,
        "name",
    )?)?;
    let own_spec = strict::required(pool, "spec")?;
    // A Provisioner, its forerunner, has no template.
    let spec = own_spec.at(&["template", "spec"]).unwrap_or(own_spec);
    let mut group = NodeGroup::new(&name, Size::UpTo(None), Unlisted::UnknownIfPlatform);
    for requirement in spec.items_at(&["requirements"]) {
        let key = strict::text(strict::required(requirement, "key")?)?;
        let label = match (
            requirement.str_at(&["operator"]),
            strict::each(requirement, "values", strict::text)?,
        ) {
            (Some("In"), values) if !values.is_empty() => one_of(values),
            (Some("DoesNotExist"), _) => Label::Absent,
            (Some("NotIn"), _) => Label::Unknown,
            _ => Label::Any,
        };
        let known = group.labels.entry(key).or_insert(Label::Unknown);
        if matches!(known, Label::Unknown | Label::Any) {
            *known = label;
        }
    }
    for entry in own_spec
        .entries_at(&["template", "metadata", "labels"])
        .iter()
        .chain(own_spec.entries_at(&["labels"]))
    {
        group.labels.insert(
            entry.key.value.clone(),
            Label::Is(entry.value.scalar_text().unwrap_or_default()),
        );
    }
    group
        .labels
        .insert("karpenter.sh/nodepool".into(), Label::Is(name));
    // `startupTaints` are gone once a node is ready.
    group.taints = strict::each(spec, "taints", shape::taint)?;
    group.size = Size::UpTo(most_nodes(own_spec, &group));
    Ok(group)
}

/// The limits allow most nodes when each is as small as the requirements permit.
fn most_nodes(spec: &Node, group: &NodeGroup) -> Option<u32> {
    let limit = |name: &str| {
        spec.at(&["limits", name])
            .or(spec.at(&["limits", "resources", name]))
            .and_then(quantity::read)
    };
    let sizes: &[Text] = match group
        .labels
        .iter()
        .find(|(key, _)| key.ends_with("/instance-cpu"))
    {
        Some((_, Label::Is(size))) => std::slice::from_ref(size),
        Some((_, Label::OneOf(sizes))) => sizes,
        _ => &[],
    };
    let smallest = sizes
        .iter()
        .map(|size| quantity::parse(size).unwrap_or(0))
        .min()
        .unwrap_or(0)
        .max(quantity::ONE);
    let bounds = [
        limit("nodes").map(|nodes| nodes / quantity::ONE),
        limit("cpu").map(|cpu| cpu.div_ceil(smallest)),
    ];
    bounds
        .into_iter()
        .flatten()
        .min()
        .and_then(|most| u32::try_from(most).ok())
}
