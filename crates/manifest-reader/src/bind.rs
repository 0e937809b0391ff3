//! Binding manifests to the runtime: the Rust that a build script generates from them.
//!
//! Each record becomes a static `Intrinsic` and a C shim. The shim assigns `impl` to a function pointer of the type
//! that the record spells, so the compiler refuses a record whose signature or flags do not match its function.

use std::path::Path;

use taipan_manifest::{Arch, Effects, Flags};

use crate::{Dialect, Manifest, Record};

/// The Python types that a signature can name, with their payloads in `taipan_core`.
const CLASSES: &[(&str, &str)] = &[
    ("bytes", "Bytes"),
    ("cell", "CellObject"),
    ("code", "Code"),
    ("dict", "Dict"),
    ("function", "Function"),
    ("generator", "generator::Generator"),
    ("list", "List"),
    ("range", "Range"),
    ("set", "Set"),
    ("slice", "Slice"),
    ("str", "Str"),
    ("tuple", "Tuple"),
    ("type", "Type"),
];

/// The other types: the name, the `Kind`, and the Rust type when it is borrowed and when it is owned.
const BASICS: &[(&str, &str, [&str; 2])] = &[
    ("void", "Void", ["()"; 2]),
    ("u1", "Bool", ["bool"; 2]),
    ("i64", "Int", ["i64"; 2]),
    ("object*", "Int", ["Place"; 2]),
    ("f64", "Float", ["f64"; 2]),
    ("real", "Real", ["f64"; 2]),
    ("object", "Object", ["&Value", "Value"]),
    ("object?", "Optional", ["Option<&Value>", "Option<Value>"]),
    ("object[]", "Rest", ["&[Value]", "Moved"]),
];

pub fn type_names() -> impl Iterator<Item = &'static str> {
    BASICS.iter().map(|basic| basic.0).chain(CLASSES.iter().map(|class| class.0))
}

/// Why a record whose keys and types are known cannot be bound.
pub fn mistakes(record: &Record) -> Vec<String> {
    let effects = record.effects;
    let count = record.args.len();
    let params = record.receiver().into_iter().chain(&record.args);
    let array_from = params.clone().position(|name| &**name == "object[]");
    let rules = [
        (record.implementation.is_none(), "`impl` is missing"),
        (record.consumes.iter().any(|&position| position >= count), "it consumes an argument that it does not have"),
        (&*record.ret == "f64" && effects.can_throw(), "a function that gives f64 cannot throw"),
        (record.codegen_virt && record.codegen_func.is_none(), "`codegen_virt` needs a `codegen_func`"),
        (
            effects.can_decline() && (effects.can_throw() || effects.runs_python()),
            "`can_deoptimize` excludes `can_throw` and `runtime_call`",
        ),
        (
            array_from.is_some_and(|position| position + 1 != params.count() || position > 3),
            "object[] must come last, after no more than three parameters",
        ),
    ];
    let receiver = record.receiver().filter(|&class| type_names().all(|name| name != &**class));
    let broken = rules.into_iter().filter(|rule| rule.0).map(|rule| rule.1.to_owned());
    broken.chain(receiver.map(|class| format!("unknown type {} for the receiver", class.quoted()))).collect()
}

/// One parameter or result, as `impl` and the JIT each see it.
struct Slot {
    rust: String,
    kind: String,
}

/// For a build script: binds the named manifests of the workspace's `intrinsics` folder into `$OUT_DIR/intrinsics.rs`.
pub fn build(names: &[&str]) -> Result<(), Box<dyn std::error::Error>> {
    let mut manifests = Vec::new();
    for name in names {
        let path = format!("../../intrinsics/{name}.yaml");
        println!("cargo::rerun-if-changed={path}");
        let manifest = Manifest::parse(&path, &std::fs::read(&path)?, Dialect::Runtime);
        manifests.push(manifest.inspect_err(|report| eprintln!("{report}")).map_err(|_| format!("{path} is wrong"))?);
    }
    Ok(std::fs::write(Path::new(&std::env::var("OUT_DIR")?).join("intrinsics.rs"), bind(&manifests)?)?)
}

