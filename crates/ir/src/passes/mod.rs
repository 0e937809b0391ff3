//! The optimisation passes. `tests/passes` shows each at work.

mod borrow;
mod dead_code;
mod hoist;
mod number_values;
mod refcount;
mod settle;

pub use dead_code::remove_dead_code;
pub use hoist::hoist_invariants;
pub use number_values::number_values;
pub use refcount::count_references;
pub use settle::remove_idle_checks;

use crate::Function;

/// Runs every pass, leaving a function that is ready for the back end. `inspect` sees what each has made of it.
pub fn optimise(function: &mut Function, inspect: impl Fn(&str, &Function)) {
    let run = |function: &mut Function, name, pass: fn(&mut Function)| {
        pass(function);
        inspect(name, function);
    };
    run(function, "number_values", number_values);
    let has_moved = hoist_invariants(function);
    inspect("hoist_invariants", function);
    if has_moved {
        run(function, "number_values", number_values);
    }
    run(function, "remove_dead_code", remove_dead_code);
    run(function, "count_references", count_references);
    run(function, "remove_idle_checks", remove_idle_checks);
}
