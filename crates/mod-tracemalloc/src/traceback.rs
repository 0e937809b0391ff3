//! The places in a program that led to an allocation.

use std::rc::Rc;
use taipan_core::frame::Frame;
use taipan_core::prelude::*;
use taipan_hashtable::Keys;

/// A file name and a line.
type Place = (Ref<Str>, i32);

/// It holds file names and not code objects, so that tracing keeps nothing else alive.
pub struct Traceback {
    /// Innermost first.
    places: Vec<Place>,
    /// How many frames there were, kept or not.
    pub depth: usize,
}

impl Traceback {
    /// This runs inside any allocation, so it must not touch state that the allocating code may have borrowed.
    pub fn capture(t: &Thread, limit: usize) -> Self {
        // Compiled code can give its frames only at a call. It still allocates on its way out, once tracing has begun.
        let is_compiled = t.frame_link.get().0 & 1 != 0;
        let frames = std::iter::successors(if is_compiled { None } else { t.frame() }, |frame| frame.back());
        // A frame that is still making its cells is at no line yet, and what it allocates is its caller's doing.
        let mut frames = frames.skip_while(|frame| frame.line().is_none());
        let place = |frame: &Frame| (frame.code.filename.get(), frame.line().unwrap_or(0));
        let places: Vec<_> = frames.by_ref().take(limit).map(place).collect();
        Self { depth: (places.len() + frames.count()).max(1), places }
    }

    pub fn footprint(&self) -> usize {
        size_of::<Self>() + size_of_val(self.places.as_slice())
    }

    pub fn to_tuple(&self) -> Ref<Tuple> {
        if self.places.is_empty() {
            return tuple![("<unknown>", 0)];
        }
        Tuple::from_vec(self.places.iter().map(|(file, line)| (file, *line).into()).collect())
    }
}

/// Lets all the traces from one place share a traceback.
pub struct ByPlaces;

impl Keys<Rc<Traceback>> for ByPlaces {
    fn hash(traceback: &Rc<Traceback>) -> u64 {
        let mix = |hash: u64, (file, line): &Place| (hash ^ file.hash() as u64 ^ *line as u64).wrapping_mul(1_000_003);
        traceback.places.iter().fold(traceback.depth as u64, mix)
    }

    fn equal(a: &Rc<Traceback>, b: &Rc<Traceback>) -> bool {
        let same = |(a, b): (&Place, &Place)| a.1 == b.1 && *a.0 == *b.0;
        a.depth == b.depth && a.places.len() == b.places.len() && a.places.iter().zip(&b.places).all(same)
    }
}
