//! Builds SSA from register code and its profile.
//!
//! This is the only part of compilation that looks at live objects. It runs no Python, and what it produces is the
//! plain snapshot that the compiler thread works from.
//!
//! The builder interprets the code abstractly, in order, with an [`Env`] of SSA values in place of registers. Each
//! instruction first makes its guards, which exit to the state before it, and then has its effects. It may split into
//! arms, one for each kind of operand seen; every arm ends by going to some instruction, where [`flow`] merges them.

mod analysis;
mod arithmetic;
mod attributes;
mod binding;
mod calls;
mod catching;
mod comparisons;
mod constructors;
mod consumers;
mod dicts;
pub mod emitters;
mod entry;
mod env;
mod flow;
mod foreign;
mod functions;
mod generators;
mod handlers;
mod inlining;
mod instructions;
mod iteration;
mod loops;
mod matching;
mod natives;
mod objects;
mod own_iterators;
mod plans;
mod protocols;
mod regions;
mod slices;
mod spreading;
mod strings;
mod subscripts;
pub mod targets;
mod values;
mod variables;
mod view;

use std::cell::Cell;
use std::rc::Rc;

use foldhash::{HashMap, HashSet};
use taipan_core::prelude::*;
use taipan_core::watch::Subject;
use taipan_ir::{self as ir, Block, Repr, StateId};

pub use arithmetic::method_names;
pub use entry::Entry;
pub use env::{EMPTY_FLOAT, HELD_SLOTS, Layout};
pub use inlining::Purpose;

use crate::reason::Refusal;
use crate::tier::Tier;
use env::{Env, Scope};
use loops::Hints;

/// An SSA value.
type V = ir::Value;

/// Beyond this many instructions of IR, compiling takes longer than it is likely to save.
const LARGEST_FUNCTION: usize = 20_000;
/// Every state lists them all.
const MOST_REGISTERS: u32 = 400;
const MOST_ATTEMPTS: usize = 24;

/// A function, and all that the runtime must know to run it.
pub struct Snapshot {
    pub function: ir::Function,
    /// For each state, where its values belong.
    pub layouts: Vec<Layout>,
    pub assumptions: Assumptions,
}

#[derive(Default)]
pub struct Assumptions {
    pub watched: HashSet<Subject>,
    pub inlined: Vec<Rc<Tier>>,
    /// The code that this calls directly.
    pub callees: Vec<Rc<Tier>>,
    /// The code objects and keyword names that no watchpoint keeps alive.
    pub held: Vec<Value>,
}

pub struct Builder<'a> {
    t: &'a Thread,
    ir: ir::Function,
    layouts: Vec<Layout>,
    assumptions: Assumptions,
    hints: &'a mut Hints,
    progress: Option<&'a Cell<u64>>,
    /// The function being compiled, and then each inlined call that leads to the current instruction.
    scopes: Vec<Scope>,
    env: Env,
    /// Where instructions go. `None` once the current path has ended.
    block: Option<Block>,
    /// The state before the current instruction, once a guard has needed it.
    state: Option<StateId>,
    /// The latest guard or pin, which loads rely on.
    proof: Option<V>,
    /// Fresh objects that something besides a register may refer to.
    escaped: HashSet<V>,
    /// Values that may stand for an empty register.
    maybe_empty: HashSet<V>,
    /// The registers that compiled code has taken out of the frame that it continues.
    taken_from_frame: Option<Vec<bool>>,
    /// Before each instruction of that frame.
    live_temporaries: Vec<u128>,
    /// How the values that a continued frame holds right now would be unboxed.
    samples: HashMap<V, Repr>,
    /// The phis of loop headers, to whose operands back edges add.
    loop_phis: HashSet<V>,
    /// The globals and built-ins of each function and generator that this code makes from its parts.
    made_functions: HashMap<V, [Ref<Dict>; 2]>,
    /// What a constant cell that was read holds right now.
    likely: HashMap<V, Value>,
    /// Inside a quiet handler, the one exit that all guards take.
    unwinding: Option<ir::Exit>,
    inlined_instructions: usize,
    refusal: Option<Refusal>,
}

/// The code adds to `progress` the instructions that it runs.
pub fn build(t: &Thread, tier: &Rc<Tier>, entry: Entry, progress: Option<&Cell<u64>>) -> Result<Snapshot, Refusal> {
    // What a loop does to each variable is known only at its end, so a build that guessed wrongly is repeated.
    let mut hints = Hints::default();
    for _ in (0..MOST_ATTEMPTS).filter(|_| tier.program().register_count <= MOST_REGISTERS) {
        let mut builder = Builder::new(t, &mut hints, progress);
        builder.enter(tier, entry)?;
        let Builder { ir, layouts, assumptions, refusal, .. } = builder;
        if let Some(refusal) = refusal {
            return Err(refusal);
        }
        if !hints.take_changed() {
            return Ok(Snapshot { function: ir, layouts, assumptions });
        }
    }
    Err(Refusal::TooLarge)
}

impl<'a> Builder<'a> {
    fn new(t: &'a Thread, hints: &'a mut Hints, progress: Option<&'a Cell<u64>>) -> Self {
        Self {
            t,
            ir: ir::Function::default(),
            layouts: Vec::new(),
            assumptions: Assumptions::default(),
            hints,
            progress,
            scopes: Vec::new(),
            env: Env::default(),
            block: Some(ir::Function::ENTRY),
            state: None,
            proof: None,
            escaped: HashSet::default(),
            maybe_empty: HashSet::default(),
            taken_from_frame: None,
            live_temporaries: Vec::new(),
            samples: HashMap::default(),
            loop_phis: HashSet::default(),
            made_functions: HashMap::default(),
            likely: HashMap::default(),
            unwinding: None,
            inlined_instructions: 0,
            refusal: None,
        }
    }

    fn depend_on(&mut self, subject: Subject) {
        self.assumptions.watched.insert(subject);
    }
}
