//! Borrows cudarc's slices, and lends it ours.
//!
//! cudarc orders its streams by two events in each slice, one for the last read and one for the last write, unless it
//! has one stream or has been told not to. Every crossing here goes through those events and through a stream, so it
//! is in order either way.

use std::mem;
use std::sync::Arc;

use bytemuck::Pod;
use cudarc::driver::{CudaSlice, CudaStream, CudaView, CudaViewMut, DevicePtr, DevicePtrMut, DeviceSlice as _};

use super::ImportScope;
use crate::backend::check_driver_code;
use crate::{DeviceSlice, ForeignStream, Item, Result, SubSlice, SubSliceMut};

impl<'a> From<&'a CudaStream> for ForeignStream<'a> {
    fn from(stream: &'a CudaStream) -> Self {
        // SAFETY: the borrow keeps it live, and a device refuses it while it is being captured.
        unsafe { Self::from_raw(stream.cu_stream().cast()) }
    }
}

impl<'a> From<&'a Arc<CudaStream>> for ForeignStream<'a> {
    fn from(stream: &'a Arc<CudaStream>) -> Self {
        Self::from(&**stream)
    }
}

/// cudarc does not return the failure of a wait for an event. It keeps it for its next call, which this stands for.
fn take_deferred_error(stream: &CudaStream) -> Result<()> {
    stream.context().check_err().or_else(|error| {
        // A stream may have missed a wait, and the memory is about to be used again, so the host waits instead.
        _ = stream.context().synchronize();
        check_driver_code("a call of cudarc's", error.0 as u32)
    })
}

impl<'memory> ImportScope<'memory> {
    /// The items of one of cudarc's slices, or of a part of one, which must be on this GPU. Work on them starts after
    /// what the slice's own stream has been given, and after the last write that cudarc has tracked on any other.
    ///
    /// ```no_run
    /// let device = upthrust::Device::cuda(0)?;
    /// let theirs = cudarc::driver::CudaContext::new(0)?.default_stream().clone_htod(&[1, 2, 3])?;
    /// let total = device.import_scope(|scope| scope.cudarc_view(theirs.as_view())?.reduce(upthrust::Sum))?;
    /// assert_eq!(total, Some(6));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// The slice must outlast the scope:
    ///
    /// ```compile_fail,E0597
    /// # let device = upthrust::Device::cpu();
    /// # let stream = cudarc::driver::CudaContext::new(0).unwrap().default_stream();
    /// device.import_scope(|scope| {
    ///     let short_lived = stream.clone_htod(&[1, 2]).unwrap();
    ///     scope.cudarc_view(short_lived.as_view())?.to_device_vec()
    /// });
    /// ```
    pub fn cudarc_view<T: Item>(&self, view: CudaView<'memory, T>) -> Result<SubSlice<'_, T>> {
        let stream = view.stream();
        let address = self.after_cudarc(stream, || view.device_ptr(stream))?;
        // SAFETY: the device is a GPU, which checks that the memory is its own; and the borrow outlasts the scope.
        unsafe { self.raw_parts(address as *const T, view.len()) }
    }

    /// Like [`Self::cudarc_view`], for writing, so it waits for cudarc's last read too. The items are `Pod` because bad
    /// data can leave any bytes in them.
    ///
    /// ```no_run
    /// let (device, stream) = (upthrust::Device::cuda(0)?, cudarc::driver::CudaContext::new(0)?.default_stream());
    /// let mut theirs = stream.clone_htod(&[9, 3, 1, 2])?;
    /// device.import_scope(|scope| scope.cudarc_view_mut(theirs.slice_mut(1..))?.sort())?;
    /// assert_eq!(stream.clone_dtoh(&theirs)?, [9, 1, 2, 3]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn cudarc_view_mut<T: Item + Pod>(&self, mut view: CudaViewMut<'memory, T>) -> Result<SubSliceMut<'_, T>> {
        let (stream, len) = (view.stream().clone(), view.len());
        let address = self.after_cudarc(&stream, || view.device_ptr_mut(&stream))?;
        // SAFETY: as in `cudarc_view`, and the borrow is exclusive.
        unsafe { self.raw_parts_mut(address as *mut T, len) }
    }

