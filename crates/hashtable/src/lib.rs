//! The hash table for the runtime's own bookkeeping.
