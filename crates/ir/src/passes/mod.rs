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

/// Runs every pass, leaving a function that is ready for the back end.
pub fn optimise(function: &mut Function) {
    number_values(function);
    if hoist_invariants(function) {
        number_values(function);
    }
    remove_dead_code(function);
    count_references(function);
    remove_idle_checks(function);
}
