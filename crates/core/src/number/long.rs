//! Arithmetic that takes so long that Ctrl-C must be able to end the wait for it.
//!
//! The library's algorithms cannot stop half way. So a long one runs on a thread of its own, on operands that it owns,
//! while the main thread keeps the GIL and handles signals. If a handler raises, the work is abandoned: it goes on
//! unseen until it is done, or the process is.

use crate::{PyResult, Thread};
use std::sync::{Arc, mpsc};
use std::time::Duration;

/// A few milliseconds, beside which starting a thread is cheap.
const LEAST_COST: u64 = 1 << 25;
/// From this many limbs on, the fast algorithms make each limb of a product cost about the same.
const FAST_LIMBS: u64 = 1 << 10;
const PATIENCE: Duration = Duration::from_millis(10);

/// Roughly how many multiplications of limbs it takes to multiply numbers with that many bits.
#[inline]
pub fn product_cost(a: u64, b: u64) -> u64 {
    a.max(b).div_ceil(64).saturating_mul(a.min(b).div_ceil(64).min(FAST_LIMBS))
}

/// The same for what builds or splits a number of that many bits by halves: a factorial, or a change of base.
#[inline]
pub fn tree_cost(bits: u64) -> u64 {
    product_cost(bits, bits).saturating_mul(4)
}

/// The result of `work`, unless a signal's handler raises first.
#[inline]
pub fn interruptibly<R: Send + 'static>(
    t: &Thread,
    cost: u64,
    work: impl Fn() -> R + Send + Sync + 'static,
) -> PyResult<R> {
    if cost < LEAST_COST || !t.is_main() { Ok(work()) } else { wait_for(t, Arc::new(work)) }
}

#[cold]
fn wait_for<R: Send + 'static>(t: &Thread, work: Arc<dyn Fn() -> R + Send + Sync>) -> PyResult<R> {
    let (process, shared, (sender, receiver)) = (std::process::id(), work.clone(), mpsc::sync_channel(1));
    let Ok(worker) = std::thread::Builder::new().spawn(move || drop(sender.send(shared()))) else { return Ok(work()) };
    while process == std::process::id() {
        if let Ok(result) = receiver.recv_timeout(PATIENCE) {
            drop(worker.join());
            return Ok(result);
        }
        t.check_signals()?;
    }
    // A handler has forked, and the child has no such thread.
    std::mem::forget((worker, receiver));
    Ok(work())
}
