//! The backtracking machine.
//!
//! Untried alternatives are [`Choice`]s on one stack. Changes to registers are logged on a second, the trail, and undone
//! when an older choice is resumed. Keeping the two apart lets an atomic group drop its choices in constant time.

use taipan_text::Unit;

use crate::branch::Branch;
use crate::class::{Class, Fold};
use crate::program::{self, Anchor, Bounds, Greed, Instruction, Label, Program, Register};
use crate::symbols::symbol_at;
use crate::{Placement, Query};

const UNSET: usize = usize::MAX;
/// Failures and loop rounds between two calls of `keep_going`.
const STEPS_PER_POLL: u32 = 4096;
/// A [`Scratch`] keeps no more than this many choices or trail entries allocated while idle.
const IDLE_CAPACITY: usize = 256;

/// Why a run ended without an answer.
#[derive(Debug, PartialEq, Eq)]
pub enum Stopped {
    Interrupted,
    OutOfMemory,
}

/// The machine's working memory, which callers keep between runs to save allocating it.
#[derive(Default)]
pub struct Scratch {
    registers: Vec<usize>,
    choices: Vec<Choice>,
    trail: Vec<(Register, usize)>,
}

impl Scratch {
    pub(crate) fn captures(&self, groups: u32) -> Captures<'_> {
        Captures { registers: &self.registers[..=program::last_group_register(groups) as usize] }
    }

    /// Give back the memory that an unusually deep run needed.
    #[inline]
    pub fn trim(&mut self) {
        if self.choices.capacity().max(self.trail.capacity()) > IDLE_CAPACITY {
            *self = Self::default();
        }
    }
}

/// Where a match and its groups lie.
#[derive(Clone, Copy)]
pub struct Captures<'a> {
    registers: &'a [usize],
}

/// A copy of [`Captures`] that outlasts the run.
pub struct SavedCaptures(Box<[usize]>);

impl SavedCaptures {
    #[inline]
    pub fn get(&self) -> Captures<'_> {
        Captures { registers: &self.0 }
    }
}

impl Captures<'_> {
    #[inline]
    pub fn save(self) -> SavedCaptures {
        SavedCaptures(self.registers.into())
    }

    /// The start and end of the whole match.
    #[inline]
    pub fn whole(self) -> (usize, usize) {
        (self.registers[0], self.registers[1])
    }

    /// The start and end of a group, if it took part. Group 0 is the whole match.
    #[inline]
    pub fn span(self, group: usize) -> Option<(usize, usize)> {
        group_span(self.registers, group)
    }

    /// The group that closed last.
    #[inline]
    pub fn last_group(self) -> Option<usize> {
        self.registers.last().copied().filter(|&group| group != UNSET)
    }
}

#[inline]
fn group_span(registers: &[usize], group: usize) -> Option<(usize, usize)> {
    let (start, end) = (registers[2 * group], registers[2 * group + 1]);
    (start <= end && end != UNSET).then_some((start, end))
}

#[derive(Clone, Copy)]
enum Retry {
    /// Continue at the label.
    Jump,
    /// End the greedy span before the label earlier, but not before the limit.
    Shorten,
    /// End the lazy span before the label later, but not after the limit.
    Lengthen,
    /// Take another round of the lazy loop whose test is at the label.
    Round,
}

#[derive(Clone, Copy)]
struct Choice {
    retry: Retry,
    label: Label,
    position: usize,
    limit: usize,
    trail: usize,
}

pub struct Machine<'a, U> {
    program: &'a Program,
    units: &'a [U],
    scratch: &'a mut Scratch,
    keep_going: &'a mut dyn FnMut() -> bool,
    /// A match has to reach at least this far.
    least_end: usize,
    steps_left: u32,
    /// Whether a failed attempt may have left groups set.
    marked: bool,
}

impl<'a, U: Unit> Machine<'a, U> {
    #[inline]
    pub fn new(
        program: &'a Program,
        units: &'a [U],
        query: &Query,
        scratch: &'a mut Scratch,
        keep_going: &'a mut dyn FnMut() -> bool,
    ) -> Result<Self, Stopped> {
        scratch.registers.clear();
        scratch.registers.try_reserve(program.registers as usize).map_err(|_| Stopped::OutOfMemory)?;
        scratch.registers.resize(program.registers as usize, UNSET);
        let required_end = if query.placement == Placement::Whole { units.len() } else { 0 };
        let least_end = required_end.max(query.start + usize::from(query.must_advance));
        Ok(Self { program, units, scratch, keep_going, least_end, steps_left: STEPS_PER_POLL, marked: false })
    }

