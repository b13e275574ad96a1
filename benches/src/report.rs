//! Sets our times beside the peers', as a table and as JSON.

use std::fmt;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use crate::measure::Measurement;
use crate::workloads::{MODERNGPU_COPY_MS, N, Row};

/// A line of the peers' output.
#[derive(Clone, Deserialize, Serialize)]
pub struct PeerTime {
    #[serde(skip_serializing)]
    row: String,
    peer: String,
    ms: f64,
    #[serde(skip_serializing)]
    checksum: u64,
}

#[derive(Serialize)]
pub struct Report {
    device: String,
    items: usize,
    copy_ms: f64,
    fill_ms: f64,
    rows: Vec<Comparison>,
    #[serde(skip)]
    peer_times: Vec<PeerTime>,
}

#[derive(Serialize)]
struct Comparison {
    group: &'static str,
    name: &'static str,
    ms: f64,
    /// The fastest first.
    peers: Vec<PeerTime>,
    ratio: f64,
    target: Option<f64>,
    floor_ms: Option<f64>,
    share_of_floor: Option<f64>,
    note: Option<String>,
}

impl Report {
    pub fn new(device: &str, peer_times: Vec<PeerTime>, our_fill_ms: f64) -> Result<Self> {
        let ms_of = |row| {
            peer_times
                .iter()
                .find(|time| time.row == row)
                .map(|time| time.ms)
                .context("the peers timed no copy or fill")
        };
        Ok(Self {
            device: device.into(),
            items: N,
            copy_ms: ms_of("copy")?,
            fill_ms: ms_of("fill")?.min(our_fill_ms),
            rows: Vec::new(),
            peer_times,
        })
    }

    pub fn add(&mut self, group: &'static str, row: &Row, measurement: Measurement) -> Result<()> {
        let Measurement { ms, checksum, traffic, note, peers: rust_peers } = measurement;
        let mut peers: Vec<_> = self.peer_times.iter().filter(|time| time.row == row.name).cloned().collect();
        for time in &peers {
            ensure!(time.checksum == checksum, "the answer of the peer `{}` is wrong", time.peer);
        }
        let timed = |(peer, ms): (&str, f64)| PeerTime { row: row.name.into(), peer: peer.into(), ms, checksum };
        peers.extend(rust_peers.into_iter().map(timed));
        if let Some(ms) = row.moderngpu_ms.filter(|_| self.device.contains("H100")) {
            peers.push(timed(("moderngpu (scaled)", ms / MODERNGPU_COPY_MS * self.copy_ms)));
        }
        peers.sort_by(|left, right| left.ms.total_cmp(&right.ms));
        let ratio = peers.first().context("no peer was timed")?.ms / ms;
        // Reads and writes that pair up go at the rate of a copy, and the rest at that of a fill.
        let floor_ms = traffic.map(|(read, written)| {
            (read.min(written) as f64 * self.copy_ms + read.abs_diff(written) as f64 * self.fill_ms) / (4 * N) as f64
        });
        self.rows.push(Comparison {
            group,
            name: row.name,
            ms,
            peers,
            ratio,
            target: row.target,
            floor_ms,
            share_of_floor: floor_ms.map(|floor| floor / ms),
            note,
        });
        Ok(())
    }
}

/// As many as show three digits.
fn decimals(ms: f64) -> usize {
    (2.0 - ms.log10().floor()).max(0.0) as usize
}

impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { device, items, copy_ms, fill_ms, .. } = self;
        writeln!(out, "{device}: {items} items, copied in {copy_ms:.3} ms and filled in {fill_ms:.3} ms\n")?;
        writeln!(
            out,
            "| Work                  | Ours, ms | Best peer          | Its ms | Ratio | Target | Share of floor |"
        )?;
        writeln!(
            out,
            "|-----------------------|---------:|--------------------|-------:|------:|-------:|---------------:|"
        )?;
        let (mut cells, others): (Vec<_>, Vec<_>) = self.rows.iter().partition(|row| row.group == "sweep");
        cells.sort_by(|left, right| left.ratio.total_cmp(&right.ratio));
        for Comparison { name, ms, peers, ratio, target, share_of_floor, .. } in others.iter().chain(&cells) {
            let (PeerTime { peer, ms: peer_ms, .. }, percent) =
                (&peers[0], share_of_floor.map(|share| format!("{:.0}%", 100.0 * share)).unwrap_or_default());
            let target = target.map(|target| format!("{target:.2}×")).unwrap_or_default();
            writeln!(
                out,
                "| {name:21} | {ms:8.*} | {peer:18} | {peer_ms:6.*} | {ratio:4.2}× | {target:>6} | {percent:>14} |",
                decimals(*ms),
                decimals(*peer_ms)
            )?;
        }
        if !cells.is_empty() {
            let mean = (cells.iter().map(|cell| cell.ratio.ln()).sum::<f64>() / cells.len() as f64).exp();
            writeln!(
                out,
                "The geometric mean of the sweep's {} ratios is {mean:.2}×, and its target 1.15×.",
                cells.len()
            )?;
        }
        for Comparison { name, note, .. } in &self.rows {
            note.iter().try_for_each(|note| writeln!(out, "{name}: {note}"))?;
        }
        Ok(())
    }
}
