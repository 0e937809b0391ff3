//! Binding manifests to the runtime: the Rust that a build script generates from them.
//!
//! Each record becomes a static `Intrinsic` and a C shim. The shim assigns `impl` to a function pointer of the type
//! that the record spells, so the compiler refuses a record whose signature or flags do not match its function.

use std::path::Path;

use crate::{Arch, Effects, Error, Flags, Manifest, Record};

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
        manifests.push(Manifest::parse(&std::fs::read_to_string(&path)?).map_err(|error| format!("{path}: {error}"))?);
    }
    let target = match std::env::var("CARGO_CFG_TARGET_ARCH")?.as_str() {
        "x86_64" => Arch::Amd64,
        "aarch64" => Arch::Arm64,
        _ => Arch::Arm32,
    };
    let source = bind(&manifests, target).map_err(|error| error.to_string())?;
    Ok(std::fs::write(Path::new(&std::env::var("OUT_DIR")?).join("intrinsics.rs"), source)?)
}

/// Generates a static for each record, `BOUND` for those that implement a Python callable, the tables of the
/// intrinsic opcodes, and `emitter`. Whoever includes it supplies the names that it uses.
pub fn bind(manifests: &[Manifest], target: Arch) -> Result<String, Error> {
    let records =
        || manifests.iter().flat_map(|manifest| manifest.intrinsics.iter().map(move |record| (manifest, record)));
    let mut source = String::from("// Generated from `intrinsics/*.yaml` by `cargo build`.\n");
    for (manifest, record) in records() {
        source += &declaration(record, &path_of(manifest, record))?;
    }
    let bound: Vec<_> =
        records().filter(|(_, it)| it.method_name.is_some()).map(|(_, it)| format!("&{}", static_name(it))).collect();
    if !bound.is_empty() {
        source += &format!("pub static BOUND: &[&Intrinsic] = &[{}];\n", bound.join(", "));
    }
    for (table, arity) in [("UNARY", 1), ("BINARY", 2)] {
        source += &opcode_table(
            table,
            arity,
            records().filter(|(_, it)| it.slot.is_some() && it.signature.args.len() == arity),
        )?;
    }
    let arms: String = records()
        .filter_map(|(_, it)| Some(format!("{:?} => Some(emitters::{}),\n", it.name, it.emitter(target)?)))
        .collect();
    if !arms.is_empty() {
        source += &format!(
            "pub fn emitter(of: &Intrinsic) -> Option<Emitter> {{ match of.callee.name {{\n{arms}_ => None }} }}\n"
        );
    }
    Ok(source)
}

fn path_of(manifest: &Manifest, record: &Record) -> String {
    format!("{}::{}", manifest.intrinsics_namespace, record.implementation)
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
) -> Result<String, Error> {
    let mut records: Vec<_> = records.collect();
    records.sort_by_key(|(_, record)| record.slot);
    if let Some(((_, record), _)) = records.iter().zip(0..).find(|((_, record), slot)| record.slot != Some(*slot)) {
        return Err(record.error("slots must run from zero, with no gap and none taken twice"));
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

fn slot(record: &Record, name: &str, is_owned: bool) -> Result<Slot, Error> {
    let (rust, kind) = match name {
        "void" => ("()", "Void"),
        "u1" => ("bool", "Bool"),
        "i64" => ("i64", "Int"),
        "object*" => ("Place", "Int"),
        "f64" => ("f64", "Float"),
        "real" => ("f64", "Real"),
        "object" => (if is_owned { "Value" } else { "&Value" }, "Object"),
        "object?" => (if is_owned { "Option<Value>" } else { "Option<&Value>" }, "Optional"),
        "object[]" => (if is_owned { "Moved" } else { "&[Value]" }, "Rest"),
        _ => {
            let known = CLASSES.iter().find(|class| class.0 == name);
            let payload =
                format!("taipan_core::{}", known.ok_or_else(|| record.error(format!("unknown type `{name}`")))?.1);
            let rust = if is_owned { format!("Ref<{payload}>") } else { format!("&{payload}") };
            return Ok(Slot { rust, kind: format!("Kind::Class(<{payload} as NativeClass>::TYPE)") });
        }
    };
    Ok(Slot { rust: rust.into(), kind: format!("Kind::{kind}") })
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

fn declaration(record: &Record, path: &str) -> Result<String, Error> {
    let effects = record.effects()?;
    let receiver = record.receiver().map(|class| slot(record, class, false));
    let listed =
        record.signature.args.iter().enumerate().map(|(at, name)| slot(record, name, record.consumes.contains(&at)));
    let params = receiver.into_iter().chain(listed).collect::<Result<Vec<_>, _>>()?;
    let result = slot(record, &record.signature.ret, true)?;
    let returns = match record.signature.ret.as_str() {
        "void" => "Nothing",
        "u1" => "Bool",
        "i64" => "Int",
        "object*" => "Address",
        "f64" if effects.can_throw() || effects.can_decline() => {
            return Err(record.error("a function that gives f64 cannot fail"));
        }
        "f64" => "Float",
        "object?" => "Optional",
        _ if record.borrowed_result => "Borrowed",
        _ => "Owned",
    };
    let Effects { flags, reads, writes } = effects;
    let (name, description) = (&record.name, record.description.trim());
    let consumes: u32 = record.consumes.iter().map(|at| 1 << (at + usize::from(record.receiver().is_some()))).sum();
    let array_from = params.iter().position(|param| param.kind == "Kind::Rest");
    if array_from.is_some_and(|position| position + 1 != params.len() || position > 3) {
        return Err(record.error("object[] must come last, after no more than three parameters"));
    }
    let binding = record.class_name.as_ref().zip(record.method_name.as_ref());
    let kinds: String = params.iter().map(|param| param.kind.clone() + ", ").collect();
    Ok(format!(
        "#[doc = {description:?}]\npub static {}: Intrinsic = {{\n{}\n    Intrinsic {{\n        \
         callee: Callee {{ name: {name:?}, returns: Returns::{returns}, consumes: {consumes}, array_from: {array_from:?}, \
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
    ))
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
        let manifest = Manifest::parse(&format!("intrinsics_namespace: m\nintrinsics: [{records}]")).unwrap();
        bind(&[manifest], Arch::Amd64).map_err(|error| error.to_string())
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
        assert_eq!(
            bound("{name: A, impl: f, signature: {ret: lisst}}").unwrap_err(),
            "intrinsic A: unknown type `lisst`"
        );
        let error = bound("{name: A, slot: 1, impl: f, signature: {ret: object, args: [object]}}").unwrap_err();
        assert!(error.contains("no gap"), "{error}");
    }
}
