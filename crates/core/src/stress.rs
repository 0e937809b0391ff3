//! The modes that `TAIPAN_STRESS` selects, which make rare events common so that tests meet them.
//!
//! Those that act on each new object turn the object pages off. Every allocation is then on a slow path already, so no
//! fast path has a test for them. `docs/testing.md` describes the modes.

use crate::heap::HEAP;
use crate::hooks::Hook;
use crate::thread::poll;
use crate::types::flags;
use crate::{Global, Header, PyResult, Thread, Value, gc, instance, intern};
use std::cell::Cell;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

#[derive(Clone, Copy)]
pub enum Mode {
    /// Collects at the first safe point after each container is made.
    Collect,
    /// Exposes each container at that point, as if C had seen it.
    Expose,
    /// Reports at exit the objects that were never released.
    Leaks,
    /// Takes every object from the global allocator, where Valgrind can watch it.
    NoPages,
    /// Makes the guards of compiled code fail at random.
    Guards,
    /// Verifies the IR after each pass.
    Verify,
    /// The rest plant a fault in compiled code, to show that the tests would notice one.
    MiscompileOverflow,
    MiscompileCompare,
    MiscompileRelease,
}

const NAMES: [(&str, Mode); 9] = [
    ("collect", Mode::Collect),
    ("expose", Mode::Expose),
    ("leaks", Mode::Leaks),
    ("no-pages", Mode::NoPages),
    ("guards", Mode::Guards),
    ("verify", Mode::Verify),
    ("miscompile-overflow", Mode::MiscompileOverflow),
    ("miscompile-compare", Mode::MiscompileCompare),
    ("miscompile-release", Mode::MiscompileRelease),
];

/// The most that a pass over the whole heap visits for each birth since the last one, which keeps a run linear.
const VISITS_PER_BIRTH: usize = 8;

pub type ExposeFn = fn(&Thread, &[Value]) -> PyResult<()>;

static SELECTED: AtomicU32 = AtomicU32::new(0);
/// The containers made since the last safe point, and since the last pass over the whole heap.
static NEWBORN: Global<Cell<usize>> = Global::new(Cell::new(0));
static BIRTHS: Global<Cell<usize>> = Global::new(Cell::new(0));

/// Checks that C can reach no immediate number from those of the objects that it has seen, and lets it see the rest.
pub static EXPOSE: Hook<ExposeFn> = Hook::empty();

/// Any thread may ask.
#[inline]
pub fn is_on(mode: Mode) -> bool {
    SELECTED.load(Relaxed) & 1 << mode as u32 != 0
}

/// Turns on the modes in a comma-separated list. Called before any object exists.
pub fn select(list: &str) -> Result<(), String> {
    for word in list.split(',').map(str::trim).filter(|word| !word.is_empty()) {
        let Some(&(_, mode)) = NAMES.iter().find(|(name, _)| name.eq_ignore_ascii_case(word)) else {
            return Err(format!("TAIPAN_STRESS: '{word}' is not one of {}", NAMES.map(|(name, _)| name).join(", ")));
        };
        SELECTED.fetch_or(1 << mode as u32, Relaxed);
    }
    Ok(())
}

fn watches_births() -> bool {
    is_on(Mode::Collect) || is_on(Mode::Expose)
}

pub(crate) fn avoids_pages() -> bool {
    watches_births() || is_on(Mode::NoPages)
}

/// Called for each container that is made outside the pages.
pub(crate) fn note_birth() {
    if watches_births() {
        NEWBORN.update(|count| count + 1);
        poll::request(poll::STRESS);
    }
}

pub(crate) fn at_safe_point(t: &Thread) -> PyResult<()> {
    let (newborn, all) = (NEWBORN.take(), HEAP.large_containers());
    let is_whole = (BIRTHS.get() + newborn) * VISITS_PER_BIRTH >= all;
    BIRTHS.update(|births| if is_whole { 0 } else { births + newborn });
    if is_on(Mode::Collect) && gc::COLLECTOR.is_automatic() {
        gc::COLLECTOR.collect(t, if is_whole { gc::OLDEST } else { 0 });
    }
    if is_on(Mode::Expose) && !gc::COLLECTOR.is_running() {
        EXPOSE.get()(t, &gc::newest_objects(if is_whole { usize::MAX } else { newborn }))?;
    }
    Ok(())
}

/// By class, how many instances of what a `class` statement made have a reference that no container accounts for.
///
/// Once the interpreter has shut down, nothing native should hold one of those.
pub fn leaked_instances() -> BTreeMap<String, usize> {
    let address = |object: &Header| std::ptr::from_ref(object).addr();
    let mut accounted = hashbrown::HashMap::<usize, usize>::new();
    HEAP.for_each_collected(|source| {
        instance::trace(source, &mut |target| {
            target.header().inspect(|target| *accounted.entry(address(target)).or_default() += 1);
        });
    });
    let strays = gc::find_objects(|object| {
        let is_class = object.class().has_flag(flags::TYPE_SUBCLASS);
        !is_class && object.refcount() as usize > accounted.get(&address(object)).copied().unwrap_or(0)
    });
    let is_from_statement = |stray: &&Value| stray.class().lookup(intern!("__firstlineno__")).is_some();
    let mut counts = BTreeMap::new();
    strays
        .iter()
        .filter(is_from_statement)
        .for_each(|stray| *counts.entry(stray.type_name().to_string()).or_default() += 1);
    counts
}
