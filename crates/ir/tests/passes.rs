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

#[test]
fn the_verifier_names_the_broken_rule() {
    let verify = |body: &str| format!("b0:\nv0 = argument 0\n{body}").parse::<Function>().unwrap().verify();
    let diamond = "branch true -> b1, b2\nb1:\nv1 = untag_int v0 exit [v0]\njump -> b3\nb2:\njump -> b3\nb3:\n";
    assert_eq!(verify(&format!("{diamond}v2 = phi.int v1, 0\nleave exit [v2]")), Ok(()));
    for (ending, rule) in [
        ("v2 = int.add v1, 1\nreturn v0", "operands come before a use"),
        ("v2 = phi.int 0, v1\nreturn v0", "operands come before a use"),
        ("v2 = phi.int v1\nreturn v0", "an operand for each predecessor"),
        ("v2 = phi.int v1, v0\nreturn v0", "held as it is"),
        ("leave exit [v1]", "an exit can find its state"),
        ("guard true\nreturn v0", "has an exit"),
        ("pin", "terminator"),
    ] {
        let problem = verify(&format!("{diamond}{ending}")).unwrap_err();
        assert!(problem.contains(rule), "{problem}");
    }
}
