//! `mmap`.
//!
//! Converting an argument can run code that closes or resizes the map, so each method converts them all before it
//! borrows the memory.

use std::borrow::Cow;
use std::cell::{self, Cell, RefCell, RefMut};

use taipan_core::prelude::*;
use taipan_core::{Slice, audit};
use taipan_os::shared::Mapping;
use taipan_os::{Errno, Fd, c, constants, fd, fs, system};

use crate::call::OrRaise;
use crate::convert::{add_constants, bounded};

native_module!(MMAP, "mmap", "Files and anonymous memory, mapped into the process.");

/// Each name's position is its value.
const ACCESS_NAMES: [&str; 4] = ["ACCESS_DEFAULT", "ACCESS_READ", "ACCESS_WRITE", "ACCESS_COPY"];
const DEFAULT: i32 = 0;
const READ: i32 = 1;
const WRITE: i32 = 2;
const COPY: i32 = 3;
const READ_AND_WRITE: i32 = c::PROT_READ | c::PROT_WRITE;

#[module_init(MMAP)]
fn initialize(t: &Thread, module: &Module) -> PyResult<()> {
    add_constants(module, constants::MMAP);
    (0..).zip(ACCESS_NAMES).for_each(|(value, name)| module.add(name, value));
    let page = system::sysconf(c::_SC_PAGESIZE).or_raise(t)?;
    module.add("PAGESIZE", page);
    module.add("ALLOCATIONGRANULARITY", page);
    module.add("error", exception::OSError::static_type());
    module.add_class::<Map>();
    Ok(())
}

/// Part of a file, or for descriptor -1 fresh memory, that works both as a bytearray and as a file.
#[class("mmap.mmap", subclassable, weakref)]
struct Map {
    header: Header,
    #[untraced]
    mapping: RefCell<Option<Mapping>>,
    /// While this is not zero, the mapping stays as it is.
    exports: Cell<usize>,
    position: Cell<usize>,
    /// Our own copy of the file's descriptor.
    fd: Cell<Option<Fd>>,
    tracks_fd: bool,
    offset: i64,
    access: i32,
    flags: i32,
}

impl Drop for Map {
    fn drop(&mut self) {
        _ = self.fd.take().map(fd::close);
    }
}

fn invalid(t: &Thread) -> Raised {
    error!(t, ValueError, "mmap closed or invalid")
}

impl Map {
    fn mapping(&self, t: &Thread) -> PyResult<RefMut<'_, Mapping>> {
        RefMut::filter_map(self.mapping.borrow_mut(), Option::as_mut).map_err(|_| invalid(t))
    }

    fn bytes(&self, t: &Thread) -> PyResult<cell::Ref<'_, [u8]>> {
        length(t, self)?;
        cell::Ref::filter_map(self.mapping.borrow(), |mapping| mapping.as_ref()?.bytes())
            .map_err(|_| error!(t, TypeError, "mmap can't read a memory map that is not readable."))
    }

    fn bytes_mut(&self, t: &Thread) -> PyResult<RefMut<'_, [u8]>> {
        RefMut::filter_map(self.mapping(t)?, Mapping::bytes_mut)
            .map_err(|_| error!(t, TypeError, "mmap can't modify a readonly memory map."))
    }

    /// Data that is about to be written here, copied if it may be a view of this very map.
    fn apart<'a>(&self, data: &'a Buffer) -> Cow<'a, [u8]> {
        if self.exports.get() > 0 { data.to_vec().into() } else { data.as_slice().into() }
    }

    /// Reads as many bytes as `length` chooses of those that are left.
    fn take(&self, t: &Thread, length: impl FnOnce(&[u8]) -> usize) -> PyResult<Ref<Bytes>> {
        let bytes = self.bytes(t)?;
        let rest = bytes.get(self.position.get()..).unwrap_or_default();
        let taken = &rest[..length(rest).min(rest.len())];
        self.position.update(|position| position + taken.len());
        Bytes::new_as(t, Bytes::static_type(), taken)
    }

    fn put(&self, t: &Thread, data: &[u8], complaint: &str) -> PyResult<usize> {
        let (mut bytes, start) = (self.bytes_mut(t)?, self.position.get());
        let Some(room) = bytes.get_mut(start..start + data.len()) else { raise!(t, ValueError, "{complaint}") };
        room.copy_from_slice(data);
        self.position.set(start + data.len());
        Ok(data.len())
    }
}

