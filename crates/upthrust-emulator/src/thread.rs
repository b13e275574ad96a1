//! One GPU thread: a coroutine, and the machine that its kernel sees.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::panic::{AssertUnwindSafe, Location, catch_unwind};
use std::ptr;
use std::rc::Rc;
use std::sync::{Mutex, MutexGuard, PoisonError};

use corosensei::stack::DefaultStack;
use corosensei::{Coroutine, CoroutineResult, Yielder};
use upthrust_device::internal::{Collective, Machine, set_machine};

use crate::history::{Access, Barriers, History, Touch};
use crate::shared::SharedMemory;
use crate::{Dimensions, Hazard};

/// Enough for items of 1 KiB in an unoptimised build. Pages that are never touched cost nothing.
const STACK_BYTES: usize = 1 << 20;
/// Stacks beyond this many are unmapped, since each takes two of the 65,000 or so mappings that a process may have.
const MOST_SPARE_STACKS: usize = 12_288;

/// Mapping a stack costs more than most kernels' threads do, so all launches of the process share the used ones.
fn spare_stacks() -> MutexGuard<'static, Vec<DefaultStack>> {
    static STACKS: Mutex<Vec<DefaultStack>> = Mutex::new(Vec::new());
    STACKS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Why a thread is not running.
#[derive(Clone, Copy)]
pub enum State {
    Ready,
    /// It waits for others. The operation is on its stack, which stays put until it is resumed.
    Joined(*mut Collective<'static>, &'static Location<'static>),
    /// It polled, and found nothing.
    Paused,
    /// It wrote what another block may be polling for.
    Announced,
    Finished,
    /// It panicked, or stopped because another thread has.
    Left,
}

/// What the threads of a grid have in common.
#[derive(Default)]
pub struct Launch {
    /// The items of global memory that it has said it touches, by address.
    histories: RefCell<HashMap<usize, History>>,
    /// The payload of its latest panic.
    pub panic: RefCell<Option<Box<dyn Any + Send>>>,
}

/// What the threads of a block have in common.
pub struct Common {
    pub block: u32,
    pub dimensions: Dimensions,
    pub shared: RefCell<SharedMemory>,
    pub launch: Rc<Launch>,
    pub barriers: RefCell<Barriers>,
    pub hazard: RefCell<Option<Hazard>>,
}

struct Seat {
    number: u32,
    common: Rc<Common>,
    yielder: Cell<*const Yielder<(), State>>,
}

impl Seat {
    fn suspend(&self, state: State) {
        // SAFETY: the coroutine set this first, and only that coroutine gets here.
        unsafe { &*self.yielder.get() }.suspend(state);
    }

    /// Stops the thread for good.
    fn stop(&self, hazard: Hazard) {
        self.common.hazard.replace(Some(hazard));
        self.suspend(State::Finished);
    }

    fn now(&self) -> Touch {
        Touch::new(self.common.block, self.number, &self.common.barriers.borrow())
    }

    #[track_caller]
    fn access(&self, address: u32, len: usize, access: Access, work: impl FnOnce(&mut [MaybeUninit<u8>])) {
        let outcome = self.common.shared.borrow_mut().access(self.now(), address, len, access).map(work);
        if let Err(misuse) = outcome {
            let (block, thread, place) = (self.common.block, self.number, Location::caller());
            self.stop(Hazard::SharedMemory { block, thread, address, misuse, place });
        }
    }

    /// An atomic operation, which returns the old word.
    #[track_caller]
    fn update_word(&self, address: u32, update: impl FnOnce(u32) -> u32) -> u32 {
        let mut old = 0;
        self.access(address, 4, Access::Atomic, |shared| {
            let word = shared.as_mut_ptr().cast::<u32>();
            // SAFETY: the four bytes were written, and a kernel applies atomics only to integers.
            unsafe {
                old = word.read_unaligned();
                word.write_unaligned(update(old));
            }
        });
        old
    }
}

impl Machine for Seat {
    fn thread(&self) -> u32 {
        self.number
    }

