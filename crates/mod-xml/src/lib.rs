//! `pyexpat` and `_elementtree`.
