//! Small pieces of English, and did-you-mean.

use std::fmt::Display;

/// `1 node`, `3 nodes`.
pub fn count<N: Display + PartialEq + From<u8>>(number: N, noun: &str) -> String {
    format!(
        "{number} {noun}{}",
        if number == N::from(1) { "" } else { "s" }
    )
}

/// `a, b and c`, cut short after six.
pub fn list<T: Display>(items: impl IntoIterator<Item = T>, conjunction: &str) -> String {
    const SHOWN: usize = 6;
    let mut words: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    if words.len() > SHOWN + 1 {
        let more = words.split_off(SHOWN).len();
        words.push(format!("{more} more"));
    }
    match words.split_last() {
        Some((last, [])) => last.clone(),
        Some((last, rest)) => format!("{} {conjunction} {last}", rest.join(", ")),
        None => String::new(),
    }
}

/// `on cluster prod`. Flags can stand for a cluster, and a file may be named just `cluster.yaml`.
pub fn on_cluster(name: &str) -> String {
    match name {
        "cluster" => "on the cluster".to_owned(),
        flags if flags.starts_with("--") => format!("with {flags}"),
        _ => format!("on cluster {name}"),
    }
}

/// Text from a manifest, short enough for a message.
pub fn clip(text: &str) -> String {
    const LONGEST: usize = 100;
    match text.char_indices().nth(LONGEST) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// The candidate that `word` is most probably a misspelling of.
pub fn closest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let scored = candidates
        .into_iter()
        .filter_map(|candidate| Some((typo_distance(word, candidate)?, candidate)));
    scored.min().map(|(_, candidate)| candidate)
}

/// A word without its case and its separators.
pub fn fold(word: &str) -> String {
    word.replace(['-', '_', ' '], "").to_lowercase()
}

/// How many slips turn `candidate` into `word`, if few enough for its length. Case and separators are free.
pub fn typo_distance(word: &str, candidate: &str) -> Option<usize> {
    if word == candidate || word.len().abs_diff(candidate.len()) > 4 {
        return None;
    }
    let allowed = match candidate.len() {
        0..=3 => 0,
        4..=8 => 1,
        9..=30 => 2,
        _ => 3,
    };
    // Each slip adds at most one letter, and drops at most one. This rules out most pairs at little cost.
    let [ours, theirs] = [word, candidate].map(letters_in);
    let unshared = (ours & !theirs)
        .count_ones()
        .max((theirs & !ours).count_ones());
    if word.is_ascii() && candidate.is_ascii() && unshared as usize > allowed {
        return None;
    }
    Some(strsim::osa_distance(&fold(word), &fold(candidate)))
        .filter(|&distance| distance <= allowed)
}

/// One bit for each letter from `a` to `z`, in either case.
fn letters_in(word: &str) -> u32 {
    let mut letters = 0;
    for letter in word.bytes().filter(u8::is_ascii_alphabetic) {
        letters |= 1 << (letter.to_ascii_lowercase() - b'a');
    }
    letters
}

/// `did you mean …?`, or else the list of what is allowed.
pub fn suggest(word: &str, candidates: &[&str]) -> String {
    match closest(word, candidates.iter().copied()) {
        Some(meant) => format!("did you mean `{meant}`?"),
        None => format!("use one of: {}", candidates.join(", ")),
    }
}

/// Without the "(os error 2)".
pub fn reason(error: &std::io::Error) -> String {
    error
        .to_string()
        .split(" (os error")
        .next()
        .unwrap_or_default()
        .to_lowercase()
}

/// `text` as one word of a shell command.
pub fn shell_word(text: &str) -> String {
    match text
        .chars()
        .all(|c| c.is_ascii_alphanumeric() || "._-/:=@+".contains(c))
    {
        true => text.to_owned(),
        false => format!("'{}'", text.replace('\'', r"'\''")),
    }
}
