//! Other programs: finding them, running them within limits, and showing how far they are.

mod progress;
mod run;

pub use progress::Progress;
pub use run::{Failure, Stopped, command, find, finish, run, time_limit};
