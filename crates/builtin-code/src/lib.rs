//! What Python sees of functions, bound methods, cells and code objects.

#![forbid(unsafe_code)]

mod cell;
mod code;
mod function;
mod method;

/// Declares read-only attributes, each as an expression of the receiver.
macro_rules! attributes {
    ($class:ident, |$this:ident| { $($name:literal => $value:expr,)* }) => {$(
        const _: () = {
            #[getter($class, $name)]
            fn get($this: &$class) -> Value {
                Value::from($value)
            }
        };
    )*};
}
use attributes;

/// Combines two hashes, avoiding the -1 that stands for failure.
fn mix(hash: i64, part: i64) -> i64 {
    match (hash ^ part).wrapping_mul(1_000_003) {
        -1 => -2,
        hash => hash,
    }
}
