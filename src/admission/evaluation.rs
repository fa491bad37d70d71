//! What one policy, with one set of parameters, says of one request.

use ::cel::common::types::{CelBool, CelString};
use ::cel::common::value::Val;

use super::attempt::Attempt;
use super::policy::{Expression, Policy, Validation};
use crate::cel::{Failure, Log, Read, Step, Variables};
use crate::model::{is_showable, served};
use crate::text::{Located, Span, Text, phrase};
use crate::yaml::Node;

pub enum Verdict {
    Violated(Violation),
    /// With the reason, which holds no value.
    Undecided(String),
}

pub struct Violation {
    pub message: String,
    /// The field of the object that the expression read last, or the map that lacks it.
    pub span: Span,
    pub field: String,
    pub is_missing: bool,
    pub expression: Located<Text>,
}

/// The result of a condition or a validation.
enum Answer {
    Holds(bool),
    /// It reads a key that is not there.
    Fails(String),
    Unknown(String),
}

/// A policy's variables, bound to one request.
struct Scope<'a> {
    attempt: &'a Attempt,
    params: Option<&'a Node>,
    log: Log,
    bindings: Vec<(&'static str, Box<dyn Val>)>,
}

/// Nothing for a request that passes. It is judged with and without what is usually added, and both must agree.
pub fn evaluate(policy: &Policy, attempt: &Attempt, params: Option<&Node>) -> Vec<Verdict> {
    let verdicts = Scope::new(policy, attempt, params).verdicts(policy);
    let admitted = Attempt {
        object: served::with_usual_additions(&attempt.object),
        ..attempt.clone()
    };
    let others = Scope::new(policy, &admitted, params).verdicts(policy);
    let violated = |verdicts: &[Verdict]| -> Vec<Span> {
        verdicts
            .iter()
            .filter_map(|verdict| {
                if let Verdict::Violated(one) = verdict {
                    Some(one.expression.span.clone())
                } else {
                    None
                }
            })
            .collect()
    };
    if violated(&verdicts) == violated(&others) {
        return verdicts;
    }
    vec![Verdict::Undecided(
        "it hangs on what a deployer or admission may add".to_owned(),
    )]
}

