//! `FileIO`: a file descriptor as a stream.

use std::cell::Cell;

use taipan_core::audit;
use taipan_core::buffer::WritableBuffer;
use taipan_core::prelude::*;
use taipan_mod_os::call::{OrRaise, blocking, reserve, retry, warn_unclosed};
use taipan_mod_os::convert::warn_if_bool;
use taipan_mod_os::path::OsText;
use taipan_os::{self as os, Errno, Fd, c, fd, fs, terminal};

use crate::abstract_classes::RawIOBase;
use crate::base::{self, Attribute, IOBase, describe, finally, refuse_pickling};
use crate::{DEFAULT_BUFFER_SIZE, Size, concatenate, read_bytes, unsupported};

/// A file without a buffer, opened by name or from a descriptor.
#[class("_io.FileIO", base = RawIOBase, subclassable, weakref)]
#[derive(Default)]
pub struct FileIO {
    pub base: IOBase,
    name: Attribute,
    /// `None` once closed.
    fd: Cell<Option<Fd>>,
    owns_fd: Cell<bool>,
    /// As `open(2)` takes them.
    flags: Cell<i32>,
    seekable: Cell<Option<bool>>,
    at_open: Cell<Status>,
}

/// Only for guesses: the file may have changed since.
#[derive(Clone, Copy, Default)]
struct Status {
    kind: u32,
    size: i64,
    block_size: usize,
}

fn parse_mode(t: &Thread, mode: &str) -> PyResult<i32> {
    if mode.contains(|letter| !"xrwab+".contains(letter)) {
        raise!(t, ValueError, "invalid mode: {mode}");
    }
    let mut purposes = mode.chars().filter(|letter| "xrwa".contains(*letter));
    let flags = match (purposes.next(), purposes.next(), mode.matches('+').count()) {
        (None, ..) | (_, Some(_), _) | (.., 2..) => {
            raise!(t, ValueError, "Must have exactly one of create/read/write/append mode and at most one plus")
        }
        (Some('r'), ..) => c::O_RDONLY,
        (Some('w'), ..) => c::O_WRONLY | c::O_CREAT | c::O_TRUNC,
        (Some('a'), ..) => c::O_WRONLY | c::O_CREAT | c::O_APPEND,
        _ => c::O_WRONLY | c::O_CREAT | c::O_EXCL,
    };
    Ok(c::O_CLOEXEC | if mode.contains('+') { flags & !c::O_ACCMODE | c::O_RDWR } else { flags })
}

fn given_descriptor(t: &Thread, file: &Value) -> PyResult<Option<Fd>> {
    warn_if_bool(t, file)?;
    let fd = number::has_index(file).then(|| number::to_i32(t, file).inspect_err(|_| t.clear_exception()).ok());
    match fd.flatten() {
        Some(..0) => raise!(t, ValueError, "negative file descriptor"),
        fd => Ok(fd),
    }
}

fn open_with(t: &Thread, opener: &Value, file: &Value, flags: i32) -> PyResult<Fd> {
    let answer = call!(t, opener, file, flags)?;
    if !number::is_int(&answer) {
        raise!(t, TypeError, "expected integer from opener");
    }
    match number::to_i32(t, &answer)? {
        fd @ ..0 => raise!(t, ValueError, "opener returned {fd}"),
        fd => fd::set_inheritable(fd, false).or_raise(t).map(|()| fd),
    }
}

/// `None` if the call would block.
fn unless_blocked<T>(t: &Thread, call: impl FnMut() -> os::Result<T>) -> PyResult<Option<T>> {
    match retry(t, call)? {
        Err(Errno::AGAIN) => Ok(None),
        outcome => outcome.or_raise(t).map(Some),
    }
}

impl FileIO {
    #[inline]
    pub fn pristine(stream: &Value) -> Option<&Self> {
        stream.downcast_exact::<Self>().filter(|file| file.base.is_pristine())
    }

    #[inline]
    pub fn is_closed(&self) -> bool {
        self.fd.get().is_none()
    }

    pub fn is_regular(&self) -> bool {
        self.at_open.get().kind == c::S_IFREG
    }

    pub fn writes_in_place(&self) -> bool {
        let appends = |fd| fd::fcntl(fd, c::F_GETFL, 0).map_or(true, |flags| flags & c::O_APPEND != 0);
        self.is_regular() && self.can_read() && self.can_write() && self.fd.get().is_some_and(|fd| !appends(fd))
    }

