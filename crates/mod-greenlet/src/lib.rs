//! The native half of the greenlet package.
