//! `_json`: the scanner and the one-shot encoder that the `json` package prefers to its own.
#![forbid(unsafe_code)]

mod decode;
mod encode;
mod string;

use taipan_core::import;
use taipan_core::prelude::*;

native_module!(JSON, "_json", "The native scanner and encoder behind the json package.");

#[module_init(JSON)]
fn initialize(_t: &Thread, module: &Module) -> PyResult<()> {
    module.add("make_scanner", decode::Scanner::static_type());
    module.add("make_encoder", encode::Encoder::static_type());
    Ok(())
}

/// Raises `JSONDecodeError`.
#[cold]
fn malformed(t: &Thread, document: &Str, message: &str, at: isize) -> Raised {
    let class = import::import_attribute(t, "json.decoder", "JSONDecodeError");
    match class.and_then(|class| call!(t, &class, message, document, at)) {
        Ok(error) => exception::raise_object(t, &error),
        Err(raised) => raised,
    }
}

fn first_argument<'a>(t: &Thread, given: &'a Value) -> PyResult<&'a Str> {
    given.downcast().ok_or_else(|| error!(t, TypeError, "first argument must be a string, not {}", given.type_name()))
}

/// Declares read-only attributes that are fields of the same name, in the class or in one part of it.
macro_rules! attributes {
    ($class:ident: $($field:ident $name:tt),*) => {
        attributes! { @getters $class: $($field [$field] $name)* }
    };
    ($class:ident.$part:ident: $($field:ident $name:tt),*) => {
        attributes! { @getters $class: $($field [$part.$field] $name)* }
    };
    (@getters $class:ident: $($field:ident [$($path:tt)*] $name:tt)*) => {$(
        #[getter($class, $name)]
        fn $field(this: &$class) -> Value {
            this.$($path)*.to_owned().into()
        }
    )*};
}
use attributes;
