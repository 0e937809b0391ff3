//! Cells for objects: size-class pages for small ones, the global allocator for the rest.
//!
//! All pages lie in one range, so an address says which kind it is and masking finds its page. Each page has
//! its own free list. A free cell has a zero reference count, which lets the collector find objects by walking pages.
//! Allocation and freeing each change one counter, the page's slack, and the page is looked at again when that
//! reaches zero.
//!
//! While an [`Observer`] is set, no class has a current page and every new object is made as a large one. Each birth and
//! death that it must hear of is then on a slow path already, so the fast paths have no test for it.

use crate::thread::poll;
use crate::{Global, Header, stress};
use std::alloc::Layout;
use std::cell::{Cell, RefCell};
use std::mem::offset_of;
use std::ptr::{NonNull, null_mut};
use taipan_layout::page::{self, GRANULE, LARGEST_CELL, SIZE_CLASSES, size_class};

/// Added to the slack of a page that is being allocated from, so that it never reaches zero.
const CURRENT_BIAS: isize = 1 << 40;
/// A full page is reused once this fraction of it is free, which bounds the collector's work for each allocation.
const REUSE_DIVISOR: usize = 8;
const FIRST_CELL: usize = 64;
/// The pages start among these addresses, far from where the kernel and mimalloc put things, so that they can grow.
const UNFREQUENTED: std::ops::Range<usize> = 0x3000_0000_0000..0x4000_0000_0000;
/// Once there are no more pages, this many objects come from the global allocator, which holds something back, before
/// the program gets another `MemoryError`. So it can handle the first.
const GRACE: usize = 20_000;
const HUGE_PAGE: usize = 2 << 20;
/// A huge page costs a tenth of the faults that it saves. Start-up all but fills the first, and the usual imports the
/// second. In this stretch the pages are ordinary, so that a small program pays only for what it uses.
const ORDINARY: std::ops::Range<usize> = 2 * HUGE_PAGE..4 * HUGE_PAGE;
/// How much of that is asked for at once.
const POPULATED_AT_ONCE: usize = 128 << 10;

#[repr(C)]
struct FreeCell {
    zero_refcount: u64,
    next: *mut FreeCell,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Current,
    /// The slack is the number of frees until the page is worth reusing.
    Full,
    /// Linked into its class's list. The slack is the number of live cells.
    Reusable,
    Empty,
}

#[repr(C)]
struct Page {
    free: Cell<*mut FreeCell>,
    slack: Cell<isize>,
    previous: Cell<Option<&'static Page>>,
    next: Cell<Option<&'static Page>>,
    class: Cell<u16>,
    state: Cell<State>,
    in_nursery: Cell<bool>,
}

const _: () = assert!(offset_of!(Page, free) == page::FREE && offset_of!(Page, slack) == page::SLACK);
const _: () = assert!(offset_of!(FreeCell, next) == page::NEXT_FREE_CELL && size_of::<Page>() <= FIRST_CELL);

/// What precedes an object that is too big for a page.
#[repr(C, align(16))]
struct LargePrefix {
    size: usize,
    /// Its place in `Heap::large`, if it is collected.
    index: usize,
}

const NOT_COLLECTED: usize = usize::MAX;

/// Hears of the memory that a program's data takes. Neither function may run Python.
pub struct Observer {
    /// The domain is zero, except for blocks that an extension reports.
    pub allocated: fn(address: usize, size: usize, domain: u32),
    /// It is also told of blocks from before it was set.
    pub freed: fn(address: usize),
}

