//! Waiting for descriptors.

use std::ptr;
use std::time::Duration;

use crate::clock::timespec;
use crate::{Errno, Fd, Result, c, check};

plain_calls! {
    epoll_create1(flags: i32) -> Fd;
}

/// Returns how many entries have events.
pub fn poll(entries: &mut [c::pollfd], timeout: Option<Duration>) -> Result<usize> {
    let timeout = timeout.map(timespec);
    let timeout = timeout.as_ref().map_or(ptr::null(), ptr::from_ref);
    // SAFETY: the length is the slice's, and the other pointers are null or come from references.
    check(unsafe { c::ppoll(entries.as_mut_ptr(), entries.len() as u64, timeout, ptr::null()) }).map(|n| n as usize)
}

/// An `fd_set`.
#[derive(Clone, Copy, Default)]
#[repr(transparent)]
pub struct FdSet([u64; c::FD_SETSIZE / 64]);

impl FdSet {
    /// Returns false if the descriptor is beyond what a set can hold.
    pub fn insert(&mut self, fd: Fd) -> bool {
        self.0.get_mut(fd as usize / 64).map(|word| *word |= 1 << (fd % 64)).is_some()
    }

    /// One more than the highest descriptor. The kernel copies and scans the sets only that far.
    fn limit(&self) -> i32 {
        self.0
            .iter()
            .rposition(|&word| word != 0)
            .map_or(0, |at| (at as i32 + 1) * 64 - self.0[at].leading_zeros() as i32)
    }

    pub fn contains(&self, fd: Fd) -> bool {
        self.0.get(fd as usize / 64).is_some_and(|word| word >> (fd % 64) & 1 == 1)
    }
}

/// Returns the parts of the sets that are ready to read, ready to write, and in an exceptional state.
pub fn select(mut sets: [FdSet; 3], timeout: Option<Duration>) -> Result<[FdSet; 3]> {
    let timeout = timeout.map(timespec);
    let timeout = timeout.as_ref().map_or(ptr::null(), ptr::from_ref);
    let limit = sets.iter().map(FdSet::limit).max().unwrap_or(0);
    let [read, write, except] = sets.each_mut().map(|set| ptr::from_mut(set).cast());
    // SAFETY: each set has `FD_SETSIZE` bits, and the other pointers are null or come from references.
    check(unsafe { c::pselect(limit, read, write, except, timeout, ptr::null()) }).map(|_| sets)
}

pub fn epoll_control(epoll: Fd, operation: i32, fd: Fd, events: u32) -> Result<()> {
    let mut event = c::epoll_event { events, u64: fd as u64 };
    // SAFETY: the pointer comes from a reference.
    check(unsafe { c::epoll_ctl(epoll, operation, fd, &mut event) }).map(drop)
}

/// Returns up to `limit` descriptors, each with its events.
pub fn epoll_wait(epoll: Fd, limit: i32, timeout: Option<Duration>) -> Result<Vec<(Fd, u32)>> {
    let milliseconds = timeout.map_or(-1, |time| time.as_nanos().div_ceil(1_000_000).try_into().unwrap_or(i32::MAX));
    let mut events = Vec::<c::epoll_event>::new();
    events.try_reserve(limit.max(0) as usize).map_err(|_| Errno::NOMEM)?;
    // SAFETY: there is room for `limit` events, and the call reports how many it wrote.
    unsafe {
        let count = check(c::epoll_wait(epoll, events.as_mut_ptr(), limit, milliseconds))?;
        events.set_len(count as usize);
    }
    Ok(events.iter().map(|event| (event.u64 as Fd, event.events)).collect())
}
