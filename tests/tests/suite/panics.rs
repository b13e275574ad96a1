//! A panic in a pipeline is an ordinary error, in every engine. No other thread hangs or writes outside the output, and
//! the device and its other data go on working.

use upthrust::{Device, DeviceSlice, DeviceVec, FlatTree, Jagged, Result};
use upthrust_tests::pipelines::panics::*;
use upthrust_tests::pipelines::{PANIC_LINE, refuses_seven};

use crate::support::*;

const MARGIN: usize = 100;

/// Enough items for many tiles: on a GPU, for more than it can run at once.
fn len_for(device: &Device) -> usize {
    match device.name() {
        "CPU" => 200_000,
        _ if is_slow(device) => 40_000,
        _ => 6_000_000,
    }
}

#[track_caller]
fn assert_panicked_at<T>(result: Result<T>, file: &str, line: u32) {
    let error = result.err().expect("it did not fail");
    assert!(error.panic_place().is_some_and(|place| place.0.ends_with(file) && place.1 == line), "{error}");
}

/// Runs `call` on each of these inputs, into an output that is as long and that lies between two margins. It must
/// fail, spoil its output alone, and afterwards still give for sound items what the CPU gives.
#[track_caller]
fn check_inputs(
    device: &Device,
    inputs: impl IntoIterator<Item = Vec<u32>>,
    call: impl Fn(&DeviceSlice<u32>, &mut DeviceSlice<u32>) -> Result<()>,
) -> Result<()> {
    let (len, sound) = (len_for(device), random_below(3, len_for(device), 1));
    let (old, bystander) = (Vec::from_iter(0..(len + 2 * MARGIN) as u32), upload(device, &sound));
    for input in inputs {
        let mut buffer = upload(device, &old);
        let mut output = buffer.slice_mut(MARGIN..MARGIN + len)?;
        let outcome = call(&upload(device, &input), &mut output).and_then(|()| output.verify());
        assert_panicked_at(outcome, "pipelines/panics.rs", WEIGHT_LINE);
        assert_holds(&*buffer.slice(..MARGIN)?, &old[..MARGIN]);
        assert_holds(&*buffer.slice(MARGIN + len..)?, &old[MARGIN + len..]);
    }
    let result_on = |items: &DeviceSlice<u32>| {
        let mut output = upload(items.device(), &old[..len]);
        call(items, &mut output).and_then(|()| output.to_vec())
    };
    assert_same(&result_on(&bystander)?, &result_on(&upload(&Device::cpu(), &sound))?);
    Ok(())
}

/// [`check_inputs`], with one bad item in the first lane, in a last lane, in the middle, and in the last tile.
#[track_caller]
fn check(device: &Device, call: impl Fn(&DeviceSlice<u32>, &mut DeviceSlice<u32>) -> Result<()>) -> Result<()> {
    let len = len_for(device);
    let with_bad_item = |position: usize| {
        let mut items = random_below(3, len, 1);
        items[position] = BAD;
        items
    };
    check_inputs(device, [0, 127, len / 2 + 77, len - 2].map(with_bad_item), call)
}

/// [`check`], and also with items of which only a total over several tiles is bad, which a look-back then meets.
#[track_caller]
fn check_totals(device: &Device, call: impl Fn(&DeviceSlice<u32>, &mut DeviceSlice<u32>) -> Result<()>) -> Result<()> {
    check(device, &call)?;
    check_inputs(device, [vec![BAD / (len_for(device) as u32 / 2); len_for(device)]], call)
}

fn in_rows_of(items: &DeviceSlice<u32>, row_len: usize) -> Result<Jagged<u32>> {
    Jagged::from_lengths(items.to_device_vec()?, &*DeviceVec::filled(items.device(), row_len, items.len() / row_len)?)
}

