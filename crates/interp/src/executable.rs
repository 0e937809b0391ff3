//! A code object in the form that runs, made on its first call.

use crate::instruction::{Input, Instruction, Kind, Packer};
use crate::tier::{Entry, FIRST_COUNTDOWN};
use std::any::Any;
use std::cell::{Cell, OnceCell};
use taipan_bytecode::CodeFlags;
use taipan_core::frame::Frame;
use taipan_core::prelude::*;
use taipan_core::{Code, code};
use taipan_regcode::{Op, Program, Source};

pub struct Executable {
    /// The number of positional arguments that fills every parameter, or `usize::MAX` if none does.
    pub(crate) simple_arity: usize,
    /// The program's registers, and one more that is always empty.
    pub register_count: u32,
    pub countdown: Cell<u32>,
    pub compiled: Cell<Option<Entry>>,
    pub(crate) has_shared_plans: Cell<bool>,
    instructions: Box<[Instruction]>,
    /// Parallel to the program's operands. Instructions point into it.
    _inputs: Box<[Input]>,
    pub program: Program,
    /// The JIT's own state for this code.
    pub tier: OnceCell<Box<dyn Any>>,
}

impl Executable {
    #[inline(always)]
    pub fn of<'a>(t: &Thread, code: &'a Code) -> PyResult<&'a Self> {
        Self::if_lowered(code).map_or_else(|| Self::lower(t, code), Ok)
    }

    #[inline(always)]
    pub fn if_lowered(code: &Code) -> Option<&Self> {
        // SAFETY: `lower` points `entry` at the executable that the code owns.
        unsafe { code.entry.get().cast::<Self>().as_ref() }
    }

    #[inline(always)]
    pub fn running_in(frame: &Frame) -> &Self {
        // SAFETY: a frame is made from its code's executable.
        unsafe { Self::if_lowered(&frame.code).unwrap_unchecked() }
    }

    #[cold]
    fn lower<'a>(t: &Thread, code: &'a Code) -> PyResult<&'a Self> {
        let source = Source {
            bytecode: code.bytecode.as_slice(),
            exception_table: code.exception_table.as_slice(),
            variable_count: code.slot_count,
            constant_count: code.consts.len() as u32,
            name_count: code.names.len() as u32,
        };
        let mut program = taipan_regcode::lower(&source).map_err(|invalid| {
            error!(t, SystemError, "cannot run {} at offset {}: {}", code.qualname, invalid.offset, invalid.reason)
        })?;
        let yields = program.ops.iter().any(|op| matches!(op, Op::Yield { .. }));
        if yields && !program.ops.contains(&Op::MakeGenerator) {
            raise!(t, SystemError, "cannot run {}: it yields without being a generator", code.qualname);
        }
        program.ops.shrink_to_fit();
        program.operands.shrink_to_fit();
        let inputs: Box<[_]> = program.operands.iter().map(|&it| Input::new(it, code, program.register_count as u16)).collect();
        let packer = Packer { code, program: &program, inputs: &inputs };
        let is_simple = code.kwonly_arg_count == 0 && !code.flags.intersects(CodeFlags::VARARGS | CodeFlags::VARKEYWORDS);
        let executable = Self {
            simple_arity: if is_simple { code.arg_count as usize } else { usize::MAX },
            register_count: program.register_count + 1,
            countdown: Cell::new(FIRST_COUNTDOWN.get()),
            compiled: Cell::new(None),
            has_shared_plans: Cell::new(false),
            instructions: (0..program.ops.len()).map(|index| packer.pack(index)).collect(),
            _inputs: inputs,
            program,
            tier: OnceCell::new(),
        };
        let attached: &dyn Any = &**code.executable.get_or_init(|| Box::new(executable));
        let attached: &Self = attached.downcast_ref().expect("only the interpreter attaches an executable");
        code.entry.set(std::ptr::from_ref(attached).cast());
        Ok(attached)
    }

    /// What a frame's `pc` is at the instruction with that index.
    #[inline(always)]
    pub fn pc_at(&self, index: u32) -> *const () {
        self.instructions.as_ptr().wrapping_add(index as usize).cast()
    }

    #[inline(always)]
    pub fn index_of(&self, pc: *const ()) -> u32 {
        ((pc.addr() - self.instructions.as_ptr().addr()) / size_of::<Instruction>()) as u32
    }

    #[inline(always)]
    pub fn op_at(&self, pc: *const ()) -> Op {
        self.program.ops[self.index_of(pc) as usize]
    }

    /// Starts or stops showing an instruction to `tier::OBSERVE`.
    pub fn observe(&self, index: u32, observed: bool) {
        let kind = if observed { Kind::Observed } else { Kind::initial(self.program.ops[index as usize]) };
        self.instructions[index as usize].kind.set(kind);
    }

    /// Counts one call, back edge or resumption, and says whether that ended the countdown.
    #[inline(always)]
    pub(crate) fn turns_hot(&self) -> bool {
        self.countdown.set(self.countdown.get().wrapping_sub(1));
        self.countdown.get() == 0
    }
}

impl Drop for Executable {
    fn drop(&mut self) {
        if self.has_shared_plans.get() {
            crate::cache::forget_plans(&self.instructions);
        }
    }
}

impl code::Executable for Executable {
    fn bytecode_offset(&self, pc: *const ()) -> usize {
        self.program.offsets[self.index_of(pc) as usize] as usize
    }
}
