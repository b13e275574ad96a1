//! Turns a pipeline's panic on the host into an error that has its file and line.

use std::any::Any;
use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;
use std::thread;

use upthrust_device::internal::ReadOutsideClosure;

use crate::{Error, Result};

thread_local! {
    /// The file and the line of this thread's latest panic.
    static PLACE: Cell<Option<(String, u32)>> = const { Cell::new(None) };
}

/// A panic's payload and its place, which travel together from a worker to the thread that gave it the work.
struct Placed(Box<dyn Any + Send>, Option<(String, u32)>);

/// Rust tells only the panic hook where a panic happened. Ours notes that, and then calls the hook that was there.
fn install_hook() {
    static INSTALLED: Once = Once::new();
    // A thread that is unwinding may not change the hook.
    if !thread::panicking() {
        INSTALLED.call_once(|| {
            let earlier = panic::take_hook();
            panic::set_hook(Box::new(move |info| {
                _ = PLACE.try_with(|place| place.set(info.location().map(|at| (at.file().into(), at.line()))));
                earlier(info);
            }));
        });
    }
}

fn catch_placed(work: &mut dyn FnMut()) -> Result<(), Box<Placed>> {
    panic::catch_unwind(AssertUnwindSafe(work)).map_err(|payload| {
        payload
            .downcast()
            .unwrap_or_else(|payload| Box::new(Placed(payload, PLACE.try_with(Cell::take).ok().flatten())))
    })
}

/// Runs a part of a pipeline on a worker, so that the place of its panic reaches the [`catch_panic`] of another thread.
pub(crate) fn on_worker(mut work: impl FnMut()) {
    if let Err(placed) = catch_placed(&mut work) {
        panic::resume_unwind(placed);
    }
}

/// Runs a pipeline's code, and turns its panic into an error. It is not generic, so it is compiled once.
pub(crate) fn catch_panic(pipeline: &'static str, work: &mut dyn FnMut()) -> Result<()> {
    install_hook();
    let Err(placed) = catch_placed(work) else { return Ok(()) };
    let Placed(payload, place) = *placed;
    if payload.is::<ReadOutsideClosure>() {
        return Err(Error::ReadOutsideClosure { pipeline });
    }
    let text = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
    let (file, line) = place.unwrap_or_else(|| ("an unknown file".into(), 0));
    Err(Error::Panic { pipeline, message: text.unwrap_or_default().into(), file, line })
}
