//! Source positions.

/// Where a node lies. Lines count from 1; columns are UTF-8 byte offsets from 0, with the end exclusive.
///
/// The numbers are signed because trees built by Python code may use negative ones for "no position".
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Span {
    pub line: i32,
    pub col: i32,
    pub end_line: i32,
    pub end_col: i32,
}

impl Span {
    /// From the start of `self` to the end of `last`.
    #[inline]
    pub fn to(self, last: Span) -> Span {
        Span { end_line: last.end_line, end_col: last.end_col, ..self }
    }
}
