//! Where the runtime finds the interpreter's state when compiled code exits, or is looked at during a call.
//!
//! Each value that an exit needs has a home in the activation. One that many exits need, or any call, is stored there
//! as soon as it is computed, which keeps exits small and frees its register. The others are stored by the exit.

use foldhash::HashMap;
use taipan_ir::{Block, Exit, Function, Op, Repr, StateId, Value};

/// A value that more exits than this need is stored at once.
const MOST_LAZY_STORES: u32 = 3;

/// The start of compiled code's native frame. The homes follow.
#[repr(C)]
pub struct Activation {
    /// The thread's frame link on entry. This and the next two fields are set only if the code links itself.
    pub previous: u64,
    pub unit: u64,
    /// The exit of the call in progress.
    pub exit: u32,
    pub arguments: *const u64,
}

/// An index into `Exits::homes`.
pub type HomeId = u32;

#[derive(Clone, Debug)]
pub enum Home {
    Constant(u64, Repr),
    Argument(u32),
    /// A word of the activation, counted from its start.
    Slot(u32, Repr),
    /// Never computed: the exit performs the operation. A call's first operand is its address.
    Rebuilt(Op, Box<[HomeId]>),
}

#[derive(Clone, Debug)]
pub struct ExitPoint {
    pub state: StateId,
    pub reason: u8,
    /// The references that compiled code holds.
    pub owned: Box<[HomeId]>,
}

pub struct Exits {
    pub points: Vec<ExitPoint>,
    /// The values of each state that some exit uses.
    pub states: Vec<Option<Box<[HomeId]>>>,
    pub homes: Vec<Home>,
    /// The code links its activation, having taken this much of the recursion allowance.
    pub linked_depth: Option<u32>,
}

pub(crate) struct Plan {
    pub exits: Exits,
    /// The index in `points` of each instruction's exit.
    pub point_of: HashMap<Value, u32>,
    /// For each point, the values that it stores itself.
    pub lazy: Vec<Vec<Value>>,
    pub is_eager: Vec<bool>,
    home_of: Vec<Option<HomeId>>,
    pub words: u32,
}

impl Plan {
    pub fn new(function: &Function, order: &[Block]) -> Self {
        let states = vec![None; function.states.len()];
        let exits = Exits { points: Vec::new(), states, homes: Vec::new(), linked_depth: None };
        let (is_eager, words) = (vec![false; function.insts.len()], (size_of::<Activation>() / 8) as u32);
        let mut plan = Self {
            exits,
            point_of: HashMap::default(),
            lazy: Vec::new(),
            is_eager,
            home_of: vec![None; function.insts.len()],
            words,
        };
        let placed = function.placed(order);
        let mut shared = HashMap::default();
        let mut exits_needing = vec![0; function.insts.len()];
        for &value in order.iter().flat_map(|&block| &function[block].insts) {
            let Some(exit) = &function[value].exit else { continue };
            let effects = function[value].op.effects();
            if function[value].op == Op::Enter {
                plan.exits.linked_depth = Some(function[exit.state].depth);
            }
            let point = *shared.entry(exit).or_insert_with(|| {
                let needed = plan.add_point(function, exit, &placed);
                needed.iter().for_each(|value| exits_needing[value.index()] += 1);
                plan.lazy.push(needed);
                plan.lazy.len() as u32 - 1
            });
            plan.point_of.insert(value, point);
            if effects.runs_python() {
                for &value in &function[exit.state].values {
                    function.visit_parts(value, &placed, &mut |part| plan.is_eager[part.index()] = true);
                }
            }
        }
        for (is_eager, count) in plan.is_eager.iter_mut().zip(exits_needing) {
            *is_eager = count > MOST_LAZY_STORES || *is_eager && count > 0;
        }
        plan.lazy.iter_mut().for_each(|values| values.retain(|value| !plan.is_eager[value.index()]));
        plan
    }

    /// The offset in the activation of a value's slot.
    pub fn offset_of(&self, value: Value) -> usize {
        match self.home_of[value.index()].map(|home| &self.exits.homes[home as usize]) {
            Some(&Home::Slot(slot, _)) => slot as usize * 8,
            _ => unreachable!("only slots are stored"),
        }
    }

    /// Gives the values whose slots the exit reads.
    fn add_point(&mut self, function: &Function, exit: &Exit, placed: &[bool]) -> Vec<Value> {
        let mut needed = Vec::new();
        let [values, owned] = [&function[exit.state].values, &exit.owned]
            .map(|values| self.homes_for(function, values, placed, &mut needed));
        self.exits.states[exit.state.index()] = Some(values);
        self.exits.points.push(ExitPoint { state: exit.state, reason: exit.reason, owned });
        needed.sort_unstable();
        needed.dedup();
        needed
    }

    fn homes_for(
        &mut self,
        function: &Function,
        values: &[Value],
        placed: &[bool],
        needed: &mut Vec<Value>,
    ) -> Box<[HomeId]> {
        values.iter().map(|&value| self.home_for(function, value, placed, needed)).collect()
    }

    fn home_for(&mut self, function: &Function, value: Value, placed: &[bool], needed: &mut Vec<Value>) -> HomeId {
        let inst = &function[value];
        let home = match inst.op {
            Op::Const(bits) | Op::Known(bits) => Home::Constant(bits, inst.repr),
            Op::Argument(index) => Home::Argument(index),
            op if !placed[value.index()] => Home::Rebuilt(op, self.homes_for(function, &inst.args, placed, needed)),
            _ => {
                needed.push(value);
                Home::Slot(self.words, inst.repr)
            }
        };
        *self.home_of[value.index()].get_or_insert_with(|| {
            self.words += u32::from(matches!(home, Home::Slot(..)));
            self.exits.homes.push(home);
            self.exits.homes.len() as HomeId - 1
        })
    }
}
