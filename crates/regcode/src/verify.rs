//! Proves that every operand that must have a value has one, which lets both tiers read registers unchecked.

use crate::{Handler, Op, Operand, Program, Register};

/// The registers that are certain to hold a value, one bit each.
#[derive(Clone)]
struct Filled(Vec<u64>);

impl Filled {
    #[inline(always)]
    fn has(&self, operand: Operand) -> bool {
        operand
            .register()
            .map_or(operand != Operand::Absent, |it| self.0[it.index() / 64] >> (it.index() % 64) & 1 != 0)
    }

    #[inline(always)]
    fn set(&mut self, register: Register, is_filled: bool) {
        let (word, bit) = (&mut self.0[register.index() / 64], register.index() % 64);
        *word = *word & !(1 << bit) | u64::from(is_filled) << bit;
    }
}

struct Verifier<'a> {
    program: &'a Program,
    /// For each instruction that has been jumped to, where its state starts in `states`.
    state_at: Vec<Option<u32>>,
    states: Vec<u64>,
    /// Visited lowest first, so that a join usually waits for all of its paths.
    pending: std::collections::BinaryHeap<std::cmp::Reverse<u32>>,
}

impl Verifier<'_> {
    fn flow_into(&mut self, target: u32, filled: &Filled) {
        let changed = match self.state_at[target as usize] {
            Some(start) => {
                let known = self.states[start as usize..].iter_mut().zip(&filled.0);
                known
                    .fold(false, |changed, (known, now)| changed | (std::mem::replace(known, *known & now) & !now != 0))
            }
            None => {
                self.state_at[target as usize] = Some(self.states.len() as u32);
                self.states.extend(&filled.0);
                true
            }
        };
        if changed {
            self.pending.push(std::cmp::Reverse(target));
        }
    }

    /// Applies one instruction to `filled`, and says whether its inputs are all there.
    fn step(&mut self, index: u32, handler: Option<&Handler>, filled: &mut Filled, scratch: &mut Filled) -> bool {
        let (program, op) = (self.program, self.program.ops[index as usize]);
        let moved = matches!(op, Op::Move { source, .. } if filled.has(source));
        let (mut position, mut is_sound) = (0, true);
        program.for_each_input(
            op,
            #[inline(always)]
            |input| {
                is_sound &= filled.has(input) || op.is_optional(position);
                input.taken().inspect(|&register| filled.set(register, false));
                position += 1;
            },
        );
        if let Some(handler) = handler.filter(|_| !matches!(op, Op::Move { .. } | Op::BeginHandling { .. })) {
            scratch.0.clone_from(&filled.0);
            (0..=u16::from(handler.saves_origin))
                .for_each(|pushed| scratch.set(Register(handler.first_dead.0 + pushed), true));
            self.flow_into(handler.target, scratch);
        }
        if let Op::Next { target, .. } = op {
            self.flow_into(target, filled);
        }
        program.for_each_output(op, |register| filled.set(register, true));
        match op {
            Op::Move { dst, .. } => filled.set(dst, moved),
            Op::CheckBound { variable } => filled.set(variable, true),
            Op::LoadMethod { receiver, .. } | Op::LoadSpecial { receiver, .. } | Op::LoadSuper { receiver, .. }
                if receiver != Register::DISCARD =>
            {
                filled.set(receiver, false);
            }
            Op::Next { .. } => {}
            _ => op.target().into_iter().for_each(|target| self.flow_into(target, filled)),
        }
        is_sound
    }
}

/// The index of an instruction that may find an operand missing, if there is one.
pub fn first_unsound(program: &Program, parameter_count: u32) -> Option<u32> {
    let mut is_join = vec![false; program.ops.len()];
    let targets =
        program.ops.iter().filter_map(|op| op.target()).chain(program.handlers.iter().map(|handler| handler.target));
    targets.for_each(|target| is_join[target as usize] = true);
    let mut filled = Filled(vec![0; program.register_count as usize / 64 + 1]);
    let mut scratch = filled.clone();
    (0..parameter_count).for_each(|parameter| filled.set(Register(parameter as u16), true));
    let mut verifier =
        Verifier { program, state_at: vec![None; program.ops.len()], states: Vec::new(), pending: Default::default() };
    verifier.flow_into(0, &filled);
    while let Some(std::cmp::Reverse(start)) = verifier.pending.pop() {
        if verifier.pending.peek().is_some_and(|next| next.0 == start) {
            continue;
        }
        let (state, words) = (verifier.state_at[start as usize]? as usize, filled.0.len());
        filled.0.copy_from_slice(&verifier.states[state..state + words]);
        let mut handlers = &program.handlers[program.handlers.partition_point(|handler| handler.end <= start)..];
        for index in start.. {
            handlers = &handlers[usize::from(handlers.first().is_some_and(|handler| handler.end <= index))..];
            if index > start && is_join[index as usize] {
                verifier.flow_into(index, &filled);
                break;
            }
            if !verifier.step(
                index,
                handlers.first().filter(|handler| handler.start <= index),
                &mut filled,
                &mut scratch,
            ) {
                return Some(index);
            }
            if !program.ops[index as usize].falls_through() {
                break;
            }
        }
    }
    None
}
