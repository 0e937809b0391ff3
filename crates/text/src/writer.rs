//! Filling storage whose length and width were worked out beforehand, such as a new `str`.

use bytemuck::{cast_slice, cast_slice_mut};

use crate::{Text, Unit};

/// The part of the storage that is still unwritten. Writing past its end panics.
pub enum TextWriter<'a> {
    Latin1(&'a mut [u8]),
    Ucs2(&'a mut [u16]),
    Ucs4(&'a mut [u32]),
}

macro_rules! with_next {
    ($writer:expr, $count:expr, |$units:ident| $body:expr) => {
        match $writer {
            TextWriter::Latin1(rest) => with_next!(@take rest, $count, $units, $body),
            TextWriter::Ucs2(rest) => with_next!(@take rest, $count, $units, $body),
            TextWriter::Ucs4(rest) => with_next!(@take rest, $count, $units, $body),
        }
    };
    (@take $rest:ident, $count:expr, $units:ident, $body:expr) => {{
        let $units = $rest.split_off_mut(..$count).expect("the storage was measured for this text");
        $body
    }};
}

impl TextWriter<'_> {
    #[inline(always)]
    pub fn write(&mut self, text: Text<'_>) {
        match (self, text) {
            (Self::Latin1(rest), Text::Latin1(source)) => {
                with_next!(@take rest, source.len(), units, copy(source, units))
            }
            (Self::Ucs2(rest), Text::Ucs2(source)) => {
                with_next!(@take rest, source.len(), units, copy(cast_slice(source), cast_slice_mut(units)))
            }
            (Self::Ucs2(rest), Text::Latin1(&[only])) => with_next!(@take rest, 1, units, units[0] = only.into()),
            (this, _) => *this = std::mem::replace(this, Self::Latin1(&mut [])).write_wide(text),
        }
    }

    /// Writes the first `len` bytes of `padded`. Copying all of it is faster, and later writes cover the excess.
    #[inline(always)]
    pub fn write_padded<const N: usize>(&mut self, padded: &[u8; N], len: usize) {
        match self {
            Self::Latin1(rest) if rest.len() >= N => {
                rest[..N].copy_from_slice(padded);
                with_next!(@take rest, len, _units, ());
            }
            _ => self.write(Text::Latin1(&padded[..len])),
        }
    }

    /// Takes and returns the writer, so that the caller's can stay in registers.
    fn write_wide(mut self, text: Text<'_>) -> Self {
        with_next!(&mut self, text.len(), |units| text.copy_to(units));
        self
    }

    pub fn fill(&mut self, code: u32, count: usize) {
        if count > 0 {
            with_next!(self, count, |units| units.fill(Unit::from_code(code)));
        }
    }

    pub fn write_repeated(&mut self, text: Text<'_>, count: usize) {
        match text.len() {
            0 => {}
            1 => self.fill(text.at(0), count),
            len => with_next!(self, len * count, |units| repeat(text, units)),
        }
    }
}

/// Most strings are short, and two overlapping moves cost less than a call to `memcpy`.
#[inline(always)]
fn copy(source: &[u8], target: &mut [u8]) {
    #[inline(always)]
    fn both_ends<const N: usize>(source: &[u8], target: &mut [u8]) {
        let last = source.len() - N;
        target[..N].copy_from_slice(&source[..N]);
        target[last..last + N].copy_from_slice(&source[last..]);
    }
    match source.len() {
        0 => {}
        1 => target[0] = source[0],
        2..4 => both_ends::<2>(source, target),
        4..8 => both_ends::<4>(source, target),
        8..=16 => both_ends::<8>(source, target),
        17..=32 => both_ends::<16>(source, target),
        33..=PIECE => target.copy_from_slice(source),
        _ => copy_in_pieces(source, target),
    }
}

const PIECE: usize = 2048;

/// Past `PIECE` bytes `memcpy` uses a string instruction, which some processors run ten times slower when the target
/// is just after the source within a page. That is how the contents of large buffers and objects lie.
fn copy_in_pieces(source: &[u8], target: &mut [u8]) {
    if target.as_ptr().addr().wrapping_sub(source.as_ptr().addr()) % 4096 < 128 {
        source.chunks(PIECE).zip(target.chunks_mut(PIECE)).for_each(|(from, to)| to.copy_from_slice(from));
    } else {
        target.copy_from_slice(source);
    }
}

/// Doubles what is already written until `target` is full.
fn repeat<U: Unit>(text: Text<'_>, target: &mut [U]) {
    if let (Some(units), ..=8) = (U::units(text), target.len() / text.len()) {
        return target.chunks_exact_mut(units.len()).for_each(|part| copy(cast_slice(units), cast_slice_mut(part)));
    }
    let Some(first) = target.get_mut(..text.len()) else { return };
    text.copy_to(first);
    let mut done = text.len();
    while done < target.len() {
        let step = done.min(target.len() - done);
        target.copy_within(..step, done);
        done += step;
    }
}
