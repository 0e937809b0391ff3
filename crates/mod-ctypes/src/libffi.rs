//! The system's libffi.
//!
//! It tells types apart by their codes and never by their addresses, so a type is a plain value here.

use std::ffi::{c_int, c_uint, c_void};

/// `ffi_type`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct FfiType {
    pub size: usize,
    alignment: u16,
    pub code: Code,
    /// Null, or a static list that ends in a null.
    elements: *const Option<&'static FfiType>,
}

// SAFETY: it points only to statics that never change.
unsafe impl Sync for FfiType {}

#[derive(Clone, Copy, PartialEq)]
#[repr(u16)]
pub enum Code {
    Void = 0,
    Float = 2,
    Double,
    LongDouble,
    U8,
    I8,
    U16,
    I16,
    U32,
    I32,
    U64,
    I64,
    Struct,
    Pointer,
    Complex,
}

impl FfiType {
    pub const VOID: Self = Self::plain(Code::Void, 1);
    pub const INT: Self = Self::plain(Code::I32, 4);
    pub const WORD: Self = Self::plain(Code::U64, 8);
    pub const POINTER: Self = Self::plain(Code::Pointer, 8);
    pub const FLOAT: Self = Self::plain(Code::Float, 4);
    pub const DOUBLE: Self = Self::plain(Code::Double, 8);
    pub const LONG_DOUBLE: Self = Self::plain(Code::LongDouble, 16);

    pub const fn plain(code: Code, size: usize) -> Self {
        Self { size, alignment: size as u16, code, elements: std::ptr::null() }
    }

    /// `elements` ends in `None`.
    pub const fn compound(code: Code, size: usize, alignment: u16, elements: &'static [Option<&'static Self>]) -> Self {
        Self { size, alignment, code, elements: elements.as_ptr() }
    }

    pub fn alignment(self) -> usize {
        self.alignment.into()
    }
}

/// `ffi_cif`.
#[derive(Default)]
#[repr(C)]
struct Cif([usize; 4]);

/// The size of `ffi_closure`.
const CLOSURE_SIZE: usize = 56;
/// `FFI_UNIX64`.
const DEFAULT_ABI: c_int = 2;

/// Gets where to put the result, the addresses of the arguments, and the closure's own data.
pub type Handler = unsafe extern "C" fn(*const c_void, *mut u8, *const *mut u8, *const c_void);

taipan_dylib::library! {
    pub fn load() from ["libffi.so.8", "libffi.so.7"];

    fn ffi_prep_cif(cif: *mut c_void, abi: c_int, count: c_uint, result: *mut FfiType, types: *mut *mut FfiType) -> c_int;
    fn ffi_call(cif: *const c_void, function: usize, result: *mut u8, arguments: *mut *mut u8);
    fn ffi_closure_alloc(size: usize, code: *mut usize) -> *mut c_void;
    fn ffi_closure_free(closure: *mut c_void);
    fn ffi_prep_closure_loc(closure: *mut c_void, cif: *const c_void, handler: Handler, data: *const c_void, code: usize) -> c_int;
}

/// The types of a function, as libffi has prepared them.
pub struct Interface {
    cif: Cif,
    /// The parameters and then the result, to which `cif` points.
    _types: Vec<FfiType>,
    _addresses: Vec<*mut FfiType>,
}

impl Interface {
    /// Fails with libffi's status.
    pub fn new(parameters: impl Iterator<Item = FfiType>, result: FfiType) -> Result<Self, c_int> {
        let mut types: Vec<_> = parameters.chain([result]).collect();
        let mut addresses: Vec<_> = types.iter_mut().map(std::ptr::from_mut).collect();
        let (mut cif, count) = (Cif::default(), types.len() - 1);
        // SAFETY: the types are well formed, and stay where they are for as long as `cif` does.
        let status = unsafe {
            ffi_prep_cif((&raw mut cif).cast(), DEFAULT_ABI, count as c_uint, addresses[count], addresses.as_mut_ptr())
        };
        if status == 0 { Ok(Self { cif, _types: types, _addresses: addresses }) } else { Err(status) }
    }

    /// # Safety
    /// `function` must have these types. `result` needs room for its type and for a word, and each argument's address
    /// must hold its type, in whole words if that is a small struct.
    pub unsafe fn call(&self, function: usize, result: *mut u8, arguments: &mut [*mut u8]) {
        // SAFETY: the caller's promise.
        unsafe { ffi_call((&raw const self.cif).cast(), function, result, arguments.as_mut_ptr()) }
    }
}

/// Machine code that calls a [`Handler`].
pub struct Closure {
    record: *mut c_void,
    pub code: usize,
    interface: Box<Interface>,
}

impl Closure {
    /// `None` if there is no memory for it.
    pub fn allocate(interface: Interface) -> Option<Self> {
        let mut code = 0;
        // SAFETY: `code` is there to be filled.
        let record = unsafe { ffi_closure_alloc(CLOSURE_SIZE, &mut code) };
        (!record.is_null()).then(|| Self { record, code, interface: Box::new(interface) })
    }

    /// Makes the code callable, or fails with libffi's status.
    pub fn connect(&self, handler: Handler, data: *const c_void) -> Result<(), c_int> {
        let cif = (&raw const self.interface.cif).cast();
        // SAFETY: the record and the code were allocated together, and the boxed interface lasts as long as they do.
        let status = unsafe { ffi_prep_closure_loc(self.record, cif, handler, data, self.code) };
        if status == 0 { Ok(()) } else { Err(status) }
    }
}

impl Drop for Closure {
    fn drop(&mut self) {
        // SAFETY: `allocate` made it.
        unsafe { ffi_closure_free(self.record) }
    }
}
