//! Block order, dominators and loops. The flow graph is always reducible.

use crate::{Block, Function};

const UNREACHABLE: u32 = u32::MAX;

pub struct Cfg {
    /// The reachable blocks, in reverse postorder.
    pub order: Vec<Block>,
    position: Vec<u32>,
    dominator: Vec<Block>,
}

pub struct Loop {
    pub header: Block,
    /// In reverse postorder, with the header first and nested loops included.
    pub blocks: Vec<Block>,
}

impl Cfg {
    pub fn new(function: &Function) -> Self {
        let order = reverse_postorder(function);
        let mut position = vec![UNREACHABLE; function.blocks.len()];
        for (at, block) in order.iter().enumerate() {
            position[block.index()] = at as u32;
        }
        let mut cfg = Self { order, position, dominator: vec![Function::ENTRY; function.blocks.len()] };
        // Back edges never affect dominance in a reducible graph, so one pass is enough.
        for at in 1..cfg.order.len() {
            let block = cfg.order[at];
            let forward = function[block].preds.iter().copied().filter(|&pred| cfg.precedes(pred, block));
            cfg.dominator[block.index()] = forward.reduce(|a, b| cfg.common_dominator(a, b)).expect("it is reachable");
        }
        cfg
    }

    pub fn is_reachable(&self, block: Block) -> bool {
        self.position[block.index()] != UNREACHABLE
    }

    pub fn precedes(&self, a: Block, b: Block) -> bool {
        self.position[a.index()] < self.position[b.index()]
    }

    pub fn dominates(&self, a: Block, mut b: Block) -> bool {
        while self.precedes(a, b) {
            b = self.dominator[b.index()];
        }
        a == b
    }

    fn common_dominator(&self, mut a: Block, mut b: Block) -> Block {
        while a != b {
            let later = if self.precedes(a, b) { &mut b } else { &mut a };
            *later = self.dominator[later.index()];
        }
        a
    }

    /// The blocks that jump back to `header`.
    pub fn latches<'a>(&'a self, function: &'a Function, header: Block) -> impl Iterator<Item = Block> + 'a {
        function[header]
            .preds
            .iter()
            .copied()
            .filter(move |&pred| self.is_reachable(pred) && !self.precedes(pred, header))
    }

    /// Every loop, inner ones first.
    pub fn loops(&self, function: &Function) -> Vec<Loop> {
        let mut found_for = vec![None; function.blocks.len()];
        let mut loops = Vec::new();
        for &header in self.order.iter().rev() {
            let mut pending: Vec<Block> = self.latches(function, header).collect();
            if pending.is_empty() {
                continue;
            }
            let mut blocks = vec![header];
            found_for[header.index()] = Some(header);
            while let Some(block) = pending.pop() {
                if self.is_reachable(block) && found_for[block.index()].replace(header) != Some(header) {
                    blocks.push(block);
                    pending.extend(&function[block].preds);
                }
            }
            blocks.sort_by_key(|block| self.position[block.index()]);
            loops.push(Loop { header, blocks });
        }
        loops
    }
}

/// Of two successors, the one made first is placed first, which keeps the order of the source.
fn reverse_postorder(function: &Function) -> Vec<Block> {
    let mut seen = vec![false; function.blocks.len()];
    let mut order = Vec::new();
    let mut stack = vec![Function::ENTRY];
    seen[Function::ENTRY.index()] = true;
    while let Some(&block) = stack.last() {
        match function[block].succs.iter().filter(|succ| !seen[succ.index()]).max() {
            Some(&succ) => {
                seen[succ.index()] = true;
                stack.push(succ);
            }
            None => order.extend(stack.pop()),
        }
    }
    order.reverse();
    order
}
