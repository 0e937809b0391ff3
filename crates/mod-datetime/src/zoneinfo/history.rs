//! Which offset a zone has when. Instants and readings are whole seconds since the Unix epoch.

use super::rule::{Designation, Rule, Season};
use crate::delta::Delta;
use crate::fields::Moment;
use crate::{DAY, SECOND};
use taipan_core::import::import_attribute;
use taipan_core::prelude::*;
use taipan_numeric::calendar::EPOCH_ORDINAL;

pub const HOUR: i64 = 3600;
pub const SECONDS_IN_DAY: i64 = DAY / SECOND;

/// One way in which a zone's clocks have been set.
#[derive(Clone)]
pub struct Setting {
    seconds_ahead: i64,
    pub offset: Ref<Delta>,
    pub saving: Ref<Delta>,
    pub name: Ref<Str>,
}

impl Setting {
    fn new(name: Ref<Str>, seconds_ahead: i64, saving: i64) -> Self {
        Self { seconds_ahead, offset: Delta::of(seconds_ahead * SECOND), saving: Delta::of(saving * SECOND), name }
    }

    fn from_rule((name, offset): Designation, standard: i64) -> Self {
        Self::new(Str::from_text(Text::Latin1(name)), offset, offset - standard)
    }

    fn is_same_as(&self, other: &Self) -> bool {
        (self.seconds_ahead, self.saving.total(), &*self.name)
            == (other.seconds_ahead, other.saving.total(), &*other.name)
    }
}

/// A change from one offset to another.
#[derive(Clone, Copy)]
pub struct Change {
    pub instant: i64,
    pub before: i64,
    pub after: i64,
}

impl Change {
    /// The first reading that has the new offset. Those that are repeated or skipped have it only with the fold.
    #[inline]
    fn first_reading(self, fold: bool) -> i64 {
        self.instant.saturating_add(if fold { self.before.min(self.after) } else { self.before.max(self.after) })
    }

    /// Whether the clocks, at `instant`, show again what they showed before this change.
    #[inline]
    fn repeats_at(self, instant: i64) -> bool {
        (self.instant..self.instant.saturating_add(self.before - self.after)).contains(&instant)
    }
}

pub struct History {
    /// In order, each with the index of the setting that it brings in.
    changes: Vec<(Change, usize)>,
    settings: Vec<Setting>,
    /// The index of the setting before the first change.
    earliest: usize,
    /// These two share the time after the last change.
    standard: Setting,
    summer: Option<(Setting, Season)>,
    is_constant: bool,
}

/// It holds only exact strings and durations.
impl Trace for History {
    const HOLDS_REFERENCES: bool = false;
}

/// The tables that `zoneinfo._common.load_data` reads from a TZif file.
struct Tables {
    instants: Vec<i64>,
    /// For each instant, an index into the other three.
    sequence: Vec<usize>,
    offsets: Vec<i64>,
    is_summer: Vec<bool>,
    names: Vec<Ref<Str>>,
}

fn column<T>(t: &Thread, items: &Value, read: impl Fn(&Value) -> PyResult<T>) -> PyResult<Vec<T>> {
    ops::collect(t, items)?.iter().map(read).collect()
}

impl Tables {
    /// Also gives the file's rule.
    fn read(t: &Thread, file: &Value) -> PyResult<(Self, Value)> {
        let data = call!(t, &import_attribute(t, "zoneinfo._common", "load_data")?, file)?;
        let Some([sequence, instants, offsets, is_summer, names, rule]) = data.downcast().map(Tuple::as_slice) else {
            raise!(t, ValueError, "Invalid data result type: {}", ops::repr(t, &data)?);
        };
        let tables = Self {
            instants: column(t, instants, |instant| number::to_i64(t, instant))?,
            sequence: column(t, sequence, |index| Ok(number::to_i64(t, index)? as usize))?,
            offsets: column(t, offsets, |offset| crate::fields::read_field(t, offset).map(i64::from))?,
            is_summer: column(t, is_summer, |flag| ops::truth(t, flag))?,
            names: column(t, names, |name| Ok(ops::str(t, name)?.intern()))?,
        };
        let count = tables.offsets.len().min(tables.is_summer.len()).min(tables.names.len());
        if let Some(index) = tables.sequence.iter().find(|&&index| index >= count) {
            raise!(t, ValueError, "Invalid transition index found while reading TZif: {index}");
        }
        Ok((tables, rule.clone()))
    }

