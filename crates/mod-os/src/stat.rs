//! `_stat`.

use taipan_core::prelude::*;
use taipan_os::{c, constants};

use crate::convert::{add_constants, argument_type};

native_module!(STAT, "_stat", "Reads the file modes that `os.stat` reports.");

#[module_init(STAT)]
fn initialize(_: &Thread, module: &Module) -> PyResult<()> {
    add_constants(module, constants::STAT);
    Ok(())
}

argument_type! {
    Mode(u32) = |t, value| number::to_u64(t, value)?.try_into().map_err(|_| error!(t, OverflowError, "mode out of range"))
}

macro_rules! kind_tests {
    ($($function:ident $signature:literal $kind:expr;)*) => {$(
        /// Whether the mode is that of a file of this kind.
        #[function(STAT, $signature)]
        fn $function(Mode(mode): Mode) -> bool {
            Some(mode & c::S_IFMT) == $kind
        }
    )*};
}

kind_tests! {
    is_directory "S_ISDIR(mode, /)" Some(c::S_IFDIR);
    is_character_device "S_ISCHR(mode, /)" Some(c::S_IFCHR);
    is_block_device "S_ISBLK(mode, /)" Some(c::S_IFBLK);
    is_regular "S_ISREG(mode, /)" Some(c::S_IFREG);
    is_fifo "S_ISFIFO(mode, /)" Some(c::S_IFIFO);
    is_link "S_ISLNK(mode, /)" Some(c::S_IFLNK);
    is_socket "S_ISSOCK(mode, /)" Some(c::S_IFSOCK);
    // Linux has none of these.
    is_door "S_ISDOOR(mode, /)" None;
    is_event_port "S_ISPORT(mode, /)" None;
    is_whiteout "S_ISWHT(mode, /)" None;
}

/// The part of the mode that `os.chmod` sets.
#[function(STAT, "S_IMODE(object, /)")]
fn permissions(Mode(mode): Mode) -> u32 {
    mode & 0o7777
}

/// The part of the mode that gives the kind of file.
#[function(STAT, "S_IFMT(mode, /)")]
fn kind(Mode(mode): Mode) -> u32 {
    mode & c::S_IFMT
}

/// The mode as `ls -l` shows it.
#[function(STAT, "filemode(mode, /)")]
fn filemode(Mode(mode): Mode) -> String {
    let mut text = String::from(char::from(b"?pc?d?b?-?l?s???"[(mode >> 12 & 15) as usize]));
    for (shift, special, letters) in [(6, c::S_ISUID, b"-xSs"), (3, c::S_ISGID, b"-xSs"), (0, c::S_ISVTX, b"-xTt")] {
        let bits = mode >> shift;
        text.push(if bits & 4 != 0 { 'r' } else { '-' });
        text.push(if bits & 2 != 0 { 'w' } else { '-' });
        text.push(letters[usize::from(mode & special != 0) * 2 + (bits & 1) as usize].into());
    }
    text
}
