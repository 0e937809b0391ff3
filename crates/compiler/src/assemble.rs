//! Encodes an optimised flow graph as a code object.

use taipan_ast::Span;
use taipan_bytecode::{Code, CodeFlags, Handler, LocalKind, Name, Opcode, Position, Text};
use taipan_bytecode::{exception_table, position_table};

use crate::Result;
use crate::flow::Graph;
use crate::unit::{AS_NEXT, Constants, Header, Instruction, NOWHERE, Sequence};

/// How many code units an `EndSend` lies after its `Send`. `EndAsyncFor` is aimed at the one and points at the other.
const SEND_TO_END_SEND: u32 = 5;

pub fn assemble(header: Header, sequence: &Sequence, constants: Constants, filename: &Text) -> Result<Code> {
    let mut graph = Graph::new(sequence);
    let outcome = graph.optimize(&header, constants)?;
    let layout = Layout::new(&graph);
    let (local_names, local_kinds) = locals(&header).unzip();
    let arity = header.arity;
    Ok(Code {
        arg_count: arity.positional_only + arity.positional_or_keyword,
        posonly_arg_count: arity.positional_only,
        kwonly_arg_count: arity.keyword_only,
        stack_size: outcome.stack_size,
        flags: header.flags,
        bytecode: layout.bytecode(),
        consts: outcome.constants,
        names: header.names.iter().map(|&name| name.into()).collect(),
        local_names,
        local_kinds,
        filename: filename.clone(),
        name: header.name.into(),
        qualname: header.qualname.into(),
        first_line: header.first_line,
        position_table: layout.position_table(header.first_line),
        exception_table: layout.exception_table(&graph),
    })
}

fn locals(header: &Header) -> impl Iterator<Item = (Name, LocalKind)> {
    let (positional, keyword) = (LocalKind::POSITIONAL, LocalKind::KEYWORD);
    let parameters = [
        (positional, header.arity.positional_only),
        (positional | keyword, header.arity.positional_or_keyword),
        (keyword, header.arity.keyword_only),
        (positional | LocalKind::VARIADIC, header.flags.contains(CodeFlags::VARARGS).into()),
        (keyword | LocalKind::VARIADIC, header.flags.contains(CodeFlags::VARKEYWORDS).into()),
    ];
    let mut roles = parameters.into_iter().flat_map(|(kind, count)| std::iter::repeat_n(kind, count as usize));
    let plain = header.locals.iter().map(move |name| {
        let mut kind = roles.next().unwrap_or_default() | LocalKind::LOCAL;
        kind.set(LocalKind::HIDDEN, header.hidden.contains_key(name));
        kind.set(LocalKind::CELL, header.cells.contains(name));
        (name, kind)
    });
    let cells = header.cells.difference(&header.locals).map(|name| (name, LocalKind::CELL));
    let frees = header.frees.iter().map(|name| (name, LocalKind::FREE));
    plain.chain(cells).chain(frees).map(|(&name, kind)| (name.into(), kind))
}

fn prefix_count(instruction: &Instruction) -> u32 {
    (instruction.arg | 1).ilog2() / 8
}

fn size(instruction: &Instruction) -> u32 {
    prefix_count(instruction) + 1 + instruction.opcode.caches()
}

/// The instructions in a row, with the distances of jumps filled in.
struct Layout {
    code: Vec<Instruction>,
    /// Where each instruction starts, in code units, and then where the last one ends.
    offsets: Vec<u32>,
    /// For each block, the index of its first instruction.
    block_starts: Vec<usize>,
}

