//! Methods of `str`, `bytes` and `bytearray`.
