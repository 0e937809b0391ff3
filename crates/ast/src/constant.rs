//! The values that a `Constant` node can hold.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Constant<'a> {
    None,
    Ellipsis,
    Bool(bool),
    Int(i64),
    /// An integer outside `i64`. The magnitude is little-endian, without trailing zero bytes.
    BigInt { negative: bool, magnitude: &'a [u8] },
    Float(f64),
    Complex { real: f64, imag: f64 },
    /// UTF-8 in which each surrogate stands alone as its own three bytes, as under `surrogatepass`.
    Str(&'a [u8]),
    Bytes(&'a [u8]),
    /// Never made by the parser, but allowed in trees built by Python code.
    Tuple(&'a [Constant<'a>]),
    /// Never made by the parser, but allowed in trees built by Python code.
    FrozenSet(&'a [Constant<'a>]),
}
