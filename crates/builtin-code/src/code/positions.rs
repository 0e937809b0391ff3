//! Relating instructions to the source, and listing branches.

use taipan_bytecode::{Opcode, instructions};
use taipan_core::Code;
use taipan_core::prelude::*;

fn known(number: i32) -> Value {
    (number >= 0).then_some(number).into()
}

fn iterator(t: &Thread, items: impl Iterator<Item = Value>) -> PyResult {
    ops::iter(t, &Tuple::from_vec(items.collect()).into())
}

/// The longest ranges of byte offsets that lie on one line each.
fn line_ranges(code: &Code) -> Vec<(u64, u64, i32)> {
    let mut ranges: Vec<(u64, u64, i32)> = Vec::new();
    for (units, position) in code.positions() {
        let end = u64::from(units.end) * 2;
        match ranges.last_mut() {
            Some(last) if last.2 == position.line => last.1 = end,
            _ => ranges.push((u64::from(units.start) * 2, end, position.line)),
        }
    }
    ranges
}

/// Iterate over (start, end, line) for the ranges of bytecode; line is None where there is none.
#[method(Code, "co_lines(self, /)")]
fn lines(t: &Thread, this: &Code) -> PyResult {
    iterator(t, line_ranges(this).into_iter().map(|(start, end, line)| (start, end, known(line)).into()))
}

/// Iterate over (line, end line, column, end column) for each code unit.
#[method(Code, "co_positions(self, /)")]
fn positions(t: &Thread, this: &Code) -> PyResult {
    let by_unit = this.positions().flat_map(|(units, at)| {
        std::iter::repeat_n(
            Tuple::from_array([at.line, at.end_line, at.column, at.end_column].map(known)).into(),
            units.len(),
        )
    });
    iterator(t, by_unit)
}

/// Iterate over the offsets of each branch and of its two outcomes.
#[method(Code, "co_branches(self, /)")]
fn branches(t: &Thread, this: &Code) -> PyResult {
    let branches = instructions(this.bytecode().as_slice()).flatten().filter_map(|branch| {
        let (here, next, target) = (u64::from(branch.offset), u64::from(branch.end()), u64::from(branch.target()?));
        // Each outcome is given as the first instruction past those that only mark it or clean up.
        let units = match branch.opcode {
            Opcode::ForIter => [here, next, target + 2],
            Opcode::EndAsyncFor => [target, target + 2, next],
            Opcode::PopJumpIfFalse | Opcode::PopJumpIfTrue | Opcode::PopJumpIfNone | Opcode::PopJumpIfNotNone => {
                [here, next + 1, target]
            }
            _ => return None,
        };
        Some(Tuple::from_array(units.map(|unit| (unit * 2).into())).into())
    });
    iterator(t, branches)
}

/// Pairs of steps in offset and in line, each split to fit a byte.
#[getter(Code, "co_lnotab")]
fn line_steps(t: &Thread, this: &Code) -> PyResult<Ref<Bytes>> {
    exception::warn(
        t,
        exception::DeprecationWarning::static_type(),
        "co_lnotab is deprecated, use co_lines instead.",
        1,
    )?;
    let (mut table, mut offset, mut line) = (Vec::new(), 0, i64::from(this.first_line));
    for (start, _, next_line) in line_ranges(this).into_iter().filter(|range| range.2 >= 0) {
        while start - offset > 255 && line != i64::from(next_line) {
            table.extend([255, 0]);
            offset += 255;
        }
        while line != i64::from(next_line) {
            let step = (i64::from(next_line) - line).clamp(-128, 127);
            table.extend([(start - offset) as u8, step as u8]);
            (offset, line) = (start, line + step);
        }
    }
    Ok(Bytes::new(&table))
}
