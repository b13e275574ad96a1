//! Totals of numbers by bin and by key, wherever they lie.

use upthrust_device::internal::{Combine, FewBins, Format};

use super::runs::Heads;
use super::{Indices, with_bits, with_float, with_type};
use crate::kernels::{self, aggregates};
use crate::{DeviceSlice, DeviceVec, Error, Integer, Number, Operator, Result, WrappingSum};

/// Totals of the numbers that share a bin or a key. Up to some thousands of bins or groups, the numbers are read once.
/// Beyond that, groups are sorted, and floats in bins partly so. Float totals have the same bits on every run of one back end.
///
/// Keys come out distinct, in the order of [`sort_cmp`](Number::sort_cmp). Among them the float zeros are +0, and all NaNs
/// are one. The methods that give keys wait for their number.
///
/// ```
/// use upthrust::{Device, DeviceVec, Sum};
///
/// let device = Device::best()?;
/// let (shops, sales) = (DeviceVec::from_slice(&device, &[2u8, 0, 2])?, DeviceVec::from_slice(&device, &[1.5, 4.0, 2.0])?);
/// let (names, totals) = sales.reduce_groups(&shops, Sum)?;
/// assert_eq!((names.to_vec()?, totals.to_vec()?), (vec![0, 2], vec![4.0, 3.5]));
/// assert_eq!(shops.counts()?.1.to_vec()?, [1, 2]);
///
/// let mut tills = DeviceVec::filled(&device, 100.0, 3)?;
/// tills.scatter_reduce(&shops, &sales, Sum)?;
/// assert_eq!(tills.to_vec()?, [104.0, 100.0, 103.5]);
/// # Ok::<(), upthrust::Error>(())
/// ```
impl<T: Number> DeviceSlice<T> {
    /// Combines each value into the item at its index. If an index is out of range, nothing is written. Under
    /// [`Sum`](crate::Sum), only each item's final total must fit, and an overflow's position is that item's.
    #[doc(alias = "reduce_bins")]
    pub fn scatter_reduce<I: Integer, O: Operator>(
        &mut self,
        indices: &DeviceSlice<I>,
        values: &Self,
        operator: O,
    ) -> Result<()> {
        Error::unless_equal(indices.len(), values.len())?;
        let combine = Combine::of::<O, T>();
        if !T::FORMAT.is_float() {
            scatter_integers(values.cast(), indices.indices(), combine, self.cast_mut())
        } else if !values.is_empty() && u32::try_from(self.len()).is_ok() {
            scatter_floats(values.cast(), indices.indices(), combine, self.cast_mut())
        } else {
            let identity = T::from_bits(combine.float_identity());
            let totals = values.group_into_rows(indices, self.len())?.reduce_rows(identity, operator)?;
            settle_bins(totals.cast(), combine, self.cast_mut())
        }
    }

    /// Each distinct key, and the total of the numbers that have it.
    #[doc(alias("group_by", "aggregate"))]
    pub fn reduce_groups<K: Number, O: Operator>(
        &self,
        keys: &DeviceSlice<K>,
        operator: O,
    ) -> Result<(DeviceVec<K>, DeviceVec<T>)> {
        Error::unless_equal(self.len(), keys.len())?;
        if let Some(few) = keys.few_groups(Some(self.cast()), Combine::of::<O, T>())? {
            return Ok(few);
        }
        let (sorted, values) = keys.canonical()?.as_deref().unwrap_or(keys).sorted_with_values(self)?;
        sorted.for_each_run(|firsts, totals| {
            values.reduce_runs_into(&sorted.heads_of_bits()?, &sorted, operator, firsts, totals)
        })
    }

    /// Each distinct number, and how often it occurs.
    #[doc(alias = "value_counts")]
    pub fn counts(&self) -> Result<(DeviceVec<T>, DeviceVec<usize>)> {
        if let Some(few) = self.few_groups(None, Combine::of::<WrappingSum, usize>())? {
            return Ok(few);
        }
        let sorted = self.canonical()?.as_deref().unwrap_or(self).sorted()?;
        sorted.count_runs(&sorted.heads_of_bits()?)
    }

    /// Each distinct number.
    pub fn distinct(&self) -> Result<DeviceVec<T>> {
        Ok(self.counts()?.0)
    }

