//! What `core` expects a program to supply.

use core::arch::{asm, global_asm};
use core::panic::{Location, PanicInfo};
use core::sync::atomic::{Ordering, fence};

use super::{atomic_fetch_add, nanosleep};
use crate::launch::PanicReport;

// The address of a `PanicReport` in host memory, which the host fills in, and the number of threads that panicked.
global_asm!(".visible .global .align 8 .u64 upthrust_panic[2];");

// Any more work here would keep all of `core`'s formatting code in the module.
#[panic_handler]
fn panic(info: &PanicInfo) -> ! {
    report(info.location())
}

#[inline(never)]
fn report(location: Option<&Location>) -> ! {
    // SAFETY: the host points the first word at a report before any launch, and only the first thread writes to it.
    unsafe {
        let words: *mut u64;
        asm!("mov.u64 {}, upthrust_panic;", out(reg64) words, options(pure, nomem, nostack));
        if atomic_fetch_add(words.add(1), 1) != 0 {
            // Trapping now could cut the first thread's report short.
            loop {
                nanosleep(1000);
            }
        }
        let report = super::load_relaxed(words) as *mut PanicReport;
        if let Some(location) = location {
            let file = location.file().as_bytes();
            let skipped = file.len().saturating_sub(PanicReport::FILE_BYTES);
            for index in skipped..file.len() {
                (&raw mut (*report).file).cast::<u8>().add(index - skipped).write_volatile(*file.as_ptr().add(index));
            }
            (&raw mut (*report).line).write_volatile(location.line());
        }
        fence(Ordering::SeqCst);
        asm!("trap;", options(noreturn))
    }
}

/// `==` on arrays and slices calls this.
#[unsafe(no_mangle)]
unsafe extern "C" fn memcmp(left: *const u8, right: *const u8, len: usize) -> i32 {
    for index in 0..len {
        // SAFETY: both hold `len` bytes.
        let (left, right) = unsafe { (*left.add(index), *right.add(index)) };
        if left != right {
            return i32::from(left) - i32::from(right);
        }
    }
    0
}
