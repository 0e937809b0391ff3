//! Watchpoints. The owner of a watched object calls in here before it changes; nothing here runs Python.

use crate::{Dict, Function, Str, Type, Value};

/// Called for a class whose `watched` flag is set, when it or a base changes or it dies. `None` stands for any attribute.
pub fn class_will_change(_class: &Type, _name: Option<&Str>) {
    todo!()
}

/// Called for a watched dict before a key is added, rebound or removed. `None` stands for all keys, and for its death.
pub fn dict_will_change(_dict: &Dict, _key: Option<&Value>) {
    todo!()
}

pub fn function_will_change(_function: &Function) {
    todo!()
}
