//! Runs helm or git against a host, and says in afflint's own words why that failed.
//!
//! Their messages quote addresses and what the server said, and either may hold a credential.

use std::process::Command;

use crate::{limits, program};

/// The words by which a message is known, in lower case, and what it then means. The first that matches counts.
const CAUSES: [(&[&str], &str); 8] = [
    (
        &[
            "connection refused",
            "failed to connect",
            "couldn't connect",
            "network is unreachable",
            "no route to host",
        ],
        "it cannot be reached",
    ),
    (
        &[
            "no such host",
            "could not resolve",
            "name resolution",
            "dial tcp: lookup",
        ],
        "its name does not resolve",
    ),
    (
        &[
            "x509",
            "certificate",
            "tls:",
            "ssl",
            "host key",
            "http response to https",
        ],
        "its identity cannot be verified",
    ),
    (
        &[
            "unauthorized",
            "forbidden",
            "denied",
            "authentication",
            "could not read username",
            "credential",
            "error: 40",
        ],
        "it refuses your credentials, or wants some",
    ),
    (
        &[
            "not found",
            "no chart version",
            "could not locate",
            "not our ref",
            "remote ref",
            "unable to locate",
        ],
        "it does not have it",
    ),
    (
        &["timeout", "timed out", "too slow", "deadline exceeded"],
        TOO_SLOW,
    ),
    (&["error: 30"], "it redirects to another address"),
    (
        &[
            "not a valid chart repository",
            "unmarshal",
            "not valid",
            "invalid",
            "mismatch",
        ],
        "what it sends is not what was asked for",
    ),
];
pub const TOO_SLOW: &str = "it does not answer in time";

/// What the program printed.
pub fn ask(name: &str, command: &mut Command) -> Result<String, String> {
    let ended =
        program::finish(command.env("LC_ALL", "C"), limits::FETCH_SECONDS).map_err(|problem| {
            match problem {
                program::Stopped::Time(_) => TOO_SLOW.to_owned(),
                other => format!("{name} did not finish: {other}"),
            }
        })?;
    if ended.status.success() {
        return Ok(String::from_utf8_lossy(&ended.output).into_owned());
    }
    // An address may have any word in it.
    let words: Vec<&str> = ended
        .said
        .split_whitespace()
        .filter(|word| !word.contains("://"))
        .collect();
    let said = words.join(" ").to_lowercase();
    let cause = CAUSES
        .iter()
        .find(|(marks, _)| marks.iter().any(|mark| said.contains(mark)));
    Err(cause.map_or(
        format!("{name} failed, with {}", ended.status),
        |(_, cause)| (*cause).to_owned(),
    ))
}
