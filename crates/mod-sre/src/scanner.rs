//! Stepping from match to match under a program's control.

use crate::matched::Match;
use crate::pattern::Pattern;
use crate::subject::Walk;
use std::cell::Cell;
use taipan_core::list::CallableIterator;
use taipan_core::prelude::*;
use taipan_regex::Placement;

#[derive(Clone, Copy)]
enum State {
    Idle,
    /// Only a signal handler can see this.
    Running,
    Exhausted,
}

#[class("_sre.SRE_Scanner")]
struct Scanner {
    header: Header,
    pattern: Ref<Pattern>,
    walk: Walk,
    state: Cell<State>,
}

#[method(Pattern, "scanner(self, /, string, pos=0, endpos=sys.maxsize)")]
fn scanner(t: &Thread, this: &Pattern, string: &Value, first: isize, end: Option<isize>) -> PyResult<Ref<Scanner>> {
    let walk = Walk::new(t, this, string, first, end)?;
    Ok(Scanner { header: Header::new(), pattern: this.to_ref(), walk, state: Cell::new(State::Idle) }.allocate())
}

/// An iterator over the matches that do not overlap.
#[method(Pattern, "finditer(self, /, string, pos=0, endpos=sys.maxsize)")]
fn find_iter(
    t: &Thread,
    this: &Pattern,
    string: &Value,
    first: isize,
    end: Option<isize>,
) -> PyResult<Ref<CallableIterator>> {
    let search = ops::get_attribute(t, &scanner(t, this, string, first, end)?.into(), intern!("search"))?;
    Ok(CallableIterator::new(search, Value::none()))
}

impl Scanner {
    fn step(&self, t: &Thread, placement: Placement) -> PyResult<Option<Ref<Match>>> {
        match self.state.get() {
            State::Idle => self.state.set(State::Running),
            State::Running => raise!(t, ValueError, "regular expression scanner already executing"),
            State::Exhausted => return Ok(None),
        }
        let found = self.pattern.next_match(t, &self.walk, placement);
        self.state.set(if matches!(found, Ok(None)) { State::Exhausted } else { State::Idle });
        found
    }
}

#[method(Scanner, "match(self, /)")]
fn match_next(t: &Thread, this: &Scanner) -> PyResult<Option<Ref<Match>>> {
    this.step(t, Placement::AtStart)
}

#[method(Scanner, "search(self, /)")]
fn search_next(t: &Thread, this: &Scanner) -> PyResult<Option<Ref<Match>>> {
    this.step(t, Placement::Anywhere)
}

#[getter(Scanner, "pattern")]
fn pattern(this: &Scanner) -> Ref<Pattern> {
    this.pattern.clone()
}
