//! The classes of generators and coroutines.