/// Generates a static for each record, `BOUND` for those that implement a Python callable, the tables of the
/// intrinsic opcodes, and `emitter`. Whoever includes it supplies the names that it uses.
fn bind(manifests: &[Manifest]) -> Result<String, String> {
    let records =
        || manifests.iter().flat_map(|manifest| manifest.records.iter().map(move |record| (manifest, record)));
    let mut source = String::from("// Generated from `intrinsics/*.yaml` by `cargo build`.\n");
    source.extend(records().map(|(manifest, record)| declaration(record, &path_of(manifest, record))));
    let bound: Vec<_> =
        records().filter(|(_, it)| it.method_name.is_some()).map(|(_, it)| format!("&{}", static_name(it))).collect();
    if !bound.is_empty() {
        source += &format!("pub static BOUND: &[&Intrinsic] = &[{}];\n", bound.join(", "));
    }
    for (table, arity) in [("UNARY", 1), ("BINARY", 2)] {
        source += &opcode_table(table, arity, records().filter(|(_, it)| it.slot.is_some() && it.args.len() == arity))?;
    }
    let arms: String =
        records().flat_map(|(_, record)| Arch::ALL.map(|arch| emitter_arm(record, arch))).flatten().collect();
    if !arms.is_empty() {
        source += &format!(
            "pub fn emitter(of: &Intrinsic) -> Option<Emitter> {{\n\
             match (of.callee.name, targets::emitting_for()?) {{\n{arms}_ => None }} }}\n"
        );
    }
    Ok(source)
}

/// An emitter that can be overridden is looked for in the architecture's own module.
fn emitter_arm(record: &Record, arch: Arch) -> Option<String> {
    let module = if record.codegen_virt { format!("targets::{}", arch.name()) } else { "emitters".into() };
    Some(format!("({:?}, Arch::{arch:?}) => Some({module}::{}),\n", &*record.name, record.emitter(arch)?))
}

fn path_of(manifest: &Manifest, record: &Record) -> String {
    [&manifest.namespace, &record.implementation].map(|part| part.as_deref().unwrap_or_default()).join("::")
}

/// `ListAppend` becomes `LIST_APPEND`.
fn static_name(record: &Record) -> String {
    let separated =
        |(at, letter): (usize, char)| (at > 0 && letter.is_uppercase()).then_some('_').into_iter().chain([letter]);
    record.name.char_indices().flat_map(separated).collect::<String>().to_uppercase()
}

fn opcode_table<'a>(
    name: &str,
    arity: usize,
    records: impl Iterator<Item = (&'a Manifest, &'a Record)>,
) -> Result<String, String> {
    let mut records: Vec<_> = records.collect();
    records.sort_by_key(|(_, record)| record.slot);
    if let Some(((_, record), _)) = records.iter().zip(0..).find(|((_, record), slot)| record.slot != Some(*slot)) {
        return Err(format!("{}: slots must run from zero, with no gap and none taken twice", &*record.name));
    }
    let (count, operands) = (records.len(), ", &Value".repeat(arity));
    let functions: String = records.iter().map(|(manifest, record)| path_of(manifest, record) + ", ").collect();
    let statics: String = records.iter().map(|(_, record)| format!("&{}, ", static_name(record))).collect();
    let tables = format!(
        "pub static {name}: [fn(&Thread{operands}) -> PyResult; {count}] = [{functions}];\n\
         pub static {name}_RECORDS: [&Intrinsic; {count}] = [{statics}];\n"
    );
    Ok(if count == 0 { String::new() } else { tables })
}

fn slot(name: &str, is_owned: bool) -> Slot {
    if let Some((_, kind, rust)) = BASICS.iter().find(|basic| basic.0 == name) {
        return Slot { rust: rust[usize::from(is_owned)].into(), kind: format!("Kind::{kind}") };
    }
    let payload = format!("taipan_core::{}", CLASSES.iter().find(|class| class.0 == name).expect("it was checked").1);
    let rust = if is_owned { format!("Ref<{payload}>") } else { format!("&{payload}") };
    Slot { rust, kind: format!("Kind::Class(<{payload} as NativeClass>::TYPE)") }
}

/// The shim's declaration of a parameter, and what it passes on.
fn shim_parameter(position: usize, slot: &Slot) -> (String, String) {
    let name = format!("a{position}");
    match slot.rust.as_str() {
        "&Value" => (format!("{name}: Borrowed"), format!("&{name}")),
        "Option<&Value>" => (format!("{name}: Option<Borrowed>"), format!("{name}.as_deref()")),
        "&[Value]" => (format!("{name}: Array"), format!("{name}.as_slice()")),
        rust => (format!("{name}: {rust}"), name),
    }
}

