use super::failure::{self, Cause};
use super::{Subject, leftover_node_selector};
use crate::finding::Finding;

pub fn check(subject: &Subject, out: &mut Vec<Finding>) {
    for failure in failure::of(subject, Cause::NoNode)
        .filter(|_| leftover_node_selector::shuts_out(subject).is_none())
    {
        out.push(failure::finding(
            subject,
            failure,
            format!("{}: no node fits", failure::pending(subject, failure)),
        ));
    }
}
