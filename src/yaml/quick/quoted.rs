//! The value of a string in quotes, with its escapes and its folded lines.

/// `text` starts with the opening quote. Returns the value, and the length with both quotes.
///
/// `None` for a rare escape, and for a line that is not indented, which may end the document.
pub fn unquote(text: &str) -> Option<(String, usize)> {
    let quote = *text.as_bytes().first()?;
    let escape = if quote == b'"' { b'\\' } else { quote };
    let (mut value, mut rest) = (String::new(), &text[1..]);
    loop {
        let (run, after) = rest.split_at(memchr::memchr3(quote, escape, b'\n', rest.as_bytes())?);
        let ends_line = after.starts_with('\n');
        value.push_str(if ends_line { run.trim_ascii_end() } else { run });
        rest = match after.as_bytes() {
            [b'\n', ..] => fold(after, " ", &mut value)?,
            [b'\\', b'\n', ..] => fold(&after[1..], "", &mut value)?,
            [b'\\', b'x', ..] => by_code(&after[2..], 2, &mut value)?,
            [b'\\', b'u', ..] => by_code(&after[2..], 4, &mut value)?,
            [b'\\', letter, ..] | [b'\'', letter @ b'\'', ..] => {
                value.push(escaped(*letter, quote)?);
                &after[2..]
            }
            [b'\\'] => return None,
            _ => return Some((value, text.len() - after.len() + 1)),
        };
    }
}

fn escaped(letter: u8, quote: u8) -> Option<char> {
    match letter {
        b'n' => Some('\n'),
        b't' => Some('\t'),
        b' ' | b'/' | b'\\' => Some(letter.into()),
        _ => (letter == quote).then_some(quote.into()),
    }
}

/// `text` starts with the code of a character, in so many hexadecimal `digits`. Returns what follows.
fn by_code<'a>(text: &'a str, digits: usize, value: &mut String) -> Option<&'a str> {
    let (code, rest) = text
        .split_at_checked(digits)
        .filter(|_| !text.starts_with('+'))?;
    value.push(char::from_u32(u32::from_str_radix(code, 16).ok()?)?);
    Some(rest)
}

/// `text` starts with a newline. That becomes `joint`, unless blank lines follow: each of those is a newline. Returns
/// what follows the indentation.
fn fold<'a>(text: &'a str, joint: &str, value: &mut String) -> Option<&'a str> {
    let rest = text.trim_ascii_start();
    let gap = &text[..text.len() - rest.len()];
    match gap.matches('\n').count() - 1 {
        0 => value.push_str(joint),
        blank_lines => value.extend(std::iter::repeat_n('\n', blank_lines)),
    }
    gap.ends_with(' ').then_some(rest)
}
