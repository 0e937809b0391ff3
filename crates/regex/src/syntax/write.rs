//! Writing a tree as the words that `translate` reads.

use std::cell::LazyCell;

use super::set::{LAST_BASIC, Range, Set, merged};
use super::tree::{Node, Sequence, Width};
use crate::class::Fold;
use crate::code::{self, with_fold};
use crate::program::{Bounds, Greed};

/// With more ranges than this, a bitmap is quicker to consult.
const MOST_RANGES: usize = 3;

type Twins = Vec<(u32, u32)>;
type Bitmap = [u32; 8];

/// `None` if a look-behind has no fixed width.
pub fn write(tree: &[Node], twins: &dyn Fn() -> Twins) -> Option<Vec<u32>> {
    let Width { least, most } = Width::of(tree);
    let mut writer = Writer { words: vec![code::INFO, 4, 0, least, most], twins: LazyCell::new(twins) };
    writer.sequence(tree)?;
    writer.words.push(code::SUCCESS);
    Some(writer.words)
}

struct Writer<'a> {
    words: Vec<u32>,
    twins: LazyCell<Twins, &'a dyn Fn() -> Twins>,
}

impl Writer<'_> {
    /// Writes an opcode and room for the offset that follows it, whose place is returned.
    fn open(&mut self, opcode: u32) -> usize {
        self.words.extend([opcode, 0]);
        self.words.len() - 1
    }

    /// Makes the offset at that place point to the next word.
    fn close(&mut self, offset: usize) {
        self.words[offset] = (self.words.len() - offset) as u32;
    }

    fn sequence(&mut self, nodes: &[Node]) -> Option<()> {
        nodes.iter().try_for_each(|node| self.node(node))
    }

    fn node(&mut self, node: &Node) -> Option<()> {
        match *node {
            Node::Char(code) => self.words.extend([code::LITERAL, code]),
            Node::Set(ref set) => self.set(set),
            Node::Anchor(number) => self.words.extend([code::AT, number]),
            Node::Backreference { group, fold } => self.words.extend([with_fold(code::GROUPREF, fold), group]),
            Node::Either(ref ways) => self.branch(ways)?,
            Node::Capture { group, ref body } => {
                self.words.extend([code::MARK, 2 * group]);
                self.sequence(body)?;
                self.words.extend([code::MARK, 2 * group + 1]);
            }
            Node::Atomic(ref body) => self.enclose(code::ATOMIC_GROUP, &[], body)?,
            Node::Look { is_behind, negated, ref body } => {
                let behind = if is_behind { Width::of(body).fixed()? } else { 0 };
                self.enclose(if negated { code::ASSERT_NOT } else { code::ASSERT }, &[behind], body)?;
            }
            Node::Repeat { bounds, greed, ref body } => self.repeat(bounds, greed, body)?,
        }
        Some(())
    }

    /// A construct whose body ends in `SUCCESS`.
    fn enclose(&mut self, opcode: u32, operands: &[u32], body: &[Node]) -> Option<()> {
        let end = self.open(opcode);
        self.words.extend(operands);
        self.sequence(body)?;
        self.words.push(code::SUCCESS);
        self.close(end);
        Some(())
    }

    fn branch(&mut self, ways: &[Sequence]) -> Option<()> {
        let mut next_way = self.open(code::BRANCH);
        let mut exits = Vec::with_capacity(ways.len());
        for way in ways {
            self.sequence(way)?;
            exits.push(self.open(code::JUMP));
            self.close(next_way);
            // After the last way this stays zero, which ends the branch.
            next_way = self.words.len();
            self.words.push(0);
        }
        exits.into_iter().for_each(|exit| self.close(exit));
        Some(())
    }

    fn repeat(&mut self, Bounds { min, max }: Bounds, greed: Greed, body: &[Node]) -> Option<()> {
        let (span, start, until) = match greed {
            Greed::Greedy => (code::REPEAT_ONE, code::REPEAT, code::MAX_UNTIL),
            Greed::Lazy => (code::MIN_REPEAT_ONE, code::REPEAT, code::MIN_UNTIL),
            Greed::Possessive => (code::POSSESSIVE_REPEAT_ONE, code::POSSESSIVE_REPEAT, code::SUCCESS),
        };
        if let [Node::Char(_) | Node::Set(_)] = body {
            return self.enclose(span, &[min, max], body);
        }
        let end = self.open(start);
        self.words.extend([min, max]);
        self.sequence(body)?;
        self.close(end);
        self.words.push(until);
        Some(())
    }

    fn set(&mut self, set: &Set) {
        if set.lists_everything() {
            return self.words.push(if set.negated { code::FAILURE } else { code::ANY_ALL });
        }
        let (mut ranges, letters) = (set.ranges.clone(), set.small_letters());
        // The machine tries a character's capital in these too, since their letters have not been gone through.
        let is_unexplored = |&(first, last): &Range| set.fold == Fold::Unicode && first < last && last > LAST_BASIC;
        let unexplored: Vec<Range> = ranges.iter().copied().filter(is_unexplored).collect();
        let fold = if letters.is_empty() && unexplored.is_empty() { Fold::Exact } else { set.fold };
        if fold != Fold::Exact {
            // The machine looks only for small letters, so a capital on its own would be clutter.
            ranges.retain(|&(first, last)| first < last || fold.lower(first) == first);
        }
        if fold == Fold::Unicode {
            ranges.extend(letters.iter().flat_map(|&letter| self.twins_of(letter)).map(|twin| (twin, twin)));
        }
        ranges.extend(letters.iter().map(|&letter| (letter, letter)));
        let ranges = merged(ranges);
        if let (&[(first, last)], 0, false, Fold::Exact) = (&ranges[..], set.categories, set.negated, fold)
            && first == last
        {
            return self.words.extend([code::LITERAL, first]);
        }
        let end = self.open(with_fold(code::IN, fold));
        self.words.extend(set.negated.then_some(code::NEGATE));
        self.ranges(&ranges);
        self.words.extend(unexplored.iter().flat_map(|&(first, last)| [code::RANGE_UNI_IGNORE, first, last]));
        let categories = (0..u32::BITS).filter(|number| set.categories >> number & 1 == 1);
        self.words.extend(categories.flat_map(|number| [code::CATEGORY, number]));
        self.words.push(code::FAILURE);
        self.close(end);
    }

    fn twins_of(&self, letter: u32) -> impl Iterator<Item = u32> {
        let from_letter = &self.twins[self.twins.partition_point(|pair| pair.0 < letter)..];
        from_letter.iter().map_while(move |pair| (pair.0 == letter).then_some(pair.1))
    }

    /// They are in order.
    fn ranges(&mut self, mut ranges: &[Range]) {
        let basic = ranges.partition_point(|&(_, last)| last <= LAST_BASIC);
        if basic > MOST_RANGES {
            self.bitmaps(&ranges[..basic]);
            ranges = &ranges[basic..];
        }
        self.words.extend(ranges.iter().flat_map(|&(first, last)| [code::RANGE, first, last]));
    }

    fn bitmaps(&mut self, ranges: &[Range]) {
        let mut pages = Vec::<Bitmap>::new();
        for &(first, last) in ranges {
            pages.resize(last as usize / 256 + 1, Bitmap::default());
            let words = pages.as_flattened_mut();
            (first..=last).for_each(|code| words[code as usize / 32] |= 1 << (code % 32));
        }
        if let [latin1] = pages[..] {
            self.words.push(code::CHARSET);
            return self.words.extend(latin1);
        }
        pages.resize(256, Bitmap::default());
        let mut distinct = pages.clone();
        distinct.sort_unstable();
        distinct.dedup();
        let choices: Vec<u8> = pages.iter().map(|page| distinct.partition_point(|it| it < page) as u8).collect();
        self.words.extend([code::BIGCHARSET, distinct.len() as u32]);
        self.words.extend(choices.as_chunks().0.iter().copied().map(u32::from_ne_bytes));
        self.words.extend(distinct.as_flattened());
    }
}
