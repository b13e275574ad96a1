//! Totals and scans along either axis of a matrix, and its transpose.

use std::fmt;

use upthrust_device::internal::{Combine, Format};

use super::{Erased, parts, with_bits, with_float_or_bits, with_unchecked_arithmetic, with_unit};
use crate::kernels::matrices as kernels;
use crate::{Cause, DenseMatrix, DeviceSlice, DeviceVec, Error, Item, JaggedSlice, Number, Operator, Result, SubSlice};

/// The items of a [`DenseMatrix`], from [`DeviceSlice::as_matrix`]. A result that is a matrix is stored in the same order,
/// by rows or by columns, with no gaps. An integer [`Sum`](crate::Sum) that does not fit is an error, at its position in the
/// result. For operators of your own, see [`in_matrix`](crate::prelude::Adaptors::in_matrix).
///
/// ```
/// use upthrust::{DenseMatrix, Device, DeviceVec, Max, Sum};
///
/// // 1 2 3
/// // 4 5 6
/// let items = DeviceVec::sequence(&Device::best()?, 1, 1, 6)?;
/// let matrix = items.as_matrix(DenseMatrix::row_major(2, 3))?;
/// assert_eq!(matrix.reduce_rows(0, Max)?.to_vec()?, [3, 6]);
/// assert_eq!(matrix.reduce_columns(0, Sum)?.to_vec()?, [5, 7, 9]);
/// assert_eq!(matrix.scan_rows(Sum)?.to_vec()?, [1, 3, 6, 4, 9, 15]);
/// assert_eq!(matrix.transposed()?.to_vec()?, [1, 4, 2, 5, 3, 6]);
/// # Ok::<(), upthrust::Error>(())
/// ```
pub struct DeviceMatrix<'a, T> {
    borrowed: SubSlice<'a, T>,
    /// The items without the gaps between their lines, if there are any.
    packed: Option<DeviceVec<T>>,
    /// The number of lines, which are its rows or its columns as they are stored, and the length of each.
    lines: [usize; 2],
    is_row_major: bool,
}

impl<T: Item> DeviceSlice<T> {
    /// The items as a matrix. One that does not fit is an error. If its leading dimension leaves gaps, the items are first
    /// copied without them.
    pub fn as_matrix(&self, matrix: DenseMatrix) -> Result<DeviceMatrix<'_, T>> {
        let ((rows, columns), is_row_major) = (matrix.shape(), matrix.is_row_major());
        let whole = matrix.block(0..rows, 0..columns);
        let view = self.at(whole)?;
        let packed = (whole.span().len() > whole.len()).then(|| view.to_device_vec()).transpose()?;
        let lines = if is_row_major { [rows, columns] } else { [columns, rows] };
        Ok(DeviceMatrix { borrowed: self.slice(..whole.len())?, packed, lines, is_row_major })
    }
}

impl<T: Item> DeviceMatrix<'_, T> {
    /// The transpose, which is also the same matrix stored in the other order.
    pub fn transposed(&self) -> Result<DeviceVec<T>> {
        let (items, device) = (self.items(), self.items().device());
        if parts(size_of::<T>()).get() > 1 {
            let positions = DeviceVec::sequence(device, 0usize, 1, items.len())?;
            let [lines, len] = self.lines;
            return items.gather(&*positions.as_matrix(DenseMatrix::row_major(lines, len))?.transposed()?);
        }
        DeviceVec::written_by(device, items.len(), |output| transpose(items.erased(), self.lines, output.cast_mut()))
    }

    fn items(&self) -> &DeviceSlice<T> {
        self.packed.as_deref().unwrap_or(&self.borrowed)
    }

    fn each_line(&self) -> Result<JaggedSlice<'_, T>> {
        let (items, [lines, len]) = (self.items(), self.lines);
        DeviceVec::sequence(items.device(), 0, len, lines + 1)?.into_offsets(0, items.len()).over(items)
    }
}

