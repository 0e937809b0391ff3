//! What only raw code can test. The meaning of patterns is tested from Python, through `re`.

use taipan_text::Text;

use crate::code::*;
use crate::{Placement, Query, Regex, Scratch, Stopped};

/// `(a|ab)*(?!b)[a-c]{1,3}?`
#[rustfmt::skip]
const SAMPLE: &[u32] = &[
    REPEAT, 21, 0, MAX_REPEAT,
        MARK, 0,
        BRANCH, 5, LITERAL, 97, JUMP, 9, 7, LITERAL, 97, LITERAL, 98, JUMP, 2, FAILURE,
        MARK, 1,
    MAX_UNTIL,
    ASSERT_NOT, 5, 0, LITERAL, 98, SUCCESS,
    MIN_REPEAT_ONE, 10, 1, 3, IN, 5, RANGE, 97, 99, FAILURE, SUCCESS,
    SUCCESS,
];

fn query(subject: &[u8], placement: Placement) -> Query<'_> {
    Query { subject: Text::Latin1(subject), start: 0, placement, must_advance: false }
}

#[test]
fn backtracking_restores_groups() {
    let (regex, mut scratch) = (Regex::new(SAMPLE, 1).unwrap(), Scratch::default());
    let found = regex.run(&query(b"xaabcc", Placement::Anywhere), &mut scratch, &mut || true).unwrap().unwrap();
    assert_eq!((found.whole(), found.span(1), found.last_group()), ((1, 5), Some((2, 4)), Some(1)));
}

#[test]
fn exponential_search_can_be_interrupted() {
    // `(?:a+)+b`
    let code = [
        REPEAT, 10, 1, MAX_REPEAT, REPEAT_ONE, 6, 1, MAX_REPEAT, LITERAL, 97, SUCCESS, MAX_UNTIL, LITERAL, 98, SUCCESS,
    ];
    let (regex, mut scratch) = (Regex::new(&code, 0).unwrap(), Scratch::default());
    let outcome = regex.run(&query(&[b'a'; 100], Placement::AtStart), &mut scratch, &mut || false);
    assert_eq!(outcome.err(), Some(Stopped::Interrupted));
}

#[test]
fn deep_nesting_needs_no_native_stack() {
    let depth = 100_000;
    let heads = (0..depth).rev().flat_map(|inner| [ATOMIC_GROUP, 4 + 3 * inner]);
    let code: Vec<u32> = heads.chain([LITERAL, 97]).chain((0..=depth).map(|_| SUCCESS)).collect();
    let (regex, mut scratch) = (Regex::new(&code, 0).unwrap(), Scratch::default());
    let found = regex.run(&query(b"a", Placement::Whole), &mut scratch, &mut || true).unwrap();
    assert_eq!(found.map(|found| found.whole()), Some((0, 1)));
}

#[test]
fn damaged_code_is_refused_or_runs_safely() {
    let mut refused = 0;
    for at in 0..SAMPLE.len() {
        assert!(Regex::new(&SAMPLE[..at], 1).is_err());
        for word in (0..48).chain([u32::MAX]) {
            let mut code = SAMPLE.to_vec();
            code[at] = word;
            let Ok(regex) = Regex::new(&code, 1) else {
                refused += 1;
                continue;
            };
            let mut scratch = Scratch::default();
            if let Ok(Some(found)) = regex.run(&query(b"xaabcc", Placement::Anywhere), &mut scratch, &mut || false) {
                assert!(found.whole().0 <= found.whole().1 && found.whole().1 <= 6);
            }
        }
    }
    assert!(refused > SAMPLE.len() * 20);
}
