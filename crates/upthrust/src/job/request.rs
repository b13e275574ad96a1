//! All that a job knows, whatever its plan's type, and the outputs that it can be run into.

use std::ops::{Bound, Range};

use upthrust_device::internal::{Division, Divisor, Length};

use super::spills::Written;
use super::{Bindings, Destination, Filled, Lengths, Pipeline, Run};
use crate::memory::resolve;
use crate::runtime::Region;
use crate::{Cause, Count, Device, Error, Offsets, Result};

const WHOLE: (Bound<usize>, Bound<usize>) = (Bound::Unbounded, Bound::Unbounded);

pub(crate) struct Request<'a> {
    pub program: Box<dyn Pipeline + 'a>,
    pub bindings: Bindings<'a>,
    pub range: (Bound<usize>, Bound<usize>),
    /// The index and the count of each shard that is taken, of the range or of the shard before.
    pub shards: Vec<(usize, usize)>,
    pub limit: Option<&'a Count>,
    pub parts: Divisor,
}

impl<'a> Request<'a> {
    pub fn whole(program: Box<dyn Pipeline + 'a>, bindings: Bindings<'a>) -> Self {
        Self { program, bindings, range: WHOLE, shards: Vec::new(), limit: None, parts: Divisor::ONE }
    }

    pub fn device(&self) -> &'a Device {
        self.bindings.device.expect("a launcher binds a device or some memory")
    }

    pub fn is_whole(&self) -> bool {
        self.range == WHOLE && self.shards.is_empty() && self.limit.is_none()
    }

    /// The positions that it asks for, of a stage that has this extent and can be divided so.
    pub fn positions(&self, extent: usize, division: Division) -> Result<Range<usize>> {
        if self.shards.iter().any(|&(_, count)| count > 1) && division == Division::Indivisible {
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
        Run::prepare(self, Lengths::LeftOnDevice)?.execute(destinations, false)
    }

    pub(super) fn total(self, sizes: &[usize]) -> Result<Filled> {
        let (columns, count) = into_new(&mut Run::prepare(self, Lengths::LeftOnDevice)?, 1, sizes)?;
        Ok(Filled { columns, len: count.get()? })
    }

    pub(super) fn collect(self, sizes: &[usize]) -> Result<Filled> {
        collect(&mut Run::prepare(self, Lengths::Awaited)?, sizes)
    }

    pub(super) fn collect_rows(self, sizes: &[usize]) -> Result<(Filled, Offsets)> {
        let mut run = Run::prepare(self, Lengths::Awaited)?;
        let (range, filters) = (run.settle()?, run.length() == Length::Counted);
        let mut values = collect(&mut run, &[sizes, if filters { &[size_of::<usize>()] } else { &[] }].concat())?;
        run.spills.0.push(Written::known(
            Filled { columns: values.columns.clone(), len: values.len },
            filters,
            range.start,
        ));
        values.columns.truncate(sizes.len());

        run.survey()?;
        run.begin_stage()?;
        let rows_and_end = run.len();
        let (mut offsets, count) = into_new(&mut run, rows_and_end, &[size_of::<usize>()])?;
        // Offsets are trusted, so they must not come from a launch that was skipped.
        count.get()?;
        // SAFETY: the last stage of a plan by rows writes the offsets of the values that the stage before it wrote.
        let offsets = unsafe { Offsets::trusted(offsets.remove(0), 0, values.len) };
        Ok((values, offsets))
    }
}

pub(super) fn into_new(run: &mut Run, capacity: usize, sizes: &[usize]) -> Result<(Vec<Region>, Count)> {
    let columns = Region::columns(run.device, capacity, sizes)?;
    let [count, _] = run.execute([Destination { columns: &columns, capacity }, Destination::default()], false)?;
    Ok((columns, count))
}

fn collect(run: &mut Run, sizes: &[usize]) -> Result<Filled> {
    if run.length() == Length::Counted {
        return run.collect_counted(sizes).map(|[filled]| filled);
    }
    let (columns, count) = into_new(run, run.output_len(), sizes)?;
    Ok(Filled { columns, len: if run.is_limited() { count.get()? } else { run.output_len() } })
}
