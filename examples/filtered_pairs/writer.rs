//! Writes pieces on a thread of its own, so that the search goes on while the disk is busy, and reports the progress.

use std::io::{self, IsTerminal, Write};
use std::ops::Range;
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};
use std::{panic, thread};

use anyhow::{Context, Result, anyhow, ensure};
use upthrust_examples::output::{Destination, Output};
use upthrust_examples::report;

use crate::Args;
use crate::checkpoint::{Done, Task};
use crate::draft::Draft;
use crate::search::{Emit, Piece};

const WAITING_PIECES: usize = 2;

pub enum Writer {
    Stream(Output),
    /// With the words that go in front of its errors.
    Draft(Box<Draft>, String),
}

impl Writer {
    pub fn open(destination: Destination, task: Task, args: &Args) -> Result<Self> {
        match destination {
            Destination::Stream(_) if args.resume => Err(anyhow!("--resume needs -o with a regular file")),
            Destination::Stream(output) => Ok(Self::Stream(output)),
            Destination::File(target) => {
                let name = format!("cannot write {}", target.display());
                Ok(Self::Draft(Draft::open(&target, task, args).context(name.clone())?.into(), name))
            }
        }
    }

    /// Has `search` run those of the `total` candidates that no earlier run did, and writes what it emits. Gives the
    /// number of pairs in all.
    pub fn write_all(
        mut self,
        total: usize,
        count_only: bool,
        search: impl FnOnce(Range<usize>, Emit) -> Result<()>,
    ) -> Result<usize> {
        let start = if let Self::Draft(draft, _) = &self { draft.checkpoint.done } else { Done::default() };
        let is_possible = start.pairs <= start.candidates && start.candidates <= total;
        ensure!(is_possible, "the checkpoint is damaged: it counts more than there is (drop --resume to start over)");
        if start.candidates > 0 {
            report::note(format_args!("resuming after {} of {total} candidates", start.candidates));
        }
        let (sender, receiver) = mpsc::sync_channel(WAITING_PIECES);
        let pairs = thread::scope(|scope| {
            let writing = scope.spawn(|| self.drain(receiver, start, total, count_only));
            let searched = search(start.candidates..total, &mut move |piece| Ok(sender.send(piece)?));
            // A failed write stops the search too, and is the cause to report.
            let pairs = writing.join().unwrap_or_else(|payload| panic::resume_unwind(payload))?;
            searched.map(|()| pairs)
        })?;

        let last_text = if count_only { format!("{pairs}\n").into() } else { Vec::new() };
        match self {
            Self::Stream(mut output) => output.write_all(&last_text).map(|()| output)?.finish()?,
            Self::Draft(mut draft, name) => draft.finish(last_text).context(name)?,
        }
        Ok(pairs)
    }

    fn drain(&mut self, pieces: Receiver<Piece>, mut done: Done, total: usize, count_only: bool) -> Result<usize> {
        let on_terminal = !count_only && matches!(self, Self::Stream(output) if output.is_terminal);
        let bar = report::progress(total, "candidates", on_terminal).with_position(done.candidates as u64);
        bar.reset_eta();
        let (began, mut next_line) = (Instant::now(), Duration::from_secs(1));
        for Piece { text, pairs, position } in pieces {
            let bytes = text.iter().map(|part| part.len() as u64).sum::<u64>();
            done = Done { candidates: position, pairs: done.pairs + pairs, bytes: done.bytes + bytes };
            match self {
                Self::Stream(output) => {
                    text.iter().try_for_each(|part| output.write_all(part)).and_then(|()| output.flush())?
                }
                Self::Draft(draft, name) => draft.append(&text, done).with_context(|| name.clone())?,
            }
            bar.set_position(position as u64);
            // A log has no bar. It gets a line now and then, and at least once a minute.
            if began.elapsed() >= next_line && !io::stderr().is_terminal() {
                let percent = 100.0 * position as f64 / total as f64;
                report::note(format_args!("progress: {percent:.1}% of {total} candidates, {} pairs", done.pairs));
                next_line = began.elapsed() + began.elapsed().min(Duration::from_secs(60));
            }
        }
        Ok(done.pairs)
    }
}
