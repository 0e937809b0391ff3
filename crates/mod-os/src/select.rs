//! `select`.

use std::cell::{Cell, RefCell};
use std::time::Duration;

use taipan_core::prelude::*;
use taipan_os::poll::{self, FdSet};
use taipan_os::{Fd, c, constants, fd};

use crate::call::{OrRaise, blocking};
use crate::convert::{Bits, FileLike, add_constants, items, list, unsigned};
use crate::timeout::{self, Deadline, MILLISECOND, SECOND};

native_module!(SELECT, "select", "Waits until any of several files is ready.");

#[module_init(SELECT)]
fn initialize(_: &Thread, module: &Module) -> PyResult<()> {
    add_constants(module, constants::SELECT);
    module.add("error", exception::OSError::static_type());
    module.add_class::<Epoll>();
    Ok(())
}

/// A count of `unit` in nanoseconds. `expected` is what it should have been if it is no number.
fn timeout_nanoseconds(t: &Thread, count: &Value, unit: i64, expected: &str) -> PyResult<i64> {
    t.catch::<exception::TypeError, _>(timeout::nanoseconds(t, count, unit))?
        .ok_or_else(|| error!(t, TypeError, "timeout must be {expected} or None"))
}

/// For `poll` and `epoll`, where a negative timeout is none.
fn poll_deadline(t: &Thread, count: Option<&Value>, unit: i64) -> PyResult<Deadline> {
    let nanoseconds = count.map_or(Ok(-1), |count| timeout_nanoseconds(t, count, unit, "an integer"))?;
    if i32::try_from(nanoseconds / MILLISECOND).is_err() {
        raise!(t, OverflowError, "timeout is too large");
    }
    Ok(Deadline::after(nanoseconds.try_into().ok().map(Duration::from_nanos)))
}

fn watch(t: &Thread, files: &Value, set: &mut FdSet) -> PyResult<Vec<(Value, Fd)>> {
    let files = files
        .clone()
        .into_ref()
        .or_else(|other| items(t, &other, "arguments 1-3 must be sequences").map(List::from_vec))?;
    // `fileno` may change the list.
    let watched = files.items().enumerate().map(|(index, file)| match FileLike::new(t, &file)? {
        _ if index >= c::FD_SETSIZE => raise!(t, ValueError, "too many file descriptors in select()"),
        FileLike(fd) if set.insert(fd) => Ok((file, fd)),
        _ => raise!(t, ValueError, "filedescriptor out of range in select()"),
    });
    watched.collect()
}

/// Waits until some files can be read, can be written or are in an exceptional state, and returns those that are.
#[function(SELECT, "select(rlist, wlist, xlist, timeout=None, /)")]
fn select(t: &Thread, read: &Value, write: &Value, except: &Value, seconds: Option<&Value>) -> PyResult<Ref<Tuple>> {
    let limit = match seconds.map(|seconds| timeout_nanoseconds(t, seconds, SECOND, "a float")).transpose()? {
        Some(..0) => raise!(t, ValueError, "timeout must be non-negative"),
        nanoseconds => nanoseconds.map(|nanoseconds| Duration::from_nanos(nanoseconds as u64)),
    };
    let mut sets = [FdSet::default(); 3];
    let watched = [watch(t, read, &mut sets[0])?, watch(t, write, &mut sets[1])?, watch(t, except, &mut sets[2])?];
    let deadline = Deadline::after(limit);
    let ready = blocking(t, || poll::select(sets, deadline.remaining()))?;
    Ok(Tuple::from_fn(3, |kind| {
        list(watched[kind].iter().filter(|(_, fd)| ready[kind].contains(*fd)).map(|(file, _)| file)).into()
    }))
}

const USUAL_EVENTS: i16 = c::POLLIN | c::POLLPRI | c::POLLOUT;

#[class("select.poll", acyclic)]
struct Poll {
    header: Header,
    /// From a descriptor to its events, in the order of registration.
    watched: Ref<Dict>,
    /// The same as the kernel wants it, or empty after a change.
    #[untraced]
    entries: RefCell<Vec<c::pollfd>>,
    running: Cell<bool>,
}

/// Makes an object with which files are registered, and then waited for.
#[function(SELECT, "poll()")]
fn new_poll() -> Ref<Poll> {
    Poll { header: Header::new(), watched: Dict::new(), entries: RefCell::default(), running: Cell::new(false) }
        .allocate()
}

/// Watches a file for some events.
#[method(Poll, "register(self, fd, eventmask=select.POLLIN | select.POLLPRI | select.POLLOUT, /)")]
fn poll_register(t: &Thread, this: &Poll, FileLike(fd): FileLike, events: Option<&Value>) -> PyResult<()> {
    let events = events.map_or(Ok(USUAL_EVENTS as u16), |events| unsigned(t, events, "unsigned short"))?;
    this.entries.borrow_mut().clear();
    this.watched.set(t, fd.into(), events.into())
}

/// Changes the events of a registered file.
#[method(Poll, "modify(self, fd, eventmask, /)")]
fn poll_modify(t: &Thread, this: &Poll, file: FileLike, events: &Value) -> PyResult<()> {
    if !this.watched.contains(t, &file.0.into())? {
        return Err(exception::os_error(t, c::ENOENT, &[]));
    }
    poll_register(t, this, file, Some(events))
}

