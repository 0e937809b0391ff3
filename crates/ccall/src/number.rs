//! The types of number that a C function takes and returns in a register.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Number {
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    Bool,
    F32,
    F64,
}

impl Number {
    pub const ALL: [Self; 11] = {
        use Number::*;
        [I8, U8, I16, U16, I32, U32, I64, U64, Bool, F32, F64]
    };

    /// As a manifest spells it.
    pub fn name(self) -> &'static str {
        ["i8", "u8", "i16", "u16", "i32", "u32", "i64", "u64", "u1", "f32", "f64"][self as usize]
    }

    #[inline]
    pub fn size(self) -> usize {
        [1, 1, 2, 2, 4, 4, 8, 8, 1, 4, 8][self as usize]
    }

    #[inline]
    pub fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    #[inline]
    pub fn is_signed(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }

    /// The least and greatest values of a type that is not a float.
    #[inline]
    pub fn bounds(self) -> (i128, i128) {
        let unused = if self == Self::Bool { 63 } else { 64 - 8 * self.size() };
        match self.is_signed() {
            true => ((i64::MIN >> unused).into(), (i64::MAX >> unused).into()),
            false => (0, (u64::MAX >> unused).into()),
        }
    }

    /// Whether this is an integer type with that value.
    #[inline]
    pub fn holds(self, number: i128) -> bool {
        let (least, greatest) = self.bounds();
        !self.is_float() && (least..=greatest).contains(&number)
    }

    /// What a letter of `array` or `struct` stands for on this machine.
    pub fn of_letter(letter: u8) -> Option<Self> {
        Some(match letter {
            b'b' => Self::I8,
            b'B' | b'c' => Self::U8,
            b'h' => Self::I16,
            b'H' => Self::U16,
            b'i' => Self::I32,
            b'I' => Self::U32,
            b'l' | b'q' | b'n' => Self::I64,
            b'L' | b'Q' | b'N' => Self::U64,
            b'?' => Self::Bool,
            b'f' => Self::F32,
            b'd' => Self::F64,
            _ => return None,
        })
    }
}
