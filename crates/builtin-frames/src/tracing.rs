//! `sys.monitoring`, and the functions of `sys` that install trace and profile functions.

use taipan_core::Code;
use taipan_core::audit;
use taipan_core::native::{ModuleDef, SYS};
use taipan_core::prelude::*;
use taipan_interp::tracing::monitoring::{self, Event, TOOLS};
use taipan_interp::tracing::{NativeListener, set_profile_function, set_trace_function};

macro_rules! hook_functions {
    ($set:ident, $field:ident, $event:literal, $setter:literal, $setter_for_all:literal, $getter:literal) => {
        const _: () = {
            /// Install the function for this thread; None removes it.
            #[function(SYS, $setter)]
            fn set(t: &Thread, function: &Value) -> PyResult<()> {
                audit!(t, $event).map(|()| $set(t, function, false))
            }

            /// Install the function for every running thread.
            #[function(SYS, $setter_for_all)]
            fn set_for_all(t: &Thread, function: &Value) -> PyResult<()> {
                audit!(t, $event).map(|()| $set(t, function, true))
            }

            /// Return the function that is installed for this thread, or None.
            #[function(SYS, $getter)]
            fn get(t: &Thread) -> Option<Value> {
                let function = t.$field.get()?;
                Some(function.downcast().map_or(&function, |native: &NativeListener| &native.object).clone())
            }
        };
    };
}

hook_functions!(
    set_trace_function,
    trace_function,
    "sys.settrace",
    "settrace(function, /)",
    "_settraceallthreads(function, /)",
    "gettrace()"
);
hook_functions!(
    set_profile_function,
    profile_function,
    "sys.setprofile",
    "setprofile(function, /)",
    "_setprofileallthreads(function, /)",
    "getprofile()"
);

/// Call func(*args) with tracing on, from inside a trace function.
#[function(SYS, "call_tracing(func, args, /)")]
fn call_tracing(t: &Thread, function: &Value, arguments: &Tuple) -> PyResult {
    let was_tracing = t.is_tracing.replace(false);
    let outcome = ops::call(t, function, Args::new(arguments.as_slice()));
    t.is_tracing.set(was_tracing);
    outcome
}

/// An attribute of `sys`, which cannot be imported by name.
static MONITORING: ModuleDef = ModuleDef { name: "sys.monitoring", doc: "Callbacks for the events of running code." };

#[module_init(SYS)]
fn add_monitoring(t: &Thread, sys: &Module) -> PyResult<()> {
    let module = Module::from_definition(t, &MONITORING);
    let bits = Event::NAMES.iter().enumerate().map(|(bit, &name)| (name, 1 << bit));
    module.add(
        "events",
        taipan_mod_runtime::SimpleNamespace::new(
            bits.chain([("NO_EVENTS", 0)]).map(|(name, bit)| (name, Value::small(bit))),
        ),
    );
    module.add("DISABLE", monitoring::disable());
    module.add("MISSING", monitoring::missing());
    [("DEBUGGER_ID", 0), ("COVERAGE_ID", 1), ("PROFILER_ID", 2), ("OPTIMIZER_ID", 5)]
        .into_iter()
        .for_each(|(name, id)| module.add(name, id));
    sys.add("monitoring", module);
    Ok(())
}

fn valid_tool(t: &Thread, id: i32) -> PyResult<usize> {
    usize::try_from(id)
        .ok()
        .filter(|&id| id < TOOLS)
        .ok_or_else(|| error!(t, ValueError, "invalid tool {id} (must be between 0 and {})", TOOLS - 1))
}

/// Checks a set of events for a tool, and leaves out of it the events that others imply.
fn valid_events(t: &Thread, id: usize, events: i32, allowed: u32, kind: &str) -> PyResult<u32> {
    const AFTER_CALL: u32 = Event::CReturn.bit() | Event::CRaise.bit();
    const WITH_CALL: u32 = AFTER_CALL | Event::Call.bit();
    let mut set = events as u32;
    if set & AFTER_CALL != 0 && set & WITH_CALL != WITH_CALL && set >> Event::NAMES.len() == 0 {
        raise!(t, ValueError, "cannot set C_RETURN or C_RAISE events independently");
    }
    if set & Event::Branch.bit() != 0 {
        set |= Event::BranchLeft.bit() | Event::BranchRight.bit();
    }
    set &= !(AFTER_CALL | Event::Branch.bit());
    if set & !allowed != 0 {
        raise!(t, ValueError, "invalid {kind} {events:#x}");
    }
    if !monitoring::tool(id).name.is_set() {
        raise!(t, ValueError, "tool {id} is not in use");
    }
    Ok(set)
}

