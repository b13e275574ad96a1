//! One block: runs its threads in turn, and carries out what they have met for.

use std::cell::RefCell;
use std::mem::{MaybeUninit, discriminant};
use std::panic::Location;
use std::rc::Rc;

use fastrand::Rng;
use upthrust_device::internal::Collective;

use crate::shared::SharedMemory;
use crate::thread::{Common, Launch, State, Thread};
use crate::{Dimensions, Hazard};

const WARP: usize = 32;

pub enum Progress {
    /// It only polled.
    Idle,
    Some,
    Finished,
}

pub struct Block<'kernel> {
    threads: Vec<Thread<'kernel>>,
    common: Rc<Common>,
    shuffled: Vec<MaybeUninit<u8>>,
}

impl<'kernel> Block<'kernel> {
    pub fn start(block: u32, dimensions: Dimensions, launch: Rc<Launch>, kernel: &'kernel dyn Fn()) -> Self {
        let shared = RefCell::new(SharedMemory::new(dimensions.shared_bytes as usize));
        let (barriers, hazard) = Default::default();
        let common = Rc::new(Common { block, dimensions, shared, launch, barriers, hazard });
        let threads = (0..dimensions.threads).map(|number| Thread::new(number, Rc::clone(&common), kernel)).collect();
        Self { threads, common, shuffled: Vec::new() }
    }

    /// Runs each warp as far as it can go alone, and then lets the block through its barrier if all are there.
    pub fn advance(&mut self, rng: &mut Rng) -> Result<Progress, Hazard> {
        let warps = self.threads.len() / WARP;
        let (first, mut progress) = (rng.usize(..warps), Progress::Idle);
        for warp in (first..warps).chain(0..first) {
            if self.advance_warp(warp, rng.usize(..WARP))? {
                progress = Progress::Some;
            }
        }
        follow_those_that_left(&mut self.threads);
        if self.threads.iter().all(|thread| matches!(thread.state, State::Finished | State::Left)) {
            return Ok(Progress::Finished);
        }
        if self.meeting(0..self.threads.len())?.is_some() {
            self.common.barriers.borrow_mut().of_block += 1;
            self.threads.iter_mut().for_each(|thread| thread.state = State::Ready);
            return Ok(Progress::Some);
        }
        Ok(progress)
    }

    /// Returns whether the warp wrote something that another block may want.
    fn advance_warp(&mut self, warp: usize, lane_order: usize) -> Result<bool, Hazard> {
        let lanes = warp * WARP..(warp + 1) * WARP;
        loop {
            let mut announced = false;
            for lane in 0..WARP {
                let thread = &mut self.threads[lanes.start + (lane ^ lane_order)];
                if matches!(thread.state, State::Ready | State::Paused | State::Announced) {
                    thread.resume();
                    announced |= matches!(thread.state, State::Announced);
                }
            }
            if let Some(hazard) = self.common.hazard.take() {
                return Err(hazard);
            }
            follow_those_that_left(&mut self.threads[lanes.clone()]);
            match self.meeting(lanes.clone())? {
                None | Some(Collective::SyncThreads) => return Ok(announced),
                Some(Collective::SyncWarp) => self.common.barriers.borrow_mut().of_warps[warp] += 1,
                Some(_) => exchange(&self.threads[lanes.clone()], &mut self.shuffled),
            }
            self.threads[lanes.clone()].iter_mut().for_each(|thread| thread.state = State::Ready);
        }
    }

    /// What these threads have met for. There is nothing while some can still run, or once all have finished.
    fn meeting(&self, threads: std::ops::Range<usize>) -> Result<Option<&Collective<'static>>, Hazard> {
        let threads = &self.threads[threads];
        let (mut first, mut all_alike): (Option<(&Collective, &'static Location)>, _) = (None, true);
        for thread in threads {
            match thread.state {
                State::Joined(collective, place) => {
                    // SAFETY: the thread is suspended, so its operation is live and nothing else uses it.
                    let collective = unsafe { &*collective };
                    let (wanted, at) = *first.get_or_insert((collective, place));
                    all_alike &=
                        discriminant(wanted) == discriminant(collective) && (std::ptr::eq(at, place) || at == place);
                }
                State::Finished => all_alike = false,
                _ => return Ok(None),
            }
        }
        match first {
            Some((_, place)) if !all_alike => Err(Hazard::Divergence { block: self.common.block, place }),
            _ => Ok(first.map(|(collective, _)| collective)),
        }
    }
}

/// Once a thread has panicked, a collective that it would have joined never takes place. On a GPU the others leave when
/// they get to it, by the guards that the builder adds, and until then they run on. So they do here.
fn follow_those_that_left(threads: &mut [Thread]) {
    if threads.iter().any(|thread| matches!(thread.state, State::Left)) {
        for thread in threads.iter_mut().filter(|thread| matches!(thread.state, State::Joined(..))) {
            thread.state = State::Left;
        }
    }
}

/// Carries out the shuffle, vote or match that a whole warp has joined.
fn exchange(lanes: &[Thread], shuffled: &mut Vec<MaybeUninit<u8>>) {
    let collectives = || {
        lanes.iter().filter_map(|thread| match thread.state {
            // SAFETY: as in `meeting`; each reference is gone before the next is made.
            State::Joined(collective, _) => Some(unsafe { &mut *collective }),
            _ => None,
        })
    };
    let (mut votes, mut matched) = (0, [0; WARP]);
    shuffled.clear();
    for (lane, collective) in collectives().enumerate() {
        match collective {
            Collective::Shuffle(bytes, _) => shuffled.extend_from_slice(bytes),
            Collective::Ballot(vote) => votes |= **vote << lane,
            Collective::Match(value) => matched[lane] = **value,
            _ => {}
        }
    }
    for collective in collectives() {
        match collective {
            Collective::Shuffle(bytes, lane) => {
                bytes.copy_from_slice(&shuffled[*lane as usize * bytes.len()..][..bytes.len()])
            }
            Collective::Ballot(vote) => **vote = votes,
            Collective::Match(value) => {
                **value = (0..WARP).map(|lane| u32::from(matched[lane] == **value) << lane).sum()
            }
            _ => {}
        }
    }
}
