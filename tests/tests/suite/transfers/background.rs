//! Pinned buffers, and copies that run beside other work.

use std::mem;
use std::panic::{self, AssertUnwindSafe};

use upthrust::{Cause, Device, DeviceVec, Error, PinnedBuffer, Result, Transfer};

use crate::support::*;

/// Enough that on a GPU a missing wait would show, and little elsewhere.
fn len_for(device: &Device) -> usize {
    if is_slow(device) || device.name() == "CPU" { 3000 } else { 1 << 22 }
}

/// Queues a while of work, after which the vector holds `items`.
fn slowly_written(device: &Device, items: &[u32]) -> Result<DeviceVec<u32>> {
    let (mut vec, last) = (DeviceVec::zeroed(device, items.len())?, upload(device, items));
    (0..if is_slow(device) { 1 } else { 200 }).try_for_each(|round| vec.fill(round))?;
    vec.copy_from(&last)?;
    Ok(vec)
}

on_every_device! {
    fn pinned_buffers_are_slices_outside_the_cap(device) {
        device.set_memory_cap(Some(0));
        let mut buffer = PinnedBuffer::from_slice(device, &random::<u64>(300_000, 1))?;
        assert!(PinnedBuffer::<[u8; 3]>::zeroed(device, 0)?.is_empty());
        let refused = PinnedBuffer::filled(device, 0u64, usize::MAX).err().unwrap();
        assert!(matches!(refused, Error::OutOfMemory { on_host: true, .. }));
        assert!(refused.to_string().starts_with("the host is out of memory"), "{refused}");
        device.set_memory_cap(None);

        let on_device = upload(device, &buffer[1..]);
        buffer.fill(0);
        on_device.copy_to_slice(&mut buffer[1..])?;
        assert_same(&buffer[1..], &random::<u64>(300_000, 1)[1..]);
    }

    fn a_transfer_follows_the_work_before_it(device) {
        for len in [0, 1, len_for(device)] {
            let (old, new) = (random::<u32>(len, 1), random::<u32>(len, 2));
            let (buffer, for_new) = (PinnedBuffer::zeroed(device, len)?, PinnedBuffer::from_slice(device, &new)?);
            let (buffer, _) = Transfer::download(slowly_written(device, &old)?, buffer)?.wait()?;
            assert_same(&buffer, &old);

            let upload = Transfer::upload(for_new, slowly_written(device, &old)?)?;
            device.synchronize()?;
            assert!(upload.is_done()?);
            assert_holds(&upload.wait()?.1, &new);
        }
    }

    fn a_transfer_may_be_dropped_or_forgotten(device) {
        let (len, items) = (len_for(device), random::<u32>(len_for(device), 1));
        let start = || Transfer::upload(PinnedBuffer::filled(device, 7, len)?, slowly_written(device, &items)?);
        for end in [drop, mem::forget] {
            end(start()?);
            // These take the transfer's memory, if that was freed.
            let (reused, buffer) = (DeviceVec::filled(device, 99u32, len)?, PinnedBuffer::filled(device, 98u32, len)?);
            device.synchronize()?;
            assert_holds(&reused, &vec![99; len]);
            assert_same(&buffer, &vec![98; len]);
        }
    }

    fn a_scope_waits_however_it_ends(device) {
        let (len, items) = (len_for(device), random::<u32>(len_for(device), 1));
        let endings: [fn() -> Result<()>; 3] = [|| Ok(()), || Err(Error::MixedDevices), || panic::resume_unwind(Box::new(()))];
        for ending in endings {
            let (input, mut output) = (PinnedBuffer::from_slice(device, &items)?, PinnedBuffer::zeroed(device, len)?);
            let (mut target, mut pageable) = (DeviceVec::zeroed(device, len)?, vec![0; len]);
            let source = slowly_written(device, &items)?;
            let outcome = panic::catch_unwind(AssertUnwindSafe(|| {
                device.transfer_scope(|scope| {
                    scope.upload(&input, &mut target)?;
                    scope.download(&source, &mut output)?;
                    ending()
                })
            }));
            assert_eq!(output.last(), items.last());
            assert_eq!(outcome.ok(), panic::catch_unwind(ending).ok());
            device.transfer_scope(|scope| scope.download(&target, &mut pageable))?;
            assert_same(&output, &items);
            assert_same(&pageable, &items);
        }
    }

    fn background_copies_refuse_what_others_do(device) {
        let buffer = |len| PinnedBuffer::filled(device, true, len);
        let spoilt = || upload(device, &[false]).gather(&upload(device, &[0, 5]));
        assert_refused(Transfer::upload(buffer(1)?, spoilt()?), Cause::UnequalLengths, 1);
        assert_refused(Transfer::download(spoilt()?, buffer(2)?)?.wait(), Cause::OutOfRange, 1);
        assert_holds(&Transfer::upload(buffer(2)?, spoilt()?)?.wait()?.1, &[true; 2]);

        let (from, mut to) = (spoilt()?, buffer(2)?);
        assert_refused(device.transfer_scope(|scope| scope.download(&from, &mut to)), Cause::OutOfRange, 1);
        assert_refused(device.transfer_scope(|scope| scope.download(&from, &mut to[1..])), Cause::UnequalLengths, 1);
        assert_eq!(Device::cpu().transfer_scope(|scope| scope.download(&from, &mut to)), Err(Error::MixedDevices));
        assert_same(&to, &[true; 2]);
    }
}