    /// Look for a match that begins at `start`, and leave its spans in the registers.
    pub fn attempt(&mut self, start: usize) -> Result<bool, Stopped> {
        self.scratch.choices.clear();
        self.scratch.trail.clear();
        if std::mem::take(&mut self.marked) {
            self.scratch.registers.fill(UNSET);
        }
        let (mut label, mut position) = (0, start);
        loop {
            if let Some(end) = self.advance(label, position)? {
                self.scratch.registers[..2].copy_from_slice(&[start, end]);
                return Ok(true);
            }
            self.count_step()?;
            match self.backtrack()? {
                Some(resumed) => (label, position) = resumed,
                None => return Ok(false),
            }
        }
    }

    /// Run forward until the path fails, or is accepted at the position returned.
    #[inline(always)]
    fn advance(&mut self, mut label: Label, mut position: usize) -> Result<Option<usize>, Stopped> {
        let (program, units) = (self.program, self.units);
        macro_rules! or_fail {
            ($outcome:expr) => {
                match $outcome {
                    Some(value) => value,
                    None => return Ok(None),
                }
            };
        }
        loop {
            let instruction = &program.instructions[label as usize];
            label += 1;
            match *instruction {
                Instruction::Char(code) => {
                    or_fail!(units.get(position).filter(|unit| unit.code() == code));
                    position += 1;
                }
                Instruction::Class(class) => {
                    or_fail!(units.get(position).filter(|unit| program.classes[class as usize].contains(unit.code())));
                    position += 1;
                }
                Instruction::Span { class, bounds, greed, latin1_greed } => {
                    let greed = if size_of::<U>() == 1 { latin1_greed } else { greed };
                    position = or_fail!(self.span(&program.classes[class as usize], bounds, greed, label, position)?);
                }
                Instruction::At(anchor) => or_fail!(is_at(anchor, units, position).then_some(())),
                Instruction::Mark(register) => self.mark(register, position)?,
                Instruction::Backreference { group, fold } => {
                    position = or_fail!(self.repeat_group(group, fold, position))
                }
                Instruction::IfGroup { group, otherwise } => {
                    if group_span(&self.scratch.registers, group as usize).is_none() {
                        label = otherwise;
                    }
                }
                Instruction::Jump(target) => label = target,
                Instruction::Fork { first, second, tabulated: None } => {
                    label = or_fail!(self.fork(first, second, position)?)
                }
                Instruction::Fork { tabulated: Some((branch, way)), .. } => {
                    label = or_fail!(self.branch(&program.branches[branch as usize], way, position)?);
                }
                Instruction::LoopStart { counter, test } => {
                    self.set(counter, 0)?;
                    self.set(counter + 1, UNSET)?;
                    label = test;
                }
                Instruction::LoopTest { counter, bounds, body, lazy } => {
                    if self.goes_round(counter, bounds, body, lazy, label, position)? {
                        label = body;
                    }
                }
                Instruction::AtomicStart(saved) => self.save_choices(saved),
                Instruction::AtomicEnd(saved) => self.drop_choices(saved),
                Instruction::LookStart { saved, behind, negated, after } => {
                    self.count_step()?;
                    self.save_choices(saved);
                    self.scratch.registers[saved as usize + 1] = position;
                    if negated {
                        self.choose(Retry::Jump, after, position, 0)?;
                    }
                    position = or_fail!(position.checked_sub(behind as usize));
                }
                Instruction::LookEnd { saved, negated } => {
                    self.drop_choices(saved);
                    position = or_fail!((!negated).then(|| self.scratch.registers[saved as usize + 1]));
                }
                Instruction::Fail => return Ok(None),
                Instruction::Accept => return Ok((position >= self.least_end).then_some(position)),
            }
        }
    }

