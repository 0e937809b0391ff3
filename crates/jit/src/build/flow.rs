//! Control flow: the order of building, branches and merges.
//!
//! Paths wait at their target until every forward path has arrived. A jump back to a loop that is not open, as happens
//! after entering in its middle, waits for the rest of that loop; the loop is then built again from its top. So the
//! graph is reducible, and each loop has one way in.

use std::rc::Rc;

use smallvec::SmallVec;
use taipan_ir::{Access, Block, Field, Inst, IntOp, Op, Range, Regions, Repr};
use taipan_regcode as regcode;

use super::env::{EMPTY_FLOAT, Env, Fact};
use super::loops::combine;
use super::values::address_of;
use super::{Builder, LARGEST_FUNCTION, V};
use crate::reason::{Reason, Refusal};

/// A path that has yet to be joined to its target. Its block has no terminator.
pub struct Edge {
    block: Block,
    env: Env,
}

impl Builder<'_> {
    /// Builds the innermost scope, from the paths that wait in it until none is left.
    pub(super) fn build_scope(&mut self) {
        let mut position = 0;
        while let Some(pc) = self.next_instruction(position) {
            if self.ir.insts.len() > LARGEST_FUNCTION {
                self.refusal = Some(Refusal::TooLarge);
            }
            if self.refusal.is_some() {
                return;
            }
            let scope = self.scope_mut();
            if pc < position {
                scope.identity = combine(scope.identity, pc);
            }
            scope.pc = pc;
            scope.loops.retain(|open| open.header_pc < pc && pc <= open.end_pc);
            let edges = scope.pending.remove(&pc).expect("it was chosen from these");
            self.merge(edges);
            if std::mem::take(&mut self.env.needs_check) {
                self.check();
            }
            self.env.steps += 1;
            let loop_end = self.scope().reach.loop_ends[pc as usize];
            match loop_end {
                Some(end_pc) if self.loop_over_generator(end_pc) => {}
                Some(end_pc) => {
                    self.open_loop(end_pc);
                    self.instruction();
                }
                None => self.instruction(),
            }
            debug_assert!(self.block.is_none(), "{:?} did not go anywhere", self.op());
            position = pc + 1;
        }
    }

    fn next_instruction(&self, position: u32) -> Option<u32> {
        let scope = self.scope();
        let ahead = scope.pending.range(position..).next().map(|(&pc, _)| pc);
        let Some((&behind, _)) = scope.pending.range(..position).next_back() else { return ahead };
        ahead.filter(|&pc| Some(pc) <= scope.reach.loop_ends[behind as usize]).or(Some(behind))
    }

    /// Ends the current path by going to an instruction of the innermost scope.
    pub(super) fn go_to(&mut self, pc: u32) {
        if self.unwinding.is_none() && self.leave_region(pc) {
            return;
        }
        if let Some(open) = self.scope().loops.iter().rposition(|open| open.header_pc == pc) {
            return self.at(pc, |this| this.close_loop(open));
        }
        if self.decide_branch_early(pc) {
            return;
        }
        let edge = self.suspend_path();
        self.scope_mut().pending.entry(pc).or_default().push(edge);
    }

    pub(super) fn suspend_path(&mut self) -> Edge {
        self.state = None;
        Edge { block: self.block.take().expect("a path ends once"), env: std::mem::take(&mut self.env) }
    }

    pub(super) fn go_on(&mut self) {
        self.go_to(self.scope().pc + 1);
    }

    /// Completes the current instruction, with its result if it has one.
    pub(super) fn finish(&mut self, result: Option<V>) {
        self.take_inputs();
        if let Some(dst) = self.op().destination() {
            self.set_register(dst, result);
        }
        self.go_on();
    }

    /// A path that brings a constant to a test of it goes straight to the outcome, as from an inlined predicate.
    /// So does one that knows whether it brings `None`, which spares a fresh object a merge that it would not survive.
    fn decide_branch_early(&mut self, pc: u32) -> bool {
        let is_plain = self.unwinding.is_none()
            && pc > self.scope().pc
            && self.scope().reach.loop_ends[pc as usize].is_none()
            && self.is_reached(pc);
        let answer = is_plain.then(|| self.answer_at_hand(self.program().ops[pc as usize])).flatten();
        answer.inspect(|&answer| self.at(pc, |this| this.conclude(answer))).is_some()
    }

    fn answer_at_hand(&mut self, op: regcode::Op) -> Option<V> {
        use regcode::{Operand, Test};
        match op {
            regcode::Op::Branch { test: Test::Truth, a: Operand::Take(tested), .. } => {
                self.register(tested).filter(|&value| self.ir[value].repr == Repr::Bool)
            }
            regcode::Op::Branch { test: Test::Is, a, b: Operand::None, .. } => {
                let class = self.class_of(self.register(a.register()?)?)?;
                Some(self.ir.bool(std::ptr::eq(&*class, taipan_core::Value::none().class())))
            }
            _ => None,
        }
    }

    pub(super) fn is_reached(&self, pc: u32) -> bool {
        self.scope().tier.site(pc).samples > 0
    }

    /// Ends the current path by going one way or the other. A way that was never taken becomes an exit.
    pub(super) fn branch(&mut self, condition: V, yes: u32, no: u32) {
        let (unlikely, likely, holds) = match (self.ir.bits(condition), self.is_reached(yes), self.is_reached(no)) {
            (Some(bits), ..) => return self.go_to(if bits != 0 { yes } else { no }),
            (_, true, false) => (no, yes, condition),
            (_, false, true) => (yes, no, self.not(condition)),
            _ => {
                let (first, second, condition) =
                    if yes < no { (yes, no, condition) } else { (no, yes, self.not(condition)) };
                self.when(condition, |this| this.go_to(first));
                return self.go_to(second);
            }
        };
        self.at(unlikely, |this| this.guard(holds, Reason::Unreached));
        self.go_to(likely);
    }

    /// Builds `arm`, which must end its path, for when the condition holds. Gives whether it can also fail to.
    pub(super) fn when(&mut self, condition: V, arm: impl FnOnce(&mut Self)) -> bool {
        match self.ir.bits(condition) {
            Some(0) => return true,
            Some(_) => {
                arm(self);
                return false;
            }
            None => {}
        }
        let (from, yes, no) =
            (self.terminate(Inst::new(Op::Branch, Repr::Void, &[condition])), self.ir.add_block(), self.ir.add_block());
        self.ir.add_edge(from, yes);
        self.ir.add_edge(from, no);
        let (env, state) = (self.env.clone(), self.state);
        self.start_arm(yes);
        arm(self);
        (self.env, self.state) = (env, state);
        self.start_arm(no);
        true
    }

    /// As `when`, for an arm that is seldom taken.
    pub(super) fn when_rarely(&mut self, condition: V, arm: impl FnOnce(&mut Self)) -> bool {
        self.when(condition, |this| {
            let block = this.block.expect("an arm has a block");
            this.ir[block].cold = this.ir[block].insts.len() == 1;
            arm(this);
        })
    }

    /// Builds one of several cases. The last has nothing to fall back on, so it is guarded and not branched to.
    pub(super) fn case(&mut self, condition: V, is_last: bool, arm: impl FnOnce(&mut Self)) {
        if self.block.is_none() {
            return;
        }
        if is_last {
            self.guard(condition, Reason::Type);
            arm(self);
        } else {
            self.when(condition, arm);
        }
    }

    fn start_arm(&mut self, block: Block) {
        self.block = Some(block);
        self.proof = Some(self.ir.append(block, Inst::new(Op::Pin, Repr::Void, &[])));
    }

    pub(super) fn terminate(&mut self, terminator: Inst) -> Block {
        self.append(terminator);
        self.block.take().expect("a path ends once")
    }

    pub(super) fn record_progress(&mut self) {
        let steps = std::mem::take(&mut self.env.steps);
        if let Some(progress) = self.progress.filter(|_| self.unwinding.is_none()) {
            let (address, access) = (self.ir.int(address_of(progress)), Access::new(Field::I64, 0, Regions::FRAME));
            let before = self.load(access, &[address]);
            let after = self.int_op_with(IntOp::Add, before, steps.into());
            self.store(access, &[address, after]);
        }
    }

    /// Ends the current path by leaving the instruction to the interpreter.
    pub(super) fn leave(&mut self, reason: Reason) {
        self.record_progress();
        let exit = self.exit(reason);
        let block = self.terminate(Inst { exit, ..Inst::new(Op::Exit, Repr::Void, &[]) });
        self.ir[block].cold = self.ir[block].preds.len() == 1;
    }

    pub(super) fn jump_to(&mut self, target: Block, jump: Inst) {
        let from = self.terminate(jump);
        self.ir.add_edge(from, target);
    }

    fn resume(&mut self, edge: Edge) {
        (self.block, self.env, self.state, self.proof) = (Some(edge.block), edge.env, None, None);
    }

    pub(super) fn merge(&mut self, mut edges: Vec<Edge>) {
        if let [_] = edges[..] {
            return self.resume(edges.remove(0));
        }
        let target = self.ir.add_block();
        let mut merged = edges[0].env.clone();
        let mut phis = Vec::new();
        for slot in 0..merged.slots.len() {
            if edges.iter().any(|edge| edge.env.slots[slot] != merged.slots[slot]) {
                let repr = self.common_repr(
                    slot,
                    edges.iter().map(|edge| edge.env.slots[slot].map(|value| self.unboxed_in(&edge.env, value))),
                );
                let phi = self.add_phi(target, repr);
                merged.slots[slot] = Some(phi);
                phis.push((slot, phi));
            }
        }
        let classes: SmallVec<[_; 4]> =
            phis.iter().filter_map(|&(slot, phi)| Some((phi, self.common_class(&edges, slot)?))).collect();
        let pin = Some(self.ir.append(target, Inst::new(Op::Pin, Repr::Void, &[])));
        for edge in edges {
            self.resume(edge);
            phis.iter().for_each(|&(slot, phi)| self.feed(phi, self.env.slots[slot]));
            merged.shapes.retain(|known| self.env.shapes.iter().any(|other| Rc::ptr_eq(&known.cases, &other.cases)));
            merged.has_dropped |= self.env.has_dropped;
            merged.steps = merged.steps.midpoint(self.env.steps);
            merged.needs_check |= self.env.needs_check;
            merged.facts.retain_mut(|(value, fact)| match (*fact, self.fact(*value)) {
                (Fact::Class(class, proof), Some(Fact::Class(other, other_proof))) if proof != other_proof => {
                    *fact = Fact::Class(class, pin);
                    class == other
                }
                (fact, other) => Some(fact) == other,
            });
            self.jump_to(target, Inst::new(Op::Jump, Repr::Void, &[]));
        }
        for &(_, phi) in &phis {
            self.ir[phi].range =
                self.ir[phi].args.iter().map(|&arg| self.ir[arg].range).reduce(Range::union).unwrap_or(Range::FULL);
        }
        self.resume(Edge { block: target, env: merged });
        classes.into_iter().for_each(|(phi, class)| self.learn(phi, Fact::Class(class, pin)));
    }

    fn common_class(&self, edges: &[Edge], slot: usize) -> Option<std::ptr::NonNull<taipan_core::Type>> {
        let mut classes = edges.iter().map(|edge| self.class_in(&edge.env, edge.env.slots[slot]?).map(|known| known.0));
        classes.next()?.filter(|&first| classes.all(|other| other == Some(first)))
    }

    /// A float variable stays unboxed even if it is unbound on some paths.
    pub(super) fn common_repr(&self, slot: usize, values: impl Iterator<Item = Option<V>>) -> Repr {
        let allows_empty =
            slot >= self.scope().base && slot - self.scope().base < self.program().variable_count as usize;
        let empty = if allows_empty && !self.scope().tier.boxes_numbers() { Repr::Float } else { Repr::Object };
        let reprs = values.map(|value| value.map_or(empty, |value| self.ir[value].repr));
        reprs.reduce(|a, b| if a == b { a } else { Repr::Object }).unwrap_or(Repr::Object)
    }

    pub(super) fn add_phi(&mut self, block: Block, repr: Repr) -> V {
        self.ir.append(block, Inst::new(Op::Phi, repr, &[]))
    }

    /// Notes that a phi may be empty. An int or a truth value cannot be, even if the object that it was taken from could.
    pub(super) fn doubt_filled(&mut self, phi: V) {
        if matches!(self.ir[phi].repr, Repr::Object | Repr::Float) {
            self.maybe_empty.insert(phi);
        }
    }

    /// Gives a phi its operand for the current path.
    pub(super) fn feed(&mut self, phi: V, value: Option<V>) {
        if value.is_none_or(|value| self.maybe_empty.contains(&value)) {
            self.doubt_filled(phi);
        }
        let operand = match (self.ir[phi].repr, value) {
            (Repr::Float, None) => self.ir.float(f64::from_bits(EMPTY_FLOAT)),
            (Repr::Object, _) | (_, None) => self.object_or_empty(value),
            (_, Some(value)) => self.unboxed(value),
        };
        self.escaped.insert(operand);
        self.ir[phi].args.push(operand);
    }
}