/// Stops watching a file.
#[method(Poll, "unregister(self, fd, /)")]
fn poll_unregister(t: &Thread, this: &Poll, FileLike(fd): FileLike) -> PyResult<()> {
    this.entries.borrow_mut().clear();
    this.watched.remove(t, &fd.into())?.map(drop).ok_or_else(|| exception::key_error(t, &fd.into()))
}

/// Waits, for at most so many milliseconds, and returns each descriptor that has events, with those events.
#[method(Poll, "poll(self, timeout=None, /)")]
fn poll_wait(t: &Thread, this: &Poll, milliseconds: Option<&Value>) -> PyResult<Ref<List>> {
    let deadline = poll_deadline(t, milliseconds, MILLISECOND)?;
    if this.running.replace(true) {
        raise!(t, RuntimeError, "concurrent poll() invocation");
    }
    if this.entries.borrow().is_empty() {
        let entry = |(fd, events): (Value, Value)| {
            Some(c::pollfd { fd: fd.as_small()? as Fd, events: events.as_small()? as i16, revents: 0 })
        };
        this.entries.replace(this.watched.entries().filter_map(entry).collect());
    }
    let mut entries = this.entries.borrow().clone();
    let outcome = blocking(t, || poll::poll(&mut entries, deadline.remaining()));
    this.running.set(false);
    outcome
        .map(|_| list(entries.iter().filter(|entry| entry.revents != 0).map(|entry| (entry.fd, entry.revents as u16))))
}

/// A set of watched files that the kernel keeps, so that waiting costs no more when there are many.
#[class("select.epoll")]
struct Epoll {
    header: Header,
    fd: Cell<Option<Fd>>,
}

impl Drop for Epoll {
    fn drop(&mut self) {
        epoll_close(self);
    }
}

#[slot(Epoll, new, "epoll(sizehint=-1, flags=0)")]
fn new_epoll(t: &Thread, class: &Type, size_hint: i32, flags: i32) -> PyResult<Ref<Epoll>> {
    if size_hint <= 0 && size_hint != -1 {
        raise!(t, ValueError, "negative sizehint");
    }
    if flags != 0 && flags != c::EPOLL_CLOEXEC {
        raise!(t, OSError, "invalid flags");
    }
    poll::epoll_create1(c::EPOLL_CLOEXEC).or_raise(t).map(|fd| epoll_from_fd(class, fd))
}

/// Takes over an open epoll descriptor.
#[class_method(Epoll, "fromfd(cls, fd, /)")]
fn epoll_from_fd(_: &Type, fd: Fd) -> Ref<Epoll> {
    Epoll { header: Header::new(), fd: Cell::new(Some(fd)) }.allocate()
}

/// The epoll descriptor.
#[method(Epoll, "fileno(self, /)")]
fn epoll_fileno(t: &Thread, this: &Epoll) -> PyResult<Fd> {
    this.fd.get().ok_or_else(|| error!(t, ValueError, "I/O operation on closed epoll object"))
}

/// Closes the epoll descriptor.
#[method(Epoll, "close(self, /)")]
fn epoll_close(this: &Epoll) {
    _ = this.fd.take().map(fd::close);
}

#[getter(Epoll, "closed")]
fn epoll_closed(this: &Epoll) -> bool {
    this.fd.get().is_none()
}

#[method(Epoll, "__enter__(self, /)")]
fn epoll_enter(t: &Thread, this: &Epoll) -> PyResult {
    epoll_fileno(t, this).map(|_| this.to_value())
}

#[method(Epoll, "__exit__(self, /, *exc_info)")]
fn epoll_exit(this: &Epoll, _: &[Value]) {
    epoll_close(this);
}

fn control(t: &Thread, this: &Epoll, operation: i32, FileLike(fd): FileLike, Bits(events): Bits) -> PyResult<()> {
    poll::epoll_control(epoll_fileno(t, this)?, operation, fd, events as u32).or_raise(t)
}

/// Watches a file for some events.
#[method(Epoll, "register(self, /, fd, eventmask=select.EPOLLIN | select.EPOLLPRI | select.EPOLLOUT)")]
fn epoll_register(t: &Thread, this: &Epoll, file: FileLike, events: Option<Bits>) -> PyResult<()> {
    control(t, this, c::EPOLL_CTL_ADD, file, events.unwrap_or(Bits(USUAL_EVENTS as u64)))
}

/// Changes the events of a registered file.
#[method(Epoll, "modify(self, /, fd, eventmask)")]
fn epoll_modify(t: &Thread, this: &Epoll, file: FileLike, events: Bits) -> PyResult<()> {
    control(t, this, c::EPOLL_CTL_MOD, file, events)
}

/// Stops watching a file.
#[method(Epoll, "unregister(self, /, fd)")]
fn epoll_unregister(t: &Thread, this: &Epoll, file: FileLike) -> PyResult<()> {
    control(t, this, c::EPOLL_CTL_DEL, file, Bits(0))
}

/// Waits, for at most so many seconds, and returns each descriptor that has events, with those events.
#[method(Epoll, "poll(self, /, timeout=None, maxevents=-1)")]
fn epoll_wait(t: &Thread, this: &Epoll, seconds: Option<&Value>, most: i32) -> PyResult<Ref<List>> {
    let (epoll, deadline) = (epoll_fileno(t, this)?, poll_deadline(t, seconds, SECOND)?);
    let most = match most {
        -1 => c::FD_SETSIZE as i32 - 1,
        1.. => most,
        _ => raise!(t, ValueError, "maxevents must be greater than 0, got {most}"),
    };
    blocking(t, || poll::epoll_wait(epoll, most, deadline.remaining())).map(list)
}
