//! `SyntaxError`.

use crate::{attributes, base};
use taipan_core::exception::SyntaxError;
use taipan_core::prelude::*;

#[slot(SyntaxError, init, "SyntaxError(*args)")]
fn init(t: &Thread, this: &SyntaxError, args: Args) -> PyResult<()> {
    let args = base::init(t, &this.base, args)?;
    args.first().inspect(|&message| this.msg.set(Some(message.clone())));
    let [_, details] = args else { return Ok(()) };
    let details = ops::collect(t, details)?;
    match details.len() {
        given @ ..=3 => raise!(t, TypeError, "function takes at least 4 arguments ({given} given)"),
        given @ 8.. => raise!(t, TypeError, "function takes at most 7 arguments ({given} given)"),
        5 => raise!(t, TypeError, "end_offset must be provided when end_lineno is provided"),
        _ => {}
    }
    let fields =
        [&this.filename, &this.lineno, &this.offset, &this.text, &this.end_lineno, &this.end_offset, &this.metadata];
    fields.iter().enumerate().for_each(|(index, field)| field.set(details.get(index).cloned()));
    Ok(())
}

#[slot(SyntaxError, str)]
fn str(t: &Thread, this: &SyntaxError) -> PyResult<Ref<Str>> {
    let message = ops::str(t, &this.msg.get().unwrap_or_default())?;
    let file = this.filename.get().and_then(|path| path.into_ref::<Str>().ok()).map(|path| {
        let start = (0..path.len()).rfind(|&at| path.as_text().has_at(at, b'/')).map_or(0, |slash| slash + 1);
        path.slice(start..path.len())
    });
    let line = this.lineno.get().filter(Value::is_exactly::<taipan_core::Int>);
    let line = line.map(|line| Str::new(&format!("line {}", number::as_i64(&line).unwrap_or(-1))));
    let place: Vec<_> = file.iter().chain(&line).map(|part| &**part).collect();
    if place.is_empty() {
        return Ok(message);
    }
    Str::concat(t, &[&message, intern!(" ("), &*intern!(", ").join(t, place.into_iter())?, intern!(")")])
}

attributes!(SyntaxError {
    /// What is wrong.
    "msg": msg,
    /// The name of the source.
    "filename": filename,
    /// The line where the fault begins, from 1.
    "lineno": lineno,
    /// The column where the fault begins, from 1.
    "offset": offset,
    /// The source of that line.
    "text": text,
    /// The line where the fault ends.
    "end_lineno": end_lineno,
    /// The column after the fault.
    "end_offset": end_offset,
    /// Marks an exception as one to show with its place.
    "print_file_and_line": print_file_and_line,
    /// What tracebacks use to look for misspelt keywords.
    "_metadata": metadata,
});
