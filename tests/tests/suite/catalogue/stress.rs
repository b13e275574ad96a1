//! Random operations from many threads on one device.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{env, iter, thread};

use super::*;

const THREADS: u64 = 8;
/// These are queued one behind the other, each on what the last has left, before any result is read.
const CHAIN: usize = 5;
/// The most that a thread's arguments, results and scratch take for each item, with room to spare.
const BYTES_PER_ITEM: usize = 1000;
/// A device on which no thread has finished a round for this long has hung.
const PATIENCE: Duration = Duration::from_secs(180);

/// Runs chains of operations on one set of arguments, here and on a CPU device of its own.
fn round(device: &Device, seed: u64, chains: usize, most_len: usize) -> Result<()> {
    let _turn = turn_under_racecheck();
    let [len, shift, skew] = random::<usize>(3, seed)[..] else { unreachable!() };
    let shape = Shape { len: (len % most_len) >> (shift % 4).pow(2), seed, skew: skew % 17 };
    let mut memories = [Memory::new(device, shape)?, Memory::new(&Device::cpu(), shape)?];
    for picks in random_below(operations().len() as u32, chains * CHAIN, seed).chunks(CHAIN) {
        let chain = Vec::from_iter(picks.iter().map(|&pick| &operations()[pick as usize]));
        let [actual, expected] = memories.each_mut().map(|memory| {
            memory.restore()?;
            let mut arguments = memory.arguments()?;
            let answers = Vec::from_iter(chain.iter().map(|operation| (operation.run)(&mut arguments)));
            drop(arguments);
            // Once `vec` has another length, a mask no longer fits it.
            let parts = answers.into_iter().map(|answer| answer.map_or_else(|error| vec![Err(error)], |ok| ok.parts()));
            Result::<Vec<_>>::Ok(parts.chain([memory.writable_parts()]).collect())
        });
        let names = Vec::from_iter(chain.iter().map(ToString::to_string)).join(", ");
        for (step, (actual, expected)) in iter::zip(actual?, expected?).enumerate() {
            assert_parts(&actual, &expected, format_args!("step {step} of {names}, on {shape:?}"));
        }
    }
    memories[0].assert_inputs_intact();
    Ok(())
}

on_every_device! {
    fn random_operations_from_eight_threads_agree_with_the_cpu(device) {
        // On a GPU, 5 waves of 8 threads take 10 rounds of 5 chains: 10,000 operations.
        let (waves, rounds, chains, most_len) = match device.name() {
            _ if is_slow(device) => (1, 1, 3, LONG),
            "CPU" => (2, 2, 3, 100_000),
            _ => (env::var("UPTHRUST_STRESS_WAVES").map_or(5, |waves| waves.parse().unwrap()), 10, 5, 100_000),
        };
        for wave in 0..waves {
            let (sender, receiver) = mpsc::channel();
            let threads = Vec::from_iter((0..THREADS).map(|thread| {
                let (device, sender, first) = (device.clone(), sender.clone(), (wave * THREADS + thread) * rounds);
                let seeds = first..first + rounds;
                thread::spawn(move || seeds.for_each(|seed| _ = sender.send(round(&device, seed, chains, most_len))))
            }));
            drop(sender);
            loop {
                match receiver.recv_timeout(PATIENCE) {
                    Ok(result) => result?,
                    Err(RecvTimeoutError::Timeout) => panic!("the device has hung, in wave {wave}"),
                    Err(RecvTimeoutError::Disconnected) => break,
                }
            }
            threads.into_iter().for_each(|thread| thread.join().unwrap());
            let counters = device.counters();
            assert_eq!(counters.bytes_in_use, 0, "after wave {wave}");
            assert!(counters.peak_bytes < THREADS as usize * most_len * BYTES_PER_ITEM, "{counters:?}");
        }
    }
}
