//! `tolerations`.

use super::{Decoder, located, maps};
use crate::model::{Role, Taint, Toleration, schema};
use crate::yaml::Node;

impl Decoder<'_> {
    pub(super) fn tolerations(&mut self, list: &Node, is_typed: bool) {
        self.out
            .tolerations
            .extend((!is_typed).then_some(Toleration::Unknown));
        for item in maps(list) {
            let before = self.doubts;
            self.check(item, &schema::TOLERATION, None);
            let is_whole = self.part(Role::Toleration, item, &item.span, before);
            self.out.tolerations.push(
                toleration(item)
                    .filter(|_| is_whole)
                    .unwrap_or(Toleration::Unknown),
            );
        }
    }
}

fn toleration(item: &Node) -> Option<Toleration> {
    let field = |key: &str| {
        item.get(key)
            .and_then(located)
            .filter(|text| !text.is_empty())
    };
    let (key, effect) = (field("key"), field("effect").map(|effect| effect.value));
    let value = match item.str_at(&["operator"]).unwrap_or("") {
        "Exists" => None,
        "" | "Equal" if key.is_some() => {
            Some(field("value").map(|value| value.value).unwrap_or_default())
        }
        _ => return None,
    };
    let is_valid = effect
        .as_deref()
        .is_none_or(|effect| Taint::EFFECTS.contains(&effect));
    is_valid.then(|| Toleration::Of {
        key,
        value,
        effect,
        span: item.span.first_line(),
    })
}
