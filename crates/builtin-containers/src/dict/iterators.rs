//! The iterators over a dict and its views, in both directions.

use super::{DictItems, DictKeys, DictValues};
use crate::iterators::{reduce_to_items, self_iterating};
use taipan_core::dict::{Cursor, DictItemIterator, DictKeyIterator, DictValueIterator};
use taipan_core::prelude::*;

macro_rules! iterator_methods {
    ($class:ident, $part:ident, backward = $backward:literal) => {
        self_iterating!($class);

        const _: () = {
            #[inline(always)]
            fn advance(t: &Thread, cursor: &Cursor) -> PyResult<Option<Value>> {
                Ok(cursor.$part(t, $backward)?.map(Value::from))
            }

            #[slot($class, next)]
            fn next(t: &Thread, this: &$class) -> PyResult<Option<Value>> {
                advance(t, &this.cursor)
            }

            #[method($class, "__length_hint__(self, /)")]
            fn length_hint(this: &$class) -> usize {
                this.cursor.remaining()
            }

            #[method($class, "__reduce__(self, /)")]
            fn reduce(t: &Thread, this: &$class) -> PyResult<(Value, Value)> {
                let cursor = this.cursor.duplicate();
                reduce_to_items(t, || advance(t, &cursor))
            }
        };
    };
}

macro_rules! view_iterators {
    ($($view:ident $part:ident: $forward:ident, $backward:ident $backward_name:literal;)*) => {$(
        #[class($backward_name)]
        struct $backward {
            header: Header,
            cursor: Cursor,
        }

        impl $backward {
            fn new(dict: Ref<Dict>) -> Ref<Self> {
                Self { header: Header::new(), cursor: Cursor::new(dict, true) }.allocate()
            }
        }

        iterator_methods!($forward, $part, backward = false);
        iterator_methods!($backward, $part, backward = true);

        const _: () = {
            #[slot($view, iter)]
            fn iter(this: &$view) -> Ref<$forward> {
                $forward::new(this.dict.clone())
            }

            /// An iterator from the newest to the oldest.
            #[method($view, "__reversed__(self, /)")]
            fn reversed(this: &$view) -> Ref<$backward> {
                $backward::new(this.dict.clone())
            }
        };
    )*};
}

view_iterators! {
    DictKeys key: DictKeyIterator, ReverseKeyIterator "dict_reversekeyiterator";
    DictValues value: DictValueIterator, ReverseValueIterator "dict_reversevalueiterator";
    DictItems item: DictItemIterator, ReverseItemIterator "dict_reverseitemiterator";
}

/// An iterator from the newest key to the oldest.
#[method(Dict, "__reversed__(self, /)")]
fn reversed(this: &Dict) -> Ref<ReverseKeyIterator> {
    ReverseKeyIterator::new(this.to_ref())
}
