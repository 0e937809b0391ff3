//! The tasks that `all_tasks` finds. Being listed keeps no task alive.

use std::cell::{Cell, RefCell};
use std::ptr::NonNull;

use taipan_core::Set;
use taipan_core::import::import_attribute;
use taipan_core::prelude::*;

use crate::task::Task;
use crate::{ASYNCIO, loop_of, running};

/// Each task here knows its position, and leaves before it is freed. Loops tell those of different interpreters apart.
static NATIVE: Global<RefCell<Vec<NonNull<Task>>>> = Global::new(RefCell::new(Vec::new()));
/// Tasks of other classes: a `WeakSet` of those that are scheduled, and a set of those in their eager first step.
static SCHEDULED: PerInterpreter<Field<Option<Value>>> = PerInterpreter::new(Field::empty);
static EAGER: PerInterpreter<Ref<Set>> = PerInterpreter::new(Set::new);

/// One more than a task's position in `NATIVE`, or zero.
#[derive(Default, Trace)]
pub struct Listing(Cell<usize>);

impl Listing {
    #[inline]
    pub fn withdraw(&self) {
        let Some(position) = self.0.take().checked_sub(1) else { return };
        let mut tasks = NATIVE.borrow_mut();
        tasks.swap_remove(position);
        if let Some(moved) = tasks.get(position) {
            // SAFETY: a listed task has not been freed.
            unsafe { moved.as_ref() }.listing.0.set(position + 1);
        }
    }
}

impl Drop for Listing {
    fn drop(&mut self) {
        self.withdraw();
    }
}

#[inline]
pub fn list(task: &Task) {
    if task.listing.0.get() == 0 {
        let mut tasks = NATIVE.borrow_mut();
        tasks.push(task.into());
        task.listing.0.set(tasks.len());
    }
}

fn native_tasks(event_loop: &Value) -> Vec<Value> {
    let belongs = |task: &&Task| task.future.event_loop.get().is_some_and(|own| own.is(event_loop));
    // SAFETY: a listed task has not been freed. One that is about to be has no references, and is not given any.
    let tasks: Vec<_> = NATIVE.borrow().iter().map(|task| unsafe { task.as_ref() }).collect();
    tasks.into_iter().filter(|task| task.header().refcount() != 0).filter(belongs).map(Task::to_value).collect()
}

fn scheduled(t: &Thread) -> PyResult {
    if !SCHEDULED.is_set() {
        SCHEDULED.set(Some(call!(t, &import_attribute(t, "weakref", "WeakSet")?)?));
    }
    Ok(SCHEDULED.get().into())
}

/// Give the set of a loop's tasks that are not done.
#[function(ASYNCIO, "all_tasks(loop=None)")]
fn all_tasks(t: &Thread, event_loop: Option<Value>) -> PyResult<Ref<Set>> {
    let event_loop = event_loop.map_or_else(|| running::get_running_loop(t), Ok)?;
    let mut candidates = native_tasks(&event_loop);
    // The eager ones come first, since another thread may move one to the scheduled ones meanwhile.
    for others in [EAGER.to_value()].into_iter().chain(SCHEDULED.get()) {
        candidates.extend(ops::collect(t, &others)?);
    }
    let found = Set::new();
    for task in candidates {
        let is_wanted = match task.downcast_exact::<Task>() {
            Some(plain) => plain.future.is_pending(),
            None => loop_of(t, &task)?.is(&event_loop) && !ops::truth(t, &call_method!(t, &task, "done")?)?,
        };
        if is_wanted {
            found.add(t, task)?;
        }
    }
    Ok(found)
}

/// Let all_tasks find a task.
#[function(ASYNCIO, "_register_task(task)")]
fn register(t: &Thread, task: &Value) -> PyResult<()> {
    task.downcast().map(list).map_or_else(|| call_method!(t, &scheduled(t)?, "add", task).map(drop), Ok)
}

/// Undo _register_task.
#[function(ASYNCIO, "_unregister_task(task)")]
fn unregister(t: &Thread, task: &Value) -> PyResult<()> {
    withdraw_native(task).map_or_else(|| call_method!(t, &scheduled(t)?, "discard", task).map(drop), Ok)
}

/// Let all_tasks find a task that is about to start eagerly.
#[function(ASYNCIO, "_register_eager_task(task)")]
fn register_eager(t: &Thread, task: &Value) -> PyResult<()> {
    task.downcast().map(list).map_or_else(|| EAGER.add(t, task.clone()).map(drop), Ok)
}

/// Undo _register_eager_task.
#[function(ASYNCIO, "_unregister_eager_task(task)")]
fn unregister_eager(t: &Thread, task: &Value) -> PyResult<()> {
    withdraw_native(task).map_or_else(|| EAGER.discard(t, task).map(drop), Ok)
}

fn withdraw_native(task: &Value) -> Option<()> {
    task.downcast().map(|task: &Task| task.listing.withdraw())
}
