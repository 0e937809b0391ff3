//! Inlining a generator into what drains it.
//!
//! The generator's code runs as an inlined call does, and has the loop. For a `for`, the loop's body is built at each
//! `yield`, with the generator in parts. For a built-in function, the register of the argument has the result so far.
//! An exit makes the generator real, and `runtime::generators` hands it to the consumer.

use taipan_bytecode::CodeFlags;
use taipan_core::descriptor::{BuiltinFunction, MethodDescriptor};
use taipan_core::native::{BUILTINS, Owner};
use taipan_core::prelude::*;
use taipan_core::set::FrozenSet;
use taipan_core::{Bool, Set};
use taipan_ir::{Cond, IntOp, Repr};
use taipan_regcode::{Op, Operand, Register};

use super::calls::Arguments;
use super::inlining::DEEPEST;
use super::regions::{DEEPEST_REGION, Region};
use super::subscripts::Sequence;
use super::view::is;
use super::{Builder, V};
use crate::profile::{Plain, Seen};
use crate::reason::Reason;
use crate::table;
use crate::tier::Tier;

/// A loop's body is built once for each `yield`, and this bounds all copies but the first.
const MOST_COPIED: usize = 40;
/// The program expects `sum` and its like to take no memory.
const LONGEST_PLAIN_LIST: i64 = 4096;

#[derive(Clone, Copy, PartialEq)]
pub enum Consumer {
    /// A `for`, whose last back edge is at this instruction.
    Loop(u32),
    Await,
    /// `list`.
    List,
    /// A function that begins by making a list, and so can be given one.
    OfList,
    /// One that runs no Python and cannot fail for items of this kind, so that a short list of them does as well.
    OfPlainList(Kind),
    /// `extend`, of this list.
    Extend(V),
    /// `next`, with its default.
    First(V),
    /// These two take only ints.
    Sum,
    /// `min` or `max`: an item is better if it compares in this way.
    Best(Cond),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Int,
    /// An int, or else always a truth value.
    Count,
    Number,
    Text,
}

impl Kind {
    fn covers(self, seen: &Seen) -> bool {
        let are_all = |class| seen.plain.is_empty() && seen.objects.iter().all(|it| it.class.is(class));
        let are_among = |plain: Plain| seen.objects.is_empty() && (plain | Plain::NEGATIVE_INT).contains(seen.plain);
        match self {
            Self::Int => are_among(Plain::INT),
            Self::Count => are_among(Plain::INT) || are_all(Bool::static_type()),
            Self::Number => are_among(Plain::INT | Plain::FLOAT),
            Self::Text => are_all(Str::static_type()),
        }
    }

    fn is_yielded_by(self, tier: &Tier) -> bool {
        yields(tier).all(|(pc, value)| {
            let site = tier.site(pc);
            [Reason::Type, Reason::Overflow, Reason::Range].iter().all(|&reason| !site.has_failed(reason))
                && !matches!(value, Operand::Constant(_) | Operand::None)
                && site.operands.iter().all(|seen| self.covers(seen))
        })
    }
}

fn yields(tier: &Tier) -> impl Iterator<Item = (u32, Operand)> {
    tier.reached().filter_map(|(pc, op)| if let Op::Yield { value, .. } = op { Some((pc, value)) } else { None })
}

