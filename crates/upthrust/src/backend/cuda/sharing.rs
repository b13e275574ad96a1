//! Checks the streams and the memory of other CUDA code, and orders its work with ours.

use std::ffi::c_void;
use std::ptr;

use cust::sys::{self, CUevent_flags, CUpointer_attribute, CUstreamCaptureStatus};

use super::Cuda;
use super::context::Context;
use super::driver::call;
use crate::backend::{Order, Sharing};
use crate::{Error, ForeignStream, Result};

/// `CU_STREAM_PER_THREAD`, which names another stream on each thread.
const PER_THREAD: usize = 2;

/// The handle of a stream of this context, which must be current.
fn handle_in(context: &Context, stream: ForeignStream) -> Result<sys::CUstream> {
    let (handle, mut owner) = (stream.as_raw().cast(), ptr::null_mut());
    // SAFETY: a `ForeignStream` is live, and the pointer is to a local.
    unsafe { call!(cuStreamGetCtx(handle, &mut owner)) }?;
    if owner != context.handle() {
        return Err(Error::NotShareable { reason: "the stream is not of this GPU's primary context" });
    }
    // To wait for a captured stream would draw ours into the capture, and its work would then not run.
    let mut capture = CUstreamCaptureStatus::CU_STREAM_CAPTURE_STATUS_NONE;
    // SAFETY: as above.
    unsafe { call!(cuStreamIsCapturing(handle, &mut capture)) }?;
    if capture != CUstreamCaptureStatus::CU_STREAM_CAPTURE_STATUS_NONE {
        return Err(Error::NotShareable { reason: "the stream is being captured into a graph" });
    }
    Ok(handle)
}

/// As [`handle_in`], for a stream that is to take all of a device's work.
pub fn adopt(context: &Context, stream: ForeignStream<'static>) -> Result<sys::CUstream> {
    if stream.as_raw().addr() == PER_THREAD {
        return Err(Error::NotShareable { reason: "a device needs one stream for all threads" });
    }
    handle_in(context, stream)
}

/// Keeps what `later` is given from now on behind what `earlier` has so far.
///
/// # Safety
/// Both must be live streams of the current context.
unsafe fn hold_back(later: sys::CUstream, earlier: sys::CUstream) -> Result<()> {
    let mut event = ptr::null_mut();
    // SAFETY: the caller's promise. The driver keeps an event for as long as a stream waits for it.
    unsafe {
        call!(cuEventCreate(&mut event, CUevent_flags::CU_EVENT_DISABLE_TIMING as u32))?;
        let held = call!(cuEventRecord(event, earlier)).and_then(|()| call!(cuStreamWaitEvent(later, event, 0)));
        _ = call!(cuEventDestroy_v2(event));
        held
    }
}

impl Sharing for Cuda {
    fn gpu_number(&self) -> usize {
        self.context.device_number() as usize
    }

    fn run_in_context(&self, work: &mut dyn FnMut()) -> Result<()> {
        self.enter(|| {
            work();
            Ok(())
        })
    }

    fn check_stream(&self, stream: ForeignStream) -> Result<()> {
        self.enter(|| handle_in(&self.context, stream).map(drop))
    }

    fn check_memory(&self, address: *const u8) -> Result<()> {
        use CUpointer_attribute::*;
        let mut attributes =
            [CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, CU_POINTER_ATTRIBUTE_CONTEXT];
        let (mut memory_type, mut number, mut owner): (u32, i32, sys::CUcontext) = (0, 0, ptr::null_mut());
        let mut values: [*mut c_void; 3] =
            [(&raw mut memory_type).cast(), (&raw mut number).cast(), (&raw mut owner).cast()];
        // SAFETY: each attribute has a local of its type, and the address is only looked up.
        self.enter(|| unsafe {
            call!(cuPointerGetAttributes(3, attributes.as_mut_ptr(), values.as_mut_ptr(), address as u64))
        })?;
        // Memory that the driver does not know has no type, and that of its pools has no context.
        let is_in_context = owner.is_null() || owner == self.context.handle();
        if memory_type == 0 || number != self.context.device_number() || !is_in_context {
            return Err(Error::NotShareable { reason: "the memory is not of this GPU's primary context" });
        }
        Ok(())
    }

    fn order(&self, order: Order, stream: ForeignStream) -> Result<()> {
        self.enter(|| {
            let theirs = handle_in(&self.context, stream)?;
            let (earlier, later) = match order {
                _ if theirs == self.stream => return Ok(()),
                Order::TheirsFirst => (theirs, self.stream),
                Order::OursFirst => (self.stream, theirs),
            };
            // SAFETY: both are live, and of this context. Memory is reused on the strength of this order, so if there
            // is no event to be had, the host waits instead.
            unsafe { hold_back(later, earlier).inspect_err(|_| _ = call!(cuStreamSynchronize(earlier))) }
        })
    }
}
