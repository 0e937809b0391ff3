//! The counts and times. Nothing here runs Python, so the ledger can stay borrowed throughout.

use foldhash::HashMap;
use taipan_core::prelude::*;
use taipan_core::structseq::StructSeq;

use crate::callee::Key;

const FIELDS: &[&str] = &["code", "callcount", "reccallcount", "totaltime", "inlinetime", "calls"];
pub static ENTRY: StructSeq =
    StructSeq::new("_lsprof.profiler_entry", "The calls of one function, and the calls that it made.", FIELDS, 6);
pub static SUBENTRY: StructSeq =
    StructSeq::new("_lsprof.profiler_subentry", "The calls of one function from one other.", FIELDS.split_at(5).0, 5);

#[derive(Default)]
struct Tally {
    calls: u64,
    recursive_calls: u64,
    /// With the callees' time, and counted for the outermost of recursive calls only.
    total: i64,
    own: i64,
    running: u64,
}

impl Tally {
    fn finish(&mut self, total: i64, own: i64) {
        self.running -= 1;
        self.calls += 1;
        self.own = self.own.wrapping_add(own);
        if self.running > 0 { self.recursive_calls += 1 } else { self.total = self.total.wrapping_add(total) }
    }

    fn fields(&self, label: &Value, tick: f64) -> Vec<Value> {
        let [total, own] = [self.total, self.own].map(|ticks| (ticks as f64 * tick).into());
        vec![label.clone(), self.calls.into(), self.recursive_calls.into(), total, own]
    }
}

#[derive(Trace)]
struct Function {
    label: Value,
    #[untraced]
    tally: Tally,
    #[untraced]
    callees: HashMap<usize, Tally>,
}

struct Activation {
    function: usize,
    /// Unless callers are not being recorded.
    caller: Option<usize>,
    start: i64,
    in_callees: i64,
}

#[derive(Default, Trace)]
pub struct Ledger {
    functions: Vec<Function>,
    #[untraced]
    positions: HashMap<Key, usize>,
    /// Events come from every thread, and each has its own calls.
    #[untraced]
    stacks: HashMap<u64, Vec<Activation>>,
}

impl Ledger {
    pub fn knows(&self, key: Key) -> bool {
        self.positions.contains_key(&key)
    }

    /// `label` is needed for a function that is not yet known.
    pub fn enter(&mut self, thread: u64, key: Key, label: Option<Value>, note_caller: bool, start: i64) {
        let function = *self.positions.entry(key).or_insert_with(|| {
            self.functions.push(Function { label: label.into(), tally: Tally::default(), callees: HashMap::default() });
            self.functions.len() - 1
        });
        let stack = self.stacks.entry(thread).or_default();
        let caller = stack.last().filter(|_| note_caller).map(|caller| caller.function);
        self.functions[function].tally.running += 1;
        if let Some(caller) = caller {
            self.functions[caller].callees.entry(function).or_default().running += 1;
        }
        stack.push(Activation { function, caller, start, in_callees: 0 });
    }

    /// A call that began before the profiler did is ignored.
    pub fn leave(&mut self, thread: u64, now: i64) -> Option<()> {
        let stack = self.stacks.get_mut(&thread)?;
        let Activation { function, caller, start, in_callees } = stack.pop()?;
        let total = now.wrapping_sub(start);
        if let Some(outer) = stack.last_mut() {
            outer.in_callees = outer.in_callees.wrapping_add(total);
        }
        let own = total.wrapping_sub(in_callees);
        self.functions[function].tally.finish(total, own);
        if let Some(caller) = caller {
            self.functions[caller].callees.get_mut(&function)?.finish(total, own);
        }
        Some(())
    }

    pub fn leave_all(&mut self, now: i64) {
        for thread in self.stacks.keys().copied().collect::<Vec<_>>() {
            while self.leave(thread, now).is_some() {}
        }
    }

    /// `tick` is in seconds.
    pub fn report(&self, tick: f64) -> Ref<List> {
        let entry = |Function { label, tally, callees }: &Function| {
            let calls =
                callees.iter().map(|(&callee, tally)| SUBENTRY.make(tally.fields(&self.functions[callee].label, tick)));
            let mut fields = tally.fields(label, tick);
            fields.push((!callees.is_empty()).then(|| List::from_vec(calls.collect())).into());
            ENTRY.make(fields)
        };
        List::from_vec(self.functions.iter().filter(|function| function.tally.calls > 0).map(entry).collect())
    }
}