/// How much of a file to map: `length`, or for 0 all that follows the offset.
fn length_in_file(t: &Thread, fd: Fd, length: usize, offset: i64) -> PyResult<usize> {
    let Some(status) = fs::fstat(fd).ok().filter(|status| status.st_mode & c::S_IFMT == c::S_IFREG) else {
        return Ok(length);
    };
    match (length, status.st_size - offset) {
        (0, _) if status.st_size == 0 => raise!(t, ValueError, "cannot mmap an empty file"),
        (0, ..=0) => raise!(t, ValueError, "mmap offset is greater than file size"),
        (0, rest) => Ok(rest as usize),
        (_, rest) if rest < length as i64 => raise!(t, ValueError, "mmap length is greater than file size"),
        _ => Ok(length),
    }
}

#[slot(
    Map,
    new,
    "mmap(fileno, length, flags=MAP_SHARED, prot=PROT_WRITE|PROT_READ, access=0, offset=0, *, trackfd=True)"
)]
#[allow(clippy::too_many_arguments)]
fn new(
    t: &Thread,
    class: &Type,
    fd: Fd,
    length: isize,
    flags: Option<i32>,
    protection: Option<i32>,
    access: i32,
    offset: i64,
    tracks_fd: bool,
) -> PyResult<Ref<Map>> {
    let Ok(length) = length.try_into() else { raise!(t, OverflowError, "memory mapped length must be positive") };
    if offset < 0 {
        raise!(t, OverflowError, "memory mapped offset must be positive");
    }
    let (flags, protection, access) =
        match (flags.unwrap_or(c::MAP_SHARED), protection.unwrap_or(READ_AND_WRITE), access) {
            (flags, protection, DEFAULT) if protection & c::PROT_WRITE == 0 => (flags, protection, READ),
            (flags, protection, DEFAULT) => {
                (flags, protection, if protection & c::PROT_READ == 0 { WRITE } else { DEFAULT })
            }
            (c::MAP_SHARED, READ_AND_WRITE, READ) => (c::MAP_SHARED, c::PROT_READ, READ),
            (c::MAP_SHARED, READ_AND_WRITE, WRITE) => (c::MAP_SHARED, READ_AND_WRITE, WRITE),
            (c::MAP_SHARED, READ_AND_WRITE, COPY) => (c::MAP_PRIVATE, READ_AND_WRITE, COPY),
            (c::MAP_SHARED, READ_AND_WRITE, _) => raise!(t, ValueError, "mmap invalid access parameter."),
            _ => raise!(t, ValueError, "mmap can't specify both access and flags, prot."),
        };
    audit!(t, "mmap.__new__", fd, length, access, offset)?;
    let flags = if fd == -1 { flags | c::MAP_ANONYMOUS } else { flags };
    let mapping =
        Some(Mapping::new(fd, offset, length_in_file(t, fd, length, offset)?, protection, flags).or_raise(t)?).into();
    let fd = (fd != -1 && tracks_fd).then(|| fd::duplicate(fd)).transpose().or_raise(t)?.into();
    let (exports, position) = (Cell::new(0), Cell::new(0));
    Ok(Map { header: Header::new(), mapping, exports, position, fd, tracks_fd, offset, access, flags }
        .allocate_as(class))
}

#[slot(Map, repr)]
fn repr(this: &Map) -> String {
    let (class, access, position, offset) =
        (this.class().name(), ACCESS_NAMES[this.access as usize], this.position.get(), this.offset);
    match this.mapping.borrow().as_ref().map(Mapping::length) {
        Some(length) => {
            format!("<{class} closed=False, access={access}, length={length}, pos={position}, offset={offset}>")
        }
        None => format!("<{class} closed=True>"),
    }
}

#[slot(Map, length)]
fn length(t: &Thread, this: &Map) -> PyResult<usize> {
    this.mapping.borrow().as_ref().map(Mapping::length).ok_or_else(|| invalid(t))
}

