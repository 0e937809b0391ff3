//! Failure, as Rust code sees it. The exception itself is in the thread's state, where C expects it.

/// Says that the thread has a pending exception. Whoever drops one must take or clear that exception.
#[derive(Clone, Copy, Debug)]
pub struct Raised;

pub type PyResult<T = crate::Value> = Result<T, Raised>;

const _: () = assert!(size_of::<PyResult>() == size_of::<u64>());

/// Makes a new exception of a native class pending, and evaluates to `Raised`.
#[macro_export]
macro_rules! error {
    ($t:expr, $class:ident, $($message:tt)+) => {
        $crate::exception::raise_formatted(
            $t,
            <$crate::exception::$class as $crate::NativeClass>::static_type(),
            format_args!($($message)+),
        )
    };
    ($t:expr, class = $class:expr, $($message:tt)+) => {
        $crate::exception::raise_formatted($t, $class, format_args!($($message)+))
    };
}

/// Returns `Err(error!(...))`.
#[macro_export]
macro_rules! raise {
    ($($arguments:tt)+) => {
        return Err($crate::error!($($arguments)+))
    };
}

/// Calls an object with positional arguments, each of which is `Into<Value>`.
#[macro_export]
macro_rules! call {
    ($t:expr, $callable:expr $(, $argument:expr)* $(,)?) => {
        $crate::ops::call($t, $callable, $crate::Args::new(&[$($crate::Value::from($argument)),*]))
    };
}

/// Calls the method with a literal name.
#[macro_export]
macro_rules! call_method {
    ($t:expr, $receiver:expr, $name:literal $(, $argument:expr)* $(,)?) => {
        $crate::ops::call_method($t, $receiver, $crate::intern!($name), $crate::Args::new(&[$($crate::Value::from($argument)),*]))
    };
}
