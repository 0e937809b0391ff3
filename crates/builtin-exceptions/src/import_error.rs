//! `ImportError`.

use crate::{attributes, base};
use taipan_core::exception::ImportError;
use taipan_core::prelude::*;

#[slot(ImportError, init, "ImportError(*args, name=None, path=None, name_from=None)")]
fn init(t: &Thread, this: &ImportError, args: Args) -> PyResult<()> {
    base::store_args(&this.base, args.positional());
    let keywords = [("name", &this.name), ("path", &this.path), ("name_from", &this.name_from)];
    base::store_keywords(t, "ImportError", args, &keywords)?;
    this.msg.set(if let [message] = args.positional() { Some(message.clone()) } else { None });
    Ok(())
}

#[slot(ImportError, str)]
fn str(t: &Thread, this: &ImportError) -> PyResult {
    this.msg.get().filter(Value::is_exactly::<Str>).map_or_else(|| base::str(t, &this.base).map(Value::from), Ok)
}

/// Tell pickle how to rebuild this exception.
#[method(ImportError, "__reduce__(self, /)")]
fn reduce(this: &ImportError) -> Value {
    let attributes = [
        (intern!("name"), this.name.get()),
        (intern!("path"), this.path.get()),
        (intern!("name_from"), this.name_from.get()),
    ];
    base::reduced(&this.base, this.base.args.get(), base::state_with(&this.base, &attributes))
}

attributes!(ImportError {
    /// What went wrong.
    "msg": msg,
    /// The module's name.
    "name": name,
    /// The module's file.
    "path": path,
    /// The name that was to be taken from the module.
    "name_from": name_from,
});
