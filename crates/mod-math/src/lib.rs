//! `math`, `cmath` and `_random`.
