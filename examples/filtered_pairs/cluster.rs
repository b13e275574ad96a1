//! Shares the search among the ranks of an MPI job.
//!
//! Rank 0 alone reads and writes files. It deals out consecutive shards of the candidates to the ranks in turn, itself
//! among them, and takes their text back in the same order. Shards are sized to come out as one piece, so no rank
//! waits for its turn with work half done, and none holds more than a page.

use std::collections::VecDeque;
use std::ops::Range;
use std::panic::{self, AssertUnwindSafe};
use std::process::ExitCode;
use std::time::Instant;

use anyhow::{Context, Result, bail};
use mpi::Threading;
use mpi::topology::{Rank, SimpleCommunicator};
use mpi::traits::{Communicator, CommunicatorCollectives, Destination, Source};
use upthrust_examples::report;

use crate::Args;
use crate::checkpoint::Task;
use crate::search::{Emit, MIN_SHARD_LEN, Piece, Search};

const LEADER: Rank = 0;

/// Does this rank's part of the run. Gives `None` if it is the only rank, and should work alone.
pub fn run(args: &Args) -> Option<ExitCode> {
    let (universe, _) = mpi::initialize_with_threading(Threading::Funneled)?;
    let world = universe.world();
    if world.size() == 1 {
        return None;
    }
    let outcome = panic::catch_unwind(AssertUnwindSafe(|| match world.rank() {
        LEADER => crate::run(args, |input, search, range, emit| lead(&world, args, input, search, range, emit)),
        rank => follow(&world, args).with_context(|| format!("rank {rank}")),
    }));
    match outcome {
        Ok(Ok(())) => Some(ExitCode::SUCCESS),
        // Returning would wait for the other ranks, which wait for this one.
        Ok(failed) => world.abort(i32::from(report::exit_code(failed) != ExitCode::SUCCESS)),
        Err(_) => world.abort(1),
    }
}

fn lead(
    world: &SimpleCommunicator,
    args: &Args,
    input: &[u8],
    search: &Search,
    mut undealt: Range<usize>,
    emit: Emit,
) -> Result<()> {
    let task = serde_json::to_vec(&Task::new(input, args))?;
    for rank in 1..world.size() {
        world.process_at_rank(rank).send(input);
        world.process_at_rank(rank).send(&task[..]);
    }
    // Waiting for every rank keeps a short run from succeeding beside one that could not start.
    world.barrier();

    // An empty shard tells a rank that there are no more.
    let mut deal = |rank, len: usize| {
        let shard = undealt.start..undealt.end.min(undealt.start + len);
        undealt.start = shard.end;
        if rank != LEADER {
            world.process_at_rank(rank).send(&[shard.start, shard.end]);
        }
        (!shard.is_empty()).then(|| (rank, shard, Instant::now()))
    };
    let mut dealt: VecDeque<_> = (0..world.size()).filter_map(|rank| deal(rank, MIN_SHARD_LEN)).collect();
    while let Some((rank, shard, began)) = dealt.pop_front() {
        let mut pairs = 0;
        let mut pass_on = |piece: Piece| {
            pairs += piece.pairs;
            emit(piece)
        };
        match rank {
            LEADER => search.run_shard(shard.clone(), &mut pass_on)?,
            _ => receive_shard(&world.process_at_rank(rank), shard.end, &mut pass_on)?,
        }
        dealt.extend(deal(rank, search.next_shard_len(shard.len(), pairs, began.elapsed())));
    }
    Ok(())
}

fn follow(world: &SimpleCommunicator, args: &Args) -> Result<()> {
    let leader = world.process_at_rank(LEADER);
    let (input, task) = (leader.receive_vec::<u8>().0, leader.receive_vec::<u8>().0);
    if let Some(what) = Task::new(&input, args).difference(&serde_json::from_slice(&task)?) {
        bail!("{what} is not the same as on rank {LEADER}");
    }
    let search = Search::new(&input, args)?;
    world.barrier();
    loop {
        let [start, end] = receive_two(&leader);
        if start == end {
            return Ok(());
        }
        search.run_shard(start..end, &mut |piece| {
            let text = piece.text.concat();
            leader.send(&[piece.pairs, piece.position]);
            leader.send(&text[..]);
            Ok(())
        })?;
    }
}

fn receive_shard(rank: &impl Source, end: usize, emit: Emit) -> Result<()> {
    loop {
        let [pairs, position] = receive_two(rank);
        emit(Piece { text: vec![rank.receive_vec().0], pairs, position })?;
        if position == end {
            return Ok(());
        }
    }
}

fn receive_two(rank: &impl Source) -> [usize; 2] {
    let mut numbers = [0; 2];
    rank.receive_into(&mut numbers);
    numbers
}
