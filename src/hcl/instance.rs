//! One call of a module, and what each name in it stands for.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::Path;
use std::rc::Rc;

use hcl_edit::expr::Expression;
use hcl_edit::structure::{Block, Body, Structure};

use super::budget::Budget;
use super::configuration::{Remark, Request};
use super::expression::{Names, Scope};
use super::module::{self, Module, Placed};
use super::run::Run;
use super::types;
use super::value::{Entries, Outcome, Stop, Value};
use crate::limits;
use crate::text::Span;
use crate::yaml::Error;

/// One call of a module.
pub(super) struct Instance<'a> {
    pub(super) run: &'a Run<'a>,
    pub(super) module: Rc<Module>,
    pub(super) inputs: Entries,
    /// Such as `module.eks.`.
    pub(super) prefix: String,
    /// The blocks that lead to it, the root's first.
    pub(super) calls: Vec<Span>,
    pub(super) is_stand_in: bool,
    pub(super) is_uncounted: bool,
    /// What each name stands for. It is unknown while it is worked out, which ends a cycle.
    pub(super) known: RefCell<HashMap<(String, String), Value>>,
}

/// An error of Terraform's may as well be a gap in what afflint knows of it.
pub(super) fn or_unknown(outcome: Outcome) -> Outcome {
    match outcome {
        Err(Stop::Invalid | Stop::Unknown) => Ok(Value::Unknown),
        outcome => outcome,
    }
}

pub(super) fn attribute<'b>(body: &'b Body, name: &str) -> Option<&'b Expression> {
    body.get_attribute(name).map(|attribute| &attribute.value)
}

impl Names for Instance<'_> {
    fn budget(&self) -> &Budget {
        &self.run.budget
    }

    fn look_up(&self, first: &str, second: &str) -> Outcome {
        let name = (first.to_owned(), second.to_owned());
        if let Some(known) = self.known.borrow().get(&name) {
            return Ok(known.clone());
        }
        let (block, local) = (
            self.module.blocks.get(&name),
            self.module.locals.get(second),
        );
        let (span, work): (&Span, &dyn Fn() -> Outcome) = match (first, block, local) {
            // A stand-in can also take all its arguments at once.
            ("var", ..) if self.is_stand_in && second == "all" => {
                return Ok(self.inputs.clone().into());
            }
            ("var", ..) if self.is_stand_in => {
                return self.inputs.get(second).cloned().ok_or(Stop::Invalid);
            }
            ("path", ..) if second == "module" => {
                return Ok(self.module.folder.to_string_lossy().into_owned().into());
            }
            ("path", ..) if second == "cwd" => {
                return Ok(self
                    .run
                    .request
                    .folder
                    .to_string_lossy()
                    .into_owned()
                    .into());
            }
            ("path", ..) => return Ok(".".into()),
            ("local", _, Some(local)) => (&local.span, &move || {
                Scope::new(self).evaluate(&local.syntax)
            }),
            ("var", Some(block), _) => (&block.span, &move || self.variable(second, block)),
            ("module", Some(block), _) => (&block.span, &move || self.call(second, block)),
            (_, Some(block), _) => (&block.span, &move || self.resource(first, second, block)),
            _ => return Err(Stop::Unknown),
        };
        self.known.borrow_mut().insert(name.clone(), Value::Unknown);
        let kept = or_unknown(work()).and_then(|value| self.budget().keep(&value).map(|()| value));
        let value = kept.map_err(|_| {
            let message = format!(
                "this takes more than the limit of {} steps, or nests deeper than {}",
                limits::MAX_HCL_STEPS,
                limits::MAX_HCL_DEPTH
            );
            self.run.fail(
                Error::new(self.place_of(span), message)
                    .help("give the output of `terraform show -json`, or a shape file"),
            )
        })?;
        self.known.borrow_mut().insert(name, value.clone());
        Ok(value)
    }

    fn read(&self, path: &str) -> Outcome<String> {
        let Request {
            workspace, folder, ..
        } = self.run.request;
        let real = workspace
            .resolve_from(folder, path)
            .map_err(|_| Stop::Unknown)?;
        let file = workspace
            .read_whole(&real, limits::HCL_FILE_BYTES)
            .map_err(|_| Stop::Unknown)?;
        self.run.found.borrow_mut().files.insert(real);
        Ok(file.text.clone())
    }
}

impl Instance<'_> {
    /// A stand-in has no lines of its own.
    pub(super) fn place_of<'s>(&'s self, span: &'s Span) -> &'s Span {
        self.calls
            .last()
            .filter(|_| self.is_stand_in)
            .unwrap_or(span)
    }

    pub(super) fn variables_in(&self, path: &Path) -> Result<Entries, Error> {
        let file = module::read(self.run.request.workspace, path)?;
        self.run
            .found
            .borrow_mut()
            .files
            .extend(file.disk_path().map(Path::to_owned));
        if file.path.ends_with(".json") {
            let json = serde_json::from_str(&file.text).map_err(|problem| {
                Error::new(
                    &Span::from_line(&file, problem.line().max(1)),
                    "not valid JSON",
                )
            })?;
            return Ok(Value::from_json(&json)
                .entries()
                .cloned()
                .unwrap_or_default());
        }
        let mut values = Entries::new();
        for Placed { syntax, span } in module::parse(&file)? {
            let Structure::Attribute(given) = syntax else {
                return Err(Error::new(&span, "a file of variables holds no blocks")
                    .help("write `name = value`"));
            };
            values.insert(
                given.key.as_str().to_owned(),
                Scope::new(self)
                    .evaluate(&given.value)
                    .unwrap_or(Value::Unknown),
            );
        }
        Ok(values)
    }

    /// Works out every wanted resource, here and in the modules that it calls.
    pub(super) fn visit(&self) -> Outcome<()> {
        for (first, second) in self.module.blocks.keys() {
            if first == "module"
                || (self.run.request.wants)(first, second)
                    && !["var", "output"].contains(&first.as_str())
            {
                self.look_up(first, second)?;
            }
        }
        Ok(())
    }

    fn variable(&self, name: &str, block: &Placed<Block>) -> Outcome {
        let (scope, body) = (Scope::new(self), &block.syntax.body);
        // A finding could show it, as a label or a taint.
        if attribute(body, "sensitive").and_then(Expression::as_bool) == Some(true) {
            return Ok(Value::Unknown);
        }
        let is_nullable = attribute(body, "nullable").and_then(Expression::as_bool) != Some(false);
        let value = match self
            .inputs
            .get(name)
            .filter(|given| is_nullable || **given != Value::Null)
        {
            Some(given) => given.clone(),
            None => {
                let default = scope.evaluate(attribute(body, "default").ok_or(Stop::Unknown)?)?;
                if self.calls.is_empty() && self.run.doubts_defaults.take() {
                    self.run
                        .found
                        .borrow_mut()
                        .remarks
                        .push(Remark::Defaults(block.span.clone()));
                }
                default
            }
        };
        attribute(body, "type").map_or(Ok(value.clone()), |wanted| {
            types::convert(&value, wanted, &scope)
        })
    }
}
