use std::collections::HashMap;
use std::ffi::{CStr, c_char};

type Tally = HashMap<String, u32>;

#[unsafe(no_mangle)]
pub extern "C" fn tally_new() -> Box<Tally> {
    Box::default()
}

/// # Safety
/// `word` must be a C string.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tally_add(tally: &mut Tally, word: *const c_char) -> u32 {
    // SAFETY: the caller's promise.
    let word = unsafe { CStr::from_ptr(word) }.to_string_lossy().to_lowercase();
    *tally.entry(word).and_modify(|count| *count += 1).or_insert(1)
}

#[unsafe(no_mangle)]
pub extern "C" fn tally_free(_tally: Box<Tally>) {}

/// # Safety
/// There must be `len` bytes at `start`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sum_bytes(start: *const u8, len: usize) -> u64 {
    // SAFETY: the caller's promise.
    unsafe { std::slice::from_raw_parts(start, len) }.iter().copied().map(u64::from).sum()
}

#[unsafe(no_mangle)]
pub extern "C" fn sum_digits(number: u64) -> u64 {
    std::iter::successors(Some(number), |rest| Some(rest / 10).filter(|&rest| rest > 0)).map(|rest| rest % 10).sum()
}
