//! Calls to the functions that an extension defines.

use crate::exposure::{Exposed, Lent, checked_result};
use crate::extension::optional_text;
use std::ffi::{CStr, c_char, c_int};
use taipan_core::descriptor::BuiltinFunction;
use taipan_core::native::NativeFunction;
use taipan_core::prelude::*;

const VARARGS: c_int = 0x1;
const KEYWORDS: c_int = 0x2;
const NO_ARGS: c_int = 0x4;
const ONE_ARG: c_int = 0x8;
const FASTCALL: c_int = 0x80;

#[repr(C)]
union Implementation {
    plain: unsafe extern "C" fn(Lent, Option<Lent>) -> Option<Exposed>,
    /// A function without `KEYWORDS` ignores the last argument, here and below.
    with_keywords: unsafe extern "C" fn(Lent, Lent, Option<Lent>) -> Option<Exposed>,
    fast: unsafe extern "C" fn(Lent, *const Exposed, usize, Option<Lent>) -> Option<Exposed>,
}

/// `PyMethodDef`.
#[repr(C)]
pub struct MethodDefinition {
    name: *const c_char,
    implementation: Implementation,
    flags: c_int,
    doc: *const c_char,
}

impl MethodDefinition {
    pub fn is_end(&self) -> bool {
        self.name.is_null()
    }

    pub fn name(&self, t: &Thread) -> PyResult<&'static str> {
        // SAFETY: every entry but the last has a static name.
        unsafe { CStr::from_ptr(self.name) }
            .to_str()
            .map_err(|_| error!(t, SystemError, "a function's name is not UTF-8"))
    }

    /// The function as an attribute of `module`.
    pub fn bind(&'static self, t: &Thread, module: &Module, module_name: &Str) -> PyResult<Ref<BuiltinFunction>> {
        let name = self.name(t)?;
        if !matches!(self.flags & !KEYWORDS, VARARGS | FASTCALL) && !matches!(self.flags, NO_ARGS | ONE_ARG) {
            raise!(t, SystemError, "{name}() method: bad call flags");
        }
        // SAFETY: the API makes this null or a static string.
        let doc = unsafe { optional_text(self.doc) }.map_or("", |doc| doc.to_string().leak());
        let description = Box::leak(Box::new(NativeFunction { name, text_signature: "", doc, call }));
        let function = BuiltinFunction::reflexive(description, Some(Exposed::new(module.to_value()).into_value()));
        function.c_definition.set(std::ptr::from_ref(self).cast());
        function.module.set(Some(module_name.to_value()));
        Ok(function)
    }
}

fn call(t: &Thread, this: &Value, args: Args) -> PyResult {
    let function = this.downcast::<BuiltinFunction>().expect("a reflexive function receives itself");
    // SAFETY: `bind` stored a definition here.
    let MethodDefinition { implementation, flags, .. } = unsafe { &*function.c_definition.get().cast() };
    let module = Lent::of(function.receiver.as_ref().expect("`bind` stored a module"));
    let name = || {
        format!(
            "{}.{}",
            function.module.get().as_ref().and_then(Value::downcast::<Str>).unwrap_or(Str::empty()),
            function.function.name
        )
    };
    if args.has_keywords() && flags & KEYWORDS == 0 {
        raise!(t, TypeError, "{}() takes no keyword arguments", name());
    }
    // SAFETY: the flags say which signature the function has, and what is passed outlives the call.
    let result = unsafe {
        match (*flags, args.values()) {
            (NO_ARGS, []) => (implementation.plain)(module, None),
            (NO_ARGS, given) => raise!(t, TypeError, "{}() takes no arguments ({} given)", name(), given.len()),
            (ONE_ARG, [only]) => (implementation.plain)(module, Some(Exposed::new(only.clone()).lend())),
            (ONE_ARG, given) => raise!(t, TypeError, "{}() takes exactly one argument ({} given)", name(), given.len()),
            (flags, values) if flags & FASTCALL != 0 => {
                let values: Vec<_> = values.iter().cloned().map(Exposed::new).collect();
                let names = args.names().map(|names| Exposed::new(names.to_value()));
                (implementation.fast)(
                    module,
                    values.as_ptr(),
                    args.positional().len(),
                    names.as_ref().map(Exposed::lend),
                )
            }
            _ => {
                let positional = Exposed::new(Tuple::from_slice(args.positional()).into());
                let keywords = args.has_keywords().then(|| Exposed::new(args.keywords().to_dict().into()));
                (implementation.with_keywords)(module, positional.lend(), keywords.as_ref().map(Exposed::lend))
            }
        }
    };
    checked_result(t, result, || format!("<built-in function {}>", function.function.name))
}
