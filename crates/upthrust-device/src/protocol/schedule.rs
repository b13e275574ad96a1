//! What interprets a plan: the host, which queues its launches, or the entry point of one of its kernels.

use core::marker::PhantomData;
use core::ops::Range;

use super::{Algorithm, Kernel, Launch, Length, Sink, Source, Spill, Step};
use crate::arch;
use crate::base::Fault;

/// The number of a stage's first kernel among those of its pipeline. It is a type, so that an entry point can leave
/// out the other kernels at compile time.
pub trait Place {
    /// That number.
    const KERNEL: u32;
}

/// The place of a pipeline's first kernel.
pub enum First {}

impl Place for First {
    const KERNEL: u32 = 0;
}

/// The place after the kernels that prepare the source `S`, which start at `At`.
pub struct After<At, S>(PhantomData<(At, S)>);

impl<At: Place, S: Source> Place for After<At, S> {
    const KERNEL: u32 = At::KERNEL + S::PROFILE.kernels;
}

/// Names a kernel by its number within its algorithm.
#[derive(Clone, Copy)]
pub struct Nth<const N: u32>;

/// Says that the interpreter has reached the stage that it was looking for, so the plan need not go on.
pub struct Stop;

/// Runs the stages of a plan.
///
/// # Safety
/// It may give an algorithm only a `Checked` source and a `Room` that are as their constructors require. A spill
/// that it returns must be what that stage wrote, if its items are going to be read.
pub unsafe trait Schedule {
    /// The launch that is being run, or that the host is putting together.
    fn launch(&self) -> &Launch;

    /// Applies an algorithm to a prepared source, unless that has been done. It returns what was written.
    fn stage<At: Place, S: Source, A: Algorithm<S>>(
        &mut self,
        source: &S,
        algorithm: &A,
        target: Target<impl Sink<A::Item>>,
    ) -> Result<Spill, Stop>;
}

/// Runs the launches of one algorithm.
///
/// Only the host sizes buffers, and chooses among launches. An entry point passes once through every branch and loop,
/// and learns what the host chose from the state of its own launch.
pub trait Launches {
    /// Whether this is the host. A loop that only sizes things should ask, since the compiler would keep it in each kernel.
    const IS_HOST: bool;

    /// Room for `len` items, which lasts until the algorithm ends. It is null except on the host, so it must reach a
    /// kernel through that kernel's state.
    fn buffer<T>(&mut self, len: usize) -> *mut T;

    /// The same, filled with zeros.
    fn zeroed<T>(&mut self, len: usize) -> *mut T;

    /// Whether kernels run as grids of threads, which they do not on the CPU.
    fn runs_grids(&self) -> bool;

    /// The bytes that the device's cap on memory still allows. Only the host knows that.
    fn room(&self) -> usize;

    /// A word that nobody can foresee. Like a buffer, only the host has it.
    fn random_seed(&self) -> u64;

    /// The rounds of a loop that launches kernels.
    fn rounds(&self, count: u32) -> Range<u32>;

    /// The condition of a branch that launches kernels. It must have no `else`.
    #[inline(always)]
    fn when(&self, condition: bool) -> bool {
        !self.rounds(condition.into()).is_empty()
    }

    /// Says that the launches so far only look at the input, so the outputs are untouched if one of them fails.
    fn begin_writing(&mut self);

    /// Launches the kernel that `make` builds from the state as the host found it.
    ///
    /// # Safety
    /// The kernel's bodies must be sound to run after the launches before it. The state must be `repr(C)`.
    unsafe fn launch_with<const N: u32, T: Copy, K: Kernel>(
        &mut self,
        number: Nth<N>,
        state: T,
        make: impl FnOnce(T) -> K,
    );

    /// Launches a kernel that needs no state.
    ///
    /// # Safety
    /// As for `launch_with`.
    #[inline(always)]
    unsafe fn launch<const N: u32>(&mut self, number: Nth<N>, kernel: impl Kernel) {
        // SAFETY: the caller's promise.
        unsafe {
            self.launch_with(
                number,
                (),
                #[inline(always)]
                |()| kernel,
            )
        }
    }
}

/// Tells the copies of one stage from other stages of its type, so that the host runs it once however often a pipeline
/// reads it. Only the host has use for the number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stamp(#[cfg(not(target_arch = "nvptx64"))] u64);

impl Stamp {
    /// One that no other stage has.
    #[inline(always)]
    pub fn fresh() -> Self {
        #[cfg(not(target_arch = "nvptx64"))]
        static NEXT: core::sync::atomic::AtomicU64 = core::sync::atomic::AtomicU64::new(0);
        Self(
            #[cfg(not(target_arch = "nvptx64"))]
            NEXT.fetch_add(1, core::sync::atomic::Ordering::Relaxed),
        )
    }
}

