//! Making code objects from Python: the constructor and `replace`.

use taipan_bytecode::marshal::is_name_like;
use taipan_bytecode::{CodeFlags, LocalKind, Opcode, instructions};
use taipan_core::code::Parts;
use taipan_core::prelude::*;
use taipan_core::{Code, audit};

use super::{map_items, names_of};

/// The locals as Python lists them, in three tuples that may overlap.
struct Variables<'a> {
    count: i32,
    plain: &'a Tuple,
    cells: &'a Tuple,
    frees: &'a Tuple,
}

fn exact_names(t: &Thread, names: &Tuple) -> PyResult<Ref<Tuple>> {
    map_items(names.as_slice(), |name| match name.downcast::<Str>() {
        Some(name) => Ok(name.to_exact().intern().into()),
        None => raise!(t, TypeError, "name tuples must contain only strings, not '{}'", name.type_name()),
    })
}

/// Interns the strings that the compiler would have.
fn with_interned_strings(t: &Thread, constants: &Tuple) -> PyResult<Ref<Tuple>> {
    t.check_stack(" while making a code object")?;
    let intern = |constant: &Value| match (constant.downcast_exact::<Str>(), constant.downcast_exact::<Tuple>()) {
        (Some(text), _) if text.as_ascii().is_some_and(|text| is_name_like(text.as_bytes())) => {
            Ok(text.intern().into())
        }
        (_, Some(inner)) => with_interned_strings(t, inner).map(Value::from),
        _ => Ok(constant.clone()),
    };
    let interned = map_items(constants.as_slice(), intern)?;
    let is_unchanged =
        constants.is_exact() && interned.as_slice().iter().zip(constants.as_slice()).all(|(a, b)| a.is(b));
    Ok(if is_unchanged { constants.to_ref() } else { interned })
}

impl Variables<'_> {
    /// The names and kinds of a frame's slots.
    fn slots(&self, t: &Thread, flags: CodeFlags, bytecode: &Bytes) -> PyResult<(Ref<Tuple>, Ref<Bytes>)> {
        let mut names = exact_names(t, self.plain)?.as_slice().to_vec();
        let mut kinds = vec![LocalKind::LOCAL; names.len()];
        for (group, kind) in [(self.cells, LocalKind::CELL), (self.frees, LocalKind::FREE)] {
            for name in exact_names(t, group)?.as_slice() {
                match names[..self.plain.len()].iter().position(|plain| kind == LocalKind::CELL && plain.is(name)) {
                    Some(slot) => kinds[slot] |= kind,
                    None => {
                        names.push(name.clone());
                        kinds.push(kind);
                    }
                }
            }
        }
        // Python has no way to say which locals are hidden, but only those are saved and cleared outside a function.
        let saves = instructions(bytecode.as_slice()).flatten().filter(|save| save.opcode == Opcode::LoadFastAndClear);
        for save in saves.filter(|_| !flags.contains(CodeFlags::OPTIMIZED)) {
            let Some(kind) = kinds[..self.plain.len()].get_mut(save.arg as usize) else {
                raise!(t, ValueError, "code: LOAD_FAST_AND_CLEAR oparg {} out of range", save.arg);
            };
            *kind |= LocalKind::HIDDEN;
        }
        if self.count as usize != self.plain.len() {
            raise!(t, ValueError, "code: co_nlocals != len(co_varnames)");
        }
        Ok((Tuple::from_vec(names), Bytes::new(&kinds.iter().map(LocalKind::bits).collect::<Vec<_>>())))
    }
}

fn finish(t: &Thread, mut parts: Parts, local_count: i32) -> PyResult<Ref<Code>> {
    let Parts { arg_count, posonly_arg_count, kwonly_arg_count, stack_size, flags, .. } = parts;
    audit!(
        t,
        "code.__new__",
        &parts.bytecode,
        &parts.filename,
        &parts.name,
        arg_count,
        posonly_arg_count,
        kwonly_arg_count,
        local_count,
        stack_size,
        flags.bits()
    )?;
    parts.consts = with_interned_strings(t, &parts.consts)?;
    Code::new(t, parts)
}

