//! The intrinsic opcodes, dispatched through tables that `intrinsics/opcodes.yaml` generates, and the types that
//! every bound manifest is made of.

pub mod abi;
mod opcodes;

use taipan_core::{exception, ops};
use taipan_mod_typing::intrinsics as typing;

pub use table::{BINARY, BINARY_RECORDS, UNARY, UNARY_RECORDS};

#[allow(clippy::type_complexity)]
mod table {
    use crate::abi::*;

    include!(concat!(env!("OUT_DIR"), "/intrinsics.rs"));
}
