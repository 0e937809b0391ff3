//! Methods of `int`, `bool`, `float` and `complex`.
