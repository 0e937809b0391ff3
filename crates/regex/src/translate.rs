//! From `re._compiler`'s words to a [`Program`], in one pass that also checks them.
//!
//! The words nest. A construct that has begun waits on a stack until the reader arrives at its end, and then patches the
//! labels that it left open.

use crate::class::{Category, Class, Definition, Fold, Member};
use crate::code::{self, InvalidCode, MAX_GROUPS, MAX_REPEAT, Reader, require, split_fold};
use crate::program::{self, Anchor, Bounds, Greed, Instruction, Label, Program, Register};
use crate::{branch, symbols};

/// Classes are shared with the few before them. Looking further back would make translation quadratic.
const SHARED_CLASSES: usize = 16;

pub fn translate(words: &[u32], groups: usize) -> Result<Program, InvalidCode> {
    // These limits keep every label and register within 32 bits.
    require(groups <= MAX_GROUPS as usize && words.len() <= MAX_GROUPS as usize)?;
    let groups = groups as u32;
    let registers = program::last_group_register(groups) + 1;
    let (instructions, viable, classes, branches) = Default::default();
    let program = Program { instructions, viable, classes, branches, groups, registers, shortest: 0 };
    let mut translator = Translator { reader: Reader::new(words), program, open: Vec::new(), consumes: false };
    translator.translate_all()?;
    symbols::analyse(&mut translator.program);
    branch::tabulate(&mut translator.program);
    Ok(translator.program)
}

enum Construct {
    /// One alternative of a branch, with the jumps out of those before it and whether those all consume.
    Alternative {
        exits: Vec<Label>,
        all_consume: bool,
    },
    Loop(Bounds),
    PossessiveLoop {
        bounds: Bounds,
        whole: Register,
        round: Register,
    },
    Atomic(Register),
    Look {
        saved: Register,
        behind: u32,
        negated: bool,
    },
    Then {
        group: u32,
    },
    Else,
}

struct Open {
    construct: Construct,
    /// The position of the word after the construct's body.
    end: usize,
    /// The instruction before the body, to be filled in once the body's end is known.
    head: Label,
    consumed_before: bool,
}

struct Translator<'a> {
    reader: Reader<'a>,
    program: Program,
    open: Vec<Open>,
    /// Whether the innermost open body certainly consumes a character.
    consumes: bool,
}

