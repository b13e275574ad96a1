//! Selections of device memory, built in and in pipelines.

use std::iter::zip;

use upthrust::{Cause, DenseMatrix, Device, Error, Layout, Result, Selection};
use upthrust_tests::pipelines::layouts::*;

use super::*;
use crate::support::*;

#[track_caller]
fn views<T: Plain>(device: &Device, items: &[T], selection: Selection, indices: &[usize]) -> Result<()> {
    let (mut buffer, values) = (skewed(device, items, 1), random::<T>(indices.len(), 2));
    let mut on_device = buffer.slice_mut(1..)?;
    assert_writes(device, (3, indices.len()), &picked(items, indices), |output| {
        on_device.at(selection)?.copy_to(output)
    });
    on_device.at_mut(selection)?.copy_from_slice(&values)?;
    assert_holds(&on_device, &overwritten(items, indices, &values));
    on_device.at_mut(selection)?.fill(items[0])?;
    assert_holds(&on_device, &overwritten(items, indices, &vec![items[0]; indices.len()]));
    Ok(())
}

fn views_every_selection<T: Plain>(device: &Device) -> Result<()> {
    let (items, (layouts, indices)) = (random::<T>(ROOM, 1), all_cases());
    cases().iter().try_for_each(|(layout, indices)| views(device, &items, (*layout).into(), indices))?;
    views(device, &items, (&layouts).into(), &indices)?;
    views(device, &items, (&indices[900..2200]).into(), &indices[900..2200])
}

on_every_device! {
    fn items_of_any_size_are_read_written_and_filled(device) {
        for_each_type!(views_every_selection(device): u8, u16, u32, u64, u128, [u8; 3], [u64; 5]);
        views(device, &random::<[u32; 256]>(9, 1), Layout::strided(8, -3, 3).into(), &[8, 5, 2])?;
    }

    fn a_layout_is_viewed_without_the_host(device) {
        let (mut items, matrix) = (upload(device, &[1, 2, 3, 4]), DenseMatrix::column_major(2, 2));
        let before = device.counters();
        items.copy_within(matrix.row(0), matrix.column(1))?;
        let after = device.counters();
        assert_eq!((after.uploads, after.downloads, after.waits), (before.uploads, before.downloads, before.waits));
        assert_holds(&items, &[1, 2, 1, 3]);
    }

    fn strides_of_one_buffer_may_overlap(device) {
        let mut items = upload(device, &Vec::from_iter(10..22));
        let mut fresh = items.clone();
        items.copy_within(Layout::strided(2, 3, 4), Layout::strided(0, 3, 4))?;
        assert_holds(&items, &[12, 11, 12, 15, 14, 15, 18, 17, 18, 21, 20, 21]);
        fresh.copy_within(Layout::strided(0, 2, 5), Layout::strided(2, 2, 5))?;
        assert_holds(&fresh, &[10, 11, 10, 13, 12, 15, 14, 17, 16, 19, 18, 21]);
    }

    fn a_view_that_does_not_fit_is_refused(device) {
        let (mut items, pair, everything) = (upload(device, &[1u32, 2, 3]), Layout::strided(0, 2, 2), Layout::strided(0, 1, 3));
        assert_refused(items.at(Layout::strided(0, 2, 3)), Cause::OutOfRange, 2);
        assert_refused(items.at_mut(&[1, 3]), Cause::OutOfRange, 1);
        assert_refused(items.at_mut(pair)?.copy_from(&upload(device, &[9])), Cause::UnequalLengths, 1);
        assert_refused(items.copy_within(everything, pair), Cause::UnequalLengths, 2);
        assert_eq!(items.at(pair)?.copy_to(&mut upload(&Device::cpu(), &[0, 0])), Err(Error::MixedDevices));

        let other = items.clone();
        assert_refused(add_at(&other, pair, &mut items, Layout::strided(1, 2, 2)).run(), Cause::OutOfRange, 1);
        assert_refused(add_at(&other, Layout::strided(0, 0, 2), &mut items, pair).run(), Cause::ZeroStep, 0);
        assert_refused(add_at(&other, everything, &mut items, pair).run(), Cause::UnequalLengths, 2);
        let lines = upload(device, &[pair, DenseMatrix::row_major(1, 1).row(1)]);
        assert_refused(items_of_lines(&items, &lines).collect()?.verify(), Cause::OutOfRange, 2);
        assert_holds(&items, &[1, 2, 3]);
    }

    fn pipelines_read_and_write_layouts(device) {
        let (from, to) = (random::<u32>(ROOM, 1), random::<u32>(ROOM, 2));
        let on_device = upload(device, &from);
        for ((source, read), (target, written)) in zip(cases(), cases().into_iter().cycle().skip(1)) {
            let len = source.len().min(target.len());
            let sums = zip(&read, &written).map(|(&read, &written)| from[read].wrapping_add(to[written]));
            let mut output = upload(device, &to);
            add_at(&on_device, source.slice(0..len), &mut output, target.slice(0..len)).run()?;
            assert_holds(&output, &overwritten(&to, &written, &Vec::from_iter(sums)));
        }
        for (triangle, cells) in triangles(70) {
            let expected = picked(&from, &symmetric_line(&cells, 70, 41)).into_iter().reduce(u32::wrapping_add);
            assert_eq!(sum_of_symmetric_line(&on_device, triangle, 41).get()?, expected);
        }
        let (layouts, indices) = all_cases();
        assert_holds(&items_of_lines(&on_device, &upload(device, &layouts)).collect()?, &picked(&from, &indices));
    }
}
