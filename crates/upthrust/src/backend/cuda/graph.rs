//! Turns operations into a CUDA graph. Everything here needs the context to be current.

use std::ptr;

use cust::sys::{self, CUstream_flags, CUstreamCaptureMode};

use super::Cuda;
use super::driver::call;
use crate::Result;
use crate::backend::Operation;

impl Cuda {
    /// It captures them on a stream of its own, so that other threads can go on using the device's.
    pub(super) fn instantiate(&self, operations: &[Operation]) -> Result<sys::CUgraphExec> {
        let (mut stream, mut graph, mut executable) = (ptr::null_mut(), ptr::null_mut(), ptr::null_mut());
        // SAFETY: the pointers are to locals, each handle is destroyed once, and nothing runs while it is captured.
        unsafe {
            call!(cuStreamCreate(&mut stream, CUstream_flags::CU_STREAM_NON_BLOCKING as u32))?;
            let captured = call!(cuStreamBeginCapture_v2(stream, CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_RELAXED))
                .and_then(|()| {
                    let queued = operations.iter().try_for_each(|operation| self.queue_on(stream, operation));
                    queued.and(call!(cuStreamEndCapture(stream, &mut graph)))
                });
            let result = captured.and_then(|()| call!(cuGraphInstantiateWithFlags(&mut executable, graph, 0)));
            if !graph.is_null() {
                _ = call!(cuGraphDestroy(graph));
            }
            _ = call!(cuStreamDestroy_v2(stream));
            result.map(|()| executable)
        }
    }

    unsafe fn queue_on(&self, stream: sys::CUstream, operation: &Operation) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe {
            match *operation {
                Operation::Launch { ref program, pass, ref launch, grid } => {
                    self.launch_on(stream, &**program, pass, launch, grid)
                }
                Operation::Copy { to, from, bytes } => {
                    call!(cuMemcpyDtoDAsync_v2(to as u64, from as u64, bytes, stream))
                }
                Operation::Zero { address, bytes } => call!(cuMemsetD8Async(address as u64, 0, bytes, stream)),
            }
        }
    }
}
