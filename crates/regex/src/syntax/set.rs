//! Sets of characters, and what ignoring case adds to them.

use crate::class::{Category, Fold, is_ascii_cased, is_unicode_cased};

/// The last character of the Basic Multilingual Plane.
pub const LAST_BASIC: u32 = 0xFFFF;

/// The first and last characters of a run.
pub type Range = (u32, u32);

#[derive(Clone, PartialEq)]
pub struct Set {
    /// In any order, and perhaps overlapping.
    pub ranges: Vec<Range>,
    /// A bit for each number in `re._constants.CHCODES`, where a category is followed by its complement.
    pub categories: u32,
    pub negated: bool,
    pub fold: Fold,
}

impl Set {
    pub fn new(fold: Fold) -> Self {
        Self { ranges: Vec::new(), categories: 0, negated: false, fold }
    }

    pub fn add_category(&mut self, category: Category, negated: bool) {
        self.categories |= 1 << (2 * category as u32 + u32::from(negated));
    }

    /// Whether it lists a category and its complement, as `[\s\S]` does.
    pub fn lists_everything(&self) -> bool {
        const UNCOMPLEMENTED: u32 = 0x5555_5555;
        self.categories & self.categories >> 1 & UNCOMPLEMENTED != 0
    }

    /// The small form of each letter that is listed, since that is what the machine looks for.
    ///
    /// As in CPython, a range is not gone through beyond the Basic Multilingual Plane.
    pub fn small_letters(&self) -> Vec<u32> {
        let (is_cased, limit): (fn(u32) -> bool, _) = match self.fold {
            Fold::Unicode => (is_unicode_cased, LAST_BASIC),
            Fold::Ascii => (is_ascii_cased, 'z'.into()),
            Fold::Exact | Fold::Locale => return Vec::new(),
        };
        let mut runs = self.ranges.clone();
        runs.retain_mut(|(first, last)| {
            *last = if first == last { *last } else { limit.min(*last) };
            first <= last
        });
        let listed = merged(runs).into_iter().flat_map(|(first, last)| first..=last);
        listed.filter(|&code| is_cased(code)).map(|code| self.fold.lower(code)).collect()
    }
}

/// The same characters, as the fewest ranges in order.
pub fn merged(mut ranges: Vec<Range>) -> Vec<Range> {
    ranges.sort_unstable();
    ranges.dedup_by(|next, kept| {
        let touches = next.0 <= kept.1 + 1;
        if touches {
            kept.1 = kept.1.max(next.1);
        }
        touches
    });
    ranges
}
