//! `_queue`.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::time::Duration;

use taipan_core::prelude::*;
use taipan_os::thread;

use super::locks;
use crate::timeout::{self, Deadline};

native_module!(QUEUE, "_queue", "The native half of `queue`.");

#[module_init(QUEUE)]
fn initialize(_: &Thread, module: &Module) -> PyResult<()> {
    module.add_class::<Empty>();
    module.add_class::<SimpleQueue>();
    Ok(())
}

/// There was nothing to get from a queue in the time allowed.
#[class("_queue.Empty", base = exception::Exception, subclassable)]
struct Empty;

/// An unbounded first-in, first-out queue between threads, which finalisers and signal handlers may use too.
#[class("_queue.SimpleQueue", subclassable, weakref)]
struct SimpleQueue {
    header: Header,
    items: RefCell<VecDeque<Value>>,
    waiters: Cell<usize>,
    /// Released to wake one waiter, which wakes the next if it leaves items behind.
    #[untraced]
    arrival: thread::Lock,
}

impl SimpleQueue {
    fn wake_a_waiter(&self) {
        if self.waiters.get() > 0 && !empty(self) {
            self.arrival.release();
        }
    }

    fn pop(&self) -> Option<Value> {
        let item = self.items.borrow_mut().pop_front();
        self.wake_a_waiter();
        item
    }

    fn take(&self, t: &Thread, timeout: Option<Duration>) -> PyResult {
        let deadline = Deadline::after(timeout.filter(|_| empty(self)));
        let mut in_time = true;
        loop {
            match self.pop() {
                Some(item) => return Ok(item),
                None if !in_time => return Err(exception::raise_with(t, Empty::static_type(), &[])),
                None => {}
            }
            self.waiters.update(|count| count + 1);
            let woken = locks::acquire(t, &self.arrival, deadline.remaining());
            self.waiters.update(|count| count - 1);
            in_time = woken?;
        }
    }
}

#[slot(SimpleQueue, new, "SimpleQueue()")]
fn new(t: &Thread, class: &Type, args: Args) -> PyResult<Ref<SimpleQueue>> {
    if std::ptr::eq(class, SimpleQueue::static_type()) && !args.without_keywords(t, "SimpleQueue")?.is_empty() {
        raise!(t, TypeError, "SimpleQueue() takes no positional arguments");
    }
    let arrival = thread::Lock::held();
    Ok(SimpleQueue { header: Header::new(), items: RefCell::default(), waiters: Cell::new(0), arrival }
        .allocate_as(class))
}

/// Adds an item. It never waits, so the other arguments are ignored.
#[method(SimpleQueue, "put(self, /, item, block=True, timeout=None)")]
fn put(this: &SimpleQueue, item: Value, _: bool, _: &Value) {
    put_nowait(this, item);
}

/// Adds an item.
#[method(SimpleQueue, "put_nowait(self, /, item)")]
fn put_nowait(this: &SimpleQueue, item: Value) {
    this.items.borrow_mut().push_back(item);
    this.wake_a_waiter();
}

/// Removes the oldest item, waiting for one if allowed to. Raises Empty if none comes.
#[method(SimpleQueue, "get(self, /, block=True, timeout=None)")]
fn get(t: &Thread, this: &SimpleQueue, wait: bool, seconds: Option<&Value>) -> PyResult {
    if !wait {
        return get_nowait(t, this);
    }
    let limit = seconds.map(|seconds| timeout::non_negative(t, seconds, "'timeout' must be a non-negative number"));
    this.take(t, limit.transpose()?)
}

/// Removes the oldest item, or raises Empty.
#[method(SimpleQueue, "get_nowait(self, /)")]
fn get_nowait(t: &Thread, this: &SimpleQueue) -> PyResult {
    this.take(t, Some(Duration::ZERO))
}

/// Whether the queue is empty at this moment.
#[method(SimpleQueue, "empty(self, /)")]
fn empty(this: &SimpleQueue) -> bool {
    qsize(this) == 0
}

/// The number of items at this moment.
#[method(SimpleQueue, "qsize(self, /)")]
fn qsize(this: &SimpleQueue) -> usize {
    this.items.borrow().len()
}

taipan_mod_typing::class_getitem!(SimpleQueue);