impl Translator<'_> {
    fn translate_all(&mut self) -> Result<(), InvalidCode> {
        if self.reader.peek_at(0)? == code::INFO {
            self.read_info()?;
        }
        loop {
            let at = self.reader.at;
            if let Some(open) = self.open.pop_if(|open| open.end == at) {
                self.close(open)?;
                continue;
            }
            match self.reader.word()? {
                code::SUCCESS => break,
                opcode => self.translate_one(opcode)?,
            }
        }
        self.emit(Instruction::Accept);
        require(self.open.is_empty() && self.reader.is_finished())
    }

    /// Of the compiler's summary only the shortest length is of use: the search derives better hints itself.
    fn read_info(&mut self) -> Result<(), InvalidCode> {
        self.reader.expect(code::INFO)?;
        let end = self.reader.target()?;
        let summary = self.reader.words(end - self.reader.at)?;
        self.program.shortest = *summary.get(1).ok_or(InvalidCode)? as usize;
        Ok(())
    }

    fn translate_one(&mut self, opcode: u32) -> Result<(), InvalidCode> {
        let instruction = match split_fold(opcode) {
            (code::FAILURE, _) => Instruction::Fail,
            (code::AT, _) => Instruction::At(anchor(self.reader.word()?)?),
            (code::MARK, _) => {
                let mark = self.reader.word()?;
                require(mark / 2 < self.program.groups)?;
                Instruction::Mark(program::group_start(1) + mark)
            }
            (code::GROUPREF, fold) => Instruction::Backreference { group: self.group()?, fold },
            (code::REPEAT_ONE, _) => self.span(Greed::Greedy)?,
            (code::MIN_REPEAT_ONE, _) => self.span(Greed::Lazy)?,
            (code::POSSESSIVE_REPEAT_ONE, _) => self.span(Greed::Possessive)?,
            (code::LITERAL, Fold::Exact) => Instruction::Char(self.reader.word()?),
            (code::ANY | code::ANY_ALL | code::IN | code::LITERAL | code::NOT_LITERAL, _) => {
                Instruction::Class(self.class(opcode)?)
            }
            _ => return self.begin(opcode),
        };
        self.consumes |= match instruction {
            Instruction::Span { bounds, .. } => bounds.min > 0,
            _ => matches!(instruction, Instruction::Char(_) | Instruction::Class(_)),
        };
        self.emit(instruction);
        Ok(())
    }

    fn group(&mut self) -> Result<u32, InvalidCode> {
        let index = self.reader.word()?;
        require(index < self.program.groups)?;
        Ok(index + 1)
    }

    fn bounds(&mut self) -> Result<Bounds, InvalidCode> {
        let bounds = Bounds { min: self.reader.word()?, max: self.reader.word()? };
        require(bounds.min <= bounds.max)?;
        Ok(bounds)
    }

    fn span(&mut self, greed: Greed) -> Result<Instruction, InvalidCode> {
        let end = self.reader.target()?;
        let bounds = self.bounds()?;
        let opcode = self.reader.word()?;
        let class = self.class(opcode)?;
        self.reader.expect(code::SUCCESS)?;
        require(self.reader.at == end)?;
        Ok(Instruction::Span { class, bounds, greed, latin1_greed: greed })
    }

    /// Read the operands of an opcode that tests one character, and return the index of its class.
    fn class(&mut self, opcode: u32) -> Result<u32, InvalidCode> {
        let (opcode, fold) = split_fold(opcode);
        let single = |code, negated| Definition { members: vec![Member::Range(code, code)], negated, fold };
        let definition = match opcode {
            code::FAILURE | code::ANY_ALL => Definition { members: vec![], negated: opcode == code::ANY_ALL, fold },
            code::ANY => single(0x0A, true),
            code::LITERAL | code::NOT_LITERAL => single(self.reader.word()?, opcode == code::NOT_LITERAL),
            code::IN => {
                let end = self.reader.target()?;
                let definition = Definition::read(&mut self.reader, fold)?;
                require(self.reader.at == end)?;
                definition
            }
            _ => return Err(InvalidCode),
        };
        let classes = &mut self.program.classes;
        let shared = (0..classes.len()).rev().take(SHARED_CLASSES).find(|&at| classes[at].definition == definition);
        Ok(shared.unwrap_or_else(|| {
            classes.push(Class::new(definition));
            classes.len() - 1
        }) as u32)
    }

    /// Begin a construct that has a body.
    fn begin(&mut self, opcode: u32) -> Result<(), InvalidCode> {
        match opcode {
            code::BRANCH => return self.begin_alternative(Vec::new(), true),
            code::REPEAT => {
                let (end, bounds) = (self.reader.target()?, self.bounds()?);
                self.push(Construct::Loop(bounds), end);
            }
            code::POSSESSIVE_REPEAT => {
                let (end, bounds) = (self.reader.target()?, self.bounds()?);
                let (whole, round) = (self.registers(1), self.registers(1));
                self.emit(Instruction::AtomicStart(whole));
                self.push(Construct::PossessiveLoop { bounds, whole, round }, end);
                self.emit(Instruction::AtomicStart(round));
            }
            code::ATOMIC_GROUP => {
                let (end, saved) = (self.reader.target()? - 1, self.registers(1));
                self.push(Construct::Atomic(saved), end);
            }
            code::ASSERT | code::ASSERT_NOT => {
                let (end, behind, saved) = (self.reader.target()? - 1, self.reader.word()?, self.registers(2));
                self.push(Construct::Look { saved, behind, negated: opcode == code::ASSERT_NOT }, end);
            }
            code::GROUPREF_EXISTS => {
                let (group, end) = (self.group()?, self.reader.target()? - 1);
                self.push(Construct::Then { group }, end);
            }
            code::JUMP => return self.begin_else(),
            _ => return Err(InvalidCode),
        }
        Ok(())
    }

    /// An alternative is an offset, a body and a two-word jump. An offset of zero ends the branch.
    fn begin_alternative(&mut self, exits: Vec<Label>, all_consume: bool) -> Result<(), InvalidCode> {
        let end = self.reader.target()?.checked_sub(2).ok_or(InvalidCode)?;
        self.push(Construct::Alternative { exits, all_consume }, end);
        Ok(())
    }

    /// A conditional that has a second half ends its first half with a jump over it.
    fn begin_else(&mut self) -> Result<(), InvalidCode> {
        let end = self.reader.target()?;
        let Some(Open { construct: Construct::Then { group }, end: then_end, head, consumed_before }) = self.open.pop()
        else {
            return Err(InvalidCode);
        };
        require(then_end == self.reader.at)?;
        self.consumes = consumed_before;
        self.push(Construct::Else, end);
        self.patch(head, Instruction::IfGroup { group, otherwise: self.here() });
        Ok(())
    }

    fn push(&mut self, construct: Construct, end: usize) {
        let head = self.emit(Instruction::Fail);
        self.open.push(Open { construct, end, head, consumed_before: std::mem::take(&mut self.consumes) });
    }

    fn close(&mut self, Open { construct, head, consumed_before, .. }: Open) -> Result<(), InvalidCode> {
        let body_consumes = std::mem::replace(&mut self.consumes, consumed_before);
        match construct {
            Construct::Alternative { exits, all_consume } => {
                return self.close_alternative(head, exits, all_consume && body_consumes);
            }
            Construct::Loop(bounds) => {
                let until = self.reader.word()?;
                require(matches!(until, code::MAX_UNTIL | code::MIN_UNTIL))?;
                self.close_loop(head, bounds, until == code::MIN_UNTIL, body_consumes);
            }
            Construct::PossessiveLoop { bounds, whole, round } => {
                self.reader.expect(code::SUCCESS)?;
                self.emit(Instruction::AtomicEnd(round));
                self.close_loop(head, bounds, false, body_consumes);
                self.emit(Instruction::AtomicEnd(whole));
            }
            Construct::Atomic(saved) => {
                self.reader.expect(code::SUCCESS)?;
                self.patch(head, Instruction::AtomicStart(saved));
                self.emit(Instruction::AtomicEnd(saved));
                self.consumes |= body_consumes;
            }
            Construct::Look { saved, behind, negated } => {
                self.reader.expect(code::SUCCESS)?;
                self.emit(Instruction::LookEnd { saved, negated });
                self.patch(head, Instruction::LookStart { saved, behind, negated, after: self.here() });
            }
            Construct::Then { group } => self.patch(head, Instruction::IfGroup { group, otherwise: self.here() }),
            Construct::Else => self.patch(head, Instruction::Jump(self.here())),
        }
        Ok(())
    }

    fn close_alternative(&mut self, head: Label, mut exits: Vec<Label>, all_consume: bool) -> Result<(), InvalidCode> {
        self.reader.expect(code::JUMP)?;
        self.reader.target()?;
        if self.reader.peek_at(self.reader.at)? != code::FAILURE {
            exits.push(self.emit(Instruction::Fail));
            self.patch(head, Instruction::Fork { first: head + 1, second: self.here(), tabulated: None });
            return self.begin_alternative(exits, all_consume);
        }
        self.reader.expect(code::FAILURE)?;
        self.patch(head, Instruction::Jump(head + 1));
        for exit in exits {
            self.patch(exit, Instruction::Jump(self.here()));
        }
        self.consumes |= all_consume;
        Ok(())
    }

    /// `?` needs no state, and nor do `*` and `+` if every round consumes something.
    fn close_loop(&mut self, head: Label, bounds: Bounds, lazy: bool, body_consumes: bool) {
        let body = head + 1;
        let fork = |exit| {
            let (first, second) = if lazy { (exit, body) } else { (body, exit) };
            Instruction::Fork { first, second, tabulated: None }
        };
        let entry = match (bounds.min, bounds.max) {
            (0, 1) => fork(self.here()),
            (0 | 1, MAX_REPEAT) if body_consumes => {
                let repeat = fork(self.here() + 1);
                self.emit(repeat);
                if bounds.min == 0 { repeat } else { Instruction::Jump(body) }
            }
            _ => {
                let counter = self.registers(2);
                Instruction::LoopStart {
                    counter,
                    test: self.emit(Instruction::LoopTest { counter, bounds, body, lazy }),
                }
            }
        };
        self.patch(head, entry);
        self.consumes |= body_consumes && bounds.min > 0;
    }

    fn registers(&mut self, count: u32) -> Register {
        self.program.registers += count;
        self.program.registers - count
    }

    fn here(&self) -> Label {
        self.program.instructions.len() as Label
    }

    fn emit(&mut self, instruction: Instruction) -> Label {
        self.program.instructions.push(instruction);
        self.here() - 1
    }

    fn patch(&mut self, label: Label, instruction: Instruction) {
        self.program.instructions[label as usize] = instruction;
    }
}

fn anchor(number: u32) -> Result<Anchor, InvalidCode> {
    use code::anchor::*;
    const BOUNDARIES: [(u32, Category); 3] = [
        (BOUNDARY, Category::Word),
        (LOCALE_BOUNDARY, Category::LocaleWord),
        (UNICODE_BOUNDARY, Category::UnicodeWord),
    ];
    Ok(match number {
        START | SUBJECT_START => Anchor::Start,
        LINE_START => Anchor::LineStart,
        LAST_LINE_END => Anchor::LastLineEnd,
        LINE_END => Anchor::LineEnd,
        END => Anchor::End,
        _ => {
            let found = BOUNDARIES.into_iter().find(|&(plain, _)| number == plain || number == plain + 1);
            found.map(|(plain, word)| Anchor::Boundary { word, negated: number != plain }).ok_or(InvalidCode)?
        }
    })
}
