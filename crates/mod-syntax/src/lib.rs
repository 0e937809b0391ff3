//! `compile`, `_ast` and `_tokenize`.
