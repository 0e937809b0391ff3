//! The ways into `importlib`.

use crate::prelude::*;

/// Imports by absolute name, and returns the last module of a dotted one.
pub fn import(_t: &Thread, _name: &str) -> PyResult { todo!() }
pub fn import_attribute(_t: &Thread, _module: &str, _name: &str) -> PyResult { todo!() }
/// `IMPORT_NAME`, through the `__import__` of `builtins`.
pub fn import_name(_t: &Thread, _frame: &crate::frame::Frame, _name: &Str, _from_list: &Value, _level: &Value) -> PyResult { todo!() }
/// `IMPORT_FROM`.
pub fn import_from(_t: &Thread, _module: &Value, _name: &Str) -> PyResult { todo!() }
/// Copies a module's public names into a namespace.
pub fn import_star(_t: &Thread, _module: &Value, _namespace: &Value) -> PyResult<()> { todo!() }
