//! Relaxed atomics at the GPU's scope. `core`'s would use the slower system scope.

use core::arch::asm;
use core::mem::MaybeUninit;

use super::memory::shared_base;
use crate::base::{Combine, Integer, Number, WrappingSum};

#[inline(always)]
pub unsafe fn or_shared(address: u32, bits: u32) {
    // SAFETY: the caller's address is valid.
    unsafe { asm!("red.shared.or.b32 [{}], {};", in(reg32) shared_base() + address, in(reg32) bits, options(nostack)) }
}

/// Sets bits of a word, and returns the old one.
#[inline(always)]
pub unsafe fn fetch_or_shared(address: u32, bits: u32) -> u32 {
    let old;
    // SAFETY: the caller's address is valid.
    unsafe {
        asm!("atom.shared.or.b32 {}, [{}], {};", out(reg32) old, in(reg32) shared_base() + address, in(reg32) bits,
            options(nostack));
    }
    old
}

#[inline(always)]
pub unsafe fn and_shared(address: u32, bits: u32) {
    // SAFETY: the caller's address is valid.
    unsafe { asm!("red.shared.and.b32 [{}], {};", in(reg32) shared_base() + address, in(reg32) bits, options(nostack)) }
}

/// Adds to a word, wrapping, and returns the old one.
#[inline(always)]
pub unsafe fn add_shared(address: u32, amount: u32) -> u32 {
    let old;
    // SAFETY: the caller's address is valid.
    unsafe {
        asm!("atom.shared.add.u32 {}, [{}], {};", out(reg32) old, in(reg32) shared_base() + address, in(reg32) amount,
            options(nostack));
    }
    old
}

/// Raises an integer of four or eight bytes to at least a value.
#[inline(always)]
pub unsafe fn max_shared(address: u32, value: u64, bytes: usize) {
    let address = shared_base() + address;
    // SAFETY: the caller's address is valid.
    unsafe {
        match bytes {
            4 => asm!("red.shared.max.u32 [{}], {};", in(reg32) address, in(reg32) value as u32, options(nostack)),
            _ => asm!("red.shared.max.u64 [{}], {};", in(reg32) address, in(reg64) value, options(nostack)),
        }
    }
}

/// Loads two words through the multiprocessor's own cache, so either may be stale until this thread's next fence.
#[inline(always)]
pub unsafe fn load_cached(address: *const [u64; 2]) -> [u64; 2] {
    let (first, second);
    // SAFETY: the caller's address is valid, and aligned for both.
    unsafe {
        asm!("ld.global.ca.v2.u64 {{{}, {}}}, [{}];", out(reg64) first, out(reg64) second, in(reg64) address,
            options(nostack, readonly));
    }
    [first, second]
}

/// Adds to a float, and returns the old one.
#[inline(always)]
pub unsafe fn atomic_fetch_add_float<T: Number>(address: *mut T, value: T) -> T {
    let (narrow, wide): (u32, u64);
    let bits = value.to_bits();
    // SAFETY: the caller's address is valid.
    unsafe {
        if size_of::<T>() == 4 {
            asm!("atom.global.add.f32 {}, [{}], {};", out(reg32) narrow, in(reg64) address, in(reg32) bits as u32,
                options(nostack));
            T::from_bits(narrow.into())
        } else {
            asm!("atom.global.add.f64 {}, [{}], {};", out(reg64) wide, in(reg64) address, in(reg64) bits, options(nostack));
            T::from_bits(wide)
        }
    }
}

/// Sets bits of a word, and returns the old one.
#[inline(always)]
pub unsafe fn atomic_fetch_or_u32(address: *mut u32, bits: u32) -> u32 {
    let old;
    // SAFETY: the caller's address is valid.
    unsafe {
        asm!("atom.global.or.b32 {}, [{}], {};", out(reg32) old, in(reg64) address, in(reg32) bits, options(nostack));
    }
    old
}

#[inline(always)]
pub unsafe fn load_relaxed(address: *const u64) -> u64 {
    let word;
    // SAFETY: the caller's address is valid.
    unsafe { asm!("ld.relaxed.gpu.global.u64 {}, [{}];", out(reg64) word, in(reg64) address, options(nostack)) };
    word
}

#[inline(always)]
pub unsafe fn store_relaxed(address: *mut u64, word: u64) {
    // SAFETY: the caller's address is valid.
    unsafe { asm!("st.relaxed.gpu.global.u64 [{}], {};", in(reg64) address, in(reg64) word, options(nostack)) }
}

/// Loads one or two words, each atomically. Their low halves, which may be padding, go to `values`. It returns the
/// high halves of the first and the last.
#[inline(always)]
pub unsafe fn load_flagged(address: *const u64, values: *mut MaybeUninit<u32>, words: usize) -> [u32; 2] {
    let (first, last);
    // SAFETY: the caller's addresses are valid.
    unsafe {
        if words == 1 {
            asm!("{{ .reg .b64 a; ld.relaxed.gpu.global.b64 a, [{}]; mov.b64 {{{}, {}}}, a; }}",
                in(reg64) address, out(reg32) *values, out(reg32) first, options(nostack));
            last = first;
        } else {
            asm!("{{ .reg .b64 a, b; ld.relaxed.gpu.global.v2.b64 {{a, b}}, [{}];",
                "mov.b64 {{{}, {}}}, a; mov.b64 {{{}, {}}}, b; }}",
                in(reg64) address, out(reg32) *values, out(reg32) first, out(reg32) *values.add(1), out(reg32) last,
                options(nostack));
        }
    }
    [first, last]
}

