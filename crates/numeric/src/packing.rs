//! The format strings of `struct`, and the machine types that they share with `array` and `memoryview`.

use std::ffi::c_long;
use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Signed,
    Unsigned,
    /// Unsigned when read, but a negative value may be written.
    Pointer,
    Bool,
    Float,
    Complex,
    /// One byte, as `bytes`.
    Char,
    /// `s`: the count is the length.
    Bytes,
    /// `p`: a length byte and then the content.
    Pascal,
    Padding,
}

/// What a format character stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scalar {
    pub code: u8,
    pub kind: Kind,
    pub size: u8,
}

impl Scalar {
    /// The C type of this platform.
    #[inline]
    pub const fn native(code: u8) -> Option<Self> {
        let (kind, size) = match code {
            b'l' => (Kind::Signed, size_of::<c_long>()),
            b'L' => (Kind::Unsigned, size_of::<c_long>()),
            b'n' => (Kind::Signed, size_of::<usize>()),
            b'N' => (Kind::Unsigned, size_of::<usize>()),
            b'P' => (Kind::Pointer, size_of::<usize>()),
            _ => return Self::standard(code),
        };
        Some(Self { code, kind, size: size as u8 })
    }

    #[inline]
    pub const fn standard(code: u8) -> Option<Self> {
        let integer = if code.is_ascii_lowercase() { Kind::Signed } else { Kind::Unsigned };
        let (kind, size) = match code {
            b'b' | b'B' => (integer, 1),
            b'h' | b'H' => (integer, 2),
            b'i' | b'I' | b'l' | b'L' => (integer, 4),
            b'q' | b'Q' => (integer, 8),
            b'?' => (Kind::Bool, 1),
            b'e' => (Kind::Float, 2),
            b'f' => (Kind::Float, 4),
            b'd' => (Kind::Float, 8),
            b'F' => (Kind::Complex, 8),
            b'D' => (Kind::Complex, 16),
            b'c' => (Kind::Char, 1),
            b's' => (Kind::Bytes, 1),
            b'p' => (Kind::Pascal, 1),
            b'x' => (Kind::Padding, 1),
            _ => return None,
        };
        Some(Self { code, kind, size })
    }

    fn alignment(self) -> usize {
        usize::from(if self.kind == Kind::Complex { self.size / 2 } else { self.size })
    }

    /// The least and greatest values that can be written to an integer type.
    #[inline]
    pub fn limits(self) -> (i128, i128) {
        let unused = 64 - 8 * self.size.min(8);
        let least = if self.kind == Kind::Unsigned { 0 } else { i64::MIN >> unused };
        (least.into(), (u64::MAX >> unused >> u8::from(self.kind == Kind::Signed)).into())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ByteOrder {
    Little,
    Big,
}

impl ByteOrder {
    pub const NATIVE: Self = if cfg!(target_endian = "little") { Self::Little } else { Self::Big };

    /// Reads an unsigned integer of 1, 2, 4 or 8 bytes.
    #[inline(always)]
    pub fn read(self, bytes: &[u8]) -> u64 {
        let little = match *bytes {
            [a] => a.into(),
            [a, b] => u16::from_le_bytes([a, b]).into(),
            [a, b, c, d] => u32::from_le_bytes([a, b, c, d]).into(),
            _ => u64::from_le_bytes(bytes.try_into().expect("a scalar has 1, 2, 4 or 8 bytes")),
        };
        self.arrange(little, bytes.len())
    }

    #[inline]
    pub fn read_signed(self, bytes: &[u8]) -> i64 {
        let unused = 64 - 8 * bytes.len();
        (self.read(bytes) << unused) as i64 >> unused
    }

    /// Writes the low 1, 2, 4 or 8 bytes of `value`.
    #[inline]
    pub fn write(self, value: u64, out: &mut [u8]) {
        let bytes = self.arrange(value, out.len()).to_le_bytes();
        // Constant lengths make each copy a single store.
        match out.len() {
            1 => out[0] = bytes[0],
            2 => out.copy_from_slice(&bytes[..2]),
            4 => out.copy_from_slice(&bytes[..4]),
            _ => out.copy_from_slice(&bytes),
        }
    }

    #[inline]
    fn arrange(self, value: u64, size: usize) -> u64 {
        if self == Self::Little { value } else { value.swap_bytes() >> (64 - 8 * size) }
    }

    /// Reads a float of 2, 4 or 8 bytes.
    #[inline(always)]
    pub fn read_float(self, bytes: &[u8]) -> f64 {
        match (bytes.len(), self.read(bytes)) {
            (2, bits) => crate::float::from_half(bits as u16),
            (4, bits) => crate::float::from_single(bits as u32),
            (_, bits) => f64::from_bits(bits),
        }
    }

    /// Writes a float of 2, 4 or 8 bytes, unless it is too large for that.
    #[inline]
    pub fn write_float(self, value: f64, out: &mut [u8]) -> crate::Result<()> {
        let bits = match out.len() {
            2 => crate::float::to_half(value)?.into(),
            4 => crate::float::to_single(value)?.into(),
            _ => value.to_bits(),
        };
        self.write(bits, out);
        Ok(())
    }
}

/// A run of `count` values, each `size` bytes long.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Field {
    pub scalar: Scalar,
    pub offset: usize,
    pub size: usize,
    pub count: usize,
}

/// A compiled format string.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Layout {
    pub order: ByteOrder,
    /// Whether sizes and alignment are the platform's.
    pub native: bool,
    pub fields: Vec<Field>,
    pub size: usize,
    /// How many values it packs.
    pub values: usize,
}

