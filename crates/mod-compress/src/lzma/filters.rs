//! Filters, to and from the dicts that describe them.

#![expect(unsafe_code, reason = "the library has C's interface")]

use super::{Error, LZMA, check};
use liblzma_sys::*;
use std::ptr::{from_ref, null, null_mut};
use taipan_core::prelude::*;
use taipan_mod_os::convert::unsigned;

const MOST_FILTERS: usize = 4;

/// `lzma_options_delta`, which the bindings lack.
#[derive(Default)]
#[repr(C)]
struct DeltaOptions {
    kind: u32,
    distance: u32,
    reserved: [usize; 4],
}

enum Options {
    Lzma(lzma_options_lzma),
    Delta(DeltaOptions),
    /// For the filters that rewrite the branches in machine code.
    Branch(lzma_options_bcj),
}

struct Filter {
    id: lzma_vli,
    options: Options,
}

pub fn preset(t: &Thread, preset: u32) -> PyResult<lzma_options_lzma> {
    // SAFETY: the options are plain numbers and null pointers.
    unsafe {
        let mut options = std::mem::zeroed();
        if lzma_lzma_preset(&mut options, preset) != 0 {
            raise!(t, class = Error::static_type(), "Invalid compression preset: {preset}");
        }
        Ok(options)
    }
}

/// Fills `fields` from a dict, which may have no other keys but `id`.
fn read_fields(t: &Thread, description: &Value, kind: &str, fields: &mut [(&str, &mut u32)]) -> PyResult<()> {
    let mut read = || {
        description.downcast::<Dict>()?.entries().try_for_each(|(name, value)| {
            let name = name.downcast::<Str>()?;
            match fields.iter_mut().find(|field| name.equals(field.0)) {
                Some((_, field)) => unsigned(t, &value, "uint32_t").ok().map(|number| **field = number),
                None => name.equals("id").then_some(()),
            }
        })
    };
    read().ok_or_else(|| error!(t, ValueError, "Invalid filter specifier for {kind} filter"))
}

impl Filter {
    fn new(t: &Thread, description: &Value) -> PyResult<Self> {
        if !ops::is_mapping(description) {
            raise!(t, TypeError, "Filter specifier must be a dict or dict-like object");
        }
        let Some(id) = ops::find_item(t, description, &"id".into())? else {
            raise!(t, ValueError, "Filter specifier must have an \"id\" entry");
        };
        let id = number::to_u64(t, &id)?;
        let options = match id {
            LZMA_FILTER_LZMA1 | LZMA_FILTER_LZMA2 => {
                let level = ops::find_item(t, description, &"preset".into())?;
                let mut level = level.map_or(Ok(LZMA_PRESET_DEFAULT), |level| unsigned(t, &level, "uint32_t"))?;
                let mut options = preset(t, level)?;
                let fields = &mut [
                    ("preset", &mut level),
                    ("dict_size", &mut options.dict_size),
                    ("lc", &mut options.lc),
                    ("lp", &mut options.lp),
                    ("pb", &mut options.pb),
                    ("mode", &mut options.mode),
                    ("nice_len", &mut options.nice_len),
                    ("mf", &mut options.mf),
                    ("depth", &mut options.depth),
                ];
                read_fields(t, description, "LZMA", fields)?;
                Options::Lzma(options)
            }
            LZMA_FILTER_DELTA => {
                let mut options = DeltaOptions { distance: 1, ..DeltaOptions::default() };
                read_fields(t, description, "delta", &mut [("dist", &mut options.distance)])?;
                Options::Delta(options)
            }
            LZMA_FILTER_X86..=LZMA_FILTER_SPARC => {
                let mut options = lzma_options_bcj { start_offset: 0 };
                read_fields(t, description, "BCJ", &mut [("start_offset", &mut options.start_offset)])?;
                Options::Branch(options)
            }
            _ => raise!(t, ValueError, "Invalid filter ID: {id}"),
        };
        Ok(Self { id, options })
    }

