//! Methods of functions, methods, cells and code objects.
