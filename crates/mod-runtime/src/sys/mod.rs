//! `sys`, but for what depends on the command line, which start-up adds, and for hooks that other crates own.

mod execution;
mod identity;
mod settings;

use std::cell::Cell;

pub use identity::{HEX_VERSION, MULTIARCH, VERSION, long_version};
pub use settings::{CPU_COUNT, FLAGS, MIN_INT_DIGITS};
use taipan_core::heap::HEAP;
use taipan_core::import::{self, audit};
use taipan_core::native::SYS;
use taipan_core::prelude::*;

#[module_init(SYS)]
fn keep_original_hooks(t: &Thread, sys: &Module) -> PyResult<()> {
    sys.add("__displayhook__", sys.dict().get_str(intern!("displayhook")));
    sys.add("__breakpointhook__", sys.dict().get_str(intern!("breakpointhook")));
    sys.add("modules", t.interpreter().modules());
    sys.add("meta_path", List::new());
    sys.add("path_hooks", List::new());
    sys.add("path_importer_cache", Dict::new());
    Ok(())
}

/// Raise SystemExit. An integer becomes the exit status; anything else but None is printed, and the status is 1.
#[function(SYS, "exit(status=None, /)")]
fn exit(t: &Thread, status: Option<&Value>) -> PyResult<()> {
    let arguments = match status {
        Some(status) => status.downcast::<Tuple>().map_or(std::slice::from_ref(status), Tuple::as_slice),
        None => &[],
    };
    Err(exception::raise_with(t, exception::SystemExit::static_type(), arguments))
}

/// Print the repr of anything but None, and keep it in builtins._.
#[function(SYS, "displayhook(object, /)")]
fn displayhook(t: &Thread, value: &Value) -> PyResult<()> {
    let Some(builtins) = import::loaded(t, intern!("builtins"))? else {
        raise!(t, RuntimeError, "lost builtins module")
    };
    if value.is_none() {
        return Ok(());
    }
    ops::set_attribute(t, &builtins, intern!("_"), &Value::none())?;
    let Some(out) = t.interpreter().sys_attribute(intern!("stdout")).filter(|out| !out.is_none()) else {
        raise!(t, RuntimeError, "lost sys.stdout");
    };
    let text = ops::repr(t, value)?;
    if t.catch::<exception::UnicodeEncodeError, _>(call_method!(t, &out, "write", &text))?.is_none() {
        let encoding = ops::get_attribute(t, &out, intern!("encoding"))?;
        let escaped = call_method!(t, &text.as_value(), "encode", &encoding, "backslashreplace")?;
        call_method!(t, &out, "write", call_method!(t, &escaped, "decode", encoding)?)?;
    }
    call_method!(t, &out, "write", "\n")?;
    ops::set_attribute(t, &builtins, intern!("_"), value)
}

/// Whether `PYTHON…` variables count, which they do not under `-E`.
pub static READS_ENVIRONMENT: Global<Cell<bool>> = Global::new(Cell::new(true));

/// Enter the debugger that PYTHONBREAKPOINT names, or pdb.
#[function(SYS, "breakpointhook(*args, **kwargs)")]
fn breakpointhook(t: &Thread, args: Args) -> PyResult {
    let setting = std::env::var_os("PYTHONBREAKPOINT").filter(|setting| READS_ENVIRONMENT.get() && !setting.is_empty());
    let setting = setting.map_or("pdb.set_trace".into(), |setting| setting.to_string_lossy().into_owned());
    if setting == "0" {
        return Ok(Value::none());
    }
    let hook = match setting.rsplit_once('.').unwrap_or(("builtins", &setting)) {
        ("", _) => None,
        (module, name) => match t.catch::<exception::ImportError, _>(import::import(t, module))? {
            Some(module) => ops::find_attribute(t, &module, &Str::new(name))?,
            None => None,
        },
    };
    let Some(hook) = hook else {
        let message = format!("Ignoring unimportable $PYTHONBREAKPOINT: \"{setting}\"");
        return exception::warn(t, exception::RuntimeWarning::static_type(), &message, 1).map(Value::from);
    };
    ops::call(t, &hook, args)
}

