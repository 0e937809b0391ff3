//! Constructors that take only positional arguments, yet leave keywords to a subclass that has a use for them.

use taipan_core::prelude::*;
use taipan_core::types::SlotId;

/// The arguments of `C.__new__`. Keywords are ignored if `class` has an `__init__` of its own.
#[inline]
pub fn for_new<'a, C: NativeClass>(
    t: &Thread,
    class: &Type,
    args: Args<'a>,
    least: usize,
    most: usize,
) -> PyResult<&'a [Value]> {
    let base = C::static_type();
    positional(t, base, args, least, most, || !class.slots().agree(base.slots(), SlotId::init))
}

/// The argument of `C.__init__`, if any. Keywords are ignored if `class` has a `__new__` of its own.
#[inline]
pub fn for_init<'a, C: NativeClass>(t: &Thread, class: &Type, args: Args<'a>) -> PyResult<Option<&'a Value>> {
    let base = C::static_type();
    Ok(positional(t, base, args, 0, 1, || !class.slots().agree(base.slots(), SlotId::new))?.first())
}

#[inline]
fn positional<'a>(
    t: &Thread,
    base: &Type,
    args: Args<'a>,
    least: usize,
    most: usize,
    ignores_keywords: impl FnOnce() -> bool,
) -> PyResult<&'a [Value]> {
    let args = if args.has_keywords() && ignores_keywords() { Args::new(args.positional()) } else { args };
    if !args.has_keywords() && (least..=most).contains(&args.values().len()) {
        return Ok(args.values());
    }
    args.between(t, base.short_name(), least, most)
}
