//! `termios`.

use taipan_core::prelude::*;
use taipan_os::{self as os, c, constants, terminal};

use crate::call::retry;
use crate::convert::{FileLike, add_constants, list, raise_errno};

native_module!(TERMIOS, "termios", "Reads and changes the settings of terminals.");

#[class("termios.error", base = exception::Exception, subclassable)]
struct Error;

#[module_init(TERMIOS)]
fn initialize(_: &Thread, module: &Module) -> PyResult<()> {
    add_constants(module, constants::TERMIOS);
    module.add_class::<Error>();
    Ok(())
}

fn blocking<T>(t: &Thread, call: impl FnMut() -> os::Result<T>) -> PyResult<T> {
    retry(t, call)?.map_err(|error| raise_errno(t, Error::static_type(), error))
}

/// A terminal's settings: `[iflag, oflag, cflag, lflag, ispeed, ospeed, cc]`.
#[function(TERMIOS, "tcgetattr(fd, /)")]
fn tcgetattr(t: &Thread, FileLike(fd): FileLike) -> PyResult<Ref<List>> {
    let mode = blocking(t, || terminal::attributes(fd))?;
    let characters = mode.c_cc.iter().enumerate().map(|(index, &character)| match index {
        // Outside canonical mode these two are a count and a time.
        c::VMIN | c::VTIME if mode.c_lflag & c::ICANON == 0 => Value::from(character),
        _ => Bytes::new(&[character]).into(),
    });
    let settings =
        list([mode.c_iflag, mode.c_oflag, mode.c_cflag, mode.c_lflag].into_iter().chain(terminal::speeds(&mode)));
    settings.push(list(characters).into());
    Ok(settings)
}

/// Changes a terminal's settings to a list like that of `tcgetattr`, at the moment that `when` names.
#[function(TERMIOS, "tcsetattr(fd, when, attributes, /)")]
fn tcsetattr(t: &Thread, FileLike(fd): FileLike, when: i32, settings: &Value) -> PyResult<()> {
    let Some([numbers @ .., characters]) =
        settings.downcast::<List>().and_then(|all| <[Value; 7]>::try_from(all.to_vec()).ok())
    else {
        raise!(t, TypeError, "tcsetattr, arg 3: must be 7 element list");
    };
    let (mut mode, mut speeds) = (blocking(t, || terminal::attributes(fd))?, [0; 2]);
    let fields =
        [&mut mode.c_iflag, &mut mode.c_oflag, &mut mode.c_cflag, &mut mode.c_lflag].into_iter().chain(&mut speeds);
    for (field, number) in fields.zip(&numbers) {
        *field = number::to_i64(t, number)? as u32;
    }
    let Some(characters) = characters.downcast::<List>().filter(|all| all.len() == c::NCCS) else {
        raise!(t, TypeError, "tcsetattr: attributes[6] must be {} element list", c::NCCS);
    };
    for (field, character) in mode.c_cc.iter_mut().zip(characters.items()) {
        *field = match character.downcast::<Bytes>().map(Bytes::as_slice) {
            Some(&[byte]) => byte,
            _ if number::is_int(&character) => number::to_i64(t, &character)? as u8,
            _ => raise!(t, TypeError, "tcsetattr: elements of attributes must be characters or integers"),
        };
    }
    blocking(t, || terminal::set_speeds(&mut mode, speeds).and_then(|()| terminal::set_attributes(fd, when, &mode)))
}

/// Sends a break.
#[function(TERMIOS, "tcsendbreak(fd, duration, /)")]
fn tcsendbreak(t: &Thread, FileLike(fd): FileLike, duration: i32) -> PyResult<()> {
    blocking(t, || terminal::tcsendbreak(fd, duration))
}

/// Waits until all output has been sent.
#[function(TERMIOS, "tcdrain(fd, /)")]
fn tcdrain(t: &Thread, FileLike(fd): FileLike) -> PyResult<()> {
    blocking(t, || terminal::tcdrain(fd))
}

/// Discards queued input, output or both.
#[function(TERMIOS, "tcflush(fd, queue, /)")]
fn tcflush(t: &Thread, FileLike(fd): FileLike, queue: i32) -> PyResult<()> {
    blocking(t, || terminal::tcflush(fd, queue))
}

/// Suspends or resumes input or output.
#[function(TERMIOS, "tcflow(fd, action, /)")]
fn tcflow(t: &Thread, FileLike(fd): FileLike, action: i32) -> PyResult<()> {
    blocking(t, || terminal::tcflow(fd, action))
}

/// A terminal's rows and columns.
#[function(TERMIOS, "tcgetwinsize(fd, /)")]
fn tcgetwinsize(t: &Thread, FileLike(fd): FileLike) -> PyResult<(u16, u16)> {
    blocking(t, || terminal::window_size(fd)).map(|size| (size.ws_row, size.ws_col))
}

/// Sets a terminal's rows and columns.
#[function(TERMIOS, "tcsetwinsize(fd, winsize, /)")]
fn tcsetwinsize(t: &Thread, FileLike(fd): FileLike, size: &Value) -> PyResult<()> {
    let size = if ops::is_sequence(size) { ops::collect(t, size)? } else { Vec::new() };
    let [rows, columns] = &size[..] else { raise!(t, TypeError, "tcsetwinsize, arg 2: must be a two-item sequence") };
    let (Ok(ws_row), Ok(ws_col)) = (number::to_i64(t, rows)?.try_into(), number::to_i64(t, columns)?.try_into()) else {
        raise!(t, OverflowError, "winsize value(s) out of range.");
    };
    blocking(t, || terminal::set_window_size(fd, &c::winsize { ws_row, ws_col, ..terminal::window_size(fd)? }))
}
