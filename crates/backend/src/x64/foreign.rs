//! Calls to users' C functions, whose numbers may be narrower than the IR's.

use taipan_ir::{Field, Foreign, Number};

use super::assembler::{FLOAT_SCRATCH, Flag, Operand, RAX, XMM0};
use super::lower::Lowering;

impl Lowering<'_> {
    /// The arguments are in `places`, as whole words and doubles.
    pub fn narrow_arguments(&mut self, foreign: Foreign, places: impl Iterator<Item = Operand>) {
        for (place, _) in places.zip(foreign.params).filter(|(_, param)| **param == Number::F32) {
            let register = if let Operand::Reg(register) = place { register } else { FLOAT_SCRATCH };
            self.code.narrow_float(register, place);
            self.code.copy(place, register);
        }
    }

    pub fn widen_result(&mut self, foreign: Foreign) {
        let field = match foreign.result {
            None | Some(Number::I64 | Number::U64) => return,
            Some(Number::F32) => return self.code.widen_float(XMM0, XMM0.into()),
            // This changes only a signalling NaN, one of which stands for an unbound variable.
            Some(Number::F64) => return self.code.add_floats(XMM0, Operand::Constant((-0f64).to_bits() as i64)),
            Some(Number::Bool) => {
                self.code.test_bits(RAX, 0xff);
                return self.code.set_if(Flag::NotEqual, RAX);
            }
            Some(Number::I8) => Field::I8,
            Some(Number::U8) => Field::U8,
            Some(Number::I16) => Field::I16,
            Some(Number::U16) => Field::U16,
            Some(Number::I32) => Field::I32,
            Some(Number::U32) => Field::U32,
        };
        self.code.load(field, RAX, RAX.into());
    }
}
