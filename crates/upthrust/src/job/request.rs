//! All that a job knows, whatever its plan's type, and the outputs that it can be run into.

use std::ops::{Bound, Range};

use upthrust_device::internal::{Divisor, Length};

use super::{Bindings, Count, Destination, Filled, Program, Run};
use crate::memory::{Region, resolve};
use crate::{Cause, Device, Error, Offsets, Result};

const WHOLE: (Bound<usize>, Bound<usize>) = (Bound::Unbounded, Bound::Unbounded);

pub(crate) struct Request<'a> {
    pub program: Box<dyn Program + 'a>,
    pub bindings: Bindings<'a>,
    pub range: (Bound<usize>, Bound<usize>),
    /// The index and the count of each shard that is taken, of the range or of the shard before.
    pub shards: Vec<(usize, usize)>,
    pub limit: Option<&'a Count>,
    pub parts: Divisor,
}

impl<'a> Request<'a> {
    pub fn whole(program: Box<dyn Program + 'a>, bindings: Bindings<'a>) -> Self {
        Self { program, bindings, range: WHOLE, shards: Vec::new(), limit: None, parts: Divisor::ONE }
    }

    pub fn device(&self) -> &'a Device {
        self.bindings.device.expect("a launcher binds a device or some memory")
    }

    pub fn is_whole(&self) -> bool {
        self.range == WHOLE && self.shards.is_empty() && self.limit.is_none()
    }

    /// The positions that it asks for, of a source of this extent.
    pub fn positions(&self, extent: usize) -> Result<Range<usize>> {
        if self.shards.iter().any(|&(_, count)| count > 1) && !self.program.runs_in_shards() {
            return Err(Error::NotShardable { pipeline: self.program.kernels().pipeline });
        }
        self.shards.iter().try_fold(resolve(self.range, extent)?, |whole, &(index, count)| {
            let edge = |index: usize| whole.start + (whole.len() as u128 * index as u128 / count as u128) as usize;
            if index < count { Ok(edge(index)..edge(index + 1)) } else { Err(Error::at(Cause::OutOfRange, index)) }
        })
    }

    pub(super) fn write(self, sizes: &[usize], outputs: [Vec<Region>; 2]) -> Result<[Count; 2]> {
        let mut destinations = [Destination::default(); 2];
        for (destination, columns) in destinations.iter_mut().zip(&outputs) {
            let mut lens = columns.iter().zip(sizes).map(|(column, size)| column.bytes() / size);
            *destination = Destination { columns, capacity: lens.next().unwrap_or(0) };
            lens.try_for_each(|len| Error::unless_equal(len, destination.capacity))?;
        }
        Run::prepare(self, true)?.execute(destinations, false)
    }

    pub(super) fn total(self, sizes: &[usize]) -> Result<Filled> {
        let (columns, count) = into_new(&mut Run::prepare(self, false)?, 1, sizes)?;
        Ok(Filled { columns, len: count.get()? })
    }

    pub(super) fn collect(self, sizes: &[usize]) -> Result<Filled> {
        collect(&mut Run::prepare(self, false)?, sizes)
    }

    pub(super) fn collect_rows(self, sizes: &[usize]) -> Result<(Filled, Offsets)> {
        let mut run = Run::prepare(self, false)?;
        let (range, filters) = (run.settle()?, run.program().length() == Length::Counted);
        let mut values = collect(&mut run, &[sizes, if filters { &[size_of::<usize>()] } else { &[] }].concat())?;
        let positions = values.columns.pop_if(|_| filters);
        run.set_range(range);
        let offsets = run.find_rows(positions.as_ref(), values.len)?;
        Ok((values, offsets))
    }
}

pub(super) fn into_new(run: &mut Run, capacity: usize, sizes: &[usize]) -> Result<(Vec<Region>, Count)> {
    let columns = Region::columns(run.device, capacity, sizes)?;
    let [count, _] = run.execute([Destination { columns: &columns, capacity }, Destination::default()], false)?;
    Ok((columns, count))
}

fn collect(run: &mut Run, sizes: &[usize]) -> Result<Filled> {
    if run.program().length() == Length::Counted {
        return run.collect_counted(sizes).map(|[filled]| filled);
    }
    let (columns, count) = into_new(run, run.output_len(), sizes)?;
    Ok(Filled { columns, len: if run.is_limited() { count.get()? } else { run.output_len() } })
}
