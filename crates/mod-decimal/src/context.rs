//! The class `Context`: its settings, and how it reports what an operation met.

use crate::decimal::{as_short, wrap};
use crate::signal_dict::{FLAGS, SignalDict, SignalSets, TRAPS};
use crate::{DECIMAL, State, signals};
use std::cell::{Cell, OnceCell};
use std::ops::RangeInclusive;
use std::rc::Rc;
use taipan_core::prelude::*;
use taipan_decimal::status::{INVALID_OPERATION, OUT_OF_MEMORY, Status};
use taipan_decimal::{Context as Arithmetic, MAX_EMAX, MAX_PRECISION, MIN_EMIN, Rounding, Short};

pub const IEEE_MAX_BITS: i64 = 512;

/// In the order of the enum.
pub const ROUNDING_NAMES: [(Rounding, &str); 8] = [
    (Rounding::Up, "ROUND_UP"),
    (Rounding::Down, "ROUND_DOWN"),
    (Rounding::Ceiling, "ROUND_CEILING"),
    (Rounding::Floor, "ROUND_FLOOR"),
    (Rounding::HalfUp, "ROUND_HALF_UP"),
    (Rounding::HalfDown, "ROUND_HALF_DOWN"),
    (Rounding::HalfEven, "ROUND_HALF_EVEN"),
    (Rounding::ZeroFiveUp, "ROUND_05UP"),
];

pub fn parse_rounding(t: &Thread, value: &Value) -> PyResult<Rounding> {
    let name = value.downcast::<Str>().and_then(Str::as_ascii);
    ROUNDING_NAMES.iter().find(|it| Some(it.1) == name).map(|it| it.0).ok_or_else(|| {
        error!(
            t,
            TypeError,
            "valid values for rounding are:\n  [ROUND_CEILING, ROUND_FLOOR, ROUND_UP, ROUND_DOWN,\n   \
             ROUND_HALF_UP, ROUND_HALF_DOWN, ROUND_HALF_EVEN,\n   ROUND_05UP]"
        )
    })
}

#[derive(Clone, Copy)]
pub struct Settings {
    /// Its status is always 0.
    pub arithmetic: Arithmetic,
    pub capitals: bool,
}

impl Settings {
    pub fn new(precision: i64, rounding: Rounding, emax: i64, emin: i64) -> Self {
        Self { arithmetic: Arithmetic { precision, emax, emin, rounding, clamp: false, status: 0 }, capitals: true }
    }
}

/// The precision, rounding and exponent limits of decimal arithmetic, the signals that raise an exception, and the
/// flags that record which signals have occurred.
///
/// >>> print(Context(prec=3, rounding=ROUND_DOWN).divide(2, 3))
/// 0.666
#[class("decimal.Context", subclassable)]
pub struct Context {
    header: Header,
    pub settings: Cell<Settings>,
    sets: SignalSets,
    views: [OnceCell<Value>; 2],
}

impl Context {
    /// `sets` are the flags and the traps.
    pub fn new(settings: Settings, sets: [Status; 2]) -> Self {
        let sets = SignalSets(Rc::new(sets.map(Cell::new)));
        Self { header: Header::new(), settings: Cell::new(settings), sets, views: Default::default() }
    }

    pub fn duplicate(&self) -> Self {
        Self::new(self.settings.get(), self.sets.0.each_ref().map(Cell::get))
    }

    #[inline]
    pub fn flags(&self) -> &Cell<Status> {
        &self.sets.0[FLAGS]
    }

    #[inline]
    fn traps(&self) -> &Cell<Status> {
        &self.sets.0[TRAPS]
    }

    /// Sets the flags, and raises if one is trapped.
    #[inline]
    pub fn signal(&self, t: &Thread, status: Status) -> PyResult<()> {
        self.flags().update(|flags| flags | if status & OUT_OF_MEMORY == 0 { status } else { INVALID_OPERATION });
        match status & (self.traps().get() | OUT_OF_MEMORY) {
            0 => Ok(()),
            trapped => signals::raise_trapped(t, trapped),
        }
    }

    #[inline(always)]
    pub fn run<R>(&self, t: &Thread, operation: impl FnOnce(&mut Arithmetic) -> R) -> PyResult<R> {
        let mut arithmetic = self.settings.get().arithmetic;
        let result = operation(&mut arithmetic);
        self.signal(t, arithmetic.status)?;
        Ok(result)
    }

