//! Runs the user's helm, kustomize or kubectl, within limits of time and output.

use std::fs;
use std::io::{Read, Seek};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use crate::limits;
use crate::text::phrase::{self, reason};

pub enum Failure {
    /// The program ran and said no, as it would again.
    Refused(String),
    Broken(String),
}

impl Failure {
    pub fn reason(self) -> String {
        let (Failure::Refused(reason) | Failure::Broken(reason)) = self;
        reason
    }
}

/// Relative entries of `PATH` are passed over: they would find a program that the linted repository supplies.
pub fn find(name: &str) -> Option<PathBuf> {
    let name = format!("{name}{}", std::env::consts::EXE_SUFFIX);
    std::env::split_paths(&std::env::var_os("PATH")?)
        .filter(|folder| folder.is_absolute())
        .map(|folder| folder.join(&name))
        .find(|path| path.is_file())
}

/// A command that can reach no cluster, and finds no plugins or settings in `empty`, where it starts.
pub fn command(program: &Path, empty: &Path) -> Command {
    let mut command = Command::new(program);
    command
        .current_dir(empty)
        .env("KUBECONFIG", empty.join("none"))
        .env("HELM_PLUGINS", empty)
        .env("HELM_NO_PLUGINS", "1");
    command
        .env("KUSTOMIZE_PLUGIN_HOME", empty)
        .env("KUBERC", "off")
        .env_remove("HELM_NAMESPACE")
        .env_remove("HELM_DEBUG");
    command
}

/// Output goes to unnamed files, so that no pipe can block and a child's own children cannot hold the run up.
pub fn run(command: &mut Command) -> Result<Vec<u8>, Failure> {
    let broken = |error: std::io::Error| Failure::Broken(reason(&error));
    let (mut output, mut errors) = (
        tempfile::tempfile().map_err(broken)?,
        tempfile::tempfile().map_err(broken)?,
    );
    command
        .stdin(Stdio::null())
        .stdout(output.try_clone().map_err(broken)?)
        .stderr(errors.try_clone().map_err(broken)?);
    let mut child = command.spawn().map_err(broken)?;
    let seconds = std::env::var("AFFLINT_TOOL_TIMEOUT")
        .ok()
        .and_then(|text| text.parse().ok())
        .unwrap_or(limits::TOOL_SECONDS);
    let (start, mut pause) = (Instant::now(), Duration::from_micros(500));
    let status = loop {
        let is_too_much = [&output, &errors].iter().any(|file| {
            file.metadata()
                .is_ok_and(|metadata| metadata.len() > limits::FILE_BYTES)
        });
        match child.try_wait().map_err(broken)? {
            Some(status) if !is_too_much => break status,
            None if !is_too_much && start.elapsed().as_secs() < seconds => {
                std::thread::sleep(pause)
            }
            _ => {
                _ = (child.kill(), child.wait());
                let limit = if is_too_much {
                    format!("{} MB of output", limits::FILE_BYTES >> 20)
                } else {
                    phrase::count(seconds, "second")
                };
                return Err(Failure::Broken(format!("it passed the limit of {limit}")));
            }
        }
        pause = (pause * 2).min(Duration::from_millis(4));
    };
    if status.success() {
        return contents(&mut output).map_err(broken);
    }
    let said = String::from_utf8_lossy(&contents(&mut errors).map_err(broken)?).into_owned();
    // These programs refuse with exit code 1 and a line that says so. Anything else is a crash.
    let error_at = said.find("Error:").or(said.find("error:"));
    let from_error = error_at.map_or("", |at| &said[at + "Error:".len()..]);
    let lines = from_error
        .lines()
        .map(str::trim)
        .take_while(|line| !line.starts_with("Use --debug"))
        .filter(|line| !line.is_empty());
    let text: String = lines
        .take(3)
        .collect::<Vec<&str>>()
        .join(" ")
        .chars()
        .take(300)
        .collect();
    Err(
        if status.code() == Some(1) && error_at.is_some() && !text.is_empty() {
            Failure::Refused(text)
        } else {
            Failure::Broken(status.to_string())
        },
    )
}

fn contents(file: &mut fs::File) -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.take(limits::FILE_BYTES).read_to_end(&mut bytes)?;
    Ok(bytes)
}
