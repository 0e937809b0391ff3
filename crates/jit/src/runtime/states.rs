//! The states of a unit's exits, as they are kept for as long as its code is.
//!
//! Spelt out, they would take several times the room of the machine code. But neighbouring states have the same outer
//! frames, and often the same values, so each is a chain of frames that shares what it can with the one before.

use std::cell::Cell;
use std::ptr::NonNull;

use smallvec::SmallVec;
use taipan_backend::{Exits, Home, HomeId};
use taipan_core::Code;

use crate::build::{HELD_SLOTS, Layout};
use crate::reason::Reason;

/// A state, as the position of its innermost frame.
pub type StateId = u32;

const NO_CALLER: StateId = StateId::MAX;
/// The slot of a value that is only kept alive.
const NOWHERE: u16 = u16::MAX;

#[derive(Clone, Copy, Default, PartialEq)]
#[repr(Rust, packed(2))]
struct Run {
    start: u32,
    len: u16,
}

pub struct Point {
    pub state: StateId,
    /// The references that compiled code holds.
    owned: Run,
    pub reason: Reason,
    pub was_taken: Cell<bool>,
}

#[derive(Clone, Copy, PartialEq)]
struct Link {
    caller: StateId,
    pc: u32,
    values: Run,
    code: u16,
}

pub struct States {
    pub points: Vec<Point>,
    pub homes: Vec<Home>,
    /// The code links its activation, having taken this much of the recursion allowance.
    pub linked_depth: Option<u32>,
    links: Vec<Link>,
    codes: Vec<NonNull<Code>>,
    /// Each is a slot and a home.
    values: Vec<[u16; 2]>,
    owned: Vec<u16>,
}

/// Gives `likely` if that holds these items, and otherwise adds them.
fn share<T: Copy + PartialEq>(all: &mut Vec<T>, likely: Run, items: &[T]) -> Run {
    if likely.of(all) == items {
        return likely;
    }
    all.extend_from_slice(items);
    Run { start: (all.len() - items.len()) as u32, len: items.len() as u16 }
}

impl Run {
    fn of<T>(self, all: &[T]) -> &[T] {
        &all[self.start as usize..][..self.len.into()]
    }
}

impl States {
    /// It copies all that it keeps, so that the pages of the compiler's thread become free.
    pub fn new(exits: &Exits, layouts: &[Layout]) -> Result<Self, String> {
        u16::try_from(exits.homes.len()).map_err(|_| "its exits need too many values")?;
        let mut this = Self {
            points: Vec::with_capacity(exits.points.len()),
            homes: exits.homes.clone(),
            linked_depth: exits.linked_depth,
            links: Vec::new(),
            codes: Vec::new(),
            values: Vec::new(),
            owned: Vec::new(),
        };
        let (mut added, mut latest, mut owned) = (vec![None; layouts.len()], Vec::new(), Run::default());
        for point in &exits.points {
            let index = point.state.index();
            let homes = exits.states[index].as_deref().expect("an exit has its state");
            let state = *added[index].get_or_insert_with(|| this.add(&layouts[index], homes, &mut latest));
            let homes: SmallVec<[u16; 16]> = point.owned.iter().map(|&home| home as u16).collect();
            owned = share(&mut this.owned, owned, &homes);
            let reason = Reason::ALL[usize::from(point.reason)];
            this.points.push(Point { state, owned, reason, was_taken: Cell::new(false) });
        }
        Ok(Self { links: this.links.to_vec(), values: this.values.to_vec(), owned: this.owned.to_vec(), ..this })
    }

    /// `latest` has the link that was last added at each depth.
    fn add(&mut self, layout: &Layout, homes: &[HomeId], latest: &mut Vec<StateId>) -> StateId {
        let slots = layout.slots.iter().copied().chain(std::iter::repeat(NOWHERE));
        let values: SmallVec<[[u16; 2]; 32]> = slots.zip(homes).map(|(slot, &home)| [slot, home as u16]).collect();
        let (mut caller, mut rest) = (NO_CALLER, &values[..]);
        for (depth, frame) in layout.frames.iter().enumerate() {
            let next = layout.frames.get(depth + 1);
            let count = next.map_or(rest.len(), |next| rest.partition_point(|value| value[0] < next.base));
            let own = rest.split_off(..count).expect("there are that many");
            let code = self.codes.iter().position(|&code| code == frame.code).unwrap_or_else(|| {
                self.codes.push(frame.code);
                self.codes.len() - 1
            });
            let before = latest.get(depth).map(|&link| self.links[link as usize]);
            let values = share(&mut self.values, before.map_or(Run::default(), |before| before.values), own);
            let link = Link { caller, pc: frame.pc, values, code: code as u16 };
            if before != Some(link) {
                latest.resize(latest.len().max(depth + 1), 0);
                latest[depth] = self.links.len() as StateId;
                self.links.push(link);
            }
            caller = latest[depth];
        }
        caller
    }

    fn chain(&self, state: StateId) -> impl Iterator<Item = &Link> {
        std::iter::successors(self.links.get(state as usize), |link| self.links.get(link.caller as usize))
    }

    /// The code and instruction of each frame, innermost first. The code is alive for as long as the unit is valid.
    pub fn places(&self, state: StateId) -> impl Iterator<Item = (NonNull<Code>, u32)> {
        self.chain(state).map(|link| (self.codes[usize::from(link.code)], link.pc))
    }

    /// Each value's slot and home, in the order of the slots. Those that are only kept alive come last.
    pub fn values(&self, state: StateId) -> SmallVec<[[u16; 2]; 64]> {
        let (chain, mut values): (SmallVec<[&Link; 10]>, _) = (self.chain(state).collect(), SmallVec::new());
        chain.iter().rev().for_each(|link| values.extend_from_slice(link.values.of(&self.values)));
        values
    }

    /// The innermost frame's function is the first of the values that it holds.
    pub fn innermost_function(&self, state: StateId, register_count: impl Fn(NonNull<Code>) -> u32) -> HomeId {
        let end: u32 = self.places(state).map(|(code, _)| register_count(code) + HELD_SLOTS as u32).sum();
        let mut values = self.links[state as usize].values.of(&self.values).iter().rev();
        values.find(|value| u32::from(value[0]) == end - HELD_SLOTS as u32).expect("a frame has a function")[1].into()
    }

    /// Those that would have died here come first, and in the order in which the code would have released them.
    pub fn owned(&self, point: &Point) -> impl Iterator<Item = HomeId> {
        point.owned.of(&self.owned).iter().rev().map(|&home| home.into())
    }
}
