//! Where the runtime finds the interpreter's state when compiled code exits, or is looked at during a call.
//!
//! Each value that an exit needs has a home in the activation. One that many exits need, or any call, is stored there
//! as soon as it is computed, which keeps exits small and frees its register. The others are stored by the exit.

use foldhash::HashMap;
use taipan_ir::{Block, Exit, Function, Op, Operands, Repr, Value};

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

#[derive(Clone, Debug)]
pub enum Home {
    Constant(u64, Repr),
    Argument(u32),
    /// A word of the activation, counted from its start.
    Slot(u32, Repr),
    /// Never computed: the exit performs the operation. A call's first operand is its address.
    Rebuilt(Op, Operands),
}

#[derive(Clone, Debug)]
pub struct ExitPoint {
    pub exit: Exit,
    /// An exception is pending.
    pub raises: bool,
}

pub struct Exits {
    pub points: Vec<ExitPoint>,
    /// The values of each state that some exit uses.
    pub states: Vec<Box<[Value]>>,
    pub homes: HashMap<Value, Home>,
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
    pub words: u32,
}

impl Plan {
    pub fn new(function: &Function, order: &[Block]) -> Self {
        let states = vec![Box::default(); function.states.len()];
        let exits = Exits { points: Vec::new(), states, homes: HashMap::default(), linked_depth: None };
        let (is_eager, words) = (vec![false; function.insts.len()], (size_of::<Activation>() / 8) as u32);
        let mut plan = Self { exits, point_of: HashMap::default(), lazy: Vec::new(), is_eager, words };
        let placed = function.placed(order);
        let mut shared = HashMap::default();
        let mut exits_needing = vec![0; function.insts.len()];
        for &value in order.iter().flat_map(|&block| &function[block].insts) {
            let Some(exit) = &function[value].exit else { continue };
            let effects = function[value].op.effects();
            if function[value].op == Op::Enter {
                plan.exits.linked_depth = Some(function[exit.state].depth);
            }
            let raises = effects.can_throw();
            let point = *shared.entry((exit, raises)).or_insert_with(|| {
                let needed = plan.add_point(function, ExitPoint { exit: exit.clone(), raises }, &placed);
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

    /// Gives the values whose slots the exit reads.
    fn add_point(&mut self, function: &Function, point: ExitPoint, placed: &[bool]) -> Vec<Value> {
        let values = &function[point.exit.state].values;
        let mut needed = Vec::new();
        for &value in values.iter().chain(&point.exit.owned) {
            self.give_home(function, value, placed, &mut needed);
        }
        self.exits.states[point.exit.state.index()] = values[..].into();
        self.exits.points.push(point);
        needed.sort_unstable();
        needed.dedup();
        needed
    }

    fn give_home(&mut self, function: &Function, value: Value, placed: &[bool], needed: &mut Vec<Value>) {
        let inst = &function[value];
        let home = self.exits.homes.entry(value).or_insert_with(|| match inst.op {
            Op::Const(bits) | Op::Known(bits) => Home::Constant(bits, inst.repr),
            Op::Argument(index) => Home::Argument(index),
            op if !placed[value.index()] => Home::Rebuilt(op, inst.args.clone()),
            _ => {
                self.words += 1;
                Home::Slot(self.words - 1, inst.repr)
            }
        });
        match home {
            Home::Slot(..) => needed.push(value),
            Home::Rebuilt(..) => inst.args.iter().for_each(|&part| self.give_home(function, part, placed, needed)),
            Home::Constant(..) | Home::Argument(_) => {}
        }
    }
}