    /// Points into `self`.
    fn raw(&self) -> lzma_filter {
        let options = match &self.options {
            Options::Lzma(options) => from_ref(options).cast_mut().cast(),
            Options::Delta(options) => from_ref(options).cast_mut().cast(),
            Options::Branch(options) => from_ref(options).cast_mut().cast(),
        };
        lzma_filter { id: self.id, options }
    }
}

pub struct Chain(Vec<Filter>);

impl Chain {
    pub fn new(t: &Thread, descriptions: &Value) -> PyResult<Self> {
        let count = ops::length(t, descriptions)?;
        if !ops::is_sequence(descriptions) {
            raise!(t, TypeError, "{} is not a sequence", descriptions.type_name());
        }
        if count > MOST_FILTERS {
            raise!(t, ValueError, "Too many filters - liblzma supports a maximum of {MOST_FILTERS}");
        }
        (0..count)
            .map(|at| Filter::new(t, &ops::get_item(t, descriptions, &at.into())?))
            .collect::<PyResult<_>>()
            .map(Self)
    }

    /// The array that the library takes. It points into `self`.
    pub fn terminated(&self) -> Vec<lzma_filter> {
        self.0.iter().map(Filter::raw).chain([lzma_filter { id: LZMA_VLI_UNKNOWN, options: null_mut() }]).collect()
    }

    pub fn sole_lzma1(&self) -> Option<&lzma_options_lzma> {
        match &self.0[..] {
            [Filter { id: LZMA_FILTER_LZMA1, options: Options::Lzma(options) }] => Some(options),
            _ => None,
        }
    }
}

/// The bytes that stand for a filter's options in a container.
#[function(LZMA, "_encode_filter_properties(filter, /)")]
fn encode(t: &Thread, description: &Value) -> PyResult<Ref<Bytes>> {
    let (filter, mut size) = (Filter::new(t, description)?, 0);
    // SAFETY: the options suit the filter, and the output has the size that the library asks for.
    unsafe {
        check(t, lzma_properties_size(&mut size, &filter.raw()))?;
        let mut encoded = vec![0; size as usize];
        check(t, lzma_properties_encode(&filter.raw(), encoded.as_mut_ptr())).map(|()| Bytes::new(&encoded))
    }
}

/// The dict that describes a filter, from the bytes that stand for its options.
#[function(LZMA, "_decode_filter_properties(filter_id, encoded_props, /)")]
fn decode(t: &Thread, id: &Value, encoded: Buffer) -> PyResult<Ref<Dict>> {
    let (id, encoded) = (number::to_u64(t, id)?, encoded.as_slice());
    let mut chain = [id, LZMA_VLI_UNKNOWN].map(|id| lzma_filter { id, options: null_mut() });
    // SAFETY: the pointer and length are a slice's. The options are of the filter's type, or null, and ours to free.
    let fields = unsafe {
        check(t, lzma_properties_decode(&mut chain[0], null(), encoded.as_ptr(), encoded.len()))?;
        let (options, lzma) = (chain[0].options, chain[0].options.cast::<lzma_options_lzma>());
        let fields = match id {
            LZMA_FILTER_LZMA1 => {
                Some(vec![("lc", (*lzma).lc), ("lp", (*lzma).lp), ("pb", (*lzma).pb), ("dict_size", (*lzma).dict_size)])
            }
            LZMA_FILTER_LZMA2 => Some(vec![("dict_size", (*lzma).dict_size)]),
            LZMA_FILTER_DELTA => Some(vec![("dist", (*options.cast::<DeltaOptions>()).distance)]),
            LZMA_FILTER_X86..=LZMA_FILTER_SPARC => Some(
                options
                    .cast::<lzma_options_bcj>()
                    .as_ref()
                    .map(|it| ("start_offset", it.start_offset))
                    .into_iter()
                    .collect(),
            ),
            _ => None,
        };
        lzma_filters_free(chain.as_mut_ptr(), null());
        fields
    };
    let Some(fields) = fields else { raise!(t, ValueError, "Invalid filter ID: {id}") };
    let description = Dict::new();
    description.set_str(intern!("id"), id.into());
    fields.into_iter().for_each(|(name, number)| description.set_str(&Str::interned(name), number.into()));
    Ok(description)
}
