//! The module `sys`: its attributes, streams and audit events, and the facts that it holds about the runtime.

use crate::build_value::build_arguments;
use crate::errors::ignoring_failure;
use crate::prelude::*;
use crate::strings::print_into;
use crate::unicode::{formatted, from_code_points};
use std::cell::OnceCell;
use std::ffi::OsString;
use std::io::Write;
use std::os::unix::ffi::OsStringExt;
use std::path::Path;
use taipan_core::import::audit;

fn attribute(t: &Thread, name: &str) -> Option<Value> {
    t.interpreter().sys_attribute(&Str::interned(name))
}

#[export]
fn PySys_GetObject(t: &Thread, name: &CStr) -> Option<Lent> {
    let find = || crate::dict::PyDict_GetItemWithError(t, t.interpreter().sys(), &crate::dict::key_from(name)?);
    t.preserving_exception(|| ignoring_failure(t, "PySys_GetObject()", find()))
}

/// A null value deletes.
#[export]
fn PySys_SetObject(t: &Thread, name: &str, value: Option<Borrowed>) {
    match value {
        Some(value) => t.interpreter().sys().set_str(&Str::interned(name), stored(value)),
        None => _ = t.interpreter().sys().remove_str(&Str::interned(name)),
    }
}

/// An attribute that must be of one class, and is replaced by an empty one if it is not.
fn container<T: Object>(t: &Thread, name: &str, empty: fn() -> Ref<T>) -> Ref<T> {
    attribute(t, name).and_then(|found| found.into_ref().ok()).unwrap_or_else(|| {
        let new = empty();
        t.interpreter().sys().set_str(&Str::interned(name), new.to_value());
        new
    })
}

#[export]
fn PySys_GetXOptions(t: &Thread) -> Lent {
    Lent::object(&*container(t, "_xoptions", Dict::new))
}

#[export]
fn PySys_HasWarnOptions(t: &Thread) -> bool {
    !container(t, "warnoptions", List::new).is_empty()
}

#[export]
fn PySys_ResetWarnOptions(t: &Thread) {
    container(t, "warnoptions", List::new).clear();
}

#[export]
fn PySys_AddWarnOptionUnicode(t: &Thread, option: &Value) {
    container(t, "warnoptions", List::new).push(option.clone());
}

#[export]
fn PySys_AddWarnOption(t: &Thread, option: Array<u32>) -> PyResult<()> {
    from_code_points(t, option.first_or_terminated(-1)).map(|it| PySys_AddWarnOptionUnicode(t, &it.into()))
}

/// An option is `name=value`, or a bare name, which stands for `True`.
#[export]
fn PySys_AddXOption(t: &Thread, option: Array<u32>) -> PyResult<()> {
    let mut parts =
        option.first_or_terminated(-1).splitn(2, |&code| code == b'='.into()).map(|it| from_code_points(t, it));
    let (name, value) = (parts.next().transpose()?, parts.next().transpose()?);
    container(t, "_xoptions", Dict::new).set(t, name.into(), value.map_or(Value::bool(true), Value::from))
}

fn set_texts<'a>(t: &Thread, name: &Str, texts: impl Iterator<Item = &'a [u32]>) -> PyResult<()> {
    let texts = texts.map(|codes| from_code_points(t, codes).map(Value::from)).collect::<PyResult<_>>()?;
    t.interpreter().sys().set_str(name, List::from_vec(texts).into());
    Ok(())
}

#[export]
fn PySys_SetPath(t: &Thread, path: Array<u32>) -> PyResult<()> {
    set_texts(t, intern!("path"), path.first_or_terminated(-1).split(|&code| code == b':'.into()))
}

/// May also put the folder of the script, which is the first word, at the front of `sys.path`.
#[export]
fn PySys_SetArgvEx(t: &Thread, count: c_int, words: Array<Array<u32>>, updates_path: c_int) -> PyResult<()> {
    let mut words: Vec<_> = words.first(count as isize).iter().map(|word| word.first_or_terminated(-1)).collect();
    words.resize(words.len().max(1), &[]);
    set_texts(t, intern!("argv"), words.iter().copied())?;
    if updates_path != 0 {
        let script = std::fs::canonicalize(OsString::from_vec(from_code_points(t, words[0])?.to_os_bytes(t)?));
        let folder = script.as_deref().ok().and_then(Path::parent).unwrap_or(Path::new(""));
        container(t, "path", List::new).insert(0, Str::from_os_bytes(folder.as_os_str().as_encoded_bytes()).into());
    }
    Ok(())
}