impl<'a> Scope<'a> {
    fn new(policy: &Policy, attempt: &'a Attempt, params: Option<&'a Node>) -> Scope<'a> {
        let log = Log::default();
        let trees = [
            ("object", Some(attempt.object.clone())),
            ("oldObject", attempt.old.clone()),
            ("params", params.cloned()),
            ("request", Some(attempt.request())),
            ("namespaceObject", attempt.namespace_object()),
        ];
        let bindings = trees
            .iter()
            .map(|(name, tree)| (*name, log.watch(name, tree.as_ref())))
            .collect();
        let mut scope = Scope {
            attempt,
            params,
            log,
            bindings,
        };
        let mut variables = Variables::default();
        for (name, expression) in &policy.variables {
            scope
                .bindings
                .push(("variables", variables.to_value(&scope.log)));
            let (result, reads) = scope.run(expression);
            scope.bindings.pop();
            variables.add(name, result, reads);
        }
        scope
            .bindings
            .push(("variables", variables.to_value(&scope.log)));
        scope
    }

    fn run(&self, expression: &Expression) -> (Result<Box<dyn Val>, Failure>, Vec<Read>) {
        let program = expression.program.as_ref().map_err(Failure::clone);
        (
            program.and_then(|program| program.run_on(&self.bindings)),
            self.log.take(),
        )
    }

    fn ask(&self, expression: &Expression) -> (Answer, Vec<Read>) {
        let (result, reads) = self.run(expression);
        if let Some(open) = reads
            .iter()
            .find(|read| self.attempt.is_open(read, self.params))
        {
            let path = phrase::clip(&[&[open.root], &open.keys()[..]].concat().join("."));
            return (
                Answer::Unknown(format!("it reads `{path}`, which only the cluster knows")),
                reads,
            );
        }
        let is_missed = |key: &str| {
            reads
                .iter()
                .any(|read| read.key.as_deref() == Some(key) && read.map.get(key).is_none())
        };
        let answer = match result {
            Ok(value) => match value.downcast_ref::<CelBool>() {
                Some(truth) => Answer::Holds(*truth.inner()),
                None => Answer::Unknown("an expression gives no boolean".to_owned()),
            },
            Err(Failure::NoSuchKey(key)) if is_missed(&key) => Answer::Fails(key),
            Err(Failure::NoSuchKey(_)) => {
                Answer::Unknown("it reads a field of something that is null here".to_owned())
            }
            Err(Failure::Beyond(reason) | Failure::Malformed(reason)) => Answer::Unknown(reason),
        };
        (answer, reads)
    }

    fn verdicts(&self, policy: &Policy) -> Vec<Verdict> {
        // One condition that is false excuses any other that fails.
        let (mut doubt, mut failed) = (None, None);
        for condition in &policy.conditions {
            match self.ask(condition) {
                (Answer::Holds(false), _) => return Vec::new(),
                (Answer::Holds(true), _) => {}
                (Answer::Unknown(reason), _) => doubt = Some(reason),
                (Answer::Fails(key), reads) => failed = Some(self.failure(condition, &key, &reads)),
            }
        }
        let mut verdicts = Vec::new();
        match failed {
            Some(_) if policy.ignores_failures() => {}
            Some(violation) => verdicts.push(Verdict::Violated(violation)),
            None => verdicts.extend(
                policy
                    .validations
                    .iter()
                    .filter_map(|validation| self.validate(policy, validation)),
            ),
        }
        match doubt {
            Some(reason) if !verdicts.is_empty() => vec![Verdict::Undecided(reason)],
            _ => verdicts,
        }
    }

    fn validate(&self, policy: &Policy, validation: &Validation) -> Option<Verdict> {
        let check = &validation.check;
        Some(Verdict::Violated(match self.ask(check) {
            (Answer::Holds(true), _) => return None,
            (Answer::Fails(_), _) if policy.ignores_failures() => return None,
            (Answer::Unknown(reason), _) => return Some(Verdict::Undecided(reason)),
            (Answer::Fails(key), reads) => {
                let mut violation = self.failure(check, &key, &reads);
                if let Some(message) = &validation.message {
                    violation.message = format!("{message} ({})", violation.message);
                }
                violation
            }
            (Answer::Holds(false), reads) => {
                let reads = self
                    .reads_of_culprit(policy, check, &reads)
                    .unwrap_or(reads);
                self.violation(self.message(policy, validation), check, &reads)
            }
        }))
    }

    /// A key that the expression does not spell may come from a value.
    fn failure(&self, expression: &Expression, key: &str, reads: &[Read]) -> Violation {
        let last = reads
            .iter()
            .rposition(|read| read.key.as_deref() == Some(key))
            .unwrap_or(0);
        let message = match expression.source.contains(key) {
            true => format!(
                "its expression fails, since there is no key `{}`",
                phrase::clip(key)
            ),
            false => "its expression fails, since it reads a key that is not there".to_owned(),
        };
        self.violation(message, expression, reads.get(..=last).unwrap_or(reads))
    }

    fn violation(&self, message: String, expression: &Expression, reads: &[Read]) -> Violation {
        let object = &self.attempt.object;
        let read = telling_read(reads);
        let entry = read.and_then(|read| read.map.entry(read.key.as_deref()?));
        let is_missing = entry.is_none() && read.is_some_and(|read| read.key.is_some());
        let span = entry
            // A transformer of Kustomize sets a value, and leaves its key where it was.
            .map(|entry| {
                if entry.value.span.file.path == entry.key.span.file.path {
                    entry.span()
                } else {
                    entry.value.span.first_line()
                }
            })
            .or(read.map(|read| read.span.clone()));
        let mut keys = read.map_or(Vec::new(), Read::keys);
        keys.pop_if(|key| is_missing && !expression.source.contains(*key));
        Violation {
            message,
            span: span.unwrap_or_else(|| {
                object
                    .at(&["metadata", "name"])
                    .unwrap_or(object)
                    .span
                    .first_line()
            }),
            field: keys.join("."),
            is_missing,
            expression: Located::new(expression.source.clone(), &expression.span),
        }
    }

    /// An expression may go through all of a list before it objects to one item. That item fails it by itself.
    fn reads_of_culprit(
        &self,
        policy: &Policy,
        check: &Expression,
        reads: &[Read],
    ) -> Option<Vec<Read>> {
        const MOST_TRIED: usize = 20;
        let steps = &telling_read(reads)?.steps;
        let mut keys = Vec::new();
        for step in steps.iter() {
            match step {
                Step::Key(key) => keys.push(&**key),
                Step::Item => break,
            }
        }
        let items = self.attempt.object.items_at(&keys);
        for item in items.iter().take(MOST_TRIED).filter(|_| items.len() > 1) {
            let mut narrowed = self.attempt.clone();
            *keys
                .iter()
                .try_fold(&mut narrowed.object, |map, key| map.get_mut(key))?
                .items_mut()? = vec![item.clone()];
            if let (Answer::Holds(false), reads) =
                Scope::new(policy, &narrowed, self.params).ask(check)
            {
                return Some(reads);
            }
        }
        None
    }

    /// A `messageExpression` is used only if it says the same without the values that could be secret.
    fn message(&self, policy: &Policy, validation: &Validation) -> String {
        let text = |scope: &Scope| {
            let value = scope.run(validation.message_expression.as_ref()?).0.ok()?;
            let text = value.downcast_ref::<CelString>()?.inner().trim().to_owned();
            (!text.is_empty() && !text.contains('\n')).then_some(text)
        };
        let real = text(self);
        let masked = real.as_ref().and_then(|_| {
            let mask = |tree: &Node| masked(tree, &mut Vec::new());
            let attempt = Attempt {
                object: mask(&self.attempt.object),
                old: self.attempt.old.as_ref().map(mask),
                namespace: self.attempt.namespace.as_ref().map(mask),
                ..self.attempt.clone()
            };
            text(&Scope::new(
                policy,
                &attempt,
                self.params.map(mask).as_ref(),
            ))
        });
        let fixed = validation
            .message
            .as_ref()
            .map(|message| message.to_string());
        let chosen = if masked == real {
            masked.or(fixed)
        } else {
            fixed.or(masked)
        };
        chosen.unwrap_or_else(|| {
            format!(
                "failed expression: {}",
                validation
                    .check
                    .source
                    .split_whitespace()
                    .collect::<Vec<&str>>()
                    .join(" ")
            )
        })
    }
}

/// The last read of the object. One of its name or its kind mostly only asks whether it is exempt.
fn telling_read(reads: &[Read]) -> Option<&Read> {
    let mut own = reads.iter().rev().filter(|read| read.root == "object");
    let is_identity = |read: &&Read| {
        matches!(
            read.keys()[..],
            ["kind" | "metadata"] | ["metadata", "name" | "namespace"]
        )
    };
    own.clone().find(|read| !is_identity(read)).or(own.next())
}

fn masked<'a>(node: &'a Node, keys: &mut Vec<&'a str>) -> Node {
    if node.is_scalar() {
        let is_harmless = is_showable(keys, &node.scalar_text().unwrap_or_default())
            || matches!(node.value, crate::yaml::Value::Bool(_));
        return if is_harmless {
            node.clone()
        } else {
            Node::string("…", &node.span)
        };
    }
    if node.is_list() {
        return Node::list(
            node.items().iter().map(|item| masked(item, keys)).collect(),
            &node.span,
        );
    }
    let mut fields = Vec::new();
    for entry in node.entries() {
        keys.push(entry.name());
        fields.push((entry.name(), masked(&entry.value, keys)));
        keys.pop();
    }
    Node::map(fields, &node.span)
}
