//! Code objects. Their bytecode is CPython's; what runs is a lowering of it, which the interpreter attaches.

mod frozen;
mod plain;

pub use plain::{decode_text, intern_text};

use crate::gc;
use crate::prelude::*;
use crate::types::flags;
use std::any::Any;
use std::cell::{Cell, OnceCell};
use std::mem::offset_of;
use taipan_bytecode::{CodeFlags, LocalKind, Position, position_table};
use taipan_regcode::FrozenCode;

/// Cleared by `-X no_debug_ranges`.
pub static KEEP_COLUMNS: Global<Cell<bool>> = Global::new(Cell::new(true));

const MAX_FRAME_SLOTS: u64 = i32::MAX as u64 / 8 - 16;

/// For each run of bytecode on one line, the byte offset at which it ends, and the line.
pub type Lines = OnceCell<Box<[(u32, i32)]>>;

/// The form of a code object that runs.
pub trait Executable: Any {
    /// The offset in bytes of the bytecode instruction that a frame's `pc` stands for.
    fn bytecode_offset(&self, pc: *const ()) -> usize;

    /// Where `Code::line_at` keeps its index.
    fn lines(&self) -> &Lines;
}

/// A compiled block of Python. Only frozen code ever lacks one of its tables, whose accessors are in `frozen`.
#[class("code", weakref, acyclic)]
pub struct Code {
    header: Header,
    c_size: usize,
    consts: OnceCell<Ref<Tuple>>,
    names: OnceCell<Ref<Tuple>>,
    exception_table: OnceCell<Ref<Bytes>>,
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
    local_names: OnceCell<Ref<Tuple>>,
    local_kinds: OnceCell<Ref<Bytes>>,
    pub filename: Field<Ref<Str>>,
    pub name: Ref<Str>,
    pub qualname: Ref<Str>,
    position_table: OnceCell<Ref<Bytes>>,
    bytecode: OnceCell<Ref<Bytes>>,
    /// Set on the first call.
    #[untraced]
    pub executable: OnceCell<Box<dyn Executable>>,
    /// What the interpreter needs to start a call; null until `executable` is set.
    pub entry: Cell<*const ()>,
    #[untraced]
    pub frozen: Option<&'static FrozenCode<'static>>,
    /// The rest of `PyCodeObject`, which Cython writes to.
    #[untraced]
    c_rest: [Cell<usize>; 3],
}

const _: () = assert!(offset_of!(Code, flags) == 48 && offset_of!(Code, local_names) == 96);
const _: () = assert!(offset_of!(Code, c_rest) <= 192 && size_of::<Code>() >= 208);

/// What a code object is made from.
pub struct Parts {
    pub arg_count: u32,
    pub posonly_arg_count: u32,
    pub kwonly_arg_count: u32,
    pub stack_size: u32,
    pub flags: CodeFlags,
    pub bytecode: Ref<Bytes>,
    pub consts: Ref<Tuple>,
    pub names: Ref<Tuple>,
    pub local_names: Ref<Tuple>,
    pub local_kinds: Ref<Bytes>,
    pub filename: Ref<Str>,
    pub name: Ref<Str>,
    pub qualname: Ref<Str>,
    pub first_line: i32,
    pub position_table: Ref<Bytes>,
    pub exception_table: Ref<Bytes>,
}

impl Code {
    /// Checks that the parts fit together, short of the instructions themselves, which are checked when they first run.
    pub fn new(t: &Thread, parts: Parts) -> PyResult<Ref<Self>> {
        let counts =
            [parts.arg_count, parts.posonly_arg_count, parts.kwonly_arg_count, parts.stack_size, parts.flags.bits()];
        if counts.iter().any(|&count| i32::try_from(count).is_err())
            || parts.arg_count < parts.posonly_arg_count
            || parts.local_names.len() != parts.local_kinds.len()
        {
            raise!(t, SystemError, "bad argument to internal function");
        }
        if !parts.bytecode.len().is_multiple_of(2) {
            raise!(t, ValueError, "code: co_code is malformed");
        }
        let labels = [parts.filename.intern(), parts.name.intern(), parts.qualname.intern()];
        let outline = Self::outline(parts.bytecode.as_slice(), parts.local_kinds.as_slice(), parts.stack_size, labels);
        if u64::from(outline.plain_local_count)
            < u64::from(parts.arg_count + parts.kwonly_arg_count) + u64::from(parts.flags.variadic_count())
        {
            raise!(t, ValueError, "code: co_varnames is too small");
        }
        if u64::from(outline.slot_count) + u64::from(outline.stack_size) >= MAX_FRAME_SLOTS {
            raise!(t, OverflowError, "code: co_stacksize is too large");
        }
        let code = Self {
            flags: parts.flags,
            arg_count: parts.arg_count,
            posonly_arg_count: parts.posonly_arg_count,
            kwonly_arg_count: parts.kwonly_arg_count,
            first_line: parts.first_line,
            bytecode: parts.bytecode.into(),
            consts: untracked_if_flat(parts.consts).into(),
            names: interned_names(t, parts.names)?.into(),
            local_names: interned_names(t, parts.local_names)?.into(),
            local_kinds: parts.local_kinds.into(),
            position_table: match KEEP_COLUMNS.get() {
                true => parts.position_table.into(),
                false => without_columns(parts.position_table.as_slice()).into(),
            },
            exception_table: parts.exception_table.into(),
            ..outline
        };
        Ok(code.allocate())
    }

