//! Jagged arrays from and to Arrow's list arrays.

use std::ops::Range;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, ArrowPrimitiveType, GenericListArray, OffsetSizeTrait, PrimitiveArray};
use arrow_buffer::{ArrowNativeType, OffsetBuffer};
use arrow_schema::{DataType, Field};

use super::{Jagged, Values};
use crate::runtime::host_vec;
use crate::{Cause, Device, Error, Item, Result};

impl<T: Item + ArrowNativeType> Jagged<T> {
    /// Uploads a `List`, `LargeList` or `FixedSizeList` array whose items are of the Arrow type `P`. Of a sliced array,
    /// only its own rows are read.
    ///
    /// A null is refused: as [`Cause::NullRow`] at the first null row, or else as [`Cause::NullItem`] at the position
    /// that the first null item would have among [`Self::values`]. Another type is [`Error::ArrowType`].
    ///
    /// ```
    /// use arrow_array::ListArray;
    /// use arrow_array::types::Int32Type;
    /// use upthrust::{Cause, Device, Jagged};
    ///
    /// let device = Device::best()?;
    /// let rows = [Some(vec![Some(1), None]), Some(vec![Some(2), Some(3)]), Some(vec![])];
    /// let lists = ListArray::from_iter_primitive::<Int32Type, _, _>(rows);
    /// let error = Jagged::from_arrow::<Int32Type>(&device, &lists).unwrap_err();
    /// assert_eq!(error.bad_data(), Some((Cause::NullItem, 1)));
    ///
    /// let jagged = Jagged::from_arrow::<Int32Type>(&device, &lists.slice(1, 2))?;
    /// assert_eq!(jagged.to_rows()?, [vec![2, 3], vec![]]);
    /// assert_eq!(jagged.to_arrow::<Int32Type, i32>()?, lists.slice(1, 2));
    /// # Ok::<(), upthrust::Error>(())
    /// ```
    pub fn from_arrow<P: ArrowPrimitiveType<Native = T>>(device: &Device, lists: &dyn Array) -> Result<Self> {
        let mistyped = || Error::ArrowType { item: P::DATA_TYPE.to_string(), found: lists.data_type().to_string() };
        let (items, offsets) = parts_of(lists).ok_or_else(mistyped)?;
        let offsets = offsets?;
        let values = items.as_primitive_opt::<P>().ok_or_else(mistyped)?.values();
        let used = offsets[0]..offsets[lists.len()];
        refuse_nulls(lists, 0..lists.len(), Cause::NullRow)?;
        refuse_nulls(items, used.clone(), Cause::NullItem)?;
        let jagged = Self::from_host(device, &values[used], &offsets)?;
        jagged.values.region().arrow_type().get_or_init(|| items.data_type().clone());
        Ok(jagged)
    }
}

impl<T: Item + ArrowNativeType, V: Values<T>> Jagged<T, V> {
    /// Waits for the rows, as lists of the Arrow type `P`: a `ListArray` if `O` is `i32`, and a `LargeListArray` if it
    /// is `i64`. The first row whose end `O` cannot hold is an error. See [`Jagged::from_arrow`] for an example.
    ///
    /// Decimals and timestamps have the precision and scale, or the time zone, that `from_arrow` saw. Slices and copies
    /// of its values keep those. For other values they are unknown, which is [`Error::ArrowItemType`]: use
    /// [`to_arrow_as`](Self::to_arrow_as).
    ///
    /// The items' field is Arrow's default, which is named `item` and is nullable.
    pub fn to_arrow<P: ArrowPrimitiveType<Native = T>, O: OffsetSizeTrait>(&self) -> Result<GenericListArray<O>> {
        use DataType::{Decimal32, Decimal64, Decimal128, Decimal256, Timestamp};
        let item_type = match P::DATA_TYPE {
            Decimal32(..) | Decimal64(..) | Decimal128(..) | Decimal256(..) | Timestamp(..) => {
                self.values.region().arrow_type().get().cloned().ok_or_else(needs_item_type::<P>)?
            }
            whole_type => whole_type,
        };
        self.to_arrow_as::<P, O>(item_type)
    }

