//! `arch` on the host.

use core::cell::Cell;
use core::mem::MaybeUninit;
use core::panic::Location;
use core::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64, Ordering::Relaxed};
use core::{ptr, slice};

use super::access_width;
use crate::base::{Combine, Integer, Number, WARP_SIZE, WrappingSum};

/// An operation for which a thread waits on others.
#[derive(Debug)]
pub enum Collective<'a> {
    /// A barrier for the block.
    SyncThreads,
    /// A barrier for the warp.
    SyncWarp,
    /// Replaces the bytes with those that the named lane brought.
    Shuffle(&'a mut [MaybeUninit<u8>], u32),
    /// Replaces a vote, 0 or 1, with the warp's votes, a bit for each lane.
    Ballot(&'a mut u32),
    /// Replaces a value with the lanes that brought the same one, a bit for each.
    Match(&'a mut u32),
}

/// A stand-in for the GPU, as seen by the thread that it is running.
pub trait Machine {
    /// The thread's number in its block.
    fn thread(&self) -> u32;
    /// The block's number in the grid.
    fn block(&self) -> u32;
    /// The number of blocks in the grid.
    fn blocks(&self) -> u32;
    /// Returns once every thread concerned has joined.
    fn join(&self, collective: Collective<'_>, place: &'static Location<'static>);
    /// Lets other blocks run, because this thread is waiting for one. It does not return once any thread has panicked.
    fn pause(&self);
    /// Lets other blocks run, because this thread has written something that they may be waiting for.
    fn announce(&self);
    /// Copies out of the block's shared memory.
    #[track_caller]
    fn read_shared(&self, address: u32, bytes: &mut [MaybeUninit<u8>]);
    /// Copies into the block's shared memory.
    #[track_caller]
    fn write_shared(&self, address: u32, bytes: &[MaybeUninit<u8>]);
    /// Sets bits of a word of shared memory, atomically.
    fn or_shared(&self, address: u32, bits: u32);
    /// Adds to a word of shared memory, atomically, and returns the old word.
    #[track_caller]
    fn add_shared(&self, address: u32, amount: u32) -> u32;
    /// Learns of a read or a write of the item at this address of global memory, in order to find races.
    #[track_caller]
    fn note_global(&self, address: usize, is_write: bool);
}

thread_local! {
    static MACHINE: Cell<Option<*const dyn Machine>> = const { Cell::new(None) };
}

/// Makes this thread's kernels run on `machine`, and returns the one before.
///
/// # Safety
/// The machine must live until it is replaced.
pub unsafe fn set_machine(machine: Option<*const dyn Machine>) -> Option<*const dyn Machine> {
    MACHINE.replace(machine)
}

fn machine<'a>() -> &'a dyn Machine {
    // SAFETY: `set_machine` promises that it lives, and no caller keeps the reference.
    unsafe { &*MACHINE.get().expect("a kernel runs only on a GPU or in the emulator") }
}

fn bytes_of<T>(value: &mut MaybeUninit<T>) -> &mut [MaybeUninit<u8>] {
    // SAFETY: both types allow any bytes, and the length is the value's.
    unsafe { slice::from_raw_parts_mut(value.as_mut_ptr().cast(), size_of::<T>()) }
}

pub fn thread_idx_x() -> u32 {
    machine().thread()
}

pub fn block_idx_x() -> u32 {
    machine().block()
}

pub fn grid_dim_x() -> u32 {
    machine().blocks()
}

#[allow(clippy::extra_unused_type_parameters)]
pub fn launch_bounds<L: crate::base::TileLayout>() {}

#[track_caller]
pub fn sync_threads() {
    machine().join(Collective::SyncThreads, Location::caller());
}

#[track_caller]
pub fn sync_warp() {
    machine().join(Collective::SyncWarp, Location::caller());
}

#[track_caller]
pub fn warp_vote_ballot(vote: bool) -> u32 {
    let mut votes = vote.into();
    machine().join(Collective::Ballot(&mut votes), Location::caller());
    votes
}

#[track_caller]
pub fn warp_match_byte(value: u32) -> u32 {
    let mut peers = value & 0xFF;
    machine().join(Collective::Match(&mut peers), Location::caller());
    peers
}

#[track_caller]
pub fn warp_shuffle_idx<T: Copy>(value: T, lane: u32) -> T {
    let mut value = MaybeUninit::new(value);
    machine().join(Collective::Shuffle(bytes_of(&mut value), lane % WARP_SIZE), Location::caller());
    // SAFETY: these are the bytes of another lane's `T`.
    unsafe { value.assume_init() }
}

#[track_caller]
pub fn warp_shuffle_up<T: Copy>(value: T, delta: u32) -> T {
    let lane = thread_idx_x() % WARP_SIZE;
    warp_shuffle_idx(value, lane.checked_sub(delta).unwrap_or(lane))
}

#[track_caller]
pub fn warp_shuffle_unrolled<T: Copy>(value: T, lane: u32) -> T {
    warp_shuffle_idx(value, lane)
}

pub fn thread_fence() {}

pub fn nanosleep(_nanoseconds: u32) {
    machine().announce();
}

pub fn pause_between_polls(_nanoseconds: u32) {
    machine().pause();
}

pub fn keep_rolled() {}

pub fn opaque(value: u32) -> u32 {
    value
}

pub fn opaque_usize(value: usize) -> usize {
    value
}

pub fn trap(reason: &'static str) -> ! {
    panic!("{reason}")
}

#[inline]
pub fn rough_sqrt(value: f32) -> f32 {
    value.sqrt()
}

#[inline]
pub fn sqrt_f32(value: f32) -> f32 {
    value.sqrt()
}

#[inline]
pub fn sqrt_f64(value: f64) -> f64 {
    value.sqrt()
}

#[inline]
pub fn pick_byte(word: u32, byte: u32) -> u32 {
    word >> (8 * byte) & 0xFF
}

#[inline(always)]
pub fn prefetch<T>(_address: *const T) {
    // SAFETY: a prefetch changes nothing that a program can see.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        core::arch::x86_64::_mm_prefetch::<{ core::arch::x86_64::_MM_HINT_T1 }>(_address.cast());
    }
}

pub fn anchored(address: u32) -> u32 {
    address
}

#[track_caller]
pub unsafe fn read_shared<T: Copy>(address: u32) -> T {
    assert!((address as usize).is_multiple_of(access_width(size_of::<T>())), "misaligned read of shared memory");
    let mut value = MaybeUninit::uninit();
    machine().read_shared(address, bytes_of(&mut value));
    // SAFETY: the caller promises that a `T` was written there.
    unsafe { value.assume_init() }
}

#[track_caller]
pub unsafe fn write_shared<T: Copy>(address: u32, value: T) {
    assert!((address as usize).is_multiple_of(access_width(size_of::<T>())), "misaligned write of shared memory");
    machine().write_shared(address, bytes_of(&mut MaybeUninit::new(value)));
}

#[track_caller]
pub unsafe fn read_shared_run<T: Copy>(address: u32, registers: *mut T, count: usize) {
    let bytes = count * size_of::<T>();
    assert!((address as usize).is_multiple_of(access_width(bytes)), "misaligned read of shared memory");
    // SAFETY: the caller's registers are valid for `count` items.
    machine().read_shared(address, unsafe { core::slice::from_raw_parts_mut(registers.cast(), bytes) });
}

#[track_caller]
pub unsafe fn write_shared_run<T: Copy>(address: u32, registers: *const T, count: usize) {
    let bytes = count * size_of::<T>();
    assert!((address as usize).is_multiple_of(access_width(bytes)), "misaligned write of shared memory");
    // SAFETY: as in `read_shared_run`.
    machine().write_shared(address, unsafe { core::slice::from_raw_parts(registers.cast(), bytes) });
}

pub unsafe fn or_shared(address: u32, bits: u32) {
    machine().or_shared(address, bits);
}

#[track_caller]
pub unsafe fn add_shared(address: u32, amount: u32) -> u32 {
    machine().add_shared(address, amount)
}

/// The emulator runs no other thread between the steps of this, or of the next two.
#[track_caller]
pub unsafe fn fetch_or_shared(address: u32, bits: u32) -> u32 {
    machine().add_shared(address, bits & !machine().add_shared(address, 0))
}

#[track_caller]
pub unsafe fn and_shared(address: u32, bits: u32) {
    machine().add_shared(address, (!bits & machine().add_shared(address, 0)).wrapping_neg());
}

#[track_caller]
pub unsafe fn max_shared(address: u32, value: u64, bytes: usize) {
    let words = || (0..bytes as u32 / 4).map(|word| (address + 4 * word, 32 * word));
    let old: u64 = words().map(|(address, shift)| u64::from(machine().add_shared(address, 0)) << shift).sum();
    for (address, shift) in words() {
        machine().add_shared(address, ((old.max(value) >> shift) as u32).wrapping_sub((old >> shift) as u32));
    }
}

#[inline]
pub unsafe fn load_cached(address: *const [u64; 2]) -> [u64; 2] {
    // SAFETY: the caller's address is valid, and raced on only atomically.
    [0, 1].map(|word| unsafe { load_relaxed(address.cast::<u64>().add(word)) })
}

#[inline]
pub unsafe fn atomic_fetch_or_u32(address: *mut u32, bits: u32) -> u32 {
    // SAFETY: as in `load_cached`.
    unsafe { AtomicU32::from_ptr(address) }.fetch_or(bits, Relaxed)
}

#[track_caller]
pub fn note_global(address: usize, is_write: bool) {
    machine().note_global(address, is_write);
}

#[inline(always)]
pub unsafe fn read<T: Copy>(address: *const T) -> T {
    // SAFETY: the caller's address is valid.
    unsafe { address.read() }
}

#[inline(always)]
pub unsafe fn write<T: Copy>(address: *mut T, value: T) {
    // SAFETY: the caller's address is valid.
    unsafe { address.write(value) }
}

#[inline(always)]
pub unsafe fn read_item<T: Copy>(address: *const T) -> T {
    debug_assert!(
        size_of::<T>() == 0 || address.addr().is_multiple_of(access_width(size_of::<T>())),
        "misaligned load"
    );
    // SAFETY: the caller's address is valid.
    unsafe { address.read() }
}

#[inline(always)]
pub unsafe fn write_item<T: Copy>(address: *mut T, value: T) {
    debug_assert!(
        size_of::<T>() == 0 || address.addr().is_multiple_of(access_width(size_of::<T>())),
        "misaligned store"
    );
    // SAFETY: the caller's address is valid.
    unsafe { address.write(value) }
}

pub unsafe fn read_run<T: Copy>(global: *const T, registers: *mut T, count: usize) {
    assert!(global.addr().is_multiple_of(access_width(count * size_of::<T>())), "misaligned vector load");
    // SAFETY: the caller's addresses are valid for `count` items.
    unsafe { ptr::copy_nonoverlapping(global, registers, count) }
}

pub unsafe fn write_run<T: Copy>(global: *mut T, registers: *const T, count: usize) {
    assert!(global.addr().is_multiple_of(access_width(count * size_of::<T>())), "misaligned vector store");
    // SAFETY: the caller's addresses are valid for `count` items.
    unsafe { ptr::copy_nonoverlapping(registers, global, count) }
}

#[inline]
pub unsafe fn load_relaxed(address: *const u64) -> u64 {
    // SAFETY: the caller's address is valid, and raced on only atomically.
    unsafe { AtomicU64::from_ptr(address.cast_mut()) }.load(Relaxed)
}

pub unsafe fn store_relaxed(address: *mut u64, word: u64) {
    // SAFETY: as in `load_relaxed`.
    unsafe { AtomicU64::from_ptr(address) }.store(word, Relaxed);
    machine().announce();
}

pub unsafe fn load_flagged(address: *const u64, values: *mut MaybeUninit<u32>, words: usize) -> [u32; 2] {
    // SAFETY: the caller's addresses are valid, and only the emulator comes here, which has one real thread.
    [0, words - 1].map(|word| unsafe {
        *values.add(word) = address.add(word).cast::<MaybeUninit<u32>>().read();
        address.add(word).cast::<u32>().add(1).read()
    })
}

pub unsafe fn store_flagged(address: *mut u64, values: *const MaybeUninit<u32>, words: usize, flags: u32) {
    for word in 0..words {
        // SAFETY: as in `load_flagged`.
        unsafe {
            address.add(word).cast::<[MaybeUninit<u32>; 2]>().write([*values.add(word), MaybeUninit::new(flags)])
        };
        machine().announce();
    }
}

#[inline]
pub unsafe fn atomic_fetch_add(address: *mut u64, word: u64) -> u64 {
    // SAFETY: as in `load_relaxed`.
    unsafe { AtomicU64::from_ptr(address) }.fetch_add(word, Relaxed)
}

#[inline]
pub unsafe fn atomic_compare_and_swap(address: *mut u64, expected: u64, word: u64) -> u64 {
    // SAFETY: as in `load_relaxed`.
    let (Ok(old) | Err(old)) =
        unsafe { AtomicU64::from_ptr(address) }.compare_exchange(expected, word, Relaxed, Relaxed);
    old
}

#[inline]
pub unsafe fn atomic_combine<T: Integer>(address: *mut T, value: T, combine: Combine) {
    // SAFETY: the caller's promise.
    unsafe { fetch_combine(address, value, combine) };
}

#[inline]
pub unsafe fn atomic_fetch_add_any<T: Integer>(address: *mut T, value: T) -> T {
    // SAFETY: the caller's promise.
    unsafe { fetch_combine(address, value, Combine::of::<WrappingSum, T>()) }
}

#[inline]
pub unsafe fn atomic_fetch_add_float<T: Number>(address: *mut T, value: T) -> T {
    // SAFETY: the caller's promise.
    unsafe { fetch_combine(address, value, Combine::of::<WrappingSum, T>()) }
}

#[inline]
unsafe fn fetch_combine<T: Number>(address: *mut T, value: T, combine: Combine) -> T {
    macro_rules! update {
        ($atomic:ty) => {{
            // SAFETY: as in `load_relaxed`; the atomic has the size of `T`.
            let cell = unsafe { <$atomic>::from_ptr(address.cast()) };
            bytemuck::cast(
                cell.update(Relaxed, Relaxed, |old| bytemuck::cast(combine.apply(bytemuck::cast(old), value))),
            )
        }};
    }
    match size_of::<T>() {
        1 => update!(AtomicU8),
        2 => update!(AtomicU16),
        4 => update!(AtomicU32),
        _ => update!(AtomicU64),
    }
}

/// A store that no block polls for, so that it needs no emulator.
#[inline]
pub unsafe fn store_relaxed_quietly(address: *mut u64, word: u64) {
    // SAFETY: as in `load_relaxed`.
    unsafe { AtomicU64::from_ptr(address) }.store(word, Relaxed);
}

pub use store_relaxed_quietly as store_for_host;

#[inline]
pub unsafe fn load_relaxed_u32(address: *const u32) -> u32 {
    // SAFETY: as in `load_relaxed`.
    unsafe { AtomicU32::from_ptr(address.cast_mut()) }.load(Relaxed)
}

#[inline]
pub unsafe fn store_relaxed_u32(address: *mut u32, word: u32) {
    // SAFETY: as in `load_relaxed`.
    unsafe { AtomicU32::from_ptr(address) }.store(word, Relaxed);
}

#[inline]
pub unsafe fn atomic_fetch_add_u32(address: *mut u32, word: u32) -> u32 {
    // SAFETY: as in `load_relaxed`.
    unsafe { AtomicU32::from_ptr(address) }.fetch_add(word, Relaxed)
}

#[inline]
pub unsafe fn atomic_swap_u32(address: *mut u32, word: u32) -> u32 {
    // SAFETY: as in `load_relaxed`.
    unsafe { AtomicU32::from_ptr(address) }.swap(word, Relaxed)
}

#[inline]
pub unsafe fn atomic_compare_and_swap_u32(address: *mut u32, expected: u32, word: u32) -> u32 {
    // SAFETY: as in `load_relaxed`.
    let (Ok(old) | Err(old)) =
        unsafe { AtomicU32::from_ptr(address) }.compare_exchange(expected, word, Relaxed, Relaxed);
    old
}

#[inline]
pub unsafe fn atomic_increment(address: *mut u32) -> u32 {
    // SAFETY: the caller's promise.
    unsafe { atomic_fetch_add_u32(address, 1) }
}
