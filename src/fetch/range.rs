//! Ranges of versions, as helm, Flux and Argo CD write them.

use semver::{Version, VersionReq};

/// Whether `version` is in `range`, which is written as helm takes it. An empty range has every version.
pub fn satisfies(version: &str, range: &str) -> bool {
    let Ok(version) = Version::parse(version.trim_start_matches('v')) else {
        return version == range || range.is_empty();
    };
    let is_in =
        |range: &str| requirement(range).is_some_and(|requirement| requirement.matches(&version));
    range.split("||").any(|part| {
        // Cargo has no `!=`.
        let part = part.replace("!= ", "!=");
        let (excluded, others): (Vec<&str>, Vec<&str>) = part
            .split([' ', ','])
            .partition(|word| word.starts_with("!="));
        is_in(&others.join(" ")) && !excluded.iter().any(|word| is_in(&word["!=".len()..]))
    })
}

/// Cargo's syntax differs: it needs commas, has no `a - b`, and takes a bare version for `^version`.
fn requirement(range: &str) -> Option<VersionReq> {
    let range = range
        .split_once(" - ")
        .map_or(range.to_owned(), |(from, to)| format!(">={from} <={to}"));
    let mut comparisons: Vec<String> = Vec::new();
    let mut operator = String::new();
    for word in range.split([' ', ',']) {
        let version = word.trim_start_matches(['<', '>', '=', '~', '^', '!']);
        operator.push_str(&word[..word.len() - version.len()]);
        if version.is_empty() {
            continue;
        }
        let written = std::mem::take(&mut operator);
        let operator = match written.as_str() {
            "" => "=",
            "~>" => "~",
            other => other,
        };
        if !["*", "x", "X"].contains(&version) {
            comparisons.push(format!("{operator}{}", version.trim_start_matches('v')));
        }
    }
    if comparisons.is_empty() {
        Some(VersionReq::STAR)
    } else {
        VersionReq::parse(&comparisons.join(",")).ok()
    }
}

/// Whether it means one version for good.
pub fn is_exact(version: &str) -> bool {
    Version::parse(version.trim_start_matches(['=', 'v'])).is_ok()
}

/// Whether helm reads it as a range, and not as the name of a tag.
pub fn is_range(text: &str) -> bool {
    requirement(text).is_some()
}

/// The one of `versions` that is written as `range` is, or else the highest in it.
pub fn best<'a>(versions: impl Iterator<Item = &'a str>, range: &str) -> Option<&'a str> {
    let rank = |version: &&str| {
        (
            *version == range,
            Version::parse(version.trim_start_matches('v')).ok(),
        )
    };
    versions
        .filter(|version| *version == range || satisfies(version, range))
        .max_by_key(rank)
}

#[cfg(test)]
mod tests {
    use super::satisfies;

    #[test]
    fn ranges_read_as_in_helm() {
        for range in [
            "",
            "*",
            "1.2.3",
            "v1.2.3",
            "1.x.x",
            "1.2",
            "~1.2.0",
            "^1.0.0",
            ">= 1.0, < 2",
            ">=1 <2",
            "1 - 1.4",
            "0.1 || 1.2.x",
            ">=1 !=1.1.0",
        ] {
            assert!(satisfies("1.2.3", range), "{range}");
        }
        for range in [
            "1.2.0",
            "1.1",
            "~1.1.0",
            "^2",
            ">1.2.3",
            "2.x",
            "nonsense",
            ">=1, != 1.2.3",
        ] {
            assert!(!satisfies("1.2.3", range), "{range}");
        }
        assert!(!satisfies("1.2.3-rc.1", "1.x") && satisfies("1.2.3-rc.1", ">=1.2.3-0"));
    }
}
