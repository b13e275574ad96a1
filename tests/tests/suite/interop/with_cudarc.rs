//! Slices and streams of cudarc's. A kernel that starts late shows any order that is missing.

use std::panic::{self, AssertUnwindSafe};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::{env, thread};

use cudarc::driver::sys::CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_RELAXED;
use cudarc::driver::{CudaContext, CudaFunction, CudaSlice, CudaStream, CudaView, CudaViewMut};
use cudarc::driver::{LaunchConfig, PushKernelArg, result};
use upthrust::{Cause, Device, DeviceVec, Result, Sum};

use super::assert_not_shareable;
use crate::support::*;

const LEN: usize = 64;
const LATE: u64 = 30_000_000;

/// A program that used cudarc before it met upthrust.
struct Cudarc {
    late_add: CudaFunction,
    /// The stream that owns every slice.
    stream: Arc<CudaStream>,
    /// The stream of the late kernels: a second one if cudarc tracks its slices, and otherwise the same.
    worker: Arc<CudaStream>,
}

impl Cudarc {
    fn new(tracks_slices: bool) -> Self {
        let context = CudaContext::new(0).unwrap();
        if !tracks_slices {
            // SAFETY: the tests then use one stream, or order the second themselves.
            unsafe { context.disable_event_tracking() };
        }
        let module = context.load_module(include_str!("late_add.ptx").into()).unwrap();
        let stream = context.new_stream().unwrap();
        let worker = if tracks_slices { context.new_stream().unwrap() } else { stream.clone() };
        Self { late_add: module.load_function("late_add").unwrap(), stream, worker }
    }

    fn upload(&self, items: &[u32]) -> CudaSlice<u32> {
        let slice = self.stream.clone_htod(items).unwrap();
        self.stream.synchronize().unwrap();
        slice
    }

    fn download(&self, slice: &CudaSlice<u32>) -> Vec<u32> {
        let items = self.stream.clone_dtoh(slice).unwrap();
        self.stream.synchronize().unwrap();
        items
    }

    /// Queues `to[i] = from[i] + 1`, after a delay in nanoseconds.
    fn add(&self, from: CudaView<u32>, mut to: CudaViewMut<u32>, delay: u64) {
        assert_eq!((from.len(), to.len()), (LEN, LEN));
        let config = LaunchConfig { grid_dim: (1, 1, 1), block_dim: (LEN as u32, 1, 1), shared_mem_bytes: 0 };
        // SAFETY: these are the kernel's parameters, and both views have an item for each thread.
        unsafe { self.worker.launch_builder(&self.late_add).arg(&from).arg(&mut to).arg(&delay).launch(config) }
            .unwrap();
    }

    /// Makes the device's later work start late, by a stream that nothing else waits for. The slices must be kept
    /// until that work is done.
    fn delay(&self, device: &Device) -> Result<[CudaSlice<u32>; 2]> {
        let (from, mut to) = (self.upload(&[0; LEN]), self.upload(&[0; LEN]));
        let (late_add, stream) = (self.late_add.clone(), self.stream.clone());
        let aside = Self { late_add, worker: stream.fork().unwrap(), stream };
        aside.add(from.as_view(), to.as_view_mut(), LATE);
        device.queue_after(&aside.worker).map(|()| [from, to])
    }
}

/// Runs a test with and without cudarc's tracking. Each runs twice, since the first time the driver's compiling and
/// allocating may wait for the late kernel.
fn beside_cudarc(name: &str, test: impl Fn(&Device, &Cudarc) -> Result<()>) {
    let Some(device) = gpu(name) else { return };
    for tracks_slices in [true, false] {
        let cudarc = Cudarc::new(tracks_slices);
        (0..2).try_for_each(|_| test(&device, &cudarc)).unwrap();
    }
}

#[test]
fn a_part_of_its_slice_is_sorted_where_it_lies() {
    beside_cudarc("a_part_of_its_slice_is_sorted_where_it_lies", |device, cudarc| {
        let mut expected = random::<u32>(9001, 1);
        let (mut theirs, uploads) = (cudarc.upload(&expected), device.counters().uploads);
        device.import_scope(|scope| scope.cudarc_view_mut(theirs.slice_mut(3..9000))?.sort())?;
        expected[3..9000].sort_unstable();
        assert_same(&cudarc.download(&theirs), &expected);
        assert_eq!((device.counters().uploads, device.gpu_number()), (uploads, Some(0)));
        assert_eq!(device.import_scope(|scope| scope.cudarc_view(theirs.slice(5..5))?.reduce(Sum))?, None);
        Ok(())
    });
}

#[test]
fn an_import_waits_for_its_write() {
    beside_cudarc("an_import_waits_for_its_write", |device, cudarc| {
        let (zeros, mut ones) = (cudarc.upload(&[0; LEN]), cudarc.upload(&[0; LEN]));
        cudarc.add(zeros.as_view(), ones.as_view_mut(), LATE);
        assert_eq!(device.import_scope(|scope| scope.cudarc_view(ones.as_view())?.reduce(Sum))?, Some(LEN as u32));
        Ok(())
    });
}

