//! Value numbering, with load elimination, guard elimination and branch folding.
//!
//! Two instructions are equal when their operations and operands are, and nothing that they read was written between
//! them. A condition is known wherever a guard or a branch on it dominates.

use foldhash::HashMap;
use smallvec::SmallVec;

use crate::memory::Memory;
use crate::{Access, Block, Cfg, Field, Function, Inst, Op, Operands, Repr, Value};

#[derive(PartialEq, Eq, Hash)]
enum Key {
    Computed {
        op: Op,
        args: Operands,
        heap_version: u32,
    },
    /// Maps to the guard or pin from which on the condition has that outcome.
    Outcome(Value, bool),
}

struct Numbering<'a> {
    function: &'a mut Function,
    cfg: Cfg,
    memory: Memory,
    /// For each key, its values and the block from which on each is available.
    available: HashMap<Key, SmallVec<[(Block, Value); 1]>>,
    replaced: Vec<Option<Value>>,
    block: Block,
    kept: Vec<Value>,
}

pub fn number_values(function: &mut Function) {
    let cfg = Cfg::new(function);
    let memory = Memory::new(function, &cfg);
    for block in (0..function.blocks.len() as u32).map(Block).filter(|&block| !cfg.is_reachable(block)) {
        detach(function, block);
    }
    let order = cfg.order.clone();
    let (available, block) = (HashMap::default(), Function::ENTRY);
    let mut numbering = Numbering { function, cfg, memory, available, replaced: Vec::new(), block, kept: Vec::new() };
    order.iter().for_each(|&block| numbering.visit_block(block));
    while order.iter().fold(false, |changed, &block| numbering.remove_trivial_phis(block) | changed) {}
    let Numbering { function, replaced, .. } = numbering;
    function.replace_uses(|value| resolve(&replaced, value));
}

fn resolve(replaced: &[Option<Value>], mut value: Value) -> Value {
    while let Some(&Some(replacement)) = replaced.get(value.index()) {
        value = replacement;
    }
    value
}

fn is_uncounted(op: Op) -> bool {
    matches!(op, Op::TagInt | Op::TagFloat | Op::Immediate | Op::Const(_))
}

fn detach(function: &mut Function, block: Block) {
    for succ in function[block].succs.clone() {
        function.remove_edge(block, succ);
    }
}

