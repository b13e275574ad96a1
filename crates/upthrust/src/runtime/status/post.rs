//! Brings a status to the host. A kernel writes it to pinned memory, which the host watches: on an H100 that takes 5 µs
//! after the work, where a copy and a wait take 13.

use std::hint::spin_loop;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use upthrust_device::internal::{Kernel, Launch, POSTED, POSTED_WORDS, PanicPlace, Post, PostPanic, Status};

use crate::backend::{Direction, Place, Queue};
use crate::runtime::{Allocation, Tally};
use crate::{Device, Error, Result};

/// After this long, the driver does the waiting. Only it can tell that the work has failed.
const LONGEST_WATCH: Duration = Duration::from_micros(100);

/// Waits for the queued work, and for the status that it leaves.
///
/// # Safety
/// The address must be that of a status on the device.
pub(crate) unsafe fn fetch_status(device: &Device, status: *const Status) -> Result<Status> {
    device.tally_copy(Direction::Download, size_of::<Status>());
    device.tally(Tally::Waits, 1);
    let backend = device.backend();
    if !backend.runs_grids() {
        // SAFETY: the caller's promise; and the CPU's work is done.
        return Ok(unsafe { status.read() });
    }
    let mailbox = Allocation::at(device, Place::Host, size_of::<[u64; POSTED_WORDS]>())?;
    // SAFETY: the mailbox has room for the words, and is used only atomically. It outlives the kernel's writes, unless
    // the context is lost.
    unsafe {
        mailbox.address().write_bytes(0, size_of::<[u64; POSTED_WORDS]>());
        let words = &*mailbox.address().cast::<[AtomicU64; POSTED_WORDS]>();
        let post = Post { status: status.expose_provenance(), words: mailbox.address().expose_provenance() };
        backend.launch(
            &*(device.status_kernels().post_status)(device, post),
            &Launch::BLANK,
            post.grid(backend.size()),
        )?;
        backend.flush(Queue::Work)?;
        let start = Instant::now();
        while words.iter().any(|word| word.load(Relaxed) & POSTED == 0) {
            if start.elapsed() > LONGEST_WATCH {
                backend.finish(Queue::Work)?;
            }
            spin_loop();
        }
        Ok(bytemuck::cast(words.each_ref().map(|word| word.load(Relaxed) as u32)))
    }
}

/// The error for a panic on the GPU.
///
/// # Safety
/// The address must be that of a panic's `Location`, in a module of this device.
pub(crate) unsafe fn fetch_panic(device: &Device, location: usize) -> Result<Error> {
    let mailbox = Allocation::at(device, Place::Host, size_of::<PanicPlace>())?;
    // SAFETY: the caller's promise; and the kernel has filled in the mailbox by the end of the wait.
    unsafe {
        mailbox.address().write_bytes(0, size_of::<PanicPlace>());
        let post = PostPanic { location, place: mailbox.address().expose_provenance() };
        device.backend().launch(
            &*(device.status_kernels().post_panic)(device, post),
            &Launch::BLANK,
            post.grid(device.backend().size()),
        )?;
        device.backend().finish(Queue::Work)?;
        let PanicPlace { line, file_len, ref file } = *mailbox.address().cast();
        Ok(Error::GpuPanic { file: String::from_utf8_lossy(&file[..file_len as usize]).into(), line })
    }
}
