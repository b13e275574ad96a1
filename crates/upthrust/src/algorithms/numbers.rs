//! Algorithms on primitive numbers.

use upthrust_device::internal::{Combine, Format, Start};

use super::{with_bits, with_float, with_float_or_bits, with_type};
use crate::kernels::{self, Opening};
#[cfg(feature = "half")]
use crate::prelude::{bf16, f16};
use crate::{Cause, Device, DeviceSlice, DeviceVec, Error, Number, Operator, Result, Sum, WrappingSum};

/// Setting up a job takes a microsecond, which is as long as a core takes to total this many integers.
const LONGEST_CPU_REDUCTION_WITHOUT_A_JOB: usize = 1 << 14;

/// Arithmetic on numbers, with [`Sum`], [`WrappingSum`], [`Min`](crate::Min) or
/// [`Max`](crate::Max). Other operators need a pipeline. An integer result that does not fit its type is an
/// [`Overflow`](Cause::Overflow) at its position.
///
/// ```
/// use upthrust::{Device, DeviceVec, Max, Sum, WrappingSum};
///
/// let bytes = DeviceVec::from_slice(&Device::best()?, &[200u8, 100, 250])?;
/// assert_eq!(bytes.reduce(Max)?, Some(250));
/// assert!(bytes.reduce(Sum).is_err());
/// assert_eq!(bytes.exclusive_scan(1, WrappingSum)?.to_vec()?, [1, 201, 45]);
/// assert_eq!(bytes.widened_inclusive_sum()?.to_vec()?, [200u64, 300, 550]);
/// # Ok::<(), upthrust::Error>(())
/// ```
impl<T: Number> DeviceSlice<T> {
    /// Sets the item at each position to `start + position * step`. For integers that wrap around, fill it with `step`
    /// and take the exclusive scan from `start` by `WrappingSum`.
    pub fn fill_sequence(&mut self, start: T, step: T) -> Result<()> {
        check_sequence(start, step, self.len())?;
        sequence(T::FORMAT, start.to_bits(), step.to_bits(), self.cast_mut())
    }

    /// Waits for the total of the items, if there are any.
    pub fn reduce<O: Operator>(&self, _operator: O) -> Result<Option<T>> {
        // Floats keep to the job's order of additions, so that every way of summing them gives the same bits.
        if !T::FORMAT.is_float()
            && self.len() <= LONGEST_CPU_REDUCTION_WITHOUT_A_JOB
            && let Some(items) = self.on_cpu()?
        {
            if !Combine::of::<O, T>().is_checked() || items.is_empty() {
                return Ok(items.iter().copied().reduce(O::apply));
            }
            return checked_sum(items).map(Some).ok_or(Error::at(Cause::Overflow, 0));
        }
        Ok(reduce(self.cast(), Combine::of::<O, T>())?.filter(|_| !self.is_empty()).map(T::from_bits))
    }

    /// Leaves the [`sum`](Self::sum) in an output of one item, without waiting.
    pub fn sum_into(&self, output: &mut Self) -> Result<()> {
        self.sum_by_into(Sum, output)
    }

    /// [`sum_into`](Self::sum_into), where integers wrap around.
    pub fn wrapping_sum_into(&self, output: &mut Self) -> Result<()> {
        self.sum_by_into(WrappingSum, output)
    }

    fn sum_by_into<O: Operator>(&self, _sum: O, output: &mut Self) -> Result<()> {
        Error::unless_equal(output.len(), 1)?;
        if self.is_empty() {
            output.fill(T::zeroed())?;
        }
        sum_into(self.cast(), Combine::of::<O, T>(), output.cast_mut())
    }

    /// Waits for the sum of the items, taken in 64 bits.
    pub fn widened_sum(&self) -> Result<T::Wide> {
        Ok(Number::from_bits(widened_sum(self.cast(), Combine::of::<Sum, T>())?.unwrap_or(0)))
    }

