//! Compiles the functions that stable Rust cannot define.

fn main() {
    let files = ["src/thread_exit.c", "src/variadic.c"];
    files.iter().for_each(|file| println!("cargo::rerun-if-changed={file}"));
    // Only extensions call them, so the linker must be told to keep them.
    cc::Build::new().files(files).link_lib_modifier("+whole-archive").compile("shims");
}
