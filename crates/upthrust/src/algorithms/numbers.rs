//! Algorithms on primitive numbers.

use upthrust_device::internal::{Combine, Format, Start};

use super::{Indices, with_bits, with_type};
use crate::kernels::{self, Opening};
use crate::{Device, DeviceSlice, DeviceVec, Error, Integer, Number, Operator, Result, SubSlice, Sum};

/// Setting up a job takes a microsecond, which is as long as a core takes to total this many integers.
const LONGEST_CPU_REDUCTION_WITHOUT_A_JOB: usize = 1 << 14;

/// Arithmetic on numbers, with [`Sum`], [`Min`](crate::Min) or [`Max`](crate::Max). Other operators need a pipeline.
///
/// ```
/// use upthrust::{Device, DeviceVec, Max, Sum};
///
/// let bytes = DeviceVec::from_slice(&Device::best()?, &[200u8, 100, 250])?;
/// assert_eq!(bytes.reduce(Max)?, Some(250));
/// assert_eq!(bytes.exclusive_scan(1, Sum)?.to_vec()?, [1, 201, 45]);
/// assert_eq!(bytes.widened_inclusive_sum()?.to_vec()?, [200u64, 300, 550]);
/// # Ok::<(), upthrust::Error>(())
/// ```
impl<T: Number> DeviceSlice<T> {
    /// Sets the item at each position to `start + position * step`. Integers wrap.
    pub fn fill_sequence(&mut self, start: T, step: T) -> Result<()> {
        sequence(T::FORMAT, start.to_bits(), step.to_bits(), self.cast_mut())
    }

    /// Waits for the total of the items, if there are any.
    pub fn reduce<O: Operator>(&self, _operator: O) -> Result<Option<T>> {
        // Floats keep to the job's order of additions, so that every way of summing them gives the same bits.
        if !T::FORMAT.is_float() && self.len() <= LONGEST_CPU_REDUCTION_WITHOUT_A_JOB {
            // SAFETY: the items are borrowed.
            if let Some(bytes) = unsafe { self.region().on_cpu() }? {
                return Ok(bytemuck::cast_slice(bytes).iter().copied().reduce(O::apply));
            }
        }
        Ok(reduce(self.cast(), Combine::of::<O, T>())?.map(T::from_bits))
    }

    /// Leaves the [`sum`](Self::sum) in an output of one item, without waiting.
    pub fn sum_into(&self, output: &mut Self) -> Result<()> {
        Error::unless_equal(output.len(), 1)?;
        if self.is_empty() {
            output.fill(T::zeroed())?;
        }
        sum_into(self.cast(), T::FORMAT, output.cast_mut())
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
        self.alias_for_scan().inclusive_scan_into(operator, self)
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
        self.alias_for_scan().exclusive_scan_into(initial, operator, self)
    }

    /// The inclusive running sums, taken in 64 bits.
    pub fn widened_inclusive_sum(&self) -> Result<DeviceVec<T::Wide>> {
        self.widened_scan(Start::Inclusive(None))
    }

    /// For each item, the sum of `initial` and the items before it, taken in 64 bits.
    pub fn widened_exclusive_sum(&self, initial: T::Wide) -> Result<DeviceVec<T::Wide>> {
        self.widened_scan(Start::Exclusive(initial))
    }

    /// The first item, and then each item less the one before it. Integers wrap. It undoes an inclusive sum.
    pub fn adjacent_difference(&self) -> Result<DeviceVec<T>> {
        DeviceVec::written_by(self.device(), self.len(), |output| {
            differences(self.cast(), T::FORMAT, output.cast_mut())
        })
    }