#[export]
fn PySys_SetArgv(t: &Thread, count: c_int, words: Array<Array<u32>>) -> PyResult<()> {
    let is_isolated = ops::truth(t, &ops::get_attribute(t, &attribute(t, "flags").into(), intern!("isolated"))?)?;
    PySys_SetArgvEx(t, count, words, (!is_isolated).into())
}

/// Falls back on the descriptor, and leaves any pending exception as it is.
fn write_to(t: &Thread, stream: &str, text: impl FnOnce() -> PyResult<Ref<Str>>) {
    t.preserving_exception(|| {
        if let Ok(text) = text()
            && attribute(t, stream).is_none_or(|file| call_method!(t, &file, "write", &text).is_err())
        {
            let out: &mut dyn Write = if stream == "stdout" { &mut std::io::stdout() } else { &mut std::io::stderr() };
            _ = write!(out, "{text}").and_then(|()| out.flush());
        }
        t.clear_exception();
    });
}

fn printed(t: &Thread, format: &CStr, arguments: &mut VaList) -> PyResult<Ref<Str>> {
    const LIMIT: usize = 1000;
    let mut out = [0; LIMIT + 1];
    let len = print_into(&mut out, format, arguments).max(0) as usize;
    let ending: &[u8] = if len > LIMIT { b"... truncated" } else { b"" };
    Str::decode(t, &[&out[..len.min(LIMIT)], ending].concat(), "utf-8", "replace")
}

macro_rules! printers {
    ($($name:ident $stream:literal $render:ident,)*) => {$(
        #[export]
        fn $name(t: &Thread, format: &CStr, arguments: &mut VaList) {
            write_to(t, $stream, || $render(t, format, arguments));
        }
    )*};
}

printers! {
    taipan_print_to_stdout "stdout" printed,
    taipan_print_to_stderr "stderr" printed,
    taipan_format_to_stdout "stdout" formatted,
    taipan_format_to_stderr "stderr" formatted,
}

#[export]
fn taipan_audit(t: &Thread, event: &str, format: Option<&CStr>, values: &mut VaList) -> PyResult<()> {
    if !audit::is_active() {
        return Ok(());
    }
    build_arguments(t, format, values, |arguments| audit::notify(t, &Str::new(event), arguments))
}

#[export]
fn PySys_AuditTuple(t: &Thread, event: &str, arguments: Option<&Value>) -> PyResult<()> {
    let wrong = |given: &Value| error!(t, TypeError, "args must be tuple, got {}", given.type_name());
    let arguments = arguments.map_or(Ok(Tuple::empty()), |given| given.downcast().ok_or_else(|| wrong(given)))?;
    audit::notify(t, &Str::new(event), arguments.as_slice())
}

/// A function of C that is told of audit events.
#[class("audit_hook")]
struct AuditHook {
    header: Header,
    #[untraced]
    function: unsafe extern "C" fn(*const u8, Lent, usize) -> c_int,
    data: usize,
}

#[slot(AuditHook, call)]
fn notify(t: &Thread, this: &AuditHook, args: Args) -> PyResult {
    let [event, arguments] = args.positional() else { return Err(bad_internal_call()) };
    let event = event.downcast::<Str>().ok_or_else(bad_internal_call)?.to_str(t)?;
    // SAFETY: C gave this function for this purpose, and a string's UTF-8 is terminated.
    let outcome = unsafe { (this.function)(event.as_ptr(), Lent::of(arguments), this.data) };
    if outcome < 0 { Err(taipan_capi::null_argument()) } else { Ok(Value::none()) }
}

#[export]
fn PySys_AddAuditHook(
    t: &Thread,
    function: unsafe extern "C" fn(*const u8, Lent, usize) -> c_int,
    data: usize,
) -> PyResult<()> {
    if t.catch::<exception::RuntimeError, _>(taipan_core::audit!(t, "sys.addaudithook"))?.is_some() {
        audit::add_hook(AuditHook { header: Header::new(), function, data }.allocate().into());
    }
    Ok(())
}

/// A text from `sys`, which lasts for ever.
fn fact(t: &Thread, name: &str) -> PyResult<&'static Str> {
    Ok(ops::str(t, &attribute(t, name).into())?.intern_for_ever())
}