#[test]
fn an_import_for_writing_waits_for_its_read() {
    beside_cudarc("an_import_for_writing_waits_for_its_read", |device, cudarc| {
        let (mut read, mut written) = (cudarc.upload(&[3; LEN]), cudarc.upload(&[0; LEN]));
        cudarc.add(read.as_view(), written.as_view_mut(), LATE);
        device.import_scope(|scope| scope.cudarc_view_mut(read.as_view_mut())?.fill(9))?;
        assert_eq!((cudarc.download(&read), cudarc.download(&written)), (vec![9; LEN], vec![4; LEN]));
        Ok(())
    });
}

#[test]
fn a_loan_is_in_order_on_both_sides_and_the_host_does_not_wait() {
    beside_cudarc("a_loan_is_in_order_on_both_sides_and_the_host_does_not_wait", |device, cudarc| {
        let (mut input, mut output) = (upload(device, &[0u32; LEN]), upload(device, &[0u32; LEN]));
        let _held = cudarc.delay(device)?;
        input.fill(5)?;
        let (waits, stream) = (device.counters().waits, &cudarc.stream);
        for delay in [0, LATE] {
            input.with_cudarc_view(stream, |from| {
                output.with_cudarc_view_mut(stream, |to| cudarc.add(from, to, delay))
            })??;
            (input, output) = (output, input);
        }
        assert_eq!(device.counters().waits, waits);
        assert_holds(&input, &[7; LEN]);
        Ok(())
    });
}

#[test]
fn lent_memory_is_not_freed_or_reused_early_even_after_a_panic() {
    beside_cudarc("lent_memory_is_not_freed_or_reused_early_even_after_a_panic", |device, cudarc| {
        let (ours, mut theirs) = (upload(device, &[3u32; LEN]), cudarc.upload(&[0; LEN]));
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| {
            ours.with_cudarc_view::<()>(&cudarc.stream, |view| {
                cudarc.add(view, theirs.as_view_mut(), LATE);
                panic::resume_unwind(Box::new(()))
            })
        }));
        assert!(outcome.is_err());
        drop(ours);
        assert_holds(&*DeviceVec::filled(device, 99u32, LEN)?, &[99; LEN]);
        assert_eq!(cudarc.download(&theirs), [4; LEN]);
        Ok(())
    });
}

#[test]
fn bad_data_does_not_cross_over() {
    beside_cudarc("bad_data_does_not_cross_over", |device, cudarc| {
        let (table, indices, mut theirs) =
            (upload(device, &[7u32]), upload(device, &[0u32, 1]), cudarc.upload(&[0; 2]));
        let gathered = device
            .import_scope(|scope| table.gather_into(&indices, &mut *scope.cudarc_view_mut(theirs.as_view_mut())?));
        assert_refused(gathered, Cause::OutOfRange, 1);
        assert_refused(table.gather(&indices)?.with_cudarc_view(&cudarc.stream, |_| ()), Cause::OutOfRange, 1);
        Ok(())
    });
}

#[test]
fn the_threads_own_context_is_restored() {
    beside_cudarc("the_threads_own_context_is_restored", |device, cudarc| {
        let (theirs, ours) = (cudarc.upload(&[1, 2]), upload(device, &[1u32, 2]));
        let on_a_bare_thread = || {
            assert_eq!(device.import_scope(|scope| scope.cudarc_view(theirs.as_view())?.reduce(Sum)), Ok(Some(3)));
            assert_eq!(ours.with_cudarc_view(&cudarc.stream, |view| view.len()), Ok(2));
            assert_eq!(result::ctx::get_current(), Ok(None));
        };
        thread::scope(|threads| threads.spawn(on_a_bare_thread).join().unwrap());
        Ok(())
    });
}

#[test]
fn the_cpu_is_refused() {
    beside_cudarc("the_cpu_is_refused", |_, cudarc| {
        let (cpu, theirs, stream) = (Device::cpu(), cudarc.upload(&[1, 2]), cudarc.stream.context().default_stream());
        assert_not_shareable(cpu.import_scope(|scope| scope.cudarc_view(theirs.as_view()).map(drop)), "not a GPU");
        assert_not_shareable(upload(&cpu, &[1u32]).with_cudarc_view(&stream, |_| ()), "not a GPU");
        Ok(())
    });
}

#[test]
fn a_captured_stream_is_refused() {
    // A capture and another test's wait for the whole context would ruin each other, so this needs its own process.
    if !env::args().any(|argument| argument == "--exact") {
        let name = "interop::with_cudarc::a_captured_stream_is_refused";
        let alone = Command::new(env::current_exe().unwrap()).args(["--exact", name]).stderr(Stdio::inherit()).output();
        let report = String::from_utf8(alone.unwrap().stdout).unwrap();
        return assert!(report.contains("ok. 1 passed"), "{report}");
    }
    beside_cudarc("a_captured_stream_is_refused", |device, cudarc| {
        let (theirs, stream) = (cudarc.upload(&[1, 2]), &cudarc.stream);
        stream.begin_capture(CU_STREAM_CAPTURE_MODE_RELAXED).unwrap();
        let imported = device.import_scope(|scope| scope.cudarc_view(theirs.as_view()).map(drop));
        // SAFETY: the stream is live and being captured, and nothing else has its graph.
        unsafe { result::graph::destroy(result::stream::end_capture(stream.cu_stream()).unwrap()) }.unwrap();
        assert_not_shareable(imported, "captured");
        Ok(())
    });
}
