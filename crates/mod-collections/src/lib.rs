//! `itertools`, `_collections`, `_heapq`, `_operator` and `_functools`.
