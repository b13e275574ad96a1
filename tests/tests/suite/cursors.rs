//! A cursor resumes its own job, in every format that has been stored, and no other.

use std::fmt::Debug;

use upthrust::{Cursor, Device, DeviceVec, Error, FlatTree, Item, Jagged, Pages, Result};
use upthrust_tests::pipelines::changes::*;
use upthrust_tests::pipelines::*;

use crate::support::*;

/// Each line has a name and a cursor, as the release that brought in that format wrote it. They must never be rewritten.
const STORED: [&str; 2] =
    [include_str!("../fixtures/cursors-format-1.txt"), include_str!("../fixtures/cursors-format-2.txt")];

fn first_cursor<T>(mut pages: Pages<T>) -> Result<Cursor> {
    Ok(pages.next().expect("there is a page")?.cursor())
}

/// Checks that the stored cursors of this name go on after `done` items.
fn check_stored<'a, T: 'a, U: PartialEq + Debug>(
    name: &str,
    done: usize,
    pages: impl Fn() -> Pages<'a, T>,
    items_of: impl Fn(&upthrust::Page<T>) -> Vec<U>,
) -> Result<()> {
    let all = |pages: Pages<T>| pages.map(|page| Ok(items_of(&page?))).collect::<Result<Vec<_>>>();
    let whole = Vec::from_iter(all(pages())?.into_iter().flatten());
    for stored in STORED {
        let text = stored.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(' ')).expect(name);
        let cursor: Cursor = text.parse()?;
        assert_eq!(cursor.to_string(), text);
        let rest = all(pages().resume_from(&cursor).expect(text))?;
        assert_same(&Vec::from_iter(rest.into_iter().flatten()), &whole[done..]);
    }
    Ok(())
}

fn items<T: Item>(page: &upthrust::Page<T>) -> Vec<T> {
    page.to_vec()
}

fn pairs<A: Item, B: Item>(page: &upthrust::Page<(A, B)>) -> Vec<(A, B)> {
    let (firsts, seconds) = page.columns();
    firsts.iter().copied().zip(seconds.iter().copied()).collect()
}

