//! Works out the `resource` and `module` blocks of a module, once for each of their instances.

use std::cell::RefCell;
use std::rc::Rc;

use hcl_edit::expr::Expression;
use hcl_edit::structure::{Block, Body};

use super::configuration::{Declared, Remark};
use super::expression::{Names, Scope};
use super::instance::{Instance, attribute, or_unknown};
use super::module::Placed;
use super::value::{Entries, Outcome, Stop, Value};

const META_ARGUMENTS: [&str; 7] = [
    "count",
    "for_each",
    "depends_on",
    "provider",
    "providers",
    "source",
    "lifecycle",
];

/// Null means "not set" to a module, so a stand-in gets no nulls, and `try` gives its defaults.
fn without_nulls(value: &Value) -> Value {
    match value {
        Value::Map(entries) => Entries::from_iter(
            entries
                .iter()
                .filter(|(_, value)| **value != Value::Null)
                .map(|(key, value)| (key.clone(), without_nulls(value))),
        )
        .into(),
        Value::List(items) => Vec::from_iter(items.iter().map(without_nulls)).into(),
        other => other.clone(),
    }
}

fn key_and_value(key: Value, value: Value) -> Value {
    Entries::from([("key".to_owned(), key), ("value".to_owned(), value)]).into()
}

impl Instance<'_> {
    /// Runs `make` for each instance of a block, with its key. If those are unknown it runs once, with an unknown key.
    fn repeat(&self, body: &Body, make: &dyn Fn(&Scope, Option<&Value>) -> Outcome) -> Outcome {
        let scope = Scope::new(self);
        let uncounted = |stop: Stop| match stop {
            Stop::Limit => Err(stop),
            _ => make(
                &scope
                    .with("each", &Value::Unknown)
                    .with("count", &Value::Unknown),
                Some(&Value::Unknown),
            )
            .and(Ok(Value::Unknown)),
        };
        if let Some(count) = attribute(body, "count") {
            let one = |index: usize| {
                let index = Value::Number(index as f64);
                self.budget().nested(|| {
                    make(
                        &scope.with(
                            "count",
                            &Entries::from([("index".to_owned(), index.clone())]).into(),
                        ),
                        Some(&index),
                    )
                })
            };
            return match scope.evaluate(count).and_then(|count| count.index()) {
                Ok(count) => (0..count)
                    .map(one)
                    .collect::<Outcome<Vec<Value>>>()
                    .map(Value::from),
                Err(stop) => uncounted(stop),
            };
        }
        let Some(collection) = attribute(body, "for_each") else {
            return make(&scope, None);
        };
        let one = |(key, value): (Value, Value)| {
            Ok((
                key.text()?.to_string(),
                make(
                    &scope.with("each", &key_and_value(key.clone(), value)),
                    Some(&key),
                )?,
            ))
        };
        match scope
            .evaluate(collection)
            .and_then(|collection| collection.pairs())
        {
            Ok(pairs) => pairs
                .into_iter()
                .map(one)
                .collect::<Outcome<Entries>>()
                .map(Value::from),
            Err(stop) => uncounted(stop),
        }
    }

    fn address(&self, first: &str, second: &str, key: Option<&Value>) -> String {
        let key = key
            .and_then(|key| key.to_json().ok())
            .map(|key| format!("[{key}]"));
        format!("{}{first}.{second}{}", self.prefix, key.unwrap_or_default())
    }

    pub(super) fn resource(&self, kind: &str, name: &str, block: &Placed<Block>) -> Outcome {
        let body = &block.syntax.body;
        let ignored = body
            .get_blocks("lifecycle")
            .find_map(|lifecycle| attribute(&lifecycle.body, "ignore_changes"))
            .map(Expression::to_string);
        self.repeat(body, &|scope, key| {
            let address = self.address(kind, name, key);
            let mut values = self.body(body, scope)?;
            values.retain(|key, _| !META_ARGUMENTS.contains(&key.as_str()));
            // No label can hold this. It only ties a resource to those that refer to it.
            let own_name = values
                .get("name")
                .and_then(|name| name.text().ok())
                .unwrap_or_default();
            values.insert("id".to_owned(), format!("<{address}>/{own_name}").into());
            let values = Rc::new(values);
            if (self.run.request.wants)(kind, name) {
                self.budget().keep(&Value::Map(values.clone()))?;
                self.run.found.borrow_mut().resources.push(Declared {
                    kind: kind.to_owned(),
                    label: match key {
                        Some(Value::String(key)) => key.to_string(),
                        Some(Value::Number(index)) if *index > 0.0 => format!("{name}-{index}"),
                        _ => name.to_owned(),
                    },
                    values: values.clone(),
                    ignored: ignored.clone().unwrap_or_default(),
                    is_uncounted: self.is_uncounted || key == Some(&Value::Unknown),
                    span: self.place_of(&block.span).clone(),
                    root_span: self.calls.first().unwrap_or(&block.span).clone(),
                    address,
                });
            }
            Ok(Value::Resource(values))
        })
    }

    /// The attributes, and each kind of block as a list.
    fn body(&self, body: &Body, scope: &Scope) -> Outcome<Entries> {
        let mut values = Entries::new();
        for given in body
            .attributes()
            .filter(|given| !["count", "for_each", "depends_on"].contains(&given.key.as_str()))
        {
            values.insert(
                given.key.as_str().to_owned(),
                or_unknown(scope.evaluate(&given.value))?,
            );
        }
        for block in body.blocks().filter(|block| !block.has_ident("lifecycle")) {
            let (name, made) = match block.labels.first().filter(|_| block.has_ident("dynamic")) {
                Some(name) => (
                    name.as_str(),
                    self.dynamic(name.as_str(), &block.body, scope),
                ),
                None => (
                    block.ident.as_str(),
                    self.body(&block.body, scope)
                        .map(|one| vec![Value::Resource(one.into())]),
                ),
            };
            let earlier = values.remove(name).map_or(Ok(Vec::new()), |earlier| {
                earlier.items().map(<[Value]>::to_vec)
            });
            let all = made.and_then(|made| Ok([earlier?, made].concat().into()));
            values.insert(name.to_owned(), or_unknown(all)?);
        }
        Ok(values)
    }

    fn dynamic(&self, name: &str, body: &Body, scope: &Scope) -> Outcome<Vec<Value>> {
        let iterator = attribute(body, "iterator")
            .and_then(Expression::as_variable)
            .map_or(name, |own| own.as_str());
        let content = body.get_blocks("content").next().ok_or(Stop::Invalid)?;
        let one = |(key, value): (Value, Value)| {
            let made = self.budget().nested(|| {
                self.body(
                    &content.body,
                    &scope.with(iterator, &key_and_value(key, value)),
                )
            })?;
            Ok(Value::Resource(made.into()))
        };
        scope
            .evaluate(attribute(body, "for_each").ok_or(Stop::Invalid)?)?
            .pairs()?
            .into_iter()
            .map(one)
            .collect()
    }

    /// The outputs of each instance of a module.
    pub(super) fn call(&self, name: &str, block: &Placed<Block>) -> Outcome {
        let (run, body) = (self.run, &block.syntax.body);
        let source = attribute(body, "source")
            .and_then(Expression::as_str)
            .unwrap_or("");
        let folder = source
            .starts_with('.')
            .then(|| {
                run.request
                    .workspace
                    .resolve_from(&self.module.folder, source)
                    .ok()
            })
            .flatten();
        let module = match &folder {
            Some(folder) => Some(run.load(folder).map_err(|error| run.fail(error))?)
                .filter(|module| !module.blocks.is_empty()),
            None => run.stand_in(source),
        };
        self.repeat(body, &|scope, key| {
            let address = self.address("module", name, key);
            let Some(module) = module.clone() else {
                run.found.borrow_mut().remarks.push(Remark::RemoteModule {
                    source: source.to_owned(),
                    address,
                    span: block.span.clone(),
                });
                return Ok(Value::Unknown);
            };
            let mut inputs = self.body(body, scope)?;
            self.budget().keep(&inputs.clone().into())?;
            if folder.is_none() {
                inputs = without_nulls(&inputs.into()).entries()?.clone();
            }
            let inner = Instance {
                run,
                module,
                inputs,
                prefix: format!("{address}."),
                calls: [
                    &self.calls[..],
                    std::slice::from_ref(self.place_of(&block.span)),
                ]
                .concat(),
                is_stand_in: folder.is_none(),
                is_uncounted: self.is_uncounted || key == Some(&Value::Unknown),
                known: RefCell::default(),
            };
            self.budget()
                .nested(|| inner.visit().and_then(|()| inner.outputs()))
        })
    }

    fn outputs(&self) -> Outcome {
        let mut outputs = Entries::new();
        for ((_, name), block) in self
            .module
            .blocks
            .iter()
            .filter(|((first, _), _)| first == "output")
        {
            let value = attribute(&block.syntax.body, "value")
                .map_or(Err(Stop::Invalid), |value| Scope::new(self).evaluate(value));
            outputs.insert(name.clone(), or_unknown(value)?);
        }
        Ok(if self.is_stand_in {
            Value::Resource(outputs.into())
        } else {
            outputs.into()
        })
    }
}
