//! The pool, the cap, the counters, and threads.

use upthrust::{Device, DeviceVec, Error, Jagged, Max, WrappingSum};
use upthrust_tests::pipelines;

use crate::support::*;

#[test]
fn best_says_why_it_chose_the_cpu() {
    let best = Device::best().unwrap();
    assert_eq!(best.fallback_reason(), Device::cuda(0).err().as_ref());
    assert_eq!(best.name() == "CPU", best.fallback_reason().is_some());
    match Device::cuda(9999).unwrap_err() {
        Error::Driver { code, name, .. } => assert!(cfg!(feature = "cuda") && code != 0 && !name.is_empty()),
        Error::NoDriver { detail, .. } => assert!(cfg!(feature = "cuda") && !detail.is_empty()),
        other => assert!(!cfg!(feature = "cuda") && other == Error::CudaDisabled),
    }
}

#[test]
#[cfg_attr(not(feature = "cuda"), ignore = "needs the cuda feature and a GPU")]
fn driver_errors_keep_their_name_and_code() {
    if gpu("driver_errors_keep_their_name_and_code").is_some() {
        let message = Device::cuda(9999).unwrap_err().to_string();
        assert!(message.starts_with("cuDeviceGet failed with CUDA_ERROR_INVALID_DEVICE (101)"), "{message}");
    }
}

on_every_device! {
    fn no_item_goes_through_the_host(device) {
        let rows = Jagged::from_rows(device, rows_of::<u32>(&random_below(9, 60, 1), 2))?;
        let (counts, mask) = (upload(device, &random_below(4, 9000, 3)), upload(device, &random_mask(9000, 50)));
        let before = device.counters();

        let product = rows.cartesian_concat(&rows)?;
        let items = product.values().slice(..9000)?.inclusive_scan(WrappingSum)?;
        let mut expanded = items.expand(&counts)?;
        expanded.scatter(&counts, &*items.gather(&counts)?)?;
        let picked = product.gather_rows(&*counts.compact(&mask)?)?;
        let (first, _) = items.partition(&mask)?;
        let filtered = pipelines::odd_ranks(&counts).collect()?;
        assert!(expanded.reduce(Max)?.is_some() && picked.len() > 4000 && first.len() > 4000 && filtered.len() > 4000);

        let after = device.counters();
        assert_eq!(after.uploads, before.uploads);
        // Statuses and one total, of at most 24 bytes each.
        assert!(after.downloaded_bytes - before.downloaded_bytes <= 24 * 12, "{after:?}");
    }

    fn a_steady_loop_neither_allocates_nor_waits(device) {
        let (items, mask) = (upload(device, &random::<u32>(3000, 1)), upload(device, &random_mask(3000, 50)));
        let (indices, mut output) = (upload(device, &random_below(3000, 3000, 2)), items.clone());
        let mut step = || -> upthrust::Result<()> {
            output.gather(&indices)?.inclusive_scan(WrappingSum)?.compact_into(&mask, &mut output)?;
            output.scatter(&indices, &items)
        };
        (0..3).try_for_each(|_| step())?;
        let before = device.counters();
        (0..10).try_for_each(|_| step())?;
        let after = device.counters();
        assert_eq!((after.allocations, after.waits, after.bytes_in_use), (before.allocations, before.waits, before.bytes_in_use));
        output.verify()?;
    }

    fn timing_returns_the_works_result(device) {
        let (filled, time) = device.time(|| DeviceVec::filled(device, 1u8, 9000))?;
        assert_holds(&filled, &[1; 9000]);
        assert!(!time.is_zero());
    }

    fn the_cap_is_kept(device) {
        device.set_memory_cap(Some(1 << 20));
        let held = DeviceVec::<u8>::zeroed(device, 600_000)?;
        assert!(matches!(held.try_clone(), Err(Error::MemoryCap { cap: 1_048_576, .. })));
        drop(held);
        let mut larger = DeviceVec::<u8>::zeroed(device, 1 << 20)?;
        assert!(matches!(larger.push(1), Err(Error::MemoryCap { .. })));
        assert_eq!((larger.len(), device.counters().peak_bytes), (1 << 20, 1 << 20));
        drop(larger);
        assert_eq!(device.counters().bytes_in_use, 0);
    }

    fn impossible_sizes_are_errors(device) {
        for len in [usize::MAX, usize::MAX / 8, 1 << 50] {
            let refused = DeviceVec::<u64>::with_capacity(device, len);
            assert!(matches!(refused, Err(Error::OutOfMemory { on_host: false, .. })));
        }
        assert!(matches!(upload(device, &[1u8]).reserve(usize::MAX), Err(Error::OutOfMemory { .. })));
        assert!(matches!(upload(device, &[1u8]).expand(&upload(device, &[1u64 << 50])), Err(Error::OutOfMemory { .. })));
        assert_holds(&upload(device, &[1, 2]), &[1, 2]);
    }

    fn devices_do_not_mix(device) {
        let (mut ours, theirs) = (upload(device, &[0u32]), upload(&Device::cpu(), &[0u32]));
        assert_eq!(ours.gather(&theirs).unwrap_err(), Error::MixedDevices);
        assert_eq!(theirs.inclusive_scan_into(WrappingSum, &mut ours), Err(Error::MixedDevices));
        assert_eq!(ours.copy_from(&theirs), Err(Error::MixedDevices));
    }

    fn any_thread_may_use_a_device(device) {
        let sum_on_a_thread = |seed| {
            let items = random::<u32>(20_000, seed);
            let _turn = turn_under_racecheck();
            let on_device = upload(device, &items);
            // The input is dropped, and its memory reused, while the scan may still be queued.
            std::thread::spawn(move || {
                let _turn = turn_under_racecheck();
                let sums = on_device.inclusive_scan(WrappingSum).unwrap();
                drop(on_device);
                let _reused = DeviceVec::filled(sums.device(), 99u32, 20_000).unwrap();
                assert_holds(&sums, &running(items, u32::wrapping_add));
            })
        };
        (0..6).map(sum_on_a_thread).collect::<Vec<_>>().into_iter().for_each(|thread| thread.join().unwrap());
    }
}
