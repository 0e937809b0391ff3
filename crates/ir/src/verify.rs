//! Checks the invariants that every pass relies on, and must keep.

use crate::{Block, Cfg, Function, Op, Repr, Value};

struct Verifier<'a> {
    function: &'a Function,
    cfg: Cfg,
    placed: Vec<bool>,
    /// By value, its block and its position there.
    places: Vec<Option<(Block, usize)>>,
}

fn require(holds: bool, rule: &'static str) -> Result<(), &'static str> {
    if holds { Ok(()) } else { Err(rule) }
}

impl Function {
    /// Says which instruction first breaks a rule, and which rule. Unreachable blocks may hold anything.
    pub fn verify(&self) -> Result<(), String> {
        let cfg = Cfg::new(self);
        let mut places = vec![None; self.insts.len()];
        for &block in &cfg.order {
            if self[block].insts.is_empty() {
                return Err(format!("b{}: a block ends in a terminator", block.0));
            }
            for (position, value) in self[block].insts.iter().enumerate() {
                if places[value.index()].replace((block, position)).is_some() {
                    return Err(format!("v{}: a value is computed once", value.0));
                }
            }
        }
        let verifier = Verifier { function: self, placed: self.placed(&cfg.order), cfg, places };
        for &block in &verifier.cfg.order {
            for (position, &value) in self[block].insts.iter().enumerate() {
                verifier
                    .check(value, block, position)
                    .map_err(|rule| format!("v{} in b{}: {rule}", value.0, block.0))?;
            }
        }
        Ok(())
    }
}

impl Verifier<'_> {
    fn is_available(&self, value: Value, block: Block, position: usize) -> bool {
        match self.places[value.index()] {
            Some((home, before)) if home == block => before < position,
            Some((home, _)) => self.cfg.dominates(home, block),
            None => self.function[value].op.is_constant(),
        }
    }

    /// Whether an exit finds a value, or all that it needs to rebuild it.
    fn is_recoverable(&self, value: Value, block: Block, position: usize) -> bool {
        let inst = &self.function[value];
        if !self.placed[value.index()] && inst.op.is_rebuildable() {
            return inst.args.iter().all(|&part| self.is_recoverable(part, block, position));
        }
        self.is_available(value, block, position)
    }

    fn check(&self, value: Value, block: Block, position: usize) -> Result<(), &'static str> {
        let (function, inst) = (self.function, &self.function[value]);
        let successors = match inst.op {
            Op::Return | Op::Exit => Some(0),
            Op::Jump => Some(1),
            Op::Branch => Some(2),
            _ => None,
        };
        let is_last = position + 1 == function[block].insts.len();
        require(successors == is_last.then_some(function[block].succs.len()), "one fitting terminator ends a block")?;
        if is_last {
            let preds = || function[block].succs.iter().map(|&succ| &function[succ].preds);
            require(preds().all(|preds| preds.contains(&block)), "an edge is known at both ends")?;
            require(inst.op != Op::Branch || preds().all(|it| it.len() == 1), "only its branch leads to an arm")?;
        }
        if inst.op == Op::Phi {
            return self.check_phi(value, block, position);
        }
        require(inst.args.iter().all(|&arg| self.is_available(arg, block, position)), "operands come before a use")?;
        require(inst.args.iter().all(|&arg| function[arg].repr != Repr::Void), "an operand has a value")?;
        let needs_exit = matches!(inst.op, Op::Guard | Op::Checked(_) | Op::Exit | Op::Poll | Op::Check | Op::Enter);
        require(!needs_exit || inst.exit.is_some(), "what can fail has an exit")?;
        let mut needed = function.exit_values(value).iter().chain(inst.exit.iter().flat_map(|exit| &exit.owned));
        require(needed.all(|&it| self.is_recoverable(it, block, position)), "an exit can find its state")
    }

    fn check_phi(&self, phi: Value, block: Block, position: usize) -> Result<(), &'static str> {
        let (function, inst) = (self.function, &self.function[phi]);
        require(position < function.phis(block).len(), "phis lead a block")?;
        require(inst.args.len() == function[block].preds.len(), "a phi has an operand for each predecessor")?;
        for (&arg, &pred) in inst.args.iter().zip(&function[block].preds).filter(|it| self.cfg.is_reachable(*it.1)) {
            require(self.is_available(arg, pred, usize::MAX), "operands come before a use")?;
            require(function[arg].repr == inst.repr, "a phi's operands are held as it is")?;
        }
        Ok(())
    }
}
