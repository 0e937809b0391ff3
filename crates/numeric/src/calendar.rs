//! The proleptic Gregorian calendar. Ordinal 1 is Monday, 1 January of year 1.

pub const MIN_YEAR: i32 = 1;
pub const MAX_YEAR: i32 = 9999;
pub const MAX_ORDINAL: i32 = 3_652_059;
/// The ordinal of 1 January 1970.
pub const EPOCH_ORDINAL: i32 = 719_163;

/// The arithmetic counts years from March, which puts the leap day last, and from year -400, which keeps it unsigned.
const FIRST_YEAR: i32 = -400;
const DAYS_IN_400_YEARS: u64 = 146_097;
const DAYS_BEFORE_ORDINAL_ZERO: i64 = DAYS_IN_400_YEARS as i64 + 305;

pub fn is_leap(year: i32) -> bool {
    year % 4 == 0 && (year % 100 != 0 || year % 400 == 0)
}

pub fn days_in_month(year: i32, month: u8) -> u8 {
    match month {
        2 => 28 + u8::from(is_leap(year)),
        4 | 6 | 9 | 11 => 30,
        _ => 31,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Date {
    pub year: i32,
    pub month: u8,
    pub day: u8,
}

/// The part of an ISO week date that is out of range.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WeekDateError {
    Year,
    Week,
    Weekday,
}

impl Date {
    #[inline]
    pub fn from_ordinal(ordinal: i32) -> Self {
        let quarter_days = 4 * (i64::from(ordinal) + DAYS_BEFORE_ORDINAL_ZERO) as u64 + 3;
        let (century, in_century) =
            ((quarter_days / DAYS_IN_400_YEARS) as u32, (quarter_days % DAYS_IN_400_YEARS) as u32 | 3);
        let (years, day_of_year) = (100 * century + in_century / 1461, in_century % 1461 / 4);
        let months = (5 * day_of_year + 2) / 153;
        let day = (day_of_year - (153 * months + 2) / 5 + 1) as u8;
        let (years, month) = if months < 10 { (years, months + 3) } else { (years + 1, months - 9) };
        Self { year: years as i32 + FIRST_YEAR, month: month as u8, day }
    }

    #[inline]
    pub fn ordinal(self) -> i32 {
        let (years, month) = ((self.year - FIRST_YEAR) as u32, u32::from(self.month));
        let (years, months) = if month > 2 { (years, month - 3) } else { (years - 1, month + 9) };
        let days = 365 * years + years / 4 - years / 100 + years / 400 + (153 * months + 2) / 5 + u32::from(self.day);
        days as i32 - 1 - DAYS_BEFORE_ORDINAL_ZERO as i32
    }

    /// Monday is 0.
    pub fn weekday(self) -> i32 {
        (self.ordinal() - 1).rem_euclid(7)
    }

    /// 1 January is 1.
    pub fn day_of_year(self) -> i32 {
        self.ordinal() - Self { month: 1, day: 0, ..self }.ordinal()
    }

    /// The ISO year, week and weekday. A week belongs to the year of its Thursday.
    pub fn week_date(self) -> (i32, i32, i32) {
        let thursday = Self::from_ordinal(self.ordinal() - self.weekday() + 3);
        (thursday.year, (thursday.day_of_year() + 6) / 7, self.weekday() + 1)
    }

    pub fn from_week_date(year: i32, week: i32, weekday: i32) -> Result<Self, WeekDateError> {
        if !(MIN_YEAR..=MAX_YEAR).contains(&year) {
            return Err(WeekDateError::Year);
        }
        // 4 January is always in the first week, and 28 December in the last.
        if !(1..=Self { year, month: 12, day: 28 }.week_date().1).contains(&week) {
            return Err(WeekDateError::Week);
        }
        if !(1..=7).contains(&weekday) {
            return Err(WeekDateError::Weekday);
        }
        let anchor = Self { year, month: 1, day: 4 };
        Ok(Self::from_ordinal(anchor.ordinal() - anchor.weekday() + 7 * (week - 1) + weekday - 1))
    }
}
