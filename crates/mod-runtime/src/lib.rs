//! `sys`, importing, `marshal` and the runtime's other services.
