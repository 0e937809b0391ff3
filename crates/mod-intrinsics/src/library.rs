//! Users' shared libraries. They are never closed, since compiled code holds their addresses.

use std::ffi::{OsStr, c_int, c_void};
use std::mem::{ManuallyDrop, MaybeUninit};

use libloading::os::unix;

/// Asks `dladdr1` for the symbol's entry.
const RTLD_DL_SYMENT: c_int = 1;
const STT_OBJECT: u8 = 1;

pub struct Library(ManuallyDrop<unix::Library>);

impl Library {
    pub fn open(file: &OsStr) -> Result<Self, String> {
        // SAFETY: the manifest vouches for the library, whose initialisers this runs.
        let opened = unsafe { unix::Library::open(Some(file), unix::RTLD_NOW | unix::RTLD_LOCAL) };
        opened.map(|library| Self(ManuallyDrop::new(library))).map_err(|error| error.to_string())
    }

    /// The error completes a sentence about the symbol.
    pub fn function(&self, name: &str) -> Result<usize, &'static str> {
        // SAFETY: the address is not used as anything yet.
        let address = unsafe { self.0.get::<*mut c_void>(name.as_bytes()) }.map(unix::Symbol::into_raw);
        match address {
            Ok(address) if is_variable(address) => Err("is a variable, not a function"),
            Ok(address) if !address.is_null() => Ok(address as usize),
            _ => Err("is not in the library"),
        }
    }
}

fn is_variable(address: *mut c_void) -> bool {
    let (mut info, mut entry) = (MaybeUninit::uninit(), std::ptr::null_mut());
    // SAFETY: both places can be written, and the entry that the linker gives lasts as long as its library.
    unsafe {
        // A thread-local variable lies in no library at all.
        libc::dladdr1(address, info.as_mut_ptr(), &mut entry, RTLD_DL_SYMENT) == 0
            || entry.cast::<libc::Elf64_Sym>().as_ref().is_some_and(|symbol| symbol.st_info & 0xf == STT_OBJECT)
    }
}
