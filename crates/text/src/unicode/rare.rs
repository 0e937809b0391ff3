//! Properties that only `unicodedata` asks for. Their data files are indexed on first use.

use std::sync::OnceLock;

/// A file from `data/` whose rows are sorted by the code point in their first column.
pub(super) struct Table {
    source: &'static str,
    rows: OnceLock<Vec<(u32, &'static str)>>,
}

impl Table {
    pub(super) const fn new(source: &'static str) -> Self {
        Self { source, rows: OnceLock::new() }
    }

    /// The last row that starts at or before `code`.
    pub(super) fn floor(&self, code: u32) -> Option<(u32, &'static str)> {
        let rows = self.rows.get_or_init(|| rows(self.source).map(|(key, rest)| (parse_code(key), rest)).collect());
        rows[..rows.partition_point(|&(key, _)| key <= code)].last().copied()
    }

    /// The columns after the first in the row for `code`.
    pub(super) fn get(&self, code: u32) -> Option<&'static str> {
        self.floor(code).filter(|&(key, _)| key == code).map(|(_, rest)| rest)
    }
}

/// Splits each row into its first column and the rest.
pub(super) fn rows(source: &'static str) -> impl Iterator<Item = (&'static str, &'static str)> {
    source.lines().skip(1).filter_map(|line| line.split_once(';'))
}

pub(super) fn column(row: &'static str, index: usize) -> &'static str {
    row.split(';').nth(index).expect("the generator writes every column")
}

pub(super) fn parse_code(hex: &str) -> u32 {
    u32::from_str_radix(hex, 16).expect("the generator writes code points in hexadecimal")
}

pub fn numeric(code: u32) -> Option<f64> {
    static NUMBERS: Table = Table::new(include_str!("../../data/numbers.txt"));
    column(NUMBERS.get(code)?, 1).parse().ok()
}

/// One step of decomposition, spelled as in `UnicodeData.txt`. Empty if there is none.
pub fn decomposition(code: u32) -> String {
    static DECOMPOSITIONS: Table = Table::new(include_str!("../../data/decompositions.txt"));
    match char::from_u32(code) {
        Some(syllable @ '\u{AC00}'..='\u{D7A3}') => {
            let mut jamo = Vec::new();
            unicode_normalization::char::decompose_canonical(syllable, |c| jamo.push(format!("{:04X}", c as u32)));
            jamo.join(" ")
        }
        _ => DECOMPOSITIONS.get(code).unwrap_or_default().into(),
    }
}
