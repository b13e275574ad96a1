//! Uploads and downloads, of selections and of whole slices.

use std::sync::mpsc;
use std::time::Duration;

use upthrust::{Cause, DenseMatrix, Device, DeviceVec, Layout, PackedTriangle, Result, Selection};

use super::*;
use crate::support::*;

/// Checks both directions, and that each is one transfer.
#[track_caller]
fn copies<T: Plain>(device: &Device, host: &[T], selection: Selection, indices: &[usize]) -> Result<()> {
    let before = device.counters();
    assert_writes(device, (1, indices.len()), &picked(host, indices), |output| {
        let uploads = device.counters().uploads;
        output.copy_from_slice_at(host, selection)?;
        assert_eq!(device.counters().uploads - uploads, u64::from(!indices.is_empty()));
        Ok(())
    });
    let (values, mut written) = (random::<T>(indices.len(), 2), host.to_vec());
    let (on_device, between) = (skewed(device, &values, 1), device.counters());
    on_device.slice(1..)?.copy_to_slice_at(&mut written, selection)?;
    assert_same(&written, &overwritten(host, indices, &values));

    let after = device.counters();
    assert_eq!(after.downloads - between.downloads, u64::from(!indices.is_empty()));
    assert_eq!(after.downloaded_bytes - between.downloaded_bytes, size_of_val(&values[..]) as u64);
    assert_eq!(after.launches, before.launches);
    Ok(())
}

fn copies_every_selection<T: Plain>(device: &Device) -> Result<()> {
    let (host, (layouts, indices)) = (random::<T>(ROOM, 1), all_cases());
    cases().iter().try_for_each(|(layout, indices)| copies(device, &host, (*layout).into(), indices))?;
    copies(device, &host, (&layouts).into(), &indices)?;
    copies(device, &host, (&indices).into(), &indices)
}

