//! How a long job is cut into launches, from what the last ones took and kept.

use std::time::Duration;

use super::Run;

/// Long enough to hide a launch's overhead, and short enough for progress reports and for other users of the device.
const LAUNCH_TIME: Duration = Duration::from_millis(40);
/// Fewer positions than this would leave part of a GPU idle, however slow each is.
const LEAST_ON_GPU: usize = 1 << 22;
const LEAST_ON_CPU: usize = 1 << 16;
/// The cost of a position can change along the source, so launches grow by steps.
const MOST_GROWTH: usize = 16;

/// The positions that one launch may take.
pub(crate) struct Pace {
    pub stride: usize,
    least: usize,
}

impl Pace {
    /// The first launch may pass once over the arguments, which takes little time.
    pub fn of(run: &Run) -> Self {
        let least = if run.device.backend().runs_grids() { LEAST_ON_GPU } else { LEAST_ON_CPU };
        Self { stride: least.max(run.bytes_read()), least }
    }

    pub fn record(&mut self, positions: usize, time: Duration) {
        let ideal = (positions as f64 * LAUNCH_TIME.div_duration_f64(time)) as usize;
        let most = self.stride.max(positions.saturating_mul(MOST_GROWTH));
        // Sizes that recur let the pool serve the launches' scratch.
        self.stride = if ideal >= most { most } else { 1 << ideal.max(self.least).ilog2() };
    }
}

/// The share of positions that a filter is expected to keep, with a margin.
#[derive(Clone, Copy)]
pub(crate) struct Density(f64);

impl Density {
    pub const ALL: Self = Self(1.0);

    pub fn seen(kept: usize, positions: usize) -> Self {
        // Three standard deviations for chance, and an eighth for drift.
        let margin = 3.0 * (kept as f64).sqrt() + 4.0 + kept as f64 / 8.0;
        Self(((kept as f64 + margin) / positions as f64).min(1.0))
    }

    pub fn kept_of(self, positions: usize) -> usize {
        ((positions as f64 * self.0).ceil() as usize).min(positions)
    }

    /// As many of the positions as are expected to keep no more than `room`.
    pub fn fitting(self, positions: usize, room: usize) -> usize {
        if self.kept_of(positions) <= room {
            positions
        } else {
            ((room as f64 / self.0) as usize).clamp(room, positions)
        }
    }
}
