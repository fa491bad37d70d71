//! Charts, rendered by the user's `helm template`.

mod cache;
mod charts;
mod output;
mod render;
mod template_line;
mod values;

use std::path::PathBuf;

pub use charts::CHART_FILE;
pub(super) use charts::Charts;
pub(super) use output::{find_template, split_by_source};
pub(super) use render::Renderer;
pub use template_line::Templates;

use crate::text::{Located, Text};
use crate::yaml::Node;

/// A chart with one set of values.
#[derive(Clone, Default)]
pub(super) struct Release {
    pub chart: PathBuf,
    pub name: Option<Text>,
    pub namespace: Option<Text>,
    /// Later ones win, and `inline` wins over all.
    pub value_files: Vec<PathBuf>,
    pub inline: Vec<Node>,
    /// It has further values that afflint cannot see.
    pub is_partial: bool,
    pub cluster: Option<Located<PathBuf>>,
    /// The last of these is its HelmRelease or Application.
    pub deployed_by: Vec<Node>,
}