#[repr(C)]
pub struct Heap {
    current: [Cell<*const Page>; SIZE_CLASSES],
    reusable: [Cell<Option<&'static Page>>; SIZE_CLASSES],
    start: Cell<usize>,
    mapped: Cell<usize>,
    used: Cell<usize>,
    /// What is left of `GRACE`.
    grace: Cell<usize>,
    empty: RefCell<Vec<&'static Page>>,
    /// The collected pages that may hold young objects.
    nursery: RefCell<Vec<&'static Page>>,
    /// Collected large objects; those from `first_young_large` on may be young.
    large: RefCell<Vec<NonNull<Header>>>,
    first_young_large: Cell<usize>,
    /// Large objects of both kinds.
    large_count: Cell<usize>,
    growth: Cell<usize>,
    growth_limit: Cell<usize>,
    observer: Cell<Option<&'static Observer>>,
    /// The current pages, set aside while there is an observer.
    parked: [Cell<*const Page>; SIZE_CLASSES],
}

/// Stands in until a class has a page, so that allocation needs no test for that.
static NO_PAGE: Global<Page> = Global::new(Page::new());

pub static HEAP: Global<Heap> = Global::new(Heap {
    current: [const { Cell::new((&raw const NO_PAGE).cast()) }; SIZE_CLASSES],
    reusable: [const { Cell::new(None) }; SIZE_CLASSES],
    start: Cell::new(0),
    mapped: Cell::new(0),
    used: Cell::new(0),
    grace: Cell::new(0),
    empty: RefCell::new(Vec::new()),
    nursery: RefCell::new(Vec::new()),
    large: RefCell::new(Vec::new()),
    first_young_large: Cell::new(0),
    large_count: Cell::new(0),
    growth: Cell::new(0),
    growth_limit: Cell::new(usize::MAX),
    observer: Cell::new(None),
    parked: [const { Cell::new((&raw const NO_PAGE).cast()) }; SIZE_CLASSES],
});

impl Page {
    const fn new() -> Self {
        Self {
            free: Cell::new(null_mut()),
            slack: Cell::new(0),
            previous: Cell::new(None),
            next: Cell::new(None),
            class: Cell::new(0),
            state: Cell::new(State::Empty),
            in_nursery: Cell::new(false),
        }
    }

    fn is_collected(&self) -> bool {
        self.class.get() & 1 != 0 && self.state.get() != State::Empty
    }

    fn cell_size(&self) -> usize {
        usize::from(self.class.get() / 2) * GRANULE
    }

    fn capacity(&self) -> usize {
        (page::SIZE - FIRST_CELL) / self.cell_size()
    }

    fn cells(&self) -> impl DoubleEndedIterator<Item = usize> + use<> {
        let (first, size) = (std::ptr::from_ref(self) as usize + FIRST_CELL, self.cell_size());
        (0..self.capacity()).map(move |index| first + index * size)
    }

    fn format(&self, class: usize) {
        self.class.set(class as u16);
        self.slack.set(0);
        self.free.set(self.cells().rev().fold(null_mut(), |next, cell| {
            let cell = cell as *mut FreeCell;
            // SAFETY: the cell lies inside this page, which holds no objects.
            unsafe { cell.write(FreeCell { zero_refcount: 0, next }) };
            cell
        }));
    }

    #[inline(always)]
    fn pop(&self) -> Option<NonNull<u8>> {
        let cell = NonNull::new(self.free.get())?;
        // SAFETY: the free list holds only free cells.
        self.free.set(unsafe { cell.as_ref().next });
        self.slack.set(self.slack.get() + 1);
        Some(cell.cast())
    }

    fn for_each_object(&self, visit: &mut impl FnMut(&Header)) {
        if self.is_collected() {
            // SAFETY: every cell starts with a reference count, and one that is not zero is an object's.
            self.cells()
                .map(|cell| unsafe { &*(cell as *const Header) })
                .filter(|it| it.refcount() != 0)
                .for_each(visit);
        }
    }
}

impl Heap {
    /// Uninitialised room for an object, which must be written before the next collection.
    #[inline(always)]
    pub fn allocate(&self, size: usize, collected: bool) -> Option<NonNull<u8>> {
        if size > LARGEST_CELL {
            return self.allocate_large(size, collected);
        }
        let class = size_class(size, collected);
        // SAFETY: pages are never unmapped.
        unsafe { &*self.current[class].get() }.pop().or_else(|| self.refill(class, size))
    }

    /// # Safety
    /// `object` must come from `allocate`, have a zero reference count, and not be used again.
    #[inline(always)]
    pub unsafe fn free(&self, object: NonNull<Header>) {
        let address = object.as_ptr() as usize;
        if !self.is_in_page(address) {
            // SAFETY: what `allocate` did not put in a page is large.
            return unsafe { self.free_large(object) };
        }
        // SAFETY: a page starts at the aligned address below each of its cells.
        let page = unsafe { &*((address & !(page::SIZE - 1)) as *const Page) };
        let cell = object.cast::<FreeCell>().as_ptr();
        // SAFETY: the cell is ours again.
        unsafe { (*cell).next = page.free.replace(cell) };
        page.slack.set(page.slack.get() - 1);
        if page.slack.get() == 0 {
            self.review(page);
        }
    }

