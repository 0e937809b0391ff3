//! `_operator`: Python's operators as functions.

mod getters;

use taipan_core::ops::BinaryOp;
use taipan_core::prelude::*;

native_module!(OPERATOR, "_operator", "Python's operators, as functions.");

macro_rules! operators {
    ($apply:ident: $($(#[$doc:meta])* $signature:literal => $op:expr,)*) => {$(
        const _: () = {
            $(#[$doc])*
            #[function(OPERATOR, $signature)]
            fn operator(t: &Thread, a: &Value, b: &Value) -> PyResult {
                $apply(t, a, b, $op)
            }
        };
    )*};
}

fn binary(t: &Thread, a: &Value, b: &Value, op: BinaryOp) -> PyResult {
    ops::binary(t, op, a, b)
}

operators! { binary:
    #[doc = "a + b"] "add(a, b, /)" => BinaryOp::Add,
    #[doc = "a - b"] "sub(a, b, /)" => BinaryOp::Subtract,
    #[doc = "a * b"] "mul(a, b, /)" => BinaryOp::Multiply,
    #[doc = "a @ b"] "matmul(a, b, /)" => BinaryOp::MatrixMultiply,
    #[doc = "a / b"] "truediv(a, b, /)" => BinaryOp::TrueDivide,
    #[doc = "a // b"] "floordiv(a, b, /)" => BinaryOp::FloorDivide,
    #[doc = "a % b"] "mod(a, b, /)" => BinaryOp::Remainder,
    #[doc = "a ** b"] "pow(a, b, /)" => BinaryOp::Power,
    #[doc = "a << b"] "lshift(a, b, /)" => BinaryOp::Lshift,
    #[doc = "a >> b"] "rshift(a, b, /)" => BinaryOp::Rshift,
    #[doc = "a & b"] "and_(a, b, /)" => BinaryOp::And,
    #[doc = "a | b"] "or_(a, b, /)" => BinaryOp::Or,
    #[doc = "a ^ b"] "xor(a, b, /)" => BinaryOp::Xor,
    #[doc = "a[b]"] "getitem(a, b, /)" => BinaryOp::Subscr,
    #[doc = "a += b"] "iadd(a, b, /)" => BinaryOp::Add.inplace(),
    #[doc = "a -= b"] "isub(a, b, /)" => BinaryOp::Subtract.inplace(),
    #[doc = "a *= b"] "imul(a, b, /)" => BinaryOp::Multiply.inplace(),
    #[doc = "a @= b"] "imatmul(a, b, /)" => BinaryOp::MatrixMultiply.inplace(),
    #[doc = "a /= b"] "itruediv(a, b, /)" => BinaryOp::TrueDivide.inplace(),
    #[doc = "a //= b"] "ifloordiv(a, b, /)" => BinaryOp::FloorDivide.inplace(),
    #[doc = "a %= b"] "imod(a, b, /)" => BinaryOp::Remainder.inplace(),
    #[doc = "a **= b"] "ipow(a, b, /)" => BinaryOp::Power.inplace(),
    #[doc = "a <<= b"] "ilshift(a, b, /)" => BinaryOp::Lshift.inplace(),
    #[doc = "a >>= b"] "irshift(a, b, /)" => BinaryOp::Rshift.inplace(),
    #[doc = "a &= b"] "iand(a, b, /)" => BinaryOp::And.inplace(),
    #[doc = "a |= b"] "ior(a, b, /)" => BinaryOp::Or.inplace(),
    #[doc = "a ^= b"] "ixor(a, b, /)" => BinaryOp::Xor.inplace(),
}

fn compare(t: &Thread, a: &Value, b: &Value, op: Comparison) -> PyResult {
    ops::compare(t, a, b, op)
}

operators! { compare:
    #[doc = "a < b"] "lt(a, b, /)" => Comparison::Lt,
    #[doc = "a <= b"] "le(a, b, /)" => Comparison::Le,
    #[doc = "a == b"] "eq(a, b, /)" => Comparison::Eq,
    #[doc = "a != b"] "ne(a, b, /)" => Comparison::Ne,
    #[doc = "a > b"] "gt(a, b, /)" => Comparison::Gt,
    #[doc = "a >= b"] "ge(a, b, /)" => Comparison::Ge,
}

fn concatenate(t: &Thread, a: &Value, b: &Value, op: BinaryOp) -> PyResult {
    let slots = a.class().slots();
    let concat = slots.inplace_concat.get().filter(|_| op.is_inplace()).or(slots.concat.get());
    match concat {
        Some(concat) => concat(t, a, b),
        None if ops::is_sequence(a) && ops::is_sequence(b) => ops::binary(t, op, a, b),
        None => raise!(t, TypeError, "'{}' object can't be concatenated", a.type_name()),
    }
}

operators! { concatenate:
    #[doc = "a + b, for sequences"] "concat(a, b, /)" => BinaryOp::Add,
    #[doc = "a += b, for sequences"] "iconcat(a, b, /)" => BinaryOp::Add.inplace(),
}

/// -a
#[function(OPERATOR, "neg(a, /)")]
fn negative(t: &Thread, a: &Value) -> PyResult {
    ops::negative(t, a)
}

/// +a
#[function(OPERATOR, "pos(a, /)")]
fn positive(t: &Thread, a: &Value) -> PyResult {
    ops::positive(t, a)
}

/// abs(a)
#[function(OPERATOR, "abs(a, /)")]
fn absolute(t: &Thread, a: &Value) -> PyResult {
    ops::absolute(t, a)
}

/// ~a
#[function(OPERATOR, "inv(a, /)")]
#[function(OPERATOR, "invert(a, /)")]
fn invert(t: &Thread, a: &Value) -> PyResult {
    ops::invert(t, a)
}

/// The int that a stands for as an index.
#[function(OPERATOR, "index(a, /)")]
fn index(t: &Thread, a: &Value) -> PyResult {
    number::index(t, a)
}

/// bool(a)
#[function(OPERATOR, "truth(a, /)")]
fn truth(a: bool) -> bool {
    a
}

/// not a
#[function(OPERATOR, "not_(a, /)")]
fn not(a: bool) -> bool {
    !a
}

/// a is b
#[function(OPERATOR, "is_(a, b, /)")]
fn is(a: &Value, b: &Value) -> bool {
    a.is_identical(b)
}

/// a is not b
#[function(OPERATOR, "is_not(a, b, /)")]
fn is_not(a: &Value, b: &Value) -> bool {
    !a.is_identical(b)
}

/// a is None
#[function(OPERATOR, "is_none(a, /)")]
fn is_none(a: &Value) -> bool {
    a.is_none()
}

/// a is not None
#[function(OPERATOR, "is_not_none(a, /)")]
fn is_not_none(a: &Value) -> bool {
    !a.is_none()
}

/// b in a
#[function(OPERATOR, "contains(a, b, /)")]
fn contains(t: &Thread, a: &Value, b: &Value) -> PyResult<bool> {
    ops::contains(t, a, b)
}

#[doc = "a[b] = c"]
#[function(OPERATOR, "setitem(a, b, c, /)")]
fn set_item(t: &Thread, a: &Value, b: &Value, c: &Value) -> PyResult<()> {
    ops::set_item(t, a, b, c)
}

#[doc = "del a[b]"]
#[function(OPERATOR, "delitem(a, b, /)")]
fn delete_item(t: &Thread, a: &Value, b: &Value) -> PyResult<()> {
    ops::delete_item(t, a, b)
}

/// obj(*args, **kwargs)
#[function(OPERATOR, "call(obj, /, *args, **kwargs)")]
fn call(t: &Thread, args: Args) -> PyResult {
    let Some((callable, args)) = args.split_first() else {
        raise!(t, TypeError, "call expected at least 1 argument, got 0")
    };
    t.check_stack(" while calling a Python object")?;
    ops::call(t, callable, args)
}

fn searchable(t: &Thread, iterable: &Value) -> PyResult {
    let items = t.catch::<exception::TypeError, _>(ops::iter(t, iterable))?;
    items.ok_or_else(|| error!(t, TypeError, "argument of type '{}' is not iterable", iterable.type_name()))
}

/// How many items of a are b or equal it.
#[function(OPERATOR, "countOf(a, b, /)")]
fn count_of(t: &Thread, a: &Value, b: &Value) -> PyResult<usize> {
    let mut count = 0;
    ops::for_each(t, &searchable(t, a)?, |item| {
        ops::same_or_equal(t, &item, b).map(|equal| count += usize::from(equal))
    })?;
    Ok(count)
}

/// The position of the first item of a that is b or equals it.
#[function(OPERATOR, "indexOf(a, b, /)")]
fn index_of(t: &Thread, a: &Value, b: &Value) -> PyResult<usize> {
    let (items, mut index) = (searchable(t, a)?, 0);
    while let Some(item) = ops::next(t, &items)? {
        if ops::same_or_equal(t, &item, b)? {
            return Ok(index);
        }
        index += 1;
    }
    raise!(t, ValueError, "sequence.index(x): x not in sequence")
}

/// The length of obj, or else its own estimate of that, or else default.
#[function(OPERATOR, "length_hint(obj, default=0, /)")]
fn length_hint(t: &Thread, object: &Value, default: isize) -> PyResult<isize> {
    Ok(ops::length_hint(t, object, default as usize)? as isize)
}

/// Whether two ASCII strings or two buffers are equal, in a time that does not depend on their contents.
#[function(OPERATOR, "_compare_digest(a, b, /)")]
pub fn compare_digest(t: &Thread, a: &Value, b: &Value) -> PyResult<bool> {
    if let (Some(a), Some(b)) = (a.downcast::<Str>(), b.downcast::<Str>()) {
        let Some((a, b)) = a.as_ascii().zip(b.as_ascii()) else {
            raise!(t, TypeError, "comparing strings with non-ASCII characters is not supported");
        };
        return Ok(equal_in_constant_time(a.as_bytes(), b.as_bytes()));
    }
    if !Buffer::is_supported_by(a) && !Buffer::is_supported_by(b) {
        raise!(
            t,
            TypeError,
            "unsupported operand types(s) or combination of types: '{}' and '{}'",
            a.type_name(),
            b.type_name()
        );
    }
    Ok(equal_in_constant_time(Buffer::readable(t, a)?.as_slice(), Buffer::readable(t, b)?.as_slice()))
}

/// Takes a time that depends only on the length of `b`.
fn equal_in_constant_time(a: &[u8], b: &[u8]) -> bool {
    let same_length = a.len() == b.len();
    let (a, b) = (std::hint::black_box(if same_length { a } else { b }).as_chunks(), b.as_chunks());
    let words = a.0.iter().zip(b.0).map(|(&a, &b)| u64::from_ne_bytes(a) ^ u64::from_ne_bytes(b));
    let differences = words.chain(a.1.iter().zip(b.1).map(|(a, b)| u64::from(a ^ b)));
    differences.fold(u64::from(!same_length), |all, difference| std::hint::black_box(all | difference)) == 0
}
