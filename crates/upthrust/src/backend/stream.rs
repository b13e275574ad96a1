//! Other code's streams.

use std::ffi::c_void;
use std::marker::PhantomData;
use std::ptr;

/// A CUDA stream that other code owns. With the `cuda` feature, a `&cust::stream::Stream` converts to one,
/// and with `cudarc` so does a reference to a `CudaStream`.
///
/// ```
/// use upthrust::{Device, ForeignStream};
///
/// Device::best()?.queue_after(ForeignStream::DEFAULT)?;
/// # Ok::<(), upthrust::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ForeignStream<'a> {
    handle: usize,
    borrow: PhantomData<&'a ()>,
}

impl ForeignStream<'_> {
    /// CUDA's legacy default stream, which is in order with all of cust's streams. It is the only one that the CPU
    /// accepts, where it stands for work that is done when its call returns.
    pub const DEFAULT: Self = Self { handle: 0, borrow: PhantomData };

    /// Takes a `CUstream` or a `cudaStream_t`.
    ///
    /// # Safety
    /// The stream must be live for the lifetime that is chosen, and must not be captured while a device uses it.
    pub unsafe fn from_raw(stream: *mut c_void) -> Self {
        Self { handle: stream.expose_provenance(), borrow: PhantomData }
    }

    /// Its `CUstream`.
    pub fn as_raw(self) -> *mut c_void {
        ptr::with_exposed_provenance_mut(self.handle)
    }
}

#[cfg(feature = "cuda")]
impl<'a> From<&'a cust::stream::Stream> for ForeignStream<'a> {
    // Inlining leaves the call of cust to the programs that convert a stream. In any other, it could make the linker
    // take in cust's code, and with it a need for the driver at the program's start.
    #[inline]
    fn from(stream: &'a cust::stream::Stream) -> Self {
        // SAFETY: the borrow keeps it live, and cust has no safe way to capture it.
        unsafe { Self::from_raw(stream.as_inner().cast()) }
    }
}