impl Layout {
    /// An error is the message of a `struct.error`.
    pub fn parse(format: &[u8]) -> Result<Self, &'static str> {
        const TOO_LONG: &str = "total struct size too long";
        if format.contains(&0) {
            return Err("embedded null character");
        }
        let (order, native, mut rest) = match format {
            [b'<', rest @ ..] => (ByteOrder::Little, false, rest),
            [b'>' | b'!', rest @ ..] => (ByteOrder::Big, false, rest),
            [b'=', rest @ ..] => (ByteOrder::NATIVE, false, rest),
            [b'@', rest @ ..] | rest => (ByteOrder::NATIVE, true, rest),
        };
        let mut layout = Self { order, native, fields: Vec::new(), size: 0, values: 0 };
        while let [first, tail @ ..] = rest {
            if matches!(first, b' ' | b'\t'..=b'\r') {
                rest = tail;
                continue;
            }
            let (digits, tail) = rest.split_at(rest.iter().take_while(|byte| byte.is_ascii_digit()).count());
            let append = |count: isize, digit: &u8| count.checked_mul(10)?.checked_add((digit - b'0').into());
            let count = digits.iter().try_fold(isize::from(digits.is_empty()), append).ok_or(TOO_LONG)?;
            let (&code, tail) = tail.split_first().ok_or("repeat count given without format specifier")?;
            let scalar = if native { Scalar::native(code) } else { Scalar::standard(code) };
            layout.push(scalar.ok_or("bad char in struct format")?, count as usize).ok_or(TOO_LONG)?;
            rest = tail;
        }
        Ok(layout)
    }

    /// The type of each value, and where its bytes lie.
    #[inline]
    pub fn items(&self) -> impl Iterator<Item = (Scalar, Range<usize>)> {
        let (mut field, mut index) = (0, 0);
        std::iter::from_fn(move || {
            let Field { scalar, offset, size, count } = *self.fields.get(field)?;
            let start = offset + index * size;
            (field, index) = if index + 1 == count { (field + 1, 0) } else { (field, index + 1) };
            Some((scalar, start..start + size))
        })
    }

    fn push(&mut self, scalar: Scalar, count: usize) -> Option<()> {
        let offset = self.size.next_multiple_of(if self.native { scalar.alignment() } else { 1 });
        self.size = count.checked_mul(scalar.size.into())?.checked_add(offset)?;
        let (size, count) = match scalar.kind {
            Kind::Bytes | Kind::Pascal => (count, 1),
            Kind::Padding => (count, 0),
            _ => (scalar.size.into(), count),
        };
        self.values += count;
        self.fields.extend((count > 0).then_some(Field { scalar, offset, size, count }));
        (self.size.max(self.values) <= isize::MAX as usize).then_some(())
    }
}
