//! The back end for any processor that Cranelift supports. It selects instructions and allocates registers, and no more.

mod arithmetic;
mod calls;
mod foreign;
mod homes;
mod lower;
mod places;

use std::sync::{LazyLock, Mutex};

use cranelift_codegen::Context;
use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::isa::{self, OwnedTargetIsa};
use cranelift_codegen::settings::{self, Configurable};
use taipan_ir::Function;

use crate::{Assembled, Compiled, Runtime};

static HOST: LazyLock<Result<OwnedTargetIsa, String>> = LazyLock::new(|| configure(cranelift_native::builder()?));
/// A processor to compile for as well, to show that the IR suits it, and how many functions have been.
static REHEARSAL: Mutex<Option<(OwnedTargetIsa, usize)>> = Mutex::new(None);

fn configure(target: isa::Builder) -> Result<OwnedTargetIsa, String> {
    let mut flags = settings::builder();
    let verify = if cfg!(debug_assertions) { "true" } else { "false" };
    for (name, value) in [("opt_level", "none"), ("enable_verifier", verify), ("unwind_info", "false")] {
        flags.set(name, value).expect("Cranelift has this setting");
    }
    target.finish(settings::Flags::new(flags)).map_err(|error| error.to_string())
}

fn compile_for(target: &OwnedTargetIsa, function: &Function, runtime: &Runtime) -> Result<Compiled, String> {
    let mut context = Context::new();
    let exits = lower::lower(function, runtime, &mut context.func, target.default_call_conv());
    let compiled = context.compile(&**target, &mut ControlPlane::default()).map_err(|error| error.inner.to_string())?;
    if !compiled.buffer.relocs().is_empty() {
        return Err("the processor lacks an instruction".to_owned());
    }
    Ok(Compiled { code: Assembled { bytes: compiled.code_buffer().to_vec(), near: Vec::new() }, exits })
}

pub fn compile(function: &Function, runtime: &Runtime) -> Result<Compiled, String> {
    compile_for(HOST.as_ref()?, function, runtime)
}

/// Has each function from now on compiled for `triple` too, though never run. Gives how many were compiled for the
/// previous one.
pub fn also_compile_for(triple: Option<&str>) -> Result<usize, String> {
    let find = |triple| configure(isa::lookup_by_name(triple).map_err(|error| error.to_string())?);
    let target = triple.map(find).transpose()?.map(|target| (target, 0));
    let previous = std::mem::replace(&mut *REHEARSAL.lock().expect("a panic aborts"), target);
    Ok(previous.map_or(0, |(_, count)| count))
}

pub fn rehearse(function: &Function, runtime: &Runtime) -> Result<(), String> {
    if let Some((target, count)) = &mut *REHEARSAL.lock().expect("a panic aborts") {
        compile_for(target, function, runtime)?;
        *count += 1;
    }
    Ok(())
}
