//! How a dialect spells records, as plain data.

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Quoting {
    Minimal,
    All,
    NonNumeric,
    None,
    Strings,
    NotNull,
}

impl Quoting {
    /// In the order of their numbers.
    pub const NAMED: [(&str, Self); 6] = [
        ("QUOTE_MINIMAL", Self::Minimal),
        ("QUOTE_ALL", Self::All),
        ("QUOTE_NONNUMERIC", Self::NonNumeric),
        ("QUOTE_NONE", Self::None),
        ("QUOTE_STRINGS", Self::Strings),
        ("QUOTE_NOTNULL", Self::NotNull),
    ];

    /// Whether an empty field without quotes stands for `None`.
    pub fn has_null(self) -> bool {
        matches!(self, Self::Strings | Self::NotNull)
    }

    /// Whether other fields without quotes are numbers.
    pub fn has_numbers(self) -> bool {
        matches!(self, Self::Strings | Self::NonNumeric)
    }
}

#[derive(Clone, Copy)]
pub struct Syntax {
    pub delimiter: u32,
    pub quote: Option<u32>,
    pub escape: Option<u32>,
    pub double_quote: bool,
    pub skip_initial_space: bool,
    pub strict: bool,
    pub quoting: Quoting,
}

pub const SPACE: u32 = b' ' as u32;

#[inline]
pub fn is_line_break(code: u32) -> bool {
    code == b'\n'.into() || code == b'\r'.into()
}
