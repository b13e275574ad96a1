//! Writes pieces on a thread of its own, so that the search goes on while the disk is busy.

use std::io::Write;
use std::ops::Range;
use std::sync::mpsc::{self, Receiver};
use std::{panic, thread};

use anyhow::{Result, anyhow, ensure};
use upthrust_examples::{Destination, Output, report};

use crate::checkpoint::{Done, Task};
use crate::draft::Draft;
use crate::progress::Progress;
use crate::search::{Emit, Piece};

const WAITING_PIECES: usize = 2;

pub struct Writer {
    sink: Sink,
    done: Done,
}

enum Sink {
    Stream(Output),
    Draft(Draft),
}

impl Writer {
    pub fn open(destination: Destination, task: Task, resume: bool) -> Result<Self> {
        match destination {
            Destination::Stream(output) => {
                ensure!(!resume, "--resume needs -o with a regular file");
                Ok(Self { sink: Sink::Stream(output), done: Done::default() })
            }
            Destination::File { target, permissions } => {
                let draft = Draft::open(target, permissions, task, resume)?;
                Ok(Self { done: draft.done(), sink: Sink::Draft(draft) })
            }
        }
    }

    /// Has `search` run those of the `candidates` that no earlier run did, and writes what it emits. Gives the number
    /// of pairs in all.
    pub fn write_all(
        mut self,
        candidates: usize,
        count_only: bool,
        search: impl FnOnce(Range<usize>, Emit) -> Result<()>,
    ) -> Result<usize> {
        let is_possible = self.done.pairs <= self.done.candidates && self.done.candidates <= candidates;
        ensure!(is_possible, "the checkpoint is damaged: it counts more than there is (drop --resume to start over)");
        let remaining = self.done.candidates..candidates;
        if remaining.start > 0 {
            report::note(format_args!("resuming after {} of {candidates} candidates", remaining.start));
        }
        let on_terminal = !count_only && matches!(&self.sink, Sink::Stream(output) if output.is_terminal());
        let progress = Progress::new(remaining.clone(), on_terminal);
        let (sender, receiver) = mpsc::sync_channel(WAITING_PIECES);
        thread::scope(|scope| {
            let writing = scope.spawn(|| self.drain(receiver, progress));
            let searched = search(remaining, &mut move |piece| sender.send(piece).map_err(|_| anyhow!("cannot write")));
            // A failed write stops the search too, and is the cause to report.
            writing.join().unwrap_or_else(|payload| panic::resume_unwind(payload)).and(searched)
        })?;

        let last_text = if count_only { format!("{}\n", self.done.pairs) } else { String::new() };
        match self.sink {
            Sink::Stream(mut output) => {
                output.write_all(last_text.as_bytes())?;
                output.finish()?;
            }
            Sink::Draft(draft) => draft.finish(last_text.as_bytes())?,
        }
        Ok(self.done.pairs)
    }

    fn drain(&mut self, pieces: Receiver<Piece>, mut progress: Progress) -> Result<()> {
        for Piece { text, pairs, position } in pieces {
            let bytes = text.iter().map(|part| part.len() as u64).sum::<u64>();
            self.done = Done { candidates: position, pairs: self.done.pairs + pairs, bytes: self.done.bytes + bytes };
            match &mut self.sink {
                Sink::Stream(output) => {
                    text.iter().try_for_each(|part| output.write_all(part))?;
                    output.flush()?;
                }
                Sink::Draft(draft) => draft.append(&text, self.done)?,
            }
            progress.show(self.done);
        }
        Ok(())
    }
}
