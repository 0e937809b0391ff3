//! The errors for a missing key, variable or attribute.

use crate::{attributes, base};
use taipan_core::exception::{AttributeError, BaseException, KeyError, NameError};
use taipan_core::prelude::*;

/// A lone argument is the key, which might be invisible without its quotes.
#[slot(KeyError, str)]
fn show_key(t: &Thread, this: &BaseException) -> PyResult<Ref<Str>> {
    if let [key] = this.args.get().as_slice() { ops::repr(t, key) } else { base::str(t, this) }
}

#[slot(NameError, init, "NameError(*args, name=None)")]
fn init_name_error(t: &Thread, this: &NameError, args: Args) -> PyResult<()> {
    base::store_args(&this.base, args.positional());
    base::store_keywords(t, "NameError", args, &[("name", &this.name)])
}

attributes!(NameError {
    /// The name that was not found.
    "name": name,
});

#[slot(AttributeError, init, "AttributeError(*args, name=None, obj=None)")]
fn init_attribute_error(t: &Thread, this: &AttributeError, args: Args) -> PyResult<()> {
    base::store_args(&this.base, args.positional());
    base::store_keywords(t, "AttributeError", args, &[("name", &this.name), ("obj", &this.obj)])
}

attributes!(AttributeError {
    /// The attribute that was asked for.
    "name": name,
    /// The object that was asked.
    "obj": obj,
});

/// The state for pickle, which leaves out `obj` because that often cannot be pickled.
#[method(AttributeError, "__getstate__(self, /)")]
fn state(this: &AttributeError) -> Option<Ref<Dict>> {
    base::state_with(
        &this.base,
        &[(intern!("name"), this.name.get()), (intern!("args"), Some(this.base.args.get().into()))],
    )
}

/// Tell pickle how to rebuild this exception.
#[method(AttributeError, "__reduce__(self, /)")]
fn reduce(this: &AttributeError) -> Value {
    base::reduced(&this.base, this.base.args.get(), state(this))
}
