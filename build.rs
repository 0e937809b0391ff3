//! Links the executable at a fixed address. Exports the C API from it, and nothing else:
//! our copies of libraries must not override those in wheels.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    // Relocating the tables of classes and functions would dirty a megabyte on every start.
    println!("cargo::rustc-link-arg-bins=-no-pie");
    for prefix in ["Py", "_Py"] {
        println!("cargo::rustc-link-arg-bins=-Wl,--export-dynamic-symbol={prefix}*");
    }
}
