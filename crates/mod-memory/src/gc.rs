//! The module `gc`.

use taipan_core::audit;
use taipan_core::gc::{self, COLLECTOR, GENERATIONS, debug};
use taipan_core::generator::Generator;
use taipan_core::prelude::*;
use taipan_core::types::flags::HAVE_GC;
use taipan_core::{heap, instance, set};

native_module!(GC, "gc", "Control and inspection of the collector, which frees objects that only cycles keep alive.");

#[module_init(GC)]
fn init(_t: &Thread, module: &Module) -> PyResult<()> {
    module.add("garbage", COLLECTOR.garbage());
    module.add("callbacks", COLLECTOR.callbacks());
    module.add("DEBUG_STATS", debug::STATS);
    module.add("DEBUG_COLLECTABLE", debug::COLLECTABLE);
    module.add("DEBUG_UNCOLLECTABLE", debug::UNCOLLECTABLE);
    module.add("DEBUG_SAVEALL", debug::SAVE_ALL);
    module.add("DEBUG_LEAK", debug::COLLECTABLE | debug::UNCOLLECTABLE | debug::SAVE_ALL);
    Ok(())
}

/// Let collections start by themselves.
#[function(GC, "enable()")]
fn enable() {
    COLLECTOR.set_enabled(true);
}

/// Collect only when `collect` is called.
#[function(GC, "disable()")]
fn disable() {
    COLLECTOR.set_enabled(false);
}

/// Say whether collections start by themselves.
#[function(GC, "isenabled()")]
fn is_enabled() -> bool {
    COLLECTOR.is_enabled()
}

/// Collect now, and return how many objects were unreachable. Generation 0 has only the newest objects.
#[function(GC, "collect(generation=2)")]
fn collect(t: &Thread, generation: i32) -> PyResult<usize> {
    match usize::try_from(generation) {
        Ok(generation @ ..GENERATIONS) => Ok(COLLECTOR.collect(t, generation)),
        _ => raise!(t, ValueError, "invalid generation"),
    }
}

/// Choose, with the DEBUG_ constants, what collections report on sys.stderr and whether they keep their garbage.
#[function(GC, "set_debug(flags, /)")]
fn set_debug(flags: i32) {
    COLLECTOR.debug.set(flags);
}

/// Give the flags that `set_debug` last set.
#[function(GC, "get_debug()")]
fn get_debug() -> i32 {
    COLLECTOR.debug.get()
}

/// Set up to three thresholds for starting a collection. A first one of zero means never.
#[function(GC, "set_threshold(*thresholds)")]
fn set_threshold(t: &Thread, given: &[Value]) -> PyResult<()> {
    if !(1..=GENERATIONS).contains(&given.len()) {
        raise!(t, TypeError, "gc.set_threshold requires 1 to 3 arguments");
    }
    let mut thresholds = COLLECTOR.thresholds();
    for (threshold, value) in thresholds.iter_mut().zip(given) {
        *threshold = number::to_i32(t, value)?.max(0) as usize;
    }
    COLLECTOR.set_thresholds(thresholds);
    Ok(())
}

/// Give the three thresholds for starting a collection.
#[function(GC, "get_threshold()")]
fn get_threshold() -> Ref<Tuple> {
    Tuple::from_array(COLLECTOR.thresholds().map(Value::from))
}

/// Give the three counts that stand against the thresholds.
#[function(GC, "get_count()")]
fn get_count() -> Ref<Tuple> {
    Tuple::from_array(COLLECTOR.counts().map(Value::from))
}

/// List, for each generation, a dict of what its collections have done.
#[function(GC, "get_stats()")]
fn get_stats() -> Ref<List> {
    List::from_fn(GENERATIONS, |generation| {
        let (statistics, dict) = (COLLECTOR.statistics[generation].get(), Dict::new());
        dict.set_str(intern!("collections"), statistics.collections.into());
        dict.set_str(intern!("collected"), statistics.collected.into());
        dict.set_str(intern!("uncollectable"), 0.into());
        dict.into()
    })
}