    fn can_read(&self) -> bool {
        self.flags.get() & c::O_ACCMODE != c::O_WRONLY
    }

    fn can_write(&self) -> bool {
        self.flags.get() & c::O_ACCMODE != c::O_RDONLY
    }

    fn fd_to_read(&self, t: &Thread) -> PyResult<Fd> {
        let fd = fileno(t, self)?;
        if self.can_read() { Ok(fd) } else { unsupported(t, "File not open for reading") }
    }

    fn fd_to_write(&self, t: &Thread) -> PyResult<Fd> {
        let fd = fileno(t, self)?;
        if self.can_write() { Ok(fd) } else { unsupported(t, "File not open for writing") }
    }

    pub fn read_into(&self, t: &Thread, room: &mut [u8]) -> PyResult<Option<usize>> {
        let fd = self.fd_to_read(t)?;
        unless_blocked(t, || fd::read(fd, room))
    }

    pub fn read_more(&self, t: &Thread, data: &mut Vec<u8>, limit: usize) -> PyResult<Option<usize>> {
        let fd = self.fd_to_read(t)?;
        reserve(t, data, limit)?;
        unless_blocked(t, || fd::read_more(fd, data, limit))
    }

    pub fn write(&self, t: &Thread, data: &[u8]) -> PyResult<Option<usize>> {
        let fd = self.fd_to_write(t)?;
        unless_blocked(t, || fd::write(fd, data))
    }

    pub fn write_at(&self, t: &Thread, data: &[u8], offset: i64) -> PyResult<usize> {
        let fd = self.fd_to_write(t)?;
        blocking(t, || fd::pwrite(fd, data, offset))
    }

    fn try_seek(&self, t: &Thread, offset: i64, whence: i32) -> PyResult<os::Result<i64>> {
        let fd = fileno(t, self)?;
        let outcome = retry(t, || fd::lseek(fd, offset, whence))?;
        self.seekable.update(|known| known.or(Some(outcome.is_ok())));
        Ok(outcome)
    }

    /// Learns what it can of a descriptor that it has just been given.
    fn examine(&self, t: &Thread, fd: Fd, name: &Value) -> PyResult<()> {
        let status = match retry(t, || fs::fstat(fd))? {
            Ok(found) => {
                Status { kind: found.st_mode & c::S_IFMT, size: found.st_size, block_size: found.st_blksize as usize }
            }
            Err(Errno::BADF) => return Err(Errno::BADF).or_raise(t),
            // Some file systems cannot report on a file that works.
            Err(_) => Status::default(),
        };
        if status.kind == c::S_IFDIR {
            return Err(Errno(c::EISDIR)).or_raise_for(t, &[name]);
        }
        self.at_open.set(status);
        self.seekable.set(None);
        match self.is_exact() {
            true => self.name.set(name.clone()),
            false => ops::set_attribute(t, &self.as_value(), intern!("name"), name)?,
        }
        match (self.flags.get() & c::O_APPEND != 0).then(|| self.try_seek(t, 0, c::SEEK_END)).transpose()? {
            None | Some(Err(Errno(c::ESPIPE))) => Ok(()),
            Some(outcome) => outcome.or_raise(t).map(drop),
        }
    }

    fn release_descriptor(&self, t: &Thread) -> PyResult<()> {
        self.fd.take().filter(|_| self.owns_fd.get()).map_or(Ok(()), |fd| t.without_gil(|| fd::close(fd)).or_raise(t))
    }

    /// How much is probably left to read. For a small file, asking for the position costs more than it saves.
    fn expected_remainder(&self, fd: Fd) -> usize {
        let size = self.at_open.get().size;
        let position = if size > 1 << 16 { fd::lseek(fd, 0, c::SEEK_CUR).unwrap_or(0) } else { 0 };
        (size - position).try_into().unwrap_or(0)
    }
}

impl Drop for FileIO {
    /// Normally the finaliser has closed it. This is for one whose wrapper failed to.
    fn drop(&mut self) {
        if let Some(fd) = self.fd.get().filter(|_| self.owns_fd.get()) {
            _ = fd::close(fd);
        }
    }
}

#[slot(FileIO, new, "FileIO(*args, **kwargs)")]
fn new(class: &Type, _: Args) -> Ref<FileIO> {
    FileIO::default().allocate_as(class)
}

