//! The merge sort.

use upthrust::{Cause, Count, Device, DeviceSlice, DeviceVec, Jagged};
use upthrust_tests::pipelines::merging::{order_of_floats, sorted, sorted_ranks, sorted_rows, sorted_with_positions};

use super::*;

/// The items in a tile of `u32`.
const TILE: usize = 12_800;

fn sorts<T: Plain + Keyed>(
    device: &Device,
    lens: &[usize],
    sort: impl Fn(&DeviceSlice<T>, u32, &mut DeviceSlice<T>) -> Result<Count>,
) -> Result<()> {
    for (&len, mask) in lens.iter().zip([0xFFF, 3, !0].into_iter().cycle()) {
        let items = random::<T>(len, 1);
        let input = skewed(device, &items, 1);
        assert_writes(device, (3, len), &in_order(items, mask), |output| sort(&*input.slice(1..)?, mask, output));
    }
    Ok(())
}

fn sorts_with_positions<T: Plain + Keyed>(
    device: &Device,
    sort_from: impl Fn(&DeviceSlice<T>, usize) -> Result<(DeviceVec<T>, DeviceVec<usize>)>,
) -> Result<()> {
    let mut items = random::<T>(9000, 1);
    let mut order = Vec::from_iter(100..items.len());
    order.sort_by_key(|&position| items[position].key(0xFF));
    let (sorted, positions) = sort_from(&upload(device, &items), 100)?;
    assert_holds(&positions, &order);
    assert_holds(&sorted, &Vec::from_iter(order.iter().map(|&position| items[position])));

    [4000, 4001, 8999].into_iter().for_each(|position| bytemuck::bytes_of_mut(&mut items[position]).fill(!0));
    assert_refused(sort_from(&upload(device, &items), 0)?.1.verify(), Cause::Invalid, 4000);
    Ok(())
}

on_every_device! {
    fn any_length_sorts_stably(device) {
        let mut lens = vec![0, 1, 2, 24, 25, 26, 799, 801, TILE - 1, TILE, TILE + 1, 4 * TILE + 77];
        if !is_slow(device) {
            lens.extend([edges(3 * TILE), vec![8 * TILE, 1_000_003]].concat());
        }
        sorts::<u32>(device, &lens, |items, mask, output| sorted(items, mask).write_to(output))?;
    }

    fn items_may_be_of_any_size(device) {
        sorts::<[u8; 3]>(device, &[10_000, 100], |items, mask, output| sorted(items, mask).write_to(output))?;
        sorts::<[u32; 256]>(device, &[7700, 100], |items, mask, output| sorted(items, mask).write_to(output))?;
    }

    fn tuples_sort_by_key_and_bad_items_are_named(device) {
        sorts_with_positions::<u32>(device, |items, at| sorted_with_positions(items, 0xFF).range(at..).collect())?;
        sorts_with_positions::<[u32; 9]>(device, |items, at| sorted_with_positions(items, 0xFF).range(at..).collect())?;
    }

    fn floats_can_go_in_the_order_of_the_radix_sort(device) {
        let items = upload(device, &[0.0, -1.5, -0.0, 0.0, -0.0, 2.0]);
        assert_holds(&*order_of_floats(&items).collect()?, &[1, 0, 2, 3, 4, 5]);
    }

    fn rows_sort_on_their_own(device) {
        let tile = TILE as u32;
        let mut shapes = vec![
            vec![],
            vec![0, 2, 0, 1, 0, 0],
            [random_below(4, 3000, 1), random_below(129, 120, 2), vec![0; 700], random_below(2000, 5, 3)].concat(),
            vec![tile, 1, tile - 2, 2, 0, 2 * tile + 5, 7],
        ];
        if !is_slow(device) {
            shapes.extend(row_shapes().into_iter().chain([random_below(9 * tile, 20, 4)]));
        }
        for lengths in shapes {
            let rows = rows_of::<u32>(&lengths, 1);
            let sorted = sorted_rows(&Jagged::from_rows(device, &rows)?, 0xFF).collect_rows()?;
            assert_same(&sorted.to_rows()?, &Vec::from_iter(rows.into_iter().map(|row| in_order(row, 0xFF))));
        }
    }

    fn a_block_looks_through_many_tiles(device) {
        // Rows that are sorted but for a turn by one place need no slow oracle.
        let lengths = random_below(3 * TILE as u32, if is_slow(device) { 1 } else { 1500 }, 1);
        let turned = |len, turn| Vec::from_iter((0..len).map(|rank| (rank + len - turn) % len));
        let rows = |turn| lengths.iter().map(move |&len| turned(len, turn));
        let sorted = sorted_rows(&Jagged::from_rows(device, rows(1))?, !0).collect_rows()?;
        assert_holds(sorted.values(), &Vec::from_iter(rows(0).flatten()));
    }

    fn a_range_cuts_its_rows(device) {
        let rows = Jagged::from_rows(device, [vec![3, 2, 1], vec![], vec![9, 8], vec![7, 6, 5], vec![4]])?;
        let sorted = sorted_rows(&rows, !0).range(1..7).collect_rows()?;
        assert_eq!(sorted.to_rows()?, [vec![1, 2], vec![], vec![8, 9], vec![6, 7], vec![]]);
    }

    fn it_waits_for_no_length(device) {
        let (counts, items) = (random_below(200, 150, 1), random::<u32>(2 * TILE + 9, 2));
        let ranks = in_order(counts.iter().flat_map(|&count| 0..count).collect(), !0);
        let (counts, input, mask) = (upload(device, &counts), upload(device, &items), random_mask(items.len(), 10));
        let mut outputs = [DeviceVec::zeroed(device, ranks.len())?, DeviceVec::zeroed(device, items.len())?];
        let (count, waits) = (input.compact_into(&upload(device, &mask), &mut outputs[1])?, device.counters().waits);
        sorted_ranks(&counts).write_to(&mut outputs[0])?;
        sorted(&input, !0).take(&count).write_to(&mut outputs[1])?;
        assert_eq!(device.counters().waits, waits);
        assert_holds(&outputs[0], &ranks);
        assert_holds(&*outputs[1].slice(..count.get()?)?, &in_order(items[..count.get()?].into(), !0));
    }

    fn an_inconsistent_comparison_gives_only_real_items(device) {
        let rows = rows_of::<u32>(&[40, 2 * TILE as u32, 3], 1);
        let (items, rows) = (rows.concat(), Jagged::from_rows(device, &rows)?);
        assert_error_or_among(sorted(rows.values(), NO_ORDER).collect().and_then(|all| all.to_vec()), &[&items]);
        let in_rows = sorted_rows(&rows, NO_ORDER).collect_rows();
        assert_error_or_among(in_rows.and_then(|rows| rows.values().to_vec()), &[&items]);
    }
}
