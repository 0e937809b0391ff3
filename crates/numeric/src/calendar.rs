//! The proleptic Gregorian calendar. Ordinal 1 is Monday, 1 January of year 1.

pub const MIN_YEAR: i32 = 1;
pub const MAX_YEAR: i32 = 9999;
pub const MAX_ORDINAL: i32 = 3_652_059;
/// The ordinal of 1 January 1970.
pub const EPOCH_ORDINAL: i32 = 719_163;

/// The arithmetic counts years from March, which puts the leap day last. This many days lead up to ordinal 0.
const DAYS_FROM_MARCH_OF_YEAR_ZERO: i32 = 305;
const DAYS_IN_400_YEARS: i64 = 146_097;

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
    pub fn from_ordinal(ordinal: i32) -> Self {
        let quarter_days = 4 * (i64::from(ordinal) + i64::from(DAYS_FROM_MARCH_OF_YEAR_ZERO)) + 3;
        let century = quarter_days.div_euclid(DAYS_IN_400_YEARS) as i32;
        let in_century = quarter_days.rem_euclid(DAYS_IN_400_YEARS) as i32 | 3;
        let (year, day_of_year) = (100 * century + in_century / 1461, in_century % 1461 / 4);
        let month = (5 * day_of_year + 2) / 153;
        let day = (day_of_year - (153 * month + 2) / 5 + 1) as u8;
        Self { year: year + i32::from(month >= 10), month: ((month + 2) % 12 + 1) as u8, day }
    }

    pub fn ordinal(self) -> i32 {
        let (year, month) = (self.year - i32::from(self.month <= 2), (i32::from(self.month) + 9) % 12);
        let leap_days = year.div_euclid(4) - year.div_euclid(100) + year.div_euclid(400);
        365 * year + leap_days + (153 * month + 2) / 5 + i32::from(self.day) - 1 - DAYS_FROM_MARCH_OF_YEAR_ZERO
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
