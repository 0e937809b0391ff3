//! The POSIX rule at the end of a TZif file, such as `CET-1CEST,M3.5.0,M10.5.0/3`, which covers all later years.

use super::history::{Change, HOUR, SECONDS_IN_DAY};
use crate::fields::Day;
use std::ops::RangeInclusive;
use taipan_numeric::calendar::{self, EPOCH_ORDINAL};

/// A name, and how many seconds ahead of UTC it stands for.
pub type Designation<'a> = (&'a [u8], i64);

pub struct Rule<'a> {
    pub standard: Designation<'a>,
    pub summer: Option<(Designation<'a>, Season)>,
}

/// When summer time starts and ends, each by the clock that is then in use.
#[derive(Clone, Copy)]
pub struct Season {
    start: Switch,
    end: Switch,
}

#[derive(Clone, Copy)]
struct Switch {
    day: Yearly,
    seconds: i64,
}

#[derive(Clone, Copy)]
enum Yearly {
    /// Sunday is 0, and week 5 is the last.
    Weekday { month: u8, week: i32, weekday: i32 },
    /// CPython counts both kinds from 1, and takes day 59 to be after the leap day, where POSIX does neither.
    Numbered { number: i32, skips_leap_day: bool },
}

impl Switch {
    /// In seconds since the Unix epoch, on the local clock.
    #[inline]
    fn reading_in(self, year: i32) -> i64 {
        let ordinal = match self.day {
            Yearly::Weekday { month, week, weekday } => {
                let first = Day { year, month, day: 1 }.ordinal();
                let days = (weekday - first).rem_euclid(7) + 7 * (week - 1);
                first + if days < calendar::days_in_month(year, month).into() { days } else { days - 7 }
            }
            Yearly::Numbered { number, skips_leap_day } => {
                let leap_day = i32::from(skips_leap_day && number >= 59 && calendar::is_leap(year));
                Day { year, month: 1, day: 0 }.ordinal() + number + leap_day
            }
        };
        i64::from(ordinal - EPOCH_ORDINAL) * SECONDS_IN_DAY + self.seconds
    }
}

impl Season {
    /// The changes to summer time and back in a year, given the two offsets.
    #[inline]
    pub fn changes_in(self, year: i32, standard: i64, summer: i64) -> [Change; 2] {
        [(self.start, standard, summer), (self.end, summer, standard)].map(|(switch, before, after)| Change {
            instant: switch.reading_in(year) - before,
            before,
            after,
        })
    }
}

/// The text that is still to be read.
struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn take(&mut self, byte: u8) -> bool {
        self.0.first() == Some(&byte) && self.0.split_off_first().is_some()
    }

    fn take_while(&mut self, accepts: fn(&u8) -> bool) -> &'a [u8] {
        let taken;
        (taken, self.0) = self.0.split_at(self.0.iter().take_while(|byte| accepts(byte)).count());
        taken
    }

    fn number(&mut self, digits: RangeInclusive<usize>, values: RangeInclusive<i32>) -> Option<i32> {
        let numeral = Some(self.take_while(u8::is_ascii_digit)).filter(|numeral| digits.contains(&numeral.len()))?;
        str::from_utf8(numeral).ok()?.parse().ok().filter(|value| values.contains(value))
    }

    fn name(&mut self) -> Option<&'a [u8]> {
        let is_quoted = self.take(b'<');
        let name = self.take_while(match is_quoted {
            true => |byte| byte.is_ascii_alphanumeric() || b"+-".contains(byte),
            false => u8::is_ascii_alphabetic,
        });
        (!name.is_empty() && (!is_quoted || self.take(b'>'))).then_some(name)
    }

    /// Reads `[+-]h[:mm[:ss]]` as seconds.
    fn duration(&mut self, most_hours: i32) -> Option<i64> {
        let sign = if !self.take(b'+') && self.take(b'-') { -1 } else { 1 };
        let mut total = i64::from(self.number(1..=3, 0..=most_hours)?) * HOUR;
        for unit in [60, 1] {
            if self.take(b':') {
                total += i64::from(self.number(2..=2, 0..=99)?) * unit;
            }
        }
        Some(sign * total)
    }

    /// A rule gives how far behind UTC a zone is.
    fn offset(&mut self) -> Option<i64> {
        self.duration(24).map(|behind| -behind)
    }

    fn day(&mut self) -> Option<Yearly> {
        if !self.take(b'M') {
            let skips_leap_day = self.take(b'J');
            return Some(Yearly::Numbered { number: self.number(1..=3, skips_leap_day.into()..=365)?, skips_leap_day });
        }
        let month = self.number(1..=2, 1..=12)? as u8;
        let mut after_dot = |values| self.take(b'.').then(|| self.number(1..=1, values))?;
        Some(Yearly::Weekday { month, week: after_dot(1..=5)?, weekday: after_dot(0..=6)? })
    }

    fn switch(&mut self) -> Result<Switch, &'static str> {
        const MALFORMED: &str = "Malformed transition rule in TZ string:";
        if !self.take(b',') {
            return Err("Missing transition rules in TZ string:");
        }
        let day = self.day().ok_or(MALFORMED)?;
        Ok(Switch { day, seconds: if self.take(b'/') { self.duration(167).ok_or(MALFORMED)? } else { 2 * HOUR } })
    }
}

impl<'a> Rule<'a> {
    /// An error is the start of a message, which the text is to follow.
    pub fn parse(text: &'a [u8]) -> Result<Self, &'static str> {
        let mut text = Reader(text);
        let standard = (text.name().ok_or("Invalid STD format in")?, text.offset().ok_or("Invalid STD offset in")?);
        if text.0.is_empty() {
            return Ok(Self { standard, summer: None });
        }
        let name = text.name().ok_or("Invalid DST format in")?;
        let offset =
            if text.0.starts_with(b",") { standard.1 + HOUR } else { text.offset().ok_or("Invalid DST offset in")? };
        let season = Season { start: text.switch()?, end: text.switch()? };
        match text.0 {
            [] => Ok(Self { standard, summer: Some(((name, offset), season)) }),
            _ => Err("Extraneous characters at end of TZ string:"),
        }
    }
}
