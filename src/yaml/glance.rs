//! Tells, far faster than parsing, that a document is in the plain block style in which nothing can be wrong.

/// False says nothing: the document must be parsed to know.
pub fn is_plainly_valid(text: &str) -> bool {
    // The open collections: their column, and whether each is a list.
    let mut open: Vec<(usize, bool)> = Vec::new();
    let (mut expects_child, mut block_scalar) = (true, None);
    for line in text.lines() {
        let mut rest = line.trim_ascii_start();
        let mut column = line.len() - rest.len();
        match &mut block_scalar {
            _ if line
                .bytes()
                .fold(false, |found, byte| found | !(b' '..=b'~').contains(&byte)) =>
            {
                return false;
            }
            Some(_) if rest.is_empty() && column > 0 => return false,
            _ if rest.is_empty() => continue,
            Some((parent, indent)) if column > *parent => {
                match column >= *Option::get_or_insert(indent, column) {
                    true => continue,
                    false => return false,
                }
            }
            _ => block_scalar = None,
        }
        if rest.starts_with('#') {
            continue;
        }
        let mut is_item = false;
        while let Some(after) = rest.strip_prefix("- ").map(str::trim_ascii_start) {
            if !enter(&mut open, column, true, expects_child) {
                return false;
            }
            (column, rest, expects_child, is_item) =
                (column + rest.len() - after.len(), after, true, true);
        }
        let key = rest
            .bytes()
            .take_while(|byte| byte.is_ascii_alphanumeric() || b"_./-".contains(byte))
            .count();
        let value = match rest[key..]
            .strip_prefix(':')
            .filter(|value| key > 0 && (value.is_empty() || value.starts_with(' ')))
        {
            Some(value) if key < 200 && enter(&mut open, column, false, expects_child) => {
                value.trim_ascii()
            }
            None if is_item => rest.trim_ascii_end(),
            _ => return false,
        };
        expects_child = value.is_empty();
        if ["|", "|-", ">", ">-"].contains(&value) {
            block_scalar = open.last().map(|&(parent, _)| (parent, None));
        } else if !is_plain_value(value) {
            return false;
        }
    }
    true
}

/// Whether an entry or an item may start in this column.
fn enter(open: &mut Vec<(usize, bool)>, column: usize, is_list: bool, expects_child: bool) -> bool {
    // A list may be indented as far as its key.
    let is_deeper = open
        .last()
        .is_none_or(|&(last, was_list)| column > last || column == last && is_list && !was_list);
    if is_deeper && expects_child && open.len() < 100 {
        open.push((column, is_list));
        return true;
    }
    while open
        .last()
        .is_some_and(|&(last, was_list)| last > column || last == column && was_list && !is_list)
    {
        open.pop();
    }
    open.last() == Some(&(column, is_list))
}

fn is_plain_value(value: &str) -> bool {
    let is_quoted = |text: &str, quote: char| {
        text.strip_prefix(quote)
            .and_then(|rest| rest.strip_suffix(quote))
            .is_some_and(|inside| !inside.contains([quote, '\\']))
    };
    let is_bare = value
        .starts_with(|first: char| first.is_ascii_alphanumeric() || "/$_".contains(first))
        || value.starts_with("--");
    let is_word = |item: &str| {
        let word = item.trim_ascii();
        is_quoted(word, '"')
            || word.starts_with(|first: char| first.is_ascii_alphanumeric())
                && word
                    .bytes()
                    .all(|byte| byte.is_ascii_alphanumeric() || b"_./-".contains(&byte))
    };
    let is_word_list = value
        .strip_prefix('[')
        .and_then(|rest| rest.strip_suffix(']'))
        .is_some_and(|inside| inside.split(',').all(is_word));
    ["", "{}", "[]"].contains(&value)
        || is_quoted(value, '"')
        || is_quoted(value, '\'')
        || is_word_list
        || is_bare && !value.ends_with(':') && !value.contains(": ")
}
