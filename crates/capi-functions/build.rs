//! Compiles the variadic functions, which stable Rust cannot define.

fn main() {
    println!("cargo::rerun-if-changed=src/variadic.c");
    // Only extensions call them, so the linker must be told to keep them.
    cc::Build::new().file("src/variadic.c").link_lib_modifier("+whole-archive").compile("variadic");
}
