//! `_pickle`. It writes the same bytes as CPython's does.
//!
//! A `Saver` or a `Loader` does one pickle's work and lives on the stack. The `Pickler` and `Unpickler` objects hold only
//! the settings and the memo that outlast it.
#![forbid(unsafe_code)]

mod buffer;
mod load;
mod opcode;
mod pickler;
mod registry;
mod save;
mod unpickler;

use std::cell::Cell;
use taipan_core::prelude::*;

native_module!(PICKLE, "_pickle", "The native pickler and unpickler behind the pickle module.");

const HIGHEST_PROTOCOL: u8 = 5;

/// The base of the errors of pickling and unpickling.
#[class("_pickle.PickleError", base = exception::Exception, subclassable)]
struct PickleError;

/// An object cannot be pickled.
#[class("_pickle.PicklingError", base = PickleError, subclassable)]
struct PicklingError;

/// A pickle is damaged, or needs something that was not given.
#[class("_pickle.UnpicklingError", base = PickleError, subclassable)]
struct UnpicklingError;

#[module_init(PICKLE)]
fn initialize(t: &Thread, module: &Module) -> PyResult<()> {
    module.add_class::<PickleError>();
    module.add_class::<PicklingError>();
    module.add_class::<UnpicklingError>();
    module.add_class::<buffer::PickleBuffer>();
    module.add_class::<pickler::Pickler>();
    module.add_class::<unpickler::Unpickler>();
    registry::initialize(t)
}

macro_rules! pickling_error {
    ($t:expr, $($message:tt)+) => { error!($t, class = $crate::PicklingError::static_type(), $($message)+) };
}

macro_rules! unpickling_error {
    ($t:expr, $($message:tt)+) => { error!($t, class = $crate::UnpicklingError::static_type(), $($message)+) };
}

use {pickling_error, unpickling_error};

/// Runs `work` on a pickler or an unpickler that nothing else may use meanwhile.
fn exclusively<R>(t: &Thread, is_busy: &Cell<bool>, name: &str, work: impl FnOnce() -> PyResult<R>) -> PyResult<R> {
    if is_busy.replace(true) {
        raise!(t, RuntimeError, "{name} object is already used");
    }
    let result = work();
    is_busy.set(false);
    result
}

/// Lets the instances of `$class`, which have no `__dict__`, replace one method by assigning to it.
macro_rules! assignable_method {
    ($class:ident, $field:ident, $name:literal) => {
        #[slot($class, get_attribute)]
        fn get_attribute(t: &Thread, this: &$class, name: &Str) -> PyResult {
            let assigned = this.$field.get().filter(|_| name.equals($name));
            assigned.map_or_else(|| ops::generic_get_attribute(t, &this.as_value(), name), Ok)
        }

        #[slot($class, set_attribute)]
        fn set_attribute(t: &Thread, this: &$class, name: &Str, value: Option<&Value>) -> PyResult<()> {
            if !name.equals($name) {
                return ops::generic_set_attribute(t, &this.as_value(), name, value);
            }
            this.$field.set(value.cloned());
            Ok(())
        }
    };
}

use assignable_method;

/// The pickle of a memo's proxy, which comes back as a dict.
fn reduce_memo(contents: Ref<Dict>) -> Value {
    (Dict::static_type(), (contents,)).into()
}
