//! Moves between registers and global or shared memory.
//!
//! Rust's pointers have no address space, so LLVM would emit the slower generic accesses for nearly all of these.

use core::arch::{asm, global_asm};
use core::mem::MaybeUninit;

use crate::arch::{access_width, trips};

global_asm!(".extern .shared .align 16 .b8 upthrust_shared[];");

/// Defines the load and the store of `bytes` bytes in one address space, `width` bytes at a time.
macro_rules! moves {
    ($load:ident, $store:ident, $space:literal, $address:ty, $class:ident) => {
        #[inline(always)]
        unsafe fn $load(from: $address, to: *mut u8, bytes: usize, width: usize) {
            macro_rules! scalar {
                ($at:ident, $to:ident, $suffix:literal, $register:ident, $bits:ty) => {{
                    let bits: MaybeUninit<$bits>;
                    asm!(concat!("ld.", $space, $suffix, " {}, [{}];"), out($register) bits, in($class) $at,
                        options(pure, readonly, nostack));
                    $to.cast::<MaybeUninit<$bits>>().write_unaligned(bits);
                }};
            }
            for piece in 0..trips(bytes, width) {
                // SAFETY: the caller's addresses are valid for `bytes`, and `from` is aligned to `width`.
                unsafe {
                    let (at, to) = (from + (piece * width) as $address, to.add(piece * width));
                    match width {
                        1 => scalar!(at, to, ".u8", reg16, u8),
                        2 => scalar!(at, to, ".b16", reg16, u16),
                        4 => scalar!(at, to, ".b32", reg32, u32),
                        8 => scalar!(at, to, ".b64", reg64, u64),
                        _ => {
                            let mut words = [MaybeUninit::<u32>::uninit(); 4];
                            asm!(concat!("ld.", $space, ".v4.b32 {{{}, {}, {}, {}}}, [{}];"), out(reg32) words[0],
                                out(reg32) words[1], out(reg32) words[2], out(reg32) words[3], in($class) at,
                                options(pure, readonly, nostack));
                            to.cast::<[MaybeUninit<u32>; 4]>().write_unaligned(words);
                        }
                    }
                }
            }
        }

        #[inline(always)]
        unsafe fn $store(to: $address, from: *const u8, bytes: usize, width: usize) {
            macro_rules! scalar {
                ($at:ident, $from:ident, $suffix:literal, $register:ident, $bits:ty) => {
                    asm!(concat!("st.", $space, $suffix, " [{}], {};"), in($class) $at,
                        in($register) $from.cast::<MaybeUninit<$bits>>().read_unaligned(), options(nostack))
                };
            }
            for piece in 0..trips(bytes, width) {
                // SAFETY: the caller's addresses are valid for `bytes`, and `to` is aligned to `width`.
                unsafe {
                    let (at, from) = (to + (piece * width) as $address, from.add(piece * width));
                    match width {
                        1 => scalar!(at, from, ".u8", reg16, u8),
                        2 => scalar!(at, from, ".b16", reg16, u16),
                        4 => scalar!(at, from, ".b32", reg32, u32),
                        8 => scalar!(at, from, ".b64", reg64, u64),
                        _ => {
                            let words = from.cast::<[MaybeUninit<u32>; 4]>().read_unaligned();
                            asm!(concat!("st.", $space, ".v4.b32 [{}], {{{}, {}, {}, {}}};"), in($class) at,
                                in(reg32) words[0], in(reg32) words[1], in(reg32) words[2], in(reg32) words[3],
                                options(nostack));
                        }
                    }
                }
            }
        }
    };
}

moves!(load_global, store_global, "global", usize, reg64);
moves!(load_shared, store_shared, "shared", u32, reg32);

#[inline(always)]
pub(super) fn shared_base() -> u32 {
    let base;
    // SAFETY: it reads the address of a symbol.
    unsafe { asm!("mov.u32 {}, upthrust_shared;", out(reg32) base, options(pure, nomem, nostack)) };
    base
}

/// The same address, on which the lanes must agree. It is held in a register together with the base of shared memory,
/// which ptxas would otherwise find afresh in every branch that uses it.
#[inline(always)]
pub fn anchored(address: u32) -> u32 {
    super::warp_shuffle_idx(shared_base() + address, 0).wrapping_sub(shared_base())
}

#[inline(always)]
pub unsafe fn read_shared<T: Copy>(address: u32) -> T {
    let mut value = MaybeUninit::<T>::uninit();
    // SAFETY: the caller promises that a `T` was written there.
    unsafe {
        load_shared(shared_base() + address, value.as_mut_ptr().cast(), size_of::<T>(), access_width(size_of::<T>()));
        value.assume_init()
    }
}

#[inline(always)]
pub unsafe fn write_shared<T: Copy>(address: u32, value: T) {
    // SAFETY: the caller's address is valid.
    unsafe {
        store_shared(shared_base() + address, (&raw const value).cast(), size_of::<T>(), access_width(size_of::<T>()));
    }
}

