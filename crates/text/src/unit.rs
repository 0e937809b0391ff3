//! The element types of text, so that an algorithm is written once for all widths and for bytes.

use std::ops::BitOr;

use crate::Text;

/// `u8`, `u16` or `u32`, holding one whole code point.
pub trait Unit: bytemuck::Pod + Ord + Default + BitOr<Output = Self> {
    /// The largest code point that fits.
    const MAX: u32;

    fn code(self) -> u32;

    /// Narrows a code point that is known to fit.
    fn from_code(code: u32) -> Self;

    fn text(units: &[Self]) -> Text<'_>;

    /// The slice behind `text`, if it has this width.
    fn units(text: Text<'_>) -> Option<&[Self]>;
}

macro_rules! impl_unit {
    ($unit:ty, $variant:ident, $max:expr) => {
        impl Unit for $unit {
            const MAX: u32 = $max;

            #[inline(always)]
            fn code(self) -> u32 {
                self.into()
            }

            #[inline(always)]
            fn from_code(code: u32) -> Self {
                code as Self
            }

            #[inline(always)]
            fn text(units: &[Self]) -> Text<'_> {
                Text::$variant(units)
            }

            #[inline(always)]
            fn units(text: Text<'_>) -> Option<&[Self]> {
                if let Text::$variant(units) = text { Some(units) } else { None }
            }
        }
    };
}

impl_unit!(u8, Latin1, 0xFF);
impl_unit!(u16, Ucs2, 0xFFFF);
impl_unit!(u32, Ucs4, crate::MAX_CODE_POINT);
