//! Assignment to `f_lineno`. A jump may drop entries from the top of the stack, but must find there all that its target
//! needs, so each entry is given a kind.

use super::CURRENT_EVENT;
use super::map::Map;
use super::monitoring::Event;
use crate::Executable;
use taipan_bytecode::Opcode;
use taipan_core::frame::{Frame, FrameObject, TracePosition};
use taipan_core::native::plural;
use taipan_core::prelude::*;
use taipan_regcode::Landmark;

#[derive(Clone, Copy, PartialEq)]
enum Entry {
    Iterator,
    /// An exception being handled, or the one that was before it.
    Exception,
    Object,
    Null,
    Origin,
}

type Stack = Vec<Entry>;

/// The stack after an instruction that goes on to the next.
fn after(mut stack: Stack, opcode: Opcode, arg: u32) -> Stack {
    let (depth, (pops, pushes)) = (stack.len(), opcode.pops_and_pushes(arg));
    let pushed: &[Entry] = match opcode {
        Opcode::Swap => {
            stack.swap(depth - 1, depth - arg as usize);
            return stack;
        }
        Opcode::Copy => &[stack[depth - arg as usize]],
        Opcode::GetIter | Opcode::GetAiter => &[Entry::Iterator],
        Opcode::PushExcInfo => &[Entry::Exception],
        Opcode::PushNull => &[Entry::Null],
        Opcode::LoadGlobal | Opcode::LoadAttr if arg & 1 != 0 => &[Entry::Object, Entry::Null],
        _ => &[],
    };
    stack.resize((depth as i64 - pops + pushes) as usize - pushed.len(), Entry::Object);
    stack.extend(pushed);
    stack
}

/// The stack before each instruction that can be reached. Lowering has checked the depths.
fn stacks(map: &Map) -> Vec<Option<Stack>> {
    let (mut stacks, mut pending) = (vec![None; map.sites.len()], vec![(0, Stack::new())]);
    while let Some((site, stack)) = pending.pop() {
        let Some(known @ None) = stacks.get_mut(site) else { continue };
        *known = Some(stack.clone());
        let instruction = map.sites[site].instruction;
        if let Some(handler) = map.handler_of(site).filter(|handler| handler.depth as usize <= stack.len()) {
            let unwound = stack[..handler.depth as usize].iter().copied().chain(handler.lasti.then_some(Entry::Origin));
            pending.insert(0, (map.site_at(handler.target * 2), unwound.chain([Entry::Exception]).collect()));
        }
        let next = after(stack.clone(), instruction.opcode, instruction.arg);
        pending.extend(
            map.target_of(site)
                .map(|target| (target, if instruction.opcode == Opcode::ForIter { stack } else { next.clone() })),
        );
        pending.extend(instruction.opcode.falls_through().then_some((site + 1, next)));
    }
    stacks
}

fn can_reach(from: &[Entry], to: &[Entry]) -> bool {
    let serves = |(&have, &want): (&Entry, &Entry)| {
        have == want || want == Entry::Null || want == Entry::Object && have != Entry::Null
    };
    to.len() <= from.len() && from.iter().zip(to).all(serves)
}

fn obstacle(to: &[Entry]) -> &'static str {
    match to.last() {
        Some(Entry::Exception) => "can't jump into an 'except' block as there's no exception",
        Some(Entry::Origin) => "can't jump into a re-raising block as there's no location",
        Some(Entry::Iterator) => "can't jump into the body of a for loop",
        _ => "incompatible stacks",
    }
}

/// The starts of the first line that has code and is not before `line`.
fn line_starts(t: &Thread, frame: &Frame, map: &Map, line: i32) -> PyResult<Vec<usize>> {
    if line < frame.code.first_line {
        raise!(t, ValueError, "line {line} comes before the current code block");
    }
    let Some(line) = map.sites.iter().filter_map(|site| site.line).filter(|&found| found >= line).min() else {
        raise!(t, ValueError, "line {line} comes after the current code block")
    };
    let mut previous = None;
    let changes = map
        .sites
        .iter()
        .enumerate()
        .filter(|(_, site)| site.line.is_some() && std::mem::replace(&mut previous, site.line) != site.line);
    Ok(changes.filter(|(_, site)| site.line == Some(line)).map(|(index, _)| index).collect())
}

