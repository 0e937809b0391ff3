//! Removes what is never used, and what only exits use if they can rebuild it.
//!
//! The second part is escape analysis. The builder answers reads of a fresh object from its operands, so an object
//! that never escapes is left with no use outside states, and is allocated only if an exit is taken.

use crate::{Cfg, Function, Op, Value};

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Need {
    None,
    ByExits,
    Computed,
}

pub fn remove_dead_code(function: &mut Function) {
    let order = Cfg::new(function).order;
    let mut needs = vec![Need::None; function.insts.len()];
    let mut state_is_needed = vec![false; function.states.len()];
    let insts = order.iter().flat_map(|&block| &function[block].insts);
    let roots = insts.filter(|&&value| !function[value].op.effects().is_removable());
    let mut pending: Vec<(Value, Need)> = roots.map(|&value| (value, Need::Computed)).collect();
    while let Some((value, need)) = pending.pop() {
        let inst = &function[value];
        let need = if inst.op.is_rebuildable() { need } else { Need::Computed };
        if needs[value.index()] >= need {
            continue;
        }
        needs[value.index()] = need;
        pending.extend(inst.args.iter().map(|&arg| (arg, need)));
        if let Some(exit) = inst.exit.as_ref().filter(|_| need == Need::Computed)
            && !std::mem::replace(&mut state_is_needed[exit.state.index()], true)
        {
            pending.extend(function[exit.state].values.iter().map(|&value| (value, Need::ByExits)));
        }
    }
    // Nothing moves after this pass, so pins have done their work.
    function.insts.iter_mut().for_each(|inst| inst.after = None);
    for block in order {
        function[block].insts.retain(|value| needs[value.index()] == Need::Computed);
        debug_assert!(function[block].insts.iter().all(|&value| function[value].op != Op::Pin));
    }
}
