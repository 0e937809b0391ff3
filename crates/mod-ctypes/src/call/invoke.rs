//! Calls from Python to C. One that has only numbers and pointers is made directly, and any other through libffi.

use super::argument::Argument;
use super::conversion::Converter;
use super::direct;
use super::prototype::{CDECL, MAX_ARGUMENTS, PYTHON_API, ResultType, USE_ERRNO};
use crate::ctype::{CType, Kind, to_address};
use crate::data::CData;
use crate::libffi::{Code, FfiType, Interface};
use crate::scalar::{Basic, Image};
use crate::{CTYPES, restate_error};
use smallvec::SmallVec;
use std::cell::Cell;
use taipan_ccall::Call;
use taipan_core::audit;
use taipan_core::prelude::*;

static ARGUMENT_ERROR: Global<Field<Option<Ref<Type>>>> = Global::new(Field::empty());

pub fn argument_error(t: &Thread) -> PyResult<Ref<Type>> {
    if let Some(class) = ARGUMENT_ERROR.get() {
        return Ok(class);
    }
    let class = Type::create(t, "ctypes.ArgumentError", &[exception::Exception::static_type()], &Dict::new())?;
    ARGUMENT_ERROR.set(Some(class.clone()));
    Ok(class)
}

#[module_init(CTYPES)]
fn add_argument_error(t: &Thread, module: &Module) -> PyResult<()> {
    argument_error(t).map(|class| module.add("ArgumentError", class))
}

thread_local! {
    /// What `get_errno` gives. It changes places with the real one across a call that asks for that.
    static SAVED_ERRNO: Cell<i32> = const { Cell::new(0) };
}

#[inline]
pub fn exchanging_errno<R>(flags: u32, work: impl FnOnce() -> R) -> R {
    let exchange = || {
        if flags & USE_ERRNO != 0 {
            // SAFETY: the location is this thread's own.
            let errno = unsafe { &mut *libc::__errno_location() };
            *errno = SAVED_ERRNO.replace(*errno);
        }
    };
    exchange();
    let result = work();
    exchange();
    result
}

/// Return this thread's private copy of errno.
#[function(CTYPES, "get_errno()")]
fn get_errno(t: &Thread) -> PyResult<i32> {
    audit!(t, "ctypes.get_errno").map(|()| SAVED_ERRNO.get())
}

/// Set this thread's private copy of errno, and return what it was.
#[function(CTYPES, "set_errno(value, /)")]
fn set_errno(t: &Thread, errno: i32) -> PyResult<i32> {
    audit!(t, "ctypes.set_errno", errno).map(|()| SAVED_ERRNO.replace(errno))
}

/// How something is passed whose declared type may be no C type.
#[inline]
pub fn ffi_type_of(class: &Value) -> FfiType {
    CType::of_class(class).map_or(if class.is_none() { FfiType::VOID } else { FfiType::INT }, CType::ffi_type)
}

#[inline]
fn is_plain(passed_as: FfiType) -> bool {
    !matches!(passed_as.code, Code::LongDouble | Code::Struct | Code::Complex)
}

