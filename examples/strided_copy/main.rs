//! Fetches a row and a column of a matrix on the host, changes them on the device, and writes them back.

use std::io::Write;

use anyhow::Result;
use upthrust::{DenseMatrix, Device, DeviceVec, Layout, PackedTriangle};
use upthrust_examples::{CommonFlags, output::Output, report};

const ORDER: usize = 10;
const ROW: usize = 7;
const COLUMN: usize = 3;

fn demonstrate(output: &mut Output, device: &Device, name: &str, rows: &[Layout], column: Layout) -> Result<()> {
    // Each item starts as its own index in the buffer.
    let mut host: Vec<usize> = (0..rows.iter().map(|row| row.len()).sum()).collect();
    writeln!(output, "{name}, before:")?;
    print_rows(output, &host, rows)?;

    let mut fetched_row = DeviceVec::from_slice_at(device, &host, rows[ROW])?;
    let mut fetched_column = DeviceVec::from_slice_at(device, &host, column)?;
    writeln!(output, "row {ROW}: {:?}\ncolumn {COLUMN}: {:?}", fetched_row.to_vec()?, fetched_column.to_vec()?)?;
    fetched_column.fill(88)?;
    fetched_row.fill(99)?;
    // The row goes first, so they cross at 88.
    fetched_row.copy_to_slice_at(&mut host, rows[ROW])?;
    fetched_column.copy_to_slice_at(&mut host, column)?;

    writeln!(output, "{name}, after:")?;
    print_rows(output, &host, rows)
}

fn run(args: &Args) -> Result<()> {
    let (mut output, device) = (args.common.open_output([])?, args.common.open_device()?);

    let matrix = DenseMatrix::row_major(ORDER, ORDER);
    let rows: Vec<_> = (0..ORDER).map(|row| matrix.row(row)).collect();
    demonstrate(&mut output, &device, "matrix", &rows, matrix.column(COLUMN))?;

    // Here the step from one item of a column to the next grows by one each time.
    let triangle = PackedTriangle::lower_row_major(ORDER);
    let rows: Vec<_> = (0..ORDER).map(|row| triangle.row(row)).collect();
    writeln!(output)?;
    demonstrate(&mut output, &device, "packed triangle", &rows, triangle.column(COLUMN))?;
    output.finish()
}

fn print_rows(output: &mut Output, host: &[usize], rows: &[Layout]) -> Result<()> {
    for row in rows {
        row.indices().try_for_each(|index| write!(output, "{:3}", host[index]))?;
        writeln!(output)?;
    }
    Ok(())
}

/// Sets row 7 of a 10×10 matrix to 99 and column 3 to 88 on the device, then does the same to a packed triangle.
#[derive(clap::Parser)]
struct Args {
    #[command(flatten)]
    common: CommonFlags,
}

fn main() -> std::process::ExitCode {
    report::main(run)
}
