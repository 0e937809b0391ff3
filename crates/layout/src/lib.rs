//! Offsets and tags that compiled code shares with the runtime.
