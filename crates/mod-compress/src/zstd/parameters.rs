//! The numbered parameters of compression and decompression.

use super::{ZSTD, context};
use crate::streaming::Fault;
use taipan_core::prelude::*;
use zstd_sys::ZSTD_cParameter::*;
use zstd_sys::ZSTD_dParameter::*;
use zstd_sys::ZSTD_strategy::*;

pub const LEVEL: i32 = ZSTD_c_compressionLevel as i32;

/// The library's name, the number, and the name in `compression.zstd`.
type Known = (&'static str, i32, &'static str);

macro_rules! known {
    ($($constant:ident $name:literal)*) => { &[$((stringify!($constant), $constant as i32, $name)),*] };
}

const COMPRESSION: &[Known] = known! {
    ZSTD_c_compressionLevel "compression_level" ZSTD_c_windowLog "window_log" ZSTD_c_hashLog "hash_log"
    ZSTD_c_chainLog "chain_log" ZSTD_c_searchLog "search_log" ZSTD_c_minMatch "min_match"
    ZSTD_c_targetLength "target_length" ZSTD_c_strategy "strategy"
    ZSTD_c_enableLongDistanceMatching "enable_long_distance_matching" ZSTD_c_ldmHashLog "ldm_hash_log"
    ZSTD_c_ldmMinMatch "ldm_min_match" ZSTD_c_ldmBucketSizeLog "ldm_bucket_size_log"
    ZSTD_c_ldmHashRateLog "ldm_hash_rate_log" ZSTD_c_contentSizeFlag "content_size_flag"
    ZSTD_c_checksumFlag "checksum_flag" ZSTD_c_dictIDFlag "dict_id_flag" ZSTD_c_nbWorkers "nb_workers"
    ZSTD_c_jobSize "job_size" ZSTD_c_overlapLog "overlap_log"
};
const DECOMPRESSION: &[Known] = known! { ZSTD_d_windowLogMax "window_log_max" };

pub fn add_constants(module: &Module) {
    COMPRESSION.iter().chain(DECOMPRESSION).for_each(|&(name, number, _)| module.add(name, number));
    for strategy in [
        ZSTD_fast,
        ZSTD_dfast,
        ZSTD_greedy,
        ZSTD_lazy,
        ZSTD_lazy2,
        ZSTD_btlazy2,
        ZSTD_btopt,
        ZSTD_btultra,
        ZSTD_btultra2,
    ] {
        module.add(&format!("{strategy:?}"), strategy as i32);
    }
}

/// The enums of the parameters of compression and of decompression.
static ENUMS: PerInterpreter<Field<Option<[Ref<Type>; 2]>>> = PerInterpreter::new(Field::empty);

/// Name the enums of the two kinds of parameter, so that one given for the other is caught.
#[function(ZSTD, "set_parameter_types(c_parameter_type, d_parameter_type)")]
fn set_enums(compression: Ref<Type>, decompression: Ref<Type>) {
    ENUMS.set(Some([compression, decompression]));
}

/// The least and the greatest value of a parameter.
#[function(ZSTD, "get_param_bounds(parameter, is_compress)")]
pub fn bounds(t: &Thread, parameter: i32, compresses: bool) -> PyResult<(i32, i32)> {
    context::bounds(parameter, compresses).map_err(|failure| failure.raise(t))
}

/// Hands each item of a dict of options to `set`, which says whether the library took it.
pub fn apply(
    t: &Thread,
    options: &Value,
    compresses: bool,
    mut set: impl FnMut(i32, i32) -> PyResult<bool>,
) -> PyResult<()> {
    let (class, kind, known, other_kind) = match compresses {
        true => ("ZstdCompressor", "compression", COMPRESSION, "Decompression"),
        false => ("ZstdDecompressor", "decompression", DECOMPRESSION, "Compression"),
    };
    let Some(options) = options.downcast::<Dict>() else {
        raise!(t, TypeError, "{class}() argument 'options' must be dict, not {}", options.type_name());
    };
    for (key, value) in options.entries() {
        if ENUMS.get().is_some_and(|enums| key.class().is(&enums[usize::from(compresses)])) {
            raise!(t, TypeError, "{kind} options dictionary key must not be a {other_kind}Parameter attribute");
        }
        let (key, value) = (number::to_i32(t, &key)?, number::to_i32(t, &value)?);
        if !set(key, value)? {
            let name = known
                .iter()
                .find(|it| it.1 == key)
                .map_or_else(|| format!("unknown parameter (key {key})"), |it| it.2.into());
            let Ok((least, most)) = context::bounds(key, compresses) else {
                raise!(t, ValueError, "invalid {kind} parameter '{name}'");
            };
            raise!(
                t,
                ValueError,
                "{kind} parameter '{name}' received an illegal value {value}; the valid range is [{least}, {most}]"
            );
        }
    }
    Ok(())
}
