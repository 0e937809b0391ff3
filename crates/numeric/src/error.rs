//! Why an operation on numbers has no result.

/// A failure, named for the exception that Python raises and holding its message.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Error {
    ZeroDivision(&'static str),
    Overflow(&'static str),
    Value(&'static str),
    /// The `OverflowError` made from C's `ERANGE`.
    Range,
    Memory,
}

pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    pub const DIVISION_BY_ZERO: Self = Self::ZeroDivision("division by zero");
    pub const NEGATIVE_SHIFT: Self = Self::Value("negative shift count");
    pub const MATH_DOMAIN: Self = Self::Value("math domain error");
    pub const MATH_RANGE: Self = Self::Overflow("math range error");
}

impl From<std::collections::TryReserveError> for Error {
    fn from(_: std::collections::TryReserveError) -> Self {
        Self::Memory
    }
}
