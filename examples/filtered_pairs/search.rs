//! Runs ranges of the candidate pairs on a device.

use std::ops::Range;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use upthrust::DeviceVec;

use crate::{Args, Rows, input, print::Printer};

/// Pages are made smaller than asked for where their text could be larger than this.
const MAX_PAGE_TEXT_BYTES: usize = 64 << 20;
/// About how often there is news for the progress bar and the checkpoint, even if nothing is kept.
const REPORT_INTERVAL: Duration = Duration::from_millis(400);
pub const MIN_SHARD_LEN: usize = 1 << 10;

/// The outcome of the candidates from the end of the last piece up to `position`.
pub struct Piece {
    pub text: Vec<Vec<u8>>,
    pub pairs: usize,
    pub position: usize,
}

/// Takes pieces in order. It fails to stop the search.
pub type Emit<'a> = &'a mut dyn FnMut(Piece) -> Result<()>;

pub struct Search {
    rows: Rows,
    row_count: usize,
    /// There is none if the pairs are only counted.
    printer: Option<Printer>,
    page_size: usize,
}

impl Search {
    /// Parses the input, and puts its values on the device.
    pub fn new(input: &[u8], args: &Args) -> Result<Self> {
        let input = input::parse(input, args).with_context(|| args.input_name())?;
        let (device, row_count) = (args.common.open_device()?, input.values.len());
        let narrow = |values: &[i128; 2]| values.map(|value| value.clamp(i64::MIN.into(), i64::MAX.into()) as i64);
        // No sum of two values below 2^62 reaches the ends of 64 bits, so clamping changes no comparison.
        let narrowed = || Vec::from_iter(input.values.iter().map(narrow));
        let rows = match input.values.as_flattened().iter().all(|value| value.abs() < 1 << 62) {
            true => Rows::Narrow(DeviceVec::from_slice(&device, &narrowed())?, narrow(&input.above)),
            false => Rows::Wide(DeviceVec::from_slice(&device, &input.values)?, input.above),
        };
        let printer = (!args.count).then(|| Printer::new(input, args.raw_ids));
        let fitting = MAX_PAGE_TEXT_BYTES / printer.as_ref().map_or(1, Printer::max_line_bytes);
        Ok(Self { rows, row_count, printer, page_size: args.page_size.get().min(fitting.max(1)) })
    }

    pub fn candidates(&self) -> usize {
        self.row_count * self.row_count.saturating_sub(1) / 2
    }

    /// Runs a range of any length, with pieces coming often.
    pub fn run(&self, range: Range<usize>, emit: Emit) -> Result<()> {
        if self.printer.is_some() {
            return self.run_shard(range, emit);
        }
        // A count reports only when it is done.
        let (mut start, mut len) = (range.start, MIN_SHARD_LEN);
        while start < range.end {
            let (began, end) = (Instant::now(), range.end.min(start + len));
            self.run_shard(start..end, emit)?;
            (start, len) = (end, self.next_shard_len(len, 0, began.elapsed()));
        }
        Ok(())
    }

    /// Runs a range as one job. The last piece ends where the range does.
    pub fn run_shard(&self, range: Range<usize>, emit: Emit) -> Result<()> {
        let Some(printer) = &self.printer else {
            return emit(Piece { text: Vec::new(), pairs: self.rows.count(range.clone())?, position: range.end });
        };
        let mut position = range.start;
        for page in self.rows.pages(range.clone(), self.page_size).yield_every(REPORT_INTERVAL) {
            let page = page?;
            // A cursor fits only the range that it came from. An exact position can be resumed by any number of ranks.
            let after_last = page.last().map_or(position, |pair| self.position_after(pair));
            position = after_last.max(page.cursor().position());
            emit(Piece { text: printer.lines(&page), pairs: page.len(), position })?;
            if position == range.end {
                return Ok(());
            }
        }
        emit(Piece { text: Vec::new(), pairs: 0, position: range.end })
    }

    /// The number of candidates up to and including this one.
    fn position_after(&self, pair: &[u32; 2]) -> usize {
        let [i, j] = pair.map(|row| row as usize);
        i * self.row_count - i * (i + 1) / 2 + (j - i)
    }

    /// How long a shard should be to come out as one piece, given how the last one went.
    pub fn next_shard_len(&self, len: usize, pairs: usize, took: Duration) -> usize {
        let room_in_time = REPORT_INTERVAL.div_duration_f64(took);
        let room_in_page = if self.printer.is_some() { self.page_size as f64 / pairs as f64 } else { f64::INFINITY };
        let growth = (room_in_time.min(room_in_page) / 2.0).min(2.0);
        MIN_SHARD_LEN.max((len as f64 * growth) as usize)
    }
}
