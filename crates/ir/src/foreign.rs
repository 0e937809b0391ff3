//! Calls to functions that know nothing of the runtime.

use taipan_manifest::foreign::Number;

use crate::{Callee, Effects, Returns};

/// A plain C function, which takes no thread. Operands beyond its parameters are only kept alive across the call.
/// An integer operand must be in its parameter's range. If the function can throw, it does so as the C API's do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Foreign {
    pub params: &'static [Number],
    pub result: Option<Number>,
}

impl Foreign {
    pub fn callee(self, name: &'static str, effects: Effects) -> Callee {
        let returns = match self.result {
            None => Returns::Nothing,
            Some(Number::Bool) => Returns::Bool,
            Some(Number::F32 | Number::F64) => Returns::Float,
            Some(_) => Returns::Int,
        };
        Callee { name, effects, returns, consumes: 0, array_from: None, foreign: Some(self) }
    }
}
