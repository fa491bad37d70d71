//! The address of a git repository, a chart repository or a registry.

/// An address in its parts. Credentials are left out, so any part may be shown.
#[derive(Debug, PartialEq, Eq)]
pub struct Address<'a> {
    /// Empty where none is written, as in `git@host:path`.
    pub scheme: &'a str,
    /// Without its port.
    pub host: &'a str,
    /// Without slashes at its ends.
    pub path: &'a str,
}

/// The last two steps of a repository's path, in lower case. The host is no part of it: SSH aliases and mirrors change that.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RepositoryName {
    pub owner: String,
    pub name: String,
}

impl<'a> Address<'a> {
    pub fn parse(url: &'a str) -> Address<'a> {
        let url = url.trim().split(['?', '#']).next().unwrap_or("");
        let (scheme, rest) = url.split_once("://").unwrap_or(("", url));
        let authority = rest.split('/').next().unwrap_or("");
        let rest = &rest[authority.rfind('@').map_or(0, |at| at + 1)..];
        let separators: &[char] = if scheme.is_empty() {
            &['/', ':']
        } else {
            &['/']
        };
        let (host, path) = rest.split_once(separators).unwrap_or((rest, ""));
        Address {
            scheme,
            host: host.split(':').next().unwrap_or(host),
            path: path.trim_matches('/'),
        }
    }

    pub fn repository(&self) -> RepositoryName {
        let path = self.path.to_lowercase();
        let mut steps = path
            .trim_end_matches(".git")
            .rsplit('/')
            .filter(|step| *step != "_git");
        let name = steps.next().unwrap_or("").to_owned();
        RepositoryName {
            owner: steps.next().unwrap_or("").to_owned(),
            name,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Address;

    #[test]
    fn every_spelling_of_a_repository_is_the_same_and_shows_no_credential() {
        for url in [
            "https://user:token@example.com/Team/shop.git",
            "git@example.com:team/shop",
            "git@example.com/team/shop/",
            "ssh://git@example.com:2222/team/shop.git",
            "example.com/org/team/_git/shop?ref=v1",
        ] {
            let address = Address::parse(url);
            assert_eq!(address.host, "example.com", "{url}");
            let repository = address.repository();
            assert_eq!(
                [repository.owner, repository.name],
                ["team", "shop"],
                "{url}"
            );
        }
    }
}
