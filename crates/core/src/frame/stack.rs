//! Where a thread keeps the frames of the calls that it is in.

use super::Frame;
use std::alloc::Layout;
use std::cell::Cell;
use std::ptr::{NonNull, null_mut};

/// A thread's frames, in chunks that never move.
#[derive(Default)]
#[repr(C)]
pub struct FrameStack {
    top: Cell<*mut u8>,
    end: Cell<*mut u8>,
    /// Where the current chunk's frames begin, just behind its `Chunk`.
    start: Cell<*mut u8>,
}

/// Links a chunk to the state of the stack before it, and to an emptied chunk that may follow it again.
#[repr(C)]
struct Chunk {
    below: FrameStack,
    spare: *mut Chunk,
    layout: Layout,
}

const CHUNK_SIZE: usize = 64 << 10;

impl FrameStack {
    /// Uninitialised room for a frame.
    #[inline(always)]
    pub fn push(&self, register_count: u32) -> NonNull<Frame> {
        let size = Frame::size_with(register_count);
        if self.end.get().addr() - self.top.get().addr() < size {
            self.enter_next_chunk(size);
        }
        // SAFETY: a chunk with room is not null.
        unsafe { NonNull::new_unchecked(self.top.replace(self.top.get().wrapping_add(size)).cast()) }
    }

    /// # Safety
    /// `frame` must be the last that was pushed and not yet popped.
    #[inline(always)]
    pub unsafe fn pop(&self, frame: NonNull<Frame>) {
        self.top.set(frame.as_ptr().cast());
        if self.top.get() == self.start.get() {
            self.leave_chunk();
        }
    }

    fn chunk(&self) -> Option<NonNull<Chunk>> {
        // SAFETY: `start` lies just behind a `Chunk`.
        NonNull::new(self.start.get()).map(|start| unsafe { start.cast::<Chunk>().sub(1) })
    }

    #[cold]
    fn enter_next_chunk(&self, frame_size: usize) {
        let layout = Layout::array::<usize>((frame_size + size_of::<Chunk>() + 8).max(CHUNK_SIZE) / 8)
            .expect("frames are small");
        // SAFETY: chunks are ours, and a spare one holds no frames.
        unsafe {
            let mut chunk = self.chunk().map_or(null_mut(), |current| std::mem::take(&mut (*current.as_ptr()).spare));
            if chunk.is_null() || (*chunk).layout != layout {
                free_chunks(chunk);
                chunk = NonNull::new(std::alloc::alloc(layout))
                    .unwrap_or_else(|| crate::heap::out_of_memory())
                    .as_ptr()
                    .cast();
                chunk.write(Chunk { below: Self::default(), spare: null_mut(), layout });
            }
            let is_first = self.start.get().is_null();
            (*chunk).below = Self { top: self.top.clone(), end: self.end.clone(), start: self.start.clone() };
            self.start.set(chunk.add(1).cast());
            // A word's gap keeps the first chunk from ever looking empty, so it is never left.
            self.top.set(self.start.get().add(if is_first { 8 } else { 0 }));
            self.end.set(chunk.cast::<u8>().add(layout.size()));
        }
    }

    #[cold]
    fn leave_chunk(&self) {
        let chunk = self.chunk().expect("a frame was pushed").as_ptr();
        // SAFETY: the chunk is empty, and is not the first, so there is one below to keep it as a spare.
        unsafe {
            free_chunks(std::mem::take(&mut (*chunk).spare));
            let Self { top, end, start } = &(*chunk).below;
            self.top.set(top.get());
            self.end.set(end.get());
            self.start.set(start.get());
            (*self.chunk().unwrap_unchecked().as_ptr()).spare = chunk;
        }
    }

    #[inline]
    pub(crate) fn swap(&self, other: &Self) {
        self.top.swap(&other.top);
        self.end.swap(&other.end);
        self.start.swap(&other.start);
    }

    /// Frees the stack of a thread that has no frames left.
    pub(crate) fn release(&self) {
        // SAFETY: only the first chunk and its spare remain, and both are empty.
        unsafe { free_chunks(self.chunk().map_or(null_mut(), NonNull::as_ptr)) };
        [&self.top, &self.end, &self.start].into_iter().for_each(|pointer| pointer.set(null_mut()));
    }
}

/// # Safety
/// Neither `chunk` nor its spares may hold frames.
unsafe fn free_chunks(mut chunk: *mut Chunk) {
    while !chunk.is_null() {
        // SAFETY: the caller's promise.
        unsafe {
            let Chunk { spare, layout, .. } = chunk.read();
            std::alloc::dealloc(chunk.cast(), layout);
            chunk = spare;
        }
    }
}