/// Add a function that is told of every audit event.
#[function(SYS, "addaudithook(hook)")]
fn add_audit_hook(t: &Thread, hook: Value) -> PyResult<()> {
    if t.catch::<exception::Exception, _>(taipan_core::audit!(t, "sys.addaudithook"))?.is_some() {
        audit::add_hook(hook);
    }
    Ok(())
}

/// Tell the audit hooks of an event.
#[function(SYS, "audit(event, /, *args)")]
fn raise_audit_event(t: &Thread, event: &str, arguments: &[Value]) -> PyResult<()> {
    if audit::is_active() { audit::notify(t, &Str::new(event), arguments) } else { Ok(()) }
}

/// Return the one shared string that is equal to this one.
#[function(SYS, "intern(string, /)")]
fn intern_string(t: &Thread, string: &Str) -> PyResult<Ref<Str>> {
    if !string.is_exact() {
        raise!(t, TypeError, "can't intern subclass of string");
    }
    Ok(string.intern())
}

/// Return whether the string is interned.
#[function(SYS, "_is_interned(string, /)")]
fn is_interned(string: &Str) -> bool {
    string.is_interned()
}

/// Return how many strings are interned.
#[function(SYS, "getunicodeinternedsize(*, _only_immortal=False)")]
fn interned_count(_only_immortal: bool) -> usize {
    Str::interned_count()
}

/// Return whether the object is never freed.
#[function(SYS, "_is_immortal(op, /)")]
fn is_immortal(value: &Value) -> bool {
    value.header().is_none_or(Header::is_immortal)
}

/// Return how many references to the object are counted. Small numbers are not objects, and report as None does.
#[function(SYS, "getrefcount(object, /)")]
fn reference_count(value: &Value) -> Option<u32> {
    value.header().or(Value::none().header()).map(Header::refcount)
}

/// Return the number of bytes that the object itself takes.
#[function(SYS, "getsizeof(object, default=?)")]
fn size_of(t: &Thread, value: &Value, default: Option<&Value>) -> PyResult {
    let measure = || {
        let Some(method) = ops::lookup_special(t, value, intern!("__sizeof__"))? else {
            raise!(t, TypeError, "Type {} doesn't define __sizeof__", value.type_name());
        };
        let size = call!(t, &method)?;
        if !number::is_int(&size) {
            raise!(t, TypeError, "an integer is required");
        }
        match number::to_isize(t, &size)? {
            ..0 => raise!(t, ValueError, "__sizeof__() should return >= 0"),
            size => Ok(size.into()),
        }
    };
    match default {
        Some(default) => Ok(t.catch::<exception::TypeError, _>(measure())?.unwrap_or_else(|| default.clone())),
        None => measure(),
    }
}

/// Return how many objects are allocated.
#[function(SYS, "getallocatedblocks()")]
fn allocated_blocks() -> usize {
    HEAP.allocated_cells()
}

/// Empty the cache of class attributes.
#[function(SYS, "_clear_internal_caches()")]
fn clear_internal_caches() {
    Type::clear_lookup_cache();
}

/// Deprecated; see _clear_internal_caches().
#[function(SYS, "_clear_type_cache()")]
fn clear_type_cache(t: &Thread) -> PyResult<()> {
    let message = "sys._clear_type_cache() is deprecated and will be removed in a future version. \
                   Use sys._clear_internal_caches() instead.";
    clear_internal_caches();
    exception::warn(t, exception::DeprecationWarning::static_type(), message, 1)
}

/// Remove a class's __dict__ and __weakref__ descriptors, which refer back to it.
#[function(SYS, "_clear_type_descriptors(type, /)")]
fn clear_type_descriptors(t: &Thread, class: &Type) -> PyResult<()> {
    if class.has_flag(taipan_core::types::flags::IMMUTABLE) {
        raise!(t, TypeError, "argument is immutable");
    }
    for name in [intern!("__dict__"), intern!("__weakref__")] {
        class.store(name, None);
    }
    Ok(())
}

/// Return whether the interpreter is shutting down.
#[function(SYS, "is_finalizing()")]
fn is_finalizing(t: &Thread) -> bool {
    t.interpreter().finalizing.get()
}