    #[inline(always)]
    fn is_in_page(&self, address: usize) -> bool {
        address.wrapping_sub(self.start.get()) < self.mapped.get()
    }

    /// For compiled code, which has found the class's current page full.
    pub fn allocate_from_next_page(&self, class: usize) -> Option<NonNull<u8>> {
        self.refill(class, class / 2 * GRANULE)
    }

    #[cold]
    fn refill(&self, class: usize, size: usize) -> Option<NonNull<u8>> {
        if self.observer.get().is_some() || stress::avoids_pages() {
            return self.allocate_large(size, class & 1 != 0);
        }
        let page = match self.reusable[class].get() {
            Some(page) => {
                self.unlink(page);
                page
            }
            None => {
                let empty = self.empty.borrow_mut().pop();
                let Some(page) = empty.or_else(|| self.untouched_page()) else {
                    return self.allocate_large(size, class & 1 != 0);
                };
                self.grace.set(0);
                page.format(class);
                page
            }
        };
        // SAFETY: pages are never unmapped.
        let full = unsafe { &*self.current[class].replace(page) };
        if full.state.get() == State::Current {
            full.state.set(State::Full);
            full.slack.set((full.capacity() / REUSE_DIVISOR) as isize);
        }
        page.state.set(State::Current);
        if page.is_collected() {
            self.add_to_nursery(page);
            self.grow(page.capacity() - page.slack.get() as usize);
        }
        page.slack.set(page.slack.get() + CURRENT_BIAS);
        page.pop()
    }

    #[cold]
    fn review(&self, page: &'static Page) {
        let first_freed = page.capacity() / REUSE_DIVISOR;
        let (collected, was_full) = (page.is_collected(), page.state.get() == State::Full);
        if was_full {
            page.state.set(State::Reusable);
            page.slack.set((page.capacity() - first_freed) as isize);
            page.previous.set(None);
            page.next.set(self.reusable[usize::from(page.class.get())].replace(Some(page)));
            page.next.get().inspect(|next| next.previous.set(Some(page)));
        } else {
            self.unlink(page);
            page.state.set(State::Empty);
            self.empty.borrow_mut().push(page);
        }
        if collected {
            let freed = if was_full { first_freed } else { page.capacity() - first_freed };
            self.discount(freed);
        }
    }

    fn unlink(&self, page: &Page) {
        let (previous, next) = (page.previous.get(), page.next.get());
        previous.map_or(&self.reusable[usize::from(page.class.get())], |previous| &previous.next).set(next);
        next.inspect(|next| next.previous.set(previous));
    }

    pub(super) fn has_pages_to_spare(&self) -> bool {
        self.grace.get() == 0 || !self.empty.borrow().is_empty()
    }

    fn untouched_page(&self) -> Option<&'static Page> {
        if let Some(grace) = self.grace.get().checked_sub(1) {
            self.grace.set(grace);
            return None;
        }
        if self.used.get() == self.mapped.get() && self.extend().is_none() {
            poll::request(poll::MEMORY_ERROR);
            self.grace.set(GRACE);
            return None;
        }
        let offset = self.used.replace(self.used.get() + page::SIZE);
        let page = (self.start.get() + offset) as *mut Page;
        // SAFETY: this part of the range is mapped, and has not been handed out.
        unsafe {
            if ORDINARY.contains(&offset) && offset.is_multiple_of(POPULATED_AT_ONCE) {
                libc::madvise(page.cast(), POPULATED_AT_ONCE, libc::MADV_POPULATE_WRITE);
            }
            page.write(Page::new());
            Some(&*page)
        }
    }

    /// Maps the next huge page of the range. Nothing is reserved ahead, so a cap on address space counts what is used.
    fn extend(&self) -> Option<()> {
        let offset = self.mapped.get();
        if offset == 0 {
            // The stack's place is random already.
            self.start.set(UNFREQUENTED.start + (&raw const offset).addr() / 4096 * HUGE_PAGE % UNFREQUENTED.len());
        }
        let wanted = (self.start.get() + offset) as *mut libc::c_void;
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_FIXED_NOREPLACE;
        // SAFETY: a fresh anonymous mapping, which replaces no other.
        unsafe {
            (libc::mmap(wanted, HUGE_PAGE, libc::PROT_READ | libc::PROT_WRITE, flags, -1, 0) == wanted).then_some(())?;
            if !ORDINARY.contains(&offset) {
                libc::madvise(wanted, HUGE_PAGE, libc::MADV_HUGEPAGE);
            }
        }
        self.mapped.set(offset + HUGE_PAGE);
        Some(())
    }

