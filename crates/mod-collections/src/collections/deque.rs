//! `deque`, on a ring buffer.
//!
//! The buffer is borrowed only for single steps that neither run Python nor drop a value.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use taipan_builtin_containers::iterators::self_iterating;
use taipan_builtin_containers::sequence::{self, SearchBound, clamped_position, position};
use taipan_core::prelude::*;

/// A sequence that is quick to change at both ends.
///
/// With a maxlen, adding to a full deque drops an item from the other end.
#[class("collections.deque", subclassable, weakref, unhashable, flag = SEQUENCE)]
pub struct Deque {
    header: Header,
    items: RefCell<VecDeque<Value>>,
    /// `UNBOUNDED` if there is no `maxlen`.
    limit: Cell<usize>,
    /// Counts the changes that move items, so that a walk can notice them.
    changes: Cell<u64>,
}

taipan_mod_typing::class_getitem!(Deque);

const UNBOUNDED: usize = usize::MAX;
/// A buffer with no more room than this never shrinks.
const SMALL_CAPACITY: usize = 256;

#[derive(Clone, Copy, PartialEq)]
enum End {
    Left,
    Right,
}

impl Deque {
    #[inline]
    fn len(&self) -> usize {
        self.items.borrow().len()
    }

    #[inline]
    fn get(&self, index: usize) -> Option<Value> {
        self.items.borrow().get(index).cloned()
    }

    fn max_len(&self) -> Option<usize> {
        Some(self.limit.get()).filter(|&limit| limit != UNBOUNDED)
    }

    /// Whatever `change` takes out, it has to return, to be dropped after the borrow.
    #[inline(always)]
    fn change<R>(&self, change: impl FnOnce(&mut VecDeque<Value>) -> R) -> R {
        self.changes.set(self.changes.get() + 1);
        change(&mut self.items.borrow_mut())
    }

    #[inline(always)]
    fn reserve(&self, t: &Thread, extra: usize) -> PyResult<()> {
        let mut items = self.items.borrow_mut();
        if extra <= items.capacity() - items.len() || items.try_reserve(extra).is_ok() {
            return Ok(());
        }
        drop(items);
        Err(exception::memory_error(t))
    }

    #[inline(always)]
    fn push(&self, t: &Thread, end: End, item: Value) -> PyResult<()> {
        self.reserve(t, 1)?;
        let _displaced = self.change(|items| {
            let is_full = items.len() >= self.limit.get();
            if end == End::Right {
                items.push_back(item);
                is_full.then(|| items.pop_front())
            } else {
                items.push_front(item);
                is_full.then(|| items.pop_back())
            }
        });
        Ok(())
    }

    #[inline(always)]
    fn pop(&self, t: &Thread, end: End) -> PyResult {
        let item = self.change(|items| {
            if items.capacity() > SMALL_CAPACITY.max(4 * items.len()) {
                items.shrink_to(2 * items.len());
            }
            if end == End::Right { items.pop_back() } else { items.pop_front() }
        });
        item.ok_or_else(|| error!(t, IndexError, "pop from an empty deque"))
    }

    fn extend(&self, t: &Thread, end: End, iterable: &Value) -> PyResult<()> {
        if let Some(other) = iterable.downcast_exact::<Self>().filter(|other| !std::ptr::eq(*other, self))
            && end == End::Right
            && other.len() > 0
            && self.max_len().is_none()
        {
            self.reserve(t, other.len())?;
            self.change(|items| items.extend(other.items.borrow().iter().cloned()));
            return Ok(());
        }
        let source =
            if iterable.is(&self.as_value()) { List::from_iterable(t, iterable)?.into() } else { iterable.clone() };
        ops::for_each(t, &source, |item| if self.limit.get() == 0 { Ok(()) } else { self.push(t, end, item) })
    }

    /// The first index in `start..stop` whose item equals `needle`. A change meanwhile raises `failure`.
    fn find(&self, t: &Thread, needle: &Value, start: usize, stop: usize, failure: &Type) -> PyResult<Option<usize>> {
        let changes = self.changes.get();
        for index in start..stop.min(self.len()) {
            let is_equal = ops::same_or_equal(t, &self.get(index).into(), needle)?;
            if self.changes.get() != changes {
                return Err(mutated(t, failure));
            }
            if is_equal {
                return Ok(Some(index));
            }
        }
        Ok(None)
    }

    /// The position of a subscript, which has to be in range.
    fn position_of(&self, t: &Thread, key: &Value) -> PyResult<usize> {
        let index = match key.as_small() {
            Some(index) => index as isize,
            None if number::has_index(key) => number::to_index(t, key, exception::IndexError::static_type())?,
            None => raise!(t, TypeError, "sequence index must be integer, not '{}'", key.type_name()),
        };
        Some(position(index, self.len()))
            .filter(|&at| at < self.len())
            .ok_or_else(|| error!(t, IndexError, "deque index out of range"))
    }
}

