//! Prints the pairs of a table's rows whose sums pass two tests. There are far too many pairs to store, and no telling
//! how many will pass, so they come a page at a time. The search itself is in `src/pipelines/filtered_pairs.rs`.

mod checkpoint;
#[cfg(feature = "mpi")]
mod cluster;
mod decimal;
mod draft;
mod print;
mod progress;
mod search;
mod sheet;
mod table;
mod writer;

use std::num::NonZeroUsize;
use std::ops::Range;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use anyhow::{Context, Result};
use clap::Parser;
use upthrust_examples::{CommonFlags, report};

use checkpoint::Task;
use decimal::{Decimal, Mark};
use search::{Emit, Search};
use writer::Writer;

const BUILT_IN: &str = "id,val1,val2\n1,100,200\n2,400,800\n3,250.5,300\n4,300,700.25\n";

/// Prints id1,id2,sumval1,sumval2 for each pair of rows whose sums are both above the thresholds, in file order.
#[derive(Parser)]
#[command(name = "filtered_pairs")]
struct Args {
    /// A table with the columns id, val1 and val2 [default: a small sample, above 499 and 999]
    #[arg(value_name = "ROWS.csv", requires_all = ["val1_above", "val2_above"])]
    rows: Option<PathBuf>,

    /// Keep a pair only if its sum of val1 is above X
    #[arg(long, value_name = "X", allow_hyphen_values = true, default_value = "499", hide_default_value = true)]
    val1_above: Decimal,

    /// Keep a pair only if its sum of val2 is above Y
    #[arg(long, value_name = "Y", allow_hyphen_values = true, default_value = "999", hide_default_value = true)]
    val2_above: Decimal,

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
    common: CommonFlags,
}

impl Args {
    fn thresholds(&self) -> [Decimal; 2] {
        [self.val1_above, self.val2_above]
    }

    fn input_name(&self) -> String {
        self.rows.as_ref().map_or_else(|| "the sample".to_owned(), |path| path.display().to_string())
    }
}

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
    let destination = args.common.destination()?;
    let reading = Instant::now();
    let input = args.rows.as_deref().map_or_else(|| Ok(BUILT_IN.into()), upthrust_examples::read_file);
    let input = input.with_context(|| args.input_name())?;
    let search = Search::new(&input, args)?;
    let read_time = reading.elapsed();

    let searching = Instant::now();
    let candidates = search.candidates()?;
    let writer = Writer::open(destination, Task::new(&input, args), args.resume)?;
    let pairs = writer.write_all(candidates, args.count, |range, emit| schedule(&input, &search, range, emit))?;
    let search_time = searching.elapsed();
    report::note(format_args!("pairs: {pairs} of {candidates}; set up {read_time:.1?}, search {search_time:.1?}"));
    Ok(())
}
