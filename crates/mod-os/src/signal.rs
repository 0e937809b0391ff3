//! `_signal`. Python's handlers run on the main thread, at its next poll after the signal.

use taipan_core::audit;
use taipan_core::prelude::*;
use taipan_core::structseq::StructSeq;
use taipan_core::thread::poll;
use taipan_os::signal::{self, COUNT, Disposition, Info, SignalSet};
use taipan_os::{Errno, Fd, c, constants, fd};

use crate::call::{OrRaise, blocking, retry};
use crate::convert::{self, Bits, add_constants, argument_type, id_value, locale_text, raise_errno, timeval_seconds};
use crate::timeout::{self, Deadline, SECOND};

native_module!(SIGNAL, "_signal", "Lets Python functions handle signals.");

#[class("signal.ItimerError", base = exception::OSError, subclassable)]
struct ItimerError;

static SIGINFO: StructSeq = StructSeq::new(
    "signal.struct_siginfo",
    "What is known of a signal that was waited for.",
    &["si_signo", "si_code", "si_errno", "si_pid", "si_uid", "si_status", "si_band"],
    7,
);

/// What the program last gave to `signal`, by number.
static HANDLERS: Global<[Field<Option<Value>>; COUNT as usize]> =
    Global::new([const { Field::empty() }; COUNT as usize]);

/// The first import gives the process Python's dispositions.
#[module_init(SIGNAL)]
fn initialize(t: &Thread, module: &Module) -> PyResult<()> {
    static STARTED: Global<std::cell::Cell<bool>> = Global::new(std::cell::Cell::new(false));
    add_constants(module, constants::SIGNAL);
    module.add_class::<ItimerError>();
    module.add("struct_siginfo", SIGINFO.class());
    if STARTED.replace(true) {
        return Ok(());
    }
    signal::on_arrival(|| poll::request(poll::SIGNAL));
    // A failed write should be an exception, not the end of the process.
    signal::set_disposition(c::SIGPIPE, Disposition::Ignored).or_raise(t)?;
    signal::set_disposition(c::SIGXFSZ, Disposition::Ignored).or_raise(t)?;
    if signal::disposition(c::SIGINT) == Ok(Disposition::Default) {
        HANDLERS[c::SIGINT as usize].set(module.dict().get_str(intern!("default_int_handler")));
        signal::set_disposition(c::SIGINT, Disposition::Handled).or_raise(t)?;
    }
    Ok(())
}

#[hook(taipan_core::hooks::HANDLE_SIGNALS)]
fn run_handlers(t: &Thread) -> PyResult<()> {
    if let Some(Errno(number)) = signal::take_wakeup_error() {
        exception::os_error(t, number, &[]);
        exception::write_unraisable(t, Some("Exception ignored while trying to write to the signal wakeup fd"), None);
    }
    while let Some(number) = signal::take_pending() {
        let Some(handler) = python_handler(number) else {
            error!(t, OSError, "Signal {number} ignored due to race condition");
            exception::write_unraisable(t, Some("Exception ignored while calling signal handler"), None);
            continue;
        };
        let frame = t.frame().map(|frame| frame.to_object());
        call!(t, &handler, number, frame).inspect_err(|_| poll::request(poll::SIGNAL))?;
    }
    Ok(())
}

fn python_handler(number: i32) -> Option<Value> {
    HANDLERS[number as usize].get().filter(ops::is_callable)
}

/// Has Python's handler for the signal run as if it had arrived. Without one, nothing happens.
pub fn simulate(Number(number): Number) {
    if python_handler(number).is_some() {
        signal::note_arrival(number);
    }
}

/// At shutdown, a handler would find its modules emptied. So signals get their default effects back.
pub fn remove_signal_handlers() {
    for number in (1..COUNT).filter(|&number| python_handler(number).is_some()) {
        _ = signal::set_disposition(number, Disposition::Default);
        HANDLERS[number as usize].set(None);
    }
}

/// The child of a fork does not answer for what was sent to its parent.
pub fn forget_pending() {
    while signal::take_pending().is_some() {}
}

argument_type! {
    Number(i32) = |t, value| match number::to_i32(t, value)? {
        number @ 1..COUNT => Ok(number),
        _ => raise!(t, ValueError, "signal number out of range"),
    }
}

argument_type!(Signals(SignalSet) = |t, value| to_set(t, value));