/// What a stage's output is for.
#[derive(Clone, Copy, Debug)]
pub enum Role {
    /// It is the job's result, in the launch's columns.
    Result,
    /// It is an argument of the pipeline, which has this much room or else is unsound.
    Argument(Result<usize, Fault>),
    /// It is a spill of items of this size, in the launch's first column.
    Items(Stamp, usize),
    /// It is the same, with the position that each item came from in the column for those.
    PlacedItems(Stamp, usize),
    /// It is a spill of offsets, one for each position and one more, in the launch's first column.
    Offsets(Stamp),
}

impl Role {
    /// The stamp of a spill.
    pub fn stamp(self) -> Option<Stamp> {
        match self {
            Self::Items(stamp, _) | Self::PlacedItems(stamp, _) | Self::Offsets(stamp) => Some(stamp),
            Self::Result | Self::Argument(_) => None,
        }
    }

    /// Finds what is wrong with the shapes of a prepared source, and of the argument that its result goes to.
    #[inline(always)]
    pub fn check<S: Source>(self, source: &S, length: Length) -> Result<(), Fault> {
        source.check()?;
        let Self::Argument(room) = self else { return Ok(()) };
        let (len, room) = (length.of(source), room?);
        match length {
            Length::Counted | Length::Scattered => Ok(()),
            Length::PerPosition if S::PROFILE.is_counted => Fault::unless_fitting(len, room),
            _ => Fault::unless_equal(len, room),
        }
    }
}

/// A sink, and what it is for. The host makes sure of its room before the stage runs.
pub struct Target<K> {
    sink: K,
    role: Role,
}

impl<K> Target<K> {
    /// # Safety
    /// The sink must write to the memory that the role names.
    #[inline(always)]
    pub unsafe fn new(sink: K, role: Role) -> Self {
        Self { sink, role }
    }

    /// What it is for.
    #[inline(always)]
    pub fn role(&self) -> Role {
        self.role
    }

    /// The target that does a step first. The step must neither fail nor filter.
    #[inline(always)]
    pub fn after<T: Copy, F: Step<T>>(self, step: F) -> Target<impl Sink<T>>
    where
        K: Sink<F::Out>,
    {
        Target { sink: step.before(self.sink), role: self.role }
    }

    /// # Safety
    /// The sink must have room for a result of this length, or for the launch's capacity if it is counted.
    #[inline(always)]
    pub unsafe fn into_room(self, length: Length) -> Room<K> {
        Room { sink: self.sink, role: self.role, length }
    }
}

/// A sink that has room for a stage's result. An engine gets the sink only by naming the kind of result that it writes.
pub struct Room<K> {
    sink: K,
    role: Role,
    length: Length,
}

impl<K> Room<K> {
    /// What it is for.
    #[inline(always)]
    pub fn role(&self) -> Role {
        self.role
    }

    /// The sink, for a result of this length.
    #[inline(always)]
    pub fn sink_for(self, length: Length) -> K {
        if self.length != length {
            arch::trap("an algorithm's terms do not suit its kernel");
        }
        self.sink
    }

    /// The room that does a step first. The step must neither fail nor filter.
    #[inline(always)]
    pub fn after<T: Copy, F: Step<T>>(self, step: F) -> Room<impl Sink<T>>
    where
        K: Sink<F::Out>,
    {
        Room { sink: step.before(self.sink), role: self.role, length: self.length }
    }

    /// The same room, for one of several launches.
    #[inline(always)]
    pub fn reborrow(&self) -> Room<&K> {
        Room { sink: &self.sink, role: self.role, length: self.length }
    }
}

/// The address of an algorithm's buffer, in a form that a kernel's closures can share.
#[repr(transparent)]
pub struct Buffer<T>(*mut T);

impl<T> Clone for Buffer<T> {
    #[inline(always)]
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Buffer<T> {}

// SAFETY: it only carries an address, and using that is unsafe.
unsafe impl<T> Send for Buffer<T> {}
// SAFETY: as above.
unsafe impl<T> Sync for Buffer<T> {}

impl<T> Buffer<T> {
    /// See [`Launches::buffer`].
    #[inline(always)]
    pub fn new(on: &mut impl Launches, len: usize) -> Self {
        Self(on.buffer(len))
    }

    /// See [`Launches::zeroed`].
    #[inline(always)]
    pub fn zeroed(on: &mut impl Launches, len: usize) -> Self {
        Self(on.zeroed(len))
    }

    /// The buffer that starts at an address.
    #[inline(always)]
    pub fn of(start: *mut T) -> Self {
        Self(start)
    }

    /// The address of an item.
    #[inline(always)]
    pub fn at(self, index: usize) -> *mut T {
        self.0.wrapping_add(index)
    }
}
