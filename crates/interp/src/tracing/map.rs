//! A code object's bytecode, decoded with what tracing needs to know of each instruction.

use super::CodeState;
use crate::Executable;
use taipan_bytecode::{Handler, Instruction, Opcode, exception_table, instructions};
use taipan_core::Code;

#[derive(Clone, Copy)]
pub struct Site {
    pub instruction: Instruction,
    pub line: Option<i32>,
    /// Whether a line event can come here: at the start of a line's run of instructions, or where control can jump to.
    pub starts_line: bool,
}

impl Site {
    /// In bytes.
    pub fn offset(&self) -> u32 {
        self.instruction.offset * 2
    }
}

pub struct Map {
    pub sites: Vec<Site>,
    /// For each register instruction, the index of the site that it stands for.
    sites_of_ops: Vec<u32>,
    pub handlers: Vec<Handler>,
    /// What comes before the first `RESUME` is the frame being set up, and has no events.
    pub first_traceable: usize,
}

impl Map {
    #[inline]
    pub fn of<'a>(executable: &'a Executable, code: &Code) -> &'a Self {
        CodeState::of(executable).map.get_or_init(|| Self::new(code, &executable.program.offsets))
    }

    fn new(code: &Code, offsets: &[u32]) -> Self {
        let mut positions = code.positions().peekable();
        let sites = instructions(code.bytecode().as_slice()).flatten().map(|instruction| {
            while positions.next_if(|(units, _)| units.end <= instruction.offset).is_some() {}
            let line = positions.peek().map(|(_, position)| position.line).filter(|&line| line >= 0);
            Site { instruction, line, starts_line: false }
        });
        let sites: Vec<_> = sites.collect();
        let first_traceable =
            sites.iter().position(|site| site.instruction.opcode == Opcode::Resume).unwrap_or(sites.len());
        let mut map = Self {
            sites,
            sites_of_ops: Vec::new(),
            handlers: exception_table::read(code.exception_table().as_slice()).collect(),
            first_traceable,
        };
        map.sites_of_ops = offsets.iter().map(|&offset| map.site_at(offset) as u32).collect();
        map.mark_line_starts();
        map
    }

    fn mark_line_starts(&mut self) {
        let is_silent = |site: &Site| {
            matches!(
                site.instruction.opcode,
                Opcode::EndAsyncFor | Opcode::EndSend | Opcode::Resume | Opcode::EndFor | Opcode::PopIter
            )
        };
        let mut current = None;
        for site in self.sites[self.first_traceable..].iter_mut().filter(|site| !is_silent(site)) {
            site.starts_line = std::mem::replace(&mut current, site.line) != site.line && site.line.is_some();
        }
        let jumps = (0..self.sites.len()).filter_map(|index| self.target_of(index));
        let targets: Vec<_> =
            jumps.chain(self.handlers.iter().map(|handler| self.site_at(handler.target * 2))).collect();
        for index in targets {
            if let Some(site) = self.sites.get_mut(index).filter(|site| !is_silent(site)) {
                site.starts_line = site.line.is_some();
            }
        }
    }

    /// The index of the instruction that is at, or has a prefix at, a byte offset.
    pub fn site_at(&self, offset: u32) -> usize {
        self.sites.partition_point(|site| site.offset() < offset)
    }

    #[inline]
    pub fn site_of(&self, op: u32) -> usize {
        self.sites_of_ops[op as usize] as usize
    }

    /// Where a jump leads. An exhausted loop skips the `END_FOR` that its jump names.
    pub fn target_of(&self, index: usize) -> Option<usize> {
        let instruction = self.sites[index].instruction;
        let target = instruction.target().filter(|_| instruction.opcode != Opcode::EndAsyncFor)?;
        Some(self.site_at(target * 2) + usize::from(instruction.opcode == Opcode::ForIter))
    }

    pub fn handler_of(&self, index: usize) -> Option<&Handler> {
        let unit = self.sites[index].instruction.offset;
        self.handlers.iter().find(|handler| (handler.start..handler.end).contains(&unit))
    }
}
