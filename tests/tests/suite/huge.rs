//! Lengths past 2^32, and 10^8 rows. These need about 24 GiB on the GPU, and 8 GiB on the host.

use upthrust::{Cause, Device, DeviceSlice, DeviceVec, Jagged, Layout, Result, WrappingSum};
use upthrust_tests::pipelines::*;

use crate::support::*;

const LEN: usize = (1 << 32) + 70_001;

/// Checks every byte against a function of its position.
#[track_caller]
fn assert_bytes(actual: &DeviceSlice<u8>, len: usize, expected: impl Fn(usize) -> u8) {
    assert_eq!(actual.len(), len);
    let mut piece = vec![0; 1 << 26];
    for start in (0..len).step_by(piece.len()) {
        piece.truncate(len - start);
        actual.slice(start..start + piece.len()).and_then(|part| part.copy_to_slice(&mut piece)).unwrap();
        let wrong = piece.iter().zip(start..).fold(0, |wrong, (&byte, position)| wrong | (byte ^ expected(position)));
        assert_eq!(wrong, 0, "in the piece that starts at {start}");
    }
}

/// Bytes whose pattern differs on the two sides of 2^32, and the function that gives them.
fn patterned(device: &Device, len: usize) -> Result<(DeviceVec<u8>, impl Fn(usize) -> u8 + use<>)> {
    Ok((huge_rows(&upload(device, &[len])).collect()?, move |rank: usize| (len ^ rank ^ rank >> 32) as u8))
}

macro_rules! on_the_gpu {
    ($(fn $name:ident($device:ident) $body:block)*) => {$(
        #[test]
        #[cfg_attr(not(feature = "cuda"), ignore = "needs the cuda feature and a GPU")]
        fn $name() -> Result<()> {
            let Some($device) = &gpu(stringify!($name)) else { return Ok(()) };
            $body
            Ok(())
        }
    )*};
}

