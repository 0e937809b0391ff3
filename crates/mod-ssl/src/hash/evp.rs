//! OpenSSL's hash functions, whose assembly is the fastest there is for long inputs.

use crate::crypto::{self, ErrorCode, Owned, opaque};
use std::ffi::{CStr, CString, c_char, c_void};
use std::ptr::{null, null_mut};
use taipan_dylib::{Missing, library};
use taipan_mod_digest::hasher::Algorithm;

opaque!(Function State);

library! {
    fn load_functions() from ["libcrypto.so.3"];

    fn EVP_DigestFinalXOF(state: *mut State, out: *mut u8, len: usize) -> i32;
    fn EVP_DigestFinal_ex(state: *mut State, out: *mut u8, len: *mut u32) -> i32;
    fn EVP_DigestInit_ex(state: *mut State, function: *const Function, engine: *mut c_void) -> i32;
    fn EVP_DigestUpdate(state: *mut State, data: *const u8, len: usize) -> i32;
    fn EVP_MD_CTX_copy_ex(to: *mut State, from: *const State) -> i32;
    fn EVP_MD_CTX_free(state: *mut State);
    fn EVP_MD_CTX_new() -> *mut State;
    fn EVP_MD_fetch(library: *mut c_void, name: *const c_char, properties: *const c_char) -> *mut Function;
    fn EVP_MD_free(function: *mut Function);
    fn EVP_MD_get0_name(function: *const Function) -> *const c_char;
    fn EVP_MD_get_block_size(function: *const Function) -> i32;
    fn EVP_MD_get_flags(function: *const Function) -> u64;
    fn EVP_MD_get_size(function: *const Function) -> i32;
    fn EVP_PBE_scrypt(
        password: *const u8, password_len: usize, salt: *const u8, salt_len: usize, cost: u64, block_size: u64,
        parallelism: u64, memory_limit: u64, key: *mut u8, key_len: usize,
    ) -> i32;
    fn EVP_default_properties_is_fips_enabled(library: *mut c_void) -> i32;
}

/// Shows that the library is open.
#[derive(Clone, Copy)]
pub struct OpenSsl(());

impl OpenSsl {
    pub fn open() -> Result<Self, Missing> {
        crypto::load()?;
        load_functions()?;
        Ok(Self(()))
    }

    pub fn is_in_fips_mode(self) -> bool {
        // SAFETY: null stands for the default library context.
        unsafe { EVP_default_properties_is_fips_enabled(null_mut()) != 0 }
    }

    pub fn scrypt(
        self,
        password: &[u8],
        salt: &[u8],
        [n, r, p, limit]: [u64; 4],
        key: &mut [u8],
    ) -> Result<(), ErrorCode> {
        let (out, len) = (key.as_mut_ptr(), key.len());
        // SAFETY: each pointer and length is a slice's.
        match unsafe {
            EVP_PBE_scrypt(password.as_ptr(), password.len(), salt.as_ptr(), salt.len(), n, r, p, limit, out, len)
        } {
            0 => Err(ErrorCode::take()),
            _ => Ok(()),
        }
    }

    /// A fresh state of the function with this name, the function's own name, and its block size.
    pub fn start(self, name: &CStr) -> Result<(Evp, CString, usize), ErrorCode> {
        const EXTENDABLE: u64 = 2;
        // SAFETY: the name is terminated. Both objects are ours to free, and the state keeps its function alive.
        unsafe {
            let function = Owned::new(EVP_MD_fetch(null_mut(), name.as_ptr(), null()), EVP_MD_free);
            let function = function.ok_or_else(ErrorCode::take)?;
            let (state, function) = (blank_state(), function.get());
            if EVP_DigestInit_ex(state.get(), function, null_mut()) == 0 {
                return Err(ErrorCode::take());
            }
            let size =
                if EVP_MD_get_flags(function) & EXTENDABLE == 0 { EVP_MD_get_size(function) as usize } else { 0 };
            let name = CStr::from_ptr(EVP_MD_get0_name(function)).into();
            Ok((Evp { state, size }, name, EVP_MD_get_block_size(function) as usize))
        }
    }
}

fn blank_state() -> Owned<State> {
    // SAFETY: the state is ours to free.
    unsafe { Owned::new(EVP_MD_CTX_new(), EVP_MD_CTX_free) }.unwrap_or_else(|| taipan_core::heap::out_of_memory())
}

pub struct Evp {
    state: Owned<State>,
    size: usize,
}

// SAFETY: a state belongs to no thread.
unsafe impl Send for Evp {}

/// Once a state is set up, only a lack of memory makes its functions fail.
fn expect_success(status: i32) {
    if status == 0 {
        taipan_core::heap::out_of_memory()
    }
}

impl Clone for Evp {
    fn clone(&self) -> Self {
        let state = blank_state();
        // SAFETY: both states are live.
        expect_success(unsafe { EVP_MD_CTX_copy_ex(state.get(), self.state.get()) });
        Self { state, size: self.size }
    }
}

impl Algorithm for Evp {
    fn absorb(&mut self, data: &[u8]) {
        // SAFETY: the state is live, and the pointer and length are a slice's.
        expect_success(unsafe { EVP_DigestUpdate(self.state.get(), data.as_ptr(), data.len()) });
    }

    fn squeeze(&self, out: &mut [u8]) {
        let copy = self.clone();
        // SAFETY: the state is live, and `out` is as long as what is written.
        expect_success(unsafe {
            match out.len() {
                0 => 1,
                len if len == self.size => EVP_DigestFinal_ex(copy.state.get(), out.as_mut_ptr(), null_mut()),
                len => EVP_DigestFinalXOF(copy.state.get(), out.as_mut_ptr(), len),
            }
        });
    }

    fn digest_size(&self) -> usize {
        self.size
    }

    fn duplicate(&self) -> Box<dyn Algorithm> {
        Box::new(self.clone())
    }
}
