//! Ranges.

use crate::prelude::*;

/// An arithmetic progression of integers.
#[class("range", flag = SEQUENCE)]
pub struct Range {
    header: Header,
}
