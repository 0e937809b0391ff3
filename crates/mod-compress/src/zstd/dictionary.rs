//! Dictionaries, which make short messages compress well: using them, and training them.

#![expect(unsafe_code, reason = "the library has C's interface")]

use super::ZSTD;
use super::context::check;
use crate::streaming::{Fault, lock, to_bytes};
use std::collections::HashMap;
use std::ptr::NonNull;
use std::sync::{Arc, Mutex, OnceLock};
use taipan_core::prelude::*;
use zstd_sys::*;

#[derive(Clone, Copy)]
pub enum Usage {
    Digested,
    Undigested,
    Prefix,
}

/// A dictionary's bytes, with the tables that have been made from them.
#[derive(Default)]
pub struct Content {
    pub bytes: Vec<u8>,
    by_level: Mutex<HashMap<i32, NonNull<ZSTD_CDict>>>,
    for_decompression: OnceLock<Option<NonNull<ZSTD_DDict>>>,
}

// SAFETY: the tables belong to no thread.
unsafe impl Send for Content {}
// SAFETY: the tables are only read once they are made.
unsafe impl Sync for Content {}

impl Content {
    pub fn for_compression(&self, level: i32) -> Option<*const ZSTD_CDict> {
        let mut by_level = lock(&self.by_level);
        // SAFETY: the pointer and length are a slice's.
        let digest = || NonNull::new(unsafe { ZSTD_createCDict(self.bytes.as_ptr().cast(), self.bytes.len(), level) });
        let tables = by_level.get(&level).copied().or_else(digest)?;
        by_level.insert(level, tables);
        Some(tables.as_ptr())
    }

    pub fn for_decompression(&self) -> Option<*const ZSTD_DDict> {
        // SAFETY: the pointer and length are a slice's.
        let digest = || NonNull::new(unsafe { ZSTD_createDDict(self.bytes.as_ptr().cast(), self.bytes.len()) });
        Some(self.for_decompression.get_or_init(digest).as_ref()?.as_ptr())
    }
}

impl Drop for Content {
    fn drop(&mut self) {
        // SAFETY: no context refers to the tables any more.
        unsafe {
            lock(&self.by_level).values().for_each(|tables| _ = ZSTD_freeCDict(tables.as_ptr()));
            self.for_decompression.take().flatten().map(|tables| ZSTD_freeDDict(tables.as_ptr()));
        }
    }
}

/// A Zstandard dictionary. With is_raw, any bytes will do. Compressors and decompressors can share one.
#[class("compression.zstd.ZstdDict")]
pub struct Dictionary {
    header: Header,
    #[untraced]
    content: Arc<Content>,
    id: u32,
}

#[slot(Dictionary, new, "ZstdDict(dict_content, /, *, is_raw=False)")]
fn new(t: &Thread, _class: &Type, data: Buffer, is_raw: bool) -> PyResult<Ref<Dictionary>> {
    if data.len() < 8 {
        raise!(t, ValueError, "Zstandard dictionary content too short (must have at least eight bytes)");
    }
    let mut content = Content::default();
    content.bytes = data.to_vec();
    // SAFETY: the pointer and length are a slice's.
    let id = unsafe { ZSTD_getDictID_fromDict(content.bytes.as_ptr().cast(), content.bytes.len()) };
    if id == 0 && !is_raw {
        raise!(t, ValueError, "invalid Zstandard dictionary");
    }
    Ok(Dictionary { header: Header::new(), content: Arc::new(content), id }.allocate())
}

/// A dictionary, or a pair of one and how to use it.
pub fn with_usage<'a>(t: &Thread, given: &'a Value, default: Usage) -> PyResult<(&'a Arc<Content>, Usage)> {
    let (dictionary, usage) = match given.downcast_exact::<Tuple>().map(Tuple::as_slice) {
        Some([dictionary, usage]) if dictionary.is_instance::<Dictionary>() && number::is_int(usage) => (
            dictionary,
            [Usage::Digested, Usage::Undigested, Usage::Prefix].get(number::to_i32(t, usage)? as usize).copied(),
        ),
        _ => (given, Some(default)),
    };
    let content = dictionary.downcast::<Dictionary>().map(|dictionary| &dictionary.content);
    content.zip(usage).ok_or_else(|| error!(t, TypeError, "zstd_dict argument should be a ZstdDict object."))
}

