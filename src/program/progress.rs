//! A line on the terminal that counts renders, once they have taken a while.

use std::io::{IsTerminal, Write, stderr};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

const PATIENCE: Duration = Duration::from_secs(1);

pub struct Progress {
    start: Instant,
    /// How many are done, and whether the line is on the screen.
    state: Mutex<(usize, bool)>,
}

impl Default for Progress {
    fn default() -> Progress {
        Progress {
            start: Instant::now(),
            state: Mutex::default(),
        }
    }
}

impl Progress {
    pub fn count_one(&self) {
        let (done, is_shown) = &mut *self.state.lock().unwrap_or_else(PoisonError::into_inner);
        *done += 1;
        if self.start.elapsed() > PATIENCE && stderr().is_terminal() {
            *is_shown = true;
            _ = write!(stderr(), "\rrendering charts: {done} done");
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if self.state.get_mut().is_ok_and(|(_, is_shown)| *is_shown) {
            _ = write!(stderr(), "\r{:40}\r", "");
        }
    }
}
