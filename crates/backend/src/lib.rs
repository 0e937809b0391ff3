//! Turns optimised IR into machine code. Cranelift selects instructions and allocates registers, and no more.
//!
//! Compiled code is `extern "C" fn(thread, function_or_frame, arguments) -> word`. It keeps an [`Activation`] on the
//! native stack, and leaves for the interpreter by tail-calling [`Runtime::leave`] with the number of an exit.

mod arithmetic;
mod calls;
mod exits;
mod lower;
mod memory;
mod objects;

use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::isa::OwnedTargetIsa;
use cranelift_codegen::settings::{self, Configurable};
use cranelift_codegen::{CodegenError, Context};
use taipan_ir::Function;

pub use exits::{Activation, ExitPoint, Exits, Home, HomeId};
pub use memory::ExecutableMemory;

/// The addresses that compiled code needs.
#[derive(Clone, Copy, Debug, Default)]
pub struct Runtime {
    /// Identifies this code to the runtime. The `u32` there is not zero when a `Check` must call `attend`.
    pub unit: u64,
    /// The bits there for which `attend` would certainly say to exit.
    pub urgent: u32,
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
    pub code: ExecutableMemory,
    pub exits: Exits,
}

#[derive(Debug)]
pub enum Error {
    Codegen(CodegenError),
    /// The processor lacks an instruction, and Cranelift would call a library in its place.
    NeedsLibrary,
    Memory(std::io::Error),
}

/// A compiler for this machine. It reuses its buffers from one function to the next.
pub struct Backend {
    isa: OwnedTargetIsa,
    context: Context,
}

impl Default for Backend {
    fn default() -> Self {
        let mut flags = settings::builder();
        let verify = if cfg!(debug_assertions) { "true" } else { "false" };
        for (name, value) in [("opt_level", "none"), ("enable_verifier", verify), ("unwind_info", "false")] {
            flags.set(name, value).expect("Cranelift has this setting");
        }
        let host = cranelift_native::builder().expect("Cranelift supports this processor");
        Self { isa: host.finish(settings::Flags::new(flags)).expect("the settings agree"), context: Context::new() }
    }
}

impl Backend {
    /// `function` must have been through `taipan_ir::passes::optimise`.
    pub fn compile(&mut self, function: Function, runtime: &Runtime) -> Result<Compiled, Error> {
        self.context.clear();
        let exits = lower::lower(function, runtime, &mut self.context.func, self.isa.default_call_conv());
        let compiled = self
            .context
            .compile(&*self.isa, &mut ControlPlane::default())
            .map_err(|error| Error::Codegen(error.inner))?;
        if !compiled.buffer.relocs().is_empty() {
            return Err(Error::NeedsLibrary);
        }
        Ok(Compiled { code: ExecutableMemory::new(compiled.code_buffer()).map_err(Error::Memory)?, exits })
    }
}
