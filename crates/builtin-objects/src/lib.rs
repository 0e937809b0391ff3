//! What Python sees of `object`, `type`, modules, descriptors and the singletons, with the built-in functions and `_abc`.

mod abc;
mod annotations;
mod builtins;
mod class;
mod decorator;
mod descriptor;
mod module;
mod object;
mod pickling;
mod property;
mod singleton;
mod superclass;
