//! `_tracemalloc`: where each block of a program's memory was allocated.
//!
//! The blocks are objects and the storage of the built-in containers. Small ints and floats take no memory, and so have
//! no traces; nor does the runtime's own bookkeeping.
#![forbid(unsafe_code)]

mod traceback;
mod tracer;

use taipan_core::prelude::*;
use taipan_hashtable::AddressTable;
use tracer::TRACER;

const MAX_FRAMES: i32 = u16::MAX as i32;

native_module!(TRACEMALLOC, "_tracemalloc", "Records where blocks of memory were allocated.");

/// Begin to trace allocations, keeping at most `nframe` frames for each.
#[function(TRACEMALLOC, "start(nframe=1, /)")]
fn start(t: &Thread, frames: i32) -> PyResult<()> {
    if !(1..=MAX_FRAMES).contains(&frames) {
        raise!(t, ValueError, "the number of frames must be in range [1; {MAX_FRAMES}]");
    }
    TRACER.start(frames as usize);
    Ok(())
}

/// Stop tracing, and forget the traces.
#[function(TRACEMALLOC, "stop()")]
fn stop() {
    TRACER.stop();
}

/// Say whether allocations are being traced.
#[function(TRACEMALLOC, "is_tracing()")]
fn is_tracing() -> bool {
    TRACER.is_running()
}

/// Forget the traces so far.
#[function(TRACEMALLOC, "clear_traces()")]
fn clear_traces() {
    TRACER.clear();
}

/// Give the most frames that a trace keeps.
#[function(TRACEMALLOC, "get_traceback_limit()")]
fn traceback_limit() -> usize {
    TRACER.frame_limit.get()
}

/// Give the bytes that the traces themselves take.
#[function(TRACEMALLOC, "get_tracemalloc_memory()")]
fn own_memory() -> usize {
    TRACER.footprint()
}

/// Give the bytes in the traced blocks now, and at their peak.
#[function(TRACEMALLOC, "get_traced_memory()")]
fn traced_memory() -> (usize, usize) {
    (TRACER.size.get(), TRACER.peak.get())
}

/// Lower the peak to the present size.
#[function(TRACEMALLOC, "reset_peak()")]
fn reset_peak() {
    TRACER.peak.set(TRACER.size.get());
}

/// Give the file names and lines at which an object was allocated, innermost first, or None.
#[function(TRACEMALLOC, "_get_object_traceback(obj, /)")]
fn object_traceback(object: &Value) -> Value {
    object.header().and_then(|_| TRACER.trace_at(object.word() as usize)).map(|trace| trace.traceback.to_tuple()).into()
}

/// List the traces, each as a domain, a size, a traceback and the depth that the stack had.
#[function(TRACEMALLOC, "_get_traces()")]
fn traces() -> Ref<List> {
    let (traces, mut tuples) = (TRACER.traces(), AddressTable::new());
    TRACER.unobserved(|| {
        List::from_fn(traces.len(), |at| {
            let tracer::Trace { domain, size, traceback } = &traces[at];
            let frames = tuples.get_or_set(std::rc::Rc::as_ptr(traceback) as usize, || traceback.to_tuple());
            tuple![*domain, *size, &*frames, traceback.depth].into()
        })
    })
}
