//! Hands our memory to other code's kernels.

use std::fmt;
use std::marker::PhantomData;

use crate::backend::Order;
use crate::runtime::Region;
use crate::{Device, DeviceSlice, ForeignStream, Item, Result};

/// Gives out the addresses of slices, which stay borrowed until the end of a [`Device::export_scope`].
///
/// An address is good for work that is queued on the scope's stream from then until the scope ends. That of an empty
/// slice is not null, and points to nothing.
pub struct ExportScope<'memory> {
    device: Device,
    stream: ForeignStream<'memory>,
    /// Invariant, so that it cannot be shortened to admit memory that ends within the scope. The pointer keeps the
    /// scope on the thread whose context it has set.
    borrows: PhantomData<*mut &'memory ()>,
}

impl Device {
    /// Runs `work` [in this device's context](Self::in_context), to queue other code's kernels on `stream`.
    ///
    /// The stream waits for the work that wrote each slice. The device's later work waits for the stream, even if
    /// `work` fails or panics, so the slices may then be used or dropped at once. On the CPU, the addresses are the
    /// host's.
    ///
    /// ```
    /// use upthrust::{Device, DeviceVec, ForeignStream};
    ///
    /// let device = Device::cpu();
    /// let mut numbers = DeviceVec::from_slice(&device, &[1, 2, 3])?;
    /// device.export_scope(ForeignStream::DEFAULT, |scope| {
    ///     let first = scope.as_mut_ptr(&mut numbers)?;
    ///     // SAFETY: there are three items, on the host.
    ///     Ok(unsafe { first.add(2).write(9) })
    /// })?;
    /// assert_eq!(numbers.to_vec()?, [1, 2, 9]);
    /// # Ok::<(), upthrust::Error>(())
    /// ```
    ///
    /// The memory must outlast the scope, since the pool would reuse it:
    ///
    /// ```compile_fail,E0597
    /// # use upthrust::{Device, DeviceVec, ForeignStream};
    /// # let device = Device::cpu();
    /// device.export_scope(ForeignStream::DEFAULT, |scope| {
    ///     let short_lived = DeviceVec::filled(&device, 0, 2)?;
    ///     scope.as_ptr(&short_lived)
    /// });
    /// ```
    pub fn export_scope<'memory, R>(
        &self,
        stream: impl Into<ForeignStream<'memory>>,
        work: impl FnOnce(&ExportScope<'memory>) -> Result<R>,
    ) -> Result<R> {
        let stream = stream.into();
        let run = || work(&ExportScope { device: self.clone(), stream, borrows: PhantomData });
        match self.sharing_for(stream)? {
            Some(gpu) => gpu.check_stream(stream).and_then(|()| self.in_context(run)?),
            None => run(),
        }
    }
}

impl<'memory> ExportScope<'memory> {
    /// The address of the first item, for reading. Other kernels cannot pass a fault on, so if the work that wrote the
    /// items could have met bad data, this first waits to learn whether it did.
    pub fn as_ptr<T: Item>(&self, slice: &'memory DeviceSlice<T>) -> Result<*const T> {
        Ok(self.export(slice.region())?.cast_const().cast())
    }

    /// Like [`Self::as_ptr`], for writing too. What is written must be valid items.
    pub fn as_mut_ptr<T: Item>(&self, slice: &'memory mut DeviceSlice<T>) -> Result<*mut T> {
        Ok(self.export(slice.region())?.cast())
    }

    fn export(&self, region: &Region) -> Result<*mut u8> {
        self.device.expect_same(region.device())?;
        region.verify()?;
        self.device.order(Order::OursFirst, self.stream)?;
        Ok(region.address())
    }
}

impl Drop for ExportScope<'_> {
    fn drop(&mut self) {
        // After a failure the stream has been waited for, or the context is lost and it runs no more.
        _ = self.device.order(Order::TheirsFirst, self.stream);
    }
}

impl fmt::Debug for ExportScope<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("ExportScope").field("stream", &self.stream).finish_non_exhaustive()
    }
}
