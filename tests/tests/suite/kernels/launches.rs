//! A kernel among the library's other work: grids, errors and recordings.

use upthrust::{Cause, Device, DeviceVec, Error, Sum, WrappingSum};
use upthrust_tests::pipelines::kernels::*;

use crate::support::*;

#[test]
fn the_cpu_refuses_and_writes_nothing() {
    let device = Device::cpu();
    let mut items = upload(&device, &random::<u8>(32, 1));
    let message = reverse_tiles(&mut items).launch(1).unwrap_err().to_string();
    assert_eq!(
        message,
        "the kernel `reverse_tiles` cannot run on the CPU: use a GPU, or `Device::emulator` to test it"
    );
    assert_holds(&items, &random(32, 1));
    assert_eq!((device.runs_kernels(), Device::emulator(0).runs_kernels()), (false, true));
}

on_every_grid! {
    fn only_the_blocks_asked_for_run(device) {
        let mut expected = random::<u8>(96, 1);
        let mut items = upload(device, &expected);
        let before = device.counters();
        reverse_tiles(&mut items).launch(0)?;
        reverse_tiles(&mut items).launch(1)?;
        assert_eq!((device.counters().launches, device.counters().waits), (before.launches + 2, before.waits));
        assert_refused(reverse_tiles(&mut items).launch(1 << 31), Cause::Overflow, 1 << 31);
        assert_refused(reverse_tiles(&mut items).launch(usize::MAX), Cause::Overflow, (1 << 56) - 1);
        expected[..32].reverse();
        assert_holds(&items, &expected);
    }

    fn the_lowest_reported_position_follows_the_output(device) {
        let mut keys = vec![0; 1500];
        [1400, 700, 701].into_iter().for_each(|position| keys[position] = BINS as u32);
        let mut counts = DeviceVec::zeroed(device, BINS)?;
        count_keys(&upload(device, &keys), &mut counts).launch(2)?;
        assert_refused(counts.inclusive_scan(Sum)?.to_vec(), Cause::OutOfRange, 700);
    }

    fn a_spoilt_argument_spoils_the_outputs(device) {
        let spoilt = upload(device, &[1u32, 3]).gather(&upload(device, &[0, 1, 2]))?;
        for blocks in [0, 1] {
            // They are too short for the kernel, which would panic if it ran.
            let (mut odd, mut counts) = (upload(device, &[0]), upload(device, &[0]));
            odd_by_warp(&spoilt, &mut odd, &mut counts).launch(blocks)?;
            assert_refused(odd.to_vec(), Cause::OutOfRange, 2);
            assert_refused(counts.to_vec(), Cause::OutOfRange, 2);
        }
        let (mut odd, mut foreign) = (upload(device, &[0]), upload(&Device::cpu(), &[0]));
        assert_eq!(odd_by_warp(&spoilt, &mut odd, &mut foreign).launch(1), Err(Error::MixedDevices));
    }

    fn a_kernel_can_be_recorded(device) {
        let mut expected = random::<u8>(64, 2);
        let mut items = upload(device, &expected);
        let (mut recording, ()) = device.record(|| {
            reverse_tiles(&mut items).launch(2)?;
            items.inclusive_scan_in_place(WrappingSum)
        })?;
        for _ in 0..2 {
            items.copy_from_slice(&expected)?;
            recording.replay(&mut items)?;
            expected.chunks_mut(32).for_each(<[u8]>::reverse);
            expected = running(expected, u8::wrapping_add);
            assert_holds(&items, &expected);
        }
    }
}
