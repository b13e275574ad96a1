//! The back end for NVIDIA GPUs: in the primary context, a stream for work, and one each way for copies beside it.

mod context;
mod driver;
mod graph;
mod module;
mod sharing;

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::ffi::c_void;
use std::ptr;
use std::sync::Mutex;
use std::time::Duration;

use context::Context;
use cust::sys::{self, CUpointer_attribute, CUstream_flags};
use driver::call;
#[cfg(feature = "cudarc")]
pub use driver::check as check_driver_code;
use module::Module;
use upthrust_device::internal::{GpuSize, Grid, Launch};

use super::{Backend, Direction, Operation, Place, Queue, Sharing};
use crate::backend::{Program, lock};
use crate::{Error, ForeignStream, Result};

/// A pipeline's key, its place of definition, and the pass.
type ModuleName = (&'static str, [u32; 3], u32);

pub struct Cuda {
    stream: sys::CUstream,
    /// Those of the three streams that it made, and must destroy.
    own_streams: Vec<sys::CUstream>,
    download_stream: sys::CUstream,
    upload_stream: sys::CUstream,
    modules: Mutex<HashMap<ModuleName, Module>>,
    context: Context,
}

// SAFETY: the driver's handles may be used from any thread.
unsafe impl Send for Cuda {}
// SAFETY: as above.
unsafe impl Sync for Cuda {}

impl Cuda {
    pub fn new(number: usize, foreign: Option<ForeignStream<'static>>) -> Result<Self> {
        // Other code may keep the context alive, so after an error this is dropped to free what it has by then.
        let mut cuda = Self {
            stream: ptr::null_mut(),
            own_streams: Vec::new(),
            download_stream: ptr::null_mut(),
            upload_stream: ptr::null_mut(),
            modules: Mutex::default(),
            context: Context::retain(number)?,
        };
        let mut new_stream = || {
            let mut stream = ptr::null_mut();
            // SAFETY: the pointer is to a local.
            unsafe { call!(cuStreamCreate(&mut stream, CUstream_flags::CU_STREAM_NON_BLOCKING as u32)) }?;
            cuda.own_streams.push(stream);
            Ok(stream)
        };
        cuda.context.enter(|| {
            cuda.stream = foreign.map_or_else(&mut new_stream, |stream| sharing::adopt(&cuda.context, stream))?;
            (cuda.download_stream, cuda.upload_stream) = (new_stream()?, new_stream()?);
            Ok(())
        })?;
        Ok(cuda)
    }

    /// Makes driver calls.
    fn enter<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.context.enter(work)
    }

    /// The kernel of a which may use that much shared memory. The context must be current.
    fn function(&self, program: &dyn Program, kernel: u32, shared_bytes: u32) -> Result<sys::CUfunction> {
        match lock(&self.modules).entry((program.kernels().key, program.kernels().place, kernel)) {
            Entry::Occupied(module) => module.into_mut(),
            Entry::Vacant(slot) => {
                program.check_agreement()?;
                slot.insert(Module::load(program.kernels(), kernel)?)
            }
        }
        .function(program.kernels().pipeline, shared_bytes, self.context.most_shared_bytes())
    }

    fn stream_of(&self, queue: Queue) -> sys::CUstream {
        match queue {
            Queue::Work => self.stream,
            Queue::Downloads => self.download_stream,
            Queue::Uploads => self.upload_stream,
        }
    }
}

/// What every entry takes. The driver only reads them, and keeps a copy.
fn parameters(program: &dyn Program, launch: &Launch) -> [*mut c_void; 2] {
    [ptr::from_ref(launch).cast::<c_void>().cast_mut(), program.arguments().cast_mut()]
}

fn event(mark: usize) -> sys::CUevent {
    ptr::with_exposed_provenance_mut(mark)
}

/// The answer to a query.
fn is_ready(result: Result<()>) -> Result<bool> {
    match result {
        Err(Error::Driver { code: driver::NOT_READY, .. }) => Ok(false),
        result => result.map(|()| true),
    }
}

impl Backend for Cuda {
    fn name(&self) -> &str {
        self.context.device_name()
    }

