//! Cached globals. `guard` is the version of the globals' keys, `extra` that of the built-ins', and `cache` the address
//! of the value. A namespace that is not the globals seldom lasts, so there `cache` is only the name.

use crate::cursor::{Cursor, Step};
use crate::fast::or_step;
use crate::instruction::{BY_NAME, Kind};
use taipan_core::prelude::*;

impl<'f> Cursor<'f> {
    /// The frame's globals, if they are where the instruction looks first.
    #[inline(always)]
    fn own_globals(self) -> Option<&'f Dict> {
        let globals = self.frame.globals();
        // SAFETY: the borrow ends before anything runs.
        let is_namespace =
            || unsafe { self.frame.namespace.peek() }.as_ref().is_some_and(|it| it.is(&globals.as_value()));
        (!self.has(BY_NAME) || is_namespace()).then_some(globals)
    }

    #[inline(always)]
    fn cached_variable(self) -> Option<&'f Field> {
        self.own_globals().filter(|globals| globals.keys_version() == self.instruction.guard.get())?;
        // SAFETY: the value stays at this address for as long as the versions that the caller checks stand.
        Some(unsafe { &*(self.instruction.cache.get() as *const Field) })
    }

    #[inline(always)]
    pub fn load_global(self) -> Step<'f> {
        self.give(or_step!(self.cached_variable(), Miss).get())
    }

    #[inline(always)]
    pub fn load_builtin(self) -> Step<'f> {
        or_step!(
            self.frame
                .builtins()
                .downcast_exact::<Dict>()
                .filter(|it| it.keys_version() == self.instruction.extra.get()),
            Miss
        );
        self.load_global()
    }

    #[inline(always)]
    pub fn store_global(self) -> Step<'f> {
        let variable = or_step!(self.cached_variable(), Miss);
        if self.frame.globals().watched().get() {
            return Step::Generic;
        }
        variable.set(self.own(self.b()));
        Step::Next
    }

    /// The namespace, and the name to look for in it.
    #[inline(always)]
    fn place_by_name(self) -> Option<(Ref<Dict>, &'f Str)> {
        // SAFETY: `install_by_name` left one of the code's names there.
        let name = unsafe { &*(self.instruction.cache.get() as *const Str) };
        Some((plain(&self.frame.namespace.get()?)?.to_ref(), name))
    }

    #[inline(never)]
    pub fn load_name(self) -> Step<'f> {
        let (namespace, name) = or_step!(self.place_by_name(), Generic);
        let further_out = || {
            let global = plain(&self.frame.globals().as_value())?.get_str(name);
            global.or_else(|| plain(self.frame.builtins())?.get_str(name))
        };
        self.give(or_step!(namespace.get_str(name).or_else(further_out), Generic))
    }

    #[inline(never)]
    pub fn store_name(self, t: &Thread) -> Step<'f> {
        let (namespace, name) = or_step!(self.place_by_name(), Generic);
        namespace.set(t, name.to_value(), self.own(self.b())).map_or(Step::Raise, |()| Step::Next)
    }
}

/// A dict in which looking for a name runs no Python.
#[inline(always)]
fn plain(mapping: &Value) -> Option<&Dict> {
    mapping.downcast_exact::<Dict>().filter(|dict| dict.has_only_string_keys())
}

fn install_by_name(at: Cursor, kind: Kind, name: &Str) -> Option<()> {
    name.is_exact().then(|| {
        at.form().set(kind);
        at.instruction.cache.set(name.as_value().word());
    })
}

fn version(dict: &Dict) -> Option<u32> {
    Some(dict.ensure_keys_version()).filter(|&version| version != 0)
}

fn install(at: Cursor, kind: Kind, globals: &Dict, home: &Dict, name: &Str) -> Option<()> {
    let (address, globals_version, home_version) = (home.value_address(name)?, version(globals)?, version(home)?);
    at.form().set(kind);
    at.instruction.guard.set(globals_version);
    at.instruction.extra.set(home_version);
    at.instruction.cache.set(address.as_ptr() as u64);
    Some(())
}

pub fn specialize_load(at: Cursor, name: &Str) -> Option<()> {
    let Some(globals) = at.own_globals() else { return install_by_name(at, Kind::LoadName, name) };
    let globals = Some(globals).filter(|globals| globals.is_exact())?;
    match globals.value_address(name) {
        Some(_) => install(at, Kind::LoadGlobal, globals, globals, name),
        None => install(at, Kind::LoadBuiltin, globals, at.frame.builtins().downcast_exact()?, name),
    }
}

pub fn specialize_store(at: Cursor, name: &Str) -> Option<()> {
    let Some(globals) = at.own_globals() else { return install_by_name(at, Kind::StoreName, name) };
    globals.is_exact().then(|| install(at, Kind::StoreGlobal, globals, globals, name))?
}