#[slot(Map, get_buffer)]
#[allow(unsafe_code)]
fn export(t: &Thread, this: &Map, request: i32) -> PyResult<Buffer> {
    this.bytes(t)?;
    let mapping = this.mapping(t)?;
    if request & taipan_core::buffer::flags::WRITABLE != 0 && !mapping.is_writable() {
        raise!(t, BufferError, "Object is not writable.");
    }
    let memory = mapping.memory().ok_or_else(|| invalid(t))?;
    // SAFETY: closing and resizing check `exports` first.
    Ok(unsafe { Buffer::of_bytes(this.to_value(), memory, mapping.is_writable(), Some(&this.exports)) })
}

fn index_in(t: &Thread, this: &Map, key: &Value) -> PyResult<usize> {
    let (index, length) = (number::to_index(t, key, exception::IndexError::static_type())?, length(t, this)?);
    let index = if index < 0 { length.wrapping_add_signed(index) } else { index as usize };
    if index < length { Ok(index) } else { raise!(t, IndexError, "mmap index out of range") }
}

#[slot(Map, get_item)]
fn get_item(t: &Thread, this: &Map, key: &Value) -> PyResult {
    length(t, this)?;
    if number::has_index(key) {
        let index = index_in(t, this, key)?;
        return Ok(this.bytes(t)?[index].into());
    }
    let Some(slice) = key.downcast::<Slice>() else { raise!(t, TypeError, "mmap indices must be integers") };
    let (bounds, bytes) = (slice.bounds(t)?, this.bytes(t)?);
    let span = bounds.within(bytes.len());
    let copy = |room: &mut [u8]| match span.contiguous() {
        Some(range) => room.copy_from_slice(&bytes[range]),
        None => room.iter_mut().zip(span.indices()).for_each(|(byte, index)| *byte = bytes[index]),
    };
    Bytes::overwrite(t, span.len, copy).map(Value::from)
}

#[slot(Map, set_item)]
fn set_item(t: &Thread, this: &Map, key: &Value, value: Option<&Value>) -> PyResult<()> {
    this.bytes_mut(t)?;
    match (key.downcast::<Slice>(), value) {
        (Some(slice), Some(data)) => set_slice(t, this, slice, data),
        (Some(_), None) => raise!(t, TypeError, "mmap object doesn't support slice deletion"),
        _ if !number::has_index(key) => raise!(t, TypeError, "mmap indices must be integer"),
        (_, None) => raise!(t, TypeError, "mmap doesn't support item deletion"),
        (_, Some(byte)) if !number::has_index(byte) => raise!(t, TypeError, "mmap item value must be an int"),
        (_, Some(byte)) => {
            let byte = number::to_index(t, byte, exception::TypeError::static_type())?.try_into();
            let index = index_in(t, this, key)?;
            this.bytes_mut(t)?[index] =
                byte.map_err(|_| error!(t, ValueError, "mmap item value must be in range(0, 256)"))?;
            Ok(())
        }
    }
}

fn set_slice(t: &Thread, this: &Map, slice: &Slice, data: &Value) -> PyResult<()> {
    let (bounds, data) = (slice.bounds(t)?, Buffer::readable(t, data)?);
    let (data, mut bytes) = (this.apart(&data), this.bytes_mut(t)?);
    let span = bounds.within(bytes.len());
    match span.contiguous() {
        _ if span.len != data.len() => raise!(t, IndexError, "mmap slice assignment is wrong size"),
        Some(range) => bytes[range].copy_from_slice(&data),
        None => span.indices().zip(data.iter()).for_each(|(index, &byte)| bytes[index] = byte),
    }
    Ok(())
}

/// Unlike indexing, iteration gives each byte as `bytes`.
#[class("mmap.mmap_iterator")]
struct MapIterator {
    header: Header,
    map: Ref<Map>,
    index: Cell<usize>,
}

#[slot(Map, iter)]
fn iter(this: &Map) -> Ref<MapIterator> {
    MapIterator { header: Header::new(), map: this.to_ref(), index: Cell::new(0) }.allocate()
}

#[slot(MapIterator, iter)]
fn itself(this: &Value) -> Value {
    this.clone()
}

#[slot(MapIterator, next)]
fn next(t: &Thread, this: &MapIterator) -> PyResult<Option<Value>> {
    let index = this.index.replace(this.index.get() + 1);
    Ok(this.map.bytes(t)?.get(index).map(|&byte| Bytes::new(&[byte]).into()))
}