    fn allocate_large(&self, size: usize, collected: bool) -> Option<NonNull<u8>> {
        self.allocate_with_prefix(size, collected).inspect(|room| self.report_allocated(room.as_ptr(), size))
    }

    fn allocate_with_prefix(&self, size: usize, collected: bool) -> Option<NonNull<u8>> {
        // Whole granules, as in a page, since callers may write a cell a word at a time.
        let size = size.checked_next_multiple_of(GRANULE)?;
        let size = size.checked_add(size_of::<LargePrefix>())?;
        let mut large = self.large.borrow_mut();
        large.try_reserve(1).ok()?;
        // SAFETY: the layout is not empty, and the prefix and the object both lie inside it.
        unsafe {
            let prefix =
                NonNull::new(std::alloc::alloc(Layout::from_size_align(size, GRANULE).ok()?))?.cast::<LargePrefix>();
            prefix.write(LargePrefix { size, index: if collected { large.len() } else { NOT_COLLECTED } });
            if collected {
                large.push(prefix.add(1).cast());
                self.grow(1);
                stress::note_birth();
            }
            self.large_count.update(|count| count + 1);
            Some(prefix.add(1).cast())
        }
    }

    /// # Safety
    /// As for `free`.
    unsafe fn free_large(&self, object: NonNull<Header>) {
        self.report_freed(object.as_ptr().cast());
        self.large_count.update(|count| count - 1);
        // SAFETY: every large object, whether this one or one in the list, has a prefix.
        unsafe {
            let prefix_of = |object: NonNull<Header>| object.cast::<LargePrefix>().sub(1).as_ptr();
            let LargePrefix { size, mut index } = prefix_of(object).read();
            if index != NOT_COLLECTED {
                let mut large = self.large.borrow_mut();
                let (last, old) = (large.len() - 1, self.first_young_large.get());
                // The old objects stay in front: the last of them fills a gap there, and the last of all takes its place.
                let last_old = (index < old).then(|| self.first_young_large.replace(old - 1) - 1);
                for from in last_old.into_iter().chain([last]) {
                    if from != index {
                        large[index] = large[from];
                        (*prefix_of(large[index])).index = index;
                        index = from;
                    }
                }
                large.pop();
                self.discount(1);
            }
            std::alloc::dealloc(prefix_of(object).cast(), Layout::from_size_align_unchecked(size, GRANULE));
        }
    }

    /// Gives a large, uncollected block another size. On failure it stays as it is.
    ///
    /// # Safety
    /// `block` must be such a one, and not be used again if this succeeds.
    pub unsafe fn resize_large(&self, block: NonNull<u8>, bytes: usize) -> Option<NonNull<u8>> {
        let size = bytes.checked_next_multiple_of(GRANULE)?.checked_add(size_of::<LargePrefix>())?;
        Layout::from_size_align(size, GRANULE).ok()?;
        // SAFETY: the block has a prefix, which says how it was allocated and moves with it.
        let moved = unsafe {
            let prefix = block.cast::<LargePrefix>().sub(1);
            let layout = Layout::from_size_align_unchecked(prefix.as_ref().size, GRANULE);
            let mut moved =
                NonNull::new(std::alloc::realloc(prefix.as_ptr().cast(), layout, size))?.cast::<LargePrefix>();
            moved.as_mut().size = size;
            moved.add(1).cast()
        };
        self.report_freed(block.as_ptr());
        self.report_allocated(moved.as_ptr(), bytes);
        Some(moved)
    }

    /// How many bytes the object's cell has, which is at least what was asked for.
    ///
    /// # Safety
    /// `object` must come from `allocate`.
    pub unsafe fn usable_size(&self, object: NonNull<Header>) -> usize {
        let address = object.as_ptr() as usize;
        // SAFETY: it has either a page or a prefix.
        unsafe {
            match self.is_in_page(address) {
                true => (*((address & !(page::SIZE - 1)) as *const Page)).cell_size(),
                false => object.cast::<LargePrefix>().sub(1).as_ref().size - size_of::<LargePrefix>(),
            }
        }
    }

