//! Calls from C to Python, on any thread. An exception cannot cross C, so it is reported and C gets zero.

use super::invoke::{exchanging_errno, ffi_type_of};
use super::prototype::Prototype;
use crate::ctype::{CType, Kind};
use crate::data::CData;
use crate::libffi::{Closure, FfiType, Interface};
use crate::scalar::{Basic, Image, Scalar};
use smallvec::SmallVec;
use std::ffi::c_void;
use taipan_core::prelude::*;

/// The machine code behind a callback.
#[class("_ctypes.CThunkObject")]
struct Thunk {
    header: Header,
    callable: Value,
    classes: Ref<Tuple>,
    flags: u32,
    /// `None` for void.
    #[untraced]
    result: Option<Scalar>,
    #[untraced]
    closure: Closure,
}

/// Returns an object, and the address of a C function that lasts as long as it does.
pub fn make(t: &Thread, callable: &Value, prototype: &Prototype) -> PyResult<(Value, usize)> {
    let Some(classes) = prototype.argument_types.as_ref().map(|types| types.classes.clone()) else {
        raise!(t, TypeError, "cannot construct instance of this class: no argtypes");
    };
    let result = match prototype.result_type.as_ref().map(|result| &result.declared) {
        Some(declared) if declared.is_none() => None,
        Some(declared) if let Some(scalar) = CType::of_class(declared).and_then(CType::scalar) => Some(scalar),
        _ => raise!(t, TypeError, "invalid result type for callback function"),
    };
    let returned_as = result.map_or(FfiType::VOID, |scalar| scalar.basic.ffi_type());
    let interface = Interface::new(classes.as_slice().iter().map(ffi_type_of), returned_as)
        .map_err(|status| error!(t, RuntimeError, "ffi_prep_cif failed with {status}"))?;
    let closure = Closure::allocate(interface).ok_or_else(|| exception::memory_error(t))?;
    let (callable, flags) = (callable.clone(), prototype.flags);
    let thunk = Thunk { header: Header::new(), callable, classes, flags, result, closure }.allocate();
    let connected = thunk.closure.connect(enter, thunk.as_ptr().cast());
    connected.map_err(|status| error!(t, RuntimeError, "ffi_prep_closure failed with {status}"))?;
    Ok((thunk.to_value(), thunk.closure.code))
}

unsafe extern "C" fn enter(_cif: *const c_void, result: *mut u8, arguments: *const *mut u8, thunk: *const c_void) {
    // SAFETY: the program keeps a callback alive while C may call it. These two fields never change.
    let (flags, scalar) = unsafe { ((*thunk.cast::<Thunk>()).flags, (*thunk.cast::<Thunk>()).result) };
    let image = exchanging_errno(flags, || {
        Thread::with_gil(|t| {
            // SAFETY: as above. The reference lets the callback drop itself as it runs.
            let thunk = unsafe { &*thunk.cast::<Thunk>() }.to_ref();
            // SAFETY: libffi passes the address of each argument.
            t.preserving_exception(|| unsafe { thunk.respond(t, arguments) }.unwrap_or_default())
        })
    });
    if let Some(scalar) = scalar {
        // SAFETY: libffi leaves room for the result.
        unsafe { scalar.store(result, image) }
    }
}

impl Thunk {
    /// # Safety
    /// `arguments` must list the address of a value of each declared type.
    unsafe fn respond(&self, t: &Thread, arguments: *const *mut u8) -> Option<Image> {
        let mut values = SmallVec::<[Value; 8]>::new();
        for (at, class) in self.classes.as_slice().iter().enumerate() {
            // SAFETY: the caller's promise.
            let value = unsafe { receive(t, class, *arguments.add(at)) };
            values.push(value.map_err(|_| self.report(t, &format!("creating argument {at} for"))).ok()?);
        }
        let result = ops::call(t, &self.callable, Args::new(&values)).map_err(|_| self.report(t, "calling")).ok()?;
        let basic = self.result?.basic;
        let converted = basic.encode(t, &result).and_then(|(image, kept)| {
            // C gets the reference to an object. Anything else that the result points into has no owner at all.
            let is_leak = kept.is_some() && basic != Basic::Object;
            std::mem::forget(kept);
            if is_leak {
                exception::warn(t, exception::RuntimeWarning::static_type(), "memory leak in callback function.", 1)?;
            }
            Ok(image)
        });
        converted.map_err(|_| self.report(t, "converting result of")).ok()
    }

    #[cold]
    fn report(&self, t: &Thread, activity: &str) {
        let shown =
            t.preserving_exception(|| ops::repr(t, &self.callable).map(|it| it.to_string()).unwrap_or_default());
        let message = format!("Exception ignored while {activity} ctypes callback function {shown}");
        exception::write_unraisable(t, Some(&message), None);
    }
}

/// # Safety
/// A value of `class`, as it is passed to functions, must be at `source`.
unsafe fn receive(t: &Thread, class: &Value, source: *const u8) -> PyResult {
    let Some(ctype) = CType::of_class(class) else {
        raise!(t, TypeError, "cannot build parameter of type {}", ops::repr(t, class)?);
    };
    // SAFETY: the caller's promise. An array is passed as its address.
    unsafe {
        let source = match ctype.kind {
            Kind::Fundamental(scalar) => return scalar.read(t, source),
            Kind::Array => source.cast::<*const u8>().read(),
            _ => source,
        };
        let instance = CData::by_calling(t, class)?;
        if !source.is_null() {
            instance.fill_from(source, ctype.size.get());
        }
        Ok(instance.into())
    }
}
