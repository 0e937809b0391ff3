//! The JIT's driver: snapshots, installation, entry and deoptimisation.
