//! Jagged arrays from and to the forms that they have on the host.

use num_traits::NumCast;

use super::{Jagged, Offsets, Values};
use crate::runtime::host_vec;
use crate::{Cause, Device, DeviceVec, Error, Item, Number, Result};

impl<T: Item> Jagged<T> {
    /// Uploads values and their offsets, one for each row and one for the end.
    pub fn from_host(device: &Device, values: &[T], offsets: &[usize]) -> Result<Self> {
        Self::new(DeviceVec::from_slice(device, values)?, Offsets::from_host(device, offsets)?)
    }

    /// Uploads nested vectors, or any other rows.
    pub fn from_rows(device: &Device, rows: impl IntoIterator<Item: AsRef<[T]>>) -> Result<Self> {
        let (rows, mut values, mut offsets) = (rows.into_iter(), Vec::new(), vec![0]);
        host_vec::reserve(&mut offsets, rows.size_hint().0)?;
        for row in rows {
            host_vec::extend_from_slice(&mut values, row.as_ref())?;
            host_vec::push(&mut offsets, values.len())?;
        }
        Self::from_host(device, &values, &offsets)
    }
}

impl<T: Number> Jagged<T> {
    /// Uploads rows that each start with their length: `[3, 1, 2, 3, 1, 4]` is `[[1, 2, 3], [4]]`.
    pub fn from_length_prefixed(device: &Device, flat: &[T]) -> Result<Self> {
        let (mut rows, mut position) = (Vec::new(), 0);
        while let Some((&length, rest)) = flat[position..].split_first() {
            let is_negative = length < T::from_bits(0);
            let refusal = Error::at(if is_negative { Cause::NegativeSize } else { Cause::Invalid }, position);
            let length = exactly::<T, usize>(length).ok_or(refusal)?;
            host_vec::push(&mut rows, rest.get(..length).ok_or(Error::at(Cause::OutOfRange, position))?)?;
            position += 1 + length;
        }
        Self::from_rows(device, rows)
    }
}

impl<T: Item, V: Values<T>> Jagged<T, V> {
    /// Waits for the values, and for their offsets, counted from zero.
    pub fn to_host(&self) -> Result<(Vec<T>, Vec<usize>)> {
        Ok((self.values.to_vec()?, self.offsets.to_vec()?))
    }

    /// Waits for the rows, as nested vectors.
    pub fn to_rows(&self) -> Result<Vec<Vec<T>>> {
        let (values, offsets) = self.to_host()?;
        let mut rows = host_vec::with_capacity(self.len())?;
        for ends in offsets.windows(2) {
            let mut row = Vec::new();
            host_vec::extend_from_slice(&mut row, &values[ends[0]..ends[1]])?;
            rows.push(row);
        }
        Ok(rows)
    }

    /// Waits for the rows, each after its length. A length that `T` cannot hold is an error, at that row.
    pub fn to_length_prefixed(&self) -> Result<Vec<T>>
    where
        T: Number,
    {
        let (values, offsets) = self.to_host()?;
        let mut flat = host_vec::with_capacity(values.len() + self.len())?;
        for (number, row) in offsets.windows(2).enumerate() {
            flat.push(exactly(row[1] - row[0]).ok_or(Error::at(Cause::Overflow, number))?);
            flat.extend_from_slice(&values[row[0]..row[1]]);
        }
        Ok(flat)
    }
}

/// The same number in another type, unless that would round it.
fn exactly<From: Number, To: Number>(number: From) -> Option<To> {
    <To as NumCast>::from(number).filter(|&converted| <From as NumCast>::from(converted) == Some(number))
}