on_every_device! {
    fn stored_cursors_of_every_format_resume(device) {
        let numbers = upload(device, &Vec::from_iter(1..=30u32));
        check_stored("pairs", 21, || lucky_pairs(&numbers, 3).pages(50), items)?;
        check_stored("shard", 14, || lucky_pairs(&numbers, 3).shard(1, 2).pages(50), items)?;
        check_stored("expansion", 44, || lucky_ranks(&numbers, 2).pages(50), pairs)?;
        check_stored("no-slices", 20, || burst(device, 300_000, 200_000, 200_050).pages(50), items)?;
        check_stored("finished", 3, || below(&numbers, 4).pages(50), items)?;
        let rows = Jagged::from_rows(device, [vec![9u32], vec![1, 2, 3], vec![], vec![4, 5]])?;
        let rows = rows.slice(1..)?;
        check_stored("rows", 2, || mirrored_rows(&rows).pages(50), items)?;
        let (signed, wide) = (upload(device, &[-1i32, 2, 2, 2, 5]), upload(device, &[1u64, 2, 2, 2, 5]));
        check_stored("join", 4, || signed.inner_join_pages(&signed, 50), pairs)?;
        check_stored("join-u64", 4, || wide.inner_join_pages(&wide, 50), pairs)?;
        let floats = upload(device, &[-1.0f32, 2.0, 2.0, 2.0, 5.0]);
        check_stored("join-f32", 4, || floats.inner_join_pages(&floats, 50), pairs)?;
    }

    fn a_job_that_is_resumed_from_format_1_goes_on_in_format_2(device) {
        let (numbers, old) = (upload(device, &[1, 2, 3, 4, 5]), "upthrust-cursor-1:2:3:2667d90f7d23c90b".parse()?);
        let page = lucky_pairs(&numbers, 1).pages(2).resume_from(&old)?.next().unwrap()?;
        assert_eq!(*page, [[2, 4], [2, 5]]);
        assert!(page.cursor().to_string().starts_with("upthrust-cursor-2:"));
        assert_eq!(lucky_pairs(&numbers, 2).pages(2).resume_from(&old).err(), Some(Error::ForeignCursor));
    }

    fn a_cursor_of_another_job_is_refused(device) {
        let numbers = upload(device, &random::<u32>(40, 1));
        let cursor = first_cursor(lucky_pairs(&numbers, 2).pages(5))?;
        let refusals = [
            lucky_pairs(&numbers, 3).pages(5).resume_from(&cursor).err(),
            lucky_pairs(&numbers.slice(1..)?, 2).pages(5).resume_from(&cursor).err(),
            lucky_pairs(&numbers, 2).shard(0, 2).pages(5).resume_from(&cursor).err(),
            wide_lucky_pairs(&numbers, 2).pages(5).resume_from(&cursor).err(),
            below(&numbers, 2).pages(5).resume_from(&cursor).err(),
        ];
        assert_eq!(refusals, [const { Some(Error::ForeignCursor) }; 5]);
    }

    fn a_change_of_text_or_type_is_refused_unless_the_user_insists(device) {
        let numbers = Vec::from_iter(0..40u32);
        let (integers, floats) = (upload(device, &numbers), upload::<f32>(device, bytemuck::cast_slice(&numbers)));
        let cursor = first_cursor(first::sample(&integers).pages(2))?;
        assert_eq!(*commented::sample(&integers).pages(2).resume_from(&cursor)?.next().unwrap()?, [5, 7]);
        assert_eq!(sparser::sample(&integers).pages(2).resume_from(&cursor).err(), Some(Error::ForeignCursor));
        assert_eq!(of_floats::sample(&floats).pages(2).resume_from(&cursor).err(), Some(Error::ForeignCursor));

        let page = sparser::sample(&integers).pages(1).resume_even_if_changed(&cursor)?.next().unwrap()?;
        assert_eq!(*page, [21]);
        assert_eq!(*sparser::sample(&integers).pages(9).resume_from(&page.cursor())?.next().unwrap()?, [31]);
        let beyond = first::sample(&integers).range(20..).pages(2).resume_even_if_changed(&cursor);
        assert_eq!(beyond.err(), Some(Error::ForeignCursor));
    }

    fn every_byte_and_its_place_count_at_any_alignment_on_any_device(device) {
        for len in [1, 8, 12, 21, 40_000] {
            let bytes = random::<u8>(len, 1);
            let cursor = first_cursor(each_byte(&upload(&Device::cpu(), &bytes)).pages(1))?;
            let resumes = |bytes: &[u8], skew| -> Result<bool> {
                Ok(each_byte(&skewed(device, bytes, skew).slice(skew..)?).pages(1).resume_from(&cursor).is_ok())
            };
            for skew in [0, 1, 2, 4, 8] {
                assert!(resumes(&bytes, skew)?);
                let mut changed = bytes.clone();
                changed[(len - 1).saturating_sub(skew)] ^= 0x80;
                assert!(!resumes(&changed, skew)?);
            }
            let mut reordered = bytes.clone();
            reordered.rotate_left(len.min(8));
            assert_eq!(resumes(&reordered, 0)?, len <= 8);
        }
    }

    fn offsets_and_trees_count_as_items(device) {
        let cursor = first_cursor(mirrored_rows(&Jagged::from_rows(device, [&[1, 2][..], &[3]])?).pages(1))?;
        let resumes = |rows: [&[u32]; 3]| -> Result<bool> {
            Ok(mirrored_rows(&Jagged::from_rows(device, rows)?.slice(1..)?).pages(1).resume_from(&cursor).is_ok())
        };
        assert!(resumes([&[7, 7, 7], &[1, 2], &[3]])?);
        assert!(!resumes([&[], &[1], &[2, 3]])? && !resumes([&[], &[1, 2], &[4]])?);

        let tree = |parents: [usize; 2], payload: u32, key: u16| {
            let children = |&node: &usize| (1..3).filter(move |child| parents[child - 1] == node);
            FlatTree::from_handles(device, 0, |&node| node, children, |_| (payload, [key]))
        };
        let cursor = first_cursor(trees::surroundings(&tree([0, 0], 1, 1)?).pages(1))?;
        let resumes = |tree: FlatTree<u32, u16>| trees::surroundings(&tree).pages(1).resume_from(&cursor).is_ok();
        let trees = [tree([0, 0], 1, 1)?, tree([0, 1], 1, 1)?, tree([0, 0], 2, 1)?, tree([0, 0], 1, 2)?];
        assert_eq!(trees.map(resumes), [true, false, false, false]);
    }

    fn the_items_are_checked_by_one_launch_however_many_pages_there_are(device) {
        let numbers = DeviceVec::<u32>::zeroed(device, 5000)?;
        let (cursor, before) = (first_cursor(differences(&numbers, &numbers).pages(9))?, device.counters());
        let pages = differences(&numbers, &numbers).pages(100).resume_from(&cursor)?;
        assert_eq!(device.counters().launches - before.launches, 1);
        assert!(device.counters().downloaded_bytes - before.downloaded_bytes < 100);
        assert_eq!((pages.count(), device.counters().launches - before.launches), (50, 2));
    }
}

#[test]
fn only_a_whole_undamaged_cursor_of_a_known_version_is_read() -> Result<()> {
    let texts = STORED.map(|stored| stored.lines().nth(1).unwrap().split_once(' ').unwrap().1);
    for text in texts {
        assert_eq!(format!(" {text}\r\n").parse::<Cursor>()?.to_string(), text);
        (0..text.len()).for_each(|cut| assert_eq!(text[..cut].parse::<Cursor>(), Err(Error::NotACursor)));
    }
    for (at, original) in texts[1].char_indices() {
        for damage in "0123456789abcdefA:+".chars().filter(|&damage| damage != original) {
            let damaged = format!("{}{damage}{}", &texts[1][..at], &texts[1][at + 1..]);
            assert!(damaged.parse::<Cursor>().is_err(), "{damaged}");
        }
    }
    let later = texts[1].replace("-2:", "-3:").parse::<Cursor>();
    assert!(matches!(later, Err(Error::CursorVersion { version: 3, .. })), "{later:?}");
    Ok(())
}