impl Layout {
    fn new(graph: &Graph) -> Layout {
        let mut block_starts = vec![0; graph.block_count()];
        let mut code = Vec::with_capacity(graph.layout().map(|id| graph[id].code.len()).sum());
        for id in graph.layout() {
            block_starts[id.0 as usize] = code.len();
            code.extend_from_slice(&graph[id].code);
        }
        let mut jumps = Vec::new();
        let mut next_span = NOWHERE;
        for (index, instruction) in code.iter_mut().enumerate().rev() {
            if instruction.span == AS_NEXT {
                instruction.span =
                    if instruction.opcode.is_jump() || instruction.opcode.is_exit() { NOWHERE } else { next_span };
            }
            next_span = instruction.span;
            if instruction.opcode.is_jump() {
                let target = block_starts[instruction.arg as usize];
                // A jump of 255 units fits with or without a prefix, and CPython's first guess decides which it gets.
                instruction.arg = target as u32;
                instruction.opcode = match instruction.opcode {
                    Opcode::Jump | Opcode::JumpNoInterrupt if target > index => Opcode::JumpForward,
                    Opcode::Jump => Opcode::JumpBackward,
                    Opcode::JumpNoInterrupt => Opcode::JumpBackwardNoInterrupt,
                    opcode => opcode,
                };
                jumps.push((index, target));
            }
        }
        let mut layout = Layout { offsets: vec![0; code.len() + 1], code, block_starts };
        while layout.aim(&jumps) {}
        layout
    }

    /// Sets the distance of each jump, and returns whether one of them grew by a prefix, which moves what follows.
    fn aim(&mut self, jumps: &[(usize, usize)]) -> bool {
        let mut end = 0;
        for (instruction, offset) in self.code.iter().zip(&mut self.offsets[1..]) {
            end += size(instruction);
            *offset = end;
        }
        let mut moved = false;
        for &(index, target) in jumps {
            let jump = &mut self.code[index];
            let prefixes = prefix_count(jump);
            let beyond = if jump.opcode == Opcode::EndAsyncFor { SEND_TO_END_SEND } else { 0 };
            jump.arg = self.offsets[index + 1].abs_diff(self.offsets[target] + beyond);
            moved |= prefix_count(jump) != prefixes;
        }
        moved
    }

    fn bytecode(&self) -> Vec<u8> {
        let mut units = vec![[0; 2]; self.offsets[self.code.len()] as usize];
        for (instruction, &offset) in self.code.iter().zip(&self.offsets) {
            let (offset, prefixes) = (offset as usize, prefix_count(instruction) as usize);
            let bytes = instruction.arg.to_le_bytes();
            for prefix in 0..prefixes {
                units[offset + prefix] = [Opcode::ExtendedArg as u8, bytes[prefixes - prefix]];
            }
            units[offset + prefixes] = [instruction.opcode as u8, bytes[0]];
        }
        units.into_flattened()
    }

    /// Each longest run of instructions that agree on `key`, with where it starts and ends.
    fn runs<K: PartialEq>(&self, key: impl Fn(&Instruction) -> K + Copy) -> impl Iterator<Item = (K, u32, u32)> {
        let mut index = 0;
        self.code.chunk_by(move |a, b| key(a) == key(b)).map(move |run| {
            index += run.len();
            (key(&run[0]), self.offsets[index - run.len()], self.offsets[index])
        })
    }

    fn position_table(&self, first_line: i32) -> Vec<u8> {
        let mut writer = position_table::Writer::new(first_line, self.code.len() * 3);
        for (Span { line, col, end_line, end_col }, start, end) in self.runs(|instruction| instruction.span) {
            writer.push(Position { line, end_line, column: col, end_column: end_col }, end - start);
        }
        writer.finish()
    }

    fn exception_table(&self, graph: &Graph) -> Vec<u8> {
        let mut table = Vec::new();
        for (handler, start, end) in self.runs(|instruction| instruction.handler) {
            let Some(handler) = handler else { continue };
            let (target, lasti) = (self.offsets[self.block_starts[handler.0 as usize]], graph[handler].wants_lasti);
            let depth = graph[handler].depth.unwrap_or(0).saturating_sub(1 + u32::from(lasti));
            exception_table::write(&mut table, Handler { start, end, target, depth, lasti });
        }
        table
    }
}
