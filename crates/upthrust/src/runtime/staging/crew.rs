//! Shares short work between the calling thread and rayon's.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, RwLock};
use std::time::Instant;
use std::{iter, mem, thread};

use super::tuning::{MOST_THREADS, TIME_ALONE, TIME_PER_THREAD};

/// Runs each task once.
///
/// The time of a copy depends on the cache far more than on its size. So the caller starts alone, and its pace says
/// how many threads are worth waking. It works on while they wake, where a parallel iterator would put it to sleep.
pub fn share_out(tasks: usize, run: &(dyn Fn(usize) + Sync)) {
    if tasks <= 1 {
        return (0..tasks).for_each(run);
    }
    let (started, mut done) = (Instant::now(), 0);
    while done < tasks && (done == 0 || started.elapsed() < TIME_ALONE) {
        run(done);
        done += 1;
    }
    let time_left = started.elapsed().mul_f64((tasks - done) as f64 / done as f64);
    let threads = (time_left.div_duration_f64(TIME_PER_THREAD) as usize).min(tasks - done).min(MOST_THREADS);

    let next = AtomicUsize::new(done);
    let work = || iter::repeat_with(|| next.fetch_add(1, Relaxed)).take_while(|&task| task < tasks).for_each(run);
    if threads <= 1 { work() } else { with_helpers(threads.min(rayon::current_num_threads()) - 1, &work) }
}

/// Calls `work` here, and on those of rayon's threads that come to it before that call is over.
///
/// A scope would wait for them all to come. They may be busy, or even waiting for the items that are being copied.
fn with_helpers(helpers: usize, work: &(dyn Fn() + Sync)) {
    // SAFETY: helpers use the reference only under the lock, and the offer takes it back before the borrow ends.
    let lent = unsafe { mem::transmute::<&(dyn Fn() + Sync), Work>(work) };
    let offer = Offer(Arc::new(RwLock::new(Some(lent))));
    for _ in 0..helpers {
        let offered = Arc::clone(&offer.0);
        rayon::spawn(move || {
            if let Ok(work) = offered.try_read().as_deref() {
                work.iter().for_each(|work| work());
            }
        });
    }
    work();
}

type Work = &'static (dyn Fn() + Sync);

/// Dropping it withdraws the work, once those who have started it are done.
struct Offer(Arc<RwLock<Option<Work>>>);

impl Drop for Offer {
    fn drop(&mut self) {
        // They have a task each at most, which is over sooner than a sleeping thread could wake.
        loop {
            match self.0.try_write() {
                Ok(mut work) => return *work = None,
                Err(_) => thread::yield_now(),
            }
        }
    }
}