    /// Take up the newest choice that leads anywhere.
    #[inline(always)]
    fn backtrack(&mut self) -> Result<Option<(Label, usize)>, Stopped> {
        while let Some(Choice { retry, label, position, limit, trail }) = self.scratch.choices.pop() {
            for &(register, value) in self.scratch.trail[trail..].iter().rev() {
                self.scratch.registers[register as usize] = value;
            }
            self.scratch.trail.truncate(trail);
            let resumed = match retry {
                Retry::Jump => Some(position),
                Retry::Shorten => self.longest_end(label, position - 1, limit)?,
                Retry::Lengthen => {
                    let Instruction::Span { class, .. } = self.program.instructions[label as usize - 1] else {
                        unreachable!("only spans are lengthened")
                    };
                    let class = &self.program.classes[class as usize];
                    let is_member = class.contains(self.units[position].code());
                    if is_member { self.shortest_end(class, label, position + 1, limit)? } else { None }
                }
                Retry::Round => {
                    let Instruction::LoopTest { counter, body, .. } = self.program.instructions[label as usize] else {
                        unreachable!("only loops have rounds")
                    };
                    self.begin_optional_round(counter, position)?;
                    return Ok(Some((body, position)));
                }
            };
            if let Some(position) = resumed {
                return Ok(Some((label, position)));
            }
        }
        Ok(None)
    }

    #[inline(always)]
    fn is_viable(&self, label: Label, position: usize) -> bool {
        self.program.viable[label as usize].contains(symbol_at(self.units, position))
    }

    #[inline(always)]
    fn fork(&mut self, first: Label, second: Label, position: usize) -> Result<Option<Label>, Stopped> {
        let second_is_viable = self.is_viable(second, position);
        if !self.is_viable(first, position) {
            return Ok(second_is_viable.then_some(second));
        }
        if second_is_viable {
            self.choose(Retry::Jump, second, position, 0)?;
        }
        Ok(Some(first))
    }

    /// Take the first way that might succeed, from the one numbered `from`.
    #[inline(always)]
    fn branch(&mut self, branch: &Branch, from: u8, position: usize) -> Result<Option<Label>, Stopped> {
        let open = branch.open_ways(from, [symbol_at(self.units, position), symbol_at(self.units, position + 1)]);
        let first_of = |ways: u32| branch.ways.get(ways.trailing_zeros() as usize);
        if let Some(later) = first_of(open & open.wrapping_sub(1)) {
            self.choose(Retry::Jump, later.fork, position, 0)?;
        }
        Ok(first_of(open).map(|way| way.body))
    }

    /// Match a repeated class that is followed by the instruction at `next`, and return where it ends.
    #[inline(always)]
    fn span(
        &mut self,
        class: &Class,
        bounds: Bounds,
        greed: Greed,
        next: Label,
        start: usize,
    ) -> Result<Option<usize>, Stopped> {
        let floor = start + bounds.min as usize;
        let ceiling = start.saturating_add(bounds.limit()).min(self.units.len());
        let reach = if greed == Greed::Lazy { floor.min(ceiling) } else { ceiling };
        let end = start + class.run_length(&self.units[start..reach]);
        match greed {
            _ if end < floor => Ok(None),
            Greed::Possessive => Ok(Some(end)),
            Greed::Greedy => self.longest_end(next, end, floor),
            Greed::Lazy => self.shortest_end(class, next, end, ceiling),
        }
    }

    /// The last position in `floor..=end` from which `next` might succeed. Earlier ones are left as a choice.
    #[inline(always)]
    fn longest_end(&mut self, next: Label, mut end: usize, floor: usize) -> Result<Option<usize>, Stopped> {
        let viable = &self.program.viable[next as usize];
        if !viable.contains(symbol_at(self.units, end)) {
            let Some(earlier) = viable.last_in(&self.units[floor..end]) else { return Ok(None) };
            end = floor + earlier;
        }
        if end > floor {
            self.choose(Retry::Shorten, next, end, floor)?;
        }
        Ok(Some(end))
    }

    /// The first position in `end..=ceiling`, reached over members of `class`, from which `next` might succeed.
    #[inline]
    fn shortest_end(
        &mut self,
        class: &Class,
        next: Label,
        mut end: usize,
        ceiling: usize,
    ) -> Result<Option<usize>, Stopped> {
        let viable = &self.program.viable[next as usize];
        while !viable.contains(symbol_at(self.units, end)) {
            if end == ceiling || !class.contains(self.units[end].code()) {
                return Ok(None);
            }
            end += 1;
        }
        if end < ceiling {
            self.choose(Retry::Lengthen, next, end, ceiling)?;
        }
        Ok(Some(end))
    }

