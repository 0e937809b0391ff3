//! Unicode 3.2.0, on which IDNA and `stringprep` are defined.

use super::rare::{Table, column, parse_code};
use super::{Form, normalization};
use crate::{Text, TextBuf};

static PROPERTIES: Table = Table::new(include_str!("../../data/properties-3.2.txt"));
static CHANGED_NUMBERS: Table = Table::new(include_str!("../../data/numbers-3.2.txt"));
static CHANGED_DECOMPOSITIONS: Table = Table::new(include_str!("../../data/decompositions-3.2.txt"));

fn property(code: u32, index: usize) -> &'static str {
    column(PROPERTIES.floor(code).expect("the first run starts at zero").1, index)
}

pub fn category(code: u32) -> &'static str {
    property(code, 0)
}

pub fn bidirectional(code: u32) -> &'static str {
    property(code, 1)
}

pub fn east_asian_width(code: u32) -> &'static str {
    property(code, 2)
}

pub fn is_mirrored(code: u32) -> bool {
    property(code, 3) == "1"
}

pub fn is_assigned(code: u32) -> bool {
    category(code) != "Cn"
}

pub fn decimal(code: u32) -> Option<u8> {
    match CHANGED_NUMBERS.get(code) {
        Some(row) => column(row, 0).parse().ok(),
        None => super::decimal(code).filter(|_| is_assigned(code)),
    }
}

pub fn numeric(code: u32) -> Option<f64> {
    match CHANGED_NUMBERS.get(code) {
        Some(row) => column(row, 1).parse().ok(),
        None => super::numeric(code).filter(|_| is_assigned(code)),
    }
}

pub fn normalize(form: Form, text: Text<'_>) -> TextBuf {
    let as_then = text.chars().map(|code| CHANGED_DECOMPOSITIONS.get(code).map_or(code, parse_code));
    normalization::normalize_known(form, as_then.collect::<TextBuf>().as_text(), is_assigned)
}
