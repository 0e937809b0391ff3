//! Code objects of the modules that are frozen into the executable.
//!
//! Most of their functions never run, and those that do were lowered already. So such an object starts with only what
//! defining a function needs, and each of its tables becomes an object when it is first asked for.

use super::{Code, KEEP_COLUMNS, untracked_if_flat, without_columns};
use crate::Slice;
use crate::prelude::*;
use crate::set::FrozenSet;
use std::cell::OnceCell;
use taipan_bytecode::CodeFlags;
use taipan_regcode::{FrozenCode, FrozenConstant};

macro_rules! tables {
    ($($(#[$doc:meta])* $name:ident: $class:ty = |$this:pat_param, $frozen:ident| $thaw:expr;)*) => {
        impl Code {
            $($(#[$doc])*
            #[inline]
            pub fn $name(&self) -> &Ref<$class> {
                self.$name.get_or_init(|| {
                    let ($this, $frozen) = (self, self.frozen.expect("other code has all its tables"));
                    $thaw
                })
            })*

            /// Makes every table that is missing, here and in nested code, for C reads them without a call.
            pub fn thaw(&self) {
                if self.frozen.is_some() {
                    $(self.$name();)*
                    self.consts().as_slice().iter().filter_map(Value::downcast::<Self>).for_each(Self::thaw);
                }
            }
        }
    };
}

tables! {
    bytecode: Bytes = |_, frozen| Bytes::new(frozen.bytecode);
    consts: Tuple = |this, frozen| untracked_if_flat(this.thaw_constants(frozen.consts));
    /// Exact, interned strings.
    names: Tuple = |_, frozen| names(frozen.names);
    /// Exact, interned strings: plain locals, then the other cells, then free variables.
    local_names: Tuple = |_, frozen| names(frozen.local_names);
    /// One `LocalKind` for each of `local_names`.
    local_kinds: Bytes = |_, frozen| Bytes::new(frozen.local_kinds);
    position_table: Bytes = |_, frozen| Bytes::new(frozen.position_table);
    exception_table: Bytes = |_, frozen| Bytes::new(frozen.exception_table);
}

fn names(names: &[&str]) -> Ref<Tuple> {
    untracked_if_flat(Tuple::from_fn(names.len(), |index| Str::interned(names[index]).into()))
}

impl Code {
    pub fn from_frozen(frozen: &'static FrozenCode, filename: Ref<Str>) -> Ref<Self> {
        let name = Str::interned(frozen.name);
        let qualname = if frozen.qualname == frozen.name { name.clone() } else { Str::interned(frozen.qualname) };
        Self {
            flags: CodeFlags::from_bits_retain(frozen.flags),
            arg_count: frozen.arg_count,
            posonly_arg_count: frozen.posonly_arg_count,
            kwonly_arg_count: frozen.kwonly_arg_count,
            first_line: frozen.first_line,
            position_table: match KEEP_COLUMNS.get() {
                true => OnceCell::new(),
                false => without_columns(frozen.position_table).into(),
            },
            frozen: Some(frozen),
            ..Self::outline(frozen.bytecode, frozen.local_kinds, frozen.stack_size, [filename, name, qualname])
        }
        .allocate()
    }

    /// Makes no object, since the allocator's observer and fault handlers ask for lines.
    pub(super) fn position_bytes(&self) -> &[u8] {
        let table = self.position_table.get().map(|table| table.as_slice());
        table.or(self.frozen.map(|frozen| frozen.position_table)).unwrap_or_default()
    }

    #[inline]
    pub(super) fn first_constant(&self) -> Option<Value> {
        match self.consts.get() {
            Some(constants) => constants.as_slice().first().cloned(),
            None => self.frozen?.consts.first().map(|first| self.thaw_constant(first)),
        }
    }

    fn thaw_constants(&self, constants: &'static [FrozenConstant]) -> Ref<Tuple> {
        Tuple::from_fn(constants.len(), |index| self.thaw_constant(&constants[index]))
    }

    fn thaw_constant(&self, constant: &'static FrozenConstant) -> Value {
        match *constant {
            FrozenConstant::None => Value::none(),
            FrozenConstant::Ellipsis => Value::ellipsis(),
            FrozenConstant::Bool(value) => value.into(),
            FrozenConstant::Int(value) => value.into(),
            FrozenConstant::Float(bits) => f64::from_bits(bits).into(),
            FrozenConstant::Name(name) => Str::interned_latin1(name.as_bytes()).into(),
            FrozenConstant::Str(text) => Str::new(text).into(),
            FrozenConstant::Bytes(bytes) => Bytes::new(bytes).into(),
            FrozenConstant::Tuple(items) => self.thaw_constants(items).into(),
            FrozenConstant::FrozenSet(items) => {
                let set = FrozenSet::from_items(Thread::current(), self.thaw_constants(items).as_slice());
                set.unwrap_or_else(|Raised| crate::heap::out_of_memory()).into()
            }
            FrozenConstant::Slice(parts) => {
                let [start, stop, step] = std::array::from_fn(|index| self.thaw_constant(&parts[index]));
                Slice::new(start, stop, step).into()
            }
            FrozenConstant::Code(code) => Self::from_frozen(code, self.filename.get()).into(),
        }
    }
}
