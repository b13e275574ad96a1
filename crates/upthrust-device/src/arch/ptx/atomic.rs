//! Relaxed atomics at the GPU's scope. `core`'s would use the slower system scope.

use core::arch::asm;
use core::mem::MaybeUninit;

use super::memory::shared_base;
use crate::number::{Combine, Integer};

#[inline(always)]
pub unsafe fn or_shared(address: u32, bits: u32) {
    // SAFETY: the caller's address is valid.
    unsafe { asm!("red.shared.or.b32 [{}], {};", in(reg32) shared_base() + address, in(reg32) bits, options(nostack)) }
}

#[inline(always)]
pub unsafe fn load_relaxed(address: *const u64) -> u64 {
    let word;
    // SAFETY: the caller's address is valid.
    unsafe { asm!("ld.relaxed.gpu.global.u64 {}, [{}];", out(reg64) word, in(reg64) address, options(nostack)) };
    word
}

/// Loads 32 bits of a value, which may be padding, and 32 bits of flags, in one atomic access.
#[inline(always)]
pub unsafe fn load_flagged(address: *const u64) -> (MaybeUninit<u32>, u32) {
    let (word, flags);
    // SAFETY: the caller's address is valid.
    unsafe {
        asm!("{{ .reg .b64 both; ld.relaxed.gpu.global.b64 both, [{}]; mov.b64 {{{}, {}}}, both; }}",
            in(reg64) address, out(reg32) word, out(reg32) flags, options(nostack));
    }
    (word, flags)
}

#[inline(always)]
pub unsafe fn store_flagged(address: *mut u64, word: MaybeUninit<u32>, flags: u32) {
    // SAFETY: the caller's address is valid.
    unsafe {
        asm!("{{ .reg .b64 both; mov.b64 both, {{{}, {}}}; st.relaxed.gpu.global.b64 [{}], both; }}",
            in(reg32) word, in(reg32) flags, in(reg64) address, options(nostack));
    }
}

#[inline(always)]
pub unsafe fn atomic_fetch_add(address: *mut u64, word: u64) -> u64 {
    let old;
    // SAFETY: the caller's address is valid.
    unsafe {
        asm!("atom.global.add.u64 {}, [{}], {};", out(reg64) old, in(reg64) address, in(reg64) word, options(nostack));
    }
    old
}

#[inline(always)]
pub unsafe fn atomic_compare_and_swap(address: *mut u64, expected: u64, word: u64) -> u64 {
    let old;
    // SAFETY: the caller's address is valid.
    unsafe {
        asm!("atom.global.cas.b64 {}, [{}], {}, {};", out(reg64) old, in(reg64) address, in(reg64) expected,
            in(reg64) word, options(nostack));
    }
    old
}

#[inline(always)]
pub unsafe fn atomic_combine<T: Integer>(address: *mut T, value: T, combine: Combine) {
    macro_rules! native {
        ($bits:literal, $class:ident, $word:ty) => {{
            let word = value.to_bits() as $word;
            macro_rules! red {
                ($operation:literal) => {
                    asm!(concat!("red.global.", $operation, $bits, " [{}], {};"), in(reg64) address, in($class) word,
                        options(nostack))
                };
            }
            match (combine.kind, combine.format.is_signed()) {
                (Combine::MIN, false) => red!("min.u"),
                (Combine::MIN, true) => red!("min.s"),
                (Combine::MAX, false) => red!("max.u"),
                (Combine::MAX, true) => red!("max.s"),
                _ => red!("add.u"),
            }
        }};
    }
    // SAFETY: the caller's address is valid, and buffers are padded to whole words.
    unsafe {
        match size_of::<T>() {
            4 => native!("32", reg32, u32),
            8 => native!("64", reg64, u64),
            _ => combine_within_word(address, value, combine),
        }
    }
}

/// There are no atomics on bytes, so this swaps the word around the item.
#[inline(always)]
unsafe fn combine_within_word<T: Integer>(address: *mut T, value: T, combine: Combine) {
    let (word, shift) = (address.map_addr(|address| address & !7).cast::<u64>(), address.addr() % 8 * 8);
    // SAFETY: the caller vouches for the word.
    let mut seen = unsafe { load_relaxed(word) };
    loop {
        let old = T::from_bits(seen >> shift);
        let changed = seen ^ (old.to_bits() ^ combine.apply(old, value).to_bits()) << shift;
        // SAFETY: as above.
        let found = unsafe { atomic_compare_and_swap(word, seen, changed) };
        if found == seen {
            return;
        }
        seen = found;
    }
}