    /// The running totals, each including its own item.
    pub fn inclusive_scan(&self, operator: impl Operator) -> Result<DeviceVec<T>> {
        DeviceVec::written_by(self.device(), self.len(), |output| self.inclusive_scan_into(operator, output))
    }

    /// [`inclusive_scan`](Self::inclusive_scan), with `initial` before the first item.
    pub fn inclusive_scan_from(&self, initial: T, operator: impl Operator) -> Result<DeviceVec<T>> {
        DeviceVec::written_by(self.device(), self.len(), |output| {
            self.scan(Start::Inclusive(Some(initial)), operator, output)
        })
    }

    /// [`inclusive_scan`](Self::inclusive_scan), into an output of the same length.
    pub fn inclusive_scan_into(&self, operator: impl Operator, output: &mut Self) -> Result<()> {
        self.scan(Start::Inclusive(None), operator, output)
    }

    /// [`inclusive_scan`](Self::inclusive_scan), in place.
    pub fn inclusive_scan_in_place(&mut self, operator: impl Operator) -> Result<()> {
        // A scan reads each position once, before it writes it, so its input may be its output.
        self.region().clone().items::<T>().inclusive_scan_into(operator, self)
    }

    /// For each item, the total of `initial` and the items before it.
    pub fn exclusive_scan(&self, initial: T, operator: impl Operator) -> Result<DeviceVec<T>> {
        DeviceVec::written_by(self.device(), self.len(), |output| self.exclusive_scan_into(initial, operator, output))
    }

    /// [`exclusive_scan`](Self::exclusive_scan), into an output of the same length.
    pub fn exclusive_scan_into(&self, initial: T, operator: impl Operator, output: &mut Self) -> Result<()> {
        self.scan(Start::Exclusive(initial), operator, output)
    }

    /// [`exclusive_scan`](Self::exclusive_scan), in place.
    pub fn exclusive_scan_in_place(&mut self, initial: T, operator: impl Operator) -> Result<()> {
        self.region().clone().items::<T>().exclusive_scan_into(initial, operator, self)
    }

    /// The inclusive running sums, taken in 64 bits.
    pub fn widened_inclusive_sum(&self) -> Result<DeviceVec<T::Wide>> {
        self.widened_scan(Start::Inclusive(None))
    }

    /// For each item, the sum of `initial` and the items before it, taken in 64 bits.
    pub fn widened_exclusive_sum(&self, initial: T::Wide) -> Result<DeviceVec<T::Wide>> {
        self.widened_scan(Start::Exclusive(initial))
    }

    /// The first item, and then each item less the one before it. It undoes an inclusive scan by [`Sum`].
    pub fn adjacent_difference(&self) -> Result<DeviceVec<T>> {
        self.differences(Combine::of::<Sum, T>())
    }

    /// [`adjacent_difference`](Self::adjacent_difference), where integers wrap around. It undoes an inclusive scan by
    /// [`WrappingSum`].
    pub fn wrapping_adjacent_difference(&self) -> Result<DeviceVec<T>> {
        self.differences(Combine::of::<WrappingSum, T>())
    }

    fn differences(&self, sum: Combine) -> Result<DeviceVec<T>> {
        DeviceVec::written_by(self.device(), self.len(), |output| differences(self.cast(), sum, output.cast_mut()))
    }

    /// Gives `work` the items in their 64-bit type, in a copy unless they have it already.
    pub(super) fn with_widened<R>(&self, work: impl FnOnce(&DeviceSlice<T::Wide>) -> Result<R>) -> Result<R> {
        if size_of::<T>() == size_of::<T::Wide>() {
            work(self.cast())
        } else {
            work(widen(self.cast(), T::FORMAT)?.cast())
        }
    }

    fn scan<O: Operator>(&self, start: Start<T>, _operator: O, output: &mut Self) -> Result<()> {
        scan(self.cast(), Opening::of(start), Combine::of::<O, T>(), output.cast_mut())
    }