    /// The groups of these keys, unless they are many. Without values, it counts them.
    fn few_groups<V: Number>(
        &self,
        values: Option<&DeviceSlice<u8>>,
        combine: Combine,
    ) -> Result<Option<(DeviceVec<T>, DeviceVec<V>)>> {
        let (keys, mut totals) = few_groups(self.cast(), T::FORMAT, values, combine)?;
        if keys.is_empty() {
            return Ok(None);
        }
        let mut keys = keys.narrowed(Combine::of::<WrappingSum, T>())?;
        keys.sort_with_values(&mut totals)?;
        Ok(Some((keys, totals.narrowed(combine)?)))
    }

    /// If these are floats, a copy in which all that sort as equal have the same bits.
    fn canonical(&self) -> Result<Option<DeviceVec<T>>> {
        let write = |copy: &mut Self| canonical(self.cast(), T::FORMAT, copy.cast_mut());
        T::FORMAT.is_float().then(|| DeviceVec::written_by(self.device(), self.len(), write)).transpose()
    }

    /// Where the bits change, so that a run of one NaN stays whole.
    fn heads_of_bits(&self) -> Result<Heads<'_>> {
        with_bits!(size_of::<T>(), Bits => self.cast::<Bits>().heads(self.len()))
    }
}

impl DeviceSlice<i128> {
    /// Exact totals as numbers of the operator's format, which must be that of `T`.
    pub(super) fn narrowed<T: Number>(&self, combine: Combine) -> Result<DeviceVec<T>> {
        DeviceVec::written_by(self.device(), self.len(), |output| narrow(self, combine, output.cast_mut()))
    }
}

fn narrow(totals: &DeviceSlice<i128>, combine: Combine, output: &mut DeviceSlice<u8>) -> Result<()> {
    with_bits!(combine.format().bytes(), T => aggregates::narrowed::<T>(totals, combine).write_to(output.cast_mut()))
        .map(drop)
}

fn canonical(floats: &DeviceSlice<u8>, format: Format, output: &mut DeviceSlice<u8>) -> Result<()> {
    with_type!(format.bytes(), T in [#[cfg(feature = "half")] 2 => u16, 4 => u32, _ => u64] => {
        aggregates::canonical::<T>(floats.cast(), format).write_to(output.cast_mut()).map(drop)
    })
}

fn few_groups(
    keys: &DeviceSlice<u8>,
    key_format: Format,
    values: Option<&DeviceSlice<u8>>,
    combine: Combine,
) -> Result<(DeviceVec<i128>, DeviceVec<i128>)> {
    let format = combine.format();
    let (read, read_format) = values.map_or((keys, key_format), |values| (values, format));
    // Fewer than 2^31 integers of up to 32 bits cannot overflow 64.
    let needs_more_bits = combine.is_checked() && (format.bytes() == 8 || read.len() / format.bytes() >= 1 << 31);
    with_type!((format.is_float(), needs_more_bits), W in [(true, _) => f64, (_, true) => i128, _ => u64] => {
        aggregates::few_groups::<W>(keys, key_format, read, read_format, combine, values.is_none()).collect()
    })
}

fn scatter_integers(
    values: &DeviceSlice<u8>,
    Indices { bytes, format }: Indices,
    combine: Combine,
    output: &mut DeviceSlice<u8>,
) -> Result<()> {
    with_bits!(combine.format().bytes(), T => match combine.is_checked() {
        true => kernels::scatter_sum::<T>(values.cast(), bytes, format, output.cast_mut(), combine).run(),
        false => kernels::scatter_reduce::<T>(values.cast(), bytes, format, output.cast_mut(), combine).run(),
    })
    .map(drop)
}

fn scatter_floats(
    values: &DeviceSlice<u8>,
    Indices { bytes, format }: Indices,
    combine: Combine,
    output: &mut DeviceSlice<u8>,
) -> Result<()> {
    with_float!(combine.format(), T => {
        let (values, output) = (values.cast(), output.cast_mut::<T>());
        match FewBins::<()>::are_few::<<T as Number>::Accumulator>(output.len()) {
            true => aggregates::reduce_few_bins::<T>(values, bytes, format, output, combine).run(),
            false => aggregates::reduce_many_bins::<T>(values, bytes, format, output, combine).run(),
        }
    })
    .map(drop)
}

fn settle_bins(totals: &DeviceSlice<u8>, combine: Combine, output: &mut DeviceSlice<u8>) -> Result<()> {
    with_float!(combine.format(), T => aggregates::settle_bins::<T>(totals.cast(), output.cast_mut(), combine).run())
        .map(drop)
}
