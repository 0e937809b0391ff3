//! A code object in the form that runs, made on its first call.

mod marking;

use crate::instruction::{Input, Instruction, Kind, Packer};
use crate::tier::{Entry, FIRST_COUNTDOWN};
use crate::tracing;
use std::any::Any;
use std::cell::{Cell, OnceCell, RefCell};
use std::ptr::NonNull;
use taipan_bytecode::CodeFlags;
use taipan_core::frame::Frame;
use taipan_core::prelude::*;
use taipan_core::{Code, code};
use taipan_regcode::{Invalid, Landmark, Op, Program, Source};

/// What a call reads comes first, to share a cache line.
#[repr(C)]
pub struct Executable {
    /// The number of positional arguments that fills every parameter, or `usize::MAX` if none does.
    pub(crate) simple_arity: usize,
    /// For a generator whose frame needs only its cells before it is suspended: that number, which `simple_arity`
    /// then is not, and the index of its `MakeGenerator`.
    pub(crate) generator_start: (usize, u32),
    /// The program's registers, and one more that is always empty.
    pub register_count: u32,
    pub countdown: Cell<u32>,
    pub compiled: Cell<Option<Entry>>,
    /// A bit for each parameter that the code rebinds or deletes, so that compiled code must own its argument.
    pub taken_parameters: Cell<u64>,
    instructions: Box<[Instruction]>,
    /// Compiled code that continues a frame, by the index of the instruction that it starts at.
    frame_entries: OnceCell<Box<[Cell<Option<Entry>>]>>,
    /// Parallel to the program's operands. Instructions point into it.
    _inputs: Box<[Input]>,
    pub program: Program,
    lines: code::Lines,
    /// The JIT's own state for this code.
    pub tier: OnceCell<Box<dyn Any>>,
    pub(crate) tracing: OnceCell<Box<tracing::CodeState>>,
    marking: OnceCell<Box<marking::Marking>>,
    /// Its place in `ALL`.
    index: Cell<usize>,
}

static ALL: Global<RefCell<Vec<NonNull<Executable>>>> = Global::new(RefCell::new(Vec::new()));

fn source(code: &Code) -> Source<'_> {
    Source {
        bytecode: code.bytecode().as_slice(),
        exception_table: code.exception_table().as_slice(),
        variable_count: code.slot_count,
        parameter_count: code.parameter_count() as u32,
        free_count: code.free_count,
        constant_count: code.consts().len() as u32,
        name_count: code.names().len() as u32,
    }
}

fn program_of(code: &Code) -> Result<Program, Invalid> {
    code.frozen.map_or_else(|| taipan_regcode::lower(&source(code)), |frozen| Ok(frozen.program()))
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
        let mut program = program_of(code).map_err(|invalid| {
            error!(t, SystemError, "cannot run {} at offset {}: {invalid}", code.qualname, invalid.offset)
        })?;
        let yields = program.ops.iter().any(|op| matches!(op, Op::Yield { .. }));
        if yields && !program.ops.contains(&Op::MakeGenerator) {
            raise!(t, SystemError, "cannot run {}: it yields without being a generator", code.qualname);
        }
        // The code of a module or a class is soon dropped.
        if code.flags.contains(CodeFlags::OPTIMIZED) {
            program.ops.shrink_to_fit();
            program.operands.shrink_to_fit();
        }
        let inputs: Box<[_]> =
            program.operands.iter().map(|&it| Input::new(it, code, program.register_count as u16)).collect();
        let packer = Packer { code, program: &program, inputs: &inputs };
        let is_simple = code.kwonly_arg_count == 0 && code.flags.variadic_count() == 0;
        let arity = if is_simple { code.arg_count as usize } else { usize::MAX };
        let prologue =
            program.ops.iter().take_while(|op| matches!(op, Op::CopyClosure { .. } | Op::MakeCell { .. })).count();
        let starts_suspended = program.ops[prologue] == Op::MakeGenerator && code.flags.contains(CodeFlags::OPTIMIZED);
        let executable = Self {
            simple_arity: if starts_suspended { usize::MAX } else { arity },
            generator_start: (if starts_suspended { arity } else { usize::MAX }, prologue as u32),
            frame_entries: OnceCell::new(),
            register_count: program.register_count + 1,
            countdown: Cell::new(FIRST_COUNTDOWN.get()),
            compiled: Cell::new(None),
            taken_parameters: Cell::new(0),
            instructions: (0..program.ops.len()).map(|index| packer.pack(index)).collect(),
            _inputs: inputs,
            program,
            lines: OnceCell::new(),
            tier: OnceCell::new(),
            tracing: OnceCell::new(),
            marking: OnceCell::new(),
            index: Cell::new(ALL.borrow().len()),
        };
        let attached: &dyn Any = &**code.executable.get_or_init(|| Box::new(executable));
        let attached: &Self = attached.downcast_ref().expect("only the interpreter attaches an executable");
        code.entry.set(std::ptr::from_ref(attached).cast());
        ALL.borrow_mut().push(attached.into());
        attached.set_traced(tracing::wants(attached));
        Ok(attached)
    }

    /// `visit` must not lower or free code.
    pub fn for_each(mut visit: impl FnMut(&Self)) {
        // SAFETY: an executable leaves the list when it is dropped.
        ALL.borrow().iter().for_each(|executable| visit(unsafe { executable.as_ref() }));
    }

    /// About how many names the code of a module or a class binds.
    pub(crate) fn binding_count(&self) -> usize {
        self.program.ops.iter().filter(|op| matches!(op, Op::StoreName { .. })).count()
    }

    pub(crate) fn landmarks(&self, code: &Code) -> Vec<Landmark> {
        taipan_regcode::landmarks(&source(code))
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
        self.form(index).set(if observed { Kind::Observed } else { Kind::initial(self.program.ops[index as usize]) });
    }

    /// The entry gets the frame's registers. It returns the `pc` to go on at with its low bit set, or fails at the frame's.
    pub fn set_frame_entry(&self, index: u32, entry: Option<Entry>) {
        self.frame_entries.get_or_init(|| self.instructions.iter().map(|_| Cell::new(None)).collect())[index as usize]
            .set(entry);
        // A resumption finds its entry in the instruction that it had stopped at.
        for (stop, op) in self.instructions.iter().zip(&self.program.ops) {
            let target = std::ptr::from_ref(stop).wrapping_byte_offset(stop.extra.get() as i32 as isize);
            if matches!(op, Op::Yield { .. } | Op::MakeGenerator) && target.cast() == self.pc_at(index) {
                stop.cache.set(entry.map_or(0, |entry| entry as usize as u64));
            }
        }
    }

    /// Whether a call with this many arguments only makes a generator, as `generator::start_with` does.
    pub fn starts_suspended(&self, count: usize) -> bool {
        self.generator_start.0 == count
    }

    #[inline(always)]
    pub(crate) fn frame_entry(&self, pc: *const ()) -> Option<Entry> {
        self.frame_entries.get()?.get(self.index_of(pc) as usize)?.get()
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
        let mut all = ALL.borrow_mut();
        all.swap_remove(self.index.get());
        // SAFETY: the list holds live executables.
        all.get(self.index.get()).inspect(|moved| unsafe { moved.as_ref() }.index.set(self.index.get()));
    }
}

impl code::Executable for Executable {
    fn bytecode_offset(&self, pc: *const ()) -> usize {
        self.program.offsets[self.index_of(pc) as usize] as usize
    }

    fn lines(&self) -> &code::Lines {
        &self.lines
    }
}
