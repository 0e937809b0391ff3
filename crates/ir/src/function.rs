//! A function: instructions, blocks and the interpreter states that it can exit to.
//!
//! Invariants: phis lead a block and one terminator ends it; the targets of a branch have no other predecessor; the
//! first predecessor of a loop header is the only one outside the loop. Constants belong to no block, and neither
//! do values that only exits need, once dead code is gone.

use std::ops::{Index, IndexMut};

use foldhash::HashMap;
use smallvec::SmallVec;

use crate::{Op, Range, Repr};

macro_rules! index_type {
    ($(#[$doc:meta])* $name:ident, $table:ident, $item:ty) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(pub u32);

        impl $name {
            #[inline]
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl Index<$name> for Function {
            type Output = $item;

            #[inline]
            fn index(&self, id: $name) -> &$item {
                &self.$table[id.index()]
            }
        }

        impl IndexMut<$name> for Function {
            #[inline]
            fn index_mut(&mut self, id: $name) -> &mut $item {
                &mut self.$table[id.index()]
            }
        }
    };
}

index_type!(
    /// An instruction, and the value that it gives.
    Value, insts, Inst
);
index_type!(Block, blocks, BlockData);
index_type!(StateId, states, State);

pub type Operands = SmallVec<[Value; 4]>;

#[derive(Clone, Debug)]
pub struct Inst {
    pub op: Op,
    pub repr: Repr,
    pub args: Operands,
    /// The guard or pin that makes this safe to execute. It is never moved above that.
    pub after: Option<Value>,
    pub exit: Option<Exit>,
    /// The values that an `Int` can take.
    pub range: Range,
}

impl Inst {
    pub fn new(op: Op, repr: Repr, args: &[Value]) -> Self {
        Self { op, repr, args: Operands::from_slice(args), after: None, exit: None, range: Range::FULL }
    }
}

/// A way back to the interpreter.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Exit {
    pub state: StateId,
    /// Why, in the runtime's numbering.
    pub reason: u8,
    /// The references that compiled code holds when it leaves this way.
    pub owned: Vec<Value>,
    /// For a call: its failure is a result like any other, and the state only describes the frames meanwhile.
    pub is_caught: bool,
}

impl Exit {
    pub fn new(state: StateId, reason: u8) -> Self {
        Self { state, reason, owned: Vec::new(), is_caught: false }
    }
}

/// What the interpreter needs to take over. The runtime knows, by the state's number, where each value goes.
#[derive(Clone, Debug, Default)]
pub struct State {
    pub values: Vec<Value>,
    /// How many of the state's frames the thread's recursion depth does not yet count on entry.
    pub depth: u32,
}

#[derive(Clone, Debug, Default)]
pub struct BlockData {
    pub insts: Vec<Value>,
    pub preds: SmallVec<[Block; 2]>,
    /// For a branch, the target when true comes first.
    pub succs: SmallVec<[Block; 2]>,
    /// Rarely executed.
    pub cold: bool,
}

#[derive(Clone, Debug)]
pub struct Function {
    pub insts: Vec<Inst>,
    pub blocks: Vec<BlockData>,
    pub states: Vec<State>,
    constants: HashMap<(Op, Repr), Value>,
}

impl Default for Function {
    fn default() -> Self {
        Self {
            insts: Vec::new(),
            blocks: vec![BlockData::default()],
            states: Vec::new(),
            constants: HashMap::default(),
        }
    }
}

impl Function {
    pub const ENTRY: Block = Block(0);

    pub fn add_block(&mut self) -> Block {
        self.blocks.push(BlockData::default());
        Block(self.blocks.len() as u32 - 1)
    }

    pub fn add_state(&mut self, state: State) -> StateId {
        self.states.push(state);
        StateId(self.states.len() as u32 - 1)
    }

    /// Adds an instruction that is in no block yet.
    pub fn add(&mut self, mut inst: Inst) -> Value {
        inst.range = self.range_of(&inst);
        self.insts.push(inst);
        Value(self.insts.len() as u32 - 1)
    }

    pub fn append(&mut self, block: Block, inst: Inst) -> Value {
        let value = self.add(inst);
        self[block].insts.push(value);
        value
    }

    pub fn add_edge(&mut self, from: Block, to: Block) {
        self[from].succs.push(to);
        self[to].preds.push(from);
    }

    /// Removes an edge, with the phi operands that it supplied.
    pub fn remove_edge(&mut self, from: Block, to: Block) {
        self[from].succs.retain(|succ| *succ != to);
        let position = self.pred_position(from, to);
        self[to].preds.remove(position);
        for phi in self.phis(to).to_vec() {
            self[phi].args.remove(position);
        }
    }

    pub fn pred_position(&self, from: Block, to: Block) -> usize {
        self[to].preds.iter().position(|&pred| pred == from).expect("the edge exists")
    }

    pub fn phis(&self, block: Block) -> &[Value] {
        let insts = &self[block].insts;
        &insts[..insts.iter().take_while(|&&inst| self[inst].op == Op::Phi).count()]
    }

    pub fn terminator(&self, block: Block) -> Value {
        *self[block].insts.last().expect("a block ends in a terminator")
    }

    /// The one value for a `Const` or `Known`.
    pub fn constant(&mut self, op: Op, repr: Repr) -> Value {
        if let Some(&value) = self.constants.get(&(op, repr)) {
            return value;
        }
        let value = self.add(Inst::new(op, repr, &[]));
        self.constants.insert((op, repr), value);
        value
    }

    pub fn int(&mut self, number: i64) -> Value {
        self.constant(Op::Const(number as u64), Repr::Int)
    }

    pub fn float(&mut self, number: f64) -> Value {
        self.constant(Op::Const(number.to_bits()), Repr::Float)
    }

    pub fn bool(&mut self, truth: bool) -> Value {
        self.constant(Op::Const(truth.into()), Repr::Bool)
    }

    /// The bits of a constant.
    pub fn bits(&self, value: Value) -> Option<u64> {
        match self[value].op {
            Op::Const(bits) | Op::Known(bits) => Some(bits),
            _ => None,
        }
    }

    /// The values in the state that an instruction exits to.
    pub fn exit_values(&self, inst: Value) -> &[Value] {
        self[inst].exit.as_ref().map_or(&[], |exit| &self[exit.state].values)
    }

    /// Which values are computed in one of `blocks`, by index.
    pub fn placed(&self, blocks: &[Block]) -> Vec<bool> {
        let mut placed = vec![false; self.insts.len()];
        for value in blocks.iter().flat_map(|&block| &self[block].insts) {
            placed[value.index()] = true;
        }
        placed
    }

    /// Visits the computed values from which an exit makes `value`: itself, or the parts that rebuild it.
    pub fn visit_parts(&self, value: Value, placed: &[bool], visit: &mut impl FnMut(Value)) {
        if placed[value.index()] {
            return visit(value);
        }
        for &part in &self[value].args {
            self.visit_parts(part, placed, visit);
        }
    }

    /// Rewrites every use of a value.
    pub fn replace_uses(&mut self, replacement: impl Fn(Value) -> Value) {
        for inst in &mut self.insts {
            inst.args.iter_mut().chain(&mut inst.after).for_each(|value| *value = replacement(*value));
        }
        self.states.iter_mut().flat_map(|state| &mut state.values).for_each(|value| *value = replacement(*value));
    }
}
