//! An output file in the making, which a later run can finish.
//!
//! Text goes to `FILE.partial`, and reaches the disk before `FILE.checkpoint` counts it. So the checkpoint is never
//! ahead, and resuming cuts off whatever came after it.

use std::fs::{self, File, Permissions, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};

use crate::checkpoint::{Checkpoint, Done, Task};

const MAX_SAVE_INTERVAL: Duration = Duration::from_millis(500);
/// The ranks of a killed `mpirun` outlive it for a moment.
const LOCK_PATIENCE: Duration = Duration::from_secs(3);

pub struct Draft {
    file: File,
    target: PathBuf,
    checkpoint: Checkpoint,
    opened: Instant,
    next_save: Instant,
    saving: Option<JoinHandle<io::Result<()>>>,
}

impl Draft {
    pub fn open(target: PathBuf, permissions: Option<Permissions>, task: Task, resume: bool) -> Result<Self> {
        let file = lock(&partial_path(&target)).with_context(|| cannot_write(&target))?;
        let now = Instant::now();
        let checkpoint = Checkpoint::at_start(task);
        let mut draft = Self { file, target, checkpoint, opened: now, next_save: now, saving: None };
        if resume {
            let name = checkpoint_path(&draft.target).display().to_string();
            draft
                .adopt_checkpoint()
                .with_context(|| format!("cannot resume from {name} (drop --resume to start over)"))?;
        }
        draft.rewind(permissions).with_context(|| cannot_write(&draft.target))?;
        Ok(draft)
    }

    pub fn done(&self) -> Done {
        self.checkpoint.done
    }

    /// Adds text, after which `done` holds.
    pub fn append(&mut self, text: &[Vec<u8>], done: Done) -> Result<()> {
        text.iter().try_for_each(|part| self.file.write_all(part)).with_context(|| cannot_write(&self.target))?;
        self.checkpoint.done = done;
        if Instant::now() >= self.next_save {
            self.start_save().with_context(|| cannot_write(&self.target))?;
        }
        Ok(())
    }

    /// Adds the last of the text, unless an earlier run did, and puts the file in place.
    pub fn finish(mut self, last_text: &[u8]) -> Result<()> {
        self.publish(last_text).with_context(|| cannot_write(&self.target))
    }

    fn publish(&mut self, last_text: &[u8]) -> io::Result<()> {
        if !self.checkpoint.finished {
            self.file.write_all(last_text)?;
            self.checkpoint.done.bytes += last_text.len() as u64;
            self.checkpoint.finished = true;
            self.start_save()?;
        }
        // A save that is still going would bring the checkpoint back after its removal.
        self.await_save()?;
        if self.was_renamed()? {
            fs::remove_file(partial_path(&self.target))?;
        } else {
            fs::rename(partial_path(&self.target), &self.target)?;
        }
        fs::remove_file(checkpoint_path(&self.target))
    }

    fn adopt_checkpoint(&mut self) -> Result<()> {
        let Some(stored) = Checkpoint::load(&checkpoint_path(&self.target))? else { return Ok(()) };
        if let Some(what) = stored.task.difference(&self.checkpoint.task) {
            bail!("{what} has changed");
        }
        self.checkpoint = stored;
        let is_whole = self.file.metadata()?.len() >= self.checkpoint.done.bytes || self.was_renamed()?;
        ensure!(is_whole, "{} is missing or cut short", partial_path(&self.target).display());
        Ok(())
    }

    /// Whether an earlier run was killed after its rename, so that our partial file is a new and empty one.
    fn was_renamed(&self) -> io::Result<bool> {
        let Checkpoint { finished, done: Done { bytes, .. }, .. } = self.checkpoint;
        let is_in_place = fs::metadata(&self.target).is_ok_and(|target| target.len() == bytes);
        Ok(finished && is_in_place && self.file.metadata()?.len() < bytes)
    }

    fn rewind(&mut self, permissions: Option<Permissions>) -> io::Result<()> {
        permissions.map_or(Ok(()), |permissions| self.file.set_permissions(permissions))?;
        // Another run's checkpoint must go before its text does.
        self.checkpoint.save(&checkpoint_path(&self.target))?;
        self.file.set_len(self.checkpoint.done.bytes.min(self.file.metadata()?.len()))
    }

    /// Waits for the disk on another thread, so that more text is made and written meanwhile.
    fn start_save(&mut self) -> io::Result<()> {
        self.await_save()?;
        let (file, checkpoint, path) = (self.file.try_clone()?, self.checkpoint.clone(), checkpoint_path(&self.target));
        self.saving = Some(thread::spawn(move || file.sync_data().and_then(|()| checkpoint.save(&path))));
        // Early saves come sooner, so that even short runs get somewhere.
        self.next_save = Instant::now() + self.opened.elapsed().min(MAX_SAVE_INTERVAL);
        Ok(())
    }

    fn await_save(&mut self) -> io::Result<()> {
        self.saving.take().map_or(Ok(()), |saving| saving.join().expect("saving does not panic"))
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

fn partial_path(target: &Path) -> PathBuf {
    target.with_added_extension("partial")
}

fn checkpoint_path(target: &Path) -> PathBuf {
    target.with_added_extension("checkpoint")
}

fn cannot_write(target: &Path) -> String {
    format!("cannot write {}", target.display())
}