/// Unmaps the memory.
#[method(Map, "close(self, /)")]
fn close(t: &Thread, this: &Map) -> PyResult<()> {
    if this.exports.get() > 0 {
        raise!(t, BufferError, "cannot close exported pointers exist");
    }
    _ = this.fd.take().map(fd::close);
    this.mapping.take();
    Ok(())
}

#[getter(Map, "closed")]
fn closed(this: &Map) -> bool {
    this.mapping.borrow().is_none()
}

#[method(Map, "__enter__(self, /)")]
fn enter(t: &Thread, this: &Map) -> PyResult {
    length(t, this).map(|_| this.to_value())
}

#[method(Map, "__exit__(self, /, *exc_info)")]
fn exit(t: &Thread, this: &Map, _: &[Value]) -> PyResult<()> {
    close(t, this)
}

/// Reads at most so many bytes, or all that are left.
#[method(Map, "read(self, n=None, /)")]
fn read(t: &Thread, this: &Map, limit: Option<isize>) -> PyResult<Ref<Bytes>> {
    this.take(t, |_| limit.and_then(|limit| limit.try_into().ok()).unwrap_or(usize::MAX))
}

/// Reads one line with its ending.
#[method(Map, "readline(self, /)")]
fn readline(t: &Thread, this: &Map) -> PyResult<Ref<Bytes>> {
    this.take(t, |rest| memchr::memchr(b'\n', rest).map_or(rest.len(), |at| at + 1))
}

/// Reads one byte, as an integer.
#[method(Map, "read_byte(self, /)")]
fn read_byte(t: &Thread, this: &Map) -> PyResult<u8> {
    this.take(t, |_| 1)?.as_slice().first().copied().ok_or_else(|| error!(t, ValueError, "read byte out of range"))
}

/// Writes bytes at the position, and returns their number. They must all fit.
#[method(Map, "write(self, bytes, /)")]
fn write(t: &Thread, this: &Map, data: Buffer) -> PyResult<usize> {
    this.put(t, &this.apart(&data), "data out of range")
}

/// Writes one byte at the position.
#[method(Map, "write_byte(self, byte, /)")]
fn write_byte(t: &Thread, this: &Map, byte: &Value) -> PyResult<()> {
    this.put(t, &[bounded(t, byte, "unsigned byte integer", 0..=255)? as u8], "write byte out of range").map(drop)
}

fn search(
    t: &Thread,
    this: &Map,
    bounds: [Option<isize>; 2],
    find: impl FnOnce(&[u8]) -> Option<usize>,
) -> PyResult<isize> {
    let bytes = this.bytes(t)?;
    let clamp = |at: isize| if at < 0 { bytes.len().saturating_add_signed(at) } else { bytes.len().min(at as usize) };
    let (start, end) = (bounds[0].map_or(this.position.get(), clamp), bounds[1].map_or(bytes.len(), clamp));
    Ok(bytes.get(start..end).and_then(find).map_or(-1, |at| (start + at) as isize))
}

/// Where some bytes first occur, by default from the position on, or -1.
#[method(Map, "find(self, sub, start=?, end=?, /)")]
fn find(t: &Thread, this: &Map, needle: Buffer, start: Option<isize>, end: Option<isize>) -> PyResult<isize> {
    search(t, this, [start, end], |bytes| memchr::memmem::find(bytes, needle.as_slice()))
}

/// Where some bytes last occur, by default from the position on, or -1.
#[method(Map, "rfind(self, sub, start=?, end=?, /)")]
fn rfind(t: &Thread, this: &Map, needle: Buffer, start: Option<isize>, end: Option<isize>) -> PyResult<isize> {
    search(t, this, [start, end], |bytes| memchr::memmem::rfind(bytes, needle.as_slice()))
}

/// The range of `count` bytes from `start`, if all of it is within `length`.
fn range_within(start: isize, count: isize, length: usize) -> Option<std::ops::Range<usize>> {
    let (start, count) = (usize::try_from(start).ok()?, usize::try_from(count).ok()?);
    (start + count <= length).then_some(start..start + count)
}

