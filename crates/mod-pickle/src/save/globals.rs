//! Objects that are saved as the name by which they can be imported.

use super::{Owners, Saver};
use crate::opcode::*;
use crate::pickling_error;
use crate::registry::{self, resolve_path, split_path};
use taipan_core::import;
use taipan_core::prelude::*;

impl Saver<'_> {
    pub(super) fn save_global(&mut self, object: &Value, name: Option<Value>) -> PyResult<()> {
        let t = self.t;
        let name = match name
            .map_or_else(|| ops::find_attribute(t, object, intern!("__qualname__")), |name| Ok(Some(name)))?
        {
            Some(name) => name,
            None => ops::get_attribute(t, object, intern!("__name__"))?,
        };
        let path =
            name.downcast::<Str>().ok_or_else(|| error!(t, TypeError, "must be str, not {}", name.type_name()))?;
        let module = home_of(t, object, path)?;
        let codes = &registry::get().extension_codes;
        if self.protocol >= 2
            && !codes.is_empty()
            && let Some(code) = codes.get(t, &(&module, &name).into())?
        {
            return self.save_extension(number::to_i64(t, &code)?);
        }
        if self.protocol >= 4 {
            self.save(&module)?;
            self.save(&name)?;
            self.out.op(STACK_GLOBAL);
        } else {
            self.save_by_steps(&module, path)?;
        }
        self.memoize(object, Owners::Unknown)
    }

    fn save_extension(&mut self, code: i64) -> PyResult<()> {
        match code {
            1..=0xFF => self.out.op_with(EXT1, [code as u8]),
            0x100..=0xFFFF => self.out.op_with(EXT2, (code as u16).to_le_bytes()),
            0x1_0000..=0x7FFF_FFFF => self.out.op_with(EXT4, (code as u32).to_le_bytes()),
            _ => raise!(self.t, RuntimeError, "extension code {code} is out of range"),
        }
        Ok(())
    }

    /// Before protocol 4 a global's name has no dots, so each further part is a call of `getattr`.
    fn save_by_steps(&mut self, module: &Value, path: &Str) -> PyResult<()> {
        let (t, parts) = (self.t, split_path(path).map(Value::from).collect::<Vec<_>>());
        for _ in &parts[1..] {
            self.save(&import::import_attribute(t, "builtins", "getattr")?)?;
            self.out.raw(if self.protocol < 2 { &[MARK] } else { &[] });
        }
        let (module, name) = match self.settings.fix_imports {
            true => registry::get().to_python2.apply(t, module, &parts[0])?,
            false => (module.clone(), parts[0].clone()),
        };
        let lines = [self.encode_name(&module, "module")?.as_slice(), self.encode_name(&name, "global")?.as_slice()]
            .join(&b'\n');
        self.out.line(t, GLOBAL, &lines)?;
        for part in &parts[1..] {
            self.save(part)?;
            self.out.raw(&[if self.protocol < 2 { TUPLE } else { TUPLE2 }, REDUCE]);
        }
        Ok(())
    }

    fn encode_name(&self, name: &Value, kind: &str) -> PyResult<Ref<Bytes>> {
        let (t, protocol) = (self.t, self.protocol);
        let text =
            name.downcast::<Str>().ok_or_else(|| error!(t, TypeError, "bad argument type for built-in operation"))?;
        let encoded = text.encode(t, if protocol == 3 { "utf-8" } else { "ascii" }, "strict");
        explain::<exception::UnicodeEncodeError, _>(t, encoded, |_| {
            Ok(format!("can't pickle {kind} identifier {} using pickle protocol {protocol}", ops::repr(t, name)?))
        })
    }
}

/// Turns a failure of class `C` into a `PicklingError` that has it as its context.
fn explain<C: NativeClass, T>(
    t: &Thread,
    result: PyResult<T>,
    message: impl FnOnce(&Value) -> PyResult<String>,
) -> PyResult<T> {
    if result.is_ok() || !t.exception_is::<C>() {
        return result;
    }
    let failure = t.take_exception();
    let raised = message(&failure).map_or_else(|raised| raised, |message| pickling_error!(t, "{message}"));
    exception::chain_pending(t, failure);
    Err(raised)
}

/// The name of the module in which `path` leads to `object`.
fn home_of(t: &Thread, object: &Value, path: &Str) -> PyResult {
    if split_path(path).any(|part| part.equals("<locals>")) {
        return Err(pickling_error!(t, "Can't pickle local object {}", ops::repr(t, object)?));
    }
    let home = match ops::find_attribute(t, object, intern!("__module__"))?.filter(|home| !home.is_none()) {
        Some(home) => home,
        None if let Some(home) = search_modules(t, object, path)? => return Ok(home),
        None => intern!("__main__").into(),
    };
    let complaint = |reason: &dyn std::fmt::Display| Ok(format!("Can't pickle {}: {reason}", ops::repr(t, object)?));
    let import_failed = |failure: &Value| complaint(&ops::str(t, failure)?);
    let module = explain::<exception::ImportError, _>(t, registry::import_named(t, &home), import_failed);
    let module = explain::<exception::ValueError, _>(t, module, import_failed)?;
    let about_name = |reason| complaint(&format_args!("it's not {reason} as {}.{path}", ops::str(t, &home)?));
    if !explain::<exception::AttributeError, _>(t, resolve_path(t, &module, path), |_| about_name("found"))?.is(object)
    {
        return Err(pickling_error!(t, "{}", about_name("the same object")?));
    }
    Ok(home)
}

fn search_modules(t: &Thread, object: &Value, path: &Str) -> PyResult<Option<Value>> {
    let modules = Dict::new();
    let Some(loaded) = t.interpreter().sys_attribute(intern!("modules")) else {
        raise!(t, RuntimeError, "lost sys.modules")
    };
    modules.update(t, &loaded)?;
    let is_main =
        |name: &Value| name.downcast::<Str>().is_some_and(|name| name.equals("__main__") || name.equals("__mp_main__"));
    for (name, module) in modules.entries().filter(|(name, module)| !is_main(name) && !module.is_none()) {
        if t.catch::<exception::AttributeError, _>(resolve_path(t, &module, path))?
            .is_some_and(|found| found.is(object))
        {
            return Ok(Some(name));
        }
    }
    Ok(None)
}