fn mutated(t: &Thread, class: &Type) -> Raised {
    error!(t, class = class, "deque mutated during iteration")
}

fn runtime_error() -> &'static Type {
    exception::RuntimeError::static_type()
}

#[slot(Deque, new, "deque(iterable=(), maxlen=None)")]
fn new(class: &Type, _args: Args) -> Ref<Deque> {
    Deque { header: Header::new(), items: RefCell::default(), limit: Cell::new(UNBOUNDED), changes: Cell::new(0) }
        .allocate_as(class)
}

#[slot(Deque, init, "deque(iterable=(), maxlen=None)")]
fn init(t: &Thread, this: &Deque, iterable: Option<&Value>, max_len: Option<&Value>) -> PyResult<()> {
    let limit = match max_len {
        None => UNBOUNDED,
        Some(max_len) if !number::is_int(max_len) => raise!(t, TypeError, "an integer is required"),
        Some(max_len) => usize::try_from(number::to_isize(t, max_len)?)
            .map_err(|_| error!(t, ValueError, "maxlen must be non-negative"))?,
    };
    this.limit.set(limit);
    clear(this);
    iterable.map_or(Ok(()), |iterable| this.extend(t, End::Right, iterable))
}

/// The most items that the deque holds, or None.
#[getter(Deque, "maxlen")]
fn max_len(this: &Deque) -> Option<usize> {
    this.max_len()
}

/// Add an item at the right end.
#[method(Deque, "append(self, item, /)")]
fn append(t: &Thread, this: &Deque, item: Value) -> PyResult<()> {
    this.push(t, End::Right, item)
}

/// Add an item at the left end.
#[method(Deque, "appendleft(self, item, /)")]
fn append_left(t: &Thread, this: &Deque, item: Value) -> PyResult<()> {
    this.push(t, End::Left, item)
}

/// Take out the item at the right end and return it.
#[method(Deque, "pop(self, /)")]
fn pop(t: &Thread, this: &Deque) -> PyResult {
    this.pop(t, End::Right)
}

/// Take out the item at the left end and return it.
#[method(Deque, "popleft(self, /)")]
fn pop_left(t: &Thread, this: &Deque) -> PyResult {
    this.pop(t, End::Left)
}

/// Add each item of an iterable at the right end.
#[method(Deque, "extend(self, iterable, /)")]
fn extend(t: &Thread, this: &Deque, iterable: &Value) -> PyResult<()> {
    this.extend(t, End::Right, iterable)
}

/// Add each item of an iterable at the left end, which reverses them.
#[method(Deque, "extendleft(self, iterable, /)")]
fn extend_left(t: &Thread, this: &Deque, iterable: &Value) -> PyResult<()> {
    this.extend(t, End::Left, iterable)
}

/// Put an item in front of the one at index.
#[method(Deque, "insert(self, index, value, /)")]
fn insert(t: &Thread, this: &Deque, index: isize, item: Value) -> PyResult<()> {
    if this.len() >= this.limit.get() {
        raise!(t, IndexError, "deque already at its maximum size");
    }
    this.reserve(t, 1)?;
    this.change(|items| items.insert(clamped_position(index, items.len()).min(items.len()), item));
    Ok(())
}

/// Take out the first item that equals value. It is a ValueError if none does.
#[method(Deque, "remove(self, value, /)")]
fn remove(t: &Thread, this: &Deque, value: &Value) -> PyResult<()> {
    let found = this.find(t, value, 0, usize::MAX, exception::IndexError::static_type())?;
    let index = found.ok_or_else(|| error!(t, ValueError, "deque.remove(x): x not in deque"))?;
    drop(this.change(|items| items.remove(index)));
    Ok(())
}

/// Take out every item.
#[method(Deque, "clear(self, /)")]
fn clear(this: &Deque) {
    if this.len() != 0 {
        drop(this.change(std::mem::take));
    }
}

/// Put the items in the opposite order.
#[method(Deque, "reverse(self, /)")]
fn reverse(this: &Deque) {
    this.change(|items| items.make_contiguous().reverse());
}

/// Move n items from the right end to the left, or the other way if n is negative.
#[method(Deque, "rotate(self, n=1, /)")]
fn rotate(this: &Deque, steps: isize) {
    if this.len() > 1 {
        this.change(|items| items.rotate_right(steps.rem_euclid(items.len() as isize) as usize));
    }
}

