//! Variables that are not in registers: cells and globals.
//!
//! A global that has not been rebound since its module became warm is a constant, under a watchpoint. Any other is
//! read and written in place, for as long as the module's keys stay the same.

use taipan_bytecode::LocalKind;
use taipan_core::descriptor::BuiltinFunction;
use taipan_core::prelude::*;
use taipan_core::watch::{self, Subject};
use taipan_core::{CellObject, Function};
use taipan_ir::{Access, Cond, Field, Op, Regions, Repr};
use taipan_layout::{cell, function, tuple};
use taipan_regcode::Register;

use super::objects::position_of;
use super::values::address_of;
use super::{Builder, V};
use crate::reason::Reason;
use crate::table;

/// It is written only while the function is being made.
const CLOSURE: Access = Access::fixed(Field::Optional, function::CLOSURE as i32);
const CONTENTS: Access = Access::new(Field::Optional, cell::CONTENTS as i32, Regions::CELL);
/// Only calls that may run Python add or remove keys.
const KEYS_VERSION: Access = Access::new(Field::U32, Dict::KEYS_VERSION_OFFSET as i32, Regions::OTHER);

impl Builder<'_> {
    /// Exits if the value stands for an empty register or field, and the interpreter then raises.
    pub(super) fn guard_filled(&mut self, value: V) {
        let is_filled = match self.ir[value].repr {
            Repr::Float => self.compare(Cond::Eq, value, value),
            _ => self.compare_with(Cond::Ne, value, 0),
        };
        self.guard(is_filled, if self.ir[value].repr == Repr::Float { Reason::Tag } else { Reason::Unsupported });
    }

    pub(super) fn check_bound(&mut self, variable: Register) {
        let Some(value) = self.register(variable) else { return self.leave(Reason::Unsupported) };
        if self.maybe_empty.contains(&value) {
            self.guard_filled(value);
        }
        self.go_on();
    }

    pub(super) fn cells_of(&mut self, function: V, count: u16) -> Vec<V> {
        let made = self.operands_of(function, &table::NEW_FUNCTION).and_then(|parts| self.tuple_items(parts[2]));
        if let Some(cells) = made.filter(|cells| cells.len() == usize::from(count)) {
            return cells.into_vec();
        }
        let known = self.known(function).and_then(|function| function.downcast_exact::<Function>()?.closure.get());
        match known.filter(|closure| closure.len() == usize::from(count)) {
            Some(closure) => closure.as_slice().iter().map(|cell| self.constant(cell)).collect(),
            None => {
                // Only the guard on an inlined function's code says that it has these cells, and that was a while ago.
                self.proof = Some(self.emit(Op::Pin, Repr::Void, &[]));
                let closure = self.load(CLOSURE, &[function]);
                (0..count)
                    .map(|index| {
                        self.load(Access::fixed(Field::Object, tuple::ITEMS as i32 + 8 * i32::from(index)), &[closure])
                    })
                    .collect()
            }
        }
    }

    pub(super) fn copy_closure(&mut self, count: u16) {
        let cells = self.cells_of(self.held()[0].expect("a frame has a function"), count);
        let end = self.program().variable_count as u16;
        self.assign_all(&(end - count..end).map(Register).collect::<Vec<_>>(), &cells);
    }

    fn holds_cell(&self, register: Register) -> bool {
        self.scope().code.local_kind(register.index()).intersects(LocalKind::CELL | LocalKind::FREE)
    }

    pub(super) fn load_cell(&mut self, register: Register, cell: V) {
        let contents = match () {
            _ if !self.holds_cell(register) => None,
            _ if self.is_fresh(cell) => self.part(cell, position_of(cell::CONTENTS)),
            _ => Some(self.load(CONTENTS, &[cell])),
        };
        let Some(contents) = contents else { return self.leave(Reason::Unsupported) };
        if !self.is_fresh(cell) || self.maybe_empty.contains(&contents) {
            self.guard_filled(contents);
        }
        let now = self.known(cell).and_then(|cell| cell.downcast_exact::<CellObject>()?.contents.get());
        self.likely.extend(now.map(|now| (contents, now)));
        self.finish(Some(contents));
    }

    pub(super) fn store_cell(&mut self, register: Register, cell: V, value: V) {
        if !self.holds_cell(register) {
            return self.leave(Reason::Unsupported);
        }
        let value = self.object(value);
        if !self.is_fresh(cell) && self.has_c_run() {
            let (bit, zero) = (self.unexposed_bit(cell), self.ir.int(0));
            let is_exposed = self.compare(Cond::Eq, bit, zero);
            self.when_rarely(is_exposed, |this| {
                let exposed = this.call(&table::EXPOSE, &[value]);
                this.write_field(cell, CONTENTS, exposed);
                this.finish(None);
            });
        }
        self.write_field(cell, CONTENTS, value);
        self.finish(None);
    }

    /// The value of a key that a namespace has now, unless only the generic operation will do.
    pub(super) fn read_namespace(&mut self, namespace: &Dict, name: &Str) -> Option<V> {
        let (value, subject) = (namespace.get_str(name)?, Subject::dict(namespace, Some(name)));
        if subject.changes() == 0 {
            self.depend_on(subject);
            return Some(self.constant(&value));
        }
        let (address, access) = self.place_in(namespace, name)?;
        Some(self.load(access, &[address]))
    }

    fn place_in(&mut self, namespace: &Dict, name: &Str) -> Option<(V, Access)> {
        let version =
            Some(namespace.ensure_keys_version()).filter(|&version| version != 0 && self.may_guess(Reason::Keys))?;
        let address = namespace.value_address(name)?.addr().get();
        self.depend_on(Subject::dict(namespace, None));
        let dict = self.ir.int(address_of(namespace));
        let actual = self.load(KEYS_VERSION, &[dict]);
        self.guard_that(Cond::Eq, actual, version.into(), Reason::Keys);
        // Values lie three words apart, so this spreads neighbours over the regions.
        Some((self.ir.int(address as i64), Access::new(Field::Object, 0, Regions::attribute(address as i32 & 0xffff))))
    }

    pub(super) fn load_global(&mut self, name: &Str) {
        let (globals, builtins) = (self.scope().globals.clone(), self.scope().builtins.clone());
        let subject = Subject::dict(&globals, Some(name));
        let value = match globals.get_str(name) {
            Some(_) => self.read_namespace(&globals, name),
            None if subject.changes() == 0 => {
                self.depend_on(subject);
                self.read_namespace(&builtins, name)
            }
            None => None,
        };
        let args = [self.held()[0].expect("a frame has a function"), self.constant(&name.as_value())];
        if value.is_some() { self.finish(value) } else { self.finish_with(&table::LOAD_GLOBAL, &args) }
    }

    /// The generic routine asks for the frame, only to find these namespaces in it.
    pub(super) fn import(&mut self, name: &Str, level: V, from_list: V) -> Option<V> {
        let (globals, builtins) = (self.scope().globals.clone(), self.scope().builtins.clone());
        i32::try_from(self.known(level)?.as_small()?).ok()?;
        let importer = self.read_namespace(&builtins, intern!("__import__"))?;
        self.known(importer)?.downcast_exact::<BuiltinFunction>().filter(|it| it.function.name == "__import__")?;
        let args = [self.constant(&globals.as_value()), self.constant(&name.as_value()), level, from_list];
        Some(self.call(&table::IMPORT, &args))
    }

    pub(super) fn store_global(&mut self, name: &Str, value: V) {
        let globals = self.scope().globals.clone();
        let place = if globals.observers().get() == 0 { self.place_in(&globals, name) } else { None };
        let Some((address, access)) = place else {
            let args = [self.constant(&globals.as_value()), self.constant(&name.as_value()), value];
            return self.finish_with(&table::DICT_SET_ITEM, &args);
        };
        // A store in place fires no watchpoint, so nothing may take this global for a constant, this build included.
        if Subject::dict(&globals, Some(name)).changes() == 0 {
            watch::dict_will_change(&globals, Some(&name.as_value()));
            self.hints.demand_another_attempt();
        }
        let value = self.object(value);
        self.swap(access, &[address, value]);
        self.finish(None);
    }
}
