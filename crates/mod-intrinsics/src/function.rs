//! A library's function as Python calls it: a built-in function that chooses among overloads.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;
use std::ffi::CStr;

use smallvec::SmallVec;
use taipan_ccall::Returned;
use taipan_core::descriptor::BuiltinFunction;
use taipan_core::native::NativeFunction;
use taipan_core::native::plural;
use taipan_core::prelude::*;
use taipan_ir::{Callee, Foreign};
use taipan_manifest::foreign::{Fit, Form, Number, Overload, candidates};

use crate::Pointer;
use crate::arguments::{Arguments, classify};

/// Never freed, since profiles and compiled code refer to it.
#[repr(C)]
pub struct Function {
    native: NativeFunction,
    pub overloads: Vec<Overload>,
    callees: OnceCell<Vec<Callee>>,
}

/// By the address of `native`.
static ALL: Global<RefCell<BTreeMap<usize, &'static Function>>> = Global::new(RefCell::new(BTreeMap::new()));

impl Function {
    pub(crate) fn create(
        module: &Module,
        name: &str,
        doc: String,
        mut overloads: Vec<Overload>,
    ) -> Ref<BuiltinFunction> {
        // A float is narrowed only if no overload takes it whole.
        overloads.sort_by_key(|it| it.params.iter().filter(|param| param.form == Form::Number(Number::F32)).count());
        let count = overloads[0].params.len();
        let text_signature = match overloads.iter().all(|overload| overload.params.len() == count) {
            true if count == 0 => "()",
            true => format!("({}/)", (1..=count).map(|at| format!("arg{at}, ")).collect::<String>()).leak(),
            false => "(*args)",
        };
        let native = NativeFunction { name: name.to_owned().leak(), text_signature, doc: doc.leak(), call };
        let this: &Self = Box::leak(Box::new(Self { native, overloads, callees: OnceCell::new() }));
        ALL.borrow_mut().insert(std::ptr::from_ref(this).expose_provenance(), this);
        let builtin = BuiltinFunction::reflexive(&this.native, Some(module.to_value()));
        builtin.module.set(module.dict().get_str(intern!("__name__")));
        builtin
    }

    pub fn of(native: &NativeFunction) -> Option<&'static Self> {
        ALL.borrow().get(&std::ptr::from_ref(native).addr()).copied()
    }

    /// What the optimiser knows of the overload at `position`.
    pub fn callee(&'static self, position: usize) -> &'static Callee {
        let callee = |overload: &'static Overload| {
            let params = overload.params.iter().flat_map(|param| param.passed_as()).collect::<Vec<_>>().leak();
            Foreign { params, result: overload.result.passed_as().next() }.callee(&overload.name, overload.effects)
        };
        &self.callees.get_or_init(|| self.overloads.iter().map(callee).collect())[position]
    }

    fn call_only(&self, t: &Thread, overload: &Overload, values: &[Value]) -> PyResult {
        let (name, count) = (self.native.name, overload.params.len());
        if values.len() != count {
            let plural = plural(count);
            raise!(t, TypeError, "{name}() takes exactly {count} argument{plural} ({} given)", values.len());
        }
        let mut arguments = Arguments::default();
        arguments.convert(t, name, &overload.params, values)?;
        invoke(t, overload, &arguments)
    }

    fn call_best(&self, t: &Thread, values: &[Value]) -> PyResult {
        let given: SmallVec<[_; 16]> = values.iter().map(classify).collect();
        let mut overflow = None;
        for (_, overload, fit) in candidates(&self.overloads, &given) {
            // An int that is too large for every integer type does not quietly become a float.
            let takes_floats = overload.params.iter().any(|it| matches!(it.form, Form::Number(it) if it.is_float()));
            if overflow.is_some() && fit == Fit::Converted && takes_floats {
                continue;
            }
            let mut arguments = Arguments::default();
            match arguments.convert(t, self.native.name, &overload.params, values) {
                Ok(()) => return invoke(t, overload, &arguments),
                Err(_) if t.exception_is::<exception::OverflowError>() => overflow = Some(t.take_exception()),
                Err(_) if t.exception_is::<exception::TypeError>() => t.clear_exception(),
                Err(raised) => return Err(raised),
            }
        }
        Err(match overflow {
            Some(overflow) => t.restore_exception(overflow),
            None => self.nothing_fits(t, values),
        })
    }

    #[cold]
    fn nothing_fits(&self, t: &Thread, values: &[Value]) -> Raised {
        let given = values.iter().map(|value| value.type_name().to_string()).collect::<Vec<_>>().join(", ");
        let taken = self.overloads.iter().map(Overload::to_string).collect::<Vec<_>>().join("; ");
        error!(t, TypeError, "no overload of {}() takes ({given}). It has {taken}", self.native.name)
    }
}

fn call(t: &Thread, builtin: &Value, args: Args) -> PyResult {
    let native = builtin.downcast_exact::<BuiltinFunction>().expect("it is reflexive").function;
    // SAFETY: only `create` uses this function, and it exposed the `Function` that starts with `native`.
    let this = unsafe { &*std::ptr::with_exposed_provenance::<Function>(std::ptr::from_ref(native).addr()) };
    let values = args.without_keywords(t, native.name)?;
    match &*this.overloads {
        [only] => this.call_only(t, only, values),
        _ => this.call_best(t, values),
    }
}

#[inline]
fn invoke(t: &Thread, overload: &Overload, arguments: &Arguments) -> PyResult {
    t.check_stack(" while calling a C function")?;
    // SAFETY: the manifest vouches for the signature, and the arguments were converted to it.
    let run = || unsafe { arguments.call.invoke(overload.address) };
    let returned = if overload.releases_gil { t.without_gil(run) } else { run() };
    if t.has_exception() {
        return Err(Raised);
    }
    Ok(match overload.result.form {
        Form::Number(kind) => from_number(kind, returned),
        Form::Opaque => Pointer::or_none(returned.word),
        Form::Text if returned.word != 0 => {
            // SAFETY: the manifest says that this is a C string. If it lies in an argument, that is still held.
            let bytes = unsafe { CStr::from_ptr(returned.word as *const _) }.to_bytes();
            match str::from_utf8(bytes) {
                Ok(text) => text.into(),
                Err(_) => return call_method!(t, &Bytes::new(bytes).as_value(), "decode"),
            }
        }
        Form::Void | Form::Text | Form::Items(_) => Value::none(),
    })
}

#[inline]
fn from_number(kind: Number, returned: Returned) -> Value {
    /// Compiled code keeps a signalling NaN for its own use, so it makes results quiet.
    const QUIET: u64 = 1 << 51;
    let unused = 64 - 8 * kind.size();
    match kind {
        Number::F64 if returned.float.is_nan() => f64::from_bits(returned.float.to_bits() | QUIET).into(),
        Number::F64 => returned.float.into(),
        Number::F32 => f64::from(returned.single()).into(),
        Number::Bool => (returned.word as u8 != 0).into(),
        _ if kind.is_signed() => ((returned.word << unused) as i64 >> unused).into(),
        _ => (returned.word << unused >> unused).into(),
    }
}