    /// A scan reads each position once, before it writes it, so its input may be its output.
    fn alias_for_scan(&mut self) -> SubSlice<'static, T> {
        SubSlice::new(self.region().clone())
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

impl<T: Integer> DeviceSlice<T> {
    /// Combines each value into the item at its index.
    ///
    /// ```
    /// use upthrust::{Device, DeviceVec, Sum};
    ///
    /// let device = Device::best()?;
    /// let mut totals = DeviceVec::filled(&device, 100, 2)?;
    /// totals.scatter_reduce(&DeviceVec::from_slice(&device, &[1, 0, 1])?, &DeviceVec::sequence(&device, 1, 1, 3)?, Sum)?;
    /// assert_eq!(totals.to_vec()?, [102, 104]);
    /// # Ok::<(), upthrust::Error>(())
    /// ```
    pub fn scatter_reduce<I: Integer, O: Operator>(
        &mut self,
        indices: &DeviceSlice<I>,
        values: &Self,
        _operator: O,
    ) -> Result<()> {
        Error::unless_equal(indices.len(), values.len())?;
        scatter_reduce(values.cast(), indices.indices(), Combine::of::<O, T>(), self.cast_mut())
    }
}

impl<T: Number> DeviceVec<T> {
    /// `len` numbers from `start` on, `step` apart; see [`DeviceSlice::fill_sequence`].
    pub fn sequence(device: &Device, start: T, step: T, len: usize) -> Result<Self> {
        Self::written_by(device, len, |vec| vec.fill_sequence(start, step))
    }
}

/// Like `with_bits`, of a format, but floats keep their types. With `narrow`, it must have fewer than 64 bits.
macro_rules! with_summand {
    (narrow $format:expr, $alias:ident => $work:expr) => {
        with_type!(($format.is_float(), $format.bytes()), $alias in [(true, _) => f32, (_, 1) => u8, (_, 2) => u16, _ => u32] => $work)
    };
    ($format:expr, $alias:ident => $work:expr) => {
        match $format.is_float() {
            true => with_type!($format.bytes(), $alias in [4 => f32, _ => f64] => $work),
            false => with_bits!($format.bytes(), $alias => $work),
        }
    };
}

fn sequence(format: Format, start: u64, step: u64, output: &mut DeviceSlice<u8>) -> Result<()> {
    let (device, len) = (output.device().clone(), output.len() / format.bytes());
    match format.is_float() {
        true => with_type!(format.bytes(), T in [4 => f32, _ => f64] => {
            kernels::float_sequence::<T>(&device, Number::from_bits(start), Number::from_bits(step), len).write_to(output.cast_mut())
        }),
        false => with_bits!(format.bytes(), T => kernels::integer_sequence::<T>(&device, start, step, len).write_to(output.cast_mut())),
    }
    .map(drop)
}

fn differences(items: &DeviceSlice<u8>, format: Format, output: &mut DeviceSlice<u8>) -> Result<()> {
    with_summand!(format, T => kernels::differences::<T>(items.cast()).write_to(output.cast_mut())).map(drop)
}

fn reduce(items: &DeviceSlice<u8>, combine: Combine) -> Result<Option<u64>> {
    Ok(match combine.is_sum() {
        true => with_summand!(combine.format(), T => kernels::sum::<T>(items.cast()).get()?.map(Number::to_bits)),
        false => {
            with_bits!(combine.format().bytes(), T => kernels::least_rank::<T>(items.cast(), combine).get()?.map(|rank| combine.unrank(rank).to_bits()))
        }
    })
}

fn sum_into(items: &DeviceSlice<u8>, format: Format, output: &mut DeviceSlice<u8>) -> Result<()> {
    with_summand!(format, T => kernels::sum::<T>(items.cast()).get_into(output.cast_mut())).map(drop)
}

fn widened_sum(items: &DeviceSlice<u8>, sum: Combine) -> Result<Option<u64>> {
    let format = sum.format();
    if format.bytes() == 8 {
        return reduce(items, sum);
    }
    Ok(with_summand!(narrow format, T => kernels::widened_sum::<T>(items.cast(), format).get()?.map(Number::to_bits)))
}

fn scan(items: &DeviceSlice<u8>, opening: Opening, combine: Combine, output: &mut DeviceSlice<u8>) -> Result<()> {
    match combine.is_sum() {
        true => with_summand!(combine.format(), T => kernels::running_sum::<T>(items.cast(), opening).write_to(output.cast_mut())),
        false => with_bits!(combine.format().bytes(), T => {
            kernels::running_extreme::<T>(items.cast(), opening, combine).write_to(output.cast_mut())
        }),
    }
    .map(drop)
}

fn widened_scan(items: &DeviceSlice<u8>, opening: Opening, sum: Combine, output: &mut DeviceSlice<u8>) -> Result<()> {
    let format = sum.format();
    if format.bytes() == 8 {
        return scan(items, opening, sum, output);
    }
    with_summand!(narrow format, T => kernels::widened_running_sum::<T>(items.cast(), format, opening).write_to(output.cast_mut()))
        .map(drop)
}

fn scatter_reduce(
    values: &DeviceSlice<u8>,
    indices: Indices,
    combine: Combine,
    output: &mut DeviceSlice<u8>,
) -> Result<()> {
    with_bits!(combine.format().bytes(), T => {
        kernels::scatter_reduce::<T>(values.cast(), indices.bytes, indices.format, output.cast_mut(), combine).run()
    })
    .map(drop)
}
