//! The module `_decimal`: what Python sees of `taipan_decimal`.
#![forbid(unsafe_code)]

mod construct;
mod context;
mod convert;
mod current;
mod decimal;
mod methods;
mod operators;
mod signal_dict;
mod signals;

use context::{Context, ROUNDING_NAMES, Settings};
use std::cell::OnceCell;
use taipan_core::import;
use taipan_core::prelude::*;
use taipan_decimal::status::{ANY_INVALID, CLAMPED, DIVISION_BY_ZERO, OVERFLOW, UNDERFLOW};
use taipan_decimal::{MAX_EMAX, MAX_PRECISION, MIN_EMIN, MIN_ETINY, Rounding};
use taipan_mod_memory::contextvars::Variable;

native_module!(DECIMAL, "_decimal", "Decimal floating-point arithmetic.");

/// The objects that an interpreter makes when it first needs them.
struct State {
    exceptions: signals::Exceptions,
    signal_dict: Ref<Type>,
    tuple: Value,
    rational: Value,
    /// Holds the current context.
    variable: Ref<Variable>,
    /// The default, basic and extended contexts, which are copied and never made current.
    templates: [Ref<Context>; 3],
}

static STATE: PerInterpreter<OnceCell<State>> = PerInterpreter::new(OnceCell::new);

impl State {
    #[inline]
    fn get(t: &Thread) -> PyResult<&'static Self> {
        STATE.get().map_or_else(|| Self::make(t).map(|state| STATE.get_or_init(|| state)), Ok)
    }

    #[cold]
    fn make(t: &Thread) -> PyResult<Self> {
        let tuple = call!(
            t,
            &import::import_attribute(t, "collections", "namedtuple")?,
            "DecimalTuple",
            "sign digits exponent"
        )?;
        ops::set_attribute(t, &tuple, intern!("__module__"), &"decimal".into())?;
        let usual = ANY_INVALID | DIVISION_BY_ZERO | OVERFLOW;
        let templates = [
            (28, Rounding::HalfEven, usual),
            (9, Rounding::HalfUp, usual | CLAMPED | UNDERFLOW),
            (9, Rounding::HalfEven, 0),
        ];
        let variable = call!(t, &Variable::static_type().as_value(), "current_context")?;
        Ok(Self {
            exceptions: signals::Exceptions::make(t)?,
            signal_dict: signal_dict::make_class(t)?,
            tuple,
            rational: import::import_attribute(t, "numbers", "Rational")?,
            variable: variable.into_ref().expect("a native class makes its own instances"),
            templates: templates.map(|(precision, rounding, traps)| {
                Context::new(Settings::new(precision, rounding, 999_999, -999_999), [0, traps]).allocate()
            }),
        })
    }
}

#[module_init(DECIMAL)]
fn init(t: &Thread, module: &Module) -> PyResult<()> {
    let state = State::get(t)?;
    call_method!(t, &import::import_attribute(t, "numbers", "Number")?, "register", decimal::Decimal::static_type())?;
    module.add_class::<decimal::Decimal>();
    module.add_class::<Context>();
    module.add("DecimalTuple", &state.tuple);
    state.exceptions.all().for_each(|class| module.add(class.short_name(), class));
    for (name, template) in ["DefaultContext", "BasicContext", "ExtendedContext"].iter().zip(&state.templates) {
        module.add(name, template);
    }
    module.add("HAVE_CONTEXTVAR", true);
    module.add("HAVE_THREADS", true);
    module.add("MAX_PREC", MAX_PRECISION);
    module.add("MAX_EMAX", MAX_EMAX);
    module.add("MIN_EMIN", MIN_EMIN);
    module.add("MIN_ETINY", MIN_ETINY);
    module.add("IEEE_CONTEXT_MAX_BITS", context::IEEE_MAX_BITS);
    ROUNDING_NAMES.iter().for_each(|(_, name)| module.add(name, Str::interned(name)));
    // The versions of the specification, and of the library whose behaviour programs expect.
    module.add("__version__", "1.70");
    module.add("__libmpdec_version__", "4.0.0");
    Ok(())
}
