//! Runs TPC-H's queries 1 and 3. The computation is in `src/applications/tpch.rs`.

use std::io::Write;

use anyhow::Result;
use upthrust_examples::applications::tpch::{
    HostTables, LAST_SHIP_DATE, PRIORITY_DATE, pricing_summary, shipping_priority,
};
use upthrust_examples::{CommonFlags, report};

fn run(args: &Args) -> Result<()> {
    let (mut output, mut times) = (args.common.open_output([])?, report::Times::start());
    let device = args.common.open_device()?;
    let tables = HostTables::generate(args.items as usize).upload(&device)?;
    times.end("set up");
    let (summary, best) =
        (pricing_summary(&tables.items, LAST_SHIP_DATE)?, shipping_priority(&tables, 1, PRIORITY_DATE)?);
    times.end("compute");

    writeln!(output, "flag,status,quantity,price,discounted,charge,mean discount,items")?;
    for (group, [quantity, price, discounted, charge, discount, count]) in summary {
        let ([flag, status], discount) = (group.map(char::from), discount / count);
        writeln!(output, "{flag},{status},{quantity},{price:.2},{discounted:.2},{charge:.2},{discount:.4},{count}")?;
    }
    writeln!(output, "\norder,revenue")?;
    best.iter().try_for_each(|(order, revenue)| writeln!(output, "{order},{revenue:.2}"))?;
    report::note(times);
    output.finish()
}

/// Prints a summary of generated orders by their flags, and the ten with the most revenue still to ship.
#[derive(clap::Parser)]
struct Args {
    /// How many line items to generate
    #[arg(long, default_value_t = 100_000, value_parser = clap::value_parser!(u32).range(..=600_000_000))]
    items: u32,

    #[command(flatten)]
    common: CommonFlags,
}

fn main() -> std::process::ExitCode {
    report::main(run)
}
