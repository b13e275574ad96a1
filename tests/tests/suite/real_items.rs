//! Operators and comparisons are given only real items, in order; and those that break their own rules do no harm.

use upthrust::{DeviceVec, FlatTree, Jagged};
use upthrust_tests::pipelines::merging::{self, WARY};
use upthrust_tests::pipelines::wary::*;

use crate::support::*;

fn marked(len: usize, seed: u64) -> Vec<u32> {
    random::<u32>(len, seed).into_iter().map(|item| item & !0xFF | MARK).collect()
}

fn sorted(mut items: Vec<u32>) -> Vec<u32> {
    items.sort_by_key(|item| item & WARY);
    items
}

/// Rows that end within a warp's first run, within a span, and after several tiles.
fn shapes() -> [Vec<u32>; 5] {
    [vec![], vec![1], vec![0, 3, 0], random_below(9, 700, 1), vec![37, 0, 9001, 1, 0]]
}

on_every_device! {
    fn operators_by_key_and_by_row_see_no_padding(device) {
        for lengths in shapes() {
            let rows = Vec::from_iter(lengths.iter().zip(1..).map(|(&len, seed)| marked(len as usize, seed)));
            let on_device = Jagged::from_rows(device, &rows)?;
            let totals = Vec::from_iter(rows.iter().map(|row| row.iter().copied().fold(MARK, join)));
            assert_holds(&*row_totals(&on_device).collect()?, &totals);

            let runs = Vec::from_iter(rows.iter().filter(|row| !row.is_empty()));
            let keys = runs.iter().zip(0..).flat_map(|(run, number)| run.iter().map(move |item| number << 24 | item & 0xFF_FFFF));
            let keys = upload(device, &Vec::from_iter(keys));
            let totals = Vec::from_iter(runs.iter().map(|run| run.iter().copied().fold(MARK, join)));
            assert_holds(&totals_by_key(&keys, on_device.values()).collect()?.1, &totals);
            let before = Vec::from_iter(runs.iter().flat_map(|run| running_before(MARK, run, join)));
            assert_holds(&*totals_before_by_key(&keys, on_device.values()).collect()?, &before);
        }
    }

    fn operators_see_nothing_that_a_filter_has_dropped(device) {
        for lengths in shapes() {
            let mark_some = |item: u32| if item & 0x300 == 0 { item & !0xFF | MARK } else { item & !0xFF };
            let rows = Vec::from_iter(rows_of(&lengths, 1).into_iter().map(|row| Vec::from_iter(row.into_iter().map(mark_some))));
            let on_device = Jagged::from_rows(device, &rows)?;
            let kept = Vec::from_iter(rows.into_iter().map(|row| Vec::from_iter(row.into_iter().filter(is_marked))));
            assert_holds(&*totals_before_marked(on_device.values()).collect()?, &running_before(MARK, &kept.concat(), join));
            let totals = Vec::from_iter(kept.into_iter().map(|row| row.into_iter().fold(MARK, join)));
            assert_holds(&*row_totals_of_marked(&on_device).collect()?, &totals);
        }
    }

    fn the_operator_of_a_tree_sees_no_padding(device) {
        for (len, fan) in [(1, 1), (40, 1), (700, 3), (700, 333)] {
            let (mut totals, children) = (marked(len, 1), |&node: &usize| (fan * node + 1..len).take(fan));
            let tree = FlatTree::from_handles(device, 0, |&node| node, children, |&node| (totals[node], []))?;
            (0..len).rev().for_each(|node| totals[node] = children(&node).map(|child| totals[child]).fold(totals[node], join));
            assert_writes(device, (0, len), &totals, |output| subtree_totals(&tree, output).run());
        }
    }

    fn comparisons_see_no_padding(device) {
        for len in [0, 1, 2, 33, 777, 13_001] {
            let (left, right) = (marked(len, 1), sorted(marked(len / 3, 2)));
            let in_order = merging::sorted(&upload(device, &left), WARY).collect()?;
            assert_holds(&in_order, &sorted(left.clone()));
            let rows = [&left[..len / 5], &[], &left[len / 5..]];
            let in_rows = merging::sorted_rows(&Jagged::from_rows(device, rows)?, WARY).collect_rows()?;
            assert_same(&in_rows.to_rows()?, &rows.map(|row| sorted(row.to_vec())));

            let (other, all) = (upload(device, &right), sorted([left, right].concat()));
            assert_holds(&*merging::merged(&in_order, &other, WARY).collect()?, &all);
            let lone = merging::symmetric_difference(&in_order, &other, WARY).count()?;
            assert_eq!(2 * merging::union(&in_order, &other, WARY).count()?, all.len() + lone);
            let (lower, upper, _) = merging::searches(&in_order, &other, WARY).collect()?;
            assert_eq!(merging::partners(&in_order, &other, WARY).collect()?.len(), upper.sum()? - lower.sum()?);
        }
    }

    fn impure_sizes_and_indices_stay_within_the_output(device) {
        let mut buffer = DeviceVec::zeroed(device, 3000)?;
        fickle_scatter(9000, &mut buffer.slice_mut(1000..2000)?).run()?;
        let items = buffer.to_vec()?;
        assert!(items[1000..2000].iter().all(|&item| item <= 1));
        assert_same(&[&items[..1000], &items[2000..]].concat(), &[0; 2000]);
    }

    fn unsorted_numbers_give_only_their_own_items_or_an_error(device) {
        let (left, right) = (upload(device, &marked(9000, 1)), upload(device, &marked(7001, 2)));
        let results = [
            left.merge(&right),
            left.merge_with_values(&left, &right, &right).map(|pairs| pairs.1),
            left.union(&right),
            left.intersection(&right),
            left.difference_with_values(&left, &right).map(|pairs| pairs.1),
            left.symmetric_difference_with_values(&left, &right, &right).map(|pairs| pairs.1),
            left.inner_join(&right).and_then(|pairs| right.gather(&pairs.1)),
        ];
        for result in results {
            match result.and_then(|items| items.to_vec()) {
                Ok(items) => assert!(items.iter().all(is_marked)),
                Err(error) => assert!(error.bad_data().is_some(), "{error}"),
            }
        }
        assert!(left.upper_bound(&right)?.max()? <= Some(left.len()));
    }
}
