//! `_io`: files as three layers, raw, buffered and text, and their counterparts in memory.
//!
//! Each layer reaches the one below through its Python methods, so any object can stand in. When the one below is of
//! the built-in class and nothing was put in its `__dict__`, no method can differ, and it is used directly.

#![deny(unsafe_code)]

mod abstract_classes;
mod base;
mod buffered;
mod bytes_io;
mod file;
mod newline;
mod open;
mod string_io;
mod text;

use std::cell::OnceCell;

use taipan_core::native::{FromArg, Parameter};
use taipan_core::prelude::*;

native_module!(IO, "_io", "The native classes behind `io`, which is the module to import.");

const DEFAULT_BUFFER_SIZE: usize = 128 << 10;

static UNSUPPORTED_OPERATION: Global<OnceCell<Ref<Type>>> = Global::new(OnceCell::new());

#[module_init(IO)]
fn initialize(t: &Thread, module: &Module) -> PyResult<()> {
    module.add("DEFAULT_BUFFER_SIZE", DEFAULT_BUFFER_SIZE);
    module.add("UnsupportedOperation", unsupported_operation(t)?);
    module.add_class::<exception::BlockingIOError>();
    module.add_class::<base::IOBase>();
    module.add_class::<abstract_classes::RawIOBase>();
    module.add_class::<abstract_classes::BufferedIOBase>();
    module.add_class::<abstract_classes::TextIOBase>();
    module.add_class::<file::FileIO>();
    module.add_class::<buffered::Reader>();
    module.add_class::<buffered::Writer>();
    module.add_class::<buffered::Random>();
    module.add_class::<buffered::Pair>();
    module.add_class::<text::TextFile>();
    module.add_class::<text::Decoder>();
    module.add_class::<bytes_io::BytesIO>();
    module.add_class::<string_io::StringIO>();
    // These have nothing to flush or give back, and are quicker to free without. Subclasses find `__del__` anew.
    for class in [bytes_io::BytesIO::static_type(), string_io::StringIO::static_type()] {
        class.slots().finalize.set(None);
    }
    // The two are one object, and it belongs to this module.
    if let Some(open) = module.dict().get_str(intern!("open")) {
        t.interpreter().builtins().set_str(intern!("open"), open);
    }
    Ok(())
}

fn unsupported_operation(t: &Thread) -> PyResult<&'static Type> {
    if let Some(class) = UNSUPPORTED_OPERATION.get() {
        return Ok(class);
    }
    let bases = [exception::OSError::static_type(), exception::ValueError::static_type()];
    let class = Type::create(t, "io.UnsupportedOperation", &bases, &Dict::new())?;
    Ok(UNSUPPORTED_OPERATION.get_or_init(|| class))
}

fn unsupported<T>(t: &Thread, message: &str) -> PyResult<T> {
    raise!(t, class = unsupported_operation(t)?, "{message}")
}

/// How much to read. `None` and negative numbers mean everything.
#[derive(Clone, Copy)]
struct Size(isize);

impl Size {
    fn limit(self) -> Option<usize> {
        self.0.try_into().ok()
    }

    fn or_all(self) -> usize {
        self.limit().unwrap_or(usize::MAX)
    }
}

impl FromArg<'_> for Size {
    #[inline]
    fn from_arg(t: &Thread, value: &Value, _: Parameter) -> PyResult<Self> {
        match value.as_small() {
            Some(size) => Ok(Self(size as isize)),
            None if value.is_none() => Ok(Self(-1)),
            None if number::has_index(value) => {
                number::to_index(t, value, exception::OverflowError::static_type()).map(Self)
            }
            None => raise!(t, TypeError, "argument should be integer or None, not '{}'", value.type_name()),
        }
    }
}

/// The bytes that `fill` puts at the start of room for `size`. It answers `None` if reading would block.
fn read_bytes(
    t: &Thread,
    size: usize,
    fill: impl FnOnce(&mut [u8]) -> PyResult<Option<usize>>,
) -> PyResult<Option<Ref<Bytes>>> {
    let mut outcome = Ok(None);
    let bytes = Bytes::overwrite(t, size, |room| outcome = fill(room))?;
    Ok(outcome?.map(|count| if count == size { bytes } else { Bytes::new(&bytes.as_slice()[..count]) }))
}

fn concatenate(t: &Thread, head: &[u8], tail: &[u8]) -> PyResult<Ref<Bytes>> {
    Bytes::overwrite(t, head.len() + tail.len(), |room| {
        let (first, second) = room.split_at_mut(head.len());
        first.copy_from_slice(head);
        second.copy_from_slice(tail);
    })
}

/// The length of the first line, if all of it is there or `limit` cuts it short.
#[inline]
fn line_length(data: &[u8], limit: usize) -> Option<usize> {
    let end = memchr::memchr(b'\n', &data[..data.len().min(limit)]).map(|at| at + 1);
    end.or((data.len() >= limit).then_some(limit))
}
