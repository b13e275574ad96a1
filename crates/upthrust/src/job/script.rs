//! The launches of one stage, and their buffers. All are listed before any is queued, so a lack of memory shows before
//! anything has been written.

use std::hash::{BuildHasher, RandomState};
use std::ops::Range;
use std::ptr;

use upthrust_device::internal::{Grid, Kernel, Launch, Launches, Nth, State};

use crate::backend::ALIGNMENT;
use crate::runtime::{Allocation, Purpose, Zeroed};
use crate::{Device, Error, Result};

/// One launch of an algorithm.
pub(super) struct Step {
    pub kernel: u32,
    pub state: State,
    pub grid: Grid,
}

pub(crate) struct Script<'a> {
    device: &'a Device,
    /// Whether it allocates buffers, or only adds up their sizes.
    allocates: bool,
    /// The number of the algorithm's first kernel among those of the pipeline.
    pub(super) first_kernel: u32,
    pub(super) steps: Vec<Step>,
    /// How many of the steps only look at the input.
    pub(super) looking_steps: usize,
    pub(super) buffer_bytes: usize,
    /// Whoever gets their memory next is queued behind the steps, so they need be kept only until those are queued.
    buffers: (Vec<Allocation>, Vec<Zeroed>),
    /// The first failure to allocate.
    failure: Option<Error>,
}

impl<'a> Script<'a> {
    pub(super) fn new(device: &'a Device) -> Self {
        let (steps, buffers) = Default::default();
        Self {
            device,
            allocates: true,
            first_kernel: 0,
            steps,
            looking_steps: 0,
            buffer_bytes: 0,
            buffers,
            failure: None,
        }
    }

    /// One that allocates nothing, and must not be queued.
    pub(super) fn dry(device: &'a Device) -> Self {
        Self { allocates: false, ..Self::new(device) }
    }

    /// The script, if all its buffers exist.
    pub(super) fn complete(mut self) -> Result<Self> {
        self.failure.take().map_or(Ok(self), Err)
    }

    fn allocate(&mut self, bytes: usize, is_zeroed: bool) -> *mut u8 {
        self.buffer_bytes = self.buffer_bytes.saturating_add(bytes);
        if bytes == 0 || !self.allocates || self.failure.is_some() {
            return ptr::without_provenance_mut(ALIGNMENT);
        }
        let (plain, zeroed) = &mut self.buffers;
        let address = match is_zeroed {
            true => {
                Zeroed::new(self.device, Purpose::Scratch, bytes).map(|buffer| (buffer.address(), zeroed.push(buffer)))
            }
            false => Allocation::new(self.device, bytes).map(|buffer| (buffer.address(), plain.push(buffer))),
        };
        address.map_err(|error| self.failure = Some(error)).map_or(ptr::null_mut(), |(address, ())| address)
    }
}

impl Launches for Script<'_> {
    const IS_HOST: bool = true;

    fn buffer<T>(&mut self, len: usize) -> *mut T {
        self.allocate(len.saturating_mul(size_of::<T>()), false).cast()
    }

    fn zeroed<T>(&mut self, len: usize) -> *mut T {
        self.allocate(len.saturating_mul(size_of::<T>()), true).cast()
    }

    fn runs_grids(&self) -> bool {
        self.device.backend().runs_grids()
    }

    fn room(&self) -> usize {
        self.device.pool().room()
    }

    fn random_seed(&self) -> u64 {
        RandomState::new().hash_one(())
    }

    fn rounds(&self, count: u32) -> Range<u32> {
        0..count
    }

    fn begin_writing(&mut self) {
        self.looking_steps = self.steps.len();
    }

    unsafe fn launch_with<const N: u32, T: Copy, K: Kernel>(&mut self, _: Nth<N>, state: T, make: impl FnOnce(T) -> K) {
        const { assert!(size_of::<T>() <= size_of::<State>() && align_of::<T>() <= align_of::<State>()) };
        let grid = make(state).grid(self.device.backend().size());
        let mut step = Step { kernel: self.first_kernel + N, state: Launch::BLANK.state, grid };
        // SAFETY: the state fits, and is aligned.
        unsafe { step.state.as_mut_ptr().cast::<T>().write(state) };
        self.steps.push(step);
    }
}
