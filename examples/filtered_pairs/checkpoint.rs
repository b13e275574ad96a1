//! The stored record of how far a run has come. `docs/examples.md` describes its format.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use twox_hash::XxHash64;

use crate::Args;

/// Raise this when the fields change, or the bytes that a run writes.
pub const VERSION: u64 = 2;

#[derive(Clone, Serialize, Deserialize)]
pub struct Checkpoint {
    pub version: u64,
    pub task: Task,
    pub done: Done,
    /// Whether the output is whole, so that only its renaming may be left to do.
    pub finished: bool,
    /// A hash of the text that is done and of its counts. Version 1 has none.
    pub done_xxh64: Option<String>,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Done {
    pub candidates: usize,
    pub pairs: usize,
    pub bytes: u64,
}

/// All that decides the output's bytes: the input's hash, and each flag by its name.
#[derive(Clone, Serialize, Deserialize)]
pub struct Task(Value);

impl Task {
    pub fn new(input: &[u8], args: &Args) -> Self {
        let [val1_above, val2_above] = [&args.val1_above, &args.val2_above]
            .map(|threshold| threshold.as_bigint_and_scale())
            .map(|(digits, places)| format!("{digits}e{}", -places));
        Self(json!({
            "input_xxh64": format!("{:016x}", XxHash64::oneshot(0, input)),
            "val1_above": val1_above, "val2_above": val2_above, "count": args.count, "raw_ids": args.raw_ids,
            "decimal_mark": args.decimal_mark, "separator": args.table.separator,
            "header": (args.table.header || args.table.no_header).then_some(args.table.header),
        }))
    }

    /// Names the first thing in which another task differs.
    pub fn difference(&self, other: &Self) -> Option<String> {
        // A file that can be read with `--decimal-mark point` is read in the same way without it, or not at all.
        let is_same = |ours: &Value, theirs: &Value| ours == theirs || ours == "point" && theirs.is_null();
        let (key, _) = self.0.as_object()?.iter().find(|&(key, ours)| !is_same(ours, &other.0[key]))?;
        Some(if key == "input_xxh64" { "the input".into() } else { format!("--{}", key.replace('_', "-")) })
    }
}

impl Checkpoint {
    pub fn load(path: &Path) -> Result<Option<Self>> {
        const DAMAGED: &str = "the checkpoint is damaged";
        let stored: Value = match fs::read(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            bytes => serde_json::from_slice(&bytes?).context(DAMAGED)?,
        };
        let version = stored["version"].as_u64().context(DAMAGED)?;
        ensure!(
            (1..=VERSION).contains(&version),
            "the checkpoint has version {version}, and this reads 1 to {VERSION}"
        );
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