    /// Like [`Self::to_arrow`], with the items' data type given in full. One that is not of the kind `P` is
    /// [`Error::ArrowItemType`].
    ///
    /// ```
    /// use arrow_array::types::Decimal128Type;
    /// use arrow_schema::DataType;
    ///
    /// let cents = upthrust::Jagged::from_rows(&upthrust::Device::best()?, [[1999i128, 250]])?;
    /// let prices = cents.to_arrow_as::<Decimal128Type, i32>(DataType::Decimal128(10, 2))?;
    /// assert_eq!(prices.value_type(), DataType::Decimal128(10, 2));
    /// # Ok::<(), upthrust::Error>(())
    /// ```
    pub fn to_arrow_as<P: ArrowPrimitiveType<Native = T>, O: OffsetSizeTrait>(
        &self,
        item_type: DataType,
    ) -> Result<GenericListArray<O>> {
        if !PrimitiveArray::<P>::is_compatible(&item_type) {
            return Err(needs_item_type::<P>());
        }
        let offsets = narrowed(&self.offsets.to_vec()?)?;
        let items = PrimitiveArray::<P>::new(self.values.to_vec()?.into(), None).with_data_type(item_type.clone());
        Ok(GenericListArray::new(Arc::new(Field::new_list_field(item_type, true)), offsets, Arc::new(items), None))
    }
}

fn needs_item_type<P: ArrowPrimitiveType>() -> Error {
    Error::ArrowItemType { like: P::DATA_TYPE.to_string() }
}

/// The items of a list array, and the offsets of its rows among them, if the host has room for those.
fn parts_of(lists: &dyn Array) -> Option<(&ArrayRef, Result<Vec<usize>>)> {
    fn of_varying<O: OffsetSizeTrait>(lists: &GenericListArray<O>) -> (&ArrayRef, Result<Vec<usize>>) {
        (lists.values(), host_vec::collect(lists.offsets().iter().map(|offset| offset.as_usize())))
    }
    match lists.data_type() {
        DataType::List(_) => lists.as_list_opt::<i32>().map(of_varying),
        DataType::LargeList(_) => lists.as_list_opt::<i64>().map(of_varying),
        // Slicing such an array also slices its items.
        _ => lists.as_fixed_size_list_opt().map(|lists| {
            (lists.values(), host_vec::collect((0..=lists.len()).map(|row| row * lists.value_length() as usize)))
        }),
    }
}

/// The position is counted from the start of `used`.
fn refuse_nulls(array: &dyn Array, used: Range<usize>, cause: Cause) -> Result<()> {
    let nulls = array.nulls().map(|nulls| nulls.slice(used.start, used.len())).filter(|nulls| nulls.null_count() > 0);
    let first = nulls.and_then(|nulls| nulls.iter().position(|is_valid| !is_valid));
    first.map_or(Ok(()), |position| Err(Error::at(cause, position)))
}

/// The offsets must rise from zero.
fn narrowed<O: OffsetSizeTrait>(offsets: &[usize]) -> Result<OffsetBuffer<O>> {
    let mut narrow = host_vec::with_capacity(offsets.len())?;
    for (index, &offset) in offsets.iter().enumerate() {
        narrow.push(O::from_usize(offset).ok_or_else(|| Error::at(Cause::Overflow, index - 1))?);
    }
    Ok(OffsetBuffer::new(narrow.into()))
}

/// A test through `to_arrow` would need 2 GiB of items.
#[test]
fn the_first_row_that_ends_too_late_is_named() {
    let offsets = [0, 5, i32::MAX as usize, 1 << 31, 1 << 32];
    assert_eq!(narrowed::<i32>(&offsets[..3]).unwrap()[..], [0, 5, i32::MAX]);
    assert_eq!(narrowed::<i32>(&offsets).unwrap_err().bad_data(), Some((Cause::Overflow, 2)));
    assert_eq!(narrowed::<i64>(&offsets).unwrap()[4], 1 << 32);
}