    fn widened_scan(&self, start: Start<T::Wide>) -> Result<DeviceVec<T::Wide>> {
        let sum = Combine::of::<Sum, T>();
        DeviceVec::written_by(self.device(), self.len(), |output| {
            widened_scan(self.cast(), Opening::of(start), sum, output.cast_mut())
        })
    }
}

impl<T: Number> DeviceVec<T> {
    /// `len` numbers from `start` on, `step` apart; see [`DeviceSlice::fill_sequence`].
    pub fn sequence(device: &Device, start: T, step: T, len: usize) -> Result<Self> {
        check_sequence(start, step, len)?;
        Self::written_by(device, len, |vec| vec.fill_sequence(start, step))
    }
}

/// Like `with_bits`, of the format of an integer, but it keeps its sign.
macro_rules! with_integer {
    ($format:expr, $alias:ident => $work:expr) => {
        match $format.is_signed() {
            true => with_type!($format.bytes(), $alias in [1 => i8, 2 => i16, 4 => i32, _ => i64] => $work),
            false => with_bits!($format.bytes(), $alias => $work),
        }
    };
}

/// The sum of a few integers, if it fits.
fn checked_sum<T: Number>(items: &[T]) -> Option<T> {
    const _: () = assert!(LONGEST_CPU_REDUCTION_WITHOUT_A_JOB < 1 << 15);
    let extended = items.iter().map(|&item| T::FORMAT.extend(item));
    T::FORMAT.narrow(match size_of::<T>() {
        1 | 2 => extended.fold(0i32, |sum, item| sum.wrapping_add(item as i32)).into(),
        // The sum of the high halves tells how often the whole items' has wrapped, and needs no wider vectors.
        4 => {
            let (wrapped, high) = extended.fold((0u32, 0i32), |(wrapped, high), item| {
                (wrapped.wrapping_add(item as u32), high.wrapping_add((item >> 16) as i32))
            });
            (i128::from(high) << 16) + i128::from(wrapped.wrapping_sub((high << 16) as u32))
        }
        _ => extended.fold(0i128, |sum, item| sum.wrapping_add(T::FORMAT.value_of(item))),
    })
}

/// Finds the first integer of a sequence that does not fit its type.
fn check_sequence<T: Number>(start: T, step: T, len: usize) -> Result<()> {
    let value = |number: T| T::FORMAT.value_of(T::FORMAT.extend(number));
    if T::FORMAT.is_float() || value(step) == 0 {
        return Ok(());
    }
    let bits = 8 * size_of::<T>() as u32;
    let least = -(i128::from(T::FORMAT.is_signed()) << (bits - 1));
    let last = if value(step) > 0 { least + (1 << bits) - 1 } else { least };
    let fitting = (last - value(start)) / value(step) + 1;
    if len as i128 <= fitting { Ok(()) } else { Err(Error::at(Cause::Overflow, fitting as usize)) }
}

fn sequence(format: Format, start: u64, step: u64, output: &mut DeviceSlice<u8>) -> Result<()> {
    let (device, len) = (output.device().clone(), output.len() / format.bytes());
    match format.is_float() {
        true => with_float!(format, T => {
            kernels::float_sequence::<T>(&device, Number::from_bits(start), Number::from_bits(step), len).write_to(output.cast_mut())
        }),
        false => with_bits!(format.bytes(), T => kernels::integer_sequence::<T>(&device, start, step, len).write_to(output.cast_mut())),
    }
    .map(drop)
}

fn differences(items: &DeviceSlice<u8>, sum: Combine, output: &mut DeviceSlice<u8>) -> Result<()> {
    let format = sum.format();
    match sum.is_checked() {
        true => with_bits!(format.bytes(), T => kernels::checked_differences::<T>(items.cast(), format).write_to(output.cast_mut())),
        false => with_float_or_bits!(format, T => kernels::wrapping_differences::<T>(items.cast()).write_to(output.cast_mut())),
    }
    .map(drop)
}