fn check_event(t: &Thread) -> PyResult<Event> {
    match CURRENT_EVENT.get().filter(|_| t.is_tracing.get()) {
        None => raise!(t, ValueError, "f_lineno can only be set in a trace function"),
        Some(Event::PyStart) => raise!(t, ValueError, "can't jump from the 'call' trace event of a new frame"),
        Some(event @ (Event::Line | Event::SameLineAgain | Event::PyResume | Event::PyYield)) => Ok(event),
        Some(event @ (Event::Jump | Event::BranchLeft | Event::BranchRight)) => Ok(event),
        Some(_) => raise!(t, ValueError, "can only jump from a 'line' trace event"),
    }
}

/// Code may read a variable unchecked where every ordinary path has bound it.
fn bind_unbound_variables(t: &Thread, frame: &Frame) -> PyResult<()> {
    let unbound = || frame.registers()[..frame.code.slot_count as usize].iter().filter(|register| !register.is_set());
    if let count @ 1.. = unbound().count() {
        let message = format!("assigning None to {count} unbound local{}", plural(count));
        exception::warn(t, exception::RuntimeWarning::static_type(), &message, 0)?;
    }
    unbound().for_each(|register| register.set(Some(Value::none())));
    Ok(())
}

pub fn jump_to_line(t: &Thread, object: &FrameObject, line: i32) -> PyResult<()> {
    let (event, frame) = (check_event(t)?, object.frame());
    let executable = Executable::running_in(frame);
    let map = Map::of(executable, &frame.code);
    let (stacks, candidates) = (stacks(map), line_starts(t, frame, map, line)?);
    let is_being_announced =
        object.announced_offset.get().is_some() || event == Event::PyYield && object.back().is_some();
    let Some(from) = stacks[map.site_at(frame.offset() as u32)].as_ref().filter(|_| is_being_announced) else {
        raise!(t, ValueError, "can only jump from a 'line' trace event")
    };
    let stack_at = |site: &usize| stacks[*site].as_deref();
    let reachable =
        candidates.iter().rev().filter_map(|site| Some((*site, stack_at(site).filter(|to| can_reach(from, to))?)));
    let Some((site, to)) = reachable.max_by_key(|(_, to)| to.len()) else {
        raise!(
            t,
            ValueError,
            "{}",
            candidates.iter().rev().find_map(stack_at).map_or("code may be unreachable.", obstacle)
        )
    };
    let landmarks = executable.landmarks(&frame.code);
    let landmark = |offset: u32| landmarks.get(landmarks.partition_point(|landmark| landmark.offset < offset));
    let (source, target) = (landmark(frame.offset() as u32), landmark(map.sites[site].offset()));
    let holds_all = |landmark: &&Landmark| landmark.settled as usize >= to.len();
    let (Some(source), Some(target)) = (source.filter(holds_all), target.filter(holds_all)) else {
        raise!(t, ValueError, "can't jump into or out of the middle of an expression")
    };
    bind_unbound_variables(t, frame)?;
    let temporaries = &frame.registers()[frame.code.slot_count as usize..];
    for (depth, register) in temporaries.iter().enumerate().skip(to.len()).rev() {
        let dropped = register.take();
        if from.get(depth) == Some(&Entry::Exception) && depth < source.settled as usize {
            t.innermost_handled().exception.set(dropped.filter(|previous| !previous.is_none()));
        }
    }
    frame.written.set(true);
    frame.pc.set(executable.pc_at(target.op));
    object.announced_offset.set(Some(map.sites[site].offset()));
    object.trace_position.set(TracePosition {
        next_site: Some(site as u32),
        is_fresh_from_jump: true,
        ..TracePosition::default()
    });
    Ok(())
}
