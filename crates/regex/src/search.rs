//! Skipping the places where no match can start.

use std::collections::BTreeSet;

use memchr::memmem::Finder;
use taipan_text::{Text, TextBuf, Unit, search};

use crate::MAX_REPEAT;
use crate::program::{Anchor, Instruction, Label, Program};
use crate::symbols::{END, Symbols, symbol_at, symbol_of};

/// How many leading characters a [`Window`] can test: one for each bit of a mask.
const WINDOW_LIMIT: u32 = u8::BITS;

pub struct Prefilter {
    /// The anchor that every match begins with.
    anchor: Option<Anchor>,
    /// The text that every match begins with, and what finds that in Latin-1.
    prefix: TextBuf,
    finder: Option<Finder<'static>>,
    window: Window,
    /// The class that the pattern begins by repeating without bound.
    leading_run: Option<u32>,
}

impl Prefilter {
    pub fn new(program: &Program) -> Self {
        let leading = || program.instructions.iter().filter(|instruction| !matches!(instruction, Instruction::Mark(_)));
        let prefix: TextBuf = leading()
            .filter(|instruction| !matches!(instruction, Instruction::At(_)))
            .map_while(|instruction| match *instruction {
                Instruction::Char(code) if code <= char::MAX.into() => Some(code),
                _ => None,
            })
            .collect();
        let reads_groups =
            leading().any(|it| matches!(it, Instruction::Backreference { .. } | Instruction::IfGroup { .. }));
        let (anchor, leading_run) = match leading().next() {
            Some(&Instruction::At(anchor)) => (Some(anchor), None),
            Some(&Instruction::Span { class, bounds, .. }) if bounds.max == MAX_REPEAT && !reads_groups => {
                (None, Some(class))
            }
            _ => (None, None),
        };
        let finder = match prefix.as_text() {
            Text::Latin1(bytes @ [_, ..]) => Some(Finder::new(bytes).into_owned()),
            _ => None,
        };
        Self { anchor, prefix, finder, window: Window::new(program), leading_run }
    }

    /// The first position from `from` on where a match might start. `units` are those of `subject`.
    #[inline]
    pub fn next_candidate<U: Unit>(&self, subject: Text, units: &[U], from: usize) -> Option<usize> {
        let rest = units.get(from..)?;
        let skipped = match (self.anchor, &self.finder, subject) {
            (Some(Anchor::Start), ..) => (from == 0).then_some(0),
            (_, Some(finder), Text::Latin1(bytes)) => finder.find(&bytes[from..]),
            _ if !self.prefix.is_empty() => search::find(U::text(rest), self.prefix.as_text()),
            (Some(Anchor::LineStart), _, Text::Latin1(bytes)) if from > 0 => memchr::memchr(b'\n', &bytes[from - 1..]),
            _ if self.window.width == 0 => (0..=rest.len()).find(|&at| self.window.first.contains(symbol_at(rest, at))),
            _ => self.window.find(rest),
        };
        skipped.map(|skipped| from + skipped)
    }

    /// Where to look next after no match began at `start`.
    ///
    /// An attempt that begins with an unbounded run has tried every continuation open to a later start in that run.
    #[inline]
    pub fn after_failure<U: Unit>(&self, program: &Program, units: &[U], start: usize) -> usize {
        start + 1 + self.leading_run.map_or(0, |class| program.classes[class as usize].run_length(&units[start..]))
    }
}

/// What each of the first few characters of a match can be, for a shift-and scan.
struct Window {
    /// Bit `n` of a symbol's mask says that it may stand at offset `n`.
    masks: [u8; END],
    /// Zero if a match can be empty.
    width: u32,
    first: Symbols,
}

/// A point in the program and, if that is a span, how many characters it has taken.
type Thread = (Label, u32);

impl Window {
    fn new(program: &Program) -> Self {
        let mut window = Self { masks: [0; END], width: 0, first: program.viable[0] };
        let mut threads = vec![(0, 0)];
        while window.width < WINDOW_LIMIT {
            let Some((mut symbols, advanced)) = step(program, threads) else { break };
            if window.width == 0 {
                symbols = symbols & window.first;
            }
            for symbol in symbols.members().filter(|&symbol| symbol != END) {
                window.masks[symbol] |= 1 << window.width;
            }
            window.width += 1;
            threads = advanced;
        }
        window
    }

    #[inline]
    fn find<U: Unit>(&self, units: &[U]) -> Option<usize> {
        let complete = 1 << (self.width - 1);
        let mut partial = 0u32;
        let last = units.iter().position(|unit| {
            partial = (2 * partial + 1) & u32::from(self.masks[symbol_of(unit.code())]);
            partial & complete != 0
        })?;
        Some(last + 1 - self.width as usize)
    }
}

/// Move every thread past one character, ignoring assertions. Returns what that character can be and the threads after
/// it, or `None` if some thread needs no further character.
fn step(program: &Program, mut pending: Vec<Thread>) -> Option<(Symbols, Vec<Thread>)> {
    let (mut symbols, mut advanced, mut seen) = (Symbols::NONE, Vec::new(), BTreeSet::new());
    while let Some((label, taken)) = pending.pop() {
        if !seen.insert((label, taken)) {
            continue;
        }
        let mut consume = |these: Symbols, thread: Thread| {
            symbols = symbols | these;
            advanced.push(thread);
        };
        let next = (label + 1, 0);
        match program.instructions[label as usize] {
            Instruction::Char(code) => consume(Symbols::of_char(code), next),
            Instruction::Class(class) => consume(program.classes[class as usize].symbols, next),
            Instruction::Span { class, bounds, .. } => {
                if taken < bounds.max {
                    consume(program.classes[class as usize].symbols, (label, taken + 1));
                }
                pending.extend((taken >= bounds.min).then_some(next));
            }
            Instruction::At(_) | Instruction::Mark(_) | Instruction::AtomicStart(_) | Instruction::AtomicEnd(_) => {
                pending.push(next);
            }
            Instruction::LoopStart { test, .. } => {
                let is_mandatory = matches!(program.instructions[test as usize], Instruction::LoopTest { bounds, .. } if bounds.min > 0);
                pending.push(if is_mandatory { next } else { (test, 0) });
            }
            Instruction::Jump(target) | Instruction::LookStart { after: target, .. } => pending.push((target, 0)),
            Instruction::Fork { first, second, .. } => pending.extend([(first, 0), (second, 0)]),
            Instruction::IfGroup { otherwise: target, .. } | Instruction::LoopTest { body: target, .. } => {
                pending.extend([next, (target, 0)]);
            }
            Instruction::Fail => {}
            Instruction::Backreference { .. } | Instruction::LookEnd { .. } | Instruction::Accept => return None,
        }
    }
    Some((symbols, advanced))
}
