//! Quoted-printable (RFC 2045), and its variant for headers (RFC 2047), in which `_` is a space.

use taipan_text::hex;

const LINE_LIMIT: usize = 76;

pub fn decode(mut text: &[u8], header: bool) -> Vec<u8> {
    let mut out = Vec::with_capacity(text.len());
    loop {
        let byte;
        (byte, text) = match text {
            [b'=', high, low, rest @ ..] if let Some(byte) = hex::byte_value(*high, *low) => (byte, rest),
            [] | [b'='] => return out,
            [b'=', b'\n' | b'\r', ..] => {
                text = text.iter().position(|&byte| byte == b'\n').map_or(&[], |at| &text[at + 1..]);
                continue;
            }
            [b'=', b'=', rest @ ..] => (b'=', rest),
            [b'_', rest @ ..] if header => (b' ', rest),
            [byte, rest @ ..] => (*byte, rest),
        };
        out.push(byte);
    }
}

#[derive(Clone, Copy)]
pub struct Options {
    pub quote_tabs: bool,
    /// Whether line ends are structure, and not data to quote.
    pub is_text: bool,
    pub header: bool,
}

impl Options {
    fn must_quote(self, byte: u8, next: Option<u8>, column: usize) -> bool {
        match byte {
            b'=' | 127.. => true,
            b'_' => self.header,
            // A lone dot ends a message in SMTP.
            b'.' => column == 0 && matches!(next, None | Some(b'\n' | b'\r' | 0)),
            b'\r' | b'\n' => !self.is_text,
            b'\t' | b' ' => self.quote_tabs || next.is_none(),
            _ => byte < b' ',
        }
    }
}

#[inline]
fn quote(byte: u8, out: &mut Vec<u8>) {
    let digit = |nibble: u8| b"0123456789ABCDEF"[usize::from(nibble)];
    out.extend_from_slice(&[b'=', digit(byte >> 4), digit(byte & 0xF)]);
}

/// Every line ends in the way that the first line of `data` does.
pub fn encode(data: &[u8], options: Options) -> Vec<u8> {
    let first_line = data.split_inclusive(|&byte| byte == b'\n').next().unwrap_or_default();
    let line_end: &[u8] = if first_line.ends_with(b"\r\n") { b"\r\n" } else { b"\n" };
    let (mut out, mut column, mut rest) = (Vec::with_capacity(data.len() + 256), 0, data);
    while let Some(&byte) = rest.split_off_first() {
        let next = rest.first().copied();
        let quoted = options.must_quote(byte, next, column);
        if !quoted && (byte == b'\n' || (byte == b'\r' && next == Some(b'\n'))) {
            // Transports may strip whitespace from the end of a line.
            if let Some(blank) = out.pop_if(|last| matches!(*last, b' ' | b'\t')) {
                quote(blank, &mut out);
            }
            out.extend(line_end);
            (column, rest) = (0, &rest[usize::from(byte == b'\r')..]);
            continue;
        }
        let width = if quoted { 3 } else { 1 };
        if column + width >= LINE_LIMIT && (quoted || !matches!(next, None | Some(b'\n'))) {
            out.push(b'=');
            out.extend(line_end);
            column = 0;
        }
        column += width;
        match byte {
            _ if quoted => quote(byte, &mut out),
            b' ' if options.header => out.push(b'_'),
            _ => out.push(byte),
        }
    }
    out
}
