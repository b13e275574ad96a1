//! What `core` expects a program to supply.

use core::arch::{asm, global_asm};
use core::panic::{Location, PanicInfo};
use core::ptr;

use crate::base::Fault;
use crate::base::WARP_SIZE;

// For each warp, the address of the launch's status. A function cannot see its kernel's parameters, so `upthrust-build`
// makes each kernel that can panic start by filling this in.
global_asm!(".shared .align 8 .u64 upthrust_status[32];");

// Any more work here would keep all of `core`'s formatting code in the module.
#[panic_handler]
fn panic(info: &PanicInfo) -> ! {
    report_and_leave(info.location())
}

/// Makes the panic the launch's fault, and ends this thread. A trap would end the whole CUDA context. The other threads
/// follow at their next collective or poll, by the guards that `upthrust-build` puts there.
#[inline(never)]
fn report_and_leave(location: Option<&Location>) -> ! {
    let fault = Fault::FIRST_PANIC | location.map_or(0, |location| ptr::from_ref(location).expose_provenance()) as u64;
    let slot = super::thread_idx_x() / WARP_SIZE * size_of::<u64>() as u32;
    // SAFETY: the warp's slot holds the address of a status, whose first word is its fault.
    unsafe {
        asm!("{{ .reg .b32 slot; .reg .b64 status;",
            "mov.u32 slot, upthrust_status; add.u32 slot, slot, {}; ld.shared.u64 status, [slot];",
            "red.global.max.u64 [status], {}; exit; }}",
            in(reg32) slot, in(reg64) fault, options(noreturn))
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
