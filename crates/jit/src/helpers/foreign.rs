//! For `intrinsics/foreign.yaml`.

use std::ptr::NonNull;

use taipan_core::prelude::*;
use taipan_intrinsics::abi::Place;
use taipan_mod_intrinsics::Pointer;

pub fn text(text: &Str) -> Option<Place> {
    let t = Thread::current();
    let utf8 = text.to_str(t).inspect_err(|_| t.clear_exception()).ok()?;
    (!utf8.contains('\0')).then(|| Some(NonNull::from(utf8).cast()))
}

pub fn unsigned(word: i64) -> Value {
    (word as u64).into()
}

pub fn pointer(address: i64) -> Value {
    Pointer::or_none(address as u64)
}
