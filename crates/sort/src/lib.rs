//! The stable sort behind `list.sort`, for comparisons that can fail.