#[slot(FileIO, init, "FileIO(file, mode='r', closefd=True, opener=None)")]
pub fn init(
    t: &Thread,
    this: &FileIO,
    file: &Value,
    mode: &str,
    owns_fd: bool,
    opener: Option<&Value>,
) -> PyResult<()> {
    this.release_descriptor(t)?;
    let given = given_descriptor(t, file)?;
    let path = given.is_none().then(|| OsText::new(t, file)).transpose()?;
    let flags = parse_mode(t, mode)?;
    audit!(t, "open", file, mode, flags)?;
    let fd = match (&path, opener) {
        (None, _) => given.unwrap_or_default(),
        _ if !owns_fd => raise!(t, ValueError, "Cannot use closefd=False with file name"),
        (_, Some(opener)) => open_with(t, opener, file, flags)?,
        (Some(path), None) => retry(t, || fs::openat(c::AT_FDCWD, &path.0, flags, 0o666))?.or_raise_for(t, &[file])?,
    };
    this.fd.set(Some(fd));
    this.flags.set(flags);
    this.owns_fd.set(owns_fd);
    this.examine(t, fd, file).inspect_err(|_| {
        // A descriptor that was given stays the caller's.
        _ = this.fd.take().filter(|_| path.is_some()).map(fd::close);
    })
}

#[slot(FileIO, repr)]
fn repr(t: &Thread, this: &FileIO) -> PyResult {
    let (stream, class) = (&this.as_value(), this.class().name().to_owned());
    let Some(fd) = this.fd.get() else { return Ok(format!("<{class} [closed]>").into()) };
    if ops::find_attribute(t, stream, intern!("name"))?.is_some() {
        return describe(t, stream, &[intern!("name"), intern!("mode"), intern!("closefd")]);
    }
    Ok(format!("<{class} fd={fd} mode='{}' closefd={}>", mode(this), if closefd(this) { "True" } else { "False" })
        .into())
}

/// Closes the file. Closing it again does nothing.
#[method(FileIO, "close(self, /)")]
fn close(t: &Thread, this: &FileIO) -> PyResult<()> {
    finally(t, base::close(t, &this.base), || {
        if this.base.finalizing.get() {
            dealloc_warn(t, this, &this.as_value());
        }
        this.release_descriptor(t)
    })
}

#[method(FileIO, "_dealloc_warn(self, source, /)")]
fn dealloc_warn(t: &Thread, this: &FileIO, source: &Value) {
    if !this.is_closed() && this.owns_fd.get() {
        warn_unclosed(t, "file ", source);
    }
}

/// Reads at most `size` bytes with one system call, or everything. None means that it would block.
#[method(FileIO, "read(self, size=-1, /)")]
fn read(t: &Thread, this: &FileIO, size: Size) -> PyResult<Option<Ref<Bytes>>> {
    match size.limit() {
        Some(size) => read_bytes(t, size, |room| this.read_into(t, room)),
        None => readall(t, this),
    }
}

/// Reads to the end, or until it would block. None means that nothing came.
#[method(FileIO, "readall(self, /)")]
pub fn readall(t: &Thread, this: &FileIO) -> PyResult<Option<Ref<Bytes>>> {
    // A file that has not changed is read straight into the result, and one more call finds its end.
    let head = match this.expected_remainder(this.fd_to_read(t)?) {
        0 => None,
        expected => read_bytes(t, expected, |room| this.read_into(t, room))?,
    };
    let mut tail = Vec::new();
    let reached_end = loop {
        let step = tail.len().max(8 << 10);
        match this.read_more(t, &mut tail, step)? {
            Some(1..) => t.check_signals()?,
            outcome => break outcome.is_some(),
        }
    };
    match head {
        _ if !tail.is_empty() => concatenate(t, head.as_deref().map_or(&[], Bytes::as_slice), &tail).map(Some),
        None if reached_end => Ok(Some(Bytes::empty().to_ref())),
        head => Ok(head),
    }
}

/// Reads into a buffer with one system call, and returns how many bytes came. None means that it would block.
#[method(FileIO, "readinto(self, buffer, /)")]
fn readinto(t: &Thread, this: &FileIO, WritableBuffer(mut buffer): WritableBuffer) -> PyResult<Option<usize>> {
    this.read_into(t, buffer.as_mut_slice())
}

/// Writes with one system call, and returns how many bytes were taken. None means that it would block.
#[method(FileIO, "write(self, b, /)")]
fn write(t: &Thread, this: &FileIO, data: &Value) -> PyResult<Option<usize>> {
    let count = Buffer::with_bytes(t, data, |data| this.write(t, data))?;
    t.check_signals().map(|()| count)
}

