//! Calls to the raw stream, whose answers are checked if it is not one of ours. `None` means that it would block.

use taipan_core::buffer::MemoryView;
use taipan_core::prelude::*;
use taipan_mod_os::call::reserve;
use taipan_os::c;

use super::Locked;
use crate::base::despite_signals;
use crate::file::{self, FileIO};

const LARGEST_FOREIGN_READ: usize = 256 << 10;

pub fn to_offset(t: &Thread, value: &Value) -> PyResult<i64> {
    number::as_i64(&number::index(t, value)?)
        .ok_or_else(|| error!(t, ValueError, "cannot fit '{}' into an offset-sized integer", value.type_name()))
}

/// Calls `readinto` or `write`. The raw stream could keep the view, so it is of an object and never of our memory.
fn transfer(t: &Thread, raw: &Value, method: &Str, data: &Value, size: usize) -> PyResult<Option<usize>> {
    let view = [MemoryView::of(t, data)?.into()];
    let answer = despite_signals(t, || ops::call_method(t, raw, method, Args::new(&view)))?;
    if answer.is_none() {
        return Ok(None);
    }
    let count = number::to_index(t, &answer, exception::ValueError::static_type()).map_err(|Raised| {
        exception::raise_from_pending(t, exception::OSError::static_type(), format_args!("raw {method}() failed"))
    })?;
    if !(0..=size as isize).contains(&count) {
        raise!(t, OSError, "raw {method}() returned invalid length {count} (should have been between 0 and {size})");
    }
    Ok(Some(count as usize))
}

/// Gives `keep` what one call of a foreign `readinto` brought.
///
/// A socket may fill very little of the room that it is given. So the room is bounded, and is kept in `spare` for the
/// next call, or clearing it would cost more than the reading.
fn read_foreign(
    t: &Thread,
    raw: &Value,
    limit: usize,
    spare: &mut Option<Ref<ByteArray>>,
    keep: impl FnOnce(&[u8]),
) -> PyResult<Option<usize>> {
    let unshared = spare.take().filter(|room| room.len() == limit && room.header().refcount() == 1);
    let room = spare.insert(unshared.map_or_else(|| ByteArray::overwrite(t, limit, |room| room.fill(0)), Ok)?);
    // This export stops the array from being resized, whatever becomes of the view.
    let contents = Buffer::readable(t, &room.as_value())?;
    Ok(transfer(t, raw, intern!("readinto"), &room.as_value(), limit)?
        .inspect(|&count| keep(&contents.as_slice()[..count])))
}

impl Locked<'_> {
    fn advance(&mut self, count: Option<usize>) -> Option<usize> {
        self.raw_position = self.raw_position.map(|position| position.saturating_add(count.unwrap_or(0) as i64));
        count
    }

    pub(super) fn read_raw(&mut self, room: &mut [u8]) -> PyResult<Option<usize>> {
        let count = match FileIO::pristine(&self.raw) {
            Some(file) => file.read_into(self.t, room)?,
            None => {
                let limit = room.len().min(self.capacity.max(LARGEST_FOREIGN_READ));
                let keep = |data: &[u8]| room[..data.len()].copy_from_slice(data);
                read_foreign(self.t, &self.raw, limit, &mut self.state.foreign_room, keep)?
            }
        };
        Ok(self.advance(count))
    }

    /// Replaces the buffer, which must have been used up, with what one read brings.
    pub(super) fn refill(&mut self) -> PyResult<Option<usize>> {
        self.discard_ahead();
        let (t, limit, state) = (self.t, self.capacity, &mut *self.state);
        let (ahead, spare) = (&mut state.ahead, &mut state.foreign_room);
        reserve(t, ahead, limit)?;
        let count = match FileIO::pristine(&self.raw) {
            Some(file) => file.read_more(t, ahead, limit)?,
            None => read_foreign(t, &self.raw, limit, spare, |data| ahead.extend_from_slice(data))?,
        };
        Ok(self.advance(count))
    }

    pub(super) fn write_raw(&mut self, data: &[u8]) -> PyResult<Option<usize>> {
        // In append mode a write moves the position by more than its length.
        self.raw_position = None;
        match FileIO::pristine(&self.raw) {
            Some(file) => file.write(self.t, data),
            None => transfer(self.t, &self.raw, intern!("write"), &Bytes::new(data).into(), data.len()),
        }
    }

    fn arrive_at(&mut self, answer: &Value) -> PyResult<i64> {
        match to_offset(self.t, answer)? {
            position @ ..0 => raise!(self.t, OSError, "Raw stream returned invalid position {position}"),
            position => Ok(*self.raw_position.insert(position)),
        }
    }

    pub(super) fn seek_raw(&mut self, offset: i64, whence: i32) -> PyResult<i64> {
        let answer = match FileIO::pristine(&self.raw) {
            Some(file) => file::seek(self.t, file, offset, whence)?.into(),
            None => call_method!(self.t, &self.raw, "seek", offset, whence)?,
        };
        self.arrive_at(&answer)
    }

    pub(super) fn tell_raw(&mut self) -> PyResult<i64> {
        match FileIO::pristine(&self.raw) {
            Some(_) => self.seek_raw(0, c::SEEK_CUR),
            None => self.arrive_at(&call_method!(self.t, &self.raw, "tell")?),
        }
    }
}
