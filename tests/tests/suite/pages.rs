//! Output of unknown size: pages, cursors, shards, several devices, and the memory that it all takes.

use std::iter;
use std::time::Duration;

use upthrust::{Cause, Device, Error, Item, Pages, Result};
use upthrust_tests::pipelines::*;

use crate::support::*;

fn concatenated<T: Item>(pages: Pages<T>) -> Result<Vec<T>> {
    Ok(pages.map(|page| Ok(page?.to_vec())).collect::<Result<Vec<_>>>()?.concat())
}

/// Leaves so little memory that even a short job takes many launches.
fn cramp(device: &Device) {
    device.set_memory_cap(Some(device.counters().bytes_in_use + (64 << 10)));
}

on_every_device! {
    fn every_page_but_the_last_is_full(device) {
        let items = random::<u32>(250, 1);
        let numbers = upload(device, &items);
        for is_cramped in [false, true] {
            for (odds, capacity) in [(1, 1000), (1, 31_125), (3, 4097), (100, 1), (100, 7), (20, usize::MAX), (u32::MAX, 5)] {
                let pages = lucky_pairs(&numbers, odds).pages(capacity).collect::<Result<Vec<_>>>()?;
                let kept = lucky_among(&items, odds);
                assert_same(&Vec::from_iter(pages.iter().map(|page| &**page)), &Vec::from_iter(kept.chunks(capacity)));
            }
            assert!(!is_cramped || device.counters().launches > 50);
            cramp(device);
        }
        assert_refused(concatenated(lucky_pairs(&numbers, 1).pages(0)), Cause::OutputTooSmall, 0);
    }

    fn an_expansion_is_counted_collected_and_paged(device) {
        for (sizes, odds) in iter::zip(row_shapes(), [1, 3, 200].into_iter().cycle()) {
            let ranked = sizes.iter().flat_map(|&size| (0..size as u16).map(move |rank| (size, rank)));
            let kept: (Vec<_>, Vec<_>) = ranked.filter(|&(size, rank)| is_lucky(size, rank.into(), odds)).unzip();
            let (sizes, mut paged) = (upload(device, &sizes), (Vec::<u32>::new(), Vec::<u16>::new()));
            assert_eq!(lucky_ranks(&sizes, odds).count()?, kept.0.len());
            assert_holds(&lucky_ranks(&sizes, odds).collect()?.1, &kept.1);
            for page in lucky_ranks(&sizes, odds).pages(999) {
                let page = page?;
                paged.0.extend(page.columns().0);
                paged.1.extend(page.columns().1);
            }
            assert_eq!(paged, kept);
        }
    }

    fn a_sudden_run_of_kept_items_loses_none(device) {
        cramp(device);
        assert_same(&concatenated(burst(device, 300_000, 200_000, 240_000).pages(3000))?, &Vec::from_iter(200_000..240_000));
        device.set_memory_cap(Some(1 << 20));
        assert_holds(&*burst(device, 900_000, 700_000, 760_000).collect()?, &Vec::from_iter(700_000..760_000));
    }

    fn a_stored_cursor_resumes_anywhere_with_any_page_size(device) {
        let (items, cpu) = (random::<u32>(200, 1), Device::cpu());
        let (numbers, elsewhere, kept) = (upload(device, &items), upload(&cpu, &items), lucky_among(&items, 4));
        let mut done = 0;
        for page in lucky_pairs(&elsewhere, 4).pages(1111) {
            let page = page?;
            done += page.len();
            let cursor = page.cursor().to_string().parse()?;
            // A cursor of a resumed job must be good as well, though it passes over more than a batch holds.
            cramp(device);
            let Some(next) = lucky_pairs(&numbers, 4).pages(10).resume_from(&cursor)?.next().transpose()? else { continue };
            let rest = concatenated(lucky_pairs(&numbers, 4).pages(700).resume_from(&next.cursor())?)?;
            assert_same(&[&next, &rest[..]].concat(), &kept[done..]);
        }
        assert_eq!(done, kept.len());
    }

    fn an_impatient_reader_sees_progress_and_can_stop(device) {
        let len = 1 << 50;
        let pages = burst(device, len, 5, 8).pages(100).yield_every(Duration::ZERO).take(2).collect::<Result<Vec<_>>>()?;
        assert_eq!((&*pages[0], &*pages[1]), (&[5, 6, 7][..], &[][..]));
        assert!(0 < pages[0].cursor().position() && pages[0].cursor().position() < pages[1].cursor().position());
        assert_eq!(device.counters().bytes_in_use, 0);
    }

    fn bad_data_ends_the_pages_after_sound_ones(device) {
        cramp(device);
        let mut pages = checked_positions(device, 30_000, 20_000).pages(500).collect::<Vec<_>>();
        assert_refused(pages.pop().unwrap(), Cause::Invalid, 20_000);
        let sound: Vec<_> = pages.into_iter().flat_map(|page| page.unwrap().to_vec()).collect();
        assert!(sound.len() > 15_000);
        assert_same(&sound, &Vec::from_iter(0..sound.len()));
        assert_refused(checked_positions(device, 30_000, 20_000).count(), Cause::Invalid, 20_000);
        assert_eq!(checked_positions(device, 30_000, 30_000).count()?, 30_000);

        let spoilt = upload(device, &[1u32]).gather(&upload(device, &[0, 1]))?;
        assert_refused(concatenated(lucky_pairs(&spoilt, 1).pages(5)), Cause::OutOfRange, 1);
        assert_refused(all_pairs(&spoilt).count(), Cause::OutOfRange, 1);
    }

    fn shards_are_balanced_and_make_up_the_whole(device) {
        let items = random::<u32>(100, 1);
        let (numbers, mut joined) = (upload(device, &items), Vec::new());
        for index in 0..7 {
            assert!([707, 708].contains(&lucky_pairs(&numbers, 3).shard(index, 7).positions()?.len()));
            joined.extend(concatenated(lucky_pairs(&numbers, 3).shard(index, 7).pages(100))?);
        }
        assert_same(&joined, &lucky_among(&items, 3));
        assert_eq!(lucky_pairs(&numbers, 3).range(100..200).shard(1, 2).shard(0, 5).positions()?, 150..160);
        assert_refused(lucky_pairs(&numbers, 3).shard(2, 2).count(), Cause::OutOfRange, 2);
        assert_refused(lucky_pairs(&numbers, 3).shard(0, 0).count(), Cause::OutOfRange, 0);
    }

    fn several_devices_share_a_job_and_keep_its_order(device) {
        let items = random::<u32>(300, 1);
        for devices in [vec![device.clone(), twin(device)?], vec![Device::cpu(), device.clone(), twin(device)?]] {
            let copies = Vec::from_iter(devices.iter().map(|device| upload(device, &items)));
            devices.iter().for_each(cramp);
            let (pages, kept) = (|| Pages::across(copies.iter().map(|copy| lucky_pairs(copy, 2)), 3000), lucky_among(&items, 2));
            assert_same(&concatenated(pages())?, &kept);
            assert!(devices.iter().all(|device| device.counters().downloaded_bytes > 20_000));
            let cursor = pages().nth(2).unwrap()?.cursor();
            assert_same(&concatenated(lucky_pairs(&copies[1], 2).pages(500).resume_from(&cursor)?)?, &kept[9000..]);

            let unlike = copies.iter().zip(1..).map(|(copy, odds)| lucky_pairs(copy, odds));
            assert_eq!(concatenated(Pages::across(unlike, 10)), Err(Error::UnlikeJobs));
            let other_items = upload(&devices[1], &random::<u32>(300, 2));
            let unlike = [&copies[0], &other_items].map(|copy| lucky_pairs(copy, 2));
            assert_eq!(concatenated(Pages::across(unlike, 10)), Err(Error::UnlikeJobs));
        }
    }

    fn memory_follows_what_is_kept(device) {
        let len = if is_slow(device) { 1500 } else { 20_000 };
        device.set_memory_cap(Some(256 << 10));
        let expected = Vec::from_iter((0..len - 9).step_by(10).map(|first| [first, first + 9]));
        assert_holds(&*spaced_pairs(device, len, 9, 10).collect()?, &expected);
        assert_eq!(spaced_pairs(device, len, 9, 10).count()?, expected.len());
        assert_same(&concatenated(spaced_pairs(device, len, 9, 10).pages(1 << 30))?, &expected);
    }
}

#[test]
fn jobs_and_pages_can_move_to_another_thread() -> Result<()> {
    let numbers = upload(&Device::cpu(), &[1, 2, 3]);
    let (job, mut pages) = (lucky_pairs(&numbers, 1), lucky_pairs(&numbers, 1).pages(2));
    let (count, page) = std::thread::scope(|scope| scope.spawn(move || (job.count(), pages.next())).join().unwrap());
    assert_eq!((count?, &*page.unwrap()?), (3, &[[1, 2], [1, 3]][..]));
    Ok(())
}
