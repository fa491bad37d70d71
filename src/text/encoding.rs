//! Bytes to text and back, as kubectl decodes a file.

use encoding_rs::{UTF_8, UTF_16LE};

/// How a file was stored, so that an edit can store it the same way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Utf8,
    Utf8WithBom,
    Utf16Le,
    Utf16Be,
    /// Invalid sequences were replaced, as kubectl replaces them. The text cannot be written back.
    Lossy,
}

impl Encoding {
    /// UTF-8, unless a byte order mark says otherwise.
    pub fn decode(bytes: &[u8]) -> (String, Encoding) {
        let (text, used, is_lossy) = UTF_8.decode(bytes);
        let encoding = match encoding_rs::Encoding::for_bom(bytes) {
            _ if is_lossy => Encoding::Lossy,
            None => Encoding::Utf8,
            Some(_) if used == UTF_8 => Encoding::Utf8WithBom,
            Some(_) if used == UTF_16LE => Encoding::Utf16Le,
            Some(_) => Encoding::Utf16Be,
        };
        (text.into_owned(), encoding)
    }

    /// `None` where decoding lost something.
    pub fn encode(self, text: &str) -> Option<Vec<u8>> {
        let units = || std::iter::once(0xfeff).chain(text.encode_utf16());
        match self {
            Encoding::Utf8 => Some(text.as_bytes().to_vec()),
            Encoding::Utf8WithBom => Some(["\u{feff}", text].concat().into_bytes()),
            Encoding::Utf16Le => Some(units().flat_map(u16::to_le_bytes).collect()),
            Encoding::Utf16Be => Some(units().flat_map(u16::to_be_bytes).collect()),
            Encoding::Lossy => None,
        }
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
                Encoding::decode(&bytes),
                ("a: é 🙂\r\n".to_owned(), encoding)
            );
        }
    }

    #[test]
    fn latin_1_is_read_but_never_written() {
        let (text, encoding) = Encoding::decode(b"# caf\xe9\n");
        assert_eq!(text, "# caf\u{fffd}\n");
        assert_eq!(encoding.encode(&text), None);
    }
}
