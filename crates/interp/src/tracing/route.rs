//! The events on the way through the bytecode from one register instruction to the next.

use super::map::Map;
use super::monitoring::Event;
use taipan_bytecode::{Opcode, ResumePoint};
use taipan_core::frame::TracePosition;
use taipan_regcode::Op;

#[derive(Clone, Copy)]
pub struct Step {
    pub event: Event,
    /// In bytes.
    pub offset: u32,
    /// The offset that a jump or a branch leads to.
    pub destination: Option<u32>,
}

/// Whether the instruction at a position went on to the one with that index by jumping.
pub fn has_jumped_to(from: TracePosition, op: Op, index: u32) -> bool {
    from.has_branched || op.target().is_some() && index != from.op + 1
}

/// All that lies between a position, or else the start of the code, and the instruction with that index.
pub fn between(map: &Map, ops: &[Op], from: Option<TracePosition>, index: u32) -> Vec<Step> {
    let mut route = Route { map, steps: Vec::new() };
    let (goal, mut site, mut jumped) = (map.site_of(index), 0, false);
    match from {
        None => route.arrive(None, site),
        Some(from @ TracePosition { next_site: Some(next), .. }) => {
            site = next as usize;
            if from.is_fresh_from_jump {
                route.add(site, Event::Instruction, None)
            } else {
                route.arrive(Some(from.site as usize), site)
            }
        }
        Some(from) => {
            let op = ops[from.op as usize];
            (site, jumped) = (from.site as usize, has_jumped_to(from, op, index));
            if site == goal && op.target().is_some() && (jumped || !op.falls_through()) {
                site = route.advance(site, jumped).unwrap_or(goal);
            }
        }
    }
    // The bound, and a way that leads nowhere, only matter for bytecode that was made by hand.
    for _ in 0..map.sites.len() {
        if site == goal {
            break;
        }
        site = route.advance(site, jumped).unwrap_or(goal);
    }
    route.steps
}

struct Route<'a> {
    map: &'a Map,
    steps: Vec<Step>,
}

impl Route<'_> {
    fn add(&mut self, site: usize, event: Event, destination: Option<usize>) {
        let destination = destination.and_then(|site| self.map.sites.get(site)).map(|site| site.instruction.start * 2);
        self.steps.push(Step { event, offset: self.map.sites[site].offset(), destination });
    }

    /// Goes from one site to the next. `jumped` is how the last branch went.
    fn advance(&mut self, site: usize, jumped: bool) -> Option<usize> {
        Some(self.depart(site, jumped))
            .filter(|&next| next < self.map.sites.len())
            .inspect(|&next| self.arrive(Some(site), next))
    }

    fn arrive(&mut self, previous: Option<usize>, site: usize) {
        if site < self.map.first_traceable {
            return;
        }
        let here = self.map.sites[site];
        if here.instruction.opcode == Opcode::Resume {
            let is_start = here.instruction.arg & ResumePoint::MASK == ResumePoint::Start as u32;
            return self.add(site, if is_start { Event::PyStart } else { Event::PyResume }, None);
        }
        let came_from = previous.map(|previous| self.map.sites[previous]);
        if here.starts_line
            && came_from.is_none_or(|it| it.line != here.line || it.instruction.opcode == Opcode::Resume)
        {
            self.add(site, Event::Line, None);
        }
        self.add(site, Event::Instruction, None);
    }

    fn depart(&mut self, site: usize, jumped: bool) -> usize {
        let (map, instruction) = (self.map, self.map.sites[site].instruction);
        let opcode_at = |site: usize| map.sites.get(site).map(|it| it.instruction.opcode);
        let Some(target) = map.target_of(site) else {
            // The two ways out of an `async for` both count as branches at the `END_SEND` of its wait.
            let (wait, way) = match instruction.opcode {
                Opcode::NotTaken => (site.checked_sub(1), Event::BranchLeft),
                Opcode::EndAsyncFor => (instruction.target().map(|unit| map.site_at(unit * 2)), Event::BranchRight),
                _ => (None, Event::Jump),
            };
            if let Some(wait) = wait.filter(|&wait| opcode_at(wait) == Some(Opcode::EndSend)) {
                self.add(wait, way, Some(site + 1));
            }
            return site + 1;
        };
        let next = if jumped || instruction.opcode.is_unconditional_jump() { target } else { site + 1 };
        match instruction.opcode {
            Opcode::Send | Opcode::JumpBackwardNoInterrupt => {}
            Opcode::JumpForward | Opcode::JumpBackward => {
                self.add(site, Event::Jump, Some(target));
                let line = map.sites[site].line;
                if target <= site && line.is_some() && line == map.sites[target].line {
                    self.add(target, Event::SameLineAgain, None);
                }
            }
            opcode => {
                let is_marker = matches!(opcode_at(next), Some(Opcode::NotTaken | Opcode::PopIter));
                let destination = next + usize::from(is_marker && jumped == (opcode == Opcode::ForIter));
                self.add(site, if jumped { Event::BranchRight } else { Event::BranchLeft }, Some(destination));
            }
        }
        next
    }
}
