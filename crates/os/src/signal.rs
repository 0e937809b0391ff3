//! Signals.
//!
//! The one handler that this crate installs only notes the signal, wakes the interpreter and writes to the wake-up
//! descriptor. Python's handlers run later, from [`take_pending`].

use std::ptr;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicU64};

use crate::errno::{self, check_returned};
use crate::{Errno, Fd, Plain, Result, c, check, copy_string, fd, filled};

/// One more than the highest signal number.
pub const COUNT: i32 = 65;

/// Bit `n - 1` is set while signal `n` waits for its handler.
static PENDING: AtomicU64 = AtomicU64::new(0);
static NOTIFY: OnceLock<fn()> = OnceLock::new();
static WAKEUP_FD: AtomicI32 = AtomicI32::new(-1);
static REPORT_FULL_BUFFER: AtomicBool = AtomicBool::new(true);
static WAKEUP_ERROR: AtomicI32 = AtomicI32::new(0);

infallible_calls! {
    alarm(seconds: u32) -> u32;
    pause() -> i32;
}

plain_calls! {
    raise(signal: i32);
}

/// `notify` runs inside the handler, so it may do no more than store to atomics.
pub fn on_arrival(notify: fn()) {
    NOTIFY.get_or_init(|| notify);
}

/// Acts as if the signal, which must be below [`COUNT`], had arrived.
pub extern "C" fn note_arrival(signal: i32) {
    errno::preserved(|| {
        // A thread that the write wakes must find the signal noted already.
        PENDING.fetch_or(1 << (signal - 1), SeqCst);
        let notify = || NOTIFY.get().map(|notify| notify());
        notify();
        let wakeup = WAKEUP_FD.load(SeqCst);
        if wakeup != -1
            && let Err(error) = fd::write(wakeup, &[signal as u8])
            && (error != Errno::AGAIN || REPORT_FULL_BUFFER.load(SeqCst))
        {
            WAKEUP_ERROR.store(error.0, SeqCst);
            notify();
        }
    });
}

/// The lowest signal that has arrived since it was last taken.
pub fn take_pending() -> Option<i32> {
    let lowest = PENDING.load(SeqCst).trailing_zeros();
    PENDING.fetch_and(!1u64.checked_shl(lowest)?, SeqCst);
    Some(lowest as i32 + 1)
}

/// Whether this signal has arrived since it was last taken.
pub fn take(signal: i32) -> bool {
    let bit = 1 << (signal - 1);
    PENDING.fetch_and(!bit, SeqCst) & bit != 0
}

/// Returns the previous descriptor. -1 stands for none.
pub fn set_wakeup_fd(fd: Fd, report_full_buffer: bool) -> Fd {
    REPORT_FULL_BUFFER.store(report_full_buffer, SeqCst);
    WAKEUP_FD.swap(fd, SeqCst)
}

