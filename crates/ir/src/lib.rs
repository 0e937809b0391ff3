//! The JIT's typed SSA form and its passes.