    pub fn set_observer(&self, observer: Option<&'static Observer>) {
        if self.observer.replace(observer).is_some() != observer.is_some() {
            self.current.iter().zip(&self.parked).for_each(|(current, parked)| current.swap(parked));
            self.add_current_pages_to_nursery();
        }
    }

    #[inline]
    pub fn is_observed(&self) -> bool {
        self.observer.get().is_some()
    }

    /// Tells the observer of a block. Whoever keeps a program's data outside this heap calls this, and `report_freed`.
    #[inline]
    pub fn report_allocated(&self, block: *const u8, size: usize) {
        self.report_allocated_in(0, block, size);
    }

    #[inline]
    pub fn report_allocated_in(&self, domain: u32, block: *const u8, size: usize) {
        self.observer.get().inspect(|observer| (observer.allocated)(block as usize, size, domain));
    }

    #[inline]
    pub fn report_freed(&self, block: *const u8) {
        self.observer.get().inspect(|observer| (observer.freed)(block as usize));
    }

    fn add_current_pages_to_nursery(&self) {
        // SAFETY: pages are never unmapped.
        let current = self.current.iter().map(|page| unsafe { &*page.get() });
        current.filter(|page| page.is_collected()).for_each(|page| self.add_to_nursery(page));
    }

    fn add_to_nursery(&self, page: &'static Page) {
        if !page.in_nursery.replace(true) {
            self.nursery.borrow_mut().push(page);
        }
    }

    fn grow(&self, objects: usize) {
        self.growth.set(self.growth.get() + objects);
        if self.growth.get() > self.growth_limit.get() {
            poll::request(poll::COLLECT);
        }
    }

    /// Takes from the growth objects that no collection will have to look at.
    pub(crate) fn discount(&self, objects: usize) {
        self.growth.update(|growth| growth.saturating_sub(objects));
    }

    /// Roughly how many collected objects were added since `empty_nursery`, counted a page at a time.
    pub fn growth(&self) -> usize {
        self.growth.get()
    }

    /// A collection is requested whenever the growth is above `limit`.
    pub fn set_growth_limit(&self, limit: usize) {
        self.growth_limit.set(limit);
    }

    /// Visits every young collected object, and some old ones. `visit` must not allocate or free.
    pub fn for_each_in_nursery(&self, mut visit: impl FnMut(&Header)) {
        self.nursery.borrow().iter().for_each(|page| page.for_each_object(&mut visit));
        self.for_each_large(self.first_young_large.get(), visit);
    }

    /// Visits every collected object. `visit` must not allocate or free.
    pub fn for_each_collected(&self, mut visit: impl FnMut(&Header)) {
        for offset in (0..self.used.get()).step_by(page::SIZE) {
            // SAFETY: the used part of the range is all pages.
            unsafe { &*((self.start.get() + offset) as *const Page) }.for_each_object(&mut visit);
        }
        self.for_each_large(0, visit);
    }

    pub(crate) fn large_containers(&self) -> usize {
        self.large.borrow().len()
    }

    pub(crate) fn for_each_large(&self, from: usize, visit: impl FnMut(&Header)) {
        // SAFETY: an object leaves the list when it is freed.
        self.large.borrow()[from..]
            .iter()
            .map(|it| unsafe { it.as_ref() })
            .filter(|it| it.refcount() != 0)
            .for_each(visit);
    }

    /// Declares that no object is young any more.
    pub fn empty_nursery(&self) {
        self.nursery.borrow_mut().drain(..).for_each(|page| page.in_nursery.set(false));
        self.add_current_pages_to_nursery();
        self.first_young_large.set(self.large.borrow().len());
        self.growth.set(0);
    }

    /// How many objects there are.
    pub fn allocated_cells(&self) -> usize {
        // SAFETY: the used part of the range is all pages.
        let pages =
            (0..self.used.get()).step_by(page::SIZE).map(|at| unsafe { &*((self.start.get() + at) as *const Page) });
        let live = |page: &Page| match page.state.get() {
            State::Current => (page.slack.get() - CURRENT_BIAS) as usize,
            State::Full => page.capacity() - page.capacity() / REUSE_DIVISOR + page.slack.get() as usize,
            State::Reusable => page.slack.get() as usize,
            State::Empty => 0,
        };
        pages.map(live).sum::<usize>() + self.large_count.get()
    }
}