/// Stores one or two words, each atomically, with `flags` in their high halves.
#[inline(always)]
pub unsafe fn store_flagged(address: *mut u64, values: *const MaybeUninit<u32>, words: usize, flags: u32) {
    // SAFETY: the caller's addresses are valid.
    unsafe {
        if words == 1 {
            asm!("{{ .reg .b64 a; mov.b64 a, {{{}, {}}}; st.relaxed.gpu.global.b64 [{}], a; }}",
                in(reg32) *values, in(reg32) flags, in(reg64) address, options(nostack));
        } else {
            asm!("{{ .reg .b64 a, b; mov.b64 a, {{{0}, {2}}}; mov.b64 b, {{{1}, {2}}};",
                "st.relaxed.gpu.global.v2.b64 [{3}], {{a, b}}; }}",
                in(reg32) *values, in(reg32) *values.add(1), in(reg32) flags, in(reg64) address, options(nostack));
        }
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
            _ => _ = combine_within_word(address, value, combine),
        }
    }
}

/// Adds to an integer of any size, wrapping, and returns the old one.
#[inline(always)]
pub unsafe fn atomic_fetch_add_any<T: Integer>(address: *mut T, value: T) -> T {
    // SAFETY: as in `atomic_combine`.
    unsafe {
        match size_of::<T>() {
            4 => T::from_bits(atomic_fetch_add_u32(address.cast(), value.to_bits() as u32).into()),
            8 => T::from_bits(atomic_fetch_add(address.cast(), value.to_bits())),
            _ => combine_within_word(address, value, Combine::of::<WrappingSum, T>()),
        }
    }
}

/// There are no atomics on bytes, so this swaps the word around the item. It returns the old item.
#[inline(always)]
unsafe fn combine_within_word<T: Integer>(address: *mut T, value: T, combine: Combine) -> T {
    let (word, shift) = (address.map_addr(|address| address & !7).cast::<u64>(), address.addr() % 8 * 8);
    // SAFETY: the caller vouches for the word.
    let mut seen = unsafe { load_relaxed(word) };
    loop {
        let old = T::from_bits(seen >> shift);
        let changed = seen ^ (old.to_bits() ^ combine.apply(old, value).to_bits()) << shift;
        // SAFETY: as above.
        let found = unsafe { atomic_compare_and_swap(word, seen, changed) };
        if found == seen {
            return old;
        }
        seen = found;
    }
}

#[inline(always)]
pub unsafe fn store_relaxed_quietly(address: *mut u64, word: u64) {
    // SAFETY: the caller's address is valid.
    unsafe { store_relaxed(address, word) }
}

#[inline(always)]
pub unsafe fn load_relaxed_u32(address: *const u32) -> u32 {
    let word;
    // SAFETY: the caller's address is valid.
    unsafe { asm!("ld.relaxed.gpu.global.u32 {}, [{}];", out(reg32) word, in(reg64) address, options(nostack)) };
    word
}

#[inline(always)]
pub unsafe fn store_relaxed_u32(address: *mut u32, word: u32) {
    // SAFETY: the caller's address is valid.
    unsafe { asm!("st.relaxed.gpu.global.u32 [{}], {};", in(reg64) address, in(reg32) word, options(nostack)) }
}

#[inline(always)]
pub unsafe fn atomic_fetch_add_u32(address: *mut u32, word: u32) -> u32 {
    let old;
    // SAFETY: the caller's address is valid.
    unsafe {
        asm!("atom.global.add.u32 {}, [{}], {};", out(reg32) old, in(reg64) address, in(reg32) word, options(nostack));
    }
    old
}

#[inline(always)]
pub unsafe fn atomic_swap_u32(address: *mut u32, word: u32) -> u32 {
    let old;
    // SAFETY: the caller's address is valid.
    unsafe {
        asm!("atom.global.exch.b32 {}, [{}], {};", out(reg32) old, in(reg64) address, in(reg32) word, options(nostack));
    }
    old
}

#[inline(always)]
pub unsafe fn atomic_compare_and_swap_u32(address: *mut u32, expected: u32, word: u32) -> u32 {
    let old;
    // SAFETY: the caller's address is valid.
    unsafe {
        asm!("atom.global.cas.b32 {}, [{}], {}, {};", out(reg32) old, in(reg64) address, in(reg32) expected,
            in(reg32) word, options(nostack));
    }
    old
}

/// Adds one, and returns the old word. Lanes that come here together with one address share one atomic. It names only
/// the lanes that are present, so it may be called from anywhere.
#[inline(always)]
pub unsafe fn atomic_increment(address: *mut u32) -> u32 {
    let old;
    // SAFETY: the caller's address is valid.
    unsafe {
        asm!("{{ .reg .b32 present, peers, leader, rank, size, first; .reg .pred leads;",
            "activemask.b32 present; match.any.sync.b64 peers, {address}, present;",
            "mov.u32 rank, %lanemask_gt; and.b32 rank, rank, peers; popc.b32 rank, rank;",
            "popc.b32 size, peers; bfind.u32 leader, peers; setp.eq.u32 leads, rank, 0; mov.u32 first, 0;",
            "@leads atom.global.add.u32 first, [{address}], size;",
            "shfl.sync.idx.b32 first, first, leader, 31, present; add.u32 {old}, first, rank; }}",
            old = out(reg32) old, address = in(reg64) address, options(nostack));
    }
    old
}
