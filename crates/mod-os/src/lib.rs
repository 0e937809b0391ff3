//! The native modules that face the operating system: `posix`, `time`, threads, signals, sockets and their kin.
//!
//! A call that can block goes through [`call`], which lets other threads run and answers signals.

#![deny(unsafe_code)]

pub mod call;
pub mod convert;
mod errno;
mod fcntl;
pub mod locale;
mod mmap;
mod multiprocessing;
pub mod path;
mod posix;
mod resource;
mod select;
mod signal;
pub mod socket;
mod stat;
mod subprocess;
mod syslog;
mod termios;
mod thread;
mod time;
pub mod timeout;
mod users;

pub use posix::{POSIX, after_fork, before_fork};
pub use signal::remove_signal_handlers;
pub use socket::SOCKET;
