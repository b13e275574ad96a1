//! Other code's streams, and their order with a device's.

use std::ffi::c_void;
use std::marker::PhantomData;
use std::ptr;

use crate::backend::{self, Order, Sharing};
use crate::{Device, Result, recording};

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

impl Device {
    /// The GPU of that number, with its work queued on a stream of its primary context that other code owns. The two
    /// sides' work is then in the order of their calls.
    ///
    /// The stream must outlast the device, and all its clones and buffers. That is what `'static` means to
    /// [`ForeignStream::from_raw`].
    ///
    /// ```no_run
    /// let device = upthrust::Device::cuda_on_stream(0, upthrust::ForeignStream::DEFAULT)?;
    /// # Ok::<(), upthrust::Error>(())
    /// ```
    pub fn cuda_on_stream(number: usize, stream: impl Into<ForeignStream<'static>>) -> Result<Self> {
        Ok(Self::new(backend::cuda(number, Some(stream.into()))?, None))
    }

    /// Queues this device's later work after what the stream has been given so far. The host does not wait.
    /// [`ForeignStream`] has an example.
    pub fn queue_after<'a>(&self, stream: impl Into<ForeignStream<'a>>) -> Result<()> {
        self.order(Order::TheirsFirst, stream.into())
    }

    /// Puts this device's work so far before what the stream is given later. The host does not wait, and so does not
    /// learn of bad data: see [`verify`](crate::DeviceSlice::verify).
    pub fn queue_before<'a>(&self, stream: impl Into<ForeignStream<'a>>) -> Result<()> {
        self.order(Order::OursFirst, stream.into())
    }

    pub(super) fn order(&self, order: Order, stream: ForeignStream) -> Result<()> {
        // A replay would have neither this order nor the other code's work.
        recording::spoil(self);
        self.sharing_for(stream)?.map_or(Ok(()), |gpu| gpu.order(order, stream))
    }

    /// There is none for the default stream on the CPU, where there is nothing to order.
    pub(super) fn sharing_for(&self, stream: ForeignStream) -> Result<Option<&dyn Sharing>> {
        if stream == ForeignStream::DEFAULT { Ok(self.backend().sharing()) } else { self.sharing().map(Some) }
    }
}
