//! Joins each row of one jagged array with each row of the others. The product only moves items, so the device is given
//! indices into a table of the numbers' text. Every number then comes out as it went in, and printing one is a copy.

mod print;

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use arrow_array::{LargeListArray, cast::AsArray};
use arrow_schema::DataType::LargeUtf8;
use upthrust::{Jagged, Product};
use upthrust_examples::{CommonFlags, lists, report};

fn run(args: &Args) -> Result<()> {
    let (mut output, mut times) = (args.common.open_output(&args.inputs)?, report::Times::start());
    let inputs = read_inputs(args)?;
    let numbers = arrow_select::concat::concat(&Vec::from_iter(inputs.iter().map(|lists| &**lists.values())))?;
    ensure!(numbers.len() as u64 <= 1 << 32, "the inputs hold more than 2^32 numbers");
    let (device, mut indices) = (args.common.open_device()?, 0..=u32::MAX);
    times.end("set up");

    let upload = |lists: LargeListArray| {
        let offsets = Vec::from_iter(lists.offsets().iter().map(|&offset| offset as usize));
        Jagged::from_host(&device, &Vec::from_iter(indices.by_ref().take(lists.values().len())), &offsets)
    };
    let arrays = inputs.into_iter().map(upload).collect::<upthrust::Result<Vec<_>>>()?;
    let product = arrays[1..].iter().try_fold(Product::of(&arrays[0]), |product, array| product.and(array));
    let product = product.context("cannot form the product")?;
    let progress = report::progress(product.len(), "rows", output.is_terminal);
    for batch in product.batches(print::batch_limit(numbers.as_string())) {
        let (items, offsets) = batch?.to_host()?;
        times.end("compute");
        print::rows(&items, &offsets, numbers.as_string(), &mut output)?;
        progress.inc(offsets.len() as u64 - 1);
        times.end("print");
    }
    progress.finish_and_clear();
    report::note(format_args!("rows: {}; {times}", product.len()));
    output.finish()
}

/// Joins each row of A with each row of B, and so on, with A varying slowest. Prints a JSON array per line.
#[derive(clap::Parser)]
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

fn read_inputs(args: &Args) -> Result<Vec<LargeListArray>> {
    let (inputs, columns) = (args.inputs.len(), args.columns.len());
    if inputs == 0 {
        let parse = |json| Ok(lists::parse(json, false, &[None], &LargeUtf8)?.remove(0));
        return ["[[1,2,3],[4]]", "[[5],[6,7]]"].into_iter().map(parse).collect();
    }
    ensure!(inputs >= 2, "a product needs two or more inputs; name a file twice to join it with itself");
    let advice = "give it once, or once per input";
    ensure!(columns <= 1 || columns == inputs, "--column was given {columns} times for {inputs} inputs; {advice}");
    let mut columns = args.columns.iter().map(String::as_str).cycle();
    args.inputs.iter().map(|path| Ok(lists::read(path, &[columns.next()], &LargeUtf8)?.remove(0))).collect()
}

fn main() -> std::process::ExitCode {
    report::main(run)
}
