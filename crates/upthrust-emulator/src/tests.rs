//! Each hazard is planted in a tiny kernel, beside the same kernel without it.

use std::cell::{Cell, RefCell};
use std::panic::{AssertUnwindSafe, catch_unwind};

use upthrust_device::internal::arch::*;

use crate::{Dimensions, Hazard, launch};

fn run(blocks: u32, seed: u64, kernel: impl Fn()) -> Result<(), Hazard> {
    launch(Dimensions { blocks, threads: 64, shared_bytes: 256 }, seed, &kernel)
}

fn misuse(kernel: impl Fn()) -> Option<&'static str> {
    match run(1, 0, kernel) {
        Err(Hazard::SharedMemory { misuse, .. }) => Some(misuse),
        outcome => outcome.map(|()| None).unwrap(),
    }
}

fn write(slot: u32) {
    // SAFETY: the emulator checks every access.
    unsafe { write_shared(4 * slot, slot) }
}

fn read(slot: u32) {
    // SAFETY: as above.
    assert_eq!(unsafe { read_shared::<u32>(4 * slot) }, slot);
}

#[test]
fn shuffles_and_votes_stay_within_a_warp() {
    let kernel = || {
        let thread = thread_idx_x();
        assert_eq!(warp_shuffle_idx(thread, 5), thread / 32 * 32 + 5);
        assert_eq!(warp_shuffle_up(thread, 2), if thread % 32 < 2 { thread } else { thread - 2 });
        assert_eq!(warp_vote_ballot(thread == 33), if thread < 32 { 0 } else { 2 });
    };
    assert_eq!(run(2, 0, kernel), Ok(()));
}

#[test]
fn shared_memory_needs_the_right_barrier() {
    let swap = |partner: u32, barrier: fn()| {
        misuse(move || {
            write(thread_idx_x());
            barrier();
            read(thread_idx_x() ^ partner);
        })
    };
    assert_eq!(swap(32, sync_threads), None);
    assert_eq!(swap(1, sync_warp), None);
    assert_eq!(swap(32, sync_warp), Some("a read of what nothing wrote"));
    assert_eq!(swap(1, || _ = warp_vote_ballot(true)), Some("a race with a write"));
}

#[test]
fn a_write_must_wait_for_earlier_reads() {
    let kernel = || {
        write(thread_idx_x());
        sync_threads();
        read(thread_idx_x() ^ 1);
        warp_vote_ballot(true);
        write(thread_idx_x());
    };
    assert_eq!(misuse(kernel), Some("a race with a read"));
}

#[test]
fn atomic_additions_do_not_race_with_each_other() {
    let tickets = RefCell::new(Vec::new());
    let kernel = || {
        write(thread_idx_x());
        sync_threads();
        // SAFETY: the emulator checks every access.
        let ticket = unsafe { add_shared(4 * 5, 2) };
        tickets.borrow_mut().push(ticket);
    };
    assert_eq!(misuse(kernel), None);
    assert_eq!(tickets.into_inner(), Vec::from_iter((5..).step_by(2).take(64)));
}

/// Whether a kernel is reported, which must not depend on the order of its threads.
fn is_reported(kernel: impl Fn()) -> bool {
    let reported = Vec::from_iter((0..40).map(|seed| run(1, seed, &kernel).is_err()));
    assert!(reported.iter().all(|&outcome| outcome == reported[0]), "{reported:?}");
    reported[0]
}

fn count(slot: u32) {
    // SAFETY: the emulator checks every access.
    unsafe { add_shared(4 * slot, 0) };
}

#[test]
fn a_threads_own_access_does_not_hide_those_of_others() {
    // Some threads do the first thing to one slot, and after a barrier thread 0 does the second.
    let races = |threads: u32, first: fn(u32), barrier: fn(), second: fn(u32)| {
        is_reported(move || {
            let thread = thread_idx_x();
            write(thread);
            sync_threads();
            (thread < threads).then(|| first(5));
            barrier();
            (thread == 0).then(|| second(5));
        })
    };
    let pairs: [[fn(u32); 2]; 4] = [[read, write], [read, count], [count, read], [count, write]];
    for [first, second] in pairs {
        assert!(!races(1, first, || (), second));
        assert!(races(2, first, || (), second));
        assert!(!races(32, first, sync_warp, second));
        assert!(races(33, first, sync_warp, second));
        assert!(!races(64, first, sync_threads, second));
    }
}

#[test]
fn an_atomic_does_not_hide_the_write_before_it() {
    let races = |barrier: fn()| {
        is_reported(move || {
            (thread_idx_x() == 0).then(|| write(5));
            barrier();
            count(5);
        })
    };
    assert!(!races(sync_threads));
    assert!(races(sync_warp));
}

#[test]
fn no_barrier_orders_the_reads_of_another_block() {
    let races = |blocks, seed| {
        let kernel = || {
            note_global(8, false);
            sync_threads();
            ((block_idx_x(), thread_idx_x()) == (0, 0)).then(|| note_global(8, true));
        };
        matches!(run(blocks, seed, kernel), Err(Hazard::GlobalMemory { .. }))
    };
    assert!((0..40).all(|seed| races(2, seed) && !races(1, seed)));
}

#[test]
fn shared_memory_has_bounds() {
    assert_eq!(misuse(|| write(thread_idx_x() + 1)), Some("an access out of bounds"));
}

#[test]
#[allow(clippy::if_same_then_else)]
fn divergent_barriers_are_reported() {
    let kernels: [fn(); 3] = [
        || if thread_idx_x() < 32 { sync_threads() } else { sync_warp() },
        || if thread_idx_x() < 32 { sync_threads() } else { sync_threads() },
        || _ = thread_idx_x() != 7 && warp_vote_ballot(true) != 0,
    ];
    for kernel in kernels {
        assert!(matches!(run(1, 0, kernel), Err(Hazard::Divergence { .. })));
    }
}

#[test]
fn waiting_for_a_block_that_has_not_started_is_a_deadlock() {
    let finished = Cell::new(0);
    let in_block_order = || {
        while finished.get() < 64 * block_idx_x() {
            pause_between_polls(0);
        }
        finished.set(finished.get() + 1);
    };
    assert_eq!(run(100, 0, in_block_order), Err(Hazard::Deadlock));
}

#[test]
fn the_seed_decides_the_order() {
    let order = |seed| {
        let order = RefCell::new(Vec::new());
        run(5, seed, || order.borrow_mut().push((block_idx_x(), thread_idx_x()))).unwrap();
        order.into_inner()
    };
    assert_eq!(order(1), order(1));
    assert_ne!(order(1), order(2));
}

#[test]
fn after_a_panic_threads_run_on_until_they_would_meet_the_one_that_left() {
    let (past_vote, past_barrier) = (Cell::new(0), Cell::new(0));
    let kernel = || {
        assert!((block_idx_x(), thread_idx_x()) != (0, 7));
        warp_vote_ballot(true);
        past_vote.set(past_vote.get() + 1);
        sync_threads();
        past_barrier.set(past_barrier.get() + 1);
        // The other block waits for something that the first would have written.
        while past_barrier.get() < 128 {
            pause_between_polls(0);
        }
    };
    assert!(catch_unwind(AssertUnwindSafe(|| run(2, 0, kernel))).is_err());
    assert_eq!((past_vote.get(), past_barrier.get()), (32 + 64, 64));
}