pub fn take_wakeup_error() -> Option<Errno> {
    Some(Errno(WAKEUP_ERROR.swap(0, SeqCst))).filter(|error| error.0 != 0)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Disposition {
    Default,
    Ignored,
    /// When set, by [`note_arrival`]. When read, by any function.
    Handled,
}

fn action(signal: i32) -> Result<c::sigaction> {
    // SAFETY: the pointer comes from a reference.
    filled(|current| unsafe { c::sigaction(signal, ptr::null(), current) })
}

pub fn disposition(signal: i32) -> Result<Disposition> {
    Ok(match action(signal)?.sa_sigaction {
        c::SIG_DFL => Disposition::Default,
        c::SIG_IGN => Disposition::Ignored,
        _ => Disposition::Handled,
    })
}

pub fn set_disposition(signal: i32, disposition: Disposition) -> Result<()> {
    let sa_sigaction = match disposition {
        Disposition::Default => c::SIG_DFL,
        Disposition::Ignored => c::SIG_IGN,
        Disposition::Handled => note_arrival as *const () as usize,
    };
    let action = c::sigaction { sa_sigaction, sa_flags: c::SA_ONSTACK, ..Plain::zeroed() };
    // SAFETY: the handler does only what a handler may.
    check(unsafe { c::sigaction(signal, &action, ptr::null_mut()) }).map(drop)
}

/// Whether system calls that the signal interrupts fail, rather than restart.
pub fn set_interrupts(signal: i32, interrupts: bool) -> Result<()> {
    let mut action = action(signal)?;
    action.sa_flags = if interrupts { action.sa_flags & !c::SA_RESTART } else { action.sa_flags | c::SA_RESTART };
    // SAFETY: the handler is the one already installed.
    check(unsafe { c::sigaction(signal, &action, ptr::null_mut()) }).map(drop)
}

pub fn description(signal: i32) -> Option<Vec<u8>> {
    // SAFETY: glibc returns a constant or a string of this thread's.
    unsafe { copy_string(c::strsignal(signal)) }
}

/// Returns the previous setting.
pub fn setitimer(which: i32, new: &c::itimerval) -> Result<c::itimerval> {
    // SAFETY: the pointers come from references.
    filled(|old: &mut c::itimerval| unsafe { c::syscall(c::SYS_setitimer, which, new, old) as i32 })
}

pub fn getitimer(which: i32) -> Result<c::itimerval> {
    // SAFETY: the pointer comes from a reference.
    filled(|current: &mut c::itimerval| unsafe { c::syscall(c::SYS_getitimer, which, current) as i32 })
}

pub fn send_to_pidfd(pidfd: Fd, signal: i32, flags: i32) -> Result<()> {
    // SAFETY: the information may be null.
    check(unsafe { c::syscall(c::SYS_pidfd_send_signal, pidfd, signal, ptr::null::<u8>(), flags) }).map(drop)
}

/// Sends a signal to the thread of this process that has the given kernel id.
pub fn send_to_thread(native_id: i32, signal: i32) -> Result<()> {
    // SAFETY: the arguments are numbers.
    check(unsafe { c::syscall(c::SYS_tgkill, crate::process::getpid(), native_id, signal) }).map(drop)
}

#[derive(Clone, Copy)]
pub struct SignalSet(pub(crate) c::sigset_t);

impl SignalSet {
    pub fn empty() -> Self {
        Self(Plain::zeroed())
    }

    /// Every signal that the C library does not keep for itself.
    pub fn full() -> Self {
        let mut set = Self::empty();
        // SAFETY: the pointer comes from a reference.
        unsafe { c::sigfillset(&mut set.0) };
        set
    }

    /// The blocked signals that have arrived.
    pub fn waiting() -> Result<Self> {
        // SAFETY: the pointer comes from a reference.
        filled(|set| unsafe { c::sigpending(set) }).map(Self)
    }

    pub fn add(&mut self, signal: i32) -> Result<()> {
        // SAFETY: the pointer comes from a reference.
        check(unsafe { c::sigaddset(&mut self.0, signal) }).map(drop)
    }

    pub fn members(self) -> impl Iterator<Item = i32> {
        // SAFETY: the pointer comes from a reference.
        (1..COUNT).filter(move |&signal| unsafe { c::sigismember(&self.0, signal) } == 1)
    }

    /// Changes this thread's mask, and returns the previous one.
    pub fn apply(&self, how: i32) -> Result<Self> {
        let mut previous = Self::empty();
        // SAFETY: the pointers come from references.
        check_returned(unsafe { c::pthread_sigmask(how, &self.0, &mut previous.0) }).map(|()| previous)
    }

    /// Takes one of these signals, waiting for it. Fails with `EAGAIN` when the time is up.
    pub fn wait(&self, timeout: Option<std::time::Duration>) -> Result<Info> {
        let timeout = timeout.map(crate::clock::timespec);
        let timeout = timeout.as_ref().map_or(ptr::null(), ptr::from_ref);
        // SAFETY: the pointers are null or come from references.
        filled(|info| unsafe { c::sigtimedwait(&self.0, info, timeout) }).map(Info::new)
    }
}

/// The fields of a `siginfo_t`.
pub struct Info {
    pub signal: i32,
    pub code: i32,
    pub errno: i32,
    pub pid: i32,
    pub user: u32,
    pub status: i32,
    pub band: i64,
}

impl Info {
    pub(crate) fn new(info: c::siginfo_t) -> Self {
        // SAFETY: the union holds numbers only, and was cleared before it was filled.
        let (pid, user, status, band) = unsafe { (info.si_pid(), info.si_uid(), info.si_status(), info.si_addr()) };
        Self { signal: info.si_signo, code: info.si_code, errno: info.si_errno, pid, user, status, band: band as i64 }
    }
}
