//! Methods of exceptions and tracebacks, their display, and warnings.
