//! The bits of `tp_flags`. Those above 31 are Taipan's own.

pub const STATIC_BUILTIN: u64 = 1 << 1;
pub const INLINE_VALUES: u64 = 1 << 2;
pub const MANAGED_WEAKREF: u64 = 1 << 3;
pub const MANAGED_DICT: u64 = 1 << 4;
/// Matches sequence patterns.
pub const SEQUENCE: u64 = 1 << 5;
/// Matches mapping patterns.
pub const MAPPING: u64 = 1 << 6;
pub const DISALLOW_INSTANTIATION: u64 = 1 << 7;
pub const IMMUTABLE: u64 = 1 << 8;
pub const HEAP_TYPE: u64 = 1 << 9;
pub const BASE_TYPE: u64 = 1 << 10;
pub const HAVE_VECTORCALL: u64 = 1 << 11;
pub const READY: u64 = 1 << 12;
pub const READYING: u64 = 1 << 13;
pub const HAVE_GC: u64 = 1 << 14;
/// Calling an instance with a receiver in front is the same as binding it and calling that.
pub const METHOD_DESCRIPTOR: u64 = 1 << 17;
pub const IS_ABSTRACT: u64 = 1 << 20;
/// A class pattern's one positional sub-pattern matches the subject itself.
pub const MATCH_SELF: u64 = 1 << 22;
pub const ITEMS_AT_END: u64 = 1 << 23;
pub const INT_SUBCLASS: u64 = 1 << 24;
pub const LIST_SUBCLASS: u64 = 1 << 25;
pub const TUPLE_SUBCLASS: u64 = 1 << 26;
pub const BYTES_SUBCLASS: u64 = 1 << 27;
pub const STR_SUBCLASS: u64 = 1 << 28;
pub const DICT_SUBCLASS: u64 = 1 << 29;
pub const EXCEPTION_SUBCLASS: u64 = 1 << 30;
pub const TYPE_SUBCLASS: u64 = 1 << 31;
/// Has a `get_item` slot that takes keys, so it is not to be iterated or treated as a sequence.
pub const NOT_A_SEQUENCE: u64 = 1 << 32;
/// C code laid out this class or one in its lineage, so C's slots manage the lives of its instances.
pub const FOREIGN: u64 = 1 << 33;
/// C code laid out this very class.
pub const DEFINED_IN_C: u64 = 1 << 34;

/// The flags that every subclass shares with its base.
pub(super) const INHERITED: u64 = MATCH_SELF | ITEMS_AT_END | NOT_A_SEQUENCE | FOREIGN | (0xff * INT_SUBCLASS);
/// A class has at most one of these.
pub const COLLECTION: u64 = SEQUENCE | MAPPING;
