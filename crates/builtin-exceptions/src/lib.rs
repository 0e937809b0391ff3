//! Methods of exceptions and tracebacks, their display, and warnings.
#![forbid(unsafe_code)]

mod base;
pub mod display;
mod group;
mod import_error;
mod lookup_errors;
mod os_error;
mod registry;
mod suggestions;
mod syntax_error;
mod traceback;
mod unicode_errors;
mod unraisable;
pub mod warnings;

/// Declares writable attributes that read as `None` while their field is empty.
macro_rules! attributes {
    ($class:ident { $($(#[$doc:meta])* $name:literal: $($field:ident).+,)* }) => {
        const _: () = {
            #[class_init($class)]
            fn present(_t: &Thread, namespace: &Dict) -> PyResult<()> {
                taipan_core::descriptor::present_as_members(namespace, &[$($name),*]);
                Ok(())
            }
        };
        $(
        const _: () = {
            $(#[$doc])*
            #[getter($class, $name)]
            fn get(this: &$class) -> Option<Value> {
                this.$($field).+.get()
            }

            #[setter($class, $name)]
            fn set(this: &$class, value: Option<&Value>) {
                this.$($field).+.set(value.cloned());
            }
        };
    )*};
}

use attributes;