    fn allocate(&self, place: Place, bytes: usize) -> Result<*mut u8> {
        let (mut on_device, mut on_host) = (0, ptr::null_mut());
        // SAFETY: the pointers are to locals.
        let allocated = self.enter(|| unsafe {
            match place {
                Place::Device => call!(cuMemAlloc_v2(&mut on_device, bytes))
                    .map(|()| ptr::without_provenance_mut(on_device as usize)),
                Place::Host => {
                    call!(cuMemHostAlloc(&mut on_host, bytes, sys::CU_MEMHOSTALLOC_PORTABLE)).map(|()| on_host.cast())
                }
            }
        });
        match allocated {
            Err(Error::Driver { code: driver::OUT_OF_MEMORY, .. }) => Err(place.lacks(bytes)),
            result => result,
        }
    }

    unsafe fn free(&self, place: Place, address: *mut u8, _: usize) {
        // SAFETY: the stream is done with it. Only a lost context can fail here, and its memory is gone anyway.
        _ = self.enter(|| unsafe {
            call!(cuStreamSynchronize(self.stream))?;
            match place {
                Place::Device => call!(cuMemFree_v2(address as u64)),
                Place::Host => call!(cuMemFreeHost(address.cast())),
            }
        });
    }

    fn pins_host_memory(&self) -> bool {
        true
    }

    fn is_pinned(&self, on_host: *const u8) -> Result<bool> {
        let (mut attribute, mut memory_type) = (CUpointer_attribute::CU_POINTER_ATTRIBUTE_MEMORY_TYPE, 0u32);
        // SAFETY: the pointers are to locals, and the address is only looked up. Pageable memory has no type.
        self.enter(|| unsafe {
            call!(cuPointerGetAttributes(1, &mut attribute, &mut (&raw mut memory_type).cast(), on_host as u64))
        })?;
        Ok(memory_type != 0)
    }

    fn shares_host_memory(&self) -> bool {
        false
    }