/// The total's bits. A checked sum has one even if there are no items.
fn reduce(items: &DeviceSlice<u8>, combine: Combine) -> Result<Option<u64>> {
    let format = combine.format();
    Ok(if combine.is_checked() {
        with_integer!(format, T => kernels::checked_sum::<T>(items.cast()).get()?.map(Number::to_bits))
    } else if combine.is_sum() {
        with_float_or_bits!(format, T => kernels::wrapping_sum::<T>(items.cast()).get()?.map(Number::to_bits))
    } else {
        with_bits!(format.bytes(), T => kernels::least_rank::<T>(items.cast(), combine).get()?.map(|rank| combine.unrank(rank).to_bits()))
    })
}

fn sum_into(items: &DeviceSlice<u8>, sum: Combine, output: &mut DeviceSlice<u8>) -> Result<()> {
    match sum.is_checked() {
        true => with_integer!(sum.format(), T => kernels::checked_sum::<T>(items.cast()).get_into(output.cast_mut())),
        false => {
            with_float_or_bits!(sum.format(), T => kernels::wrapping_sum::<T>(items.cast()).get_into(output.cast_mut()))
        }
    }
    .map(drop)
}

fn widened_sum(items: &DeviceSlice<u8>, sum: Combine) -> Result<Option<u64>> {
    let format = sum.format();
    if format.bytes() == 8 {
        return reduce(items, sum);
    }
    Ok(with_type!(format, T in [
        #[cfg(feature = "half")] f16::FORMAT => f16,
        #[cfg(feature = "half")] bf16::FORMAT => bf16,
        u8::FORMAT => u8,
        u16::FORMAT => u16,
        u32::FORMAT => u32,
        i8::FORMAT => i8,
        i16::FORMAT => i16,
        i32::FORMAT => i32,
        _ => f32
    ] => kernels::widened_sum::<T>(items.cast()).get()?.map(Number::to_bits)))
}

fn widen(items: &DeviceSlice<u8>, format: Format) -> Result<DeviceVec<u64>> {
    kernels::widen(items, format).collect()
}

fn scan(items: &DeviceSlice<u8>, opening: Opening, combine: Combine, output: &mut DeviceSlice<u8>) -> Result<()> {
    let format = combine.format();
    #[cfg(feature = "half")]
    if combine.is_sum() && format.is_half() {
        return with_type!(format, T in [f16::FORMAT => f16, _ => bf16] => {
            kernels::half_running_sum::<T>(items.cast(), opening).write_to(output.cast_mut()).map(drop)
        });
    }
    if combine.is_checked() {
        with_bits!(format.bytes(), T => kernels::checked_running_sum::<T>(items.cast(), format, opening).write_to(output.cast_mut()))
    } else if combine.is_sum() && format.is_float() {
        with_type!(format, T in [f32::FORMAT => f32, _ => f64] => kernels::wrapping_running_sum::<T>(items.cast(), opening).write_to(output.cast_mut()))
    } else if combine.is_sum() {
        with_bits!(format.bytes(), T => kernels::wrapping_running_sum::<T>(items.cast(), opening).write_to(output.cast_mut()))
    } else {
        with_bits!(format.bytes(), T => kernels::running_extreme::<T>(items.cast(), opening, combine).write_to(output.cast_mut()))
    }
    .map(drop)
}

fn widened_scan(items: &DeviceSlice<u8>, opening: Opening, sum: Combine, output: &mut DeviceSlice<u8>) -> Result<()> {
    let format = sum.format();
    match format.bytes() {
        8 => return scan(items, opening, sum, output),
        _ if format.is_float() => with_type!(format, T in [
            #[cfg(feature = "half")] f16::FORMAT => f16,
            #[cfg(feature = "half")] bf16::FORMAT => bf16,
            _ => f32
        ] => kernels::widened_running_float_sum::<T>(items.cast(), opening).write_to(output.cast_mut())),
        bytes => with_type!(bytes, T in [1 => u8, 2 => u16, _ => u32] => {
            kernels::widened_running_sum::<T>(items.cast(), format, opening).write_to(output.cast_mut())
        }),
    }
    .map(drop)
}
