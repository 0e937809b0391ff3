//! The text form of a function, for dumps and for testing passes.
//!
//! ```text
//! declare sqrt -> float reads []
//! b0:
//!   v0 = argument 0
//!   v1 = untag_float v0 exit [v0]
//!   v2 = call sqrt 0, v1
//!   branch true -> b1, b2
//! ```
//!
//! Constants are written in place: `1`, `1.0`, `true`, `#0x3` for an uncounted object word and `@0x10` for a known
//! object. A value that only exits need is printed before the first block. Callees are declared only to the parser.

mod parse;
mod print;

use crate::{Cond, Field, FloatOp, IntOp, Op, Repr, Returns};

/// The operations that their name alone describes, with their results.
const PLAIN: &[(&str, Op, Repr)] = &[
    ("one_of", Op::OneOf, Repr::Bool),
    ("not", Op::Not, Repr::Bool),
    ("int_to_float", Op::IntToFloat, Repr::Float),
    ("float_to_int", Op::FloatToInt, Repr::Int),
    ("bool_to_int", Op::BoolToInt, Repr::Int),
    ("untag_int", Op::UntagInt, Repr::Int),
    ("untag_float", Op::UntagFloat, Repr::Float),
    ("unbox_float", Op::UnboxFloat, Repr::Float),
    ("unbox_number", Op::UnboxNumber, Repr::Float),
    ("immediate", Op::Immediate, Repr::Object),
    ("give", Op::Give, Repr::Int),
    ("tag_int", Op::TagInt, Repr::Object),
    ("tag_float", Op::TagFloat, Repr::Object),
    ("box_int", Op::BoxInt, Repr::Object),
    ("box_float", Op::BoxFloat, Repr::Object),
    ("box_bool", Op::BoxBool, Repr::Object),
    ("guard", Op::Guard, Repr::Void),
    ("pin", Op::Pin, Repr::Void),
    ("enter", Op::Enter, Repr::Void),
    ("poll", Op::Poll, Repr::Void),
    ("check", Op::Check, Repr::Void),
    ("check_releases", Op::CheckReleases, Repr::Void),
    ("jump", Op::Jump, Repr::Void),
    ("branch", Op::Branch, Repr::Void),
    ("return", Op::Return, Repr::Void),
    ("leave", Op::Exit, Repr::Void),
];

/// An enum that is written as the lower-case name of its variant.
trait Named: Copy + std::fmt::Debug + 'static {
    const ALL: &[Self];

    fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    fn named(name: &str) -> Result<Self, String> {
        Self::ALL.iter().copied().find(|each| each.name() == name).ok_or_else(|| format!("unknown name `{name}`"))
    }
}

macro_rules! named {
    ($($type:ident: $($variant:ident)*;)*) => {
        $(impl Named for $type {
            const ALL: &[Self] = &[$(Self::$variant),*];
        })*
    };
}

named! {
    Repr: Void Object Int Float Bool;
    IntOp: Add Sub Mul And Or Xor Shl Sar FloorDiv Mod;
    FloatOp: Add Sub Mul Div Neg Abs Sqrt Floor;
    Cond: Eq Ne Lt Le Gt Ge Below;
    Field: Object Optional Size Address I64 I32 U32 I16 U16 I8 U8 F64;
    Returns: Nothing Owned Optional Borrowed Address Int Float Bool;
}