/// The position of the first item that equals value. It is a ValueError if none does.
#[method(Deque, "index(self, value, start=0, stop=sys.maxsize, /)")]
fn index(t: &Thread, this: &Deque, value: &Value, start: SearchBound, stop: Option<SearchBound>) -> PyResult<usize> {
    let (start, stop) = sequence::search_range(start, stop, this.len());
    this.find(t, value, start, stop, runtime_error())?
        .ok_or_else(|| error!(t, ValueError, "deque.index(x): x not in deque"))
}

/// How many items equal value.
#[method(Deque, "count(self, value, /)")]
fn count(t: &Thread, this: &Deque, value: &Value) -> PyResult<usize> {
    sequence::count_matches(|from| this.find(t, value, from, usize::MAX, runtime_error()))
}

#[slot(Deque, contains)]
fn contains(t: &Thread, this: &Deque, value: &Value) -> PyResult<bool> {
    Ok(this.find(t, value, 0, usize::MAX, runtime_error())?.is_some())
}

#[slot(Deque, length)]
fn length(this: &Deque) -> usize {
    this.len()
}

#[slot(Deque, get_item)]
fn get_item(t: &Thread, this: &Deque, key: &Value) -> PyResult {
    Ok(this.get(this.position_of(t, key)?).into())
}

#[slot(Deque, set_item)]
fn set_item(t: &Thread, this: &Deque, key: &Value, value: Option<&Value>) -> PyResult<()> {
    let at = this.position_of(t, key)?;
    let _displaced = match value {
        Some(value) => Some(std::mem::replace(&mut this.items.borrow_mut()[at], value.clone())),
        None => this.change(|items| items.remove(at)),
    };
    Ok(())
}

/// A new deque of the same class, with the same items and maxlen.
#[method(Deque, "copy(self, /)")]
#[method(Deque, "__copy__(self, /)")]
fn copy(t: &Thread, this: &Deque) -> PyResult<Ref<Deque>> {
    let class = this.class().to_ref();
    if this.is_exact() {
        let copy = new(&class, Args::default());
        copy.limit.set(this.limit.get());
        copy.reserve(t, this.len())?;
        copy.change(|items| items.extend(this.items.borrow().iter().cloned()));
        return Ok(copy);
    }
    let copy = match this.max_len() {
        Some(max_len) => call!(t, &class.as_value(), this, max_len)?,
        None => call!(t, &class.as_value(), this)?,
    };
    copy.into_ref()
        .map_err(|other| error!(t, TypeError, "{}() must return a deque, not {}", class.name(), other.type_name()))
}

#[slot(Deque, concat)]
fn concat(t: &Thread, this: &Deque, other: &Value) -> PyResult {
    if !other.is_instance::<Deque>() {
        raise!(t, TypeError, "can only concatenate deque (not \"{}\") to deque", other.type_name());
    }
    inplace_concat(t, &*copy(t, this)?, other)
}

#[slot(Deque, inplace_concat)]
fn inplace_concat(t: &Thread, this: &Deque, iterable: &Value) -> PyResult {
    this.extend(t, End::Right, iterable).map(|()| this.to_value())
}

#[slot(Deque, repeat)]
fn repeat(t: &Thread, this: &Deque, times: isize) -> PyResult {
    inplace_repeat(t, &*copy(t, this)?, times)
}

#[slot(Deque, inplace_repeat)]
fn inplace_repeat(t: &Thread, this: &Deque, times: isize) -> PyResult {
    let len = this.len();
    if times < 1 {
        clear(this);
    } else if times > 1 && len > 0 {
        // A bounded deque keeps the end of the repetition, so the copies go in front, from the last item backward.
        let extra = len.saturating_mul(times as usize).min(this.limit.get()).saturating_sub(len);
        this.reserve(t, extra)?;
        this.change(|items| (0..extra).for_each(|_| items.push_front(items[len - 1].clone())));
    }
    Ok(this.to_value())
}

#[slot(Deque, compare)]
fn compare(t: &Thread, this: &Deque, other: &Value, op: Comparison) -> PyResult {
    let Some(other_len) = other.downcast::<Deque>().map(Deque::len) else { return Ok(Value::not_implemented()) };
    if op.is_equality() && (other.is(&this.as_value()) || this.len() != other_len) {
        return Ok(op.holds(&this.len(), &other_len).into());
    }
    let (these, those) = (ops::iter(t, &this.as_value())?, ops::iter(t, other)?);
    loop {
        match (ops::next(t, &these)?, ops::next(t, &those)?) {
            (Some(a), Some(b)) if ops::same_or_equal(t, &a, &b)? => {}
            (Some(a), Some(b)) => return Ok(ops::compare_truth(t, &a, &b, op)?.into()),
            (a, b) => return Ok(op.holds(&a.is_some(), &b.is_some()).into()),
        }
    }
}