    unsafe fn download(&self, to: *mut u8, from: *const u8, bytes: usize) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.start_copy(Queue::Work, Direction::Download, from.cast_mut(), to, bytes) }?;
        self.finish(Queue::Work)
    }

    unsafe fn start_copy(
        &self,
        queue: Queue,
        direction: Direction,
        on_device: *mut u8,
        on_host: *mut u8,
        bytes: usize,
    ) -> Result<()> {
        let (on_device, on_host, stream) = (on_device as u64, on_host.cast::<c_void>(), self.stream_of(queue));
        // SAFETY: the caller's promise.
        self.enter(|| unsafe {
            match direction {
                Direction::Upload => call!(cuMemcpyHtoDAsync_v2(on_device, on_host.cast_const(), bytes, stream)),
                Direction::Download => call!(cuMemcpyDtoHAsync_v2(on_host, on_device, bytes, stream)),
            }
        })
    }

    unsafe fn copy(&self, to: *mut u8, from: *const u8, bytes: usize) -> Result<()> {
        // SAFETY: the caller's promise.
        self.enter(|| unsafe { call!(cuMemcpyDtoDAsync_v2(to as u64, from as u64, bytes, self.stream)) })
    }

    unsafe fn zero(&self, address: *mut u8, bytes: usize) -> Result<()> {
        // SAFETY: the caller's promise.
        self.enter(|| unsafe { call!(cuMemsetD8Async(address as u64, 0, bytes, self.stream)) })
    }

    fn cache_bytes(&self) -> usize {
        self.context.cache_bytes()
    }

    fn size(&self) -> GpuSize {
        self.context.size()
    }

    fn runs_grids(&self) -> bool {
        true
    }

    unsafe fn launch(&self, program: &dyn Program, launch: &Launch, grid: Grid) -> Result<()> {
        let (blocks, Grid { threads, shared_bytes, .. }, stream) = (grid.blocks as u32, grid, self.stream);
        let mut parameters = parameters(program, launch);
        let (parameters, extra) = (parameters.as_mut_ptr(), ptr::null_mut());
        // SAFETY: the caller's promise.
        self.enter(|| unsafe {
            let function = self.function(program, launch.kernel, shared_bytes)?;
            call!(cuLaunchKernel(function, blocks, 1, 1, threads, 1, 1, shared_bytes, stream, parameters, extra))
        })
    }

    fn prepare_replay(&self, operations: &[Operation]) -> Result<usize> {
        Ok(self.enter(|| self.instantiate(operations))?.expose_provenance())
    }

    unsafe fn replay(&self, handle: usize, _: &[Operation]) -> Result<()> {
        // SAFETY: the caller's promise.
        self.enter(|| unsafe { call!(cuGraphLaunch(ptr::with_exposed_provenance_mut(handle), self.stream)) })
    }

    unsafe fn forget_replay(&self, handle: usize) {
        // SAFETY: the caller's promise. The driver keeps a graph until its launches are done.
        _ = self.enter(|| unsafe { call!(cuGraphExecDestroy(ptr::with_exposed_provenance_mut(handle))) });
    }

    fn flush(&self, queue: Queue) -> Result<()> {
        // On Windows and under WSL the driver holds launches back to send them in batches. A query sends them.
        // SAFETY: the stream is live.
        self.enter(|| is_ready(unsafe { call!(cuStreamQuery(self.stream_of(queue))) })).map(drop)
    }

    fn finish(&self, queue: Queue) -> Result<()> {
        // SAFETY: the stream is live.
        self.enter(|| unsafe { call!(cuStreamSynchronize(self.stream_of(queue))) })
    }

    fn synchronize(&self) -> Result<()> {
        [Queue::Work, Queue::Downloads, Queue::Uploads].into_iter().try_for_each(|queue| self.finish(queue))
    }

    fn mark(&self, queue: Queue) -> Result<usize> {
        let mut event = ptr::null_mut();
        // SAFETY: the event is created before it is recorded.
        self.enter(|| unsafe {
            call!(cuEventCreate(&mut event, 0))?;
            call!(cuEventRecord(event, self.stream_of(queue))).inspect_err(|_| _ = call!(cuEventDestroy_v2(event)))
        })?;
        Ok(event.expose_provenance())
    }

    unsafe fn move_mark(&self, mark: usize, queue: Queue) -> Result<usize> {
        // SAFETY: the caller's promise.
        self.enter(|| unsafe { call!(cuEventRecord(event(mark), self.stream_of(queue))) }).map(|()| mark)
    }

    unsafe fn has_passed(&self, mark: usize) -> Result<bool> {
        // SAFETY: the caller's promise.
        self.enter(|| is_ready(unsafe { call!(cuEventQuery(event(mark))) }))
    }

    unsafe fn wait_for(&self, mark: usize) -> Result<()> {
        // SAFETY: the caller's promise.
        self.enter(|| unsafe { call!(cuEventSynchronize(event(mark))) })
    }

    unsafe fn hold_back(&self, queue: Queue, mark: usize) -> Result<()> {
        // SAFETY: the caller's promise.
        self.enter(|| unsafe { call!(cuStreamWaitEvent(self.stream_of(queue), event(mark), 0)) })
    }

    unsafe fn time_between(&self, start: usize, end: usize) -> Result<Duration> {
        let mut milliseconds = 0.0;
        // SAFETY: the caller's promise.
        self.enter(|| unsafe { call!(cuEventElapsedTime(&mut milliseconds, event(start), event(end))) })?;
        Ok(Duration::from_secs_f64(f64::from(milliseconds).max(0.0) / 1e3))
    }

    unsafe fn forget_mark(&self, mark: usize) {
        // SAFETY: the caller's promise. The driver keeps an event for as long as a stream waits for it.
        _ = self.enter(|| unsafe { call!(cuEventDestroy_v2(event(mark))) });
    }

    fn sharing(&self) -> Option<&dyn Sharing> {
        Some(self)
    }
}

impl Drop for Cuda {
    fn drop(&mut self) {
        // SAFETY: nothing is destroyed until the stream is idle, or its context lost.
        _ = self.context.enter(|| unsafe {
            // Without its last stream it was never opened, and has queued nothing.
            if !self.upload_stream.is_null() {
                _ = call!(cuStreamSynchronize(self.stream));
                lock(&self.modules).clear();
            }
            self.own_streams.iter().for_each(|&stream| _ = call!(cuStreamDestroy_v2(stream)));
            Ok(())
        });
    }
}
