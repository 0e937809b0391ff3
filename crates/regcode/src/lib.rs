//! The register code that both tiers run, and its lowering from bytecode.
