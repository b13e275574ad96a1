//! Prints the pairs of a table's rows whose sums pass two tests. There are far too many pairs to store, and no telling
//! how many will pass, so they come a page at a time. The search itself is in `src/pipelines/filtered_pairs.rs`.

mod checkpoint;
#[cfg(feature = "mpi")]
mod cluster;
mod decimal;
mod draft;
mod input;
mod print;
mod search;
mod writer;

use std::{num::NonZeroUsize, ops::Range, path::PathBuf, process::ExitCode};

use anyhow::{Context, Result};
use bigdecimal::BigDecimal;
use clap::Parser;
use upthrust::{DeviceVec, Pages};
use upthrust_examples::pipelines::filtered_pairs::heavy_pairs;
use upthrust_examples::{CommonFlags, number::Mark, report, table::TableFlags, text};

use crate::{checkpoint::Task, decimal::parse_threshold, search::Emit, search::Search, writer::Writer};

/// The rows' values on a device, and the thresholds. 64 bits are faster, so they are used where every sum fits.
enum Rows {
    Narrow(DeviceVec<[i64; 2]>, [i64; 2]),
    Wide(DeviceVec<[i128; 2]>, [i128; 2]),
}

impl Rows {
    fn count(&self, candidates: Range<usize>) -> upthrust::Result<usize> {
        match self {
            Self::Narrow(rows, above) => heavy_pairs(rows, *above).range(candidates).count(),
            Self::Wide(rows, above) => heavy_pairs(rows, *above).range(candidates).count(),
        }
    }

    fn pages(&self, candidates: Range<usize>, page_size: usize) -> Pages<'_, [u32; 2]> {
        match self {
            Self::Narrow(rows, above) => heavy_pairs(rows, *above).range(candidates).pages(page_size),
            Self::Wide(rows, above) => heavy_pairs(rows, *above).range(candidates).pages(page_size),
        }
    }
}

const BUILT_IN: &str = "id,val1,val2\n1,100,200\n2,400,800\n3,250.5,300\n4,300,700.25\n";

fn main() -> ExitCode {
    let args = Args::parse();
    #[cfg(feature = "mpi")]
    if let Some(exit_code) = cluster::run(&args) {
        return exit_code;
    }
    report::exit_code(run(&args, |_, search, range, emit| search.run(range, emit)))
}

/// `schedule` is given the input's bytes, and gets a range of the candidates run: here, or on many machines.
fn run(args: &Args, schedule: impl FnOnce(&[u8], &Search, Range<usize>, Emit) -> Result<()>) -> Result<()> {
    let (destination, mut times) = (args.common.destination(args.rows.as_deref().as_slice())?, report::Times::start());
    // The limit keeps a row's index within 32 bits, and the file within one MPI message.
    let input = args.rows.as_deref().map_or_else(|| Ok(BUILT_IN.into()), |path| text::read_bytes(path, 1));
    let input = input.with_context(|| args.input_name())?;
    let search = Search::new(&input, args)?;
    times.end("set up");

    let (candidates, writer) = (search.candidates(), Writer::open(destination, Task::new(&input, args), args)?);
    let pairs = writer.write_all(candidates, args.count, |range, emit| schedule(&input, &search, range, emit))?;
    times.end("search");
    report::note(format_args!("pairs: {pairs} of {candidates}; {times}"));
    Ok(())
}

/// Prints id1,id2,sumval1,sumval2 for each pair of rows whose sums are both above the thresholds, in file order.
#[derive(Parser)]
struct Args {
    /// A table with the columns id, val1 and val2 [default: a small sample, above 499 and 999]
    #[arg(value_name = "ROWS.csv", requires_all = ["val1_above", "val2_above"])]
    rows: Option<PathBuf>,

    /// Keep a pair only if its sum of val1 is above X
    #[arg(long, value_name = "X", allow_hyphen_values = true, default_value = "499", hide_default_value = true)]
    #[arg(value_parser = parse_threshold)]
    val1_above: BigDecimal,

    /// Keep a pair only if its sum of val2 is above Y
    #[arg(long, value_name = "Y", allow_hyphen_values = true, default_value = "999", hide_default_value = true)]
    #[arg(value_parser = parse_threshold)]
    val2_above: BigDecimal,

    /// The most pairs to take from the device at a time. It does not change the output
    #[arg(long, value_name = "N", default_value = "1048576")]
    page_size: NonZeroUsize,

    /// Print only the number of pairs
    #[arg(long)]
    count: bool,

    /// Go on from where a run with the same input, arguments and -o stopped, if there was one
    #[arg(long, requires = "output")]
    resume: bool,

    /// How to read a value such as 1,500, where the file does not show it
    #[arg(long, value_name = "MARK")]
    decimal_mark: Option<Mark>,

    /// Put no apostrophe before ids that a spreadsheet would run as formulas
    #[arg(long)]
    raw_ids: bool,

    #[command(flatten)]
    table: TableFlags,

    #[command(flatten)]
    common: CommonFlags,
}

impl Args {
    fn input_name(&self) -> String {
        self.rows.as_ref().map_or_else(|| "the sample".to_owned(), |path| path.display().to_string())
    }
}
