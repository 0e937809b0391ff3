//! Where the runtime finds the interpreter's state when compiled code exits, or is looked at during a call.
//!
//! Each value that an exit needs has a home in the activation. An exit stores those that are only in registers.

use foldhash::HashMap;
use taipan_ir::{Block, Exit, Function, Op, Repr, StateId, Value};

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

impl Activation {
    /// Added to an activation's address to tell it from a frame's.
    pub const TAG: i32 = 1;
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
    /// By instruction, the index in `points` of its exit.
    pub point_of: Vec<Option<u32>>,
    /// For each point, the values whose slots it reads.
    pub needed: Vec<Vec<Value>>,
    /// A release may have left something to attend to when the code returns.
    pub has_releases: bool,
    home_of: Vec<Option<HomeId>>,
}

impl Plan {
    pub fn new(function: &Function, order: &[Block]) -> Self {
        let states = vec![None; function.states.len()];
        let exits = Exits { points: Vec::new(), states, homes: Vec::new(), linked_depth: None };
        let none = vec![None; function.insts.len()];
        let mut plan = Self { exits, point_of: none.clone(), needed: Vec::new(), has_releases: false, home_of: none };
        let (placed, mut shared) = (function.placed(order), HashMap::default());
        for &value in order.iter().flat_map(|&block| &function[block].insts) {
            plan.has_releases |= matches!(function[value].op, Op::Release(_));
            let Some(exit) = &function[value].exit else { continue };
            if function[value].op == Op::Enter {
                plan.exits.linked_depth = Some(function[exit.state].depth);
            }
            let point = *shared.entry(exit).or_insert_with(|| plan.add_point(function, exit, &placed));
            plan.point_of[value.index()] = Some(point);
        }
        plan
    }

    pub fn point(&self, inst: Value) -> u32 {
        self.point_of[inst.index()].expect("the instruction has an exit")
    }

    /// By value, whether it must be in its slot because the runtime may look at it during a call.
    pub fn shown_by_calls(&self, function: &Function) -> Vec<bool> {
        let mut is_shown = vec![false; function.insts.len()];
        for (inst, point) in function.insts.iter().zip(&self.point_of) {
            if let Some(point) = point.filter(|_| inst.op.effects().runs_python()) {
                self.needed[point as usize].iter().for_each(|value| is_shown[value.index()] = true);
            }
        }
        is_shown
    }

    /// `slots` are counted from the end of the activation.
    pub fn finish(mut self, slots: &[u32]) -> Exits {
        for (home, slot) in self.home_of.iter().zip(slots) {
            if let Some(Home::Slot(word, _)) = home.map(|home| &mut self.exits.homes[home as usize]) {
                *word += slot;
            }
        }
        self.exits.points.shrink_to_fit();
        self.exits.homes.shrink_to_fit();
        self.exits
    }

    fn add_point(&mut self, function: &Function, exit: &Exit, placed: &[bool]) -> u32 {
        let mut needed = Vec::with_capacity(function[exit.state].values.len() + exit.owned.len());
        let [values, owned] = [&function[exit.state].values, &exit.owned]
            .map(|values| self.homes_for(function, values, placed, &mut needed));
        self.exits.states[exit.state.index()] = Some(values);
        self.exits.points.push(ExitPoint { state: exit.state, reason: exit.reason, owned });
        needed.sort_unstable();
        needed.dedup();
        self.needed.push(needed);
        self.needed.len() as u32 - 1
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
                Home::Slot(size_of::<Activation>() as u32 / 8, inst.repr)
            }
        };
        *self.home_of[value.index()].get_or_insert_with(|| {
            self.exits.homes.push(home);
            self.exits.homes.len() as HomeId - 1
        })
    }
}
