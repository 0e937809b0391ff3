//! One line of uuencoding: a length, then groups of four sextets, each offset from the space character.

use super::base64::{join_sextets, padded, split_into_sextets};

pub fn encode_line(data: &[u8], backtick: bool) -> Result<Vec<u8>, &'static str> {
    if data.len() > 45 {
        return Err("At most 45 bytes at once");
    }
    let sextets = data.chunks(3).flat_map(|group| split_into_sextets(padded(group)));
    let digit = |sextet: u8| if backtick && sextet == 0 { b'`' } else { b' ' + sextet };
    Ok(std::iter::once(data.len() as u8).chain(sextets).map(digit).chain([b'\n']).collect())
}

/// Mailers strip trailing spaces, so missing digits count as zeros.
pub fn decode_line(line: &[u8]) -> Result<Vec<u8>, &'static str> {
    let value = |digit: u8| digit.wrapping_sub(b' ') & 0x3F;
    let (&length, rest) = line.split_first().ok_or("Missing length byte")?;
    let len = usize::from(value(length));
    let (digits, trailer) = rest.split_at(rest.len().min((len * 8).div_ceil(6)));
    let read = |&digit: &u8| match digit {
        b'\n' | b'\r' => Ok(0),
        b' '..=b'`' => Ok(value(digit)),
        _ => Err("Illegal char"),
    };
    let sextets = digits.iter().map(read).collect::<Result<Vec<_>, _>>()?;
    if !trailer.iter().all(|byte| b" `\n\r".contains(byte)) {
        return Err("Trailing garbage");
    }
    let mut data: Vec<_> = sextets.chunks(4).flat_map(|quad| join_sextets(padded(quad))).collect();
    data.resize(len, 0);
    Ok(data)
}
