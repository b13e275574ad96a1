//! Joins each row of one jagged array with each row of the others.
//!
//! The product only moves items, so the device is given indices into a table of the numbers' text. Every number then
//! comes out exactly as it went in, and printing one is a copy.

mod print;

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use clap::Parser;
use upthrust::{Jagged, Product};
use upthrust_examples::lists::{self, NumberTable, Rows};
use upthrust_examples::{CommonFlags, report};

const BUILT_IN: [&str; 2] = ["[[1,2,3],[4]]", "[[5],[6,7]]"];

/// Joins each row of A with each row of B, and so on, with A varying slowest. Prints a JSON array per line.
#[derive(Parser)]
#[command(name = "jagged_cartesian")]
struct Args {
    /// Two or more files: a JSON array of arrays, JSON Lines (.jsonl) or Parquet (.parquet) [default: a small sample]
    #[arg(value_name = "INPUT")]
    inputs: Vec<PathBuf>,

    /// The list column to read: once for all inputs that have columns, or once per input, in order
    #[arg(long = "column", value_name = "NAME", requires = "inputs")]
    columns: Vec<String>,

    #[command(flatten)]
    common: CommonFlags,
}

fn main() -> ExitCode {
    report::exit_code(run(&Args::parse()))
}

fn run(args: &Args) -> Result<()> {
    let mut output = args.common.open_output()?;
    let reading = Instant::now();
    let mut numbers = NumberTable::default();
    let inputs = read_inputs(args, &mut numbers)?;
    let read_time = reading.elapsed();

    let device = args.common.open_device()?;
    let working = Instant::now();
    let upload = |rows: Rows| Jagged::from_host(&device, &rows.items, &rows.offsets);
    let arrays = inputs.into_iter().map(upload).collect::<upthrust::Result<Vec<_>>>()?;
    let mut product = Product::of(&arrays[0]);
    for array in &arrays[1..] {
        product = product.and(array).context("cannot form the product")?;
    }

    let progress = report::progress(product.len(), "rows", output.is_terminal());
    let mut print_time = Duration::ZERO;
    for batch in product.batches(print::batch_limit(&numbers)) {
        let (items, offsets) = batch?.to_host()?;
        let printing = Instant::now();
        print::rows(&items, &offsets, &numbers, &mut output)?;
        print_time += printing.elapsed();
        progress.inc(offsets.len() as u64 - 1);
    }
    progress.finish_and_clear();
    let compute_time = working.elapsed() - print_time;
    output.finish()?;

    let rows = product.len();
    report::note(format_args!(
        "rows: {rows}; read {read_time:.1?}, compute {compute_time:.1?}, print {print_time:.1?}"
    ));
    Ok(())
}

fn read_inputs(args: &Args, numbers: &mut NumberTable) -> Result<Vec<Rows>> {
    let (inputs, columns) = (args.inputs.len(), args.columns.len());
    if inputs == 0 {
        return BUILT_IN.iter().map(|json| lists::parse(json, numbers)).collect();
    }
    ensure!(inputs >= 2, "a product needs two or more inputs; name a file twice to join it with itself");
    ensure!(
        columns <= 1 || columns == inputs,
        "--column was given {columns} times for {inputs} inputs; give it once, or once per input"
    );
    let mut columns = args.columns.iter().map(String::as_str).cycle();
    args.inputs.iter().map(|path| lists::read(path, columns.next(), numbers)).collect()
}
