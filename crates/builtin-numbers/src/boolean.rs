//! The class `bool`.

use crate::int::arithmetic;
use taipan_core::Bool;
use taipan_core::prelude::*;

#[slot(Bool, construct)]
#[slot(Bool, new, "bool(object=False, /)")]
fn new(t: &Thread, _class: &Type, args: Args) -> PyResult {
    args.between(t, "bool", 0, 1)?.first().map_or(Ok(false), |value| ops::truth(t, value)).map(Value::from)
}

#[slot(Bool, repr)]
fn repr(this: &Value) -> Value {
    if this.is_true() { intern!("True") } else { intern!("False") }.to_value()
}

#[slot(Bool, invert)]
fn invert(t: &Thread, this: &Value) -> PyResult {
    let message = "Bitwise inversion '~' on bool is deprecated and will be removed in Python 3.16. This returns the \
        bitwise inversion of the underlying int object and is usually not what you expect from negating a bool. Use \
        the 'not' operator for boolean negation or ~int(x) if you really want the bitwise inversion of the \
        underlying int.";
    exception::warn(t, exception::DeprecationWarning::static_type(), message, 1)?;
    arithmetic::invert(t, this)
}

macro_rules! logical {
    ($($name:ident $operator:tt;)*) => {$(
        #[slot(Bool, $name)]
        fn $name(t: &Thread, a: &Value, b: &Value) -> PyResult {
            match a.as_bool().zip(b.as_bool()) {
                Some((a, b)) => Ok((a $operator b).into()),
                None => arithmetic::$name(t, a, b),
            }
        }
    )*};
}

logical! {
    and &;
    or |;
    xor ^;
}
