//! Base64 (RFC 4648).

const ALPHABET: &[u8; 64] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
const NOT_A_DIGIT: u8 = 0xFF;

static DIGIT_VALUES: [u8; 256] = {
    let mut values = [NOT_A_DIGIT; 256];
    let mut value = 0;
    while value < 64 {
        values[ALPHABET[value] as usize] = value as u8;
        value += 1;
    }
    values
};

#[inline]
pub fn split_into_sextets([a, b, c]: [u8; 3]) -> [u8; 4] {
    [a >> 2, (a << 4 | b >> 4) & 0x3F, (b << 2 | c >> 6) & 0x3F, c & 0x3F]
}

#[inline]
pub fn join_sextets([a, b, c, d]: [u8; 4]) -> [u8; 3] {
    [a << 2 | b >> 4, b << 4 | c >> 2, c << 6 | d]
}

/// Fills a short last group with zeros.
pub fn padded<const N: usize>(group: &[u8]) -> [u8; N] {
    std::array::from_fn(|at| group.get(at).copied().unwrap_or(0))
}

pub fn encoded_len(len: usize) -> usize {
    len.div_ceil(3) * 4
}

#[inline(always)]
fn digits([a, b, c]: [u8; 3]) -> [u8; 4] {
    /// The two digits for each twelve bits.
    static PAIRS: [u16; 4096] = {
        let (mut pairs, mut bits) = ([0; 4096], 0);
        while bits < pairs.len() {
            pairs[bits] = u16::from_le_bytes([ALPHABET[bits >> 6], ALPHABET[bits & 0x3F]]);
            bits += 1;
        }
        pairs
    };
    let bits = u32::from_be_bytes([0, a, b, c]) as usize;
    (u32::from(PAIRS[bits >> 12]) | u32::from(PAIRS[bits & 0xFFF]) << 16).to_le_bytes()
}

/// `out` has room for exactly `encoded_len(data.len())` bytes.
pub fn encode(data: &[u8], out: &mut [u8]) {
    let ((groups, rest), quads) = (data.as_chunks::<3>(), out.as_chunks_mut::<4>().0);
    for (quad, &group) in quads.iter_mut().zip(groups) {
        *quad = digits(group);
    }
    if let Some(last) = quads.get_mut(groups.len()) {
        *last = digits(padded(rest));
        last[rest.len() + 1..].fill(b'=');
    }
}

/// Unless `strict`, skips whatever is not a digit, and only requires that the last group be padded.
pub fn decode(text: &[u8], strict: bool) -> Result<Vec<u8>, String> {
    let mut out = Vec::with_capacity(text.len() / 4 * 3 + 3);
    let (mut quad, mut digits, mut pads) = ([0; 4], 0, 0);
    let mut rest = text;
    loop {
        if digits == 0 && pads == 0 {
            rest = decode_whole_quads(rest, &mut out);
        }
        let Some(&byte) = rest.split_off_first() else { break };
        let value = DIGIT_VALUES[usize::from(byte)];
        let complaint = match (byte, value) {
            (b'=', _) if strict && digits == 1 => break,
            (b'=', _) if rest.len() + 1 == text.len() => Some("Leading padding not allowed"),
            (b'=', _) => (digits == 0 || digits + pads >= 4).then_some("Excess padding not allowed"),
            (_, NOT_A_DIGIT) => Some("Only base64 data is allowed"),
            _ if digits + pads == 4 => Some("Excess data after padding"),
            _ => (pads > 0).then_some("Discontinuous padding not allowed"),
        };
        if let (true, Some(complaint)) = (strict, complaint) {
            return Err(complaint.into());
        }
        pads += usize::from(byte == b'=');
        if value != NOT_A_DIGIT {
            quad[digits] = value;
            (digits, pads) = ((digits + 1) % 4, 0);
            if digits == 0 {
                out.extend(join_sextets(quad));
            }
        }
    }
    match digits {
        0 => {}
        1 => {
            let count = out.len() / 3 * 4 + 1;
            return Err(format!(
                "Invalid base64-encoded string: number of data characters ({count}) cannot be 1 more than a multiple of 4"
            ));
        }
        _ if digits + pads < 4 => return Err("Incorrect padding".into()),
        _ => out.extend(&join_sextets(quad)[..digits - 1]),
    }
    Ok(out)
}

/// Returns what is left from the first group of four that holds anything but digits.
fn decode_whole_quads<'a>(mut text: &'a [u8], out: &mut Vec<u8>) -> &'a [u8] {
    let value = |digit: u8| DIGIT_VALUES[usize::from(digit)];
    while let [a, b, c, d, ref rest @ ..] = *text {
        let values = [value(a), value(b), value(c), value(d)];
        if values[0] | values[1] | values[2] | values[3] == NOT_A_DIGIT {
            break;
        }
        out.extend_from_slice(&join_sextets(values));
        text = rest;
    }
    text
}
