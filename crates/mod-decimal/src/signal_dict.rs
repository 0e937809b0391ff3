//! The mappings `Context.flags` and `Context.traps`.

use crate::{State, signals};
use std::cell::Cell;
use std::rc::{Rc, Weak};
use taipan_core::import;
use taipan_core::prelude::*;
use taipan_decimal::status::Status;

pub const FLAGS: usize = 0;
pub const TRAPS: usize = 1;

/// A context's flags and traps, which its mappings see for as long as it lives.
pub struct SignalSets(pub Rc<[Cell<Status>; 2]>);

impl Trace for SignalSets {
    const HOLDS_REFERENCES: bool = false;
}

#[class("decimal.SignalDictMixin", subclassable, unhashable)]
pub struct SignalDict {
    header: Header,
    source: Source,
}

/// The sets, and `FLAGS` or `TRAPS`.
#[derive(Default)]
struct Source(Weak<[Cell<Status>; 2]>, usize);

impl Trace for Source {
    const HOLDS_REFERENCES: bool = false;
}

impl SignalDict {
    pub fn view(t: &Thread, sets: &SignalSets, which: usize) -> PyResult {
        Ok(Self { header: Header::new(), source: Source(Rc::downgrade(&sets.0), which) }
            .allocate_as(&State::get(t)?.signal_dict)
            .into())
    }

    fn sets(&self, t: &Thread) -> PyResult<Rc<[Cell<Status>; 2]>> {
        self.source.0.upgrade().ok_or_else(|| error!(t, ValueError, "invalid signal dict"))
    }

    pub fn status(&self, t: &Thread) -> PyResult<Status> {
        Ok(self.sets(t)?[self.source.1].get())
    }

    fn entries(&self, t: &Thread) -> PyResult<impl Iterator<Item = (&'static Type, bool)>> {
        let status = self.status(t)?;
        Ok(signals::signals(t)?.iter().map(move |(bits, class)| (&**class, bits & status != 0)))
    }
}

/// The subclass that has all of a mutable mapping's methods.
pub fn make_class(t: &Thread) -> PyResult<Ref<Type>> {
    let mapping = import::import_attribute(t, "_collections_abc", "MutableMapping")?;
    let namespace = Dict::new();
    namespace.set_str(intern!("__module__"), "abc".into());
    let class = call!(t, &mapping.class().as_value(), "SignalDict", (SignalDict::static_type(), &mapping), namespace)?;
    let derived = class.into_ref::<Type>().ok().filter(|class| class.has_layout_of(SignalDict::static_type()));
    derived.ok_or_else(|| error!(t, TypeError, "MutableMapping's metaclass must make a subclass"))
}

#[slot(SignalDict, new)]
fn new(class: &Type, _args: Args) -> Ref<SignalDict> {
    SignalDict { header: Header::new(), source: Source::default() }.allocate_as(class)
}

#[slot(SignalDict, length)]
fn length(t: &Thread, this: &SignalDict) -> PyResult<usize> {
    this.status(t).map(|_| signals::SIGNAL_COUNT)
}

#[slot(SignalDict, iter)]
fn iter(t: &Thread, this: &SignalDict) -> PyResult {
    ops::iter(t, &Tuple::from_vec(this.entries(t)?.map(|(class, _)| class.into()).collect()).into())
}

#[slot(SignalDict, get_item)]
fn get_item(t: &Thread, this: &SignalDict, key: &Value) -> PyResult {
    Ok((this.status(t)? & signals::from_class(t, key)? != 0).into())
}

#[slot(SignalDict, set_item)]
fn set_item(t: &Thread, this: &SignalDict, key: &Value, value: Option<&Value>) -> PyResult<()> {
    let sets = this.sets(t)?;
    let Some(value) = value else { raise!(t, ValueError, "signal keys cannot be deleted") };
    let (bits, is_set) = (signals::from_class(t, key)?, ops::truth(t, value)?);
    sets[this.source.1].update(|status| if is_set { status | bits } else { status & !bits });
    Ok(())
}

#[slot(SignalDict, repr)]
fn repr(t: &Thread, this: &SignalDict) -> PyResult<String> {
    let show = |(class, is_set): (&Type, _)| {
        format!("<class 'decimal.{}'>:{}", class.short_name(), if is_set { "True" } else { "False" })
    };
    Ok(format!("{{{}}}", this.entries(t)?.map(show).collect::<Vec<_>>().join(", ")))
}

#[slot(SignalDict, compare)]
fn compare(t: &Thread, this: &SignalDict, other: &Value, op: Comparison) -> PyResult {
    let own = this.status(t)?;
    let others = match other.downcast::<SignalDict>() {
        _ if !op.is_equality() => None,
        Some(other) => Some(other.status(t)?),
        None if other.is_instance::<Dict>() => t.catch::<exception::KeyError, _>(signals::from_dict(t, other))?,
        None => None,
    };
    let Some(others) = others else { return Ok(Value::not_implemented()) };
    let same = signals::signals(t)?.iter().all(|(bits, _)| (bits & own == 0) == (bits & others == 0));
    Ok(op.holds(&same, &true).into())
}

/// Give the entries as a plain dict.
#[method(SignalDict, "copy(self, /)")]
fn copy(t: &Thread, this: &SignalDict) -> PyResult<Ref<Dict>> {
    let dict = Dict::new();
    this.entries(t)?.try_for_each(|(class, is_set)| dict.set(t, class.into(), is_set.into()))?;
    Ok(dict)
}
