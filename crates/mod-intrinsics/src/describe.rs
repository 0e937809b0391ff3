//! Records and the format itself, as data that JSON can hold.

use taipan_core::prelude::*;
use taipan_manifest::Arch;
use taipan_manifest::foreign::Overload;
use taipan_manifest_reader::keys::{self, Shape};
use taipan_manifest_reader::{Dialect, Record, Word, names};

use crate::INTRINSICS;

pub fn list(items: impl IntoIterator<Item = impl Into<Value>>) -> Ref<List> {
    let items: Vec<Value> = items.into_iter().map(Into::into).collect();
    List::from_fn(items.len(), |at| items[at].clone())
}

fn dict<'a>(entries: impl IntoIterator<Item = (&'a str, Value)>) -> Value {
    let dict = Dict::new();
    entries.into_iter().for_each(|(key, value)| dict.set_str(&Str::new(key), value));
    dict.into()
}

pub fn record(record: &Record) -> Value {
    let text = |word: &Option<Word>| Value::from(word.as_deref());
    let (ret, args) = match &record.overload {
        Some(overload) => (overload.result.to_string(), list(overload.params.iter().map(ToString::to_string))),
        None => (record.ret.text.clone(), list(record.args.iter().map(|word| &**word))),
    };
    let implied = record.implied.iter().flat_map(|it| names(&it.flags).into_iter().map(|flag| (flag, it.cause)));
    let implied: Vec<_> = implied.collect();
    let inlined = Arch::ALL.into_iter().filter(|&arch| record.emitter(arch).is_some());
    dict([
        ("name", (*record.name).into()),
        ("description", text(&record.description)),
        ("space", record.space_name().into()),
        ("class_name", text(&record.class_name)),
        ("method_name", text(&record.method_name)),
        ("static", record.is_static.into()),
        ("ret", ret.into()),
        ("args", args.into()),
        ("arg_count", record.args.len().into()),
        ("impl", text(&record.implementation)),
        ("flags", list(names(&record.declared.flags)).into()),
        ("implied_flags", dict(implied.iter().map(|(flag, cause)| (&**flag, (*cause).into())))),
        ("reads", list(names(&record.effects.reads)).into()),
        ("writes", list(names(&record.effects.writes)).into()),
        ("release_gil", record.releases_gil.into()),
        ("direct", record.overload.as_ref().is_none_or(Overload::is_direct).into()),
        ("codegen_func", text(&record.codegen_func)),
        ("codegen_arch", list(inlined.map(Arch::name)).into()),
        ("codegen_virt", record.codegen_virt.into()),
        ("llvm_codegen_func", text(&record.llvm_codegen_func)),
        ("consumes", list(record.consumes.iter().copied()).into()),
        ("borrowed_result", record.borrowed_result.into()),
        ("slot", record.slot.map(i32::from).into()),
    ])
}

fn schema_of(shape: Shape, dialect: Dialect) -> Vec<(&'static str, Value)> {
    match shape {
        Shape::Switch => vec![("type", "boolean".into())],
        Shape::Index => vec![("type", "integer".into()), ("minimum", 0.into()), ("maximum", 255.into())],
        Shape::List(&item) => vec![("type", "array".into()), ("items", dict(schema_of(item, dialect)))],
        Shape::Map(keys) => {
            let keys = keys.iter().filter(|key| key.is_in(dialect));
            let described =
                |key: &keys::Key| schema_of(key.shape, dialect).into_iter().chain([("description", key.help.into())]);
            let required = keys.clone().filter(|key| key.is_required).map(|key| key.name);
            vec![
                ("type", "object".into()),
                ("required", list(required).into()),
                ("additionalProperties", false.into()),
                ("properties", dict(keys.map(|key| (key.name, dict(described(key)))))),
            ]
        }
        _ if let Some(choices) = shape.choices(dialect) => vec![("enum", list(choices).into())],
        _ => vec![("type", "string".into())],
    }
}

/// Return the JSON Schema of a manifest that has a library, or else of one of the runtime's.
#[function(INTRINSICS, "schema(for_library, /)")]
fn schema(for_library: bool) -> Value {
    dict(schema_of(keys::MANIFEST, if for_library { Dialect::Library } else { Dialect::Runtime }))
}
