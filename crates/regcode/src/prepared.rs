//! Programs that were lowered when the executable was built.
//!
//! Lowering depends on nothing but its `Source`, so such a program serves any code that has an equal one.

use crate::{Handler, Op, Operand, Program, Source};

/// A `Program` in a form that a static can have, and what it was made from.
#[cfg_attr(feature = "bake", derive(databake::Bake), databake(path = taipan_regcode))]
pub struct Prepared<'a> {
    pub source: Source<'a>,
    pub ops: &'a [Op],
    pub offsets: &'a [u32],
    pub operands: &'a [Operand],
    pub handlers: &'a [Handler],
    pub register_count: u32,
}

impl<'a> Prepared<'a> {
    pub fn new(source: Source<'a>, program: &'a Program) -> Self {
        let Program { ops, offsets, operands, handlers, register_count, variable_count: _ } = program;
        Self { source, ops, offsets, operands, handlers, register_count: *register_count }
    }

    /// `table` must be sorted by source.
    pub fn find(table: &[Self], source: &Source<'a>) -> Option<Program> {
        let found = &table[table.binary_search_by(|it| it.source.cmp(source)).ok()?];
        Some(Program {
            ops: found.ops.to_vec(),
            offsets: found.offsets.to_vec(),
            operands: found.operands.to_vec(),
            handlers: found.handlers.to_vec(),
            variable_count: source.variable_count,
            register_count: found.register_count,
        })
    }
}
