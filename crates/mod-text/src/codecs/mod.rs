//! `_codecs`: the registries, the standard error handlers and the built-in codecs.

mod builtin;
mod charmap;
mod driver;
mod escapes;
mod handlers;
mod multibyte;
mod registry;

use taipan_core::prelude::*;

native_module!(CODECS, "_codecs", "The registry of codecs, and the ones that are built in. Use them through `codecs`.");
