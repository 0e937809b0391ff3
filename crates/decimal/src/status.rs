//! The conditions that an operation can meet, as bits.

pub type Status = u16;

pub const CLAMPED: Status = 1;
pub const CONVERSION_SYNTAX: Status = 1 << 1;
pub const DIVISION_BY_ZERO: Status = 1 << 2;
pub const DIVISION_IMPOSSIBLE: Status = 1 << 3;
pub const DIVISION_UNDEFINED: Status = 1 << 4;
pub const INEXACT: Status = 1 << 5;
pub const INVALID_OPERATION: Status = 1 << 6;
pub const FLOAT_OPERATION: Status = 1 << 7;
pub const OVERFLOW: Status = 1 << 8;
pub const ROUNDED: Status = 1 << 9;
pub const SUBNORMAL: Status = 1 << 10;
pub const UNDERFLOW: Status = 1 << 11;
/// The result needs more memory than there is, and what was returned means nothing.
pub const OUT_OF_MEMORY: Status = 1 << 12;

/// The conditions that share the signal for an invalid operation.
pub const ANY_INVALID: Status = CONVERSION_SYNTAX | DIVISION_IMPOSSIBLE | DIVISION_UNDEFINED | INVALID_OPERATION;
