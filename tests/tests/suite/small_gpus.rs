//! Grids that are sized for a GPU of one multiprocessor, on which short inputs reach every limit on blocks.

use upthrust::prelude::*;
use upthrust::{Device, Jagged, Result};

use crate::support::*;

#[test]
fn few_blocks_give_the_same_results() -> Result<()> {
    let (device, host) = (&Device::emulator_with_shared_memory(1, 64 << 10), random_below(50_000, 70_001, 1));
    let (numbers, mut sorted) = (upload(device, &host), host.clone());
    sorted.sort_unstable();
    assert_holds(&*numbers.sorted()?, &sorted);
    assert_eq!(numbers.position(host[69_999])?, host.iter().position(|&number| number == host[69_999]));
    let below = |end| sorted.partition_point(|&number| number < end);
    assert_holds(
        &*numbers.histogram(0..50_000, 5)?,
        &[0, 1, 2, 3, 4].map(|bin| below(10_000 * (bin + 1)) - below(10_000 * bin)),
    );
    let halved = gpu!(|numbers: Slice<u32>| numbers.map(|number| number / 2)).collect()?;
    assert_holds(&halved, &Vec::from_iter(host.iter().map(|number| number / 2)));

    let rows = rows_of::<u32>(&random_below(400, 600, 2), 3);
    let greatest = Vec::from_iter(rows.iter().map(|row| row.iter().copied().fold(0, u32::max)));
    assert_holds(&*Jagged::from_rows(device, &rows)?.reduce_rows(0, Max)?, &greatest);
    Ok(())
}