    fn block(&self) -> u32 {
        self.common.block
    }

    fn blocks(&self) -> u32 {
        self.common.dimensions.blocks
    }

    fn join(&self, mut collective: Collective<'_>, place: &'static Location<'static>) {
        self.suspend(State::Joined((&raw mut collective).cast(), place));
    }

    fn pause(&self) {
        let has_panicked = self.common.launch.panic.borrow().is_some();
        self.suspend(if has_panicked { State::Left } else { State::Paused });
    }

    fn announce(&self) {
        self.suspend(State::Announced);
    }

    fn read_shared(&self, address: u32, bytes: &mut [MaybeUninit<u8>]) {
        self.access(address, bytes.len(), Access::Read, |shared| bytes.copy_from_slice(shared));
    }

    fn write_shared(&self, address: u32, bytes: &[MaybeUninit<u8>]) {
        self.access(address, bytes.len(), Access::Write, |shared| shared.copy_from_slice(bytes));
    }

    fn or_shared(&self, address: u32, bits: u32) {
        self.update_word(address, |word| word | bits);
    }

    fn add_shared(&self, address: u32, amount: u32) -> u32 {
        self.update_word(address, |word| word.wrapping_add(amount))
    }

    fn note_global(&self, address: usize, is_write: bool) {
        let access = if is_write { Access::Write } else { Access::Read };
        let outcome = self.common.launch.histories.borrow_mut().entry(address).or_default().add(self.now(), access);
        if let Err(misuse) = outcome {
            let (block, thread, place) = (self.common.block, self.number, Location::caller());
            self.stop(Hazard::GlobalMemory { block, thread, misuse, place });
        }
    }
}

pub struct Thread<'kernel> {
    pub state: State,
    coroutine: Option<Coroutine<(), State, ()>>,
    seat: Rc<Seat>,
    kernel: PhantomData<&'kernel dyn Fn()>,
}

impl<'kernel> Thread<'kernel> {
    pub fn new(number: u32, common: Rc<Common>, kernel: &'kernel dyn Fn()) -> Self {
        let stack = spare_stacks().pop();
        let stack =
            stack.unwrap_or_else(|| DefaultStack::new(STACK_BYTES).expect("no memory for a GPU thread's stack"));
        let seat = Rc::new(Seat { number, common, yielder: Cell::new(ptr::null()) });
        let own_seat = Rc::clone(&seat);
        let body = move |yielder: &Yielder<(), State>, ()| {
            own_seat.yielder.set(yielder);
            kernel();
        };
        // SAFETY: the coroutine is dropped with `self`, which cannot outlive the kernel.
        let coroutine = unsafe { Coroutine::with_stack_unchecked(stack, body) };
        Self { state: State::Ready, coroutine: Some(coroutine), seat, kernel: PhantomData }
    }

    /// Runs until the thread has to wait.
    pub fn resume(&mut self) {
        struct Restore(Option<*const dyn Machine>);
        impl Drop for Restore {
            fn drop(&mut self) {
                // SAFETY: it puts back what was there.
                unsafe { set_machine(self.0) };
            }
        }
        // SAFETY: the seat outlives the guard.
        let _restore = Restore(unsafe { set_machine(Some(Rc::as_ptr(&self.seat) as *const dyn Machine)) });
        self.state = match catch_unwind(AssertUnwindSafe(|| Some(self.coroutine.as_mut()?.resume(())))) {
            Ok(Some(CoroutineResult::Yield(state))) => state,
            Ok(_) => State::Finished,
            Err(payload) => {
                self.seat.common.launch.panic.replace(Some(payload));
                State::Left
            }
        };
    }
}

impl Drop for Thread<'_> {
    fn drop(&mut self) {
        if let Some(coroutine) = self.coroutine.take().filter(Coroutine::done) {
            let mut stacks = spare_stacks();
            if stacks.len() < MOST_SPARE_STACKS {
                stacks.push(coroutine.into_stack());
            }
        }
    }
}
