//! `_types` and `_sysconfig`.

use taipan_core::native::CLASSES;
use taipan_core::prelude::*;

native_module!(TYPES, "_types", "The built-in classes that have no name in `builtins`.");
native_module!(SYSCONFIG, "_sysconfig", "What `sysconfig` needs to know about the build.");

/// Each attribute with its class's own name. The classes are defined in crates that this one does not know.
const EXPORTS: &[(&str, &str)] = &[
    ("AsyncGeneratorType", "async_generator"),
    ("BuiltinFunctionType", "builtin_function_or_method"),
    ("BuiltinMethodType", "builtin_function_or_method"),
    ("CapsuleType", "PyCapsule"),
    ("CellType", "cell"),
    ("ClassMethodDescriptorType", "classmethod_descriptor"),
    ("CodeType", "code"),
    ("CoroutineType", "coroutine"),
    ("EllipsisType", "ellipsis"),
    ("FrameType", "frame"),
    ("FunctionType", "function"),
    ("GeneratorType", "generator"),
    ("GenericAlias", "types.GenericAlias"),
    ("GetSetDescriptorType", "getset_descriptor"),
    ("LambdaType", "function"),
    ("MappingProxyType", "mappingproxy"),
    ("MemberDescriptorType", "member_descriptor"),
    ("MethodDescriptorType", "method_descriptor"),
    ("MethodType", "method"),
    ("MethodWrapperType", "method-wrapper"),
    ("ModuleType", "module"),
    ("NoneType", "NoneType"),
    ("NotImplementedType", "NotImplementedType"),
    ("SimpleNamespace", "types.SimpleNamespace"),
    ("TracebackType", "traceback"),
    ("UnionType", "typing.Union"),
    ("WrapperDescriptorType", "wrapper_descriptor"),
];

#[module_init(TYPES)]
fn export_classes(_t: &Thread, module: &Module) -> PyResult<()> {
    for (attribute, name) in EXPORTS {
        if let Some(definition) = CLASSES.iter().find(|definition| definition.name.to_bytes() == name.as_bytes()) {
            module.add(attribute, definition.class.get());
        }
    }
    Ok(())
}

/// Return the build settings that are not in the generated table.
#[function(SYSCONFIG, "config_vars()")]
fn config_vars() -> Ref<Dict> {
    let settings = Dict::new();
    settings.set_str(intern!("Py_GIL_DISABLED"), 0.into());
    settings.set_str(intern!("Py_DEBUG"), 0.into());
    settings
}