/// An atomic store to memory that the host polls, which takes the system's scope.
#[inline(always)]
pub unsafe fn store_for_host(address: *mut u64, word: u64) {
    // SAFETY: the caller's address is valid.
    unsafe { asm!("st.relaxed.sys.global.u64 [{}], {};", in(reg64) address, in(reg64) word, options(nostack)) }
}

/// Only the emulator has a use for this.
#[inline(always)]
pub fn note_global(_address: usize, _is_write: bool) {}

#[inline(always)]
pub unsafe fn read<T: Copy>(address: *const T) -> T {
    let mut value = MaybeUninit::<T>::uninit();
    // SAFETY: the caller's address is valid.
    unsafe {
        load_global(address as usize, value.as_mut_ptr().cast(), size_of::<T>(), access_width(align_of::<T>()));
        value.assume_init()
    }
}

#[inline(always)]
pub unsafe fn write<T: Copy>(address: *mut T, value: T) {
    // SAFETY: the caller's address is valid.
    unsafe { store_global(address as usize, (&raw const value).cast(), size_of::<T>(), access_width(align_of::<T>())) }
}

/// Reads an item of a buffer, which is aligned for the widest access that divides its size.
#[inline(always)]
pub unsafe fn read_item<T: Copy>(address: *const T) -> T {
    let mut value = MaybeUninit::<T>::uninit();
    // SAFETY: the caller's address is valid.
    unsafe {
        read_run(address, value.as_mut_ptr(), 1);
        value.assume_init()
    }
}

#[inline(always)]
pub unsafe fn write_item<T: Copy>(address: *mut T, value: T) {
    // SAFETY: as in `read_item`.
    unsafe { write_run(address, &raw const value, 1) }
}

/// Whether a word of a run can hold parts of two items. LLVM keeps such items in local memory if it sees them moved by
/// words, so each word goes through a variable of its own, and is copied to or from there in parts.
const fn straddles<T>() -> bool {
    size_of::<T>() > 2 && !size_of::<T>().is_multiple_of(4)
}

/// # Safety
/// Both addresses must be valid for `bytes`.
#[inline(always)]
unsafe fn copy_in_parts<T>(from: *const u8, to: *mut u8, bytes: usize) {
    let part = access_width(size_of::<T>());
    for index in 0..bytes / part {
        // SAFETY: the caller's promise.
        unsafe { to.add(index * part).copy_from_nonoverlapping(from.add(index * part), part) };
    }
}

/// Defines the read and the write of a run of items in one address space, by the widest accesses that divide it.
macro_rules! runs {
    ($read:ident($from:ty) by $load:ident, $write:ident($to:ty) by $store:ident, |$memory:ident, $offset:ident| $at:expr) => {
        #[inline(always)]
        pub unsafe fn $read<T: Copy>($memory: $from, registers: *mut T, count: usize) {
            let (bytes, to, at) = (count * size_of::<T>(), registers.cast::<u8>(), |$offset: usize| $at);
            let width = access_width(bytes);
            // SAFETY: the caller's addresses are valid, and that in memory is aligned for the whole run.
            unsafe {
                if const { straddles::<T>() } && count > 1 {
                    for piece in 0..bytes / width {
                        let mut word = MaybeUninit::<[u32; 4]>::uninit();
                        $load(at(piece * width), word.as_mut_ptr().cast(), width, width);
                        copy_in_parts::<T>(word.as_ptr().cast(), to.add(piece * width), width);
                    }
                } else {
                    $load(at(0), to, bytes, width);
                }
            }
        }

        #[inline(always)]
        pub unsafe fn $write<T: Copy>($memory: $to, registers: *const T, count: usize) {
            let (bytes, from, at) = (count * size_of::<T>(), registers.cast::<u8>(), |$offset: usize| $at);
            let width = access_width(bytes);
            // SAFETY: as above.
            unsafe {
                if const { straddles::<T>() } && count > 1 {
                    for piece in 0..bytes / width {
                        let mut word = MaybeUninit::<[u32; 4]>::uninit();
                        copy_in_parts::<T>(from.add(piece * width), word.as_mut_ptr().cast(), width);
                        $store(at(piece * width), word.as_ptr().cast(), width, width);
                    }
                } else {
                    $store(at(0), from, bytes, width);
                }
            }
        }
    };
}

runs!(read_run(*const T) by load_global, write_run(*mut T) by store_global, |global, offset| global as usize + offset);
runs!(read_shared_run(u32) by load_shared, write_shared_run(u32) by store_shared, |address, offset| {
    shared_base() + address + offset as u32
});

#[inline(always)]
pub fn prefetch<T>(address: *const T) {
    // SAFETY: a prefetch changes nothing that a program can see.
    unsafe { asm!("prefetch.global.L2 [{}];", in(reg64) address, options(nomem, nostack)) }
}