    /// The result of a fast path, unless an operand is not short or the path declines.
    #[inline(always)]
    pub fn run_short(
        &self,
        t: &Thread,
        [a, b]: [&Value; 2],
        operation: impl FnOnce(&mut Arithmetic, Short, Short) -> Option<Short>,
    ) -> Option<PyResult> {
        let mut arithmetic = self.settings.get().arithmetic;
        let result = wrap(operation(&mut arithmetic, as_short(a)?, as_short(b)?)?.into());
        Some(self.signal(t, arithmetic.status).map(|()| result))
    }

    fn view(&self, t: &Thread, which: usize) -> PyResult {
        if let Some(view) = self.views[which].get() {
            return Ok(view.clone());
        }
        let view = SignalDict::view(t, &self.sets, which)?;
        Ok(self.views[which].get_or_init(|| view).clone())
    }

    fn assign_signals(&self, t: &Thread, which: usize, value: &Value) -> PyResult<()> {
        self.sets.0[which].set(match value.downcast::<SignalDict>() {
            Some(view) => view.status(t)?,
            None => signals::from_dict(t, value)?,
        });
        Ok(())
    }

    /// Assigns the attribute at `index` in `ATTRIBUTES`.
    fn assign(&self, t: &Thread, index: usize, value: &Value) -> PyResult<()> {
        let within = |range: RangeInclusive<i64>, complaint: &str| {
            if !number::is_int(value) {
                raise!(t, TypeError, "an integer is required");
            }
            Some(number::to_isize(t, value)? as i64)
                .filter(|it| range.contains(it))
                .ok_or_else(|| error!(t, ValueError, "{complaint}"))
        };
        let Settings { mut arithmetic, mut capitals } = self.settings.get();
        match ATTRIBUTES[index] {
            "prec" => arithmetic.precision = within(1..=MAX_PRECISION, "valid range for prec is [1, MAX_PREC]")?,
            "rounding" => arithmetic.rounding = parse_rounding(t, value)?,
            "Emin" => arithmetic.emin = within(MIN_EMIN..=0, "valid range for Emin is [MIN_EMIN, 0]")?,
            "Emax" => arithmetic.emax = within(0..=MAX_EMAX, "valid range for Emax is [0, MAX_EMAX]")?,
            "capitals" => capitals = within(0..=1, "valid values for capitals are 0 or 1")? == 1,
            "clamp" => arithmetic.clamp = within(0..=1, "valid values for clamp are 0 or 1")? == 1,
            name => return self.assign_signals(t, if name == "flags" { FLAGS } else { TRAPS }, value),
        }
        self.settings.set(Settings { arithmetic, capitals });
        Ok(())
    }

    /// Assigns the arguments of `ATTRIBUTES` that are not `None`. Here signals may come as a list.
    pub fn configure(&self, t: &Thread, arguments: &[Option<&Value>]) -> PyResult<()> {
        for (index, argument) in arguments.iter().enumerate() {
            let Some(value) = argument.and_then(Value::unless_none) else { continue };
            match index.checked_sub(ATTRIBUTES.len() - 2).zip(value.downcast::<List>()) {
                Some((which, list)) => self.sets.0[which].set(signals::from_list(t, list)?),
                None => self.assign(t, index, value)?,
            }
        }
        Ok(())
    }
}

pub const ATTRIBUTES: [&str; 8] = ["prec", "rounding", "Emin", "Emax", "capitals", "clamp", "flags", "traps"];

#[slot(
    Context,
    new,
    "Context(prec=None, rounding=None, Emin=None, Emax=None, capitals=None, clamp=None, flags=None, traps=None)"
)]
fn new(t: &Thread, class: &Type, _args: Args) -> PyResult<Ref<Context>> {
    Ok(State::get(t)?.templates[0].duplicate().allocate_as(class))
}

#[slot(Context, init)]
fn init(t: &Thread, this: &Context, args: Args) -> PyResult<()> {
    static SIGNATURE: taipan_core::native::Signature = crate::current::optional_parameters(&ATTRIBUTES);
    this.configure(t, &SIGNATURE.bind::<8>(t, &this.as_value(), args)?)
}

#[slot(Context, set_attribute)]
fn set_attribute(t: &Thread, this: &Context, name: &Str, value: Option<&Value>) -> PyResult<()> {
    let Some(given) = value else { raise!(t, AttributeError, "context attributes cannot be deleted") };
    match ATTRIBUTES.iter().position(|it| name.equals(it)) {
        Some(index) if this.is_exact() => this.assign(t, index, given),
        _ => ops::generic_set_attribute(t, &this.as_value(), name, value),
    }
}

