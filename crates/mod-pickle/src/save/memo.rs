//! The objects that have been written, by address, each with its number. Holding them keeps their addresses unique.
//!
//! Most objects have one owner, so nothing can lead to them again until Python code has run. They are set aside, and
//! listed in the hash table only then.

use taipan_core::prelude::*;

const FEWEST_SLOTS: usize = 256;
/// An idle memo keeps no more slots than this, since they have to be cleared after each use.
const IDLE_SLOTS: usize = 1024;

#[derive(Clone, Default, Trace)]
pub struct Memo {
    listed: Vec<(usize, Value)>,
    set_aside: Vec<(usize, Value)>,
    /// Zero, or one more than an index into `listed`. At most a quarter are in use, and there are a power of two or none.
    slots: Vec<u32>,
}

impl Memo {
    #[inline]
    pub fn len(&self) -> usize {
        self.listed.len() + self.set_aside.len()
    }

    /// The slot that has `address` or else should, and the object's number if it is there. There must be slots.
    #[inline(always)]
    fn probe(&self, address: u64) -> (usize, Option<usize>) {
        const MIXER: u64 = 0x9E37_79B9_7F4A_7C15;
        let mask = self.slots.len() - 1;
        let mut slot = (address.wrapping_mul(MIXER) >> 32) as usize & mask;
        loop {
            match self.listed.get((self.slots[slot] as usize).wrapping_sub(1)) {
                None => return (slot, None),
                Some((number, object)) if object.word() == address => return (slot, Some(*number)),
                Some(_) => slot = (slot + 1) & mask,
            }
        }
    }

    #[inline(always)]
    pub fn number_of(&self, object: &Value) -> Option<usize> {
        if self.slots.is_empty() { None } else { self.probe(object.word()).1 }
    }

    #[inline(always)]
    pub fn list(&mut self, t: &Thread, number: usize, object: Value) -> PyResult<()> {
        if 4 * self.listed.len() >= self.slots.len() {
            self.grow(t)?;
        }
        let (slot, _) = self.probe(object.word());
        self.listed.push((number, object));
        self.slots[slot] = self.listed.len() as u32;
        Ok(())
    }

    #[inline(never)]
    fn grow(&mut self, t: &Thread) -> PyResult<()> {
        let count = (self.slots.len() * if self.slots.len() < 1 << 20 { 4 } else { 2 }).max(FEWEST_SLOTS);
        let more = count - self.slots.len();
        if count > u32::MAX as usize
            || self.listed.try_reserve_exact(more / 4).is_err()
            || self.slots.try_reserve_exact(more).is_err()
        {
            return Err(exception::memory_error(t));
        }
        self.slots.clear();
        self.slots.resize(count, 0);
        for index in 0..self.listed.len() {
            let (slot, _) = self.probe(self.listed[index].1.word());
            self.slots[slot] = index as u32 + 1;
        }
        Ok(())
    }

    #[inline(always)]
    pub fn set_aside(&mut self, t: &Thread, number: usize, object: Value) -> PyResult<()> {
        self.set_aside.try_reserve(1).map_err(|_| exception::memory_error(t))?;
        self.set_aside.push((number, object));
        Ok(())
    }

    /// Must be called before Python code has a chance to hand over again an object that was written.
    pub fn list_all(&mut self, t: &Thread) -> PyResult<()> {
        while let Some((number, object)) = self.set_aside.pop() {
            self.list(t, number, object)?;
        }
        Ok(())
    }

    pub fn into_entries(self) -> impl Iterator<Item = (usize, Value)> {
        self.listed.into_iter().chain(self.set_aside)
    }

    /// The same storage, empty, unless it has grown large.
    pub fn recycled(mut self) -> Option<Self> {
        if self.slots.len() > IDLE_SLOTS || self.set_aside.capacity() > IDLE_SLOTS {
            return None;
        }
        if !self.listed.is_empty() {
            self.slots.fill(0);
        }
        self.listed.clear();
        self.set_aside.clear();
        Some(self)
    }
}
