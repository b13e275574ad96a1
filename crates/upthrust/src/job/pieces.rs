//! Runs a job whose output has an unknown length piece by piece, in memory that follows what it keeps.

use std::ops::Range;
use std::time::Instant;

use upthrust_device::internal::Length;

use super::pace::{Density, Pace};
use super::request::into_new;
use super::tuning::{FIRST_BYTES, MOST_GROWTH, SHORTEST_PIECE};
use super::{Destination, Run};
use crate::runtime::Region;
use crate::{Device, Result};

/// One column for each size, and the number of items in them.
pub(super) struct Filled {
    pub columns: Vec<Region>,
    pub len: usize,
}

/// An output that is being appended to.
struct Growing<'a> {
    device: &'a Device,
    sizes: &'a [usize],
    filled: Filled,
    capacity: usize,
    density: Density,
}

impl<'a> Growing<'a> {
    fn new(device: &'a Device, sizes: &'a [usize]) -> Result<Self> {
        let filled = Filled { columns: Region::columns(device, 0, sizes)?, len: 0 };
        Ok(Self { device, sizes, filled, capacity: 0, density: Density::ALL })
    }

    fn room(&self) -> usize {
        self.capacity - self.filled.len
    }

    fn reserve(&mut self, room: usize) -> Result<()> {
        if room <= self.room() {
            return Ok(());
        }
        let len = self.filled.len;
        if len == 0 {
            *self = Self { density: self.density, ..Self::new(self.device, self.sizes)? };
        }
        let moved = Region::columns(self.device, len.saturating_add(room), self.sizes)?;
        for ((to, from), size) in moved.iter().zip(&self.filled.columns).zip(self.sizes) {
            // SAFETY: the parts are equally long, and the new one has no other user.
            unsafe { to.part(0..len * size).copy_from(&from.part(0..len * size)) }?;
        }
        (self.filled.columns, self.capacity) = (moved, len + room);
        Ok(())
    }

    /// Makes the room that the next `piece` of the `remaining` positions is expected to need, as far as what has been
    /// kept so far justifies.
    fn prepare(&mut self, piece: usize, remaining: usize, first_bytes: usize) {
        let item_bytes = self.sizes.iter().sum::<usize>().max(1);
        let justified = (first_bytes / item_bytes).max(self.filled.len.saturating_mul(MOST_GROWTH));
        let affordable = (self.device.pool().room() / 3 / item_bytes).saturating_sub(self.filled.len);
        let wanted = self.density.kept_of(remaining).min(justified).min(affordable);
        if self.room() < self.density.kept_of(piece).min(wanted / 2 + 1) {
            // It is only a guess. What is really needed is asked for again.
            _ = self.reserve(wanted);
        }
    }

    fn tail(&self) -> Vec<Region> {
        let tail = |(column, size): (&Region, &usize)| column.part(self.filled.len * size..self.capacity * size);
        self.filled.columns.iter().zip(self.sizes).map(tail).collect()
    }
}

impl Run<'_> {
    /// The outputs of a plan that counts its items.
    pub(super) fn collect_counted<const SIDES: usize>(&mut self, sizes: &[usize]) -> Result<[Filled; SIDES]> {
        let (Range { mut start, end }, mut pace) = (self.settle()?, Pace::of(self));
        let (device, in_pieces) = (self.device, self.runs_in_pieces());
        let mut sides = (0..SIDES).map(|_| Growing::new(device, sizes)).collect::<Result<Vec<_>>>()?;
        // A plan that has to start again if its output overflows gets a larger first try.
        let first_bytes = if in_pieces { FIRST_BYTES } else { FIRST_BYTES.max(self.bytes_read()) };
        while start < end {
            let mut len = if in_pieces { pace.stride.min(end - start) } else { end - start };
            for side in &mut sides {
                side.prepare(len, end - start, first_bytes);
                if in_pieces {
                    len = side.density.fitting(len, side.room()).max(len.min(SHORTEST_PIECE));
                }
            }
            self.set_range(start..start + len);
            let counts = self.append(&mut sides, &mut pace)?;
            for (side, count) in sides.iter_mut().zip(counts) {
                (side.filled.len, side.density) = (side.filled.len + count, Density::seen(count, len));
            }
            start += len;
        }
        self.verify_arguments()?;
        let mut sides = sides.into_iter();
        Ok([(); SIDES].map(|()| sides.next().expect("there is an output for each side").filled))
    }

    /// Runs the present range into the outputs' room, again if they have to grow for it, and returns its counts.
    fn append(&mut self, sides: &mut [Growing], pace: &mut Pace) -> Result<[usize; 2]> {
        loop {
            let tails: Vec<_> = sides.iter().map(Growing::tail).collect();
            let mut destinations = [Destination::default(); 2];
            for ((destination, columns), side) in destinations.iter_mut().zip(&tails).zip(&*sides) {
                *destination = Destination { columns, capacity: side.room() };
            }
            let counts = self.execute_timed(destinations, pace)?;
            drop(tails);
            if sides.iter().zip(counts).all(|(side, count)| count <= side.room()) {
                return Ok(counts);
            }
            // Room never shrinks, so even an impure filter cannot keep this going for ever.
            sides.iter_mut().zip(counts).try_for_each(|(side, count)| side.reserve(count))?;
        }
    }

    fn execute_timed(&mut self, destinations: [Destination; 2], pace: &mut Pace) -> Result<[usize; 2]> {
        let launched = Instant::now();
        let [first, second] = self.execute(destinations, true)?;
        let counts = [first.get()?, second.get()?];
        pace.record(self.len(), launched.elapsed());
        Ok(counts)
    }

    /// The number of items that a sequence yields.
    pub(super) fn count(&mut self, sizes: &[usize]) -> Result<usize> {
        let (Range { mut start, end }, mut pace, mut total) = (self.settle()?, Pace::of(self), 0);
        let is_counted = self.length() == Length::Counted;
        if self.length() == Length::PerRow {
            return into_new(self, self.output_len(), sizes)?.1.get();
        }
        if !is_counted && !self.is_fallible() {
            return self.verify_arguments().map(|()| end - start);
        }
        // Without a filter the number is known, but the items have to be made in order to find their faults.
        let mut unread = Growing::new(self.device, sizes)?;
        if !is_counted {
            unread.prepare(end - start, end - start, FIRST_BYTES);
            unread.reserve(1)?;
        }
        while start < end {
            let len = match is_counted {
                // A cut would add a run to a reduction by key.
                true if !self.runs_in_pieces() => end - start,
                true => pace.stride.min(end - start),
                false => pace.stride.min(end - start).min(unread.room()),
            };
            self.set_range(start..start + len);
            let destination = Destination { columns: &unread.filled.columns, capacity: len.min(unread.room()) };
            total += self.execute_timed([destination, Destination::default()], &mut pace)?[0];
            start += len;
        }
        self.verify_arguments().map(|()| total)
    }
}
