//! Runs the fixtures in `tests/passes`. A file is named after its pass, and holds cases of the form
//! `case: what it shows`, a function, then `expect:` and the result, or `unchanged`.

use taipan_ir::{Function, passes};

fn run(pass: impl Fn(&mut Function), fixtures: &str) {
    let mut cases = fixtures.split("case:");
    let declarations = cases.next().unwrap();
    for case in cases {
        let (title, body) = case.split_once('\n').unwrap();
        let (input, expected) = body.split_once("expect:").unwrap_or_else(|| {
            let input = body.trim().strip_suffix("unchanged").unwrap();
            (input, input)
        });
        let mut function: Function = format!("{declarations}{input}").parse().unwrap();
        pass(&mut function);
        assert!(function.to_string().trim() == expected.trim(), "case:{title} gave\n{function}");
    }
}

#[test]
fn number_values() {
    run(passes::number_values, include_str!("passes/number_values.ir"));
}

#[test]
fn hoist_invariants() {
    run(|function| _ = passes::hoist_invariants(function), include_str!("passes/hoist_invariants.ir"));
}

#[test]
fn remove_dead_code() {
    run(passes::remove_dead_code, include_str!("passes/remove_dead_code.ir"));
}

#[test]
fn count_references() {
    run(passes::count_references, include_str!("passes/count_references.ir"));
}

#[test]
fn remove_idle_checks() {
    run(passes::remove_idle_checks, include_str!("passes/remove_idle_checks.ir"));
}