fn to_set(t: &Thread, numbers: &Value) -> PyResult<SignalSet> {
    let mut set = SignalSet::empty();
    for item in ops::collect(t, numbers)? {
        let number = number::as_i64(&number::index(t, &item)?).unwrap_or(-1);
        if !(1..COUNT.into()).contains(&number) {
            raise!(t, ValueError, "signal number {number} out of range [1; {}]", COUNT - 1);
        }
        if set.add(number as i32).is_err() {
            let message = format!("invalid signal number {number}, please use valid_signals()");
            exception::warn(t, exception::RuntimeWarning::static_type(), &message, 1)?;
        }
    }
    Ok(set)
}

fn require_main_thread(t: &Thread, function: &str) -> PyResult<()> {
    if !t.is_main() {
        raise!(t, ValueError, "{function} only works in main thread of the main interpreter");
    }
    Ok(())
}

/// Raises KeyboardInterrupt. This is what handles SIGINT at start-up.
#[function(SIGNAL, "default_int_handler(signalnum, frame, /)")]
fn default_int_handler(t: &Thread, _: i32, _: &Value) -> PyResult<()> {
    Err(exception::raise_with(t, exception::KeyboardInterrupt::static_type(), &[]))
}

/// Sets what a signal does, and returns what it did. A handler is called with the number and the current frame.
#[function(SIGNAL, "signal(signalnum, handler, /)")]
fn set_handler(t: &Thread, number: &Value, handler: Value) -> PyResult {
    require_main_thread(t, "signal")?;
    let Number(number) = Number::new(t, number)?;
    let disposition = match handler.as_small() {
        Some(0) => Disposition::Default,
        Some(1) => Disposition::Ignored,
        _ if ops::is_callable(&handler) => Disposition::Handled,
        _ => raise!(t, TypeError, "signal handler must be signal.SIG_IGN, signal.SIG_DFL, or a callable object"),
    };
    t.check_signals()?;
    let previous = getsignal(Number(number));
    signal::set_disposition(number, disposition).or_raise(t)?;
    HANDLERS[number as usize].set(Some(handler));
    Ok(previous)
}

/// A signal's handler, SIG_DFL or SIG_IGN; None if the handler was not set from Python.
#[function(SIGNAL, "getsignal(signalnum, /)")]
fn getsignal(Number(number): Number) -> Value {
    HANDLERS[number as usize].get().unwrap_or_else(|| match signal::disposition(number) {
        Ok(Disposition::Default) => c::SIG_DFL.into(),
        Ok(Disposition::Ignored) => c::SIG_IGN.into(),
        _ => Value::none(),
    })
}

/// Sends a signal to this thread.
#[function(SIGNAL, "raise_signal(signalnum, /)")]
fn raise_signal(t: &Thread, number: i32) -> PyResult<()> {
    signal::raise(number).or_raise(t)?;
    t.check_signals()
}

/// Sends a signal to a thread of this process.
#[function(SIGNAL, "pthread_kill(thread_id, signalnum, /)")]
fn pthread_kill(t: &Thread, thread: &Value, number: i32) -> PyResult<()> {
    audit!(t, "signal.pthread_kill", thread, number)?;
    if !number::is_int(thread) {
        raise!(t, TypeError, "pthread_kill() argument 1 must be int, not {}", thread.type_name());
    }
    signal::send_to_thread(crate::thread::native_id_of(t, Bits::new(t, thread)?.0)?, number).or_raise(t)?;
    t.check_signals()
}

/// Sends a signal to the process that a descriptor refers to.
#[function(SIGNAL, "pidfd_send_signal(pidfd, signalnum, siginfo=None, flags=0, /)")]
fn pidfd_send_signal(t: &Thread, pidfd: Fd, number: i32, info: Option<&Value>, flags: i32) -> PyResult<()> {
    if info.is_some() {
        raise!(t, TypeError, "siginfo must be None");
    }
    signal::send_to_pidfd(pidfd, number, flags).or_raise(t)?;
    t.check_signals()
}

/// The system's description of a signal, or None if it has none.
#[function(SIGNAL, "strsignal(signalnum, /)")]
fn strsignal(Number(number): Number) -> Option<Ref<Str>> {
    signal::description(number).filter(|text| !text.starts_with(b"Unknown signal")).map(locale_text)
}

/// Chooses whether a signal interrupts system calls or has them restarted.
#[function(SIGNAL, "siginterrupt(signalnum, flag, /)")]
fn siginterrupt(t: &Thread, Number(number): Number, interrupts: i32) -> PyResult<()> {
    signal::set_interrupts(number, interrupts != 0).or_raise(t)
}

