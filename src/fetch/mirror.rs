//! `--mirror FROM=TO`.

use crate::text::Address;

#[derive(Clone, Debug)]
pub struct Mirror {
    from: String,
    to: String,
}

impl Mirror {
    pub fn parse(text: &str) -> Result<Mirror, String> {
        match text.split_once('=') {
            Some((from, to)) if !from.is_empty() && !to.is_empty() => Ok(Mirror {
                from: from.to_owned(),
                to: to.to_owned(),
            }),
            // The text is not repeated, since it may hold a password.
            _ => Err("write `--mirror` as FROM=TO".to_owned()),
        }
    }

    /// As it may be shown.
    pub fn without_credentials(&self) -> String {
        let [from, to] = [&self.from, &self.to].map(|url| match Address::parse(url).user {
            // ssh needs its user, which is no secret.
            "git" => url.clone(),
            user => url.replacen(&format!("{user}@"), "", 1),
        });
        format!("{from}={to}")
    }

    /// A `FROM` without a scheme matches any, and a `TO` without one keeps the address's.
    fn rewrite(&self, url: &str) -> Option<String> {
        let address = Address::parse(url);
        let plain = address.without_credentials();
        let without_scheme = plain.split_once("://").map_or(&*plain, |(_, rest)| rest);
        let from = self.from.trim_end_matches('/');
        let rest = [url, &plain, without_scheme]
            .into_iter()
            .find_map(|spelling| spelling.strip_prefix(from))?;
        let to = if rest.starts_with('/') || rest.is_empty() {
            self.to.trim_end_matches('/')
        } else {
            &self.to
        };
        Some(match to.contains("://") || address.scheme.is_empty() {
            true => format!("{to}{rest}"),
            false => format!("{}://{to}{rest}", address.scheme),
        })
    }
}

/// `url` as the mirror with the longest matching `FROM` has it.
pub fn apply(mirrors: &[Mirror], url: &str) -> String {
    let matches = mirrors
        .iter()
        .filter_map(|mirror| Some((mirror.from.len(), mirror.rewrite(url)?)));
    matches
        .max()
        .map_or(url.to_owned(), |(_, rewritten)| rewritten)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_password_is_shown() {
        for (given, shown) in [
            ("a=me:secret@b", "a=b"),
            ("git@a:=https://token@b/", "git@a:=https://b/"),
        ] {
            assert_eq!(Mirror::parse(given).unwrap().without_credentials(), shown);
        }
    }

    #[test]
    fn the_longest_start_wins_with_or_without_a_scheme() {
        let mirrors = [
            "ghcr.io=a.test/all",
            "oci://ghcr.io/team/=oci://b.test/",
            "git@example.com:=https://c.test/",
        ]
        .map(|text| Mirror::parse(text).unwrap());
        for (url, expected) in [
            ("oci://ghcr.io/other/web", "oci://a.test/all/other/web"),
            ("oci://me:secret@ghcr.io/team/web", "oci://b.test/web"),
            (
                "git@example.com:team/web.git",
                "https://c.test/team/web.git",
            ),
            ("https://example.org/web", "https://example.org/web"),
        ] {
            assert_eq!(apply(&mirrors, url), expected);
        }
    }
}
