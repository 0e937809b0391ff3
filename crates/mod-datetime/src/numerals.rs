//! Short cuts for `strftime` and `strptime`, for formats that hold only numbers and so mean the same in every locale.
//!
//! Each declines whatever is unusual, and every error, which leaves it to the general code.

use crate::SECOND;
use crate::fields::{Clock, Day, Moment};
use crate::text::{write_number, write_offset};
use crate::zone::Zoned;
use taipan_core::prelude::*;
use taipan_numeric::calendar::days_in_month;

enum Piece {
    Literal(u8),
    /// A `%` at the very end has the letter zero.
    Directive(u8),
}

fn pieces(format: &str) -> impl Iterator<Item = Piece> {
    let mut bytes = format.bytes();
    std::iter::from_fn(move || match bytes.next()? {
        b'%' => Some(Piece::Directive(bytes.next().unwrap_or(0))),
        other => Some(Piece::Literal(other)),
    })
}

/// What `strftime` gives.
pub fn write(t: &Thread, format: &Value, Moment { day, clock }: Moment, zoned: Zoned) -> PyResult<Option<Value>> {
    let is_known = |piece| !matches!(piece, Piece::Directive(letter) if !b"YymdjHMSfz".contains(&letter));
    let Some(format) = format.downcast().and_then(Str::as_ascii).filter(|format| pieces(format).all(is_known)) else {
        return Ok(None);
    };
    let mut out = String::with_capacity(2 * format.len());
    for piece in pieces(format) {
        match piece {
            Piece::Literal(byte) => out.push(byte.into()),
            Piece::Directive(b'Y') => write_number(&mut out, "", day.year, 4),
            Piece::Directive(b'y') => write_number(&mut out, "", day.year % 100, 2),
            Piece::Directive(b'm') => write_number(&mut out, "", day.month, 2),
            Piece::Directive(b'd') => write_number(&mut out, "", day.day, 2),
            Piece::Directive(b'j') => write_number(&mut out, "", day.day_of_year(), 3),
            Piece::Directive(b'H') => write_number(&mut out, "", clock.hour, 2),
            Piece::Directive(b'M') => write_number(&mut out, "", clock.minute, 2),
            Piece::Directive(b'S') => write_number(&mut out, "", clock.second, 2),
            Piece::Directive(b'f') => write_number(&mut out, "", clock.microsecond, 6),
            Piece::Directive(_) => write_offset(&mut out, zoned.offset(t)?, ""),
        }
    }
    Ok(Some(out.into()))
}

fn take_number(text: &mut &[u8], digits: usize, least: u32, greatest: u32) -> Option<u32> {
    let append = |total: u32, byte: &u8| byte.is_ascii_digit().then(|| total * 10 + u32::from(byte - b'0'));
    text.split_off(..digits)?.iter().try_fold(0, append).filter(|number| (least..=greatest).contains(number))
}

/// An offset in microseconds, if that is all that is left.
fn take_offset(text: &mut &[u8]) -> Option<i64> {
    let (sign, mut digits) = match *std::mem::take(text) {
        [b'Z'] => return Some(0),
        [sign @ (b'+' | b'-'), a, b, c, d] | [sign @ (b'+' | b'-'), a, b, b':', c, d] => (sign, &[a, b, c, d][..]),
        _ => return None,
    };
    let minutes = i64::from(take_number(&mut digits, 2, 0, 23)? * 60 + take_number(&mut digits, 2, 0, 59)?);
    Some(60 * SECOND * if sign == b'-' { -minutes } else { minutes })
}

/// What `strptime` finds, with the offset if there is one, provided that each field has its full width.
pub fn read(text: &Value, format: &Value) -> Option<(Moment, Option<i64>)> {
    let (text, format) = (&mut text.downcast::<Str>()?.as_ascii()?.as_bytes(), format.downcast::<Str>()?.as_ascii()?);
    let (mut day, mut clock, mut offset) = (Day { year: 1900, month: 1, day: 1 }, Clock::default(), None);
    let mut seen = 0u128;
    for piece in pieces(format) {
        match piece {
            Piece::Literal(byte) if *text.split_off_first()? == byte => {}
            Piece::Literal(_) => return None,
            Piece::Directive(letter) => {
                if seen & 1 << letter != 0 {
                    return None;
                }
                seen |= 1 << letter;
                match letter {
                    b'Y' => day.year = take_number(text, 4, 1, 9999)? as i32,
                    b'm' => day.month = take_number(text, 2, 1, 12)? as u8,
                    b'd' => day.day = take_number(text, 2, 1, 31)? as u8,
                    b'H' => clock.hour = take_number(text, 2, 0, 23)? as u8,
                    b'M' => clock.minute = take_number(text, 2, 0, 59)? as u8,
                    b'S' => clock.second = take_number(text, 2, 0, 59)? as u8,
                    b'f' => {
                        let digits = text.iter().take(6).take_while(|byte| byte.is_ascii_digit()).count().max(1);
                        clock.microsecond = take_number(text, digits, 0, u32::MAX)? * 10_u32.pow(6 - digits as u32);
                    }
                    b'z' => offset = Some(take_offset(text)?),
                    _ => return None,
                }
            }
        }
    }
    let is_doubtful = seen & 1 << b'd' != 0 && seen & 1 << b'Y' == 0;
    (text.is_empty() && !is_doubtful && day.day <= days_in_month(day.year, day.month))
        .then_some((Moment { day, clock }, offset))
}
