//! Exports the C API from the executable, and nothing else: our copies of libraries must not override those in wheels.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    for prefix in ["Py", "_Py"] {
        println!("cargo::rustc-link-arg-bins=-Wl,--export-dynamic-symbol={prefix}*");
    }
}
