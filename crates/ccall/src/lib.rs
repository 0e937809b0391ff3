//! Calls to C functions whose signatures are known only at run time.