fn code_object<'a>(t: &Thread, code: &'a Value) -> PyResult<&'a Code> {
    code.downcast().ok_or_else(|| error!(t, TypeError, "code must be a code object"))
}

/// Claim a tool's number, under a name.
#[function(MONITORING, "use_tool_id(tool_id, name, /)")]
fn use_tool_id(t: &Thread, id: i32, name: &Value) -> PyResult<()> {
    let tool = monitoring::tool(valid_tool(t, id)?);
    if name.downcast::<Str>().is_none() {
        raise!(t, ValueError, "tool name must be a str");
    }
    if tool.name.is_set() {
        raise!(t, ValueError, "tool {id} is already in use");
    }
    tool.name.set(Some(name.clone()));
    Ok(())
}

/// Drop a tool's events and callbacks.
#[function(MONITORING, "clear_tool_id(tool_id, /)")]
fn clear_tool_id(t: &Thread, id: i32) -> PyResult<()> {
    Some(valid_tool(t, id)?).filter(|&id| monitoring::tool(id).name.is_set()).inspect(|&id| monitoring::clear(id));
    Ok(())
}

/// Clear a tool and give up its number.
#[function(MONITORING, "free_tool_id(tool_id, /)")]
fn free_tool_id(t: &Thread, id: i32) -> PyResult<()> {
    clear_tool_id(t, id).map(|()| monitoring::tool(id as usize).name.set(None))
}

/// Return the name of a tool, or None if its number is free.
#[function(MONITORING, "get_tool(tool_id, /)")]
fn get_tool(t: &Thread, id: i32) -> PyResult<Option<Value>> {
    Ok(monitoring::tool(valid_tool(t, id)?).name.get())
}

/// Set a tool's callback for one event, and return the one that it had.
#[function(MONITORING, "register_callback(tool_id, event, func, /)")]
fn register_callback(t: &Thread, id: i32, event: i32, callback: &Value) -> PyResult<Option<Value>> {
    let id = valid_tool(t, id)?;
    if event.count_ones() != 1 {
        raise!(t, ValueError, "The callback can only be set for one event at a time");
    }
    if event.trailing_zeros() as usize >= Event::NAMES.len() {
        raise!(t, ValueError, "invalid event {event}");
    }
    audit!(t, "sys.monitoring.register_callback", callback)?;
    Ok(monitoring::set_callback(id, event.trailing_zeros() as usize, callback.unless_none().cloned()))
}

/// Return the events that a tool hears of in all code.
#[function(MONITORING, "get_events(tool_id, /)")]
fn get_events(t: &Thread, id: i32) -> PyResult<u32> {
    valid_tool(t, id).map(monitoring::events)
}

/// Choose the events that a tool hears of in all code.
#[function(MONITORING, "set_events(tool_id, event_set, /)")]
fn set_events(t: &Thread, id: i32, events: i32) -> PyResult<()> {
    let id = valid_tool(t, id)?;
    valid_events(t, id, events, Event::Branch.bit() - 1, "event set").map(|events| monitoring::set_events(id, events))
}

/// Return the further events that a tool hears of in one code object.
#[function(MONITORING, "get_local_events(tool_id, code, /)")]
fn get_local_events(t: &Thread, id: i32, code: &Value) -> PyResult<u32> {
    let code = code_object(t, code)?;
    Ok(monitoring::local_events(valid_tool(t, id)?, code))
}

/// Choose further events for a tool to hear of in one code object.
#[function(MONITORING, "set_local_events(tool_id, code, event_set, /)")]
fn set_local_events(t: &Thread, id: i32, code: &Value, events: i32) -> PyResult<()> {
    let (code, id) = (code_object(t, code)?, valid_tool(t, id)?);
    monitoring::set_local_events(t, id, code, valid_events(t, id, events, Event::LOCAL, "local event set")?)
}

/// Turn back on every event that a callback disabled.
#[function(MONITORING, "restart_events()")]
fn restart_events() {
    monitoring::restart();
}

/// Map each event that is on in all code to the set of tools that hear of it.
#[function(MONITORING, "_all_events()")]
fn all_events() -> Ref<Dict> {
    let all = Dict::new();
    for (bit, &name) in Event::NAMES.iter().enumerate() {
        let tools: u32 = (0..TOOLS).map(|id| (monitoring::events(id) >> bit & 1) << id).sum();
        if tools != 0 {
            all.set_str(&Str::interned(name), tools.into());
        }
    }
    all
}
