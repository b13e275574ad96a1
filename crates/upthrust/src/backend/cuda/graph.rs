//! Turns operations into a CUDA graph. Everything here needs the context to be current.
//!
//! The graph is built node by node. A capture of a stream would be ruined by any thread that waited for the context
//! meanwhile, as other CUDA code may, and would make that wait fail too.

use std::ptr;

use cust::sys::{self, CUmemorytype::CU_MEMORYTYPE_DEVICE};

use super::driver::call;
use super::{Cuda, parameters};
use crate::Result;
use crate::backend::Operation;

impl Cuda {
    pub(super) fn instantiate(&self, operations: &[Operation]) -> Result<sys::CUgraphExec> {
        let (mut graph, mut executable) = (ptr::null_mut(), ptr::null_mut());
        // SAFETY: the pointers are to locals or may be null, and the executable graph does not need its source.
        unsafe {
            call!(cuGraphCreate(&mut graph, 0))?;
            let result = operations
                .iter()
                .try_fold(None, |last, operation| self.add_node(graph, last, operation).map(Some))
                .and_then(|_| {
                    call!(cuGraphInstantiate_v2(&mut executable, graph, &mut ptr::null_mut(), ptr::null_mut(), 0))
                });
            _ = call!(cuGraphDestroy(graph));
            result.map(|()| executable)
        }
    }

    /// # Safety
    /// The graph must be live, and `last` must be one of its nodes.
    unsafe fn add_node(
        &self,
        graph: sys::CUgraph,
        last: Option<sys::CUgraphNode>,
        operation: &Operation,
    ) -> Result<sys::CUgraphNode> {
        let (after, count) = last.as_ref().map_or((ptr::null(), 0), |last| (ptr::from_ref(last), 1));
        let (mut node, context) = (ptr::null_mut(), self.context.handle());
        match *operation {
            Operation::Launch { ref program, ref launch, grid } => {
                let mut parameters = parameters(&**program, launch);
                let kernel = sys::CUDA_KERNEL_NODE_PARAMS {
                    func: self.function(&**program, launch.kernel, grid.shared_bytes)?,
                    gridDimX: grid.blocks as u32,
                    gridDimY: 1,
                    gridDimZ: 1,
                    blockDimX: grid.threads,
                    blockDimY: 1,
                    blockDimZ: 1,
                    sharedMemBytes: grid.shared_bytes,
                    kernelParams: parameters.as_mut_ptr(),
                    extra: ptr::null_mut(),
                };
                // SAFETY: the caller's promise; and the driver copies the description and the parameters.
                unsafe { call!(cuGraphAddKernelNode(&mut node, graph, after, count, &kernel)) }
            }
            Operation::Copy { to, from, bytes } => {
                let copy = flat_copy(to as u64, from as u64, bytes);
                // SAFETY: as above.
                unsafe { call!(cuGraphAddMemcpyNode(&mut node, graph, after, count, &copy, context)) }
            }
            Operation::Zero { address, bytes: width } => {
                let dst = address as u64;
                let zeros = sys::CUDA_MEMSET_NODE_PARAMS { dst, pitch: 0, value: 0, elementSize: 1, width, height: 1 };
                // SAFETY: as above.
                unsafe { call!(cuGraphAddMemsetNode(&mut node, graph, after, count, &zeros, context)) }
            }
        }?;
        Ok(node)
    }
}

/// One row, on the device. Every field is spelt out, since zero is not a valid `CUmemorytype`.
fn flat_copy(to: sys::CUdeviceptr, from: sys::CUdeviceptr, bytes: usize) -> sys::CUDA_MEMCPY3D {
    sys::CUDA_MEMCPY3D {
        srcMemoryType: CU_MEMORYTYPE_DEVICE,
        srcDevice: from,
        dstMemoryType: CU_MEMORYTYPE_DEVICE,
        dstDevice: to,
        WidthInBytes: bytes,
        Height: 1,
        Depth: 1,
        srcXInBytes: 0,
        srcY: 0,
        srcZ: 0,
        srcLOD: 0,
        srcHost: ptr::null(),
        srcArray: ptr::null_mut(),
        reserved0: ptr::null_mut(),
        srcPitch: 0,
        srcHeight: 0,
        dstXInBytes: 0,
        dstY: 0,
        dstZ: 0,
        dstLOD: 0,
        dstHost: ptr::null_mut(),
        dstArray: ptr::null_mut(),
        reserved1: ptr::null_mut(),
        dstPitch: 0,
        dstHeight: 0,
    }
}
