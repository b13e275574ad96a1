//! Ends a program that runs out of memory with an error, where Rust would abort it. A compressed file can unpack to any
//! size, and the libraries that read it have no way to report that it does not fit.

use std::alloc::{GlobalAlloc, Layout, System};

struct ExitWhenFull;

#[global_allocator]
static ALLOCATOR: ExitWhenFull = ExitWhenFull;

fn or_exit(address: *mut u8, bytes: usize) -> *mut u8 {
    if address.is_null() {
        crate::report::note(format_args!("error: there is no memory for {bytes} more bytes"));
        std::process::exit(1);
    }
    address
}

// SAFETY: each method passes its arguments to the system's allocator and returns that answer, and none unwinds.
unsafe impl GlobalAlloc for ExitWhenFull {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller gives a layout that is not empty.
        or_exit(unsafe { System.alloc(layout) }, layout.size())
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller gives a layout that is not empty.
        or_exit(unsafe { System.alloc_zeroed(layout) }, layout.size())
    }

    unsafe fn realloc(&self, address: *mut u8, layout: Layout, bytes: usize) -> *mut u8 {
        // SAFETY: the block came from `System` with this layout, and the caller gives a valid new size.
        or_exit(unsafe { System.realloc(address, layout, bytes) }, bytes)
    }

    unsafe fn dealloc(&self, address: *mut u8, layout: Layout) {
        // SAFETY: the block came from `System` with this layout.
        unsafe { System.dealloc(address, layout) }
    }
}
