//! SHA-512 through OpenSSL's old interface, whose state is plain data. Deriving a key copies one for every block.

use taipan_dylib::library;
use taipan_mod_digest::hasher::Algorithm;

const DIGEST_SIZE: usize = 64;

/// `SHA512_CTX`.
#[derive(Clone)]
#[repr(C)]
pub struct Sha512([u64; 27]);

library! {
    fn load() from ["libcrypto.so.3"];

    fn SHA512_Final(digest: *mut [u8; DIGEST_SIZE], state: *mut Sha512) -> i32;
    fn SHA512_Init(state: *mut Sha512) -> i32;
    fn SHA512_Update(state: *mut Sha512, data: *const u8, len: usize) -> i32;
}

impl Sha512 {
    /// `None` if the library is missing, or was built without that interface.
    pub fn new() -> Option<Self> {
        load().ok()?;
        let mut state = Self([0; _]);
        // SAFETY: the state has the size and alignment of the library's.
        unsafe { SHA512_Init(&raw mut state) };
        Some(state)
    }

    fn finish(&mut self, out: &mut [u8]) {
        // SAFETY: the state was initialised, and there is room for a digest.
        unsafe { SHA512_Final(out.as_mut_array().expect("it has the size of a digest"), self) };
    }
}

impl Algorithm for Sha512 {
    fn absorb(&mut self, data: &[u8]) {
        // SAFETY: the state was initialised, and the pointer and length are a slice's.
        unsafe { SHA512_Update(self, data.as_ptr(), data.len()) };
    }

    fn squeeze(&self, out: &mut [u8]) {
        self.clone().finish(out);
    }

    fn digest_size(&self) -> usize {
        DIGEST_SIZE
    }

    fn duplicate(&self) -> Box<dyn Algorithm> {
        Box::new(self.clone())
    }

    fn rehash(&self, data: &mut [u8]) {
        let mut copy = self.clone();
        copy.absorb(data);
        copy.finish(data);
    }
}
