//! The eigenvalues of a symmetric matrix, by Jacobi's method, on a device that may hold only a little of it.

mod in_blocks;
mod matrix;
mod matrix_market;
mod resident;
mod solve;
mod workspace;

use std::io::{self, ErrorKind, Write};
use std::path::{self, Path, PathBuf};
use std::process::ExitCode;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use solve::{Limits, Spectrum};
use upthrust_examples::{CommonFlags, Destination, Output, read_file, report};

/// Three masses on springs, between two walls.
const BUILT_IN: &[u8] = b"%%MatrixMarket matrix array integer symmetric\n3 3\n2\n-1\n0\n2\n-1\n2\n";

/// Prints the eigenvalues of a real symmetric matrix, ascending, one per line.
#[derive(Parser)]
#[command(name = "jacobi")]
struct Args {
    /// A Matrix Market file [default: a small sample]
    matrix: Option<PathBuf>,

    /// The most device memory to use, as in 500000, 64K, 20M or 1G
    #[arg(long, value_name = "BYTES", value_parser = parse_bytes)]
    device_memory: Option<usize>,

    /// Also write the eigenvectors, as the columns of a Matrix Market array
    #[arg(long, value_name = "OUT.mtx")]
    vectors: Option<PathBuf>,

    /// Give up after this many sweeps over the matrix
    #[arg(long, value_name = "N", default_value_t = 100)]
    max_sweeps: usize,

    #[command(flatten)]
    common: CommonFlags,
}

fn main() -> ExitCode {
    report::exit_code(run(&Args::parse()))
}

fn run(args: &Args) -> Result<()> {
    let (for_values, for_vectors) =
        (args.common.destination()?, args.vectors.as_deref().map(Destination::at).transpose()?);
    if let (Destination::File { target: values, .. }, Some(Destination::File { target, .. })) =
        (&for_values, &for_vectors)
    {
        ensure!(path::absolute(values)? != path::absolute(target)?, "-o and --vectors name the same file");
    }
    let (output, vector_file) = (for_values.open()?, for_vectors.map(Destination::open).transpose()?);

    let name = args.matrix.as_deref().unwrap_or(Path::new("the built-in matrix")).display();
    let input = args.matrix.as_deref().map_or_else(|| Ok(BUILT_IN.into()), read_file);
    let matrix = input.and_then(|bytes| matrix_market::parse(&bytes)).with_context(|| name.to_string())?;

    let device = args.common.open_device()?;
    let (order, started) = (matrix.order(), Instant::now());
    let limits = Limits { device_bytes: args.device_memory, sweeps: args.max_sweeps };
    // On one of rayon's own threads, the CPU's many small launches need not each wake another.
    let spectrum = rayon::scope(|_| solve::spectrum(&device, matrix, args.vectors.is_some(), limits))
        .with_context(|| name.to_string())?;
    let (time, counters) = (started.elapsed(), device.counters());
    report::note(format_args!(
        "order {order}: {} sweeps in {time:.1?}; {} bytes of device memory, {} uploads",
        spectrum.sweeps, counters.peak_bytes, counters.uploads
    ));
    write_results(&spectrum, output, vector_file)
}

/// Neither file is replaced until both are written.
fn write_results(spectrum: &Spectrum, mut output: Output, mut vector_file: Option<Output>) -> Result<()> {
    if let Some(file) = &mut vector_file {
        matrix_market::write_columns(file, &spectrum.vectors())?;
    }
    let printed: io::Result<()> =
        spectrum.values().try_for_each(|value| writeln!(output, "{value:?}")).and_then(|()| output.flush());
    // A reader that wants only the first values still gets the vectors.
    if printed.as_ref().err().is_none_or(|error| error.kind() == ErrorKind::BrokenPipe) {
        vector_file.map(Output::finish).transpose()?;
    }
    printed?;
    output.finish()
}

fn parse_bytes(text: &str) -> Result<usize, &'static str> {
    let text = text.to_ascii_lowercase();
    let (digits, unit) = text.split_at(text.find(|letter: char| !letter.is_ascii_digit()).unwrap_or(text.len()));
    let shift = match unit.trim() {
        "" | "b" => Some(0),
        "k" | "kib" => Some(10),
        "m" | "mib" => Some(20),
        "g" | "gib" => Some(30),
        _ => None,
    };
    let bytes = shift.and_then(|shift| digits.parse::<usize>().ok()?.checked_mul(1 << shift));
    bytes.ok_or("expected a whole number of bytes, or of K, M or G, which are powers of 1024")
}
