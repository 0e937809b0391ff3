//! Making patterns: from the words of `re._compiler`, or straight from their text.

use crate::SRE;
use crate::pattern::{Groups, Pattern};
use taipan_core::hooks;
use taipan_core::prelude::*;
use taipan_regex::Regex;
use taipan_regex::syntax::{self, Compiled, Source};

/// Make a pattern from the code that re._compiler produced.
#[function(SRE, "compile(pattern, flags, code, groups, groupindex, indexgroup)")]
fn compile(
    t: &Thread,
    source: Value,
    flags: i32,
    code: &List,
    groups: isize,
    numbers: Ref<Dict>,
    names: Ref<Tuple>,
) -> PyResult<Ref<Pattern>> {
    let code: Vec<u32> = code.items().map(|word| code_word(t, &word)).collect::<PyResult<_>>()?;
    let groups = Groups { count: groups as usize, numbers, names };
    Pattern::new(t, source, flags, translate(t, &code, &groups)?, code, groups)
}

fn code_word(t: &Thread, word: &Value) -> PyResult<u32> {
    if !number::is_int(word) {
        raise!(t, TypeError, "an integer is required");
    }
    let word = number::as_i64(word).and_then(|word| u32::try_from(word).ok());
    word.ok_or_else(|| error!(t, OverflowError, "regular expression code size limit exceeded"))
}

fn translate(t: &Thread, code: &[u32], groups: &Groups) -> PyResult<Regex> {
    Regex::new(code, groups.count).map_err(|_| error!(t, RuntimeError, "invalid SRE code"))
}

/// Return the pattern that re._compiler would make, or None if that is not plain. extra_cases is re._casefix's table.
#[function(SRE, "_compile_plain(pattern, flags, extra_cases, /)")]
fn compile_plain(t: &Thread, source: Value, flags: &Value, extra_cases: &Dict) -> PyResult<Option<Ref<Pattern>>> {
    let Some(Compiled { code, flags, names }) = compile_text(&source, flags, extra_cases) else { return Ok(None) };
    let (count, numbers) = (names.len(), Dict::new());
    let names: Vec<Value> = [None].into_iter().chain(names).map(Value::from).collect();
    for (number, name) in names.iter().enumerate().filter(|(_, name)| !name.is_none()) {
        numbers.set(t, name.clone(), number.into())?;
    }
    let groups = Groups { count, numbers, names: Tuple::from_vec(names) };
    Pattern::new(t, source, flags, translate(t, &code, &groups)?, Vec::new(), groups).map(Some)
}

fn compile_text(source: &Value, flags: &Value, extra_cases: &Dict) -> Option<Compiled> {
    // A tracer or a profiler is shown the calls that it would see in CPython.
    if hooks::IS_TRACING.get() {
        return None;
    }
    let bytes = source.downcast_exact::<Bytes>().map(|bytes| Text::Latin1(bytes.as_slice()));
    let text = bytes.or_else(|| source.downcast_exact::<Str>().map(Str::as_text))?;
    let flags = flags.as_small()?.try_into().ok()?;
    syntax::compile(&Source { text, is_bytes: bytes.is_some(), flags, twins: &|| twins_in(extra_cases) })
}

/// The table maps a letter's code to a tuple of its twins' codes.
fn twins_in(extra_cases: &Dict) -> Vec<(u32, u32)> {
    let code = |value: &Value| u32::try_from(value.as_small()?).ok().filter(|&code| code <= char::MAX.into());
    let mut pairs = Vec::new();
    for (letter, twins) in extra_cases.entries() {
        let twins = twins.downcast::<Tuple>().map_or(&[][..], Tuple::as_slice);
        pairs.extend(twins.iter().filter_map(|twin| code(&letter).zip(code(twin))));
    }
    pairs.sort_unstable();
    pairs
}
