//! Versions of the heap, one counter for each region.
//!
//! Walk the blocks in reverse postorder. If one point dominates another and a set of regions has the same version at
//! both, then nothing wrote those regions on any path between them.

use taipan_manifest::Regions;

use crate::{Block, Cfg, Function};

type Versions = [u32; Regions::COUNT];

pub(crate) struct Memory {
    clock: u32,
    current: Versions,
    at_end: Vec<Option<Versions>>,
    written_in_loop: Vec<Regions>,
}

pub(crate) fn writes_of(function: &Function, blocks: &[Block]) -> Regions {
    let insts = blocks.iter().flat_map(|&block| &function[block].insts);
    insts.fold(Regions::empty(), |written, &inst| written | function[inst].op.effects().writes)
}

impl Memory {
    pub fn new(function: &Function, cfg: &Cfg) -> Self {
        let mut written_in_loop = vec![Regions::empty(); function.blocks.len()];
        for each in cfg.loops(function) {
            written_in_loop[each.header.index()] = writes_of(function, &each.blocks);
        }
        Self { clock: 0, current: Versions::default(), at_end: vec![None; function.blocks.len()], written_in_loop }
    }

    pub fn enter(&mut self, function: &Function, block: Block) {
        let mut incoming = function[block].preds.iter().filter_map(|pred| self.at_end[pred.index()].as_ref());
        self.current = incoming.next().copied().unwrap_or_default();
        self.clock += 1;
        for other in incoming {
            for (version, other) in self.current.iter_mut().zip(other) {
                if version != other {
                    *version = self.clock;
                }
            }
        }
        self.write(self.written_in_loop[block.index()]);
    }

    pub fn leave(&mut self, block: Block) {
        self.at_end[block.index()] = Some(self.current);
    }

    pub fn write(&mut self, regions: Regions) {
        self.clock += 1;
        regions.indices().for_each(|region| self.current[region] = self.clock);
    }

    pub fn version(&self, regions: Regions) -> u32 {
        regions.indices().map(|region| self.current[region]).max().unwrap_or(0)
    }
}
