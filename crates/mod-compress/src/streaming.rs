//! Driving a library that turns some input into some output with each call.

use std::sync::{Mutex, MutexGuard, PoisonError};
use taipan_core::prelude::*;

/// Why a library gave up.
pub trait Fault {
    const OUT_OF_MEMORY: Self;

    fn raise(self, t: &Thread) -> Raised;
}

/// How things stand after one call.
#[derive(Clone, Copy, PartialEq)]
pub enum Progress {
    /// There is more to do if there is input left or the output was filled.
    Going,
    /// There is more to do in any case.
    Flushing,
    /// The stream has ended, or the flush is complete.
    Ended,
}

/// The buffers of one call.
pub struct Window<'a> {
    pub input: &'a [u8],
    /// Whether `input` is all that there is. Some libraries count in 32 bits, so more than that takes several calls.
    pub is_last: bool,
    out: &'a mut Vec<u8>,
    pub room: usize,
}

impl Window<'_> {
    /// Where there is `room` to write.
    pub fn output(&mut self) -> *mut u8 {
        self.out.spare_capacity_mut().as_mut_ptr().cast()
    }

    /// Records how much of the input and of the room the call left.
    ///
    /// # Safety
    /// The rest of the room must have been written.
    #[expect(unsafe_code, reason = "the libraries write to memory that is not initialised")]
    pub unsafe fn leave(&mut self, input: usize, room: usize) {
        // SAFETY: the caller's promise.
        unsafe { self.out.set_len(self.out.len() + self.room - room) };
        (self.input, self.room) = (&self.input[self.input.len() - input..], room);
    }
}

/// Consumes `input` until it runs out, the stream ends, or `out` holds `limit` bytes. Returns whether it ended.
pub fn pump<F: Fault>(
    input: &mut &[u8],
    out: &mut Vec<u8>,
    limit: usize,
    mut call: impl FnMut(&mut Window) -> Result<Progress, F>,
) -> Result<bool, F> {
    const MOST: usize = u32::MAX as usize;
    loop {
        if out.len() == out.capacity() {
            let wanted = out.len().max(input.len().min(1 << 20) * 4).max(1 << 10);
            out.try_reserve_exact(wanted.min(limit - out.len())).map_err(|_| F::OUT_OF_MEMORY)?;
        }
        let (offered, room) = (input.len().min(MOST), (out.capacity().min(limit) - out.len()).min(MOST));
        let mut window = Window { input: &input[..offered], is_last: offered == input.len(), out, room };
        let progress = call(&mut window);
        let has_room = window.room > 0;
        *input = &input[offered - window.input.len()..];
        match progress? {
            Progress::Ended => return Ok(true),
            _ if out.len() == limit => return Ok(false),
            Progress::Going if input.is_empty() && has_room => return Ok(false),
            _ => {}
        }
    }
}

/// No lock is held while waiting for the GIL, so taking one with the GIL held cannot deadlock.
pub fn lock<T>(state: &Mutex<T>) -> MutexGuard<'_, T> {
    state.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn to_bytes(t: &Thread, out: &[u8]) -> PyResult<Ref<Bytes>> {
    Bytes::new_as(t, Bytes::static_type(), out)
}

/// What `work` writes while other threads run.
pub fn produce<T, F: Fault>(
    t: &Thread,
    state: &Mutex<T>,
    work: impl FnOnce(&mut T, &mut Vec<u8>) -> Result<(), F>,
) -> PyResult<Ref<Bytes>> {
    let mut out = Vec::new();
    t.without_gil(|| work(&mut lock(state), &mut out)).map_err(|fault| fault.raise(t))?;
    to_bytes(t, &out)
}

/// Declares a class of compressors that hold a `$stream` until they are flushed, with all but its constructor.
///
/// The stream has `compress(input, out, is_last)`.
macro_rules! compressor_class {
    ($class:ident, $name:literal, $stream:ty) => {
        /// Compresses a stream piece by piece.
        #[class($name)]
        struct $class {
            header: Header,
            #[untraced]
            stream: std::sync::Mutex<Option<$stream>>,
        }

        impl $class {
            fn new(stream: $stream) -> Ref<Self> {
                Self { header: Header::new(), stream: Some(stream).into() }.allocate()
            }

            fn feed(&self, t: &Thread, input: &[u8], is_last: bool, complaint: &str) -> PyResult<Ref<Bytes>> {
                let mut was_open = false;
                let out = $crate::streaming::produce(t, &self.stream, |slot, out| {
                    was_open = slot.is_some();
                    let outcome = slot.as_mut().map_or(Ok(()), |stream| stream.compress(input, out, is_last));
                    slot.take_if(|_| is_last);
                    outcome
                });
                if was_open { out } else { Err(error!(t, ValueError, "{complaint}")) }
            }
        }

        /// Take more data, and return whatever compressed bytes are ready.
        #[method($class, "compress(self, data, /)")]
        fn compress(t: &Thread, this: &$class, data: Buffer) -> PyResult<Ref<Bytes>> {
            this.feed(t, data.as_slice(), false, "Compressor has been flushed")
        }

        /// End the stream, and return the compressed bytes that were held back.
        #[method($class, "flush(self, /)")]
        fn flush(t: &Thread, this: &$class) -> PyResult<Ref<Bytes>> {
            this.feed(t, &[], true, "Repeated call to flush()")
        }
    };
}
pub(crate) use compressor_class;
