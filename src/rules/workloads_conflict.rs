use super::Subject;
use super::failure::{self, Cause};
use crate::finding::Finding;

pub fn check(subject: &Subject, out: &mut Vec<Finding>) {
    for failure in failure::of(subject, Cause::OtherWorkloads) {
        let message = format!("{}, given {}", failure::pending(subject, failure), failure::others(subject, failure));
        out.push(failure::finding(subject, failure, message));
    }
}