impl<T: Number> DeviceMatrix<'_, T> {
    /// For each row, the total of `initial` and its items.
    pub fn reduce_rows(&self, initial: T, operator: impl Operator) -> Result<DeviceVec<T>> {
        self.reduce(self.is_row_major, initial, operator)
    }

    /// For each column, the total of `initial` and its items.
    pub fn reduce_columns(&self, initial: T, operator: impl Operator) -> Result<DeviceVec<T>> {
        self.reduce(!self.is_row_major, initial, operator)
    }

    /// The running totals along each row, each including its own item. A `Sum` of integers may wait to check them.
    pub fn scan_rows(&self, operator: impl Operator) -> Result<DeviceVec<T>> {
        self.scan(self.is_row_major, operator)
    }

    /// The same, down each column.
    pub fn scan_columns(&self, operator: impl Operator) -> Result<DeviceVec<T>> {
        self.scan(!self.is_row_major, operator)
    }

    fn reduce<O: Operator>(&self, is_along_lines: bool, initial: T, operator: O) -> Result<DeviceVec<T>> {
        let (items, combine) = (self.items(), Combine::of::<O, T>());
        if is_along_lines {
            self.each_line()?.reduce_rows(initial, operator)
        } else if combine.is_checked() {
            exact_sums_across(items.cast(), self.lines, initial.to_bits(), T::FORMAT)?.narrowed(combine)
        } else {
            DeviceVec::written_by(items.device(), self.lines[1], |output| {
                reduce_across(items.cast(), self.lines, initial.to_bits(), combine, output.cast_mut())
            })
        }
    }

    fn scan<O: Operator>(&self, is_along_lines: bool, operator: O) -> Result<DeviceVec<T>> {
        if is_along_lines {
            return Ok(self.each_line()?.inclusive_scan_within_rows(operator)?.into_parts().0);
        }
        DeviceVec::written_by(self.items().device(), self.items().len(), |output| {
            scan_across(self.items().cast(), self.lines, Combine::of::<O, T>(), output.cast_mut())
        })
    }
}

impl<T: Item> fmt::Debug for DeviceMatrix<'_, T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [rows, columns] = if self.is_row_major { self.lines } else { [self.lines[1], self.lines[0]] };
        formatter.debug_struct("DeviceMatrix").field("rows", &rows).field("columns", &columns).finish()
    }
}

fn transpose(Erased { bytes, item_size }: Erased, lines: [usize; 2], output: &mut DeviceSlice<u8>) -> Result<()> {
    with_unit!(item_size, U => kernels::transposed::<U>(bytes.cast(), lines).write_to(output.cast_mut())).map(drop)
}

fn reduce_across(
    items: &DeviceSlice<u8>,
    lines: [usize; 2],
    initial: u64,
    combine: Combine,
    output: &mut DeviceSlice<u8>,
) -> Result<()> {
    with_float_or_bits!(combine.format(), T => {
        kernels::column_totals::<T>(items.cast(), lines, Number::from_bits(initial), combine).write_to(output.cast_mut())
    })
    .map(drop)
}

fn exact_sums_across(
    items: &DeviceSlice<u8>,
    lines: [usize; 2],
    initial: u64,
    format: Format,
) -> Result<DeviceVec<i128>> {
    with_bits!(format.bytes(), T => {
        kernels::exact_column_sums::<T>(items.cast(), lines, Number::from_bits(initial), format).collect()
    })
}

fn scan_across(items: &DeviceSlice<u8>, lines: [usize; 2], combine: Combine, sums: &mut DeviceSlice<u8>) -> Result<()> {
    let format = combine.format();
    with_unchecked_arithmetic!(combine, A => kernels::column_scans::<A>(items.cast(), lines, combine).write_to(sums.cast_mut()))?;
    if !combine.is_checked() || lines[0] < 2 {
        return Ok(());
    }
    let line = lines[1] * format.bytes();
    let (before, added, after) = (sums.slice(..sums.len() - line)?, items.slice(line..)?, sums.slice(line..)?);
    let wrap = kernels::first_wrap(&before, &added, &after, format).get()?;
    wrap.map_or(Ok(()), |position| Err(Error::at(Cause::Overflow, lines[1] + position)))
}