enum Passed<'a> {
    Direct(&'a Call),
    ByLibffi(&'a mut [Argument]),
}

pub struct Target {
    pub address: usize,
    pub flags: u32,
}

impl Target {
    /// Arguments beyond the converters have no declared type, and a result without one is an `int`.
    pub fn call(&self, t: &Thread, given: &[Value], converters: &[Converter], result: Option<&ResultType>) -> PyResult {
        if given.len() > MAX_ARGUMENTS {
            let class = argument_error(t)?;
            raise!(t, class = &class, "too many arguments ({}), maximum is {MAX_ARGUMENTS}", given.len());
        }
        audit!(t, "ctypes.call_function", self.address, Tuple::from_slice(given))?;
        let has_plain_result = result.is_none_or(|result| is_plain(ffi_type_of(&result.declared)));
        let mut call = Call::default();
        if has_plain_result && direct::push_unconverted(&mut call, given, converters).is_some() {
            return self.complete(t, Passed::Direct(&call), result);
        }
        call.clear();
        let mut arguments = SmallVec::<[Argument; 6]>::new();
        for (at, value) in given.iter().enumerate() {
            let argument = match converters.get(at) {
                Some(converter) => converter.apply(t, value, at + 1),
                None => Argument::undeclared(t, value, at + 1),
            };
            arguments.push(argument.map_err(|_| blame_argument(t, at + 1))?);
        }
        let is_direct = has_plain_result && direct::push_converted(&mut call, &arguments).is_some();
        self.complete(t, if is_direct { Passed::Direct(&call) } else { Passed::ByLibffi(&mut arguments) }, result)
    }

    fn complete(&self, t: &Thread, arguments: Passed, result: Option<&ResultType>) -> PyResult {
        if self.address == 0 {
            raise!(t, ValueError, "NULL pointer access");
        }
        t.check_stack(" while calling a C function")?;
        let Some(ResultType { declared, check }) = result else {
            return Ok((self.receive_small(t, arguments, FfiType::INT)?.word() as i32).into());
        };
        let result = self.receive(t, arguments, declared)?;
        match check {
            Some(check) => call!(t, check, result),
            None => Ok(result),
        }
    }

    #[inline]
    fn receive(&self, t: &Thread, arguments: Passed, declared: &Value) -> PyResult {
        let Some(ctype) = CType::of_class(declared) else {
            let number = self.receive_small(t, arguments, FfiType::INT)?.word() as i32;
            return if declared.is_none() { Ok(Value::none()) } else { call!(t, declared, number) };
        };
        let returned_as = ctype.ffi_type();
        if let Kind::Fundamental(scalar) = ctype.kind {
            let image = scalar.reorder(self.receive_small(t, arguments, returned_as)?);
            // SAFETY: the program vouches for the type of the result.
            let value = unsafe { scalar.basic.decode(t, &image) }?;
            if scalar.basic == Basic::Object {
                // SAFETY: a function that returns an object gives a reference away.
                drop(unsafe { Value::from_word(image.word()) });
            }
            return Ok(value);
        }
        let mut room = SmallVec::<[Image; 2]>::new();
        room.try_reserve(returned_as.size / size_of::<Image>() + 1).map_err(|_| exception::memory_error(t))?;
        room.resize(returned_as.size / size_of::<Image>() + 1, Image::default());
        // SAFETY: there is room for the result.
        unsafe { self.invoke(t, arguments, returned_as, room.as_mut_ptr().cast()) }?;
        let instance = CData::by_calling(t, declared)?;
        // SAFETY: that many bytes are there.
        unsafe { instance.fill_from(room.as_ptr().cast(), returned_as.size) };
        Ok(instance.into())
    }

    /// For a result that is not a struct.
    #[inline]
    fn receive_small(&self, t: &Thread, arguments: Passed, returned_as: FfiType) -> PyResult<Image> {
        let mut image = Image::default();
        // SAFETY: an image has room for any basic type.
        unsafe { self.invoke(t, arguments, returned_as, image.as_mut_ptr()) }?;
        Ok(image)
    }

    /// # Safety
    /// `result` must have room for its type and for a word.
    #[inline]
    unsafe fn invoke(&self, t: &Thread, arguments: Passed, returned_as: FfiType, result: *mut u8) -> PyResult<()> {
        let call = match arguments {
            Passed::Direct(call) => call,
            // SAFETY: the caller's promise.
            Passed::ByLibffi(arguments) => return unsafe { self.invoke_by_libffi(t, arguments, returned_as, result) },
        };
        // SAFETY: the program vouches for the function and its types.
        let returned = self.run(t, || unsafe { call.invoke(self.address) })?;
        let is_float = matches!(returned_as.code, Code::Float | Code::Double);
        // SAFETY: the caller's promise.
        unsafe { result.cast::<u64>().write(if is_float { returned.float.to_bits() } else { returned.word }) };
        Ok(())
    }

    /// # Safety
    /// As for `invoke`.
    unsafe fn invoke_by_libffi(
        &self,
        t: &Thread,
        arguments: &mut [Argument],
        returned_as: FfiType,
        result: *mut u8,
    ) -> PyResult<()> {
        // libffi puts large structs on the stack twice.
        let bulk = arguments.iter().fold(0usize, |bulk, argument| bulk.saturating_add(argument.passed_as.size));
        if bulk > t.stack_remaining() / 4 {
            raise!(t, MemoryError, "the arguments do not fit on the C stack");
        }
        let interface = Interface::new(arguments.iter().map(|argument| argument.passed_as), returned_as)
            .map_err(|_| error!(t, RuntimeError, "ffi_prep_cif failed"))?;
        let mut locations: SmallVec<[_; 8]> = arguments.iter_mut().map(Argument::location).collect();
        // SAFETY: the caller's promise, and the program vouches for the function and its types.
        self.run(t, || unsafe { interface.call(self.address, result, &mut locations) })
    }

    #[inline]
    fn run<R>(&self, t: &Thread, call: impl FnOnce() -> R) -> PyResult<R> {
        if self.flags & PYTHON_API == 0 {
            return Ok(t.without_gil(|| exchanging_errno(self.flags, call)));
        }
        let result = exchanging_errno(self.flags, call);
        if t.has_exception() { Err(Raised) } else { Ok(result) }
    }
}

#[cold]
fn blame_argument(t: &Thread, position: usize) -> Raised {
    match ARGUMENT_ERROR.get() {
        Some(class) => restate_error(t, &class, format_args!("argument {position}: ")),
        None => Raised,
    }
}

/// Call the function at an address with a tuple of arguments, and return its int.
#[function(CTYPES, "call_function(address, arguments, /)")]
#[function(CTYPES, "call_cdeclfunction(address, arguments, /)")]
fn call_function(t: &Thread, address: &Value, arguments: &Tuple) -> PyResult {
    Target { address: to_address(t, address)?, flags: CDECL }.call(t, arguments.as_slice(), &[], None)
}
