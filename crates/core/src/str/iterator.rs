//! Iterators over `str`, `bytes` and `bytearray`, whose fields the interpreter and compiled code read directly.

use crate::prelude::*;
use std::cell::Cell;

macro_rules! iterator {
    ($(#[$doc:meta])* $name:literal, $iterator:ident, $sequence:ident) => {
        $(#[$doc])*
        #[class($name)]
        pub struct $iterator {
            header: Header,
            pub index: Cell<usize>,
            /// Unset once the end was reached.
            pub sequence: Field<Option<Ref<$sequence>>>,
        }

        impl $iterator {
            #[inline]
            pub fn new(sequence: Ref<$sequence>) -> Ref<Self> {
                Self { header: Header::new(), index: Cell::new(0), sequence: Field::new(Some(sequence)) }.allocate()
            }

            #[inline(always)]
            pub fn advance(&self) -> Option<Value> {
                // SAFETY: the borrow ends before the field is written.
                let item = unsafe { self.sequence.peek() }.as_ref()?.get(self.index.get()).map(Value::from);
                match item {
                    Some(_) => self.index.set(self.index.get() + 1),
                    None => self.sequence.set(None),
                }
                item
            }
        }
    };
}

iterator!(
    /// An iterator over an exact, and so compact, ASCII string.
    "str_ascii_iterator", AsciiIterator, Str
);
iterator!("str_iterator", StrIterator, Str);
iterator!("bytes_iterator", BytesIterator, Bytes);
iterator!("bytearray_iterator", ByteArrayIterator, ByteArray);