on_every_device! {
    fn a_pipeline_that_could_panic_runs_when_its_data_fill_the_cap(device) {
        let (items, mut output) = (upload(device, &[1; 4096]), DeviceVec::zeroed(device, 4096)?);
        let expected = in_a_map(&items).collect()?.to_vec()?;
        device.set_memory_cap(Some(device.counters().bytes_in_use));
        for _ in 0..100 {
            in_a_map(&items).write_to(&mut output)?;
        }
        assert_holds(&output, &expected);
    }

    fn the_usual_mistakes_have_their_lines_and_the_device_survives(device) {
        let table = upload(device, &[10, 20, 30]);
        for mistake in 0..3 {
            assert_panicked_at(usual_mistakes(&table, mistake).get(), "pipelines/panics.rs", MISTAKES_LINE + mistake);
            assert_eq!(table.sum()?, 60);
        }
    }

    fn a_panic_follows_what_is_derived_and_keeps_its_own_place(device) {
        let derived = |first: Result<DeviceVec<u32>>| first?.reversed()?.to_vec();
        let (unlucky, heavy) = (upload(device, &[7; 300]), upload(device, &[BAD]));
        let (first, second) = (refuses_seven(&unlucky).collect(), in_a_map(&heavy).collect());
        assert_panicked_at(derived(second), "pipelines/panics.rs", WEIGHT_LINE);
        assert_panicked_at(derived(first), "pipelines/mod.rs", PANIC_LINE);
    }

    fn maps_and_scatters_stop(device) {
        check(device, |items, output| in_a_map(items).write_to(output).map(drop))?;
        check(device, |items, output| in_a_scatter(items, output).run().map(drop))?;
        check(device, |items, output| in_a_histogram(items, &mut output.slice_mut(..3)?).run().map(drop))?;
    }

    fn reductions_stop(device) {
        check_totals(device, |items, output| in_a_reduction(items).get_into(output).map(drop))?;
    }

    fn scans_stop(device) {
        check_totals(device, |items, output| in_a_scan(items).write_to(output).map(drop))?;
        check_totals(device, |items, output| in_a_scan_of_a_filter(items).write_to(output).map(drop))?;
    }

    fn scans_of_wide_items_stop(device) {
        for position in [0, 1000, 2999] {
            let mut items = upload(device, &[1; 3000]);
            items.set(position, BAD)?;
            let outcome = in_a_wide_scan(&items).collect().and_then(|totals| totals.verify());
            assert_panicked_at(outcome, "pipelines/panics.rs", WEIGHT_LINE);
        }
        assert_eq!(in_a_wide_scan(&upload(device, &[1; 3000])).collect()?.get(2999)?, [3000; 40]);
    }

    fn filters_stop(device) {
        check(device, |items, output| in_a_predicate(items).write_to(output).map(drop))?;
        check(device, |items, output| in_a_filter_of_loops(items).write_to(output).map(drop))?;
        check(device, |items, output| {
            output.fill_sequence(0, 1)?;
            let kept = in_a_retain(items, output).run()?.get()?;
            output.slice_mut(kept..)?.fill(0)
        })?;
    }

    fn expansions_stop(device) {
        check(device, |items, output| in_the_sizes_of_an_expansion(items).write_to(output).map(drop))?;
        check(device, |items, output| in_the_items_of_an_expansion(&in_rows_of(items, 4)?).write_to(output).map(drop))?;
    }

    fn work_by_key_stops(device) {
        check(device, |items, output| in_a_scan_by_key(items).write_to(output).map(drop))?;
        check(device, |items, output| {
            in_a_comparison_of_keys(items).write_to((&mut *items.to_device_vec()?, output)).map(drop)
        })?;
    }

    fn row_totals_stop(device) {
        let totals = |items: &DeviceSlice<u32>, row_len, output: &mut DeviceSlice<u32>| {
            let rows = in_rows_of(items, row_len)?;
            in_row_totals(&rows).write_to(&mut *output.slice_mut(..rows.len())?).map(drop)
        };
        check(device, |items, output| totals(items, 4, output))?;
        check(device, |items, output| totals(items, 1000, output))?;
        check_totals(device, |items, output| totals(items, items.len(), output))?;
    }

    fn sorts_stop(device) {
        check(device, |items, output| in_a_sort(items).write_to(output).map(drop))?;
        check(device, |items, output| in_a_sort_of_rows(&in_rows_of(items, 40)?).write_to(output).map(drop))?;
    }

    fn merges_and_set_operations_stop(device) {
        // The items are sorted first, so that the CPU's result is the same. The bad one then comes last.
        let halves = |items: &DeviceSlice<u32>| {
            let mut sorted = items.to_device_vec()?;
            sorted.sort()?;
            let (low, high) = sorted.split_at(sorted.len() / 2)?;
            Ok((high.to_device_vec()?, low.to_device_vec()?))
        };
        check(device, |items, output| halves(items).and_then(|(a, b)| in_a_merge(&a, &b).write_to(output).map(drop)))?;
        check(device, |items, output| {
            halves(items).and_then(|(a, b)| in_a_set_operation(&a, &b).write_to(output).map(drop))
        })?;
    }

    fn folds_of_trees_stop(device) {
        check(device, |items, output| {
            // Of many items, a node takes the greatest of each group, so that a bad one is kept.
            let payloads = Vec::from_iter(items.to_vec()?.chunks(items.len() / 4000).flat_map(|group| group.iter().max()).copied());
            let children = |&id: &usize| (3 * id + 1..payloads.len()).take(3);
            let tree = FlatTree::from_handles(items.device(), 0, |&id| id, children, |&id| (payloads[id], ""))?;
            in_a_fold(&tree, &mut output.slice_mut(..payloads.len())?).run().map(drop)
        })?;
    }

    fn kernels_stop(device) {
        check(device, |items, output| {
            if items.device().runs_kernels() {
                return in_a_kernel(items, output).launch(items.len().div_ceil(128));
            }
            let mut items = in_a_map(items).collect()?.to_vec()?;
            items.chunks_mut(128).for_each(|block| block.copy_from_slice(&running(block.iter().copied(), |a, b| a + b)));
            output.copy_from_slice(&items)
        })?;
    }

    fn pages_and_replays_stop(device) {
        let (mut items, mut totals) = (upload(device, &[1; 5000]), DeviceVec::zeroed(device, 5000)?);
        let (mut recording, _) = device.record(|| in_a_scan(&items).write_to(&mut totals))?;
        items.set(4000, BAD)?;
        let outcome = recording.replay((&items, &mut totals)).and_then(|()| totals.verify());
        assert_panicked_at(outcome, "pipelines/panics.rs", WEIGHT_LINE);
        assert_panicked_at(in_a_predicate(&items).pages(10).collect::<Result<Vec<_>>>(), "pipelines/panics.rs", WEIGHT_LINE);

        items.set(4000, 1)?;
        recording.replay((&items, &mut totals))?;
        assert_eq!(totals.get(4999)?, 4999);
    }
}

#[test]
fn a_panic_on_the_host_has_its_message() {
    for device in [Device::cpu(), Device::emulator(0)] {
        let error = refuses_seven(&upload(&device, &[1, 7])).collect().unwrap_err();
        let expected =
            format!("the pipeline `refuses_seven` panicked at tests/src/pipelines/mod.rs:{PANIC_LINE}: unlucky");
        assert_eq!(error.to_string(), expected);
    }
}