#[slot(
    Code,
    new,
    "code(argcount, posonlyargcount, kwonlyargcount, nlocals, stacksize, flags, codestring, constants, names, varnames, \
     filename, name, qualname, firstlineno, linetable, exceptiontable, freevars=(), cellvars=(), /)"
)]
#[expect(clippy::too_many_arguments, reason = "they are the constructor's parameters")]
fn new(
    t: &Thread,
    _class: &Type,
    arg_count: i32,
    posonly_arg_count: i32,
    kwonly_arg_count: i32,
    count: i32,
    stack_size: i32,
    flags: i32,
    bytecode: Ref<Bytes>,
    consts: Ref<Tuple>,
    names: &Tuple,
    plain: &Tuple,
    filename: Ref<Str>,
    name: Ref<Str>,
    qualname: Ref<Str>,
    first_line: i32,
    position_table: Ref<Bytes>,
    exception_table: Ref<Bytes>,
    frees: Option<&Tuple>,
    cells: Option<&Tuple>,
) -> PyResult<Ref<Code>> {
    let size = |name: &str, value: i32| {
        u32::try_from(value).map_err(|_| error!(t, ValueError, "code: {name} must not be negative"))
    };
    let arg_count = size("argcount", arg_count)?;
    let posonly_arg_count = size("posonlyargcount", posonly_arg_count)?;
    let kwonly_arg_count = size("kwonlyargcount", kwonly_arg_count)?;
    size("nlocals", count)?;
    let (stack_size, flags) = (stack_size as u32, CodeFlags::from_bits_retain(flags as u32));
    let variables =
        Variables { count, plain, cells: cells.unwrap_or(Tuple::empty()), frees: frees.unwrap_or(Tuple::empty()) };
    let (local_names, local_kinds) = variables.slots(t, flags, &bytecode)?;
    let parts = Parts {
        arg_count,
        posonly_arg_count,
        kwonly_arg_count,
        stack_size,
        flags,
        bytecode,
        consts,
        names: exact_names(t, names)?,
        local_names,
        local_kinds,
        filename,
        name,
        qualname,
        first_line,
        position_table,
        exception_table,
    };
    finish(t, parts, count)
}

/// The keyword arguments of `replace`.
struct Changes<'a>(&'a Thread, Ref<Dict>);

impl Changes<'_> {
    fn object<T: Object>(&self, name: &Str, current: &T) -> PyResult<Ref<T>> {
        let Some(value) = self.1.remove_str(name) else { return Ok(current.to_ref()) };
        value.into_ref().map_err(|value| {
            let given = if value.is_none() { "None" } else { value.type_name() };
            error!(self.0, TypeError, "replace() argument '{name}' must be {}, not {given}", T::static_type().name())
        })
    }

    fn number(&self, name: &Str, current: u32) -> PyResult<u32> {
        let Some(value) = self.1.remove_str(name) else { return Ok(current) };
        number::to_i32(self.0, &value)?
            .try_into()
            .map_err(|_| error!(self.0, ValueError, "{name} must be a positive integer"))
    }
}

/// Return a copy with the given co_ attributes changed.
#[method(Code, "replace(self, /, **changes)")]
fn replace(t: &Thread, this: &Code, changes: Keywords) -> PyResult<Ref<Code>> {
    let changes = Changes(t, changes.to_dict());
    let flags = CodeFlags::from_bits_retain(changes.number(intern!("co_flags"), this.flags.bits())?);
    let bytecode = changes.object(intern!("co_code"), &**this.bytecode())?;
    let count = changes.number(intern!("co_nlocals"), this.plain_local_count)? as i32;
    let names = |name: &Str, kind: LocalKind| changes.object(name, &*names_of(this, kind));
    let (plain, cells) =
        (names(intern!("co_varnames"), LocalKind::LOCAL)?, names(intern!("co_cellvars"), LocalKind::CELL)?);
    let frees = names(intern!("co_freevars"), LocalKind::FREE)?;
    let (local_names, local_kinds) =
        Variables { count, plain: &plain, cells: &cells, frees: &frees }.slots(t, flags, &bytecode)?;
    let parts = Parts {
        arg_count: changes.number(intern!("co_argcount"), this.arg_count)?,
        posonly_arg_count: changes.number(intern!("co_posonlyargcount"), this.posonly_arg_count)?,
        kwonly_arg_count: changes.number(intern!("co_kwonlyargcount"), this.kwonly_arg_count)?,
        stack_size: changes.number(intern!("co_stacksize"), this.stack_size)?,
        flags,
        bytecode,
        consts: changes.object(intern!("co_consts"), &**this.consts())?,
        names: changes.object(intern!("co_names"), &**this.names())?,
        local_names,
        local_kinds,
        filename: changes.object(intern!("co_filename"), &*this.filename.get())?,
        name: changes.object(intern!("co_name"), &*this.name)?,
        qualname: changes.object(intern!("co_qualname"), &*this.qualname)?,
        first_line: changes.number(intern!("co_firstlineno"), this.first_line as u32)? as i32,
        position_table: changes.object(intern!("co_linetable"), &**this.position_table())?,
        exception_table: changes.object(intern!("co_exceptiontable"), &**this.exception_table())?,
    };
    if let Some((name, _)) = changes.1.entries().next() {
        raise!(t, TypeError, "replace() got an unexpected keyword argument {}", ops::repr(t, &name)?);
    }
    finish(t, parts, count)
}

/// The same as replace(), for copy.replace().
#[method(Code, "__replace__(self, /, **changes)")]
fn replace_for_copy(t: &Thread, this: &Code, changes: Keywords) -> PyResult<Ref<Code>> {
    replace(t, this, changes)
}
