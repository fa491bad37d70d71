//! Bytes to text and back, as kubectl decodes a file.

/// How a file was stored, so that an edit can store it the same way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Utf8,
    Utf8WithBom,
    Utf16Le,
    Utf16Be,
    /// Invalid sequences were replaced, as kubectl replaces them. The text cannot be written back.
    Lossy,
    /// UTF-32, or UTF-16 without a byte order mark. kubectl refuses these; the text is the ASCII part.
    Unsupported,
}

impl Encoding {
    pub fn decode(mut bytes: Vec<u8>) -> (String, Encoding) {
        let encoding = match bytes.as_slice() {
            [0xff, 0xfe, 0, 0, ..]
            | [0, 0, 0xfe, 0xff, ..]
            | [0, 1..=127, 0, ..]
            | [1..=127, 0, _, 0, ..] => {
                let ascii = bytes
                    .iter()
                    .filter(|byte| (1..128).contains(*byte))
                    .map(|&byte| char::from(byte));
                return (ascii.collect(), Encoding::Unsupported);
            }
            [0xff, 0xfe, rest @ ..] => {
                return decode_utf16(rest, u16::from_le_bytes, Encoding::Utf16Le);
            }
            [0xfe, 0xff, rest @ ..] => {
                return decode_utf16(rest, u16::from_be_bytes, Encoding::Utf16Be);
            }
            [0xef, 0xbb, 0xbf, ..] => {
                bytes.drain(..3);
                Encoding::Utf8WithBom
            }
            _ => Encoding::Utf8,
        };
        match String::from_utf8(bytes) {
            Ok(text) => (text, encoding),
            Err(error) => (
                String::from_utf8_lossy(error.as_bytes()).into_owned(),
                Encoding::Lossy,
            ),
        }
    }

    /// `None` where decoding lost something.
    pub fn encode(self, text: &str) -> Option<Vec<u8>> {
        let units = || std::iter::once(0xfeff).chain(text.encode_utf16());
        match self {
            Encoding::Utf8 => Some(text.as_bytes().to_vec()),
            Encoding::Utf8WithBom => Some(["\u{feff}", text].concat().into_bytes()),
            Encoding::Utf16Le => Some(units().flat_map(u16::to_le_bytes).collect()),
            Encoding::Utf16Be => Some(units().flat_map(u16::to_be_bytes).collect()),
            Encoding::Lossy | Encoding::Unsupported => None,
        }
    }
}

fn decode_utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16, encoding: Encoding) -> (String, Encoding) {
    let (pairs, odd) = bytes.as_chunks::<2>();
    let units: Vec<u16> = pairs.iter().map(|pair| unit(*pair)).collect();
    match String::from_utf16(&units) {
        Ok(text) if odd.is_empty() => (text, encoding),
        _ => (String::from_utf16_lossy(&units), Encoding::Lossy),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_lossless_encoding_round_trips() {
        for encoding in [
            Encoding::Utf8,
            Encoding::Utf8WithBom,
            Encoding::Utf16Le,
            Encoding::Utf16Be,
        ] {
            let bytes = encoding.encode("a: é 🙂\r\n").unwrap();
            assert_eq!(
                Encoding::decode(bytes),
                ("a: é 🙂\r\n".to_owned(), encoding)
            );
        }
    }

    #[test]
    fn latin_1_is_read_but_never_written() {
        let (text, encoding) = Encoding::decode(b"# caf\xe9\n".to_vec());
        assert_eq!(text, "# caf\u{fffd}\n");
        assert_eq!(encoding.encode(&text), None);
    }
}