    /// Decide between the loop's `body` and its `exit`, leaving the other as a choice.
    fn goes_round(
        &mut self,
        counter: Register,
        bounds: Bounds,
        body: Label,
        lazy: bool,
        exit: Label,
        position: usize,
    ) -> Result<bool, Stopped> {
        self.count_step()?;
        let (count, round_start) =
            (self.scratch.registers[counter as usize], self.scratch.registers[counter as usize + 1]);
        if count < bounds.min as usize {
            self.set(counter, count + 1)?;
            return Ok(true);
        }
        // An optional round that consumed nothing is the last.
        if count >= bounds.limit() || position == round_start || !self.is_viable(body, position) {
            return Ok(false);
        }
        if self.is_viable(exit, position) {
            if lazy {
                self.choose(Retry::Round, exit - 1, position, 0)?;
                return Ok(false);
            }
            self.choose(Retry::Jump, exit, position, 0)?;
        }
        self.begin_optional_round(counter, position)?;
        Ok(true)
    }

    fn begin_optional_round(&mut self, counter: Register, position: usize) -> Result<(), Stopped> {
        self.set(counter, self.scratch.registers[counter as usize] + 1)?;
        self.set(counter + 1, position)
    }

    /// Match the text of `group` again, and return where that ends.
    fn repeat_group(&self, group: u32, fold: Fold, position: usize) -> Option<usize> {
        let (start, end) = group_span(&self.scratch.registers, group as usize)?;
        let candidate = self.units.get(position..position + (end - start))?;
        let is_same =
            self.units[start..end].iter().zip(candidate).all(|(a, b)| fold.lower(a.code()) == fold.lower(b.code()));
        is_same.then_some(position + candidate.len())
    }

    #[inline(always)]
    fn mark(&mut self, register: Register, position: usize) -> Result<(), Stopped> {
        self.marked = true;
        if register % 2 == 1 {
            self.set(program::last_group_register(self.program.groups), register as usize / 2)?;
        }
        self.set(register, position)
    }

    #[inline(always)]
    fn set(&mut self, register: Register, value: usize) -> Result<(), Stopped> {
        let old = std::mem::replace(&mut self.scratch.registers[register as usize], value);
        if self.scratch.choices.is_empty() { Ok(()) } else { try_push(&mut self.scratch.trail, (register, old)) }
    }

    #[inline(always)]
    fn choose(&mut self, retry: Retry, label: Label, position: usize, limit: usize) -> Result<(), Stopped> {
        try_push(&mut self.scratch.choices, Choice { retry, label, position, limit, trail: self.scratch.trail.len() })
    }

    /// This needs no undoing: once an atomic part has ended, no choice leads back into it.
    fn save_choices(&mut self, saved: Register) {
        self.scratch.registers[saved as usize] = self.scratch.choices.len();
    }

    fn drop_choices(&mut self, saved: Register) {
        self.scratch.choices.truncate(self.scratch.registers[saved as usize]);
    }

    #[inline(always)]
    fn count_step(&mut self) -> Result<(), Stopped> {
        self.steps_left -= 1;
        if self.steps_left == 0 {
            self.steps_left = STEPS_PER_POLL;
            if !(self.keep_going)() {
                return Err(Stopped::Interrupted);
            }
        }
        Ok(())
    }
}

#[inline(always)]
fn try_push<T>(stack: &mut Vec<T>, item: T) -> Result<(), Stopped> {
    if stack.len() == stack.capacity() {
        stack.try_reserve(1).map_err(|_| Stopped::OutOfMemory)?;
    }
    stack.push(item);
    Ok(())
}

#[inline(always)]
fn is_at<U: Unit>(anchor: Anchor, units: &[U], position: usize) -> bool {
    let before = || position.checked_sub(1).map(|at| units[at].code());
    let after = || units.get(position).map(|unit| unit.code());
    match anchor {
        Anchor::Start => position == 0,
        Anchor::LineStart => matches!(before(), None | Some(0x0A)),
        Anchor::End => position == units.len(),
        Anchor::LastLineEnd => position + 1 >= units.len() && matches!(after(), None | Some(0x0A)),
        Anchor::LineEnd => matches!(after(), None | Some(0x0A)),
        Anchor::Boundary { word, negated } => {
            let is_word = |code: Option<u32>| code.is_some_and(|code| word.contains(code));
            (is_word(before()) != is_word(after())) != negated
        }
    }
}
