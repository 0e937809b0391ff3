//! Decimal floating-point arithmetic, as the General Decimal Arithmetic Specification defines it.
