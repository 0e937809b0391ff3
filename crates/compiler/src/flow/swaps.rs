//! Getting rid of `Swap`s.

use taipan_bytecode::Opcode::*;

use super::*;

pub(super) fn simplify(code: &mut [Instruction]) {
    let mut index = 0;
    while let Some(distance) = code[index..].iter().position(|instruction| instruction.opcode == Swap) {
        index += distance;
        let length = code[index..].iter().take_while(|it| matches!(it.opcode, Swap | Nop)).count();
        let run = &mut code[index..index + length];
        let mut last = index;
        if run[1..].iter().any(|instruction| instruction.opcode == Swap) {
            shorten_run(run);
            last += length - 1;
        }
        reorder_stores(code, last);
        index = last + 1;
    }
}

/// Rewrites a run of `Swap`s and `Nop`s to make the same permutation with the fewest swaps, at the end of the run.
fn shorten_run(run: &mut [Instruction]) {
    let depth = run.iter().map(|swap| swap.arg as usize).max().unwrap_or(0);
    let mut permutation: Vec<Option<usize>> = (0..depth).map(Some).collect();
    for swap in run.iter_mut().filter(|swap| swap.opcode == Swap) {
        permutation.swap(0, swap.arg as usize - 1);
        swap.erase();
    }
    // Each cycle is walked once, and once more through its start unless that is the top. This finds the swaps that undo
    // the permutation, so they are written back to front.
    let mut slots = run.iter_mut().rev();
    for start in 0..depth {
        let mut position = Some(start).filter(|_| permutation[start].is_some_and(|source| source != start));
        while let Some(at) = position {
            if at > 0 {
                slots.next().expect("no sequence is shorter than the shortest").set(Swap, at as u32 + 1);
            }
            position = permutation[at].take();
        }
    }
}

fn only_pops(instruction: &Instruction) -> bool {
    matches!(instruction.opcode, StoreFast | StoreFastMaybeNull | PopTop)
}

/// Where the swaps at and before `last` feed plain stores and pops, exchanges those instead of the values.
fn reorder_stores(code: &mut [Instruction], last: usize) -> Option<()> {
    for index in (0..=last).rev() {
        if code[index].is_nop() || only_pops(&code[index]) {
            continue;
        }
        let distance = Some(code[index]).filter(|swap| swap.opcode == Swap)?.arg as usize;
        let line = code[index + 1..].iter().find(|next| !next.is_nop())?.span.line;
        // Across lines a debugger could see the order change.
        let mut consumers = (index + 1..code.len())
            .skip_while(|&at| code[at].is_nop())
            .take_while(|&at| line < 0 || code[at].span.line == line)
            .filter(|&at| !code[at].is_nop())
            .take_while(|&at| only_pops(&code[at]));
        let (top, deep) = (consumers.next()?, consumers.nth(distance.checked_sub(2)?)?);
        let stored = |at: usize| matches!(code[at].opcode, StoreFast | StoreFastMaybeNull).then_some(code[at].arg);
        let is_stored_twice =
            |end: usize| stored(end).is_some() && (top..=deep).any(|at| at != end && stored(at) == stored(end));
        if is_stored_twice(top) || is_stored_twice(deep) {
            return None;
        }
        code[index].erase();
        code.swap(top, deep);
    }
    Some(())
}
