//! Building part of a function out of turn: a handler where its exception arises, or a loop's body where its generator
//! yields. The scope's waiting paths and open loops are put aside meanwhile, and paths that leave the region join them.

use std::collections::BTreeMap;
use std::mem::{swap, take};
use std::rc::Rc;

use super::Builder;
use super::analysis::Reach;
use super::env::Scope;
use super::flow::Edge;
use super::loops::{OpenLoop, combine};
use crate::reason::Reason;

/// In one scope. Each takes some of the native stack while it is built.
pub const DEEPEST_REGION: usize = 3;

#[derive(Clone, Copy, PartialEq)]
pub enum Region {
    /// All that only the handler leads to.
    Handler,
    /// What follows the current instruction, up to this one.
    Body(u32),
}

/// A region, and how the scope stood outside it.
pub struct Interruption {
    region: Region,
    pc: u32,
    identity: u64,
    pub reach: Rc<Reach>,
    pending: BTreeMap<u32, Vec<Edge>>,
    loops: Vec<OpenLoop>,
    /// The paths that have come back for another item.
    returning: Vec<Edge>,
}

impl Interruption {
    fn contains(&self, pc: u32, inside: &Reach) -> bool {
        match self.region {
            Region::Handler => inside.is_reachable[pc as usize],
            Region::Body(end) => self.pc < pc && pc <= end,
        }
    }

    fn is_returned_to_at(&self, pc: u32) -> bool {
        self.region != Region::Handler && pc == self.pc
    }

    /// Takes the scope into the region, or out of it.
    fn exchange(&mut self, scope: &mut Scope) {
        swap(&mut self.pc, &mut scope.pc);
        swap(&mut self.identity, &mut scope.identity);
        swap(&mut self.reach, &mut scope.reach);
        swap(&mut self.pending, &mut scope.pending);
        swap(&mut self.loops, &mut scope.loops);
    }
}

impl Scope {
    /// Whether a path from a handler can join the others at `target`, and leave each loop with one way in.
    pub fn can_rejoin_at(&self, target: u32) -> bool {
        let (mut pc, mut reach, mut loops) = (self.pc, &self.reach, &self.loops);
        for outside in self.interruptions.iter().rev() {
            if outside.contains(target, reach) {
                break;
            }
            if outside.is_returned_to_at(target) {
                return true;
            }
            (pc, reach, loops) = (outside.pc, &outside.reach, &outside.loops);
        }
        let skips_into_loop = || (pc + 1..target).any(|header| reach.loop_ends[header as usize] >= Some(target));
        loops.iter().any(|open| open.header_pc == target)
            || target > pc && reach.is_reachable[target as usize] && !skips_into_loop()
    }
}

impl Builder<'_> {
    /// Ends the current path by building a region from `start`. Gives the paths that return to the current instruction.
    /// `occasion` tells this from other times that the region is built.
    pub(super) fn build_region(&mut self, region: Region, reach: Rc<Reach>, start: u32, occasion: u64) -> Vec<Edge> {
        let scope = self.scope_mut();
        let (pc, identity) = (scope.pc, combine(scope.identity, (scope.pc, occasion)));
        let mut outside = Interruption {
            region,
            pc,
            identity,
            reach,
            pending: BTreeMap::new(),
            loops: Vec::new(),
            returning: Vec::new(),
        };
        outside.exchange(scope);
        scope.interruptions.push(outside);
        self.go_to(start);
        self.build_scope();
        self.state = None;
        let scope = self.scope_mut();
        let mut outside = scope.interruptions.pop().expect("regions nest");
        outside.exchange(scope);
        take(&mut outside.returning)
    }

    /// Ends the current path if `pc` is outside the region that is being built, and gives whether it is.
    pub(super) fn leave_region(&mut self, pc: u32) -> bool {
        let scope = self.scope();
        let Some(outside) = scope.interruptions.last().filter(|it| !it.contains(pc, &scope.reach)) else {
            return false;
        };
        if outside.region == Region::Handler && (self.env.caught.is_some() || !scope.can_rejoin_at(pc)) {
            self.at(pc, |this| this.leave(Reason::Unsupported));
            return true;
        }
        let mut outside = self.scope_mut().interruptions.pop().expect("there is one");
        if outside.is_returned_to_at(pc) {
            outside.returning.push(self.suspend_path());
        } else {
            outside.exchange(self.scope_mut());
            self.go_to(pc);
            outside.exchange(self.scope_mut());
        }
        self.scope_mut().interruptions.push(outside);
        true
    }
}
