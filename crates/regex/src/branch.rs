//! Tables that take a long list of alternatives straight to those that fit the next two characters.

use crate::program::{Instruction, Label, Program};
use crate::symbols::{END, Symbols};

/// With fewer ways, trying each is as quick.
const FEWEST_WAYS: usize = 4;

/// A chain of forks, each the second choice of the one before.
pub struct Branch {
    /// For the next symbol and the one after it, a bit for each way that it allows.
    allowed: [[u32; END + 1]; 2],
    pub ways: Vec<Way>,
}

#[derive(Clone, Copy)]
pub struct Way {
    /// Where this way and the later ones are chosen among.
    pub fork: Label,
    pub body: Label,
}

impl Branch {
    fn new(program: &Program, ways: Vec<Way>) -> Self {
        let mut allowed = [[0; END + 1]; 2];
        for (bit, way) in ways.iter().enumerate() {
            let sets = [program.viable[way.body as usize], viable_after_one(program, way.body)];
            for (masks, symbols) in allowed.iter_mut().zip(sets) {
                symbols.members().for_each(|symbol| masks[symbol] |= 1 << bit);
            }
        }
        Self { allowed, ways }
    }

    /// A bit for each way, from the one numbered `from`, that might succeed.
    #[inline(always)]
    pub fn open_ways(&self, from: u8, [next, after_next]: [usize; 2]) -> u32 {
        self.allowed[0][next] & self.allowed[1][after_next] & u32::MAX << from
    }
}

/// What can follow the first character that is matched from `label`.
fn viable_after_one(program: &Program, label: Label) -> Symbols {
    const MOST_SKIPPED: usize = 4;
    for at in (label as usize..).take(MOST_SKIPPED) {
        match program.instructions[at] {
            Instruction::Char(_) | Instruction::Class(_) => return program.viable[at + 1],
            Instruction::Mark(_) | Instruction::At(_) => {}
            Instruction::Jump(target) if target as usize == at + 1 => {}
            _ => break,
        }
    }
    Symbols::ALL
}

/// Gives each long chain of forks a table. `program.viable` must be filled in.
pub fn tabulate(program: &mut Program) {
    let mut ways = Vec::new();
    for start in 0..program.instructions.len() as Label {
        let mut fork = start;
        ways.clear();
        while ways.len() + 1 < u32::BITS as usize
            && let Instruction::Fork { first, second, tabulated: None } = program.instructions[fork as usize]
            && second > fork
        {
            ways.push(Way { fork, body: first });
            fork = second;
        }
        if ways.len() + 1 < FEWEST_WAYS {
            continue;
        }
        for (way, number) in ways.iter().zip(0..) {
            if let Instruction::Fork { tabulated, .. } = &mut program.instructions[way.fork as usize] {
                *tabulated = Some((program.branches.len() as u32, number));
            }
        }
        ways.push(Way { fork, body: fork });
        program.branches.push(Branch::new(program, ways.clone()));
    }
}
