//! Code objects. Their bytecode is CPython's; what runs is a lowering of it, which the interpreter attaches.

use crate::prelude::*;
use std::any::Any;
use std::cell::{Cell, OnceCell};
use std::mem::offset_of;
use taipan_bytecode::{CodeFlags, LocalKind};

/// The form of a code object that runs.
pub trait Executable: Any {
    /// The offset in bytes of the bytecode instruction that a frame's `pc` stands for.
    fn bytecode_offset(&self, pc: *const ()) -> usize;
}

/// A compiled block of Python.
#[class("code", weakref, acyclic)]
pub struct Code {
    header: Header,
    c_size: usize,
    pub consts: Ref<Tuple>,
    /// Exact, interned strings.
    pub names: Ref<Tuple>,
    pub exception_table: Ref<Bytes>,
    #[untraced]
    pub flags: CodeFlags,
    pub arg_count: u32,
    pub posonly_arg_count: u32,
    pub kwonly_arg_count: u32,
    pub stack_size: u32,
    pub first_line: i32,
    /// The length of `local_names`.
    pub slot_count: u32,
    c_frame_size: u32,
    pub plain_local_count: u32,
    pub cell_count: u32,
    pub free_count: u32,
    c_version: u32,
    /// Exact, interned strings: plain locals, then the other cells, then free variables.
    pub local_names: Ref<Tuple>,
    /// One `LocalKind` for each of `local_names`.
    pub local_kinds: Ref<Bytes>,
    pub filename: Field<Ref<Str>>,
    pub name: Ref<Str>,
    pub qualname: Ref<Str>,
    pub position_table: Ref<Bytes>,
    pub bytecode: Ref<Bytes>,
    /// Set on the first call.
    #[untraced]
    pub executable: OnceCell<Box<dyn Executable>>,
    /// What the interpreter needs to start a call; null until `executable` is set.
    pub entry: Cell<*const ()>,
}

const _: () = assert!(offset_of!(Code, flags) == 48 && offset_of!(Code, local_names) == 96);

impl Code {
    pub fn from_plain(_t: &Thread, _code: &taipan_bytecode::Code) -> PyResult<Ref<Self>> {
        todo!()
    }

    /// The line of the instruction at a byte offset.
    pub fn line_at(&self, _offset: usize) -> Option<i32> {
        todo!()
    }

    pub fn local_name(&self, slot: usize) -> &Str {
        self.local_names.as_slice()[slot].downcast().expect("local names are strings")
    }

    pub fn local_kind(&self, slot: usize) -> LocalKind {
        LocalKind::from_bits_retain(self.local_kinds.as_slice()[slot])
    }
}
