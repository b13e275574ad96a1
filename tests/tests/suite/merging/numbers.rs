//! The built-in algorithms on sorted numbers.

use upthrust::{Cause, Device, DeviceSlice, DeviceVec, Number};

use super::*;

/// Floats are compared by their bits, since a NaN is not equal to itself.
#[track_caller]
fn assert_bits<T: Number>(actual: &DeviceSlice<T>, expected: &[T]) {
    assert_same::<u8>(bytemuck::cast_slice(&actual.to_vec().unwrap()), bytemuck::cast_slice(expected));
}

/// `key` gives the type's order, and `special` are values that must occur.
fn orders<T: Number, K: Ord>(device: &Device, key: impl Fn(&T) -> K + Copy, special: &[T]) -> Result<()> {
    let pool = [&random(200, 1), special].concat();
    let draw = |len, seed| {
        let drawn = random_below(pool.len() as u32, len, seed).into_iter().map(|index| pool[index as usize]);
        let mut items: Vec<T> = drawn.chain(special.iter().copied()).collect();
        items.sort_by_key(key);
        items
    };
    let (left, right) = (draw(400, 2), draw(300, 3));
    let (a, b, mut all) = (upload(device, &left), upload(device, &right), [&left[..], &right].concat());
    all.sort_by_key(key);
    assert_bits(&a.merge(&b)?, &all);
    assert_bits(&a.merge_with_values(&a, &b, &b)?.0, &all);
    assert_bits(&a.union(&b)?, &combined(&left, &right, key, UNION));
    assert_bits(&a.intersection(&b)?, &combined(&left, &right, key, INTERSECTION));
    assert_bits(&a.difference_with_values(&a, &b)?.1, &combined(&left, &right, key, DIFFERENCE));

    let lower: Vec<_> = right.iter().map(|needle| left.partition_point(|item| key(item) < key(needle))).collect();
    let upper: Vec<_> = right.iter().map(|needle| left.partition_point(|item| key(item) <= key(needle))).collect();
    assert_holds(&a.lower_bound(&b)?, &lower);
    assert_holds(&a.upper_bound(&b)?, &upper);
    assert_holds(&a.binary_search(&b)?, &Vec::from_iter(lower.iter().zip(&upper).map(|(start, end)| start < end)));
    let pairs = (0..right.len()).flat_map(|row| (lower[row]..upper[row]).map(move |partner| (row, partner)));
    assert_eq!(side_by_side(b.inner_join(&a)?)?, Vec::from_iter(pairs));
    Ok(())
}

fn side_by_side<A: Plain, B: Plain>((first, second): (DeviceVec<A>, DeviceVec<B>)) -> Result<Vec<(A, B)>> {
    assert_eq!(first.len(), second.len());
    Ok(first.to_vec()?.into_iter().zip(second.to_vec()?).collect())
}

fn carries<V: Plain>(device: &Device) -> Result<()> {
    let side = |len, seed| {
        let (keys, values) = (in_order(random_below(50, len, seed), !0), random::<V>(len, seed));
        (upload(device, &keys), upload(device, &values), Vec::from_iter(keys.into_iter().zip(values)))
    };
    let ((a, of_a, left), (b, of_b, right)) = (side(90, 1), side(70, 2));
    let (mut all, kept) = ([&left[..], &right].concat(), |keeps| combined(&left, &right, |pair| pair.0, keeps));
    all.sort_by_key(|pair| pair.0);
    assert_same(&side_by_side(a.merge_with_values(&of_a, &b, &of_b)?)?, &all);
    assert_same(&side_by_side(a.union_with_values(&of_a, &b, &of_b)?)?, &kept(UNION));
    assert_same(&side_by_side(a.intersection_with_values(&of_a, &b)?)?, &kept(INTERSECTION));
    assert_same(&side_by_side(a.difference_with_values(&of_a, &b)?)?, &kept(DIFFERENCE));
    assert_same(&side_by_side(a.symmetric_difference_with_values(&of_a, &b, &of_b)?)?, &kept(SYMMETRIC_DIFFERENCE));
    Ok(())
}