/// The number that frames name it by, or 0 for raw content.
#[getter(Dictionary, "dict_id")]
fn id(this: &Dictionary) -> u32 {
    this.id
}

#[getter(Dictionary, "dict_content")]
fn content(this: &Dictionary) -> Ref<Bytes> {
    Bytes::new(&this.content.bytes)
}

/// Pass this to have the dictionary's tables made once and kept. Their settings may override a compressor's own.
#[getter(Dictionary, "as_digested_dict")]
fn as_digested(this: &Dictionary) -> (&Dictionary, i32) {
    (this, Usage::Digested as i32)
}

/// Pass this to have the dictionary loaded afresh, which leaves a compressor's settings alone.
#[getter(Dictionary, "as_undigested_dict")]
fn as_undigested(this: &Dictionary) -> (&Dictionary, i32) {
    (this, Usage::Undigested as i32)
}

/// Pass this to have the bytes stand before the first frame, as an older version of its data.
#[getter(Dictionary, "as_prefix")]
fn as_prefix(this: &Dictionary) -> (&Dictionary, i32) {
    (this, Usage::Prefix as i32)
}

#[slot(Dictionary, length)]
fn length(this: &Dictionary) -> usize {
    this.content.bytes.len()
}

#[slot(Dictionary, repr)]
fn repr(this: &Dictionary) -> String {
    format!("<ZstdDict dict_id={} dict_size={}>", this.id, length(this))
}

/// Has `make` fill a dictionary of at most `capacity` bytes, given the checked sizes of the samples and their number.
fn build(
    t: &Thread,
    (samples, sizes): (&Bytes, &Tuple),
    capacity: isize,
    action: &'static str,
    make: impl FnOnce(&mut [u8], *const usize, u32) -> usize,
) -> PyResult<Ref<Bytes>> {
    if capacity <= 0 {
        raise!(t, ValueError, "dict_size argument should be positive number.");
    }
    let size = |size: &Value| match number::is_int(size) {
        true => number::to_isize_clamped(t, size).map(|size| size as usize),
        false => raise!(t, TypeError, "an integer is required"),
    };
    let sizes: Vec<_> = sizes.as_slice().iter().map(size).collect::<PyResult<_>>()?;
    let total = sizes.iter().try_fold(0usize, |total, &size| total.checked_add(size));
    let Some(count) = u32::try_from(sizes.len()).ok().filter(|_| total == Some(samples.len())) else {
        raise!(t, ValueError, "The samples size tuple doesn't match the concatenation's size.");
    };
    let mut result = 0;
    let room = Bytes::build(t, capacity as usize, |room| result = t.without_gil(|| make(room, sizes.as_ptr(), count)))?;
    to_bytes(t, &room.as_slice()[..check(result, action).map_err(|failure| failure.raise(t))?])
}

/// The content of a dictionary of at most dict_size bytes, learned from samples that are laid end to end.
#[function(ZSTD, "train_dict(samples_bytes, samples_sizes, dict_size, /)")]
fn train(t: &Thread, samples: &Bytes, sizes: &Tuple, capacity: isize) -> PyResult<Ref<Bytes>> {
    // SAFETY: the room is a slice, and the sizes add up to that of the samples.
    build(t, (samples, sizes), capacity, "train the Zstandard dictionary", |room, sizes, count| unsafe {
        ZDICT_trainFromBuffer(room.as_mut_ptr().cast(), room.len(), samples.data().cast(), sizes, count)
    })
}

/// As train_dict, but from given content, to which the samples add only statistics.
#[function(ZSTD, "finalize_dict(custom_dict_bytes, samples_bytes, samples_sizes, dict_size, compression_level, /)")]
fn finalize(
    t: &Thread,
    base: &Bytes,
    samples: &Bytes,
    sizes: &Tuple,
    capacity: isize,
    level: i32,
) -> PyResult<Ref<Bytes>> {
    let (base, options) =
        (base.as_slice(), ZDICT_params_t { compressionLevel: level, notificationLevel: 0, dictID: 0 });
    // SAFETY: the room and the base are slices, and the sizes add up to that of the samples.
    build(t, (samples, sizes), capacity, "finalize the Zstandard dictionary", |room, sizes, count| unsafe {
        let (out, samples) = (room.as_mut_ptr().cast(), samples.data().cast());
        ZDICT_finalizeDictionary(out, room.len(), base.as_ptr().cast(), base.len(), samples, sizes, count, options)
    })
}