fn declaration(record: &Record, path: &str) -> String {
    let effects = record.effects;
    let receiver = record.receiver().map(|class| slot(class, false));
    let listed = record.args.iter().enumerate().map(|(at, name)| slot(name, record.consumes.contains(&at)));
    let params: Vec<_> = receiver.into_iter().chain(listed).collect();
    let result = slot(&record.ret, true);
    let returns = match &*record.ret {
        "void" => "Nothing",
        "u1" => "Bool",
        "i64" => "Int",
        "object*" => "Address",
        "f64" => "Float",
        "object?" => "Optional",
        _ if record.borrowed_result => "Borrowed",
        _ => "Owned",
    };
    let Effects { flags, reads, writes } = effects;
    let (name, description) = (&*record.name, record.description.as_deref().unwrap_or_default().trim());
    let consumes: u32 = record.consumes.iter().map(|at| 1 << (at + usize::from(record.receiver().is_some()))).sum();
    let array_from = params.iter().position(|param| param.kind == "Kind::Rest");
    let binding = record.class_name.as_deref().zip(record.method_name.as_deref());
    let kinds: String = params.iter().map(|param| param.kind.clone() + ", ").collect();
    format!(
        "#[doc = {description:?}]\npub static {}: Intrinsic = {{\n{}\n    Intrinsic {{\n        \
         callee: Callee {{ name: {name:?}, returns: Returns::{returns}, consumes: {consumes}, array_from: {array_from:?}, \
         foreign: None, \
         effects: Effects {{ flags: Flags::from_bits_retain({:#x}), reads: Regions::from_bits_retain({:#x}), \
         writes: Regions::from_bits_retain({:#x}) }} }},\n        \
         address: shim as *const (), binding: {binding:?}, is_static: {}, params: &[{kinds}], result: {},\n    }}\n}};\n",
        static_name(record),
        shim(record, path, effects, &params, &result, returns),
        flags.bits(),
        reads.bits(),
        writes.bits(),
        record.is_static,
        result.kind,
    )
}

fn shim(record: &Record, path: &str, effects: Effects, params: &[Slot], result: &Slot, returns: &str) -> String {
    let takes_thread = effects.flags.intersects(Flags::CAN_THROW | Flags::RUNTIME_CALL);
    let (declared, passed): (Vec<_>, Vec<_>) =
        params.iter().enumerate().map(|(at, param)| shim_parameter(at, param)).unzip();
    let with_thread = |thread: &str, rest: Vec<String>| {
        takes_thread.then(|| thread.to_string()).into_iter().chain(rest).collect::<Vec<_>>().join(", ")
    };
    let types = with_thread("&Thread", params.iter().map(|param| param.rust.clone()).collect());
    let result = if record.borrowed_result { "Unowned" } else { &result.rust };
    let failure = format!("const {{ Returns::{returns}.failure() }}");
    let (result, conversion) = match returns {
        "Float" if effects.can_decline() => (format!("Option<{result}>"), ".unwrap_or(f64::NAN)".into()),
        "Float" => (result.to_string(), String::new()),
        _ if effects.can_throw() => (format!("PyResult<{result}>"), format!(".map_or({failure}, Word::word)")),
        _ if effects.can_decline() => (format!("Option<{result}>"), format!(".map_or({failure}, Word::word)")),
        _ => (result.to_string(), ".word()".into()),
    };
    format!(
        "    extern \"C\" fn shim(_t: &Thread, {}) -> {} {{\n        \
         let implementation: fn({types}) -> {result} = {path};\n        implementation({}){conversion}\n    }}",
        declared.join(", "),
        if returns == "Float" { "f64" } else { "i64" },
        with_thread("_t", passed),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bound(records: &str) -> Result<String, String> {
        let text = format!("intrinsics_namespace: m\nintrinsics: [{records}]");
        bind(&[Manifest::parse("m.yaml", text.as_bytes(), Dialect::Runtime)?])
    }

    #[test]
    fn an_emitter_is_gated_and_overridden_by_architecture() {
        let record = "name: A, impl: f, signature: {ret: void}, codegen_func: e, codegen_arch: [arm64]";
        let source = bound(&format!("{{{record}}}")).unwrap();
        assert!(source.contains("Arch::Arm64) => Some(emitters::e)") && !source.contains("Amd64"), "{source}");
        let source = bound(&format!("{{{record}, codegen_virt: true}}")).unwrap();
        assert!(source.contains("Arch::Arm64) => Some(targets::arm64::e)"), "{source}");
    }

    #[test]
    fn the_record_spells_the_type_of_its_function() {
        let append = "name: A, class_name: list, method_name: append, impl: f, signature: {ret: void, args: [object]}";
        let source = bound(&format!("{{{append}, consumes: [0]}}")).unwrap();
        assert!(source.contains("fn(&Thread, &taipan_core::List, Value) -> PyResult<()> = m::f;"), "{source}");
        let source = bound(&format!("{{{append}, safe_intrinsic: true, set_flags: [can_deoptimize]}}")).unwrap();
        assert!(source.contains("fn(&taipan_core::List, &Value) -> Option<()> = m::f;"), "{source}");
    }

    #[test]
    fn unknown_types_and_missing_slots_are_refused() {
        let error = bound("{name: A, impl: f, signature: {ret: lisst}}").unwrap_err();
        assert!(error.contains("unknown type `lisst`") && error.contains("did you mean `list`?"), "{error}");
        let error = bound("{name: A, slot: 1, impl: f, signature: {ret: object, args: [object]}}").unwrap_err();
        assert!(error.contains("no gap"), "{error}");
    }
}
