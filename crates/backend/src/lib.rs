//! Turns optimised IR into machine code.
//!
//! Compiled code is `extern "C" fn(thread, function_or_frame, arguments) -> word`. It keeps an [`Activation`] on the
//! native stack, and leaves for the interpreter by returning what [`Runtime::leave`] gives for the number of an exit.

mod division;
mod exits;
mod lower;
mod machine;
mod memory;
mod portable;
mod x64;

use taipan_ir::{Callee, Function, Value};

pub use exits::{Activation, ExitPoint, Exits, Home, HomeId};
pub use memory::{Assembled, CodeSpace, ExecutableMemory};
pub use portable::also_compile_for;

/// The addresses that compiled code needs.
#[derive(Clone, Copy, Debug, Default)]
pub struct Runtime {
    /// Identifies this code to the runtime. The `u32` there is not zero when a `Check` must call `attend`.
    pub unit: u64,
    /// The bits there for which `attend` would certainly say to exit.
    pub urgent: u8,
    /// A `u32` that is not zero when the running thread must poll.
    pub interrupts: u64,
    /// The current page of each size class.
    pub pages: u64,
    pub true_object: u64,
    pub false_object: u64,
    pub float_type: u64,
    /// How much native stack, above the thread's limit, compiled code leaves to the interpreter.
    pub stack_margin: u32,
    /// `fn(size_class) -> cell`, when the current page is full.
    pub allocate: u64,
    /// `fn(object, unit)`, for an object whose count has reached zero. It runs no Python.
    pub destroy: u64,
    /// `fn(i64) -> object`
    pub box_int: u64,
    /// `fn(f64) -> object`
    pub box_float: u64,
    /// `fn(activation, unit) -> word`, not zero if the code must exit.
    pub attend: u64,
    /// `fn(result, unit) -> result`, for what needs attention once the activation is gone.
    pub finish: u64,
    /// `fn(activation, unit, exit) -> result`
    pub leave: u64,
}

pub struct Compiled {
    pub code: Assembled,
    pub exits: Exits,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Backend {
    /// For x86-64 only. It takes a small part of the other's time and memory.
    Direct,
    Cranelift,
}

impl Backend {
    pub const BEST: Self = if cfg!(target_arch = "x86_64") { Self::Direct } else { Self::Cranelift };

    /// `function` must have been through `taipan_ir::passes::optimise`.
    pub fn compile(self, function: &Function, runtime: &Runtime) -> Result<Compiled, String> {
        portable::rehearse(function, runtime)?;
        match self {
            Self::Direct => Ok(x64::compile(function, runtime)),
            Self::Cranelift => portable::compile(function, runtime),
        }
    }
}

/// Of a call's operands, those that are passed one by one and those that are passed as an array.
fn split_operands<'a>(callee: &Callee, args: &'a [Value]) -> (&'a [Value], &'a [Value]) {
    let passed = &args[1..=callee.foreign.map_or(args.len() - 1, |foreign| foreign.params.len())];
    passed.split_at(callee.array_from.map_or(passed.len(), usize::from))
}
