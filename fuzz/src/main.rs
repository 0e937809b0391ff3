//! libFuzzer, driving one of the targets in `tests/taipan/faults/_parsers.py`. `fuzz/run` builds and starts this.

#![no_main]

use std::cell::LazyCell;

use libfuzzer_sys::fuzz_target;
use taipan::{Interpreter, Object, Result};

thread_local! {
    static TARGET: LazyCell<Object<'static>> = LazyCell::new(|| load().unwrap_or_else(|error| panic!("{error}")));
}

fn load() -> Result<Object<'static>> {
    let python = Box::leak(Box::new(Interpreter::with_options(["-S", "-X", "jit=off"])?));
    python.import("_parsers")?.get("prepare")?.call(())
}

fuzz_target!(init: TARGET.with(|target| _ = LazyCell::force(target)), |data: &[u8]| {
    TARGET.with(|target| _ = target.call((data,)).unwrap_or_else(|error| panic!("{error}")));
});
