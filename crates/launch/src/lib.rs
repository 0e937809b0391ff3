//! The command line, start-up and shutdown.