/// The part of `sys.version` between two brackets.
fn version_part(t: &Thread, [open, close]: [char; 2]) -> PyResult<&'static Str> {
    let part = fact(t, "version")?.to_str(t)?.split([open, close]).nth(1);
    Ok(Str::new(part.unwrap_or_default()).intern_for_ever())
}

macro_rules! facts {
    ($($name:ident |$t:ident| $text:expr;)*) => {$(
        #[export]
        fn $name($t: &Thread) -> PyResult<*const u8> {
            Ok($text?.to_str($t)?.as_ptr())
        }
    )*};
}

facts! {
    Py_GetVersion |t| fact(t, "version");
    Py_GetPlatform |t| fact(t, "platform");
    Py_GetCopyright |t| fact(t, "copyright");
    Py_GetBuildInfo |t| version_part(t, ['(', ')']);
    Py_GetCompiler |t| version_part(t, ['[', ']']).map(|name| Str::new(&format!("[{name}]")).intern_for_ever());
}

/// A copy in wide characters, which is never freed.
fn wide(text: &Str) -> *const u32 {
    text.as_text().chars().chain([0]).collect::<Vec<_>>().leak().as_ptr()
}

macro_rules! paths {
    ($($name:ident $attribute:literal,)*) => {$(
        #[export]
        fn $name(t: &Thread) -> PyResult<*const u32> {
            static COPY: Global<OnceCell<*const u32>> = Global::new(OnceCell::new());
            fact(t, $attribute).map(|path| *COPY.get_or_init(|| wide(path)))
        }
    )*};
}

paths! {
    Py_GetPrefix "base_prefix",
    Py_GetExecPrefix "base_exec_prefix",
    Py_GetProgramFullPath "executable",
    Py_GetProgramName "executable",
}

/// The folders that `sys.path` had when this was first called.
#[export]
fn Py_GetPath(t: &Thread) -> PyResult<*const u32> {
    static COPY: Global<OnceCell<*const u32>> = Global::new(OnceCell::new());
    let joined = ops::str(t, &call_method!(t, &":".into(), "join", container(t, "path", List::new))?)?;
    Ok(*COPY.get_or_init(|| wide(&joined)))
}

#[export]
fn Py_GetPythonHome() -> *const u32 {
    static COPY: Global<OnceCell<*const u32>> = Global::new(OnceCell::new());
    let home = || std::env::var_os("PYTHONHOME").filter(|_| !crate::variables::Py_GETENV(c"PYTHONHOME").is_null());
    *COPY.get_or_init(|| home().map_or(std::ptr::null(), |home| wide(&Str::from_os_bytes(home.as_encoded_bytes()))))
}

#[export]
fn _PySys_GetSizeOf(t: &Thread, object: &Value) -> PyResult<i64> {
    let size = call!(t, &attribute(t, "getsizeof").into(), object)?;
    number::as_i64(&size).ok_or_else(bad_internal_call)
}

#[export]
fn _PyThread_CurrentFrames(t: &Thread) -> PyResult {
    call!(t, &attribute(t, "_current_frames").into())
}

/// The command line as the process got it.
#[export]
fn Py_GetArgcArgv(t: &Thread, mut count: Out<c_int>, mut words: Out<*const *const u32>) {
    static COPY: Global<OnceCell<Vec<*const u32>>> = Global::new(OnceCell::new());
    let copy = COPY.get_or_init(|| {
        let words = container(t, "orig_argv", List::new);
        words.items().filter_map(|word| word.downcast().map(wide)).chain([std::ptr::null()]).collect()
    });
    count.put(copy.len() as c_int - 1);
    words.put(copy.as_ptr());
}

#[export]
fn Py_PACK_FULL_VERSION(major: u32, minor: u32, micro: u32, level: u32, serial: u32) -> u32 {
    u32::from_be_bytes([major as u8, minor as u8, micro as u8, (level << 4 | serial & 0xf) as u8])
}

#[export]
fn Py_PACK_VERSION(major: u32, minor: u32) -> u32 {
    Py_PACK_FULL_VERSION(major, minor, 0, 0, 0)
}

#[export]
fn _PyNamespace_New(t: &Thread, attributes: Option<&Dict>) -> PyResult {
    ops::call_with_dict(t, &taipan_mod_runtime::SimpleNamespace::static_type().as_value(), &[], attributes)
}