impl Numbering<'_> {
    fn visit_block(&mut self, block: Block) {
        let preds = &self.function[block].preds;
        if block != Function::ENTRY && !preds.iter().any(|&pred| self.cfg.precedes(pred, block)) {
            return detach(self.function, block);
        }
        self.block = block;
        self.memory.enter(self.function, block);
        self.remove_trivial_phis(block);
        self.learn_from_branch();
        for value in std::mem::take(&mut self.function[block].insts) {
            match self.visit(value) {
                Some(equal) => self.replace(value, equal),
                None => self.kept.push(value),
            }
        }
        self.function[block].insts = std::mem::take(&mut self.kept);
        self.memory.leave(block);
    }

    fn remove_trivial_phis(&mut self, block: Block) -> bool {
        let mut changed = false;
        for phi in self.function.phis(block).to_vec() {
            let mut inputs =
                self.function[phi].args.iter().map(|&arg| resolve(&self.replaced, arg)).filter(|&arg| arg != phi);
            if let Some(only) = inputs.next().filter(|&first| inputs.all(|other| other == first)) {
                self.replace(phi, only);
                self.function[block].insts.retain(|&inst| inst != phi);
                changed = true;
            }
        }
        changed
    }

    fn learn_from_branch(&mut self) {
        let &[pred] = &self.function[self.block].preds[..] else { return };
        let branch = &self.function[self.function.terminator(pred)];
        if branch.op == Op::Branch {
            let (condition, outcome) = (branch.args[0], self.function[pred].succs[0] == self.block);
            let pin = self.function.add(Inst::new(Op::Pin, Repr::Void, &[]));
            self.kept.push(pin);
            self.learn(condition, outcome, pin);
        }
    }

    fn learn(&mut self, condition: Value, outcome: bool, proof: Value) {
        match self.function[condition].op {
            Op::Not => self.learn(self.function[condition].args[0], !outcome, proof),
            _ => self.record(Key::Outcome(condition, outcome), proof),
        }
    }

    fn proof(&self, condition: Value, outcome: bool) -> Option<Value> {
        match self.function[condition].op {
            Op::Not => self.proof(self.function[condition].args[0], !outcome),
            _ => self.find(&Key::Outcome(condition, outcome)),
        }
    }

    /// Gives the value that replaces this instruction, if any does.
    fn visit(&mut self, value: Value) -> Option<Value> {
        let mut inst = self.function[value].clone();
        inst.args.iter_mut().for_each(|arg| *arg = resolve(&self.replaced, *arg));
        if let Some(equal) = self.function.fold(&mut inst) {
            return Some(self.keep_dependents_here(value, equal));
        }
        inst.range = self.function.range_of(&inst);
        if let Op::Swap(access) = inst.op
            && self.holds_immediate(access, &inst.args[..inst.args.len() - 1])
        {
            (inst.op, inst.repr) = (Op::Store(access), Repr::Void);
        }
        let (op, args) = (inst.op, inst.args.clone());
        self.function[value] = inst;
        let effects = op.effects();
        self.memory.write(effects.writes);
        match op {
            Op::Guard => return self.visit_guard(value, args[0]),
            Op::Branch => self.visit_branch(value, args[0]),
            Op::Store(access) | Op::Swap(access) => {
                let (&stored, address) = args.split_last()?;
                // Reloading an object borrows it, whereas keeping it would take another reference.
                let is_free = is_uncounted(self.function[stored].op);
                if access.field.bytes() == 8 && (is_free || !matches!(access.field, Field::Object | Field::Optional)) {
                    let heap_version = self.memory.version(access.region);
                    self.record(Key::Computed { op: Op::Load(access), args: address.into(), heap_version }, stored);
                }
            }
            _ if effects.is_mergeable() => {
                let key = Key::Computed { op, args, heap_version: self.memory.version(effects.reads) };
                if let Some(equal) = self.find(&key) {
                    return Some(equal);
                }
                self.record(key, value);
            }
            _ => {}
        }
        None
    }

    /// Whether a field is known to hold a number, which a store need not release.
    fn holds_immediate(&self, access: Access, address: &[Value]) -> bool {
        let loaded = self.find(&Key::Computed {
            op: Op::Load(access),
            args: address.into(),
            heap_version: self.memory.version(access.region),
        });
        let was_untagged = |value| {
            [Op::UntagInt, Op::UntagFloat]
                .into_iter()
                .any(|op| self.find(&Key::Computed { op, args: [value][..].into(), heap_version: 0 }).is_some())
        };
        loaded.is_some_and(|value| is_uncounted(self.function[value].op) || was_untagged(value))
    }

    /// A test that folds away may hold only here, so what came after it must not float up to its replacement.
    fn keep_dependents_here(&mut self, value: Value, equal: Value) -> Value {
        if !self.function[value].op.effects().is_removable() {
            let pin = self.function.add(Inst::new(Op::Pin, Repr::Void, &[]));
            self.kept.push(pin);
            self.function
                .insts
                .iter_mut()
                .filter(|inst| inst.after == Some(value))
                .for_each(|inst| inst.after = Some(pin));
        }
        equal
    }

    fn visit_guard(&mut self, guard: Value, condition: Value) -> Option<Value> {
        let proof = self.proof(condition, true);
        if self.function.bits(condition) == Some(1) {
            self.function[guard] = Inst::new(Op::Pin, Repr::Void, &[]);
        } else if proof.is_none() {
            self.learn(condition, true, guard);
        }
        proof
    }

    fn visit_branch(&mut self, branch: Value, condition: Value) {
        let constant = self.function.bits(condition).map(|bits| bits != 0);
        let known =
            constant.or_else(|| [true, false].into_iter().find(|&outcome| self.proof(condition, outcome).is_some()));
        if let Some(outcome) = known {
            let untaken = self.function[self.block].succs[usize::from(outcome)];
            self.function.remove_edge(self.block, untaken);
            self.function[branch] = Inst::new(Op::Jump, Repr::Void, &[]);
        }
    }

    fn find(&self, key: &Key) -> Option<Value> {
        let mut candidates = self.available.get(key)?.iter().rev();
        candidates.find(|(block, _)| self.cfg.dominates(*block, self.block)).map(|&(_, value)| value)
    }

    fn record(&mut self, key: Key, value: Value) {
        self.available.entry(key).or_default().push((self.block, value));
    }

    fn replace(&mut self, value: Value, replacement: Value) {
        self.replaced.resize(self.function.insts.len(), None);
        self.replaced[value.index()] = Some(replacement);
    }
}
