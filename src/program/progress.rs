//! A line on the terminal that counts finished tasks, once they have taken a while.

use std::io::{IsTerminal, Write, stderr};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

const PATIENCE: Duration = Duration::from_secs(1);
/// Enough to cover any earlier line.
const WIDTH: usize = 40;

pub struct Progress {
    activity: &'static str,
    start: Instant,
    /// How many are done, and whether the line is on the screen.
    state: Mutex<(usize, bool)>,
}

impl Progress {
    pub fn new(activity: &'static str) -> Progress {
        Progress {
            activity,
            start: Instant::now(),
            state: Mutex::default(),
        }
    }

    pub fn count_one(&self) {
        self.state.lock().unwrap_or_else(PoisonError::into_inner).0 += 1;
        if self.start.elapsed() > PATIENCE {
            self.show();
        }
    }

    /// Shows the line at once, for a task that is known to be slow.
    pub fn show(&self) {
        let (done, is_shown) = &mut *self.state.lock().unwrap_or_else(PoisonError::into_inner);
        if stderr().is_terminal() {
            *is_shown = true;
            _ = write!(
                stderr(),
                "\r{:WIDTH$}",
                format!("{}: {done} done", self.activity)
            );
        }
    }

    pub fn clear(&self) {
        if std::mem::take(&mut self.state.lock().unwrap_or_else(PoisonError::into_inner).1) {
            _ = write!(stderr(), "\r{:WIDTH$}\r", "");
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.clear();
    }
}