#[slot(Deque, repr)]
fn repr(t: &Thread, this: &Deque) -> PyResult {
    let show = || {
        let items = List::from_iterable(t, &this.as_value())?;
        let close = this.max_len().map_or("])".into(), |max_len| format!("], maxlen={max_len})"));
        sequence::display(t, &format!("{}([", this.class().short_name()), items.items(), &close)
    };
    t.guarding_repr(&this.as_value(), show).unwrap_or_else(|| Ok("[...]".into()))
}

#[method(Deque, "__reduce__(self, /)")]
fn reduce(t: &Thread, this: &Deque) -> PyResult<Ref<Tuple>> {
    let (state, items) = (call_method!(t, &this.as_value(), "__getstate__")?, ops::iter(t, &this.as_value())?);
    Ok(tuple![this.class(), this.max_len().map_or(tuple![], |max_len| tuple![tuple![], max_len]), state, items])
}

/// The bytes that the deque takes up, not counting its items.
#[method(Deque, "__sizeof__(self, /)")]
fn size(this: &Deque) -> usize {
    sequence::size_with(this, this.items.borrow().capacity() * size_of::<Value>())
}

/// A walk from one end of a deque that must not change meanwhile.
#[derive(Trace)]
struct Walk {
    deque: Ref<Deque>,
    changes: u64,
    remaining: Cell<usize>,
}

impl Walk {
    fn new(deque: &Deque, skipped: isize) -> Self {
        let remaining = Cell::new(deque.len().saturating_sub(skipped.max(0) as usize));
        Self { deque: deque.to_ref(), changes: deque.changes.get(), remaining }
    }

    #[inline(always)]
    fn next(&self, t: &Thread, from: End) -> PyResult<Option<Value>> {
        let remaining = self.remaining.get();
        if self.deque.changes.get() != self.changes && (from == End::Left || remaining > 0) {
            self.remaining.set(0);
            return Err(mutated(t, runtime_error()));
        }
        let Some(after) = remaining.checked_sub(1) else { return Ok(None) };
        self.remaining.set(after);
        Ok(self.deque.get(if from == End::Left { self.deque.len() - remaining } else { after }))
    }
}

macro_rules! iterators {
    ($($class:ident($name:literal, $signature:literal, $from:expr);)*) => {$(
        #[class($name)]
        pub struct $class {
            header: Header,
            walk: Walk,
        }

        self_iterating!($class);

        impl $class {
            fn new(deque: &Deque, skipped: isize) -> Ref<Self> {
                Self { header: Header::new(), walk: Walk::new(deque, skipped) }.allocate()
            }
        }

        const _: () = {
            #[slot($class, new, $signature)]
            fn new(_class: &Type, deque: &Deque, skipped: isize) -> Ref<$class> {
                $class::new(deque, skipped)
            }

            #[slot($class, next)]
            fn next(t: &Thread, this: &$class) -> PyResult<Option<Value>> {
                this.walk.next(t, $from)
            }

            #[method($class, "__length_hint__(self, /)")]
            fn length_hint(this: &$class) -> usize {
                this.walk.remaining.get()
            }

            #[method($class, "__reduce__(self, /)")]
            fn reduce(this: &$class) -> Value {
                let Walk { deque, remaining, .. } = &this.walk;
                (this.class(), (deque, deque.len().saturating_sub(remaining.get()))).into()
            }
        };
    )*};
}

iterators! {
    DequeIterator("collections._deque_iterator", "_deque_iterator(deque, index=0, /)", End::Left);
    DequeReverseIterator("collections._deque_reverse_iterator", "_deque_reverse_iterator(deque, index=0, /)", End::Right);
}

impl DequeReverseIterator {
    /// Leaves a change to the deque for `next` to report.
    pub fn move_to(&self, t: &Thread, list: &List) -> PyResult<()> {
        let Walk { deque, changes, remaining } = &self.walk;
        if deque.changes.get() != *changes {
            return Ok(());
        }
        let (items, count) = (deque.items.borrow(), remaining.get());
        let mut backwards = items.range(..count).rev();
        list.extend_by(t, count, |_| backwards.next().cloned().unwrap_or_default()).map(|()| remaining.set(0))
    }
}

#[slot(Deque, iter)]
fn iter(this: &Deque) -> Ref<DequeIterator> {
    DequeIterator::new(this, 0)
}

/// An iterator from the right end to the left.
#[method(Deque, "__reversed__(self, /)")]
fn reversed(this: &Deque) -> Ref<DequeReverseIterator> {
    DequeReverseIterator::new(this, 0)
}
