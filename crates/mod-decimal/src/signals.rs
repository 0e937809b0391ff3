//! The exception classes, and the conditions that each stands for.

use crate::State;
use taipan_core::exception::{ArithmeticError, KeyError, TypeError, ZeroDivisionError};
use taipan_core::prelude::*;
use taipan_decimal::status::*;

pub const SIGNAL_COUNT: usize = 9;

type Classes<const N: usize> = [(Status, Ref<Type>); N];

pub struct Exceptions {
    base: Ref<Type>,
    /// The first that is trapped is the one raised.
    pub signals: Classes<SIGNAL_COUNT>,
    /// The causes of an invalid operation.
    conditions: Classes<5>,
}

impl Exceptions {
    pub fn make(t: &Thread) -> PyResult<Self> {
        let class = |name: &str, bases: &[&Type]| Type::create(t, &format!("decimal.{name}"), bases, &Dict::new());
        let base = class("DecimalException", &[ArithmeticError::static_type()])?;
        let plain = |name| class(name, &[&base]);
        let (invalid, inexact) = (plain("InvalidOperation")?, plain("Inexact")?);
        let (rounded, subnormal) = (plain("Rounded")?, plain("Subnormal")?);
        let conditions = [
            (INVALID_OPERATION, invalid.clone()),
            (CONVERSION_SYNTAX, class("ConversionSyntax", &[&invalid])?),
            (DIVISION_IMPOSSIBLE, class("DivisionImpossible", &[&invalid])?),
            (DIVISION_UNDEFINED, class("DivisionUndefined", &[&invalid, ZeroDivisionError::static_type()])?),
            (0, class("InvalidContext", &[&invalid])?),
        ];
        let signals = [
            (ANY_INVALID, invalid),
            (FLOAT_OPERATION, class("FloatOperation", &[&base, TypeError::static_type()])?),
            (DIVISION_BY_ZERO, class("DivisionByZero", &[&base, ZeroDivisionError::static_type()])?),
            (OVERFLOW, class("Overflow", &[&inexact, &rounded])?),
            (UNDERFLOW, class("Underflow", &[&inexact, &rounded, &subnormal])?),
            (SUBNORMAL, subnormal),
            (INEXACT, inexact),
            (ROUNDED, rounded),
            (CLAMPED, plain("Clamped")?),
        ];
        Ok(Self { base, signals, conditions })
    }

    pub fn all(&self) -> impl Iterator<Item = &Type> {
        self.signals.iter().chain(&self.conditions).map(|(_, class)| &**class).chain([&*self.base])
    }
}

pub fn signals(t: &Thread) -> PyResult<&'static Classes<SIGNAL_COUNT>> {
    Ok(&State::get(t)?.exceptions.signals)
}

fn select<'a>(classes: impl IntoIterator<Item = &'a (Status, Ref<Type>)>, status: Status) -> Ref<List> {
    List::from_vec(classes.into_iter().filter(|(bits, _)| bits & status != 0).map(|(_, class)| class.into()).collect())
}

#[cold]
pub fn raise_trapped<T>(t: &Thread, trapped: Status) -> PyResult<T> {
    if trapped & OUT_OF_MEMORY != 0 {
        return Err(exception::memory_error(t));
    }
    let Exceptions { signals, conditions, .. } = &State::get(t)?.exceptions;
    let (_, class) = signals.iter().find(|(bits, _)| bits & trapped != 0).expect("each condition has a signal");
    Err(exception::raise_with(t, class, &[select(conditions.iter().chain(&signals[1..]), trapped).into()]))
}

fn not_a_signal(t: &Thread) -> Raised {
    error!(
        t,
        KeyError,
        "valid values for signals are:\n  [InvalidOperation, FloatOperation, DivisionByZero,\n   \
         Overflow, Underflow, Subnormal, Inexact, Rounded,\n   Clamped]"
    )
}

pub fn from_class(t: &Thread, class: &Value) -> PyResult<Status> {
    signals(t)?.iter().find(|(_, it)| class.is(&it.as_value())).map(|(bits, _)| *bits).ok_or_else(|| not_a_signal(t))
}

pub fn from_list(t: &Thread, list: &List) -> PyResult<Status> {
    list.items().try_fold(0, |status, class| Ok(status | from_class(t, &class)?))
}

pub fn to_list(t: &Thread, status: Status) -> PyResult<Ref<List>> {
    Ok(select(signals(t)?, status))
}

/// From a dict that has a truth value for each signal.
pub fn from_dict(t: &Thread, value: &Value) -> PyResult<Status> {
    let Some(dict) = value.downcast::<Dict>() else { raise!(t, TypeError, "argument must be a signal dict") };
    let invalid = || error!(t, class = KeyError::static_type(), "invalid signal dict");
    if dict.len() != SIGNAL_COUNT {
        return Err(invalid());
    }
    signals(t)?.iter().try_fold(0, |status, (bits, class)| {
        let is_set = ops::truth(t, &dict.get(t, &class.as_value())?.ok_or_else(invalid)?)?;
        Ok(if is_set { status | bits } else { status })
    })
}

/// The signals' names, as a context's `repr` lists them.
pub fn describe(t: &Thread, status: Status) -> PyResult<String> {
    let mut present: Vec<_> = signals(t)?.iter().filter(|(bits, _)| bits & status != 0).collect();
    present.sort_by_key(|(bits, _)| (bits & status).trailing_zeros());
    Ok(present.iter().map(|(_, class)| class.short_name()).collect::<Vec<_>>().join(", "))
}
