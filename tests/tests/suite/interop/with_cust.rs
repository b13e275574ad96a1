//! Contexts, streams and buffers of cust's. A foreign kernel that starts late shows any order that is missing.

use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::{ptr, thread};

use cust::context::{Context, CurrentContext, legacy};
use cust::memory::DeviceBuffer;
use cust::module::Module;
use cust::stream::{Stream, StreamFlags};
use cust::{launch, sys};
use upthrust::{Device, DeviceVec, ForeignStream, Result, SubSlice, Sum};

use super::assert_not_shareable;
use crate::support::*;

const LEN: usize = 64;
const LATE: u64 = 30_000_000;

/// A program that used cust before it met upthrust.
struct Cust {
    module: Module,
    stream: Stream,
    zeros: DeviceBuffer<u32>,
    context: Context,
}

impl Cust {
    fn new() -> Self {
        let context = Context::new(first_gpu()).unwrap();
        let module = Module::from_ptx(include_str!("late_add.ptx"), &[]).unwrap();
        Self { module, stream: new_stream(), zeros: buffer_of(0), context }
    }

    /// Queues `to[i] = from[i] + 1` for `LEN` items, which both must have, after a delay in nanoseconds.
    unsafe fn add(&self, stream: &Stream, from: *const u32, to: *mut u32, delay: u64) {
        let (kernel, from, to) = (self.module.get_function("late_add").unwrap(), from as u64, to as u64);
        // SAFETY: the caller's promise.
        unsafe { launch!(kernel<<<1, LEN as u32, 0, stream>>>(from, to, delay)) }.unwrap();
    }

    /// Queues work that makes the items 1, late.
    fn write_ones_late(&self, stream: &Stream, buffer: &DeviceBuffer<u32>) {
        // SAFETY: every buffer here has `LEN` items, and each test waits before it drops one.
        unsafe { self.add(stream, address(&self.zeros), address(buffer), LATE) }
    }

    /// Makes the device's later work start late.
    fn delay(&self, device: &Device) -> Result<DeviceBuffer<u32>> {
        let (stream, written) = (new_stream(), buffer_of(0));
        self.write_ones_late(&stream, &written);
        device.queue_after(&stream).map(|()| written)
    }
}

fn first_gpu() -> cust::device::Device {
    cust::device::Device::get_device(0).unwrap()
}

fn new_stream() -> Stream {
    Stream::new(StreamFlags::DEFAULT, None).unwrap()
}

fn buffer_of(item: u32) -> DeviceBuffer<u32> {
    DeviceBuffer::from_slice(&[item; LEN]).unwrap()
}

fn address(buffer: &DeviceBuffer<u32>) -> *mut u32 {
    buffer.as_device_ptr().as_mut_ptr()
}

fn current_context() -> sys::CUcontext {
    let mut context = ptr::null_mut();
    // SAFETY: the pointer is to a local.
    assert_eq!(unsafe { sys::cuCtxGetCurrent(&mut context) }, sys::CUresult::CUDA_SUCCESS);
    context
}

/// Runs a test twice, since the first time the driver's compiling and allocating may wait for the late kernel.
fn twice_beside_cust(name: &str, test: impl Fn(&Device, &Cust) -> Result<()>) {
    if let Some(device) = gpu(name) {
        let cust = Cust::new();
        (0..2).try_for_each(|_| test(&device, &cust)).unwrap();
    }
}

/// A panic that the test harness does not print.
fn panic_quietly<T>() -> T {
    panic::resume_unwind(Box::new(()))
}

#[test]
fn an_import_waits_for_custs_streams() {
    twice_beside_cust("an_import_waits_for_custs_streams", |device, cust| {
        let (ones, mut sums) = (buffer_of(0), buffer_of(0));
        cust.write_ones_late(&cust.stream, &ones);
        device
            .import_scope(|scope| scope.buffer(&ones)?.inclusive_scan_into(Sum, &mut *scope.buffer_mut(&mut sums)?))?;
        assert_eq!(sums.as_host_vec().unwrap(), Vec::from_iter(1..=LEN as u32));

        let empty = DeviceBuffer::<u32>::from_slice(&[]).unwrap();
        assert_eq!(device.import_scope(|scope| scope.buffer(&empty)?.reduce(Sum))?, None);
        assert_not_shareable(Device::cpu().import_scope(|scope| scope.buffer(&ones).map(drop)), "not a GPU");
        Ok(())
    });
}

#[test]
fn memory_of_the_drivers_own_pool_can_be_imported() {
    twice_beside_cust("memory_of_the_drivers_own_pool_can_be_imported", |device, cust| {
        // SAFETY: the kernel writes every item, on the stream that allocates them.
        let ones = unsafe { DeviceBuffer::uninitialized_async(LEN, &cust.stream) }.unwrap();
        cust.write_ones_late(&cust.stream, &ones);
        assert_eq!(device.import_scope(|scope| scope.buffer(&ones)?.reduce(Sum))?, Some(LEN as u32));
        Ok(())
    });
}

#[test]
fn an_import_is_waited_for_after_a_panic() {
    twice_beside_cust("an_import_is_waited_for_after_a_panic", |device, cust| {
        let (mut buffer, passed) = (buffer_of(0), buffer_of(0));
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| {
            device.import_scope::<()>(|scope| {
                let mut items = scope.buffer_mut(&mut buffer)?;
                cust.write_ones_late(&cust.stream, &passed);
                device.queue_after(&cust.stream)?;
                // A download of cust's would wait for the late kernel, but not for this much work after it.
                (0..=200).try_for_each(|item| items.fill(item))?;
                panic_quietly()
            })
        }));
        assert!(outcome.is_err());
        assert_eq!(buffer.as_host_vec().unwrap(), [200; LEN]);
        Ok(())
    });
}

