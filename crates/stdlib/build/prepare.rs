//! Writes a frozen module's code as Rust. Reading it and lowering it would otherwise be a fifth of start-up.
//!
//! The statics borrow everything, so what is made here is leaked.

use anyhow::{Context, Result, anyhow, bail};
use databake::{Bake, CrateEnv};
use taipan_bytecode::marshal::is_name_like;
use taipan_bytecode::{Code, Constant, LocalKind, Name};
use taipan_regcode::{FrozenCode, FrozenConstant, Source};

/// An expression of type `FrozenCode`.
pub fn as_rust(module: &Code) -> Result<String> {
    Ok(freeze(module)?.bake(&CrateEnv::default()).to_string())
}

fn freeze(code: &Code) -> Result<FrozenCode<'_>> {
    let source = Source {
        variable_count: code.local_kinds.len() as u32,
        parameter_count: code.arg_count + code.kwonly_arg_count + code.flags.variadic_count(),
        free_count: code.local_kinds.iter().filter(|kind| kind.contains(LocalKind::FREE)).count() as u32,
        constant_count: code.consts.len() as u32,
        name_count: code.names.len() as u32,
        bytecode: &code.bytecode,
        exception_table: &code.exception_table,
    };
    let program = taipan_regcode::lower(&source).map_err(|invalid| anyhow!("{}: {invalid}", code.qualname))?;
    Ok(FrozenCode {
        arg_count: code.arg_count,
        posonly_arg_count: code.posonly_arg_count,
        kwonly_arg_count: code.kwonly_arg_count,
        stack_size: code.stack_size,
        flags: code.flags.bits(),
        first_line: code.first_line,
        name: &code.name,
        qualname: &code.qualname,
        local_kinds: Vec::from_iter(code.local_kinds.iter().map(LocalKind::bits)).leak(),
        bytecode: &code.bytecode,
        consts: constants(&code.consts)?,
        names: names(&code.names),
        local_names: names(&code.local_names),
        position_table: &code.position_table,
        exception_table: &code.exception_table,
        ops: program.ops.leak(),
        offsets: program.offsets.leak(),
        operands: program.operands.leak(),
        handlers: program.handlers.leak(),
        register_count: program.register_count,
    })
}

fn names(names: &[Name]) -> &[&str] {
    Vec::from_iter(names.iter().map(|name| &**name)).leak()
}

fn constants(constants: &[Constant]) -> Result<&[FrozenConstant<'_>]> {
    Ok(constants.iter().map(constant).collect::<Result<Vec<_>>>()?.leak())
}

fn constant(constant: &Constant) -> Result<FrozenConstant<'_>> {
    Ok(match constant {
        Constant::None => FrozenConstant::None,
        Constant::Ellipsis => FrozenConstant::Ellipsis,
        Constant::Bool(value) => FrozenConstant::Bool(*value),
        Constant::Int(value) => FrozenConstant::Int(*value),
        Constant::Float(value) => FrozenConstant::Float(value.to_bits()),
        Constant::Str(text) => {
            let text = text.to_str().with_context(|| format!("cannot freeze {constant:?}"))?;
            if is_name_like(text.as_bytes()) { FrozenConstant::Name(text) } else { FrozenConstant::Str(text) }
        }
        Constant::Bytes(bytes) => FrozenConstant::Bytes(bytes),
        Constant::Tuple(items) => FrozenConstant::Tuple(constants(items)?),
        Constant::FrozenSet(items) => FrozenConstant::FrozenSet(constants(items)?),
        Constant::Slice(parts) => FrozenConstant::Slice(constants(&parts[..])?),
        Constant::Code(code) => FrozenConstant::Code(Box::leak(Box::new(freeze(code)?))),
        Constant::BigInt(_) | Constant::Complex(..) => bail!("cannot freeze {constant:?}"),
    })
}
