//! Chooses and launches the kernels of a sort.

use std::mem::MaybeUninit;

use upthrust_device::internal::radix::{Piece, is_short, longest_lone_row, piece_len};
use upthrust_device::internal::{Divisor, Order};

use super::route::{Route, overwriting};
use crate::algorithms::moves::gather;
use crate::algorithms::{Erased, Indices, with_float_or_bits, with_type};
use crate::kernels::radix as kernels;
use crate::runtime::Reserve;
use crate::{DeviceSlice, DeviceVec, Error, Number, Offsets, Result};

/// Below this, a launch to widen ranks costs more than narrow ones save.
const FEWEST_NARROW_RANKS: usize = 1 << 16;

/// How to sort. A lack of memory shows before any key has moved, so it cannot leave them encoded or parted from their
/// values: buffers are allocated first, and a [`Reserve`] serves the launches.
#[derive(Clone, Copy)]
pub struct Sort<'a> {
    order: Order,
    key_size: usize,
    /// How many of the keys' bytes, from the lowest, can differ.
    places: usize,
    rows: Option<&'a Offsets>,
}

/// The rows that take sweeps. With no pieces, the keys are one row.
struct LongRows {
    count: usize,
    pieces: DeviceVec<Piece>,
}

impl<'a> Sort<'a> {
    pub fn ascending<T: Number>() -> Self {
        Self::new(Order::ascending(T::FORMAT))
    }

    pub fn descending<T: Number>() -> Self {
        Self::new(Order::descending(T::FORMAT))
    }

    pub fn new(order: Order) -> Self {
        let key_size = order.format().bytes();
        Self { order, key_size, places: key_size, rows: None }
    }

    /// For unsigned keys of which none is greater.
    pub fn up_to(self, greatest: usize) -> Self {
        Self { places: self.places.min(greatest.max(1).ilog2() as usize / 8 + 1), ..self }
    }

    /// Sorts each row by itself. The rows must hold just the keys.
    pub fn within(self, rows: &'a Offsets) -> Self {
        Self { rows: Some(rows), ..self }
    }

    pub fn keys(self, keys: Route) -> Result<()> {
        self.with_ranks(&keys, &Route::fresh(keys.device(), 0, 0)?)
    }

    /// For each sorted key, the rank in its row that it came from.
    pub fn ranks(self, keys: Erased) -> Result<DeviceVec<usize>> {
        let keys = Route::dead_end(keys)?;
        // Sweeps move narrow ranks quicker, by more than it takes to widen those.
        let is_narrow = self.rows.is_none() && (FEWEST_NARROW_RANKS..=u32::MAX as usize).contains(&keys.len());
        let ranks =
            Route::fresh(keys.device(), keys.len(), if is_narrow { size_of::<u32>() } else { size_of::<usize>() })?;
        self.with_ranks(&keys, &ranks)?;
        if !is_narrow {
            return Ok(ranks.to.into_vec());
        }
        DeviceVec::written_by(keys.device(), keys.len(), |wide| {
            crate::kernels::widen(ranks.to.items(), u32::FORMAT).write_to(wide.cast_mut()).map(drop)
        })
    }

    /// Sorts one row of keys, and moves their values.
    pub fn pairs(self, keys: Route, values: Route) -> Result<()> {
        let len = keys.len();
        Error::unless_equal(len, values.len())?;
        keys.device().expect_same(values.device())?;
        let is_short = len <= longest_lone_row(self.key_size);
        if !is_short && matches!(values.item_size, 4 | 8) {
            return self.sweep(&keys, &values, &LongRows::one(&keys));
        }
        if !is_short && matches!(values.item_size, 1..4) {
            return self.with_padded(&keys, &values);
        }
        let format = if is_short || len > u32::MAX as usize { usize::FORMAT } else { u32::FORMAT };
        let ranks = Route::fresh(keys.device(), len, format.bytes())?;
        let input = values.from.items::<u8>();
        let copy = values.is_in_place.then(|| input.to_device_vec()).transpose()?;
        let _for_the_gather = Reserve::new(keys.device(), 0)?;
        self.with_ranks(&keys, &ranks)?;
        gather(
            Erased { bytes: copy.as_deref().unwrap_or(input), item_size: values.item_size },
            Indices { bytes: ranks.to.items(), format },
            values.to.clone().items_mut(),
        )
    }

