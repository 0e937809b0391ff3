//! `fcntl`.

use taipan_core::audit;
use taipan_core::prelude::*;
use taipan_os::fd::{self, Control};
use taipan_os::{Fd, c, constants};

use crate::call::blocking;
use crate::convert::{Bits, FileLike, add_constants};

native_module!(FCNTL, "fcntl", "Controls open files and devices, and locks files.");

#[module_init(FCNTL)]
fn initialize(_: &Thread, module: &Module) -> PyResult<()> {
    add_constants(module, constants::FCNTL);
    Ok(())
}

fn control(t: &Thread, fd: Fd, request: Control, buffer: &mut [u8]) -> PyResult<i32> {
    blocking(t, || fd::control(fd, request, buffer))?.ok_or_else(|| error!(t, SystemError, "buffer overflow"))
}

/// Passes a copy of a string or of bytes, and returns what became of it. `name` is what complaints call the argument.
fn control_copy(t: &Thread, fd: Fd, request: Control, argument: &Value, name: &str) -> PyResult {
    let mut copy = match argument.downcast::<Str>() {
        Some(text) => text.to_str(t)?.as_bytes().to_vec(),
        None if Buffer::is_supported_by(argument) => Buffer::readable(t, argument)?.to_vec(),
        None => {
            let class = argument.class().full_name();
            raise!(
                t,
                TypeError,
                "{name}() argument 3 must be an integer, a bytes-like object, or a string, not {class}"
            )
        }
    };
    if copy.len() > 1024 {
        raise!(t, ValueError, "{name} argument 3 is too long");
    }
    control(t, fd, request, &mut copy).map(|_| Bytes::new(&copy).into())
}

/// Makes the `fcntl` system call. Given bytes, it returns what the system made of a copy; otherwise, its result.
#[function(FCNTL, "fcntl(fd, cmd, arg=0, /)")]
fn fcntl(t: &Thread, FileLike(fd): FileLike, command: i32, argument: &Value) -> PyResult {
    audit!(t, "fcntl.fcntl", fd, command, argument)?;
    if !number::has_index(argument) {
        return control_copy(t, fd, Control::Fcntl(command), argument, "fcntl");
    }
    let Bits(argument) = Bits::new(t, argument)?;
    blocking(t, || fd::fcntl(fd, command, argument as i32)).map(Value::from)
}

/// Makes the `ioctl` system call. It is like `fcntl`, but a mutable buffer is changed in place if the flag allows.
#[function(FCNTL, "ioctl(fd, request, arg=0, mutate_flag=True, /)")]
fn ioctl(t: &Thread, FileLike(fd): FileLike, Bits(request): Bits, argument: &Value, mutate: bool) -> PyResult {
    audit!(t, "fcntl.ioctl", fd, request, argument)?;
    if number::has_index(argument) {
        let argument = number::to_i32(t, argument)?;
        return blocking(t, || fd::ioctl(fd, request, argument)).map(Value::from);
    }
    match mutate.then(|| Buffer::writable(t, argument).inspect_err(|_| t.clear_exception())) {
        Some(Ok(mut buffer)) => control(t, fd, Control::Ioctl(request), buffer.as_mut_slice()).map(Value::from),
        _ => control_copy(t, fd, Control::Ioctl(request), argument, "ioctl"),
    }
}

/// Takes or drops a lock on a whole file.
#[function(FCNTL, "flock(fd, operation, /)")]
fn flock(t: &Thread, FileLike(fd): FileLike, operation: i32) -> PyResult<()> {
    audit!(t, "fcntl.flock", fd, operation)?;
    blocking(t, || fd::flock(fd, operation))
}

/// Takes or drops a record lock on part of a file. A length of 0 reaches to its end.
#[function(FCNTL, "lockf(fd, cmd, len=0, start=0, whence=0, /)")]
fn lockf(t: &Thread, FileLike(fd): FileLike, operation: i32, length: i64, start: i64, whence: i32) -> PyResult<()> {
    audit!(t, "fcntl.lockf", fd, operation, length, start, whence)?;
    let kind = match operation {
        c::LOCK_UN => c::F_UNLCK,
        _ if operation & c::LOCK_SH != 0 => c::F_RDLCK,
        _ if operation & c::LOCK_EX != 0 => c::F_WRLCK,
        _ => raise!(t, ValueError, "unrecognized lockf argument"),
    };
    blocking(t, || fd::lock_range(fd, kind, operation & c::LOCK_NB == 0, whence, start, length))
}