    /// Puts the device's work after the stream's, once `access` has made the stream wait for a slice's events.
    fn after_cudarc<Guard>(&self, stream: &CudaStream, access: impl FnOnce() -> (u64, Guard)) -> Result<u64> {
        let device = &self.device;
        device.sharing()?.check_stream(stream.into())?;
        // cudarc makes its context current and leaves it so, which `in_context` undoes.
        let ((address, guard), waited) = device.in_context(|| (access(), take_deferred_error(stream)))?;
        // The guard would record this use in the slice's event, in place of one that may still be under way. Nothing
        // needs that record, since the scope waits for our work.
        mem::forget(guard);
        waited.and_then(|()| device.queue_after(stream)).map(|()| address)
    }
}

impl<T: Item> DeviceSlice<T> {
    /// Lends the items to cudarc as a view of its own, which its copies, its launches and its libraries accept.
    ///
    /// It is an [export scope](crate::Device::export_scope) on `stream`. What `work` queues on the view starts after
    /// the device's work so far, and the device's later work waits for it. The host waits only to rule out bad data.
    ///
    /// ```no_run
    /// let (device, stream) = (upthrust::Device::cuda(0)?, cudarc::driver::CudaContext::new(0)?.default_stream());
    /// let ours = upthrust::DeviceVec::sequence(&device, 1, 1, 3)?;
    /// assert_eq!(ours.with_cudarc_view(&stream, |view| stream.clone_dtoh(&view))??, [1, 2, 3]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// The view cannot leave the closure:
    ///
    /// ```compile_fail
    /// # let stream = cudarc::driver::CudaContext::new(0).unwrap().default_stream();
    /// # let ours = upthrust::DeviceVec::filled(&upthrust::Device::cpu(), 0, 2).unwrap();
    /// let escaped = ours.with_cudarc_view(&stream, |view| view);
    /// ```
    pub fn with_cudarc_view<R>(&self, stream: &Arc<CudaStream>, work: impl FnOnce(CudaView<T>) -> R) -> Result<R> {
        self.device().sharing()?;
        self.device().export_scope(stream, |scope| {
            // SAFETY: the scope keeps the items alive and in order with the stream, and they are only read.
            let mut loan = unsafe { Loan::new(stream, scope.as_ptr(self)?, self.len()) }?;
            let value = work(loan.slice().as_view());
            drop(loan);
            take_deferred_error(stream).map(|()| value)
        })
    }

    /// Like [`Self::with_cudarc_view`], for writing.
    ///
    /// ```no_run
    /// let (device, stream) = (upthrust::Device::cuda(0)?, cudarc::driver::CudaContext::new(0)?.default_stream());
    /// let mut ours = upthrust::DeviceVec::sequence(&device, 1, 1, 3)?;
    /// ours.with_cudarc_view_mut(&stream, |mut view| stream.memset_zeros(&mut view.slice_mut(1..)))??;
    /// assert_eq!(ours.to_vec()?, [1, 0, 0]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn with_cudarc_view_mut<R>(
        &mut self,
        stream: &Arc<CudaStream>,
        work: impl FnOnce(CudaViewMut<T>) -> R,
    ) -> Result<R> {
        let (device, len) = (self.device().clone(), self.len());
        device.sharing()?;
        device.export_scope(stream, |scope| {
            // SAFETY: the scope keeps the items alive and in order with the stream, and its borrow is exclusive.
            let mut loan = unsafe { Loan::new(stream, scope.as_mut_ptr(self)?, len) }?;
            let value = work(loan.slice().as_view_mut());
            drop(loan);
            take_deferred_error(stream).map(|()| value)
        })
    }
}

/// Our memory in a slice of cudarc's, which must never free it. Users get only views, since they could swap the slice
/// itself for another and drop it.
struct Loan<T>(Option<CudaSlice<T>>);

impl<T> Loan<T> {
    /// # Safety
    /// The items must be the GPU's, and free for the stream to use from now until this is dropped.
    unsafe fn new(stream: &Arc<CudaStream>, first: *const T, len: usize) -> Result<Self> {
        // cudarc would panic if it met an earlier error while it made the slice's events.
        take_deferred_error(stream)?;
        // SAFETY: the caller's promise.
        let mut loan = Self(Some(unsafe { stream.upgrade_device_ptr(first as u64, len) }));
        // This counts as a write on the stream, so cudarc's other streams will wait for our work too.
        drop(loan.slice().device_ptr_mut(stream));
        take_deferred_error(stream).map(|()| loan)
    }

    fn slice(&mut self) -> &mut CudaSlice<T> {
        self.0.as_mut().expect("only `drop` takes the slice")
    }
}

impl<T> Drop for Loan<T> {
    fn drop(&mut self) {
        // Leaking also makes the slice's stream wait for its uses on other streams, and the scope then waits for that.
        self.0.take().map(CudaSlice::leak);
    }
}
