//! Putting tracing's marks on instructions, and taking them off.

use super::Executable;
use crate::instruction::Kind;
use crate::tier::FIRST_COUNTDOWN;
use std::cell::Cell;
use taipan_regcode::Op;

pub(super) struct Marking {
    /// Set while the code is traced, to what the countdown was.
    earlier_countdown: Cell<Option<u32>>,
    lacks_marks: Cell<bool>,
    /// What each instruction runs as while it is marked.
    forms: Box<[Cell<Kind>]>,
    /// Whether the code has a loop, or is a generator's.
    comes_back: bool,
}

impl Executable {
    #[inline]
    fn marking(&self) -> &Marking {
        self.marking.get_or_init(|| {
            Box::new(Marking {
                earlier_countdown: Cell::new(None),
                lacks_marks: Cell::new(false),
                forms: self.instructions.iter().map(|it| it.kind.clone()).collect(),
                comes_back: self.program.ops.iter().any(|op| matches!(op, Op::Loop { .. } | Op::MakeGenerator)),
            })
        })
    }

    #[inline]
    fn is_traced(&self) -> bool {
        self.marking.get().is_some_and(|marking| marking.earlier_countdown.get().is_some())
    }

    /// Whether the code is traced, and some instruction has lost its mark.
    pub(crate) fn lacks_marks(&self) -> bool {
        self.marking.get().is_some_and(|marking| marking.lacks_marks.get())
    }

    #[inline]
    pub(crate) fn is_marked(&self, index: u32) -> bool {
        self.instructions[index as usize].kind.get() == Kind::Traced
    }

    /// How an instruction runs, whether or not it is marked.
    #[inline]
    pub(crate) fn form(&self, index: u32) -> &Cell<Kind> {
        match self.is_marked(index) {
            true => &self.marking().forms[index as usize],
            false => &self.instructions[index as usize].kind,
        }
    }

    /// Marks every instruction, or none.
    pub(crate) fn set_traced(&self, traced: bool) {
        if self.lacks_marks() || traced != self.is_traced() {
            let Marking { earlier_countdown, lacks_marks, .. } = self.marking();
            let countdown = earlier_countdown.get().unwrap_or(self.countdown.get());
            earlier_countdown.set(traced.then_some(countdown));
            lacks_marks.set(false);
            self.countdown.set(if traced { 1 } else { countdown });
            (0..self.instructions.len() as u32).for_each(|index| self.change_mark(index, traced));
        }
    }

    /// Does nothing unless the code is traced.
    pub(crate) fn set_marked(&self, index: u32, marked: bool) {
        if self.is_traced() {
            self.marking().lacks_marks.update(|lacks| lacks || !marked);
            self.change_mark(index, marked);
        }
    }

    fn change_mark(&self, index: u32, marked: bool) {
        let form = self.form(index).get();
        self.instructions[index as usize].kind.set(if marked { Kind::Traced } else { form });
        self.form(index).set(form);
    }

    /// Restarts a countdown that has ended while something is being traced, and so nothing is compiled.
    pub(crate) fn put_off_compiling(&self) {
        // One sends every back edge and resumption down the slow path, which tells tracing where the frame has been.
        let is_followed = self.is_traced() && self.marking().comes_back;
        self.countdown.set(if is_followed { 1 } else { FIRST_COUNTDOWN.get() });
    }
}
