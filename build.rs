//! Links the executable at a fixed address. Exports the C API from it, and nothing else:
//! our copies of libraries must not override those in wheels.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    // Relocating the tables of classes and functions would dirty a megabyte on every start.
    println!("cargo::rustc-link-arg-bins=-no-pie");
    // Loading the shared unwinder would take 2% of start-up. This copy is private, so wheels still load their own.
    println!("cargo::rustc-link-arg-bins=-Wl,--whole-archive,-lgcc_eh,--no-whole-archive");
    for prefix in ["Py", "_Py"] {
        println!("cargo::rustc-link-arg-bins=-Wl,--export-dynamic-symbol={prefix}*");
    }
}
