//! The library's way to a socket. It never blocks, whatever the socket's mode.

use super::sys::*;
use crate::crypto::{Owned, bytes};
use std::cell::{Cell, OnceCell};
use std::ffi::c_void;
use taipan_core::prelude::*;
use taipan_os::{Errno, Fd, c, net};

#[derive(Default)]
struct Link {
    /// Set before each operation, since the socket may have been closed and its number reused.
    fd: Cell<Fd>,
    is_at_end: Cell<bool>,
    failure: Cell<Option<Errno>>,
}

pub struct Transport {
    pub bio: Owned<Bio>,
    link: Box<Link>,
}

static METHOD: Global<OnceCell<*mut BioMethod>> = Global::new(OnceCell::new());

impl Transport {
    pub fn new(t: &Thread) -> PyResult<Self> {
        const SOURCE_AND_SINK: i32 = 0x400;
        let link = Box::<Link>::default();
        // SAFETY: the method lives for ever, and the link as long as the transport, which outlives its connection.
        unsafe {
            let method = *METHOD.get_or_init(|| {
                let method = BIO_meth_new(SOURCE_AND_SINK, c"socket".as_ptr());
                assert!(!method.is_null(), "out of memory");
                BIO_meth_set_read(method, read);
                BIO_meth_set_write(method, write);
                BIO_meth_set_ctrl(method, control);
                method
            });
            let bio = Owned::new(BIO_new(method), BIO_vfree).ok_or_else(|| exception::memory_error(t))?;
            BIO_set_data(bio.get(), (&raw const *link).cast_mut().cast());
            BIO_set_init(bio.get(), 1);
            Ok(Self { bio, link })
        }
    }

    pub fn point_at(&self, fd: Fd) {
        self.link.fd.set(fd);
        self.link.failure.set(None);
    }

    /// How the socket failed during the last operation.
    pub fn failure(&self) -> Option<Errno> {
        self.link.failure.get()
    }
}

/// # Safety
/// `bio` must be a transport's.
unsafe fn transfer(bio: *mut Bio, retry: i32, call: impl FnOnce(&Link) -> taipan_os::Result<usize>) -> i32 {
    // SAFETY: the caller's promise.
    unsafe {
        let link = &*BIO_get_data(bio).cast::<Link>();
        BIO_clear_flags(bio, BIO_RETRY_FLAGS);
        match call(link) {
            Ok(count) => return count as i32,
            Err(Errno::AGAIN | Errno::INTR) => BIO_set_flags(bio, retry),
            Err(error) => link.failure.set(Some(error)),
        }
    }
    -1
}

unsafe extern "C" fn read(bio: *mut Bio, out: *mut u8, len: i32) -> i32 {
    // SAFETY: the library passes a transport, and room for `len` bytes.
    unsafe {
        let room = std::slice::from_raw_parts_mut(out, len as usize);
        transfer(bio, BIO_RETRY_READ, |link| {
            let (count, _) = net::receive_into(link.fd.get(), room, c::MSG_DONTWAIT)?;
            link.is_at_end.set(count == 0);
            Ok(count)
        })
    }
}

unsafe extern "C" fn write(bio: *mut Bio, data: *const u8, len: i32) -> i32 {
    // SAFETY: the library passes a transport, and `len` bytes.
    unsafe {
        transfer(bio, BIO_RETRY_WRITE, |link| {
            net::send(link.fd.get(), bytes(data, len as usize), c::MSG_DONTWAIT, None)
        })
    }
}

unsafe extern "C" fn control(bio: *mut Bio, command: i32, _number: i64, _pointer: *mut c_void) -> i64 {
    match command {
        BIO_CTRL_FLUSH => 1,
        // SAFETY: the library passes a transport.
        BIO_CTRL_EOF => unsafe { &*BIO_get_data(bio).cast::<Link>() }.is_at_end.get().into(),
        _ => 0,
    }
}
