//! Joins the parts of a function, and settles what could not be encoded at once: jumps, and stores to slots.

use cranelift_assembler_x64::{CodeSink, DeferredTarget, KnownOffset, TrapCode};
use taipan_ir::Value;

use super::assembler::{Assembler, Flag, Operand, Reg, encode_jump};
use crate::Assembled;

const SHORT_JUMP: u32 = 2;
/// Chains of empty blocks are short, and this ends a cycle of them.
const MOST_JUMPS_THREADED: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Label(pub u32);

/// In the order of their addresses.
#[derive(Clone, Copy, Default)]
pub enum Part {
    Prologue,
    #[default]
    Hot,
    Epilogue,
    Cold,
    /// The rare paths within single instructions, and the exits.
    Aside,
}

impl Part {
    pub const COUNT: usize = Self::Aside as usize + 1;
}

/// Takes no room among a section's bytes.
#[derive(Clone, Copy)]
pub enum Mark {
    Label(Label),
    Jump(Option<Flag>, Label),
    /// The value has just been computed, and is stored if it turns out to need its slot.
    Computed(Value, Reg),
    /// The next four bytes count the distance to this address.
    Near(u32),
}

#[derive(Default)]
pub struct Section {
    pub bytes: Vec<u8>,
    pub marks: Vec<(u32, Mark)>,
}

impl Section {
    pub fn mark(&mut self, mark: Mark) {
        self.marks.push((self.bytes.len() as u32, mark));
    }
}

impl CodeSink for Section {
    fn put1(&mut self, bits: u8) {
        self.bytes.push(bits);
    }

    fn put2(&mut self, bits: u16) {
        self.bytes.extend(bits.to_le_bytes());
    }

    fn put4(&mut self, bits: u32) {
        self.bytes.extend(bits.to_le_bytes());
    }

    fn put8(&mut self, bits: u64) {
        self.bytes.extend(bits.to_le_bytes());
    }

    fn add_trap(&mut self, _: TrapCode) {}

    fn use_target(&mut self, target: DeferredTarget) {
        let DeferredTarget::Constant(address) = target else { unreachable!("only `Operand::Near` has a target") };
        self.mark(Mark::Near(address.0));
    }

    fn known_offset(&self, _: KnownOffset) -> i32 {
        unreachable!("every offset is a number")
    }
}

impl Assembler {
    /// `slot_of` gives the slot of a value that needs one.
    pub fn link(self, slot_of: impl Fn(Value) -> Option<Operand>) -> Assembled {
        let mut whole = Self::default();
        for Section { bytes, marks } in &self.sections {
            let mut copied = 0;
            for &(offset, mark) in marks {
                whole.section().bytes.extend_from_slice(&bytes[copied..offset as usize]);
                copied = offset as usize;
                match mark {
                    Mark::Computed(value, register) => {
                        slot_of(value).into_iter().for_each(|to| whole.copy(to, register))
                    }
                    _ => whole.section().mark(mark),
                }
            }
            whole.section().bytes.extend_from_slice(&bytes[copied..]);
        }
        let Section { bytes, marks } = std::mem::take(whole.section());
        let marks = remove_needless_jumps(thread_jumps(marks, self.labels));
        encode_jumps(&bytes, &marks, self.labels)
    }
}

/// Makes a jump to a jump go all the way, and drops the labels that nothing then jumps to.
fn thread_jumps(mut marks: Vec<(u32, Mark)>, labels: u32) -> Vec<(u32, Mark)> {
    let (mut onward, mut jump) = (vec![None; labels as usize], None);
    for &(offset, mark) in marks.iter().rev() {
        match mark {
            Mark::Label(label) => onward[label.0 as usize] = jump.filter(|&(at, _)| at == offset).map(|(_, to)| to),
            Mark::Jump(None, target) => jump = Some((offset, target)),
            _ => jump = None,
        }
    }
    let mut is_used = vec![false; labels as usize];
    for (_, mark) in &mut marks {
        if let Mark::Jump(_, target) = mark {
            let chain = std::iter::successors(Some(*target), |label: &Label| onward[label.0 as usize]);
            *target = chain.take(MOST_JUMPS_THREADED).last().unwrap_or(*target);
            is_used[target.0 as usize] = true;
        }
    }
    marks.retain(|(_, mark)| !matches!(mark, Mark::Label(label) if !is_used[label.0 as usize]));
    marks
}

/// Drops the jumps that nothing reaches or that go nowhere, and turns round those that only skip another.
fn remove_needless_jumps(marks: Vec<(u32, Mark)>) -> Vec<(u32, Mark)> {
    let mut kept: Vec<(u32, Mark)> = Vec::with_capacity(marks.len());
    for (offset, mark) in marks {
        match (mark, kept.last()) {
            (Mark::Jump(..), Some(&(at, Mark::Jump(None, _)))) if at == offset => continue,
            (Mark::Label(label), _) => {
                let is_label_here = |&(at, mark): &(u32, Mark)| at == offset && matches!(mark, Mark::Label(_));
                let end = kept.iter().rposition(|mark| !is_label_here(mark)).map_or(0, |last| last + 1);
                match kept[..end] {
                    [.., (at, Mark::Jump(_, target))] if at == offset && target == label => _ = kept.remove(end - 1),
                    [.., (at, Mark::Jump(Some(flag), skip)), (_, Mark::Jump(None, target))]
                        if at == offset && skip == label =>
                    {
                        kept[end - 2].1 = Mark::Jump(Some(!flag), target);
                        kept.remove(end - 1);
                    }
                    _ => {}
                }
            }
            _ => {}
        }
        kept.push((offset, mark));
    }
    kept
}

fn encode_jumps(bytes: &[u8], marks: &[(u32, Mark)], labels: u32) -> Assembled {
    let longest = |&(_, mark): &(u32, Mark)| match mark {
        Mark::Jump(None, _) => 5,
        Mark::Jump(Some(_), _) => 6,
        _ => 0,
    };
    let mut sizes: Vec<u32> = marks.iter().map(longest).collect();
    let mut addresses = vec![0; labels as usize];
    let mut place_labels = |sizes: &[u32]| {
        let mut added = 0;
        for (&(offset, mark), size) in marks.iter().zip(sizes) {
            if let Mark::Label(label) = mark {
                addresses[label.0 as usize] = (offset + added) as i32;
            }
            added += size;
        }
        addresses.clone()
    };
    // Shortening one jump only brings the others nearer to their targets.
    let (furthest, mut added) = (place_labels(&sizes), 0);
    for (&(offset, mark), size) in marks.iter().zip(&mut sizes) {
        added += *size;
        if let Mark::Jump(_, target) = mark
            && i8::try_from(furthest[target.0 as usize] - (offset + added) as i32).is_ok()
        {
            *size = SHORT_JUMP;
        }
    }
    let (addresses, mut copied) = (place_labels(&sizes), 0);
    let mut code = Assembled { bytes: Vec::with_capacity(bytes.len() + added as usize), near: Vec::new() };
    for (&(offset, mark), &size) in marks.iter().zip(&sizes) {
        code.bytes.extend_from_slice(&bytes[copied..offset as usize]);
        copied = offset as usize;
        let here = code.bytes.len() as u32;
        match mark {
            Mark::Jump(flag, target) => {
                let distance = addresses[target.0 as usize] - (here + size) as i32;
                encode_jump(flag, distance, size == SHORT_JUMP, &mut code.bytes);
            }
            Mark::Near(address) => code.near.push((here, address)),
            Mark::Label(_) | Mark::Computed(..) => {}
        }
    }
    code.bytes.extend_from_slice(&bytes[copied..]);
    code
}
