//! Decides which objects compiled code holds a reference to.
//!
//! A loaded object is borrowed if, at every use, the field that it came from is unchanged. Its container must then
//! stay alive as long as it does, so each use counts as a use of the container too.

use taipan_layout::tag;
use taipan_manifest::Regions;

use crate::memory::Memory;
use crate::{Cfg, Field, Function, Inst, Kinds, Op, Repr, Returns, Value};

#[derive(Clone, Copy, PartialEq)]
enum Hold {
    /// Not an object, not counted, or kept alive by the caller or the runtime.
    Free,
    Borrowed {
        holder: Value,
        region: Regions,
        version: u32,
    },
    /// Read from the heap, with a reference taken at once.
    Retained,
    /// Arrives with a reference.
    Owned,
}

pub(super) struct Ownership {
    holds: Vec<Hold>,
    kinds: Vec<Kinds>,
    placed: Vec<bool>,
}

impl Ownership {
    pub fn new(function: &Function, cfg: &Cfg) -> Self {
        let holds = vec![Hold::Free; function.insts.len()];
        let mut ownership = Self { holds, kinds: infer_kinds(function, cfg), placed: function.placed(&cfg.order) };
        let mut memory = Memory::new(function, cfg);
        for &block in &cfg.order {
            memory.enter(function, block);
            function[block].insts.iter().for_each(|&value| ownership.visit(function, value, &mut memory));
            for &succ in &function[block].succs {
                let position = function.pred_position(block, succ);
                function
                    .phis(succ)
                    .iter()
                    .for_each(|&phi| ownership.check(function, function[phi].args[position], &memory));
            }
            memory.leave(block);
        }
        ownership
    }

    fn visit(&mut self, function: &Function, value: Value, memory: &mut Memory) {
        let inst = &function[value];
        let effects = inst.op.effects();
        // A callee uses its arguments until it returns, whereas a store is done with them before it writes.
        let is_call = matches!(inst.op, Op::Call(_));
        if is_call {
            memory.write(effects.writes);
        }
        if !matches!(inst.op, Op::Phi | Op::Immediate) {
            let mut uses = inst.args.to_vec();
            self.visit_exit_uses(function, value, &mut |part| uses.push(part));
            uses.into_iter().for_each(|used| self.check(function, used, memory));
        }
        if !is_call {
            memory.write(effects.writes);
        }
        if !self.kinds[value.index()].contains(Kinds::COUNTED) {
            return;
        }
        // No borrow outlasts a call to Python, so that no container visibly outlives its last use.
        let region = effects.reads | Regions::OTHER;
        let borrowed = |holder| Hold::Borrowed { holder, region, version: memory.version(region) };
        self.holds[value.index()] = match inst.op {
            Op::Param(_) | Op::Argument(_) => Hold::Free,
            Op::Load(_) => borrowed(inst.args[0]),
            Op::Call(callee) if callee.returns == Returns::Borrowed => borrowed(inst.args[1]),
            _ => Hold::Owned,
        };
    }

    /// Ends the first borrow that does not last until now, among `value` and its containers.
    fn check(&mut self, function: &Function, mut value: Value, memory: &Memory) {
        loop {
            if let Hold::Borrowed { region, version, .. } = self.holds[value.index()]
                && memory.version(region) != version
            {
                self.holds[value.index()] = Hold::Retained;
            }
            let Some(holder) = self.holder(function, value) else { return };
            value = holder;
        }
    }

    /// What keeps `value` valid: the container of a borrowed object, or of the storage that an address points to.
    fn holder(&self, function: &Function, value: Value) -> Option<Value> {
        match (self.holds[value.index()], function[value].op) {
            (Hold::Borrowed { holder, .. }, _) => Some(holder),
            (_, Op::Load(access)) if access.field == Field::Address => Some(function[value].args[0]),
            (_, Op::Call(callee)) if callee.returns == Returns::Address => Some(function[value].args[1]),
            _ => None,
        }
    }

    /// The owned object that a use of `value` keeps alive.
    pub fn owner(&self, function: &Function, value: Value) -> Option<Value> {
        match self.holder(function, value) {
            Some(holder) => self.owner(function, holder),
            None => self.is_owned(value).then_some(value),
        }
    }

    pub fn visit_exit_uses(&self, function: &Function, inst: Value, visit: &mut impl FnMut(Value)) {
        function.exit_values(inst).iter().for_each(|&value| function.visit_parts(value, &self.placed, visit));
    }

    pub fn is_owned(&self, value: Value) -> bool {
        matches!(self.holds[value.index()], Hold::Owned | Hold::Retained)
    }

    pub fn is_retained(&self, value: Value) -> bool {
        self.holds[value.index()] == Hold::Retained
    }

    pub fn kinds(&self, value: Value) -> Kinds {
        self.kinds[value.index()]
    }
}

fn infer_kinds(function: &Function, cfg: &Cfg) -> Vec<Kinds> {
    let of_object = |inst: &Inst| match inst.op {
        _ if inst.exit.as_ref().is_some_and(|exit| exit.is_caught) => Kinds::all(),
        Op::Phi => Kinds::empty(),
        Op::Const(0) => Kinds::EMPTY,
        Op::Const(word) if word & tag::MASK != 0 => Kinds::IMMEDIATE,
        Op::Const(_) | Op::BoxBool => Kinds::IMMORTAL,
        Op::TagInt | Op::TagFloat => Kinds::IMMEDIATE,
        Op::Immediate => Kinds::IMMEDIATE | Kinds::IMMORTAL,
        Op::BoxInt | Op::BoxFloat => Kinds::IMMEDIATE | Kinds::COUNTED,
        Op::New(_) => Kinds::COUNTED,
        Op::Known(_) | Op::Param(_) => Kinds::COUNTED | Kinds::IMMORTAL,
        Op::Load(access) | Op::Swap(access) if access.field == Field::Optional => Kinds::all(),
        Op::Call(callee) if callee.returns == Returns::Optional => Kinds::all(),
        _ => Kinds::ANY_OBJECT,
    };
    let mut kinds: Vec<Kinds> = function
        .insts
        .iter()
        .map(|inst| if inst.repr == Repr::Object { of_object(inst) } else { Kinds::empty() })
        .collect();
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &phi in cfg.order.iter().flat_map(|&block| function.phis(block)) {
            let merged = function[phi].args.iter().fold(Kinds::empty(), |merged, arg| merged | kinds[arg.index()]);
            changed |= std::mem::replace(&mut kinds[phi.index()], merged) != merged;
        }
    }
    kinds
}
