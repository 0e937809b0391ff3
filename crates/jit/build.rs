fn main() -> Result<(), Box<dyn std::error::Error>> {
    taipan_manifest::build(&["operations", "builtins", "math"])
}