    /// Moves values of up to three bytes in a word each, which is quicker than fetching them by their ranks.
    fn with_padded(self, keys: &Route, values: &Route) -> Result<()> {
        let (from, to) = (&values.from, &mut values.to.clone());
        let mut words = match values.item_size {
            3 => kernels::padded_triples(from.items()).collect()?,
            size => with_type!(size, T in [1 => u8, _ => u16] => kernels::padded::<T>(from.items()).collect()?),
        };
        let _for_the_way_back = Reserve::new(keys.device(), 0)?;
        self.sweep(keys, &Route::in_place(&mut words), &LongRows::one(keys))?;
        match values.item_size {
            3 => kernels::unpadded_triples(&words).write_to(to.items_mut()),
            size => {
                with_type!(size, T in [1 => u8, _ => u16] => kernels::unpadded::<T>(&words).write_to(to.items_mut()))
            }
        }
        .map(drop)
    }

    /// Either output may be empty, if it is not wanted. Where rows can be short, ranks must be `usize`.
    fn with_ranks(self, keys: &Route, ranks: &Route) -> Result<()> {
        let (device, len) = (keys.device(), keys.len());
        let Some(rows) = self.rows.filter(|rows| rows.len() > 1) else {
            return match len <= longest_lone_row(self.key_size) {
                true => self.in_one_launch(keys, ranks, None),
                false => self.sweep(keys, ranks, &LongRows::one(keys)),
            };
        };
        let long_rows = LongRows::among(rows, piece_len(self.key_size, ranks.item_size))?;
        let mut marks = DeviceVec::zeroed(device, len.div_ceil(u32::BITS as usize))?;
        kernels::mark_starts(rows, &mut marks).run()?;
        // The short rows come last, since they need no buffers.
        let _for_short_rows = Reserve::new(device, 0)?;
        long_rows.map_or(Ok(()), |long_rows| self.sweep(keys, ranks, &long_rows))?;
        self.in_one_launch(keys, ranks, Some(&marks))
    }

    /// Sorts the short rows among those that are marked. With no marks, the keys are one row, and few enough.
    fn in_one_launch(self, keys: &Route, ranks: &Route, marks: Option<&DeviceSlice<u32>>) -> Result<()> {
        let (sorted, found) = (&mut keys.to.clone(), &mut ranks.to.clone());
        overwriting([keys], || {
            with_float_or_bits!(self.order.format(), K => {
                let (input, sorted) = (keys.from.items::<K>(), sorted.items_mut());
                let found = found.items_mut();
                // SAFETY: the marks are of these keys' rows, and each output is as long as the keys, or empty.
                unsafe {
                    match marks {
                        Some(marks) => kernels::sort_short_rows(input, self.order, marks, sorted, found).run(),
                        None => kernels::sort_lone_row(input, self.order, sorted, found).run(),
                    }
                }
            })
            .map(drop)
        })
    }

    /// The values must be of 0, 4 or 8 bytes, and the pieces cut for them.
    fn sweep(self, keys: &Route, values: &Route, rows: &LongRows) -> Result<()> {
        let is_dead_end = keys.to.bytes() == 0;
        let sorted =
            &mut if is_dead_end { Route::fresh(keys.device(), keys.len(), self.key_size)?.to } else { keys.to.clone() };
        let (moved, places) = (&mut values.to.clone(), self.places as u32);
        let addresses = [keys, values]
            .map(|Route { from, .. }| if from.bytes() > 0 { from.address().expose_provenance() } else { 0 });
        overwriting([keys, values], || {
            with_float_or_bits!(self.order.format(), K => with_type!(values.item_size, V in [0 => (), 4 => MaybeUninit<u32>, _ => MaybeUninit<u64>] => {
                let (keys, values) = (keys.from.items(), values.from.items());
                let (sorted, moved) = (sorted.items_mut(), moved.items_mut());
                // SAFETY: the pieces are of these keys' rows, and a route's output is its input or apart from it.
                unsafe {
                    kernels::sort_long_rows::<K, V>(keys, values, addresses, rows.count, &rows.pieces, self.order, places, sorted, moved)
                }
                .run()
            }))
            .map(drop)
        })
    }
}

impl LongRows {
    fn one(keys: &Route) -> Self {
        Self { count: 1, pieces: DeviceVec::new(keys.device()) }
    }

    /// It waits to learn whether there are any, unless all rows together are short.
    fn among(rows: &Offsets, piece_len: usize) -> Result<Option<Self>> {
        if is_short(0, rows.total()) {
            return Ok(None);
        }
        let (starts, ends) = kernels::long_rows(rows).collect()?;
        if starts.is_empty() {
            return Ok(None);
        }
        let counts = kernels::count_pieces(&starts, &ends, Divisor::new(piece_len)).collect()?;
        let pieces = kernels::pieces_of_rows(&starts, &ends, &Offsets::from_lengths(&counts)?, piece_len).collect()?;
        Ok(Some(Self { count: starts.len(), pieces }))
    }
}
