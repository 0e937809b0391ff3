//! Audit events, which tell `sys.addaudithook`'s hooks what a program imports, opens and runs.

use crate::prelude::*;

static HOOKS: PerInterpreter<Field<Option<Ref<Tuple>>>> = PerInterpreter::new(Field::empty);

/// Raises an audit event, evaluating its arguments, each `Into<Value>`, only if someone listens.
#[macro_export]
macro_rules! audit {
    ($t:expr, $event:literal $(, $argument:expr)* $(,)?) => {
        if $crate::import::audit::is_active() {
            $crate::import::audit::notify($t, $crate::intern!($event), &[$($crate::Value::from($argument)),*])
        } else {
            $crate::PyResult::Ok(())
        }
    };
}

#[inline]
pub fn is_active() -> bool {
    HOOKS.is_set()
}

#[cold]
pub fn notify(t: &Thread, event: &Str, arguments: &[Value]) -> PyResult<()> {
    let Some(hooks) = HOOKS.get() else { return Ok(()) };
    let arguments = Tuple::from_slice(arguments);
    // A hook is not traced unless it asks to be.
    let was_tracing = t.is_tracing.get();
    let outcome = hooks.as_slice().iter().try_for_each(|hook| {
        t.is_tracing.set(true);
        let wish = ops::find_attribute(t, hook, intern!("__cantrace__"))?;
        t.is_tracing.set(was_tracing || !wish.map_or(Ok(false), |wish| ops::truth(t, &wish))?);
        call!(t, hook, event, &arguments).map(drop)
    });
    t.is_tracing.set(was_tracing);
    outcome
}

pub fn add_hook(hook: Value) {
    let mut hooks = HOOKS.get().map(|hooks| hooks.as_slice().to_vec()).unwrap_or_default();
    hooks.push(hook);
    HOOKS.set(Some(Tuple::from_vec(hooks)));
}

pub fn remove_hooks() {
    HOOKS.set(None);
}
