//! `gc`, weak references and context variables.
