//! Machine code from the JIT's last IR, through Cranelift.
