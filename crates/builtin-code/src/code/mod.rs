//! `types.CodeType`.

mod construct;
mod equality;
mod positions;

use taipan_bytecode::LocalKind;
use taipan_core::Code;
use taipan_core::prelude::*;

use crate::attributes;

fn map_items(items: &[Value], change: impl Fn(&Value) -> PyResult) -> PyResult<Ref<Tuple>> {
    items.iter().map(change).collect::<PyResult<_>>().map(Tuple::from_vec)
}

fn names_of(code: &Code, kind: LocalKind) -> Ref<Tuple> {
    // In most code, every slot is a plain local.
    if (code.plain_local_count, code.cell_count, code.free_count) == (code.slot_count, 0, 0) {
        return if kind == LocalKind::LOCAL { code.local_names().to_ref() } else { Tuple::empty().to_ref() };
    }
    let slots = (0..code.local_names().len()).filter(|&slot| code.local_kind(slot).contains(kind));
    Tuple::from_vec(slots.map(|slot| code.local_name(slot).into()).collect())
}

attributes!(Code, |this| {
    "co_argcount" => this.arg_count,
    "co_posonlyargcount" => this.posonly_arg_count,
    "co_kwonlyargcount" => this.kwonly_arg_count,
    "co_nlocals" => this.plain_local_count,
    "co_stacksize" => this.stack_size,
    "co_flags" => this.flags.bits(),
    "co_firstlineno" => this.first_line,
    "co_code" => this.bytecode(),
    "_co_code_adaptive" => this.bytecode(),
    "co_consts" => this.consts(),
    "co_names" => this.names(),
    "co_varnames" => names_of(this, LocalKind::LOCAL),
    "co_cellvars" => names_of(this, LocalKind::CELL),
    "co_freevars" => names_of(this, LocalKind::FREE),
    "co_filename" => this.filename.get(),
    "co_name" => &this.name,
    "co_qualname" => &this.qualname,
    "co_linetable" => this.position_table(),
    "co_exceptiontable" => this.exception_table(),
});

#[slot(Code, repr)]
fn repr(t: &Thread, this: &Code) -> PyResult<Ref<Str>> {
    let line = if this.first_line == 0 { -1 } else { this.first_line };
    let (middle, end) = (Str::new(&format!(" at {this:p}, file \"")), Str::new(&format!("\", line {line}>")));
    Str::concat(t, &[intern!("<code object "), &this.name, &middle, &this.filename.get(), &end])
}

/// Return the name of the variable that an instruction's argument selects.
#[method(Code, "_varname_from_oparg(self, /, oparg)")]
fn variable_name(t: &Thread, this: &Code, slot: i32) -> PyResult {
    this.local_names()
        .as_slice()
        .get(slot as usize)
        .cloned()
        .ok_or_else(|| error!(t, IndexError, "tuple index out of range"))
}

/// Return the size of the object in bytes, with its instructions.
#[method(Code, "__sizeof__(self, /)")]
fn size(this: &Code) -> usize {
    size_of::<Code>() + this.bytecode().len()
}
