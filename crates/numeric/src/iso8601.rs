//! The ISO 8601 forms that `fromisoformat` reads. Only the syntax is checked: a month may come back as 13.

use crate::calendar::Date;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd)]
pub struct Clock {
    pub hour: u8,
    pub minute: u8,
    pub second: u8,
    pub microsecond: u32,
}

impl Clock {
    #[inline]
    pub fn seconds(self) -> i64 {
        (i64::from(self.hour) * 60 + i64::from(self.minute)) * 60 + i64::from(self.second)
    }

    #[inline]
    pub fn microseconds(self) -> i64 {
        self.seconds() * 1_000_000 + i64::from(self.microsecond)
    }
}

/// A time of day, and its offset from UTC in microseconds if one is given.
pub type Time = (Clock, Option<i64>);

fn take_digits(text: &mut &[u8], count: usize) -> Option<u32> {
    let digits = text.split_off(..count)?;
    digits.iter().try_fold(0, |total, byte| byte.is_ascii_digit().then(|| total * 10 + u32::from(byte - b'0')))
}

fn take(text: &mut &[u8], byte: u8) -> bool {
    text.first() == Some(&byte) && text.split_off_first().is_some()
}

pub fn date(mut text: &[u8]) -> Option<Date> {
    let text = &mut text;
    let year = take_digits(text, 4)? as i32;
    let extended = take(text, b'-');
    let next_field = |text: &mut &[u8], count| (take(text, b'-') == extended).then(|| take_digits(text, count))?;
    let date = if take(text, b'W') {
        let week = take_digits(text, 2)?;
        let weekday = if text.is_empty() { 1 } else { next_field(text, 1)? };
        Date::from_week_date(year, week as i32, weekday as i32).ok()?
    } else {
        Date { year, month: take_digits(text, 2)? as u8, day: next_field(text, 2)? as u8 }
    };
    text.is_empty().then_some(date)
}

fn clock(mut text: &[u8]) -> Option<Clock> {
    let text = &mut text;
    let mut fields = [take_digits(text, 2)? as u8, 0, 0];
    let extended = text.first() == Some(&b':');
    for field in &mut fields[1..] {
        if !text.is_empty() {
            *field = (take(text, b':') == extended).then(|| take_digits(text, 2))?? as u8;
        }
    }
    let microsecond = match *text {
        [] => 0,
        [b'.' | b',', digits @ ..] if !digits.is_empty() && digits.iter().all(u8::is_ascii_digit) => {
            let kept = digits.len().min(6);
            take_digits(&mut &*digits, kept)? * 10_u32.pow(6 - kept as u32)
        }
        _ => return None,
    };
    Some(Clock { hour: fields[0], minute: fields[1], second: fields[2], microsecond })
}

/// A time of day, without a leading `T`.
pub fn time(text: &[u8]) -> Option<Time> {
    let (local, zone) = text.split_at(text.iter().take_while(|byte| !matches!(byte, b'Z' | b'+' | b'-')).count());
    let offset = match zone {
        [] => None,
        b"Z" => Some(0),
        [b'+', offset @ ..] => Some(clock(offset)?.microseconds()),
        [b'-', offset @ ..] => Some(-clock(offset)?.microseconds()),
        _ => return None,
    };
    // A space may come before the offset, as in "10:00:00 +01:00", unless there is a short fraction.
    let is_lenient = offset.is_some()
        && local.iter().rposition(|byte| matches!(byte, b'.' | b',')).is_none_or(|point| local.len() - point > 7);
    Some((clock(local.strip_suffix(b" ").filter(|_| is_lenient).unwrap_or(local))?, offset))
}

/// Where the date ends. Any character may separate it from the time, even a digit or a hyphen, so after a week
/// number this goes by what would leave the time with an even run of digits.
fn date_len(text: &[u8]) -> usize {
    let is_digit = |at: usize| text.get(at).is_some_and(u8::is_ascii_digit);
    match text {
        [_, _, _, _, b'-', b'W', _, _, b'-', ..] if !is_digit(10) => 10,
        [_, _, _, _, b'-', b'W', ..] => 8,
        [_, _, _, _, b'-', ..] => 10,
        [_, _, _, _, b'W', ..] => match (7..).take_while(|&at| is_digit(at)).count() {
            digits @ 0..2 => 7 + digits,
            digits => 8 - digits % 2,
        },
        _ => 8,
    }
}

/// A date, then optionally one separating character and a time. Each character of `text` is one byte.
pub fn date_time(text: &[u8]) -> Option<(Date, Time)> {
    let (day, rest) = text.split_at_checked(date_len(text))?;
    Some((date(day)?, if rest.is_empty() { Time::default() } else { time(&rest[1..])? }))
}