macro_rules! attributes {
    ($($index:literal $name:tt: |$t:tt, $this:ident| $value:expr;)*) => {$(
        const _: () = {
            #[getter(Context, $name)]
            fn get(t: &Thread, $this: &Context) -> PyResult {
                let $t = t;
                Ok($value.into())
            }

            #[setter(Context, $name)]
            fn set(t: &Thread, this: &Context, value: Option<&Value>) -> PyResult<()> {
                let Some(value) = value else { return set_attribute(t, this, Str::empty(), None) };
                this.assign(t, $index, value)
            }
        };
    )*};
}

attributes! {
    0 "prec": |_, this| this.settings.get().arithmetic.precision;
    1 "rounding": |_, this| Str::interned(rounding_name(this));
    2 "Emin": |_, this| this.settings.get().arithmetic.emin;
    3 "Emax": |_, this| this.settings.get().arithmetic.emax;
    4 "capitals": |_, this| u8::from(this.settings.get().capitals);
    5 "clamp": |_, this| u8::from(this.settings.get().arithmetic.clamp);
    6 "flags": |t, this| this.view(t, FLAGS)?;
    7 "traps": |t, this| this.view(t, TRAPS)?;
}

fn rounding_name(this: &Context) -> &'static str {
    ROUNDING_NAMES[this.settings.get().arithmetic.rounding as usize].1
}

#[slot(Context, repr)]
fn repr(t: &Thread, this: &Context) -> PyResult<String> {
    let Settings { arithmetic: Arithmetic { precision, emin, emax, clamp, .. }, capitals } = this.settings.get();
    let (rounding, capitals, clamp) = (rounding_name(this), u8::from(capitals), u8::from(clamp));
    let (flags, traps) = (signals::describe(t, this.flags().get())?, signals::describe(t, this.traps().get())?);
    Ok(format!(
        "Context(prec={precision}, rounding={rounding}, Emin={emin}, Emax={emax}, capitals={capitals}, \
         clamp={clamp}, flags=[{flags}], traps=[{traps}])"
    ))
}

#[method(Context, "__reduce__(self, /)")]
fn reduce(t: &Thread, this: &Context) -> PyResult {
    let Settings { arithmetic: Arithmetic { precision, emin, emax, clamp, .. }, capitals } = this.settings.get();
    let (flags, traps) = (signals::to_list(t, this.flags().get())?, signals::to_list(t, this.traps().get())?);
    let arguments =
        tuple![precision, rounding_name(this), emin, emax, u8::from(capitals), u8::from(clamp), flags, traps];
    Ok((this.class(), arguments).into())
}

/// Give a context with the same settings, flags and traps.
#[method(Context, "copy(self, /)")]
#[method(Context, "__copy__(self, /)")]
fn copy(this: &Context) -> Ref<Context> {
    this.duplicate().allocate()
}

/// Forget which signals have occurred.
#[method(Context, "clear_flags(self, /)")]
fn clear_flags(this: &Context) {
    this.flags().set(0);
}

/// Let no signal raise an exception.
#[method(Context, "clear_traps(self, /)")]
fn clear_traps(this: &Context) {
    this.traps().set(0);
}

/// Give the smallest exponent of a subnormal result: Emin - prec + 1.
#[method(Context, "Etiny(self, /)")]
fn etiny(this: &Context) -> i64 {
    this.settings.get().arithmetic.etiny()
}

/// Give the largest exponent of a result when clamp is 1: Emax - prec + 1.
#[method(Context, "Etop(self, /)")]
fn etop(this: &Context) -> i64 {
    this.settings.get().arithmetic.etop()
}

/// Give the context of an IEEE 754 interchange format, whose width is a multiple of 32 bits.
#[function(DECIMAL, "IEEEContext(bits, /)")]
fn ieee_context(t: &Thread, bits: i64) -> PyResult<Ref<Context>> {
    if !(1..=IEEE_MAX_BITS).contains(&bits) || bits % 32 != 0 {
        raise!(t, ValueError, "argument must be a multiple of 32, with a maximum of {IEEE_MAX_BITS}");
    }
    let emax = 3 << (bits / 16 + 3);
    let mut settings = Settings::new(bits / 32 * 9 - 2, Rounding::HalfEven, emax, 1 - emax);
    settings.arithmetic.clamp = true;
    Ok(Context::new(settings, [0, 0]).allocate())
}