#[test]
fn an_export_is_in_order_on_both_sides() {
    twice_beside_cust("an_export_is_in_order_on_both_sides", |device, cust| {
        let (mut input, mut output) = (upload(device, &[0u32; LEN]), upload(device, &[0u32; LEN]));
        let _held = cust.delay(device)?;
        input.fill(5)?;
        let waits = device.counters().waits;
        for delay in [0, LATE] {
            device.export_scope(&cust.stream, |scope| {
                // SAFETY: both have `LEN` items.
                unsafe { cust.add(&cust.stream, scope.as_ptr(&input)?, scope.as_mut_ptr(&mut output)?, delay) };
                Ok(())
            })?;
            (input, output) = (output, input);
        }
        assert_eq!(device.counters().waits, waits);
        assert_holds(&input, &[7; LEN]);
        Ok(())
    });
}

#[test]
fn exported_memory_is_not_reused_early_even_after_a_panic() {
    twice_beside_cust("exported_memory_is_not_reused_early_even_after_a_panic", |device, cust| {
        let (ours, theirs) = (upload(device, &[3u32; LEN]), buffer_of(0));
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| {
            device.export_scope::<()>(&cust.stream, |scope| {
                // SAFETY: both have `LEN` items.
                unsafe { cust.add(&cust.stream, scope.as_ptr(&ours)?, address(&theirs), LATE) };
                panic_quietly()
            })
        }));
        assert!(outcome.is_err());
        drop(ours);
        let allocations = device.counters().allocations;
        let _reused = DeviceVec::filled(device, 99u32, LEN)?;
        assert_eq!(device.counters().allocations, allocations);
        assert_eq!(theirs.as_host_vec().unwrap(), [4; LEN]);
        Ok(())
    });
}

#[test]
fn a_device_can_run_on_a_raw_stream_and_leaves_it_alive() {
    twice_beside_cust("a_device_can_run_on_a_raw_stream_and_leaves_it_alive", |_, cust| {
        // SAFETY: the stream outlasts the devices.
        let raw = unsafe { ForeignStream::from_raw(cust.stream.as_inner().cast()) };
        for stream in [raw, ForeignStream::DEFAULT] {
            let (device, ones) = (Device::cuda_on_stream(0, stream)?, buffer_of(0));
            // SAFETY: the buffer is written on the device's stream, or in order with it, and outlasts the sums.
            let items = unsafe { SubSlice::from_raw_parts(&device, address(&ones), LEN) }?;
            assert_eq!(items.reduce(Sum)?, Some(0));
            cust.write_ones_late(&cust.stream, &ones);
            assert_eq!(items.reduce(Sum)?, Some(LEN as u32));
        }
        cust.stream.synchronize().unwrap();

        // SAFETY: 2 is `CU_STREAM_PER_THREAD`, which is always live.
        let per_thread = unsafe { ForeignStream::from_raw(ptr::without_provenance_mut(2)) };
        assert_not_shareable(Device::cuda_on_stream(0, per_thread), "all threads");
        Ok(())
    });
}

#[test]
fn the_context_is_custs_and_the_threads_own_is_restored() {
    twice_beside_cust("the_context_is_custs_and_the_threads_own_is_restored", |device, cust| {
        let shared = cust.context.as_raw().addr();
        let on_a_bare_thread = || {
            assert_eq!(device.in_context(|| current_context().addr()), Ok(shared));
            assert_eq!(device.export_scope(ForeignStream::DEFAULT, |_| Ok(current_context().addr())), Ok(shared));
            assert!(panic::catch_unwind(AssertUnwindSafe(|| device.in_context(panic_quietly::<()>))).is_err());
            assert_eq!(upload(device, &[1u32, 2]).reduce(Sum), Ok(Some(3)));
            assert!(current_context().is_null());
        };
        thread::scope(|threads| threads.spawn(on_a_bare_thread).join().unwrap());
        Ok(())
    });
}

#[test]
fn what_is_not_of_the_primary_context_is_refused() {
    let Some(device) = gpu("what_is_not_of_the_primary_context_is_refused") else { return };
    let _other = legacy::Context::create_and_push(legacy::ContextFlags::SCHED_AUTO, first_gpu()).unwrap();
    let (own, stream, buffer, host) = (current_context(), new_stream(), buffer_of(0), [0u32; 4]);
    assert_not_shareable(device.queue_after(&stream), "the stream");
    assert_not_shareable(device.export_scope::<()>(&stream, |_| unreachable!()), "the stream");
    assert_not_shareable(device.import_scope(|scope| scope.buffer(&buffer).map(drop)), "the memory");
    // SAFETY: the address is only looked up, since no work is queued on it.
    assert_not_shareable(unsafe { SubSlice::from_raw_parts(&device, host.as_ptr(), 4) }, "the memory");
    assert_eq!((upload(&device, &[1u32, 2]).reduce(Sum), current_context()), (Ok(Some(3)), own));
}

#[test]
fn recording_and_waiting_for_the_context_do_not_disturb_each_other() {
    let Some(device) = gpu("recording_and_waiting_for_the_context_do_not_disturb_each_other") else { return };
    let (mut items, is_over) = (upload(&device, &[0u32; LEN]), AtomicBool::new(false));
    let wait_until_over = || {
        while !is_over.load(Relaxed) {
            device.in_context(CurrentContext::synchronize).unwrap().unwrap();
            thread::yield_now();
        }
    };
    thread::scope(|threads| {
        threads.spawn(wait_until_over);
        let recorded =
            (0..20).try_for_each(|_| device.record(|| (0..10).try_for_each(|item| items.fill(item))).map(drop));
        is_over.store(true, Relaxed);
        recorded.unwrap();
    });
}
