//! `_symtable`: a copy of the compiler's scopes, for the `symtable` module.

use crate::compile::{Job, decoded_path};
use crate::source::Origin;
use taipan_ast::Arena;
use taipan_compiler::symbols::{Binding, ScopeId, ScopeKind, Table, Usage};
use taipan_core::hooks::CompileOptions;
use taipan_core::prelude::*;

/// A symbol is one number, with its binding above this many bits of usage.
const BINDING_SHIFT: u32 = 12;

native_module!(SYMTABLE, "_symtable", "The scopes and names that the compiler finds.");

#[module_init(SYMTABLE)]
fn init(_t: &Thread, module: &Module) -> PyResult<()> {
    let usages = [
        ("USE", Usage::READ),
        ("DEF_GLOBAL", Usage::GLOBAL),
        ("DEF_NONLOCAL", Usage::NONLOCAL),
        ("DEF_LOCAL", Usage::ASSIGNED),
        ("DEF_PARAM", Usage::PARAMETER),
        ("DEF_TYPE_PARAM", Usage::TYPE_PARAMETER),
        ("DEF_FREE_CLASS", Usage::FREE_IN_CLASS),
        ("DEF_IMPORT", Usage::IMPORTED),
        ("DEF_BOUND", Usage::BOUND),
        ("DEF_ANNOT", Usage::ANNOTATED),
        ("DEF_COMP_ITER", Usage::ITERATION_VARIABLE),
        ("DEF_COMP_CELL", Usage::COMPREHENSION_CELL),
    ];
    let kinds = [
        ("TYPE_FUNCTION", ScopeKind::Function),
        ("TYPE_CLASS", ScopeKind::Class),
        ("TYPE_MODULE", ScopeKind::Module),
        ("TYPE_ANNOTATION", ScopeKind::Annotation),
        ("TYPE_TYPE_ALIAS", ScopeKind::TypeAlias),
        ("TYPE_TYPE_PARAMETERS", ScopeKind::TypeParameters),
        ("TYPE_TYPE_VARIABLE", ScopeKind::TypeVariable),
    ];
    let bindings = [
        ("LOCAL", Binding::Local),
        ("GLOBAL_EXPLICIT", Binding::DeclaredGlobal),
        ("GLOBAL_IMPLICIT", Binding::ImplicitGlobal),
        ("FREE", Binding::Free),
        ("CELL", Binding::Cell),
    ];
    usages.into_iter().for_each(|(name, usage)| module.add(name, usage.bits()));
    kinds.into_iter().for_each(|(name, kind)| module.add(name, kind as u8));
    bindings.into_iter().for_each(|(name, binding)| module.add(name, binding as u8));
    module.add("SCOPE_OFF", BINDING_SHIFT);
    module.add("SCOPE_MASK", 0xf);
    Ok(())
}

/// One scope.
#[class("symtable entry")]
struct Entry {
    header: Header,
    name: Value,
    id: Value,
    kind: Value,
    line: Value,
    is_nested: Value,
    symbols: Value,
    parameters: Value,
    children: Value,
}

macro_rules! attributes {
    ($($name:literal $field:ident)*) => {$(
        #[getter(Entry, $name)]
        fn $field(this: &Entry) -> Value {
            this.$field.clone()
        }
    )*};
}

attributes!("name" name "id" id "type" kind "lineno" line "nested" is_nested "symbols" symbols "varnames" parameters "children" children);

#[slot(Entry, repr)]
fn repr(t: &Thread, this: &Entry) -> PyResult<String> {
    Ok(format!(
        "<symtable entry {}({}), line {}>",
        ops::str(t, &this.name)?,
        ops::str(t, &this.id)?,
        ops::str(t, &this.line)?
    ))
}

fn entry(t: &Thread, table: &Table, id: ScopeId) -> PyResult {
    t.check_stack(" during compilation")?;
    let (scope, symbols) = (&table[id], Dict::new());
    for (name, symbol) in &scope.symbols {
        symbols.set_str(
            &Str::interned(name),
            (u32::from(symbol.usage.bits()) | (symbol.binding as u32) << BINDING_SHIFT).into(),
        );
    }
    let entry = Entry {
        header: Header::new(),
        name: scope.name.into(),
        id: (id.0 + 1).into(),
        kind: (scope.kind as u8).into(),
        line: scope.span.line.into(),
        is_nested: u8::from(scope.is_nested).into(),
        symbols: symbols.into(),
        parameters: List::from_vec(scope.parameters.iter().map(|&name| name.into()).collect()).into(),
        children: List::from_vec(scope.children.iter().map(|&child| entry(t, table, child)).collect::<PyResult<_>>()?)
            .into(),
    };
    Ok(entry.allocate().into())
}

/// Return the outermost scope of some source.
#[function(SYMTABLE, "symtable(source, filename, startstr, /)")]
fn symtable(t: &Thread, source: &Value, filename: &Value, mode: &str) -> PyResult {
    let (filename, arena) = (decoded_path(t, filename)?, Arena::new());
    if !matches!(mode, "exec" | "eval" | "single") {
        raise!(t, ValueError, "symtable() arg 3 must be 'exec' or 'eval' or 'single'");
    }
    let job = Job::new(t, &CompileOptions { filename: &filename, mode, flags: 0, optimize: 0 })?;
    let tree = job.tree(&arena, source, Origin::Object)?;
    entry(t, &job.compiling(|options, warnings| Table::build(&arena, &tree, options, warnings))?, ScopeId::MODULE)
}
