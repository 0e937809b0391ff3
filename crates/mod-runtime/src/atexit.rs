//! `atexit`.

use std::cell::RefCell;
use std::rc::Rc;

use taipan_core::prelude::*;

/// Shuts the runtime down, wherever it is, and ends the process with this status.
pub static EXIT_PROCESS: taipan_core::hooks::Hook<fn(&Thread, u8) -> !> = taipan_core::hooks::Hook::empty();

native_module!(ATEXIT, "atexit", "Functions to call when the interpreter exits, latest first.");

struct Callback {
    function: Value,
    positional: Vec<Value>,
    keywords: Ref<Dict>,
}

static CALLBACKS: PerInterpreter<RefCell<Vec<Rc<Callback>>>> = PerInterpreter::new(RefCell::default);

/// Arrange for func(*args, **kwargs) to be called at exit, and return func.
#[function(ATEXIT, "register(func, /, *args, **kwargs)")]
fn register(t: &Thread, args: Args) -> PyResult {
    let Some((function, rest)) = args.split_first() else {
        raise!(t, TypeError, "register() takes at least 1 argument (0 given)");
    };
    if !ops::is_callable(function) {
        raise!(t, TypeError, "the first argument must be callable");
    }
    let (positional, keywords) = (rest.positional().to_vec(), rest.keywords().to_dict());
    CALLBACKS.borrow_mut().push(Rc::new(Callback { function: function.clone(), positional, keywords }));
    Ok(function.clone())
}

/// Cancel every registration of func.
#[function(ATEXIT, "unregister(func, /)")]
fn unregister(t: &Thread, function: &Value) -> PyResult<()> {
    // Comparing can run code that registers and unregisters. The copy also keeps removed entries alive past the borrow.
    let callbacks = CALLBACKS.borrow().clone();
    for callback in callbacks.iter().rev() {
        if ops::same_or_equal(t, function, &callback.function)? {
            CALLBACKS.borrow_mut().retain(|other| !Rc::ptr_eq(other, callback));
        }
    }
    Ok(())
}

/// Call the registered functions and forget them.
#[function(ATEXIT, "_run_exitfuncs()")]
pub fn run(t: &Thread) {
    let callbacks = CALLBACKS.borrow().clone();
    for callback in callbacks.iter().rev() {
        if ops::call_with_dict(t, &callback.function, &callback.positional, Some(&callback.keywords)).is_err() {
            let name = t.preserving_exception(|| ops::repr(t, &callback.function).map(|name| name.to_string()));
            let message = format!("Exception ignored in atexit callback {}", name.unwrap_or_default());
            exception::write_unraisable(t, Some(&message), None);
        }
    }
    clear();
}

/// Forget the registered functions.
#[function(ATEXIT, "_clear()")]
fn clear() {
    drop(CALLBACKS.take());
}

/// Return how many functions are registered.
#[function(ATEXIT, "_ncallbacks()")]
fn count() -> usize {
    CALLBACKS.borrow().len()
}
