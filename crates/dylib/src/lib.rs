//! System libraries that are opened on first use, behind typed functions.
//!
//! Building then needs no headers, start-up pays for no library that it does not use, and the system's updates apply.

use std::fmt;

/// Declares the functions of a system library, as free `unsafe` functions with the same names.
///
/// ```ignore
/// library! {
///     /// Opens Expat.
///     pub fn load() from ["libexpat.so.1"];
///
///     fn XML_ParserCreate(encoding: *const c_char) -> *mut Parser;
///     fn XML_ParserFree(parser: *mut Parser);
/// }
/// ```
///
/// `load` opens the first of the files that exists, finds every function, and returns the [`Library`], in which data,
/// variadic and optional symbols can be found. It is cheap to call again. To call a function before it has succeeded
/// is a bug, and panics.
#[macro_export]
macro_rules! library {
    (
        $(#[$load_meta:meta])* $visibility:vis fn $load:ident() from [$($file:literal),+];
        $($(#[$meta:meta])* fn $name:ident($($parameter:ident: $type:ty),* $(,)?) $(-> $output:ty)?;)*
    ) => {
        #[allow(non_snake_case, reason = "the names are the library's")]
        struct Functions {
            $($name: unsafe extern "C" fn($($type),*) $(-> $output)?,)*
        }

        static LOADED: ::std::sync::OnceLock<($crate::Library, Functions)> = ::std::sync::OnceLock::new();

        $(#[$load_meta])*
        $visibility fn $load() -> ::std::result::Result<&'static $crate::Library, $crate::Missing> {
            if let Some((library, _)) = LOADED.get() {
                return Ok(library);
            }
            let library = $crate::Library::open(&[$($file),+])?;
            // SAFETY: each function is declared with the type that the library gives it.
            let functions = unsafe { Functions { $($name: library.symbol(concat!(stringify!($name), "\0"))?,)* } };
            Ok(&LOADED.get_or_init(|| (library, functions)).0)
        }

        $(
            $(#[$meta])*
            #[inline]
            #[allow(non_snake_case, clippy::missing_safety_doc, clippy::too_many_arguments, reason = "it is the library's")]
            $visibility unsafe fn $name($($parameter: $type),*) $(-> $output)? {
                let (_, functions) = LOADED.get().expect("the library is loaded first");
                // SAFETY: the caller keeps the library's contract.
                unsafe { (functions.$name)($($parameter),*) }
            }
        )*
    };
}

/// An open library. It is never closed, so its symbols stay valid.
pub struct Library {
    file: &'static str,
    handle: std::mem::ManuallyDrop<libloading::Library>,
}

/// Why a library cannot be used, in words that name it and suit an `ImportError`.
#[derive(Debug)]
pub struct Missing(String);

impl fmt::Display for Missing {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.0)
    }
}

impl Library {
    /// Opens the first of `files` that can be opened, or says why the first cannot.
    pub fn open(files: &[&'static str]) -> Result<Self, Missing> {
        let open = |file: &'static str| {
            // SAFETY: opening runs the initialisers of a system library, which linking to it would run too.
            match unsafe { libloading::Library::new(file) } {
                Ok(handle) => Ok(Self { file, handle: std::mem::ManuallyDrop::new(handle) }),
                Err(error) => Err(Missing(format!("the system library {file} is needed: {error}"))),
            }
        };
        open(files[0]).or_else(|missing| files[1..].iter().find_map(|file| open(file).ok()).ok_or(missing))
    }

    /// The address of a function or of data.
    ///
    /// # Safety
    /// `T` must be the type of the function, or a pointer to the data.
    pub unsafe fn symbol<T: Copy>(&self, name: &str) -> Result<T, Missing> {
        // SAFETY: the caller's promise.
        unsafe { self.handle.get::<T>(name.as_bytes()) }.map(|symbol| *symbol).map_err(|_| self.lacks(name))
    }

    #[cold]
    fn lacks(&self, name: &str) -> Missing {
        Missing(format!("the system library {} is too old: it lacks {}", self.file, name.trim_end_matches('\0')))
    }
}

#[cfg(test)]
mod tests {
    use super::Library;

    library! {
        fn load() from ["libabsent.so.0", "libm.so.6"];

        fn ldexp(fraction: f64, exponent: i32) -> f64;
    }

    #[test]
    fn calls_into_the_first_library_that_exists() {
        load().unwrap();
        // SAFETY: it takes any numbers.
        assert_eq!(unsafe { ldexp(1.5, 4) }, 24.0);
    }

    #[test]
    fn names_what_is_missing() {
        assert!(Library::open(&["libabsent.so.0"]).err().unwrap().to_string().contains("libabsent.so.0"));
        // SAFETY: the pointer is not used.
        let missing = unsafe { load().unwrap().symbol::<*const u8>("absent") }.unwrap_err();
        assert_eq!(missing.to_string(), "the system library libm.so.6 is too old: it lacks absent");
    }
}
