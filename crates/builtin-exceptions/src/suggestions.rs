//! `_suggestions`, which tracebacks ask what a misspelt name was meant to be.

use taipan_core::prelude::*;
use taipan_core::suggestion::closest;

native_module!(SUGGESTIONS, "_suggestions", "Finds the name that a misspelt one was meant to be.");

/// Return the candidate that is nearest to `item`, or None if none is near.
#[function(SUGGESTIONS, "_generate_suggestions(candidates, item, /)")]
fn generate(t: &Thread, candidates: &Value, item: &Str) -> PyResult {
    let Some(candidates) = candidates.downcast_exact::<List>().map(List::to_vec) else {
        raise!(t, TypeError, "candidates must be a list")
    };
    let names = candidates.iter().map(|name| match name.downcast::<Str>() {
        Some(name) => name.to_str(t),
        None => raise!(t, TypeError, "all elements in 'candidates' must be strings"),
    });
    Ok(closest(item.to_str(t)?, names.collect::<PyResult<Vec<_>>>()?.into_iter()).into())
}