    /// Code with no parameters and no tables, but with the counts that follow from these.
    #[inline]
    fn outline(
        bytecode: &[u8],
        local_kinds: &[u8],
        stack_size: u32,
        [filename, name, qualname]: [Ref<Str>; 3],
    ) -> Self {
        let count = |kind: LocalKind| local_kinds.iter().filter(|&&bits| bits & kind.bits() != 0).count() as u32;
        let (slot_count, stack_size) = (local_kinds.len() as u32, stack_size.max(1));
        Self {
            header: Header::new(),
            c_size: bytecode.len() / 2,
            consts: OnceCell::new(),
            names: OnceCell::new(),
            exception_table: OnceCell::new(),
            flags: CodeFlags::empty(),
            arg_count: 0,
            posonly_arg_count: 0,
            kwonly_arg_count: 0,
            stack_size,
            first_line: 0,
            slot_count,
            c_frame_size: slot_count.wrapping_add(stack_size),
            plain_local_count: count(LocalKind::LOCAL),
            cell_count: count(LocalKind::CELL),
            free_count: count(LocalKind::FREE),
            c_version: 0,
            local_names: OnceCell::new(),
            local_kinds: OnceCell::new(),
            filename: Field::new(filename),
            name,
            qualname,
            position_table: OnceCell::new(),
            bytecode: OnceCell::new(),
            executable: OnceCell::new(),
            entry: Cell::new(std::ptr::null()),
            frozen: None,
            c_rest: Default::default(),
        }
    }

    #[inline]
    pub fn docstring(&self) -> Option<Value> {
        self.flags.contains(CodeFlags::HAS_DOCSTRING).then(|| self.first_constant())?.filter(Value::is_instance::<Str>)
    }

    /// All that a call fills, `*args` and `**kwargs` included.
    pub fn parameter_count(&self) -> usize {
        (self.arg_count + self.kwonly_arg_count + self.flags.variadic_count()) as usize
    }

    pub fn positions(&self) -> position_table::Reader<'_> {
        position_table::read(self.position_bytes(), self.first_line)
    }

    /// The source range of the instruction at a byte offset.
    pub fn position_at(&self, offset: usize) -> Position {
        let unit = u32::try_from(offset / 2).unwrap_or(u32::MAX);
        position_table::position_at(self.position_bytes(), self.first_line, unit)
    }

    /// The line of the instruction at a byte offset.
    pub fn line_at(&self, offset: usize) -> Option<i32> {
        let line = match self.executable.get() {
            // Tracers and loggers ask again and again.
            Some(executable) => {
                let runs = executable.lines().get_or_init(|| self.index_lines());
                runs.get(runs.partition_point(|&(end, _)| end as usize <= offset))?.1
            }
            None => self.position_at(offset).line,
        };
        (line >= 0).then_some(line)
    }

    fn index_lines(&self) -> Box<[(u32, i32)]> {
        let mut runs: Vec<(u32, i32)> = Vec::new();
        for (units, Position { line, .. }) in self.positions() {
            runs.pop_if(|last| last.1 == line);
            runs.push((units.end.saturating_mul(2), line));
        }
        runs.into()
    }

    pub fn local_name(&self, slot: usize) -> &Str {
        self.local_names().as_slice()[slot].downcast().expect("local names are strings")
    }

    pub fn local_kind(&self, slot: usize) -> LocalKind {
        LocalKind::from_bits_retain(self.local_kinds().as_slice()[slot])
    }
}

fn untracked_if_flat(tuple: Ref<Tuple>) -> Ref<Tuple> {
    if tuple.as_slice().iter().all(|item| !item.class().has_flag(flags::HAVE_GC)) {
        gc::ignore_flat(&tuple);
    }
    tuple
}

fn without_columns(table: &[u8]) -> Ref<Bytes> {
    // Lines are stored as differences, so any base that keeps them positive will do.
    const BASE: i32 = i32::MAX / 2;
    let mut writer = position_table::Writer::new(BASE, table.len());
    for (units, Position { line, .. }) in position_table::read(table, BASE) {
        writer.push(Position { line, ..Position::NONE }, units.end - units.start);
    }
    Bytes::new(&writer.finish())
}

/// `names` itself if its strings are interned already, as those from the compiler and from `marshal` are.
fn interned_names(t: &Thread, names: Ref<Tuple>) -> PyResult<Ref<Tuple>> {
    if names.as_slice().iter().all(|name| name.downcast_exact::<Str>().is_some_and(Str::is_interned)) {
        gc::ignore_flat(&names);
        return Ok(names);
    }
    let intern = |name: &Value| match name.downcast_exact::<Str>() {
        Some(name) => Ok(name.intern().into()),
        None => raise!(t, SystemError, "non-string found in code slot"),
    };
    Ok(untracked_if_flat(Tuple::from_vec(names.as_slice().iter().map(intern).collect::<PyResult<_>>()?)))
}
