//! A parsed pattern, in which flags have already had their effect.

use super::set::Set;
use crate::class::Fold;
use crate::program::{Bounds, Greed};

pub type Sequence = Vec<Node>;

#[derive(PartialEq)]
pub enum Node {
    /// That character, in no other case.
    Char(u32),
    Set(Set),
    /// By its number in `re._constants.ATCODES`.
    Anchor(u32),
    /// Groups are counted from zero here.
    Backreference {
        group: u32,
        fold: Fold,
    },
    Either(Vec<Sequence>),
    Capture {
        group: u32,
        body: Sequence,
    },
    Atomic(Sequence),
    Look {
        is_behind: bool,
        negated: bool,
        body: Sequence,
    },
    Repeat {
        bounds: Bounds,
        greed: Greed,
        body: Sequence,
    },
}

/// The least and the most characters that something matches. Sums saturate, so the most may stand for no bound.
#[derive(Clone, Copy)]
pub struct Width {
    pub least: u32,
    pub most: u32,
}

impl Width {
    const fn exactly(count: u32) -> Self {
        Self { least: count, most: count }
    }

    pub fn of(sequence: &[Node]) -> Self {
        sequence.iter().map(Node::width).fold(Self::exactly(0), |sum, next| Self {
            least: sum.least.saturating_add(next.least),
            most: sum.most.saturating_add(next.most),
        })
    }

    pub fn fixed(self) -> Option<u32> {
        (self.least == self.most && self.most != u32::MAX).then_some(self.least)
    }
}

impl Node {
    fn width(&self) -> Width {
        match self {
            Self::Char(_) | Self::Set(_) => Width::exactly(1),
            Self::Anchor(_) | Self::Look { .. } => Width::exactly(0),
            Self::Backreference { .. } => Width { least: 0, most: u32::MAX },
            Self::Capture { body, .. } | Self::Atomic(body) => Width::of(body),
            Self::Either(ways) => {
                ways.iter().map(|way| Width::of(way)).fold(Width { least: u32::MAX, most: 0 }, |all, way| Width {
                    least: all.least.min(way.least),
                    most: all.most.max(way.most),
                })
            }
            Self::Repeat { bounds, body, .. } => {
                let Width { least, most } = Width::of(body);
                Width { least: least.saturating_mul(bounds.min), most: most.saturating_mul(bounds.max) }
            }
        }
    }

    /// Whether it can match in only one way at a given place, and sets no group.
    fn is_simple(&self) -> bool {
        matches!(self, Self::Char(_) | Self::Set(_) | Self::Anchor(_) | Self::Backreference { .. })
    }
}

/// What matches as any of the `ways` does, with as few choices left to the machine as is easy.
///
/// Patterns such as `(\w|\d)*` count on this: with a choice at each character they would take exponential time.
pub fn either(mut ways: Vec<Sequence>) -> Sequence {
    if let [only] = &mut ways[..] {
        return std::mem::take(only);
    }
    let is_shared = |&(at, node): &(usize, &Node)| node.is_simple() && ways.iter().all(|way| way.get(at) == Some(node));
    let shared = ways[0].iter().enumerate().take_while(is_shared).count();
    let mut sequence: Sequence = ways[0].drain(..shared).collect();
    ways[1..].iter_mut().for_each(|way| drop(way.drain(..shared)));
    sequence.push(union_of(&ways).map_or(Node::Either(ways), Node::Set));
    sequence
}

/// One set for ways that each list some characters.
fn union_of(ways: &[Sequence]) -> Option<Set> {
    let fold = if let [Node::Set(first)] = &ways[0][..] { first.fold } else { Fold::Exact };
    let mut union = Set::new(fold);
    for way in ways {
        match &way[..] {
            &[Node::Char(code)] if fold == Fold::Exact => union.ranges.push((code, code)),
            [Node::Set(set)] if set.fold == fold && !set.negated => {
                union.ranges.extend(&set.ranges);
                union.categories |= set.categories;
            }
            _ => return None,
        }
    }
    Some(union)
}