    /// A file says only that a setting is summer time. What it saves is guessed from the standard times around it.
    fn savings(&self) -> Vec<i64> {
        let mut savings = vec![None; self.offsets.len()];
        for (at, &index) in self.sequence.iter().enumerate().skip(1) {
            let next = self.sequence.get(at + 1).filter(|_| index + 1 < self.offsets.len());
            let standards = [self.sequence.get(at - 1), next].into_iter().flatten().filter(|&&it| !self.is_summer[it]);
            let mut differences = standards.map(|&standard| self.offsets[index] - self.offsets[standard]);
            savings[index] = savings[index].or_else(|| differences.find(|&difference| difference != 0));
        }
        savings
            .iter()
            .zip(&self.is_summer)
            .map(|(saving, &is_summer)| if is_summer { saving.unwrap_or(HOUR) } else { 0 })
            .collect()
    }
}

fn seconds_of(moment: Moment) -> i64 {
    i64::from(moment.day.ordinal() - EPOCH_ORDINAL) * SECONDS_IN_DAY + moment.clock.seconds()
}

/// Whether `time` is in the summer from `start` to `end`, which may take in the new year.
fn is_between(time: i64, [start, end]: [i64; 2]) -> bool {
    if start < end { (start..end).contains(&time) } else { !(end..start).contains(&time) }
}

impl History {
    pub fn read(t: &Thread, file: &Value) -> PyResult<Self> {
        let (tables, rule) = Tables::read(t, file)?;
        let settings = tables.names.iter().zip(&tables.offsets).zip(tables.savings());
        let settings: Vec<_> =
            settings.map(|((name, &offset), saving)| Setting::new(name.clone(), offset, saving)).collect();
        let earliest = tables.is_summer.iter().take(settings.len()).position(|is_summer| !is_summer).unwrap_or(0);
        let previous = [0].iter().chain(&tables.sequence);
        let changes: Vec<_> = (tables.instants.iter().zip(previous).zip(&tables.sequence))
            .map(|((&instant, &old), &new)| {
                (Change { instant, before: tables.offsets[old], after: tables.offsets[new] }, new)
            })
            .collect();
        let (standard, summer) = match rule.downcast().map(Bytes::as_slice) {
            None | Some([]) => match changes.last().map_or(settings.last(), |&(_, index)| settings.get(index)) {
                Some(last) => (last.clone(), None),
                None => raise!(t, ValueError, "No time zone information found."),
            },
            Some(text) => match Rule::parse(text) {
                Ok(Rule { standard, summer }) => (
                    Setting::from_rule(standard, standard.1),
                    summer.map(|(summer, season)| (Setting::from_rule(summer, standard.1), season)),
                ),
                Err(problem) => raise!(t, ValueError, "{problem} {}", ops::repr(t, &rule)?),
            },
        };
        let is_constant =
            summer.is_none() && settings.len() <= 1 && settings.iter().all(|only| only.is_same_as(&standard));
        Ok(Self { changes, settings, earliest, standard, summer, is_constant })
    }

    /// The setting at every time, if there is just one.
    pub fn constant(&self) -> Option<&Setting> {
        self.is_constant.then_some(&self.standard)
    }

    /// The setting after the first `count` changes.
    #[inline]
    fn after(&self, count: usize) -> &Setting {
        &self.settings[count.checked_sub(1).map_or(self.earliest, |last| self.changes[last].1)]
    }

    /// The setting under which the clocks show `moment`.
    #[inline]
    pub fn at_reading(&self, moment: Moment, fold: bool) -> &Setting {
        let reading = seconds_of(moment);
        if self.changes.last().is_some_and(|(last, _)| reading <= last.first_reading(fold)) {
            return self.after(self.changes.partition_point(|(change, _)| change.first_reading(fold) <= reading));
        }
        let Some((summer, season)) = &self.summer else { return &self.standard };
        let changes = season.changes_in(moment.day.year, self.standard.seconds_ahead, summer.seconds_ahead);
        if is_between(reading, changes.map(|change| change.first_reading(fold))) { summer } else { &self.standard }
    }

    /// The setting when UTC is `moment`, and the fold of what the clocks then show.
    #[inline]
    pub fn at_instant(&self, moment: Moment) -> (&Setting, bool) {
        let instant = seconds_of(moment);
        let is_recorded = self.changes.last().is_some_and(|(last, _)| instant <= last.instant);
        let count = if is_recorded {
            self.changes.partition_point(|(change, _)| change.instant <= instant)
        } else {
            self.changes.len()
        };
        let (setting, fold) = match &self.summer {
            _ if is_recorded => (self.after(count), false),
            None => (&self.standard, false),
            Some((summer, season)) => {
                let changes = season.changes_in(moment.day.year, self.standard.seconds_ahead, summer.seconds_ahead);
                let setting =
                    if is_between(instant, changes.map(|change| change.instant)) { summer } else { &self.standard };
                (setting, changes.iter().any(|change| change.repeats_at(instant)))
            }
        };
        let latest = count.checked_sub(1).map(|last| Change {
            before: self.after(last).seconds_ahead,
            after: setting.seconds_ahead,
            ..self.changes[last].0
        });
        (setting, fold || latest.is_some_and(|change| change.repeats_at(instant)))
    }
}
