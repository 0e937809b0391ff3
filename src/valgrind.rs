//! Under Valgrind, the system's allocator stands in for mimalloc, so that every block is watched.
//!
//! Valgrind redirects a function `f` of the executable to any symbol named `_vgr00000ZU_NONE_f`. Nothing else ever calls
//! these, so they cost an ordinary run nothing.

use libc::c_void;

macro_rules! replace {
    ($($name:ident($($parameter:ident: $type:ty),*) -> $result:ty $body:block)*) => {$(
        const _: () = {
            #[unsafe(export_name = concat!("_vgr00000ZU_NONE_", stringify!($name)))]
            #[allow(unused_unsafe)]
            unsafe extern "C" fn replacement($($parameter: $type),*) -> $result {
                // SAFETY: the caller keeps the rules of C's allocator, and every block comes from here.
                unsafe { $body }
            }
            #[used]
            static KEPT: unsafe extern "C" fn($($type),*) -> $result = replacement;
        };
    )*};
}

replace! {
    mi_malloc(size: usize) -> *mut c_void { libc::malloc(size) }
    mi_malloc_aligned(size: usize, alignment: usize) -> *mut c_void { libc::memalign(alignment, size) }
    mi_zalloc_aligned(size: usize, alignment: usize) -> *mut c_void {
        let block = libc::memalign(alignment, size);
        if block.is_null() { block } else { libc::memset(block, 0, size) }
    }
    mi_realloc_aligned(old: *mut c_void, size: usize, alignment: usize) -> *mut c_void {
        let block = libc::memalign(alignment, size);
        if !block.is_null() {
            libc::memcpy(block, old, size.min(libc::malloc_usable_size(old)));
            libc::free(old);
        }
        block
    }
    mi_free(block: *mut c_void) -> () { libc::free(block) }
    // A block that is kept for reuse would not be seen to be freed.
    taipan_keep_recent_blocks() -> () {}
    taipan_open_early_page() -> () {}
    // Valgrind manages the stack itself, and does not survive a write far below it.
    taipan_grow_stack() -> () {}
}
