//! `posix`, `time`, threads, signals and sockets.