/// List the objects that the collector tracks, in one generation or in all.
#[function(GC, "get_objects(generation=None)")]
fn get_objects(t: &Thread, generation: Option<isize>) -> PyResult<Ref<List>> {
    audit!(t, "gc.get_objects", generation.unwrap_or(-1))?;
    let wanted = match generation {
        None | Some(-1) => None,
        Some(..0) => raise!(t, ValueError, "generation parameter cannot be negative"),
        Some(generation) if (generation as usize) < GENERATIONS => Some(generation as usize),
        Some(_) => {
            raise!(
                t,
                ValueError,
                "generation parameter must be less than the number of available generations ({GENERATIONS})"
            )
        }
    };
    Ok(List::from_vec(gc::find_objects(|object| wanted.is_none_or(|wanted| gc::generation_of(object) == wanted))))
}

/// List the tracked objects that refer directly to any of the arguments.
#[function(GC, "get_referrers(*objs)")]
fn get_referrers(t: &Thread, targets: &[Value]) -> PyResult<Ref<List>> {
    audit!(t, "gc.get_referrers", Tuple::from_slice(targets))?;
    Ok(List::from_vec(gc::find_objects(|object| {
        let mut refers = false;
        let mut compare = |referent: &Value| refers |= targets.iter().any(|target| target.is(referent));
        instance::trace(object, &mut compare);
        // The collector is not shown a running generator's variables, but comparing them does no harm.
        Generator::of(&object.as_value()).and_then(Generator::frame).inspect(|&frame| frame.trace(&mut compare));
        refers
    })))
}

fn unboxed_items(container: &Value) -> Option<Vec<Value>> {
    let items = None
        .or_else(|| container.downcast().map(List::to_vec))
        .or_else(|| container.downcast::<Tuple>().map(|tuple| tuple.as_slice().to_vec()))
        .or_else(|| container.downcast::<Dict>().map(|dict| dict.entries().flat_map(<[Value; 2]>::from).collect()))
        .or_else(|| set::Table::of(container).map(|set| set.items().collect()))?;
    Some(items.into_iter().filter(|item| item.header().is_none()).collect())
}

/// List the objects that the arguments refer to directly.
#[function(GC, "get_referents(*objs)")]
fn get_referents(t: &Thread, sources: &[Value]) -> PyResult<Ref<List>> {
    audit!(t, "gc.get_referents", Tuple::from_slice(sources))?;
    let mut referents = Vec::new();
    for source in sources.iter().filter(|source| source.class().has_flag(HAVE_GC)) {
        let Some(header) = source.header() else { continue };
        // The containers skip their immediates when they are traced, so those are read from them directly.
        let unboxed = unboxed_items(source);
        let wants_immediates = unboxed.is_none();
        referents.extend(unboxed.into_iter().flatten());
        instance::trace(header, &mut |referent| {
            referents.extend((wants_immediates || referent.header().is_some()).then(|| referent.clone()))
        });
    }
    Ok(List::from_vec(referents))
}

/// Say whether the collector looks at an object.
#[function(GC, "is_tracked(obj, /)")]
fn is_tracked(object: &Value) -> bool {
    gc::is_tracked(object)
}

/// Say whether an object's finaliser has already run.
#[function(GC, "is_finalized(obj, /)")]
fn is_finalized(object: &Value) -> bool {
    object.header().is_some_and(heap::is_finalized)
}

/// Make later collections ignore every object that exists now.
#[function(GC, "freeze()")]
fn freeze() {
    gc::freeze();
}

/// Put the frozen objects back in the oldest generation.
#[function(GC, "unfreeze()")]
fn unfreeze() {
    gc::unfreeze();
}

/// Count the frozen objects.
#[function(GC, "get_freeze_count()")]
fn get_freeze_count() -> usize {
    gc::frozen_count()
}
