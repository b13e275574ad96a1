//! The order of other code's streams with a device's.

use crate::backend::{ForeignStream, Order, Sharing};
use crate::runtime::log;
use crate::{Device, Result};

impl Device {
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
        log::spoil(self);
        self.sharing_for(stream)?.map_or(Ok(()), |gpu| gpu.order(order, stream))
    }

    /// There is none for the default stream on the CPU, where there is nothing to order.
    pub(super) fn sharing_for(&self, stream: ForeignStream) -> Result<Option<&dyn Sharing>> {
        if stream == ForeignStream::DEFAULT { Ok(self.backend().sharing()) } else { self.sharing().map(Some) }
    }
}
