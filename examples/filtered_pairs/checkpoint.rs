//! The stored record of how far a run has come. `docs/examples.md` describes its format.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use twox_hash::XxHash64;

use crate::Args;
use crate::decimal::Mark;

/// Raise this when the fields change, or the bytes that a run writes.
const VERSION: u64 = 1;

#[derive(Clone, Serialize, Deserialize)]
pub struct Checkpoint {
    version: u64,
    pub task: Task,
    pub done: Done,
    /// Whether the output is whole, so that only its renaming may be left to do.
    pub finished: bool,
}

/// All that decides the output's bytes.
#[derive(Clone, Serialize, Deserialize)]
pub struct Task {
    input_xxh64: String,
    val1_above: String,
    val2_above: String,
    count: bool,
    raw_ids: bool,
    decimal_mark: Option<Mark>,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Done {
    pub candidates: usize,
    pub pairs: usize,
    pub bytes: u64,
}

impl Task {
    pub fn new(input: &[u8], args: &Args) -> Self {
        let [val1_above, val2_above] = args.thresholds().map(|threshold| threshold.to_string());
        let Args { count, raw_ids, decimal_mark, .. } = *args;
        let input_xxh64 = format!("{:016x}", XxHash64::oneshot(0, input));
        Self { input_xxh64, val1_above, val2_above, count, raw_ids, decimal_mark }
    }

    /// Names the first thing in which the tasks differ.
    pub fn difference(&self, other: &Self) -> Option<&'static str> {
        let comparisons = [
            ("the input", self.input_xxh64 == other.input_xxh64),
            ("--val1-above", self.val1_above == other.val1_above),
            ("--val2-above", self.val2_above == other.val2_above),
            ("--count", self.count == other.count),
            ("--raw-ids", self.raw_ids == other.raw_ids),
            ("--decimal-mark", self.decimal_mark == other.decimal_mark),
        ];
        comparisons.into_iter().find_map(|(name, same)| (!same).then_some(name))
    }
}

impl Checkpoint {
    pub fn at_start(task: Task) -> Self {
        Self { version: VERSION, task, done: Done::default(), finished: false }
    }

    pub fn load(path: &Path) -> Result<Option<Self>> {
        const DAMAGED: &str = "the checkpoint is damaged";
        let stored: serde_json::Value = match fs::read(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            bytes => serde_json::from_slice(&bytes?).context(DAMAGED)?,
        };
        let version = stored["version"].as_u64().context(DAMAGED)?;
        ensure!(version == VERSION, "the checkpoint has version {version}, and this program reads version {VERSION}");
        serde_json::from_value(stored).context(DAMAGED)
    }

    /// Replaces the file at `path` in one step, so that a kill leaves the old checkpoint or the new.
    pub fn save(&self, path: &Path) -> io::Result<()> {
        let new_path = path.with_added_extension("new");
        let mut file = File::create(&new_path)?;
        file.write_all(&serde_json::to_vec(self)?)?;
        file.sync_data()?;
        fs::rename(new_path, path)
    }
}