on_every_device! {
    fn small_uploads_are_done_with_their_items_and_do_not_wait(device) {
        let (mut host, mut uploaded) = (vec![0u32; 1 << 18], Vec::new());
        let mut slow = DeviceVec::zeroed(device, 1 << 22)?;
        // The queue is kept busy, so that a GPU copies long after the host has changed its items.
        let rounds = if matches!(device.name(), "CPU" | "emulator") { 0 } else { 200 };
        (0..rounds).try_for_each(|round: u32| slow.fill(round))?;
        // Together they take more pinned memory than there may be, so some of it is used again.
        for (round, len) in (1..).zip([1, 70, 9000, 1 << 18, 100_000, 3].repeat(14)) {
            host[..len].fill(round);
            uploaded.push((upload(device, &host[..len]), round));
        }
        assert_eq!(device.counters().waits, 0);
        device.release_idle_memory();
        uploaded.iter().for_each(|(items, round)| assert_holds(items, &vec![*round; items.len()]));
    }

    fn items_of_any_size_go_up_and_down_and_the_last_wins(device) {
        for_each_item_size!(copies_every_selection(device));
    }

    fn large_selections_are_cut_into_chunks(device) {
        let (order, host) = (500, random::<[u32; 3]>(260_000, 1));
        let (matrix, triangle) = (DenseMatrix::row_major(order, 520), PackedTriangle::upper_column_major(order));
        let lines = |line: &dyn Fn(usize) -> Layout| Vec::from_iter((0..order).map(line));
        for layouts in [
            vec![Layout::strided(259_999, -2, 130_000)],
            vec![matrix.block(1..order, 3..500)],
            lines(&|row| matrix.row(row)),
            lines(&|row| matrix.row(row).slice(row..520)),
            lines(&|column| matrix.column(column)),
            lines(&|line| triangle.symmetric_line(line)),
        ] {
            let indices: Vec<_> = layouts.iter().flat_map(|layout| layout.indices()).collect();
            copies(device, &host, (&layouts).into(), &indices)?;
            copies(device, &host, (&indices).into(), &indices)?;
        }
    }

    fn a_column_goes_up_whether_or_not_work_is_queued(device) {
        let (host, column) = (random::<u64>(60_000, 1), Layout::strided(1, 3, 20_000));
        let mut busy_work = DeviceVec::zeroed(device, if is_slow(device) { 1 } else { 1 << 22 })?;
        for fills in [0, 50] {
            device.synchronize()?;
            (0..fills).try_for_each(|round: u32| busy_work.fill(round))?;
            let uploaded = DeviceVec::from_slice_at(device, &host, column)?;
            assert_holds(&uploaded, &picked(&host, &Vec::from_iter((1..60_000).step_by(3))));
        }
    }

    fn large_slices_arrive_whole_as_one_transfer(device) {
        let host = random::<u8>(20_000_003, 1);
        for len in [1 << 20, (1 << 20) + 1, 3 << 20, host.len() - 3] {
            let (part, before) = (&host[3..3 + len], device.counters());
            assert_writes(device, (5, len), part, |output| output.copy_from_slice(part));
            let after = device.counters();
            assert_eq!((after.uploads - before.uploads, after.downloads - before.downloads), (2, 1));
        }
    }

    fn an_upload_is_done_with_its_slice_and_keeps_its_turn(device) {
        let (mut host, mut copies) = (vec![0u32; 600_000], Vec::new());
        let mut on_device = upload(device, &host);
        for round in 1..=4 {
            host.fill(round);
            on_device.copy_from_slice(&host)?;
            host.fill(99);
            copies.push(on_device.try_clone()?);
        }
        (1..).zip(copies).for_each(|(round, copy)| assert_holds(&copy, &vec![round; 600_000]));
    }

    fn threads_stage_at_once(device) {
        std::thread::scope(|scope| {
            for seed in 0..4 {
                scope.spawn(move || {
                    let host = random::<u64>(400_000, seed);
                    assert_holds(&upload(device, &host), &host);
                });
            }
        });
    }

    fn a_copy_does_not_wait_for_rayons_threads(device) {
        let (host, occupy_a_thread) = (random::<u64>(1 << 20, 1), |_| {
            let (release, released) = mpsc::channel();
            rayon::spawn(move || _ = released.recv_timeout(Duration::from_secs(60)));
            release
        });
        let occupied = Vec::from_iter((0..rayon::current_num_threads()).map(occupy_a_thread));
        assert_holds(&upload(device, &host), &host);
        assert!(occupied.iter().all(|release| release.send(()).is_ok()), "the copy waited for a thread to give up");
    }

    fn what_does_not_fit_is_refused_before_anything_is_written(device) {
        let (mut host, mut on_device) = ([1, 2, 3, 4, 5, 6], upload(device, &[7, 8, 9]));
        let (two_lines, indices) = ([Layout::strided(0, 1, 2), Layout::strided(6, 1, 1)], [0, usize::MAX, 6]);
        for (selection, cause, position) in [
            (Selection::from(Layout::strided(2, 2, 3)), Cause::OutOfRange, 2),
            (Layout::strided(6, -1, 3).into(), Cause::OutOfRange, 0),
            (Layout::strided(0, 1, 1 << 50).into(), Cause::OutOfRange, 6),
            (Layout::strided(0, 2, 2).into(), Cause::UnequalLengths, 2),
            ((&two_lines).into(), Cause::OutOfRange, 2),
            ((&indices).into(), Cause::OutOfRange, 1),
        ] {
            assert_refused(on_device.copy_from_slice_at(&host, selection), cause, position);
            assert_refused(on_device.copy_to_slice_at(&mut host, selection), cause, position);
        }
        assert_eq!((host, on_device.to_vec()?), ([1, 2, 3, 4, 5, 6], vec![7, 8, 9]));
    }

    fn spoilt_items_do_not_reach_the_host(device) {
        let (mut host, mut spoilt) = ([1, 2, 3], upload(device, &[7]).gather(&upload(device, &[0, 5]))?);
        assert_refused(spoilt.copy_to_slice_at(&mut host, &[2, 0]), Cause::OutOfRange, 1);
        spoilt.copy_from_slice_at(&host, &[2, 0])?;
        assert_holds(&spoilt, &[3, 1]);
    }
}
