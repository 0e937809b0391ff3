//! Importing from C.

use crate::prelude::*;
use taipan_core::import::{self, import_attribute};
use taipan_core::{Code, hooks};

fn module_name<'a>(t: &Thread, name: &'a Value) -> PyResult<&'a Str> {
    name.downcast().ok_or_else(|| error!(t, TypeError, "module name must be a string"))
}

#[export]
fn PyImport_Import(t: &Thread, name: &Value) -> PyResult {
    import::import_module(t, module_name(t, name)?)
}

#[export]
fn PyImport_ImportModule(t: &Thread, name: &str) -> PyResult {
    import::import(t, name)
}

#[export]
fn PyImport_ImportModuleNoBlock(t: &Thread, name: &str) -> PyResult {
    let message = "PyImport_ImportModuleNoBlock() is deprecated and scheduled for removal in Python 3.15. Use PyImport_ImportModule() instead.";
    exception::warn(t, exception::DeprecationWarning::static_type(), message, 1)?;
    import::import(t, name)
}

#[export]
fn PyImport_ImportModuleAttr(t: &Thread, module: &Value, name: &Value) -> PyResult {
    ops::get_attribute(t, &PyImport_Import(t, module)?, ops::attribute_name(t, name)?)
}

#[export]
fn PyImport_ImportModuleAttrString(t: &Thread, module: &str, name: &str) -> PyResult {
    import_attribute(t, module, name)
}

#[export]
fn PyImport_ImportModuleLevelObject(
    t: &Thread,
    name: Option<&Value>,
    globals: Option<&Value>,
    _locals: Option<&Value>,
    from_list: Option<&Value>,
    level: c_int,
) -> PyResult {
    let Some(name) = name else { raise!(t, ValueError, "Empty module name") };
    import::import_level(t, module_name(t, name)?, globals, &from_list.into(), level)
}

#[export]
fn PyImport_ImportModuleLevel(
    t: &Thread,
    name: &str,
    globals: Option<&Value>,
    locals: Option<&Value>,
    from_list: Option<&Value>,
    level: c_int,
) -> PyResult {
    PyImport_ImportModuleLevelObject(t, Some(&name.into()), globals, locals, from_list, level)
}

#[export]
fn PyImport_ReloadModule(t: &Thread, module: &Value) -> PyResult {
    call!(t, &import_attribute(t, "importlib", "reload")?, module)
}

#[export]
fn PyImport_GetModuleDict(t: &Thread) -> Lent {
    Lent::object(t.interpreter().modules())
}

#[export]
fn PyImport_GetModule(t: &Thread, name: &Value) -> PyResult<Option<Value>> {
    t.interpreter().modules().get(t, name)
}

#[export]
fn PyImport_AddModuleRef(t: &Thread, name: &str) -> PyResult<Ref<Module>> {
    import::add_module(t, &Str::new(name))
}

#[export]
fn PyImport_AddModule(t: &Thread, name: &str) -> PyResult<Lent> {
    PyImport_AddModuleRef(t, name).map(|module| Lent::object(&*module))
}

#[export]
fn PyImport_AddModuleObject(t: &Thread, name: &Value) -> PyResult<Lent> {
    import::add_module(t, module_name(t, name)?).map(|module| Lent::object(&*module))
}

#[export]
fn PyImport_GetMagicNumber(t: &Thread) -> PyResult<i64> {
    number::to_i64(t, &import_attribute(t, "_imp", "pyc_magic_number_token")?)
}

#[export]
fn PyImport_GetMagicTag(t: &Thread) -> PyResult<*const u8> {
    let tag = ops::get_attribute(t, &import_attribute(t, "sys", "implementation")?, intern!("cache_tag"))?;
    Ok(ops::str(t, &tag)?.intern_for_ever().to_str(t)?.as_ptr())
}

#[export]
fn PyImport_GetImporter(t: &Thread, path: &Value) -> PyResult {
    call!(t, &import_attribute(t, "pkgutil", "get_importer")?, path)
}

#[export]
fn PyImport_ImportFrozenModuleObject(t: &Thread, name: Option<&Value>) -> PyResult<bool> {
    let Some(name) = name.filter(|name| name.is_instance::<Str>()) else { return Ok(false) };
    Ok(!call!(t, &import_attribute(t, "_imp", "init_frozen")?, name)?.is_none())
}

#[export]
fn PyImport_ImportFrozenModule(t: &Thread, name: &str) -> PyResult<bool> {
    PyImport_ImportFrozenModuleObject(t, Some(&name.into()))
}

#[export]
fn PyImport_ExecCodeModuleObject(
    t: &Thread,
    name: &Value,
    code: &Code,
    path: Option<&Value>,
    cached: Option<&Value>,
) -> PyResult {
    let (module, modules) = (import::add_module(t, module_name(t, name)?)?, t.interpreter().modules());
    let globals = module.dict();
    globals.set_default(t, &intern!("__builtins__").as_value(), &taipan_core::function::current_builtins(t))?;
    let path = path.cloned().unwrap_or_else(|| code.filename.get().into());
    call!(t, &import_attribute(t, "_frozen_importlib_external", "_fix_up_module")?, globals, name, path, cached)?;
    if hooks::RUN_CODE.get()(t, code, globals, &globals.as_value(), None).is_err() {
        _ = t.preserving_exception(|| modules.remove(t, name));
        return Err(Raised);
    }
    match modules.get(t, name)? {
        Some(module) => Ok(module),
        None => raise!(t, ImportError, "Loaded module {} not found in sys.modules", ops::repr(t, name)?),
    }
}

#[export]
fn PyImport_ExecCodeModuleWithPathnames(
    t: &Thread,
    name: &str,
    code: &Code,
    path: Option<&CStr>,
    cached: Option<&CStr>,
) -> PyResult {
    let [path, cached] = [path, cached].map(|path| path.map(|path| Value::from(Str::from_os_bytes(path.to_bytes()))));
    let path = match (path, &cached) {
        (None, Some(cached)) => {
            Some(call!(t, &import_attribute(t, "_frozen_importlib_external", "_get_sourcefile")?, cached)?)
        }
        (path, _) => path,
    };
    PyImport_ExecCodeModuleObject(t, &name.into(), code, path.as_ref(), cached.as_ref())
}

#[export]
fn PyImport_ExecCodeModuleEx(t: &Thread, name: &str, code: &Code, path: Option<&CStr>) -> PyResult {
    PyImport_ExecCodeModuleWithPathnames(t, name, code, path, None)
}

#[export]
fn PyImport_ExecCodeModule(t: &Thread, name: &str, code: &Code) -> PyResult {
    PyImport_ExecCodeModuleWithPathnames(t, name, code, None, None)
}
