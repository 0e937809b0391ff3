//! The engine that runs `_sre` programs.
