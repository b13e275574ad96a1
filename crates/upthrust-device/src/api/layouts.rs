//! Layouts that a pipeline is given in a slice.

use super::adaptors::Adaptors;
use crate::protocol::View;
use crate::views::generated::counting;
use crate::views::layout::Layout;
use crate::views::slice::Slice;

impl Slice<'_, Layout> {
    /// The indices of all the layouts, one after another, for [`permute`](crate::prelude::Adaptors::permute) or
    /// [`scatter`](crate::prelude::Endings::scatter). A layout that is wrong gives one index, which is out of any range.
    ///
    /// ```
    /// use upthrust::prelude::*;
    /// use upthrust::{Device, DeviceVec};
    ///
    /// #[pipeline]
    /// fn sum_of_lines(items: Slice<u32>, lines: Slice<Layout>) -> impl Reduce<Item = u32> {
    ///     items.permute(lines.indices()).sum()
    /// }
    ///
    /// let (device, matrix) = (Device::cpu(), DenseMatrix::row_major(2, 2));
    /// let lines = DeviceVec::from_slice(&device, &[matrix.row(0), matrix.column(1)])?;
    /// assert_eq!(sum_of_lines(&DeviceVec::from_slice(&device, &[1, 2, 3, 4])?, &lines).get()?, Some(9));
    /// # Ok::<(), upthrust::Error>(())
    /// ```
    #[inline(always)]
    pub fn indices(self) -> impl View<Item = usize> {
        counting(0..self.len()).expand(
            move |&number| self.peek(number).map_or(0, Layout::listed_len),
            #[inline(always)]
            move |number, rank| match self.peek(number) {
                Some(layout) if rank < layout.len() => layout.index(rank),
                _ => usize::MAX,
            },
        )
    }
}
