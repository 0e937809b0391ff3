//! Functions that compiled code makes. One that is only called, and inlined, is never allocated.

use taipan_core::prelude::*;
use taipan_core::watch::Subject;
use taipan_core::{CellObject, Code};

use super::calls::Target;
use super::{Builder, V};
use crate::reason::Reason;
use crate::table;
use crate::tier::Tier;

impl Builder<'_> {
    /// A function takes two things from its globals, so it can be made late only while they stay the same.
    pub(super) fn make_function(&mut self, code: V) -> Option<V> {
        self.known(code).filter(Value::is_exactly::<Code>)?;
        let (globals, builtins) = (self.scope().globals.clone(), self.scope().builtins.clone());
        let named = globals.get_str(intern!("__builtins__"))?;
        let named = named.downcast_exact::<Module>().map(Module::dict).or(named.downcast_exact())?;
        let subjects = [intern!("__builtins__"), intern!("__name__")].map(|name| Subject::dict(&globals, Some(name)));
        (std::ptr::eq(named, &*builtins) && subjects.iter().all(|subject| subject.changes() == 0)).then_some(())?;
        self.assumptions.watched.extend(subjects);
        let parts = [self.held()[0]?, code, self.none()];
        let function = self.call(&table::NEW_FUNCTION, &parts);
        self.made_functions.insert(function, [globals, builtins]);
        Some(function)
    }

    /// The code of a function that this code has made, and that nothing else has had.
    fn code_of_fresh(&self, function: V) -> Option<Ref<Code>> {
        let parts = self.operands_of(function, &table::NEW_FUNCTION).filter(|_| !self.escaped.contains(&function))?;
        self.known(parts[1])?.into_ref().ok()
    }

    /// The same function with its closure.
    pub(super) fn set_closure(&mut self, function: V, closure: V) -> Option<V> {
        let code = self.code_of_fresh(function).filter(|_| self.may_guess(Reason::Type))?;
        let cells = self.tuple_items(closure).filter(|cells| cells.len() == code.free_count as usize)?;
        cells.into_iter().for_each(|cell| self.guard_class(cell, CellObject::static_type()));
        let parts = self.operands_of(function, &table::NEW_FUNCTION)?;
        let closed = self.call(&table::NEW_FUNCTION, &[parts[0], parts[1], closure]);
        self.made_functions.insert(closed, self.made_functions[&function].clone());
        self.replace_everywhere(function, closed);
        Some(closed)
    }

    pub(super) fn fresh_target(&mut self, function: V) -> Option<Target> {
        let tier = Tier::existing(&*self.code_of_fresh(function)?)?.clone();
        Some(Target { function, known: None, tier, namespaces: self.made_functions.get(&function).cloned() })
    }
}