impl Builder<'_> {
    /// Builds the whole loop that starts here, if it is a `for` over a fresh generator.
    pub(super) fn loop_over_generator(&mut self, end_pc: u32) -> bool {
        let (Op::Next { iterator, .. }, header_pc) = (self.op(), self.scope().pc) else { return false };
        let Some(tier) = self.register(iterator).and_then(|it| self.tier_of_fresh(it)) else { return false };
        let body = &self.program().ops[header_pc as usize..=end_pc as usize];
        // A frame that is handed back to the interpreter needs a real generator.
        let hands_over = self.scopes.len() == 1 && body.iter().any(|&op| super::analysis::suspends(op));
        let fits = tier.code().flags.contains(CodeFlags::GENERATOR)
            && !hands_over
            && self.scope().interruptions.len() < DEEPEST_REGION
            && self.scopes.len() <= DEEPEST
            && body.len() * yields(&tier).skip(1).count() <= MOST_COPIED
            && self.scope().pending.range(header_pc..=end_pc).next().is_none();
        if fits {
            let none = self.none();
            self.inline_generator(iterator, none, Consumer::Loop(end_pc));
        }
        fits
    }

    /// Completes the call, if it is to a built-in function that only drains a fresh generator.
    pub(super) fn drain_generator(&mut self, callee: &Value, arguments: &Arguments) -> bool {
        let positional =
            &arguments.values[..arguments.values.len() - arguments.names.as_ref().map_or(0, |it| it.len())];
        let (Op::Call { inputs, .. }, Some(&generator)) =
            (self.op(), positional.iter().find(|&&it| self.tier_of_fresh(it).is_some()))
        else {
            return false;
        };
        let Some(tier) = self.tier_of_fresh(generator).filter(|it| it.code().flags.contains(CodeFlags::GENERATOR))
        else {
            return false;
        };
        let mut taken = self.program().operands(inputs).iter().filter_map(|it| it.taken());
        let place = taken.find(|&register| self.register(register) == Some(generator));
        let consumer = self.consumer_for(callee, generator, positional, arguments.names.is_some(), &tier);
        let Some((place, consumer)) = place.zip(consumer).filter(|_| self.scopes.len() <= DEEPEST) else {
            return false;
        };
        let so_far = match consumer {
            Consumer::Sum => self.ir.int(0),
            Consumer::Best(_) | Consumer::Extend(_) | Consumer::First(_) => self.none(),
            _ => self.call(&table::BUILD_LIST, &[]),
        };
        self.inline_generator(place, so_far, consumer);
        true
    }

    fn consumer_for(
        &self,
        callee: &Value,
        generator: V,
        positional: &[V],
        has_keywords: bool,
        tier: &Tier,
    ) -> Option<Consumer> {
        if let Some(method) = callee.downcast_exact::<MethodDescriptor>() {
            let (&[receiver, _], false) = (positional, has_keywords) else { return None };
            let class = self.class_of(receiver).filter(|class| std::ptr::eq(&**class, method.owner()))?;
            return match method.function.name {
                "join" if is::<Str>(&class) => Some(Consumer::OfList),
                "extend" if is::<List>(&class) => Some(Consumer::Extend(receiver)),
                _ => None,
            };
        }
        let name = match callee.downcast_exact::<Type>() {
            Some(class) if [is::<List>, is::<Tuple>, is::<Set>, is::<FrozenSet>].iter().any(|is| is(class)) => {
                class.name()
            }
            _ => {
                let function = callee.downcast_exact::<BuiltinFunction>()?.function;
                super::natives::declares(Owner::module(&BUILTINS), function).then_some(function.name)?
            }
        };
        let yields = |kind: Kind| kind.is_yielded_by(tier);
        Some(match (name, positional, has_keywords) {
            ("next", &[first, default], false) if first == generator => Consumer::First(default),
            ("sorted", [_], _) | ("tuple", [_], false) => Consumer::OfList,
            ("list", [_], false) => Consumer::List,
            ("sum", [_], false) if yields(Kind::Count) => Consumer::Sum,
            ("min", [_], false) if yields(Kind::Int) => Consumer::Best(Cond::Lt),
            ("max", [_], false) if yields(Kind::Int) => Consumer::Best(Cond::Gt),
            ("sum" | "min" | "max" | "set" | "frozenset", [_], false) if yields(Kind::Number) => {
                Consumer::OfPlainList(Kind::Number)
            }
            ("min" | "max" | "set" | "frozenset", [_], false) if yields(Kind::Text) => {
                Consumer::OfPlainList(Kind::Text)
            }
            _ => return None,
        })
    }

    /// The consumer's register that the generator was in.
    fn place_of_generator(&self) -> Register {
        Register(self.held()[1].and_then(|place| self.ir.bits(place)).expect("a generator holds its number") as u16)
    }

    pub(super) fn yield_to_consumer(&mut self, item: V) {
        let slot = self.scopes[self.scopes.len() - 2].base + self.place_of_generator().index();
        let (so_far, none) = (self.env.slots[slot].expect("it has a stand-in"), self.none());
        let go_on_with = |this: &mut Self, so_far: V| {
            this.env.slots[slot] = Some(so_far);
            this.finish(Some(none));
        };
        match self.scope().consumer.expect("any other yield is the interpreter's") {
            Consumer::Await => self.leave(Reason::Unsupported),
            Consumer::Loop(end_pc) => self.yield_to_loop(item, slot, end_pc),
            Consumer::List | Consumer::OfList => self.append_item(so_far, item),
            Consumer::Extend(list) => self.append_item(list, item),
            Consumer::OfPlainList(kind) => {
                if kind == Kind::Text {
                    self.guard_class(item, Str::static_type());
                } else if self.ir[self.unboxed(item)].repr == Repr::Object {
                    let tag = self.int_op_with(IntOp::And, item, taipan_layout::tag::MASK as i64);
                    self.guard_that(Cond::Ne, tag, 0, Reason::Type);
                }
                let length = self.sequence_length(so_far, Sequence::List);
                self.guard_that(Cond::Lt, length, LONGEST_PLAIN_LIST, Reason::Range);
                self.append_item(so_far, item);
            }
            Consumer::First(_) => self.return_with(item, |this| this.finish(Some(item))),
            Consumer::Sum => {
                let item = self.unbox_if_truth(0, item);
                let (total, number) = (self.int(so_far), self.int(item));
                let total = self.checked(IntOp::Add, total, number);
                go_on_with(self, total);
            }
            Consumer::Best(cond) => {
                let (number, is_first) = (self.untag(item, Repr::Int, Reason::Type), self.identical(so_far, none));
                if self.when(is_first, |this| go_on_with(this, number)) {
                    let best = self.int(so_far);
                    let is_better = self.compare(cond, number, best);
                    let best = self.select(is_better, number, best);
                    go_on_with(self, best);
                }
            }
        }
    }

    fn yield_to_loop(&mut self, item: V, slot: usize, end_pc: u32) {
        let (suspended, none) = (self.pack_at_yield(), self.none());
        self.take_inputs();
        let generator = self.scopes.pop().expect("it is inlined");
        let registers = self.env.slots.split_off(generator.base);
        self.env.slots[slot] = Some(suspended);
        self.set_register(self.op().destination().expect("a loop has a variable"), Some(item));
        let (reach, occasion) = (self.scope().reach.clone(), super::loops::combine(generator.identity, generator.pc));
        let returning = self.build_region(Region::Body(end_pc), reach, self.scope().pc + 1, occasion);
        if !returning.is_empty() {
            self.merge(returning);
            if self.env.slots[slot] != Some(suspended) {
                self.leave(Reason::Unsupported);
            } else if self.env.needs_check {
                self.check();
            }
        }
        self.scopes.push(generator);
        if self.block.is_some() {
            self.env.slots[slot] = Some(none);
            self.env.slots.extend(registers);
            self.set_register(self.op().destination().expect("a yield has a result"), Some(none));
            self.go_on();
        }
    }

    /// The generator as it will be once it has yielded.
    fn pack_at_yield(&mut self) -> V {
        let (scope, program) = (self.scope(), self.program());
        let mut registers = self.visible_slots()[scope.base..][..program.register_count as usize].to_vec();
        if let Op::Yield { value: Operand::Take(register), .. } = self.op() {
            registers[register.index()] = None;
        }
        let variables = &self.env.slots[scope.base..][..program.variable_count as usize];
        let temporaries = registers[variables.len()..].iter().filter(|value| !variables.contains(value));
        let (private, tier, pc): (Vec<V>, _, _) =
            (temporaries.flatten().copied().collect(), scope.tier.clone(), scope.pc);
        let function = self.held()[0].expect("a frame has a function");
        self.pack(&table::SUSPENDED_GENERATOR, function, &tier, pc, &registers, &private)
    }

    pub(super) fn return_to_consumer(&mut self, consumer: Consumer, result: V) {
        let place = self.place_of_generator();
        self.return_with(result, |this| {
            let so_far = this.register(place).expect("it has a stand-in");
            if let Op::Send { dst, target, .. } = this.op() {
                this.set_register(dst, Some(result));
                return this.go_to(target);
            }
            this.env.needs_check |= this.may_be_last_reference(result);
            match (consumer, this.op()) {
                (_, Op::Next { target, .. }) => this.go_to(target),
                (Consumer::OfList | Consumer::OfPlainList(_), _) => this.instruction(),
                (Consumer::First(default), _) => this.finish(Some(default)),
                (Consumer::Best(_), _) => {
                    let none = this.none();
                    let is_empty = this.identical(so_far, none);
                    let raise = |this: &mut Self| {
                        let nothing = this.new_tuple(&[]);
                        this.set_register(place, Some(nothing));
                        this.leave(Reason::Unsupported);
                    };
                    if this.when_rarely(is_empty, raise) {
                        this.finish(Some(so_far));
                    }
                }
                _ => this.finish(Some(so_far)),
            }
        });
    }
}
