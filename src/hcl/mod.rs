//! Terraform's language, evaluated without Terraform: whatever needs a provider or a state is unknown.
//!
//! `hcl-edit` parses it. No library evaluates it with unknown values, which nearly every expression here meets.

mod blocks;
mod budget;
mod configuration;
mod expression;
mod functions;
mod instance;
mod module;
mod root;
mod run;
mod types;
mod value;

pub use configuration::{Configuration, Declared, Remark, Request};
pub use module::{is_automatic_name, is_source_name, variables_stem};
pub use root::evaluate;
pub use value::Value;
