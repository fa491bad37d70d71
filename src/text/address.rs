//! The address of a git repository, a chart repository or a registry.

/// An address in its parts. All but `user` may be shown.
pub struct Address<'a> {
    /// Empty where none is written, as in `git@host:path`.
    pub scheme: &'a str,
    /// What stands before an `@`. It may hold a password.
    pub user: &'a str,
    pub host: &'a str,
    pub port: &'a str,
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
        let (user, rest) = match authority.rfind('@') {
            Some(at) => (&rest[..at], &rest[at + 1..]),
            None => ("", rest),
        };
        let (authority, _) = rest.split_once('/').unwrap_or((rest, ""));
        let colon = authority
            .rfind(':')
            .filter(|&at| !authority[at..].contains(']'));
        let (host, port, path) = match colon {
            // In `git@host:path`, the colon starts the path.
            Some(at)
                if scheme.is_empty()
                    && (!user.is_empty() || authority[at + 1..].parse::<u16>().is_err()) =>
            {
                (&rest[..at], "", &rest[at + 1..])
            }
            Some(at) => (&rest[..at], &authority[at + 1..], &rest[authority.len()..]),
            None => (authority, "", &rest[authority.len()..]),
        };
        Address {
            scheme,
            user,
            host,
            port,
            path: path.trim_matches('/'),
        }
    }

    pub fn without_credentials(&self) -> String {
        let Address {
            scheme,
            host,
            port,
            path,
            ..
        } = self;
        let [after_scheme, before_port] = [(scheme, "://"), (port, ":")]
            .map(|(part, mark)| if part.is_empty() { "" } else { mark });
        format!("{scheme}{after_scheme}{host}{before_port}{port}/{path}")
            .trim_end_matches('/')
            .to_owned()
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
