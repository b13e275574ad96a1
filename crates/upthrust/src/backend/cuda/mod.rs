//! The back end for NVIDIA GPUs: one stream in the primary context.

mod context;
mod driver;
mod module;

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::ffi::{CStr, c_void};
use std::ptr;
use std::sync::Mutex;
use std::time::Duration;

use context::Context;
use cust::sys::{self, CUpointer_attribute, CUstream_flags};
use driver::call;
use module::Module;
use upthrust_device::internal::{Grid, Launch, PanicReport, Pass};

use super::{Backend, StopClock};
use crate::job::Program;
use crate::memory::lock;
use crate::{Error, Result};

pub struct Cuda {
    name: String,
    stream: sys::CUstream,
    panic_report: *mut PanicReport,
    modules: Mutex<HashMap<&'static str, Module>>,
    context: Context,
}

// SAFETY: the driver's handles may be used from any thread, and the report is read only after the GPU has stopped.
unsafe impl Send for Cuda {}
// SAFETY: as above.
unsafe impl Sync for Cuda {}

impl Cuda {
    pub fn new(number: usize) -> Result<Self> {
        let context = Context::retain(number)?;
        let (mut stream, mut report) = (ptr::null_mut(), ptr::null_mut());
        // SAFETY: the pointers are to locals, and the report is zeroed within its size.
        context.enter(|| unsafe {
            call!(cuStreamCreate(&mut stream, CUstream_flags::CU_STREAM_NON_BLOCKING as u32))?;
            call!(cuMemHostAlloc(&mut report, size_of::<PanicReport>(), sys::CU_MEMHOSTALLOC_DEVICEMAP))?;
            report.cast::<PanicReport>().write_bytes(0, 1);
            Ok(())
        })?;
        Ok(Self {
            name: context.device_name()?,
            stream,
            panic_report: report.cast(),
            modules: Mutex::default(),
            context,
        })
    }

    /// Makes driver calls. If they fail because a closure panicked, that is the error.
    fn enter<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.context.enter(work).map_err(|error| {
            // SAFETY: the report lives as long as `self`.
            let PanicReport { line, file } = unsafe { self.panic_report.read_volatile() };
            let file = CStr::from_bytes_until_nul(&file).map_or(&file[..], CStr::to_bytes);
            if line == 0 { error } else { Error::GpuPanic { file: String::from_utf8_lossy(file).into(), line } }
        })
    }

    fn record_event(&self) -> Result<Event<'_>> {
        let mut event = Event { handle: ptr::null_mut(), cuda: self };
        // SAFETY: the event is created before it is recorded.
        self.enter(|| unsafe {
            call!(cuEventCreate(&mut event.handle, 0))?;
            call!(cuEventRecord(event.handle, self.stream))
        })?;
        Ok(event)
    }
}

impl Backend for Cuda {
    fn name(&self) -> &str {
        &self.name
    }

    fn allocate(&self, bytes: usize) -> Result<*mut u8> {
        let mut address = 0;
        // SAFETY: the pointer is to a local.
        match self.enter(|| unsafe { call!(cuMemAlloc_v2(&mut address, bytes)) }) {
            Err(Error::Driver { code: driver::OUT_OF_MEMORY, .. }) => Err(Error::OutOfMemory { bytes }),
            result => result.map(|()| ptr::without_provenance_mut(address as usize)),
        }
    }

    unsafe fn free(&self, address: *mut u8, _: usize) {
        // SAFETY: the stream is done with it. Only a lost context can fail here, and its memory is gone anyway.
        _ = self.enter(|| unsafe {
            call!(cuStreamSynchronize(self.stream))?;
            call!(cuMemFree_v2(address as u64))
        });
    }

    unsafe fn upload(&self, to: *mut u8, from: &[u8]) -> Result<()> {
        // SAFETY: the caller's promise. The driver stages pageable memory before it returns; memory that it knows
        // is pinned, and read later, so that has to be waited for.
        self.enter(|| unsafe {
            call!(cuMemcpyHtoDAsync_v2(to as u64, from.as_ptr().cast(), from.len(), self.stream))?;
            let (mut attribute, mut memory_type) = (CUpointer_attribute::CU_POINTER_ATTRIBUTE_MEMORY_TYPE, 0u32);
            call!(cuPointerGetAttributes(1, &mut attribute, &mut (&raw mut memory_type).cast(), from.as_ptr() as u64))?;
            if memory_type == 0 { Ok(()) } else { call!(cuStreamSynchronize(self.stream)) }
        })
    }

    unsafe fn download(&self, to: *mut u8, from: *const u8, bytes: usize) -> Result<()> {
        // SAFETY: the caller's promise.
        self.enter(|| unsafe {
            call!(cuMemcpyDtoHAsync_v2(to.cast(), from as u64, bytes, self.stream))?;
            call!(cuStreamSynchronize(self.stream))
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

    fn runs_grids(&self) -> bool {
        true
    }

    unsafe fn launch(&self, program: &dyn Program, pass: Pass, launch: &Launch, grid: Grid) -> Result<()> {
        let Grid { blocks, threads, shared_bytes, .. } = grid;
        self.enter(|| {
            let function = match lock(&self.modules).entry(program.kernels().key) {
                Entry::Occupied(module) => module.into_mut(),
                Entry::Vacant(slot) => slot.insert(Module::load(program.kernels(), self.panic_report)?),
            }
            .function(pass, shared_bytes)?;
            let mut parameters = [ptr::from_ref(launch).cast::<c_void>().cast_mut(), program.arguments().cast_mut()];
            let (parameters, extra) = (parameters.as_mut_ptr(), ptr::null_mut());
            // SAFETY: the caller's promise; the entry takes these two parameters, and the driver copies them.
            unsafe {
                call!(cuLaunchKernel(
                    function,
                    blocks as u32,
                    1,
                    1,
                    threads,
                    1,
                    1,
                    shared_bytes,
                    self.stream,
                    parameters,
                    extra
                ))
            }
        })
    }

    fn synchronize(&self) -> Result<()> {
        // SAFETY: the stream is live.
        self.enter(|| unsafe { call!(cuStreamSynchronize(self.stream)) })
    }

    fn start_clock(&self) -> Result<StopClock<'_>> {
        let start = self.record_event()?;
        Ok(Box::new(move || self.record_event()?.since(&start)))
    }
}

impl Drop for Cuda {
    fn drop(&mut self) {
        // SAFETY: nothing is destroyed until the stream is idle, or its context lost.
        _ = self.context.enter(|| unsafe {
            _ = call!(cuStreamSynchronize(self.stream));
            lock(&self.modules).clear();
            _ = call!(cuMemFreeHost(self.panic_report.cast()));
            call!(cuStreamDestroy_v2(self.stream))
        });
    }
}

struct Event<'a> {
    handle: sys::CUevent,
    cuda: &'a Cuda,
}

impl Event<'_> {
    /// Waits for this event.
    fn since(&self, start: &Self) -> Result<Duration> {
        let mut milliseconds = 0.0;
        // SAFETY: both events are live.
        self.cuda.enter(|| unsafe {
            call!(cuEventSynchronize(self.handle))?;
            call!(cuEventElapsedTime(&mut milliseconds, start.handle, self.handle))
        })?;
        Ok(Duration::from_secs_f64(f64::from(milliseconds) / 1e3))
    }
}

impl Drop for Event<'_> {
    fn drop(&mut self) {
        // SAFETY: the handle is this event's, or null, which the driver refuses.
        _ = self.cuda.enter(|| unsafe { call!(cuEventDestroy_v2(self.handle)) });
    }
}
