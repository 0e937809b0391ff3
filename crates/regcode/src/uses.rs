//! Which registers an instruction reads and writes.

use crate::{Op, Operand, Program, Register};

impl Operand {
    #[inline]
    pub fn register(self) -> Option<Register> {
        match self {
            Self::Take(register) | Self::Borrow(register) => Some(register),
            _ => None,
        }
    }

    #[inline]
    pub fn taken(self) -> Option<Register> {
        self.register().filter(|_| matches!(self, Self::Take(_)))
    }
}

impl Op {
    /// The register that gets the instruction's one result, which may be `DISCARD`.
    #[inline]
    pub fn destination(self) -> Option<Register> {
        match self {
            Op::Move { dst, .. } | Op::LoadCell { dst, .. } | Op::LoadGlobal { dst, .. } | Op::LoadName { dst, .. } => {
                Some(dst)
            }
            Op::LoadAttribute { dst, .. }
            | Op::LoadMethod { dst, .. }
            | Op::LoadSpecial { dst, .. }
            | Op::LoadSuper { dst, .. } => Some(dst),
            Op::GetItem { dst, .. } | Op::GetSlice { dst, .. } | Op::Binary { dst, .. } | Op::Negate { dst, .. } => {
                Some(dst)
            }
            Op::Invert { dst, .. } | Op::Compare { dst, .. } | Op::Test { dst, .. } | Op::Build { dst, .. } => {
                Some(dst)
            }
            Op::Routine { dst, .. } | Op::GetIterator { dst, .. } | Op::Next { dst, .. } | Op::Call { dst, .. } => {
                Some(dst)
            }
            Op::CallSpread { dst, .. }
            | Op::Yield { dst, .. }
            | Op::Send { dst, .. }
            | Op::BeginHandling { dst, .. } => Some(dst),
            Op::MakeCell { variable } => Some(variable),
            _ => None,
        }
    }
}

impl Program {
    /// Visits what an instruction reads, in the order of its fields. A call's keyword names come last.
    #[inline(always)]
    pub fn for_each_input(&self, op: Op, mut visit: impl FnMut(Operand)) {
        use Operand::Borrow;
        let (listed, own): (&[Operand], &[Operand]) = match op {
            Op::Move { source: a, .. } | Op::Unpack { source: a, .. } | Op::GetIterator { iterable: a, .. } => {
                (&[], &[a])
            }
            Op::StoreGlobal { value, .. }
            | Op::StoreName { value, .. }
            | Op::Return { value }
            | Op::Yield { value, .. } => (&[], &[value]),
            Op::Negate { value, .. } | Op::Invert { value, .. } | Op::EndHandling { previous: value } => {
                (&[], &[value])
            }
            Op::LoadAttribute { object, .. } | Op::LoadMethod { object, .. } | Op::LoadSpecial { object, .. } => {
                (&[], &[object])
            }
            Op::ReraiseUnless { exception, .. } | Op::BeginHandling { exception, .. } => (&[], &[exception]),
            Op::CheckBound { variable: a }
            | Op::MakeCell { variable: a }
            | Op::LoadCell { cell: a, .. }
            | Op::Next { iterator: a, .. } => (&[], &[Borrow(a)]),
            Op::StoreCell { cell: a, value } | Op::Send { receiver: a, value, .. } => (&[], &[Borrow(a), value]),
            Op::Binary { a, b, .. } | Op::Compare { a, b, .. } | Op::Test { a, b, .. } | Op::Branch { a, b, .. } => {
                (&[], &[a, b])
            }
            Op::StoreAttribute { object: a, value: b, .. } | Op::GetItem { container: a, key: b, .. } => (&[], &[a, b]),
            Op::Append { list: a, item: b }
            | Op::Raise { exception: a, cause: b }
            | Op::Reraise { exception: a, origin: b } => (&[], &[a, b]),
            Op::SetItem { container: a, key: b, value: c } | Op::GetSlice { container: a, start: b, stop: c, .. } => {
                (&[], &[a, b, c])
            }
            Op::CallSpread { callee, positional, keywords, .. } => (&[], &[callee, positional, keywords]),
            Op::LoadSuper { inputs: list, .. } | Op::SetSlice { inputs: list } | Op::Routine { inputs: list, .. } => {
                (self.operands(list), &[])
            }
            Op::Call { inputs: list, names: Operand::Absent, .. } | Op::Build { items: list, .. } => {
                (self.operands(list), &[])
            }
            Op::Call { inputs, names, .. } => (self.operands(inputs), &[names]),
            Op::CopyClosure { .. }
            | Op::LoadGlobal { .. }
            | Op::LoadName { .. }
            | Op::Jump { .. }
            | Op::Loop { .. }
            | Op::MakeGenerator => (&[], &[]),
        };
        listed.iter().copied().for_each(&mut visit);
        own.iter().copied().for_each(visit);
    }

    /// Visits every register that an instruction gives new contents.
    #[inline(always)]
    pub fn for_each_output(&self, op: Op, mut visit: impl FnMut(Register)) {
        let mut visit = |register| {
            if register != Register::DISCARD {
                visit(register);
            }
        };
        if let Some(dst) = op.destination() {
            visit(dst);
        }
        match op {
            Op::LoadMethod { receiver, .. } | Op::LoadSpecial { receiver, .. } | Op::LoadSuper { receiver, .. } => {
                visit(receiver)
            }
            Op::Unpack { targets, .. } => {
                self.operands(targets).iter().filter_map(|target| target.taken()).for_each(visit)
            }
            Op::CopyClosure { count } => {
                (1..=count).for_each(|back| visit(Register(self.variable_count as u16 - back)))
            }
            _ => {}
        }
    }
}
