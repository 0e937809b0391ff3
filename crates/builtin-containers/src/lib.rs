//! Methods of the built-in containers and their iterators.
