//! What the interpreter says about itself and the machine.
//!
//! Installers choose binary wheels by `sys.implementation.name`, so that is `cpython`. The cache tag is Taipan's own,
//! which keeps the two from sharing `.pyc` files.

use taipan_core::native::{MODULES, SYS};
use taipan_core::prelude::*;
use taipan_core::set::FrozenSet;
use taipan_core::structseq::StructSeq;

use super::MIN_INT_DIGITS;
use crate::SimpleNamespace;

/// The release of Python that Taipan behaves as.
pub const VERSION: [u8; 3] = [3, 14, 8];
pub const MULTIARCH: &str = "x86_64-linux-gnu";
const TAIPAN_VERSION: &str = env!("CARGO_PKG_VERSION");
const FINAL_RELEASE: u8 = 0xF0;
pub const HEX_VERSION: u32 = u32::from_be_bytes([VERSION[0], VERSION[1], VERSION[2], FINAL_RELEASE]);
const C_API_VERSION: i32 = 1013;

static VERSION_INFO: StructSeq = StructSeq::new(
    "sys.version_info",
    "A version of Python.",
    &["major", "minor", "micro", "releaselevel", "serial"],
    5,
)
.sealed();
static FLOAT_INFO: StructSeq = StructSeq::new(
    "sys.float_info",
    "The range and precision of float.",
    &["max", "max_exp", "max_10_exp", "min", "min_exp", "min_10_exp", "dig", "mant_dig", "epsilon", "radix", "rounds"],
    11,
);
static INT_INFO: StructSeq = StructSeq::new(
    "sys.int_info",
    "How extension modules see an int, and the limits on its conversion.",
    &["bits_per_digit", "sizeof_digit", "default_max_str_digits", "str_digits_check_threshold"],
    4,
);
static HASH_INFO: StructSeq = StructSeq::new(
    "sys.hash_info",
    "The parameters of the hashes of numbers and strings.",
    &["width", "modulus", "inf", "nan", "imag", "algorithm", "hash_bits", "seed_bits", "cutoff"],
    9,
);
static THREAD_INFO: StructSeq =
    StructSeq::new("sys.thread_info", "What threads are built on.", &["name", "lock", "version"], 3);

macro_rules! record {
    ($class:ident: $($field:expr),*) => {
        $class.make(vec![$(Value::from($field)),*])
    };
}

/// `sys.version`, in the form that `platform` parses.
pub fn long_version() -> String {
    let [major, minor, micro] = VERSION;
    format!("{major}.{minor}.{micro} (main) [Taipan {TAIPAN_VERSION}]")
}

#[module_init(SYS)]
fn describe_interpreter(t: &Thread, sys: &Module) -> PyResult<()> {
    let [major, minor, micro] = VERSION;
    let version = record!(VERSION_INFO: major, minor, micro, "final", 0);
    let implementation = SimpleNamespace::new([
        ("name", "cpython".into()),
        ("cache_tag", "taipan-314".into()),
        ("version", version.clone()),
        ("hexversion", HEX_VERSION.into()),
        ("_multiarch", MULTIARCH.into()),
        ("supports_isolated_interpreters", false.into()),
        ("_taipan", TAIPAN_VERSION.into()),
    ]);
    sys.add("implementation", implementation);
    sys.add("version", long_version());
    sys.add("version_info", version);
    sys.add("hexversion", HEX_VERSION);
    sys.add("api_version", C_API_VERSION);
    sys.add("abiflags", "");
    sys.add("_git", ("CPython", "", ""));
    sys.add("_framework", "");
    sys.add("copyright", "Copyright (c) the Taipan contributors.\n\nThe standard library is Copyright (c) 2001 Python Software Foundation.");

    let mut native: Vec<&str> = MODULES.iter().map(|module| module.name()).filter(|name| !name.contains('.')).collect();
    native.sort_unstable();
    sys.add("builtin_module_names", Tuple::from_fn(native.len(), |index| Str::interned(native[index]).into()));
    let standard: Vec<Value> =
        include_str!("stdlib_module_names.txt").split_ascii_whitespace().map(Value::from).collect();
    sys.add("stdlib_module_names", FrozenSet::from_items(t, &standard)?);
    Ok(())
}

#[module_init(SYS)]
fn describe_machine(_t: &Thread, sys: &Module) -> PyResult<()> {
    sys.add("platform", std::env::consts::OS);
    sys.add("byteorder", if cfg!(target_endian = "little") { "little" } else { "big" });
    sys.add("maxsize", isize::MAX);
    sys.add("maxunicode", u32::from(char::MAX));
    sys.add("float_repr_style", "short");
    sys.add(
        "float_info",
        record!(FLOAT_INFO: f64::MAX, f64::MAX_EXP, f64::MAX_10_EXP, f64::MIN_POSITIVE, f64::MIN_EXP, f64::MIN_10_EXP,
            f64::DIGITS, f64::MANTISSA_DIGITS, f64::EPSILON, f64::RADIX, 1),
    );
    sys.add("int_info", record!(INT_INFO: 30, 4, number::DEFAULT_MAX_STR_DIGITS, MIN_INT_DIGITS));
    sys.add("hash_info", record!(HASH_INFO: 64, (1i64 << 61) - 1, 314_159, 0, 1_000_003, "siphash13", 64, 128, 0));
    let threads = taipan_os::system::confstr(taipan_os::c::_CS_GNU_LIBPTHREAD_VERSION).ok().flatten();
    sys.add("thread_info", record!(THREAD_INFO: "pthread", "semaphore", threads.map(|name| Str::from_os_bytes(&name))));
    Ok(())
}
