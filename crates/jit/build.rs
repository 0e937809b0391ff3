fn main() -> Result<(), Box<dyn std::error::Error>> {
    taipan_manifest_reader::build(&["operations", "builtins", "math", "foreign"])
}