/// Moves to an offset from the start (0), the position (1) or the end (2), and returns the new position.
#[method(FileIO, "seek(self, pos, whence=0, /)")]
pub fn seek(t: &Thread, this: &FileIO, offset: i64, whence: i32) -> PyResult<i64> {
    this.try_seek(t, offset, whence)?.or_raise(t)
}

/// The position in the file.
#[method(FileIO, "tell(self, /)")]
fn tell(t: &Thread, this: &FileIO) -> PyResult<i64> {
    seek(t, this, 0, c::SEEK_CUR)
}

/// Cuts or extends the file to a size, or to the position, which does not move.
#[method(FileIO, "truncate(self, size=None, /)")]
fn truncate(t: &Thread, this: &FileIO, size: Option<i64>) -> PyResult<i64> {
    let fd = this.fd_to_write(t)?;
    let size = size.map_or_else(|| tell(t, this), Ok)?;
    blocking(t, || fd::ftruncate(fd, size))?;
    this.at_open.update(|status| Status { size, ..status });
    Ok(size)
}

/// The file's descriptor.
#[method(FileIO, "fileno(self, /)")]
fn fileno(t: &Thread, this: &FileIO) -> PyResult<Fd> {
    this.fd.get().ok_or_else(|| error!(t, ValueError, "I/O operation on closed file"))
}

/// Whether the file was opened for reading.
#[method(FileIO, "readable(self, /)")]
fn readable(t: &Thread, this: &FileIO) -> PyResult<bool> {
    fileno(t, this).map(|_| this.can_read())
}

/// Whether the file was opened for writing.
#[method(FileIO, "writable(self, /)")]
fn writable(t: &Thread, this: &FileIO) -> PyResult<bool> {
    fileno(t, this).map(|_| this.can_write())
}

/// Whether the file has a position.
#[method(FileIO, "seekable(self, /)")]
fn seekable(t: &Thread, this: &FileIO) -> PyResult<bool> {
    fileno(t, this)?;
    this.seekable.get().map_or_else(|| Ok(this.try_seek(t, 0, c::SEEK_CUR)?.is_ok()), Ok)
}

/// Whether the file is a terminal.
#[method(FileIO, "isatty(self, /)")]
fn isatty(t: &Thread, this: &FileIO) -> PyResult<bool> {
    fileno(t, this).map(terminal::isatty)
}

/// As `isatty`, for a file that has only just been opened: its status can save the system call.
#[method(FileIO, "_isatty_open_only(self, /)")]
pub fn was_terminal(t: &Thread, this: &FileIO) -> PyResult<bool> {
    Ok(matches!(this.at_open.get().kind, 0 | c::S_IFCHR) && isatty(t, this)?)
}

#[method(FileIO, "__getstate__(self, /)")]
fn getstate(t: &Thread, this: &Value) -> PyResult<()> {
    refuse_pickling(t, this)
}

#[getter(FileIO, "closed")]
fn closed(this: &FileIO) -> bool {
    this.is_closed()
}

/// Whether closing the stream closes the descriptor.
#[getter(FileIO, "closefd")]
fn closefd(this: &FileIO) -> bool {
    this.owns_fd.get()
}

#[getter(FileIO, "mode")]
fn mode(this: &FileIO) -> &'static str {
    let choices = [(c::O_EXCL, ["xb", "xb+"]), (c::O_APPEND, ["ab", "ab+"]), (c::O_WRONLY, ["wb", "wb"])];
    let chosen = choices.iter().find(|(flag, _)| this.flags.get() & flag != 0).map_or(["rb", "rb+"], |choice| choice.1);
    chosen[usize::from(this.can_read() && this.can_write())]
}

#[getter(FileIO, "_blksize")]
pub fn block_size(this: &FileIO) -> usize {
    Some(this.at_open.get().block_size).filter(|&size| size > 1).unwrap_or(DEFAULT_BUFFER_SIZE)
}

#[getter(FileIO, "name")]
fn name(t: &Thread, this: &FileIO) -> PyResult {
    this.name.get(t, &this.as_value(), intern!("name"))
}

#[setter(FileIO, "name")]
fn set_name(t: &Thread, this: &FileIO, new: Option<&Value>) -> PyResult<()> {
    this.name.assign(t, &this.as_value(), intern!("name"), new)
}

#[getter(FileIO, "__dict__")]
fn attributes(t: &Thread, this: &FileIO) -> PyResult {
    this.name.reveal(t, &this.as_value(), intern!("name"))
}
