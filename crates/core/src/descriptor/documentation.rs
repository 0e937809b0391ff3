//! Docstrings and signatures. Those from C are read afresh each time, since NumPy and Cython supply them late.

use super::{
    BuiltinFunction, ClassMethodDescriptor, GetSetDescriptor, MemberDescriptor, MethodDescriptor, WrapperDescriptor,
};
use std::ffi::{CStr, c_char};

/// Either part may be empty.
pub struct Documentation {
    pub signature: String,
    pub text: String,
}

impl Documentation {
    /// A docstring gives a signature by starting with `name(parameters)`, a line of `--` and an empty line.
    pub fn parse(name: &str, docstring: &str) -> Self {
        let parts = docstring.strip_prefix(name).and_then(|rest| rest.split_once("\n--\n\n"));
        let is_signature = |it: &str| it.starts_with('(') && it.ends_with(')') && !it.contains("\n\n");
        let (signature, text) = parts.filter(|parts| is_signature(parts.0)).unwrap_or(("", docstring));
        Self { signature: signature.to_owned(), text: text.to_owned() }
    }

    /// # Safety
    /// `docstring` must be null or a C string.
    pub unsafe fn from_c(name: &str, docstring: *const c_char) -> Option<Self> {
        // SAFETY: the caller's promise.
        (!docstring.is_null()).then(|| Self::parse(name, &unsafe { CStr::from_ptr(docstring) }.to_string_lossy()))
    }
}

macro_rules! documented {
    ($($class:ident: |$it:ident| $definition:expr, word $word:literal, $name:expr, $signature:expr, $text:expr;)*) => {$(
        impl $class {
            pub fn documentation(&self) -> Documentation {
                let $it = self;
                let definition = $definition.get().cast::<*const c_char>();
                // SAFETY: the C struct behind this class has its docstring in that word.
                let from_c = (!definition.is_null()).then(|| unsafe { Documentation::from_c($name, *definition.add($word)) });
                let mut found = from_c.flatten().unwrap_or_else(|| Documentation { signature: String::new(), text: $text.to_owned() });
                if found.signature.is_empty() {
                    found.signature = $signature.to_owned();
                }
                found
            }
        }
    )*};
}

documented! {
    BuiltinFunction: |it| it.c_definition, word 3, it.function.name, it.function.text_signature, it.function.doc;
    MethodDescriptor: |it| it.common.c_definition, word 3, it.function.name, it.function.text_signature, it.function.doc;
    ClassMethodDescriptor: |it| it.common.c_definition, word 3, it.function.name, it.function.text_signature, it.function.doc;
    WrapperDescriptor: |it| it.common.c_definition, word 4, it.special.text, it.special.text_signature, it.special.doc;
    MemberDescriptor: |it| it.common.c_definition, word 4, "", "", it.doc;
    GetSetDescriptor: |it| it.common.c_definition, word 3, "", "", it.doc;
}
