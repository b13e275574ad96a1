//! Memory that crosses to and from other code. A second device on the same back end plays that code's part here.

#[cfg(feature = "cuda")]
mod with_cudarc;
#[cfg(feature = "cuda")]
mod with_cust;

use std::ptr;

use upthrust::{Cause, Device, DeviceVec, Error, ForeignStream, Item, Result, SubSlice, SubSliceMut, WrappingSum};

use crate::support::*;

/// A vector that is no business of `device`'s, though in its kind of memory, and the vector's address.
fn foreign<T: Item>(device: &Device, items: &[T]) -> Result<(DeviceVec<T>, *mut T)> {
    let owner = if matches!(device.name(), "CPU" | "emulator") { Device::cpu() } else { Device::cuda(0)? };
    let mut vec = upload(&owner, items);
    let first = owner.export_scope(ForeignStream::DEFAULT, |scope| scope.as_mut_ptr(&mut vec))?;
    Ok((vec, first))
}

#[track_caller]
fn assert_not_shareable<T>(result: Result<T>, words: &str) {
    let error = result.err();
    assert!(matches!(error, Some(Error::NotShareable { reason, .. }) if reason.contains(words)), "{error:?}");
}

on_every_device! {
    fn imported_memory_is_read_and_written_in_place(device) {
        for (skew, len) in [(0, 0), (0, 5), (3, 9001)] {
            let (items, mut expected) = (random::<u32>(skew + len, 1), random::<u32>(skew + len + 9, 2));
            let ((_input, from), (output, to)) = (foreign(device, &items)?, foreign(device, &expected)?);
            let before = device.counters();
            // SAFETY: both vectors have room, and outlast the scope unused.
            device.import_scope(|scope| unsafe {
                scope.raw_parts(from.wrapping_add(skew), len)?.inclusive_scan_into(WrappingSum, &mut *scope.raw_parts_mut(to.wrapping_add(skew), len)?)
            })?;
            let after = device.counters();
            assert_eq!((after.uploads, after.bytes_in_use), (before.uploads, before.bytes_in_use));
            assert!(after.waits > before.waits);
            expected[skew..][..len].copy_from_slice(&running(items[skew..].iter().copied(), u32::wrapping_add));
            assert_holds(&output, &expected);
        }
    }

    fn the_pool_never_takes_foreign_memory(device) {
        let (theirs, first) = foreign(device, &[3u32; 64])?;
        device.queue_after(ForeignStream::DEFAULT)?;
        // SAFETY: the vector is not used until the device is done.
        unsafe { SubSliceMut::from_raw_parts(device, first, 64) }?.fill(4)?;
        assert_holds(&*DeviceVec::filled(device, 99u32, 64)?, &[99; 64]);
        device.release_idle_memory();
        assert_holds(&theirs, &[4; 64]);
    }

    fn an_empty_import_may_be_null_and_a_misaligned_one_is_refused(device) {
        let (_theirs, first) = foreign(device, &[0u32; 8])?;
        // SAFETY: the addresses are of as many items as are asked for.
        unsafe {
            assert_eq!(SubSlice::<u32>::from_raw_parts(device, ptr::null(), 0)?.sorted()?.to_vec()?, []);
            let second = first.wrapping_add(1);
            assert_not_shareable(SubSlice::<[u32; 4]>::from_raw_parts(device, second.cast(), 1), "aligned");
            assert_eq!(SubSlice::<[u32; 3]>::from_raw_parts(device, second.cast(), 2)?.len(), 2);
        }
    }

    fn bad_data_in_imported_memory_is_the_scopes_error(device) {
        let ((_theirs, first), table) = (foreign(device, &[0u32; 3])?, upload(device, &[7u32, 8]));
        let gather = |indices: [u32; 3]| {
            // SAFETY: the vector has three items, and outlasts the scope unused.
            device.import_scope(|scope| table.gather_into(&upload(device, &indices), &mut *unsafe { scope.raw_parts_mut(first, 3) }?))
        };
        assert_refused(gather([0, 2, 1]), Cause::OutOfRange, 1);
        gather([0, 1, 1])?;
    }

    fn spoilt_or_alien_memory_is_not_exported(device) {
        let mut spoilt = upload(device, &[7u32]).gather(&upload(device, &[0u32, 1]))?;
        let alien = upload(&Device::cpu(), &[1]);
        let stream = ForeignStream::DEFAULT;
        assert_refused(device.export_scope(stream, |scope| scope.as_ptr(&spoilt)), Cause::OutOfRange, 1);
        assert_refused(device.export_scope(stream, |scope| scope.as_mut_ptr(&mut spoilt)), Cause::OutOfRange, 1);
        assert_eq!(device.export_scope(stream, |scope| scope.as_ptr(&alien)), Err(Error::MixedDevices));
    }

    fn a_recording_cannot_outlive_what_was_imported(device) {
        let ((_theirs, first), mut sums) = (foreign(device, &[1u32, 2, 3])?, upload(device, &[0u32; 3]));
        let mut recording = device.import_scope(|scope| {
            // SAFETY: the vector has three items, and outlasts the scope unused.
            let items = unsafe { scope.raw_parts(first, 3) }?;
            let (mut recording, ()) = device.record(|| items.inclusive_scan_into(WrappingSum, &mut sums))?;
            sums.fill(0)?;
            recording.replay((&items, &mut sums))?;
            Ok(recording)
        })?;
        assert_holds(&sums, &[1, 3, 6]);
        assert_eq!(recording.replay(&mut sums), Err(Error::NotLent));
    }

    fn other_codes_work_cannot_be_recorded(device) {
        let stream = ForeignStream::DEFAULT;
        assert_eq!(device.record(|| device.export_scope(stream, |_| Ok(()))).err(), Some(Error::NotRecordable));
        assert_eq!(device.record(|| device.import_scope(|_| Ok(()))).err(), Some(Error::NotRecordable));
        assert_eq!(device.record(|| device.queue_before(stream)).err(), Some(Error::NotRecordable));
    }
}

#[test]
fn the_cpu_has_no_context_and_takes_no_gpus_stream() {
    // SAFETY: 1 is `CU_STREAM_LEGACY`, which is always live.
    let (device, stream) = (Device::cpu(), unsafe { ForeignStream::from_raw(ptr::without_provenance_mut(1)) });
    assert_not_shareable(device.in_context(|| unreachable!()), "not a GPU");
    assert_not_shareable(device.export_scope::<()>(stream, |_| unreachable!()), "not a GPU");
    assert_not_shareable(device.queue_after(stream), "not a GPU");
}

/// It stands in for that module, so that its tests are not left out unseen.
#[test]
#[cfg(not(feature = "cuda"))]
#[ignore = "needs the cuda feature and a GPU"]
fn with_cust() {
    assert!(gpu("with_cust").is_none());
}

/// As `with_cust` does.
#[test]
#[cfg(not(feature = "cuda"))]
#[ignore = "needs the cuda feature and a GPU"]
fn with_cudarc() {
    assert!(gpu("with_cudarc").is_none());
}