/// Has the number of each signal written to a descriptor, or to none for -1. Returns the previous one.
#[function(SIGNAL, "set_wakeup_fd(fd, /, *, warn_on_full_buffer=True)")]
fn set_wakeup_fd(t: &Thread, wakeup: Fd, warn: bool) -> PyResult<Fd> {
    require_main_thread(t, "set_wakeup_fd")?;
    if wakeup != -1 && fd::is_blocking(wakeup).or_raise(t)? {
        raise!(t, ValueError, "the fd {wakeup} must be in non-blocking mode");
    }
    Ok(signal::set_wakeup_fd(wakeup, warn))
}

/// Schedules SIGALRM, and returns the seconds that were left of the previous alarm.
#[function(SIGNAL, "alarm(seconds, /)")]
fn alarm(seconds: i32) -> u32 {
    signal::alarm(seconds as u32)
}

fn timer_setting(t: &Thread, timer: taipan_os::Result<c::itimerval>) -> PyResult<(f64, f64)> {
    let timer = timer.map_err(|error| raise_errno(t, ItimerError::static_type(), error))?;
    Ok((timeval_seconds(timer.it_value), timeval_seconds(timer.it_interval)))
}

/// Sets an interval timer, and returns its previous delay and interval.
#[function(SIGNAL, "setitimer(which, seconds, interval=0.0, /)")]
fn setitimer(t: &Thread, which: i32, delay: &Value, interval: &Value) -> PyResult<(f64, f64)> {
    let timeval = |seconds| {
        let rounded_up = timeout::timespec(timeout::nanoseconds(t, seconds, SECOND)?.saturating_add(999));
        Ok(c::timeval { tv_sec: rounded_up.tv_sec, tv_usec: rounded_up.tv_nsec / 1000 })
    };
    timer_setting(
        t,
        signal::setitimer(which, &c::itimerval { it_value: timeval(delay)?, it_interval: timeval(interval)? }),
    )
}

/// The delay that is left of an interval timer, and its interval.
#[function(SIGNAL, "getitimer(which, /)")]
fn getitimer(t: &Thread, which: i32) -> PyResult<(f64, f64)> {
    timer_setting(t, signal::getitimer(which))
}

/// Sleeps until a signal is handled.
#[function(SIGNAL, "pause()")]
fn pause(t: &Thread) -> PyResult<()> {
    t.without_gil(signal::pause);
    t.check_signals()
}

/// Changes which signals this thread blocks, and returns those that it blocked before.
#[function(SIGNAL, "pthread_sigmask(how, mask, /)")]
fn pthread_sigmask(t: &Thread, how: i32, Signals(mask): Signals) -> PyResult<Ref<taipan_core::Set>> {
    let previous = mask.apply(how).or_raise(t)?;
    t.check_signals()?;
    convert::set(t, previous.members())
}

/// The signals that arrived while they were blocked.
#[function(SIGNAL, "sigpending()")]
fn sigpending(t: &Thread) -> PyResult<Ref<taipan_core::Set>> {
    convert::set(t, SignalSet::waiting().or_raise(t)?.members())
}

/// The signals that a program may use.
#[function(SIGNAL, "valid_signals()")]
fn valid_signals(t: &Thread) -> PyResult<Ref<taipan_core::Set>> {
    convert::set(t, SignalSet::full().members())
}

fn to_struct(Info { signal, code, errno, pid, user, status, band }: Info) -> Value {
    SIGINFO.make(vec![signal.into(), code.into(), errno.into(), pid.into(), id_value(user), status.into(), band.into()])
}

/// Waits for one of some signals, and returns its number.
#[function(SIGNAL, "sigwait(sigset, /)")]
fn sigwait(t: &Thread, Signals(set): Signals) -> PyResult<i32> {
    blocking(t, || set.wait(None)).map(|info| info.signal)
}

/// Waits for one of some signals, and returns what is known of it.
#[function(SIGNAL, "sigwaitinfo(sigset, /)")]
fn sigwaitinfo(t: &Thread, Signals(set): Signals) -> PyResult {
    blocking(t, || set.wait(None)).map(to_struct)
}

/// As `sigwaitinfo`, but returns None once the timeout has passed.
#[function(SIGNAL, "sigtimedwait(sigset, timeout, /)")]
fn sigtimedwait(t: &Thread, Signals(set): Signals, seconds: &Value) -> PyResult {
    let deadline = Deadline::after(Some(timeout::non_negative(t, seconds, "timeout must be non-negative")?));
    match retry(t, || set.wait(deadline.remaining()))? {
        Err(Errno::AGAIN) => Ok(Value::none()),
        outcome => outcome.or_raise(t).map(to_struct),
    }
}
