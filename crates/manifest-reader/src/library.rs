//! What a manifest with a `library` must satisfy, and the overloads that it declares.

use std::collections::HashSet;
use std::sync::LazyLock;

use taipan_manifest::Flags;
use taipan_manifest::foreign::{CType, Form, Overload};

use crate::problems::{Problem, Word};
use crate::record::Record;

/// Counting a length that follows its pointer.
const MAX_ARGUMENTS: usize = 16;

static TYPES: LazyLock<Vec<(String, CType)>> = LazyLock::new(|| CType::all().map(|it| (it.to_string(), it)).collect());

pub fn type_names() -> impl Iterator<Item = &'static str> {
    TYPES.iter().map(|(name, _)| &**name)
}

fn is_spelt(text: &str, name: &str) -> bool {
    text.chars().filter(|&it| it != ' ').eq(name.chars().filter(|&it| it != ' '))
}

pub fn c_type(text: &str) -> Option<CType> {
    TYPES.iter().find(|(name, _)| is_spelt(text, name)).map(|&(_, found)| found)
}

/// What a manifest calls a type of C's or Rust's.
pub fn translation(text: &str) -> Option<&'static str> {
    const NAMES: [(&str, &[&str]); 10] = [
        ("i32", &["int", "int32_t"]),
        ("u32", &["unsigned", "unsigned int", "uint32_t"]),
        ("i64", &["long", "long long", "int64_t", "ssize_t", "isize"]),
        ("u64", &["unsigned long", "uint64_t", "size_t", "usize"]),
        ("f32", &["float"]),
        ("f64", &["double"]),
        ("u1", &["bool"]),
        ("f64*", &["double*"]),
        ("void*", &["ptr", "pointer", "const void*"]),
        ("str", &["char*", "const char*", "text", "string"]),
    ];
    NAMES.iter().find(|(_, names)| names.iter().any(|name| is_spelt(text, name))).map(|&(ours, _)| ours)
}

fn check_identifier(word: &Word, problems: &mut Vec<Problem>) {
    let is_word = word.chars().all(|it| it == '_' || it.is_ascii_alphanumeric());
    if !is_word || word.starts_with(|it: char| it.is_ascii_digit()) {
        let message = format!("{} cannot be an attribute of a module", word.quoted());
        problems.push(word.problem(message).advising("use ASCII letters, digits and `_`"));
    } else if word.starts_with("__") && word.ends_with("__") {
        problems.push(word.problem(format!("{} is reserved for the module's own use", word.quoted())));
    }
}

/// Gives each record its defaults, its effects and its overload.
pub fn resolve(records: &mut [Record], problems: &mut Vec<Problem>) {
    let spaces: HashSet<String> = records.iter().map(|record| record.space_name().into()).collect();
    let mut signatures = HashSet::new();
    for record in records {
        record.implementation.get_or_insert_with(|| record.name.clone());
        let method = record.method_name.get_or_insert_with(|| record.name.clone()).clone();
        record.space.iter().chain([&method]).for_each(|word| check_identifier(word, problems));
        if record.space_name() == "core" && &*method != "core" && spaces.contains(&*method) {
            problems.push(method.problem(format!("{} is also the name of a space", method.quoted())));
        }
        if let Some(class) = record.receiver() {
            problems.push(class.problem("a library's function has no receiver").advising("add `static: true`"));
        }
        if record.declared.flags.contains(Flags::CAN_DEOPTIMIZE) {
            problems.push(record.name.problem("`can_deoptimize` is only for the runtime's own manifests"));
        }
        record.is_static = true;
        record.overload = overload(record, problems);
        if let Some(overload) = &record.overload
            && !signatures.insert((record.space_name().to_owned(), method.text.clone(), overload.params.clone()))
        {
            problems.push(method.problem(format!("{} already has an overload with these arguments", method.quoted())));
        }
    }
}

fn overload(record: &mut Record, problems: &mut Vec<Problem>) -> Option<Overload> {
    let (params, result): (Vec<_>, _) = (record.args.iter().map(|word| c_type(word)).collect(), c_type(&record.ret));
    for (word, _) in record.args.iter().zip(&params).filter(|(_, param)| param.is_some_and(|it| it.form == Form::Void))
    {
        problems.push(word.problem("an argument cannot be `void`").advising("for no arguments, write `args: []`"));
    }
    if result.is_some_and(|result| matches!(result.form, Form::Items(_))) {
        problems
            .push(record.ret.problem("a result cannot be a buffer, as its length is unknown").advising("use `void*`"));
    }
    if params.iter().flatten().flat_map(|param| param.passed_as()).count() > MAX_ARGUMENTS {
        problems.push(record.name.problem(format!("a function can take at most {MAX_ARGUMENTS} arguments")));
    }
    let params: Vec<CType> = params.into_iter().collect::<Option<_>>()?;
    let reads_buffer = params.iter().any(|param| matches!(param.form, Form::Items(_)));
    let (writes_buffer, releases_gil) = (params.iter().any(|param| param.is_written()), record.releases_gil);
    (record.effects, record.implied) = record.declared.in_library(reads_buffer, writes_buffer, releases_gil);
    let name = record.name.text.clone();
    Some(Overload { name, params, result: result?, effects: record.effects, releases_gil, address: 0 })
}
