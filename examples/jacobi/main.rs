//! The eigenvalues of a symmetric matrix, by Jacobi's method, on a device that may hold only a little of it. The
//! rotations are in `src/pipelines/jacobi.rs`.

mod in_blocks;
mod matrix_market;
mod solve;
mod workspace;

use std::io::{ErrorKind, Write};
use std::path::PathBuf;

use anyhow::{Context, Result};
use solve::{Problem, Sweeps};
use upthrust::{Device, DeviceVec};
use upthrust_examples::pipelines::jacobi::is_diagonal;
use upthrust_examples::{CommonFlags, output::Output, report, text};

/// The method for a matrix that fits on the device: it goes up once, and comes back diagonal.
fn rotate_on_device(device: &Device, problem: &mut Problem, sweeps: &mut Sweeps) -> Result<()> {
    let workspace = problem.workspace();
    let mut memory = DeviceVec::zeroed(device, workspace.size()).context("try a smaller --device-memory")?;
    memory.slice_mut(workspace.matrix())?.copy_from_slice(&problem.matrix)?;
    workspace.reset_vectors(&mut memory)?;
    while is_diagonal(&memory.slice(workspace.matrix())?, problem.order).get()? != Some(true) {
        sweeps.begin()?;
        workspace.sweep(&mut memory)?;
    }
    memory.slice(workspace.matrix())?.copy_to_slice(&mut problem.matrix)?;
    Ok(memory.slice(workspace.vectors())?.copy_to_slice(&mut problem.vectors)?)
}

/// Three masses on springs, between two walls.
const BUILT_IN: &[u8] = b"%%MatrixMarket matrix array integer symmetric\n3 3\n2\n-1\n0\n2\n-1\n2\n";

fn run(args: &Args) -> Result<()> {
    let (mut output, mut vector_file) = args.common.open_outputs(args.matrix.as_deref(), args.vectors.as_deref())?;
    let name = || args.matrix.as_ref().map_or("the built-in matrix".into(), |path| path.display().to_string());
    let input = args.matrix.as_deref().map_or_else(|| Ok(BUILT_IN.into()), |path| text::read_bytes(path, 1));
    let mut problem = input.and_then(|bytes| matrix_market::parse(&bytes)).with_context(name)?;
    let device = args.common.open_device()?;
    // On one of rayon's own threads, the CPU's many small launches need not each wake another.
    let values = rayon::scope(|_| problem.solve(&device, args)).with_context(name)?;

    // Neither file is replaced until both are written.
    if let Some(file) = &mut vector_file {
        writeln!(file, "%%MatrixMarket matrix array real general\n{0} {0}", problem.order)?;
        values.iter().flat_map(|&(_, line)| problem.vector(line)).try_for_each(|part| writeln!(file, "{part:?}"))?;
        file.flush()?;
    }
    let printed = values.iter().try_for_each(|(value, _)| writeln!(output, "{value:?}")).and_then(|()| output.flush());
    // A reader that wants only the first values still gets the vectors.
    if printed.as_ref().err().is_none_or(|error| error.kind() == ErrorKind::BrokenPipe) {
        vector_file.map(Output::finish).transpose()?;
    }
    printed?;
    output.finish()
}

fn main() -> std::process::ExitCode {
    report::main(run)
}

/// Prints the eigenvalues of a real symmetric matrix, ascending, one per line.
#[derive(clap::Parser)]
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

fn parse_bytes(text: &str) -> Result<usize, &'static str> {
    let text = text.to_ascii_lowercase();
    let (digits, unit) = text.split_at(text.find(|letter: char| !letter.is_ascii_digit()).unwrap_or(text.len()));
    let power =
        [["", "b"], ["k", "kib"], ["m", "mib"], ["g", "gib"]].iter().position(|names| names.contains(&unit.trim()));
    let bytes = power.and_then(|power| digits.parse::<usize>().ok()?.checked_mul(1 << (10 * power)));
    bytes.ok_or("expected a whole number of bytes, or of K, M or G, which are powers of 1024")
}
