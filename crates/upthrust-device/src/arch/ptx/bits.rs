//! Work on bits for which the compiler would spend more instructions.

use core::arch::asm;

/// One of a word's four bytes, counted from the lowest.
#[inline(always)]
pub fn pick_byte(word: u32, byte: u32) -> u32 {
    let picked;
    // SAFETY: it only computes. Each 4 in the selector takes a byte of the zero.
    unsafe {
        asm!("prmt.b32 {}, {}, 0, {};", out(reg32) picked, in(reg32) word, in(reg32) 0x4440 | byte,
            options(pure, nomem, nostack));
    }
    picked
}
