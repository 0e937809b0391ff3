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
    ($($(#[$doc:meta])* $kind:ident { $($name:ident)+ }: $ty:ty,)*) => {
        #[derive(Clone, Default)]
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

        /// The position of a slot in `Slots`.
        #[allow(non_camel_case_types)]
        #[derive(Clone, Copy, PartialEq, PartialOrd)]
        pub enum SlotId {
            $($($name,)+)*
        }

        /// A slot's function, told apart by its signature alone.
        #[derive(Clone, Copy)]
        pub enum SlotFunction {
            $($(#[$doc])* $kind($ty),)*
        }

        impl Slot {
            pub const fn id(self) -> SlotId {
                match self {
                    $($(Slot::$name(_) => SlotId::$name,)+)*
                }
            }
        }

        impl Slots {
            pub fn install(&self, slot: Slot) {
                match slot {
                    $($(Slot::$name(function) => self.$name.set(Some(function)),)+)*
                }
            }

            pub fn function(&self, id: SlotId) -> Option<SlotFunction> {
                match id {
                    $($(SlotId::$name => self.$name.get().map(SlotFunction::$kind),)+)*
                }
            }
        }
    };
}

slots! {
    Finalize { finalize }: fn(&Thread, &Value) -> PyResult<()>,
    /// The receiver of `new` and `construct` is the class. `construct` does the work of both `new` and `init`, for the
    /// class itself only: subclasses do not inherit it.
    Call { new init construct call }: NativeFn,
    GetAttribute { get_attribute }: GetAttributeFn,
    SetAttribute { set_attribute }: SetAttributeFn,
    DescriptorGet { descriptor_get }: DescriptorGetFn,
    Assign { descriptor_set set_item }: AssignFn,
    /// Never -1.
    Hash { hash }: fn(&Thread, &Value) -> PyResult<i64>,
    Compare { compare }: CompareFn,
    Truth { truth }: fn(&Thread, &Value) -> PyResult<bool>,
    Unary { repr str iter awaitable async_iter async_next negative positive absolute invert to_int to_float index }: UnaryFn,
    Next { next }: NextFn,
    Send { send }: fn(&Thread, &Value, &Value) -> PyResult<Resumed>,
    Length { length }: fn(&Thread, &Value) -> PyResult<usize>,
    Contains { contains }: fn(&Thread, &Value, &Value) -> PyResult<bool>,
    Repeat { repeat inplace_repeat }: RepeatFn,
    /// From `add` to `xor`, either operand may be the instance. `NotImplemented` declines.
    Binary {
        get_item concat inplace_concat
        add subtract multiply matrix_multiply true_divide floor_divide remainder divmod lshift rshift and or xor
        inplace_add inplace_subtract inplace_multiply inplace_matrix_multiply inplace_true_divide
        inplace_floor_divide inplace_remainder inplace_lshift inplace_rshift inplace_and inplace_or inplace_xor
    }: BinaryFn,
    Ternary { power inplace_power }: TernaryFn,
    /// Takes the `PyBUF_*` flags of the request.
    GetBuffer { get_buffer }: fn(&Thread, &Value, i32) -> PyResult<Buffer>,
}

const SLOT_COUNT: usize = size_of::<Slots>() / size_of::<usize>();

impl Slots {
    /// Writing a word is sound only with null, or with the same word of other `Slots`.
    #[inline(always)]
    fn words(&self) -> &[Cell<*const ()>; SLOT_COUNT] {
        // SAFETY: the struct is `repr(C)`, and each field is a cell of a nullable pointer.
        unsafe { &*std::ptr::from_ref(self).cast() }
    }

    #[inline(always)]
    pub fn has(&self, id: SlotId) -> bool {
        !self.words()[id as usize].get().is_null()
    }

    /// Whether both have the same function in a slot, or neither has one.
    #[inline(always)]
    pub fn agree(&self, other: &Self, id: SlotId) -> bool {
        self.words()[id as usize] == other.words()[id as usize]
    }

    pub fn clear(&self, id: SlotId) {
        self.words()[id as usize].set(std::ptr::null());
    }

    pub fn copy_from(&self, other: &Self, id: SlotId) {
        self.words()[id as usize].set(other.words()[id as usize].get());
    }

    /// Fills the empty slots from a base's.
    pub fn inherit(&self, base: &Self) {
        let construct = self.construct.get();
        let empty = self.words().iter().zip(base.words()).filter(|(own, _)| own.get().is_null());
        empty.for_each(|(own, inherited)| own.set(inherited.get()));
        self.construct.set(construct);
    }

    #[inline(always)]
    pub fn binary(&self, id: SlotId) -> Option<BinaryFn> {
        assert!(SlotId::get_item <= id && id <= SlotId::inplace_xor);
        // SAFETY: the slots in that range have this type.
        unsafe { std::mem::transmute::<*const (), Option<BinaryFn>>(self.words()[id as usize].get()) }
    }
}