on_every_device! {
    fn integers_keep_their_order(device) {
        macro_rules! check {
            ($($integer:ty),*) => {$(
                orders(device, |&item: &$integer| item, &[<$integer>::MIN, 0, <$integer>::MAX])?;
            )*};
        }
        check!(u8, i8, u16, i16, u32, i32, u64, i64);
    }

    fn floats_keep_their_order_and_their_bits(device) {
        let rank = |float: f64| if float.is_nan() { i64::MAX } else { float.abs().to_bits() as i64 * float.signum() as i64 };
        let singles = [0.0, -0.0, f32::NAN, -f32::NAN, f32::INFINITY, f32::NEG_INFINITY];
        orders(device, |&item: &f32| rank(item.into()), &singles)?;
        orders(device, |&item: &f64| rank(item), &singles.map(f64::from))?;
    }

    fn values_of_any_size_follow_their_keys(device) {
        for_each_item_size!(carries(device));
    }

    fn a_long_slice_is_searched_through_guides(device) {
        let (len, needles) = ((1 << 22) + 300, if is_slow(device) { 100 } else { 70_000 });
        let items = running(random_below(3, len, 1).into_iter().map(u64::from), u64::wrapping_add);
        let drawn = random_below(len as u32, needles, 2).into_iter().map(u64::from);
        let needles: Vec<_> = drawn.chain([0, u64::MAX]).chain(items[len - 400..].iter().copied()).collect();
        let (sorted, wanted) = (upload(device, &items), upload(device, &needles));
        let each = || needles.iter();
        assert_holds(&sorted.lower_bound(&wanted)?, &Vec::from_iter(each().map(|n| items.partition_point(|i| i < n))));
        assert_holds(&sorted.upper_bound(&wanted)?, &Vec::from_iter(each().map(|n| items.partition_point(|i| i <= n))));
        assert_holds(&sorted.binary_search(&wanted)?, &Vec::from_iter(each().map(|n| items.binary_search(n).is_ok())));
    }

    fn inputs_may_be_empty(device) {
        let (none, some) = (upload::<i32>(device, &[]), upload(device, &[-1, 4]));
        assert_holds(&none.merge(&some)?, &[-1, 4]);
        assert_holds(&none.union(&none)?, &[]);
        assert_holds(&some.difference(&none)?, &[-1, 4]);
        assert_holds(&none.symmetric_difference(&some)?, &[-1, 4]);
        assert_holds(&none.upper_bound(&some)?, &[0, 0]);
        assert_holds(&some.binary_search(&none)?, &[]);
        assert_eq!(side_by_side(some.inner_join(&none)?)?, []);
        assert_eq!(side_by_side(none.merge_with_values(&none, &none, &none)?)?, []);
    }

    fn outputs_are_filled_from_the_front_and_must_fit(device) {
        let (a, b, mut short) = (upload(device, &[1, 1, 2]), upload(device, &[1, 3]), upload(device, &[0; 3]));
        assert_eq!(assert_writes(device, (1, 5), &[1, 1, 2, 3], |output| a.union_into(&b, output)).get()?, 4);
        assert_writes(device, (1, 5), &[1, 2], |output| a.difference_into(&b, output));
        assert_writes(device, (1, 5), &[1], |output| a.intersection_into(&b, output));
        assert_writes(device, (1, 3), &[1, 2, 3], |output| a.symmetric_difference_into(&b, output));
        assert_refused(a.merge_into(&b, &mut short), Cause::UnequalLengths, 3);
        assert_refused(a.merge_with_values(&b, &b, &b), Cause::UnequalLengths, 2);
        assert_refused(a.union_with_values(&a, &b, &a), Cause::UnequalLengths, 2);
        assert_refused(a.union_into(&b, &mut short)?.get(), Cause::OutputTooSmall, 3);
    }

    fn a_huge_join_is_paged_and_resumed(device) {
        let keys = DeviceVec::filled(device, 7u8, if is_slow(device) { 300 } else { 100_000 })?;
        let first = keys.inner_join_pages(&keys, 1000).next().unwrap()?;
        let second = keys.inner_join_pages(&keys, 500).resume_from(&first.cursor())?.next().unwrap()?;
        let (left, right) = second.columns();
        assert_eq!(left, Vec::from_iter((1000..1500).map(|pair| pair / keys.len())));
        assert_eq!(right, Vec::from_iter((1000..1500).map(|pair| pair % keys.len())));
    }
}