on_the_gpu! {
    fn scan(device) {
        let mut items = DeviceVec::filled(device, 3u8, LEN)?;
        items.set((1 << 32) + 5, 10)?;
        assert_eq!(items.widened_sum()?, 3 * LEN as u64 + 7);
        items.inclusive_scan_in_place(WrappingSum)?;
        assert_bytes(&items, LEN, |position| (3 * (position + 1) + 7 * usize::from(position >= (1 << 32) + 5)) as u8);
    }

    fn a_sum_can_wrap_more_often_than_32_bits_count(device) {
        // The sum is 2^40, so its low byte is zero, and so are the low 32 bits of its number of wraps.
        let items = DeviceVec::filled(device, 128u8, 1 << 33)?;
        assert_refused(items.sum(), Cause::Overflow, 0);
        let row = Jagged::from_lengths(items, &upload(device, &[0, 1usize << 33]))?;
        assert_refused(row.sum_rows()?.to_vec(), Cause::Overflow, 1);
    }

    fn compact(device) {
        let kept = with_remainder(device, (1 << 32) + 5, 30, 3).collect()?;
        assert_holds(&kept, &[3, 1_073_741_827, 2_147_483_651, 3_221_225_475, 4_294_967_299]);
        let ((items, item_at), mut mask) = (patterned(device, LEN)?, DeviceVec::filled(device, true, LEN)?);
        mask.set(9, false)?;
        assert_bytes(&items.compact(&mask)?, LEN - 1, |position| item_at(position + usize::from(position >= 9)));
    }

    fn partition(device) {
        let ((items, item_at), mut mask) = (patterned(device, LEN)?, DeviceVec::filled(device, false, LEN)?);
        mask.set((1 << 32) + 5, true)?;
        let (first, second) = items.partition(&mask)?;
        assert_holds(&first, &[item_at((1 << 32) + 5)]);
        assert_bytes(&second, LEN - 1, |position| item_at(position + usize::from(position >= (1 << 32) + 5)));
    }

    fn merge_sort(device) {
        let (mut items, places) = (DeviceVec::filled(device, 2u8, LEN)?, upload(device, &[0, 7, (1 << 32) + 5, LEN - 1]));
        items.scatter(&places, &upload(device, &[7, 6, 4, 0]))?;
        let sorted = merging::sorted(&items, 3).collect()?;
        let ends = upload(device, &[0, 1, 2, 7, 8, 9, LEN - 2, LEN - 1]);
        assert_holds(&*sorted.gather(&ends)?, &[4, 0, 2, 2, 6, 2, 2, 7]);
        assert_eq!(sorted.count(2)?, LEN - 4);
    }

    fn expand(device) {
        let (items, item_at) = patterned(device, LEN)?;
        assert_bytes(&items, LEN, item_at);
        let expanded = upload(device, &[1u8, 2, 3, 4]).expand(&upload(device, &[5, LEN - 7, 0, 2]))?;
        assert_bytes(&expanded, LEN, |position| if position < 5 { 1 } else if position < LEN - 2 { 2 } else { 4 });
    }

    fn product(device) {
        let (a, b) = (rows_of::<u8>(&[40; 8200], 1), rows_of::<u8>(&[24; 8192], 2));
        let product = Jagged::from_rows(device, &a)?.cartesian_concat(&Jagged::from_rows(device, &b)?)?;
        assert_eq!(product.offsets().get(8200 * 8192 - 1)?.end, 8200 << 19);
        assert_bytes(product.values(), 8200 << 19, |at| if at % 64 < 40 { a[at >> 19][at % 64] } else { b[at / 64 % 8192][at % 64 - 40] });
    }

    fn pairs(device) {
        let expected = Vec::from_iter((0..300_000 - 77).step_by(1000).map(|first| [first, first + 77]));
        assert_holds(&*spaced_pairs(device, 300_000, 77, 1000).collect()?, &expected);
        assert_eq!(spaced_pairs(device, 300_000, 77, 1000).count()?, expected.len());
        assert_writes(device, (0, 400), &expected, |output| spaced_pairs(device, 300_000, 77, 1000).write_to(output));
        let pages = spaced_pairs(device, 300_000, 77, 1000).pages(7).collect::<Result<Vec<_>>>()?;
        assert_same(&Vec::from_iter(pages.iter().flat_map(|page| page.to_vec())), &expected);
    }

    fn dense_pairs_outgrow_a_warps_stage(device) {
        let items = random::<u32>(20_000, 1);
        for odds in [1, 3, 30] {
            let (numbers, kept) = (upload(device, &items), lucky_among(&items, odds));
            assert_holds(&*lucky_pairs(&numbers, odds).collect()?, &kept);
            let mut expected = kept.chunks(5_000_000);
            for page in lucky_pairs(&numbers, odds).pages(5_000_000) {
                assert_same(&page?, expected.next().unwrap());
            }
            assert_eq!(expected.next(), None);
        }
    }

    fn runs_and_rows(device) {
        let (ones, mut keys) = (DeviceVec::filled(device, 1u8, LEN)?, DeviceVec::<u8>::zeroed(device, LEN)?);
        keys.slice_mut((1 << 32) + 5..)?.fill(9)?;
        let (mut firsts, mut sums) = (upload(device, &[7; 2]), upload(device, &[7; 2]));
        assert_eq!(ones.reduce_by_key_into(&keys, WrappingSum, &mut firsts, &mut sums)?.get()?, 2);
        assert_eq!((firsts.to_vec()?, sums.to_vec()?), (vec![0, 9], vec![5, (70_001 - 5) as u8]));
        assert_eq!((keys.position(9)?, keys.count(0)?), (Some((1 << 32) + 5), (1 << 32) + 5));
        assert_holds(&*keys.histogram(0..10, 2)?, &[(1 << 32) + 5, 70_001 - 5]);
        let rank = |position: usize| position.checked_sub((1 << 32) + 5).unwrap_or(position) as u8;
        assert_bytes(&ones.exclusive_scan_by_key(&keys, 0, WrappingSum)?, LEN, rank);
        let rows = Jagged::from_lengths(ones, &upload(device, &[3, 0, (1usize << 32) + 7, 70_001 - 10]))?;
        assert_holds(&*rows.reduce_rows(0, WrappingSum)?, &[3, 0, 7, (70_001 - 10) as u8]);
    }

    fn warps_total_rows_over_many_spans(device) {
        for lengths in [random_below(9, 20_000_000, 1), random_below(40_000, 4000, 2)] {
            let values = random::<u32>(lengths.iter().sum::<u32>() as usize, 3);
            let (rows, mut rest) = (Jagged::from_lengths(upload(device, &values), &upload(device, &lengths))?, values.into_iter());
            let sums = lengths.iter().map(|&len| rest.by_ref().take(len as usize).fold(0, u32::wrapping_add));
            assert_holds(&*rows.reduce_rows(0, WrappingSum)?, &Vec::from_iter(sums));
        }
    }

    fn moves(device) {
        const FAR: usize = (1 << 32) + 5;
        let (mut items, item_at) = patterned(device, LEN)?;
        let (places, at_places) = (upload(device, &[FAR, 5, LEN - 1]), [FAR, 5, LEN - 1].map(&item_at));
        assert_holds(&*items.gather(&places)?, &at_places);
        assert_holds(items.gather_ranges(&places, &upload(device, &[1; 3]))?.values(), &at_places);
        assert_eq!(items.at(Layout::strided(5, 1 << 32, 2))?.to_vec()?, [item_at(5), item_at(FAR)]);
        assert_holds(&*items.reversed()?.gather(&upload(device, &[LEN - 1 - FAR, LEN - 1 - 5, 0]))?, &at_places);
        items.fill(0)?;
        items.scatter(&upload(device, &[FAR, 5, FAR]), &upload(device, &[1, 2, 3]))?;
        assert_eq!((items.get(5)?, items.position(3)?, items.widened_sum()?), (2, Some(FAR), 5));
        assert_refused(items.gather(&upload(device, &[0, LEN]))?.verify(), Cause::OutOfRange, 1);
    }

    fn merges_and_searches(device) {
        const FAR: usize = (1 << 32) + 5;
        let (mut long, short) = (DeviceVec::filled(device, 1u8, LEN)?, upload(device, &[0, 2, 3]));
        long.slice_mut(FAR..)?.fill(3)?;
        assert_holds(&*long.lower_bound(&short)?, &[0, FAR, FAR]);
        assert_holds(&*long.upper_bound(&short)?, &[0, FAR, LEN]);
        assert_holds(&short.inner_join(&long)?.1, &Vec::from_iter(FAR..LEN));
        assert_holds(&*long.intersection(&short)?, &[3]);
        let merged = long.merge(&short)?;
        assert_eq!((merged.is_sorted()?, merged.position(2)?, merged.count(3)?), (true, Some(FAR + 1), LEN - FAR + 1));
        drop(merged);
        let union = long.union(&short)?;
        assert_eq!((union.len(), union.position(2)?, union.count(3)?), (LEN + 2, Some(FAR + 1), LEN - FAR));
    }

    fn empty_rows(device) {
        let mut counts = DeviceVec::<u32>::zeroed(device, 100_000_000)?;
        let rows = DeviceVec::sequence(device, 0u32, 1, 100_000_000)?;
        assert_holds(&*rows.expand(&counts)?, &[]);
        counts.scatter(&upload(device, &[7, 50_000_000, 99_999_999]), &upload(device, &[1, 2, 1]))?;
        assert_holds(&*rows.expand(&counts)?, &[7, 50_000_000, 50_000_000, 99_999_999]);
    }
}

#[test]
fn a_filter_that_outgrows_its_first_memory_grows() -> Result<()> {
    let device = Device::best()?;
    assert_holds(&*with_remainder(&device, 20_000_000, 1, 1).collect()?, &Vec::from_iter((1..20_000_000).step_by(2)));
    assert!(device.counters().peak_bytes < 2 * 80_000_000);
    Ok(())
}
