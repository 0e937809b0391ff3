//! The operations that a class implements natively. They take tagged values, unlike the slots that C sees.

use crate::native::NativeFn;
use crate::{Buffer, PyResult, Str, Thread, Value};
use std::cell::Cell;

/// In the order of CPython's `Py_LT` to `Py_GE`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Comparison {
    Lt,
    Le,
    Eq,
    Ne,
    Gt,
    Ge,
}

impl Comparison {
    pub const ALL: [Self; 6] = [Self::Lt, Self::Le, Self::Eq, Self::Ne, Self::Gt, Self::Ge];

    #[inline]
    pub fn holds<T: PartialOrd + ?Sized>(self, a: &T, b: &T) -> bool {
        match self {
            Self::Lt => a < b,
            Self::Le => a <= b,
            Self::Eq => a == b,
            Self::Ne => a != b,
            Self::Gt => a > b,
            Self::Ge => a >= b,
        }
    }

    #[inline]
    pub fn is_equality(self) -> bool {
        matches!(self, Self::Eq | Self::Ne)
    }

    /// The comparison with its operands exchanged.
    #[inline]
    pub fn reflected(self) -> Self {
        [Self::Gt, Self::Ge, Self::Eq, Self::Ne, Self::Lt, Self::Le][self as usize]
    }

    pub fn symbol(self) -> &'static str {
        ["<", "<=", "==", "!=", ">", ">="][self as usize]
    }
}

/// How far a generator, or anything that can be sent to, got.
pub enum Resumed {
    Yielded(Value),
    Returned(Value),
}

pub type UnaryFn = fn(&Thread, &Value) -> PyResult;
pub type BinaryFn = fn(&Thread, &Value, &Value) -> PyResult;
pub type TernaryFn = fn(&Thread, &Value, &Value, &Value) -> PyResult;
pub type CompareFn = fn(&Thread, &Value, &Value, Comparison) -> PyResult;
pub type GetAttributeFn = fn(&Thread, &Value, &Str) -> PyResult;
pub type SetAttributeFn = fn(&Thread, &Value, &Str, Option<&Value>) -> PyResult<()>;
pub type DescriptorGetFn = fn(&Thread, &Value, instance: Option<&Value>, owner: Option<&Value>) -> PyResult;
/// `None` deletes.
pub type AssignFn = fn(&Thread, &Value, &Value, Option<&Value>) -> PyResult<()>;
/// `None` is the end, with no exception pending.
pub type NextFn = fn(&Thread, &Value) -> PyResult<Option<Value>>;
pub type RepeatFn = fn(&Thread, &Value, isize) -> PyResult;

macro_rules! slots {
    ($($(#[$doc:meta])* $($name:ident)+: $ty:ty,)*) => {
        #[derive(Default)]
        #[repr(C)]
        pub struct Slots {
            $($(pub $name: Cell<Option<$ty>>,)+)*
        }

        /// One entry for `Slots`, as `#[slot]` declares it.
        #[allow(non_camel_case_types)]
        #[derive(Clone, Copy)]
        pub enum Slot {
            $($($name($ty),)+)*
        }

        impl Slots {
            pub fn install(&self, slot: Slot) {
                match slot {
                    $($(Slot::$name(function) => self.$name.set(Some(function)),)+)*
                }
            }
        }
    };
}

slots! {
    finalize: fn(&Thread, &Value) -> PyResult<()>,
    /// The receiver of `new` and `construct` is the class. `construct` does the work of both `new` and `init`, for the
    /// class itself only: subclasses do not inherit it.
    new init construct call: NativeFn,
    get_attribute: GetAttributeFn,
    set_attribute: SetAttributeFn,
    descriptor_get: DescriptorGetFn,
    descriptor_set: AssignFn,
    /// Never -1.
    hash: fn(&Thread, &Value) -> PyResult<i64>,
    compare: CompareFn,
    truth: fn(&Thread, &Value) -> PyResult<bool>,
    repr str iter awaitable async_iter async_next: UnaryFn,
    next: NextFn,
    send: fn(&Thread, &Value, &Value) -> PyResult<Resumed>,
    length: fn(&Thread, &Value) -> PyResult<usize>,
    get_item concat inplace_concat: BinaryFn,
    set_item: AssignFn,
    contains: fn(&Thread, &Value, &Value) -> PyResult<bool>,
    repeat inplace_repeat: RepeatFn,
    negative positive absolute invert to_int to_float index: UnaryFn,
    /// Either operand may be the instance, and `NotImplemented` declines.
    add subtract multiply matrix_multiply true_divide floor_divide remainder divmod lshift rshift and or xor: BinaryFn,
    inplace_add inplace_subtract inplace_multiply inplace_matrix_multiply inplace_true_divide: BinaryFn,
    inplace_floor_divide inplace_remainder inplace_lshift inplace_rshift inplace_and inplace_or inplace_xor: BinaryFn,
    power inplace_power: TernaryFn,
    /// Takes the `PyBUF_*` flags of the request.
    get_buffer: fn(&Thread, &Value, i32) -> PyResult<Buffer>,
}
