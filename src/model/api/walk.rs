//! Goes through an object beside its schema.

use super::violation::{Problem, Site, Violation};
use super::{controllers, fields, jobs, others, pods, schema, security};
use crate::model::Fault;
use crate::model::schema::Type;
use crate::model::types::is_stand_in;
use crate::text::{Span, Text, phrase};
use crate::yaml::placeholder::is_placeholder;
use crate::yaml::{Entry, Node};

/// Empty for a kind or an API version that the table lacks. `version` is the cluster's minor version.
pub fn check(object: &Node, version: u32) -> Vec<Violation> {
    let mut walk = Walk {
        root: object,
        version,
        out: Vec::new(),
    };
    let [api_version, kind] = ["apiVersion", "kind"].map(|key| object.str_at(&[key]).unwrap_or(""));
    if let Some(structure) = schema::root(api_version, kind) {
        walk.map(
            object,
            structure,
            "",
            &object.get("kind").unwrap_or(object).span,
        );
    }
    walk.out
}

struct Walk<'a> {
    root: &'a Node,
    version: u32,
    out: Vec<Violation>,
}

impl Walk<'_> {
    fn map(&mut self, map: &Node, structure: &'static str, parent: &str, at: &Span) {
        let before = self.out.len();
        let known = schema::fields(structure);
        for entry in map.entries().iter().filter(|entry| !entry.value.is_null()) {
            let field = known.iter().find(|field| field.name == entry.name());
            let problem = match field.filter(|field| self.version <= field.until) {
                Some(field) if self.version < field.since => Problem::TooNew(field.since),
                Some(field) => {
                    self.value(
                        &entry.key.value,
                        &entry.value,
                        field.kind,
                        structure,
                        &entry.key.span,
                    );
                    continue;
                }
                None if is_placeholder(entry.name()) => continue,
                None => unknown(entry, map, structure, parent),
            };
            self.out.push(Violation {
                field: entry.key.value.clone(),
                span: entry.key.span.clone(),
                problem,
            });
        }
        let has_strangers = self.out[before..]
            .iter()
            .any(|one| matches!(one.problem, Problem::Unknown { .. }));
        let mut own = Vec::new();
        let mut site = Site {
            root: self.root,
            map,
            at,
            version: self.version,
            out: &mut own,
        };
        fields::check(structure, &mut site);
        pods::check(structure, &mut site);
        controllers::check(structure, &mut site);
        jobs::check(structure, &mut site);
        security::check(structure, &mut site);
        others::check(structure, &mut site);
        // What is missing is most likely the key that is misspelt.
        own.retain(|one| !(has_strangers && matches!(one.problem, Problem::Missing { .. })));
        self.out.extend(own);
    }

    fn value(&mut self, field: &Text, node: &Node, kind: &'static str, parent: &str, at: &Span) {
        let expected = match kind {
            "any" => return,
            "string" if node.as_str().is_some() => return,
            "string" => Type::String,
            "bool" => Type::Boolean,
            "int32" | "int64" => Type::Integer,
            "quantity" => Type::Quantity,
            "port" if node.as_str().is_some() => return,
            "port" => Type::Integer,
            "[string" => Type::Strings,
            "{string" => Type::Labels,
            "{quantity" => Type::Quantities,
            _ if kind.starts_with('[') => Type::Maps,
            _ => Type::Map,
        };
        let inner = kind.trim_start_matches(['[', '{']);
        let is_too_large = matches!(kind, "int32" | "port")
            && node
                .as_int()
                .is_some_and(|number| i32::try_from(number).is_err());
        if is_too_large {
            let problem = Problem::Invalid {
                demand: "does not fit into 32 bits".to_owned(),
                help: "write a smaller number".to_owned(),
            };
            self.out.push(Violation {
                field: field.clone(),
                span: node.span.clone(),
                problem,
            });
        } else if !expected.admits(node) {
            let problem = Problem::WrongType(Box::new(Fault::WrongType {
                field: field.clone(),
                node: node.clone(),
                expected,
            }));
            // `drop: ALL` is no stand-in.
            let is_replaced = if expected == Type::Strings {
                node.stands_for_any_value()
            } else {
                is_stand_in(node)
            };
            self.out.extend((!is_replaced).then(|| Violation {
                field: field.clone(),
                span: node.span.clone(),
                problem,
            }));
        } else if inner != kind {
            for item in node.items().iter().filter(|item| !item.is_null()) {
                self.value(field, item, inner, parent, &item.span);
            }
            for entry in node.entries() {
                self.value(
                    &entry.key.value,
                    &entry.value,
                    inner,
                    parent,
                    &entry.key.span,
                );
            }
        } else if node.is_map() {
            self.map(node, kind, parent, at);
        }
    }
}

fn unknown(entry: &Entry, map: &Node, structure: &'static str, parent: &str) -> Problem {
    let (key, fields) = (entry.name(), schema::fields(structure));
    let mut homes = fields
        .iter()
        .filter(|field| schema::find(field.kind, key).is_some());
    Problem::Unknown {
        structure,
        meant: phrase::closest(key, fields.iter().map(|field| field.name))
            .map(|name| (name, map.get(name).is_none())),
        home: homes
            .next()
            .filter(|_| homes.next().is_none())
            .map(|field| field.name),
        is_too_deep: schema::find(parent, key).is_some(),
    }
}