/// Copies bytes from one place in the map to another.
#[method(Map, "move(self, dest, src, count, /)")]
fn move_bytes(t: &Thread, this: &Map, to: isize, from: isize, count: isize) -> PyResult<()> {
    let mut bytes = this.bytes_mut(t)?;
    let (Some(source), Some(target)) = (range_within(from, count, bytes.len()), range_within(to, count, bytes.len()))
    else {
        raise!(t, ValueError, "source, destination, or count out of range");
    };
    bytes.copy_within(source, target.start);
    Ok(())
}

/// The position.
#[method(Map, "tell(self, /)")]
fn tell(t: &Thread, this: &Map) -> PyResult<usize> {
    length(t, this).map(|_| this.position.get())
}

/// Moves to an offset from the start (0), the position (1) or the end (2), and returns the new position.
#[method(Map, "seek(self, pos, whence=0, /)")]
fn seek(t: &Thread, this: &Map, offset: isize, whence: i32) -> PyResult<usize> {
    let length = length(t, this)?;
    let Some(origin) = [0, this.position.get(), length].get(whence as usize).copied() else {
        raise!(t, ValueError, "unknown seek type")
    };
    let position = origin.checked_add_signed(offset).filter(|&position| position <= length);
    position.inspect(|&position| this.position.set(position)).ok_or_else(|| error!(t, ValueError, "seek out of range"))
}

#[method(Map, "seekable(self, /)")]
fn seekable(_: &Map) -> bool {
    true
}

/// The size of the file, which may be more than is mapped.
#[method(Map, "size(self, /)")]
fn size(t: &Thread, this: &Map) -> PyResult<i64> {
    length(t, this)?;
    this.fd.get().ok_or(Errno::BADF).and_then(fs::fstat).or_raise(t).map(|status| status.st_size)
}

/// Changes the length of the map, and of the file with it.
#[method(Map, "resize(self, newsize, /)")]
fn resize(t: &Thread, this: &Map, size: isize) -> PyResult<()> {
    let mut mapping = this.mapping(t)?;
    let end = this.offset.checked_add(size as i64).filter(|_| size >= 0);
    match (this.fd.get(), end) {
        _ if this.exports.get() > 0 => raise!(t, BufferError, "mmap can't resize with extant buffers exported."),
        _ if !this.tracks_fd => raise!(t, ValueError, "mmap can't resize with trackfd=False."),
        _ if matches!(this.access, READ | COPY) => {
            raise!(t, TypeError, "mmap can't resize a readonly or copy-on-write memory map.")
        }
        (_, None) => raise!(t, ValueError, "new size out of range"),
        // The new pages would have nothing behind them.
        (None, _) if this.flags & c::MAP_PRIVATE == 0 && size as usize > mapping.length() => {
            raise!(t, ValueError, "mmap: can't expand a shared anonymous mapping on Linux")
        }
        // The kernel refuses this too, but only after the file would have been emptied under the map.
        _ if size == 0 => Err(Errno::INVAL),
        (fd, Some(end)) => fd.map_or(Ok(()), |fd| fd::ftruncate(fd, end)).and_then(|()| mapping.resize(size as usize)),
    }
    .or_raise(t)
}

/// Writes changes to the file: all of them, or those in a range that starts on a page.
#[method(Map, "flush(self, offset=0, size=?, /)")]
fn flush(t: &Thread, this: &Map, start: isize, count: Option<isize>) -> PyResult<()> {
    let mapping = this.mapping(t)?;
    let Some(range) = range_within(start, count.unwrap_or(mapping.length() as isize), mapping.length()) else {
        raise!(t, ValueError, "flush values out of range");
    };
    if matches!(this.access, READ | COPY) { Ok(()) } else { mapping.flush(range).or_raise(t) }
}

/// Tells the kernel how the memory, or a range of it, will be used.
#[method(Map, "madvise(self, option, start=0, length=?, /)")]
fn madvise(t: &Thread, this: &Map, advice: i32, start: isize, count: Option<isize>) -> PyResult<()> {
    let mut mapping = this.mapping(t)?;
    let length = mapping.length() as isize;
    match count.map_or(Some(length), |count| start.checked_add(count)) {
        _ if !(0..length).contains(&start) => raise!(t, ValueError, "madvise start out of bounds"),
        None => raise!(t, OverflowError, "madvise length too large"),
        Some(end) if end < start => raise!(t, ValueError, "madvise length invalid"),
        Some(end) => mapping.advise(start as usize..end.min(length) as usize, advice).or_raise(t),
    }
}
