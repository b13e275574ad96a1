//! An output file in the making, which a later run can finish.
//!
//! Text goes to `FILE.partial`, and reaches the disk before `FILE.checkpoint` counts it. So the checkpoint is never
//! ahead, and resuming cuts off whatever came after it.

use std::fs::{self, File, TryLockError};
use std::hash::Hasher;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use twox_hash::XxHash64;
use upthrust_examples::output::{copy_permissions, require_unused};

use crate::Args;
use crate::checkpoint::{Checkpoint, Done, Task, VERSION};

const MAX_SAVE_INTERVAL: Duration = Duration::from_millis(500);
/// The ranks of a killed `mpirun` outlive it for a moment.
const LOCK_PATIENCE: Duration = Duration::from_secs(3);

pub struct Draft {
    file: File,
    target: PathBuf,
    partial_path: PathBuf,
    checkpoint_path: PathBuf,
    pub checkpoint: Checkpoint,
    /// Has been fed all the text that the checkpoint counts.
    hasher: XxHash64,
    opened: Instant,
    next_save: Instant,
    saving: Option<JoinHandle<io::Result<()>>>,
}

impl Draft {
    pub fn open(target: &Path, task: Task, args: &Args) -> Result<Self> {
        let paths = ["partial", "checkpoint", "checkpoint.new"].map(|ending| target.with_added_extension(ending));
        for path in &paths {
            require_unused(path, args.rows.as_deref().as_slice())?;
            ensure!(!fs::symlink_metadata(path).is_ok_and(is_shared), "{} is a link, or not a file", path.display());
        }
        let ([partial_path, checkpoint_path, _], target, now) = (paths, target.to_owned(), Instant::now());
        let checkpoint =
            Checkpoint { version: VERSION, task, done: Done::default(), finished: false, done_xxh64: None };
        let (file, hasher, opened, next_save) = (lock(&partial_path)?, XxHash64::default(), now, now);
        let mut draft =
            Self { file, target, partial_path, checkpoint_path, checkpoint, hasher, opened, next_save, saving: None };
        if args.resume {
            draft.adopt_checkpoint().context("cannot resume (drop --resume to start over)")?;
        }
        copy_permissions(&draft.target, &draft.file)?;
        // Another run's checkpoint must go before its text does.
        draft.sealed().save(&draft.checkpoint_path)?;
        draft.file.set_len(draft.checkpoint.done.bytes.min(draft.file.metadata()?.len()))?;
        Ok(draft)
    }

    /// Adds text, after which `done` holds.
    pub fn append(&mut self, text: &[Vec<u8>], done: Done) -> io::Result<()> {
        text.iter().inspect(|part| self.hasher.write(part)).try_for_each(|part| self.file.write_all(part))?;
        self.checkpoint.done = done;
        if Instant::now() >= self.next_save { self.start_save() } else { Ok(()) }
    }

    /// Adds the last of the text, unless an earlier run did, and puts the file in place.
    pub fn finish(&mut self, last_text: Vec<u8>) -> io::Result<()> {
        if !std::mem::replace(&mut self.checkpoint.finished, true) {
            let done = Done { bytes: self.checkpoint.done.bytes + last_text.len() as u64, ..self.checkpoint.done };
            self.next_save = self.opened;
            self.append(&[last_text], done)?;
        }
        // A save that is still going would bring the checkpoint back after its removal.
        self.await_save()?;
        match self.was_renamed()? {
            true => fs::remove_file(&self.partial_path)?,
            false => fs::rename(&self.partial_path, &self.target)?,
        }
        fs::remove_file(&self.checkpoint_path)
    }

    fn adopt_checkpoint(&mut self) -> Result<()> {
        let Some(stored) = Checkpoint::load(&self.checkpoint_path)? else { return Ok(()) };
        if let Some(what) = self.checkpoint.task.difference(&stored.task) {
            bail!("{what} has changed");
        }
        (self.checkpoint.done, self.checkpoint.finished) = (stored.done, stored.finished);
        let path = if self.was_renamed()? { &self.target } else { &self.partial_path };
        let mut text = BufReader::with_capacity(1 << 20, File::open(path)?).take(stored.done.bytes);
        while let part @ [_, ..] = text.fill_buf()? {
            self.hasher.write(part);
            let len = part.len();
            text.consume(len);
        }
        ensure!(text.limit() == 0, "{} is missing or cut short", path.display());
        let is_intact = stored.version == 1 || stored.done_xxh64 == self.sealed().done_xxh64;
        ensure!(is_intact, "{} or its checkpoint has been changed", path.display());
        Ok(())
    }

    /// The checkpoint, with the hash that shows any later change to the text or to its counts.
    fn sealed(&self) -> Checkpoint {
        let (mut hasher, Checkpoint { done, finished, .. }) = (self.hasher.clone(), &self.checkpoint);
        hasher.write(format!("{} {} {finished}", done.candidates, done.pairs).as_bytes());
        Checkpoint { done_xxh64: Some(format!("{:016x}", hasher.finish())), ..self.checkpoint.clone() }
    }

    /// Whether an earlier run was killed after its rename, so that our partial file is a new and empty one.
    fn was_renamed(&self) -> io::Result<bool> {
        let Checkpoint { finished, done: Done { bytes, .. }, .. } = self.checkpoint;
        let is_in_place = fs::metadata(&self.target).is_ok_and(|target| target.len() == bytes);
        Ok(finished && is_in_place && self.file.metadata()?.len() < bytes)
    }

    /// Waits for the disk on another thread, so that more text is made and written meanwhile.
    fn start_save(&mut self) -> io::Result<()> {
        self.await_save()?;
        let (file, checkpoint, path) = (self.file.try_clone()?, self.sealed(), self.checkpoint_path.clone());
        self.saving = Some(thread::spawn(move || file.sync_data().and_then(|()| checkpoint.save(&path))));
        // Early saves come sooner, so that even short runs get somewhere.
        self.next_save = Instant::now() + self.opened.elapsed().min(MAX_SAVE_INTERVAL);
        Ok(())
    }

    fn await_save(&mut self) -> io::Result<()> {
        self.saving.take().map_or(Ok(()), |saving| saving.join().expect("saving does not panic"))
    }
}

/// Whether writing to this would change something that has another name.
fn is_shared(file: fs::Metadata) -> bool {
    std::cfg_select! {
        unix => { !file.is_file() || std::os::unix::fs::MetadataExt::nlink(&file) > 1 }
        _ => { !file.is_file() }
    }
}

/// Opens the partial file for this run alone, without changing it.
fn lock(path: &Path) -> Result<File> {
    let began = Instant::now();
    while began.elapsed() < LOCK_PATIENCE {
        let file = File::options().append(true).create(true).open(path)?;
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => thread::sleep(Duration::from_millis(50)),
            // The last holder renamed it just now.
            _ if !path.exists() => {}
            // Some clusters' file systems have no locks, which is no reason to refuse them.
            Ok(()) | Err(TryLockError::Error(_)) => return Ok(file),
        }
    }
    bail!("another run is writing it")
}
