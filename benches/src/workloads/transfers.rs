//! Transfers between the host and the device. Each time ends when the items have arrived.

use anyhow::{Result, ensure};
use upthrust::{DenseMatrix, Device, DeviceVec, Layout, PackedTriangle, PinnedBuffer};

use super::{N, Row, beside_rust, input, poisoned, row};
use crate::measure::{Checker, Measurement, check, median_ms};
use crate::pipelines::*;

pub const ROWS: &[Row] = &[
    row("upload", 3.0, None, upload),
    row("download", 2.0, None, download),
    row("column-up", 2.0, None, |device| column(device, line_up)),
    row("column-down", 5.0, None, |device| column(device, line_down)),
    beside_rust("packed-line-up", Some(1.0 / 1.5), |device| packed_line(device, line_up)),
    beside_rust("packed-line-down", Some(1.0 / 1.5), |device| packed_line(device, line_down)),
    beside_rust("background", None, background),
];

/// The matrices are of this order, and hold 8-byte items.
const ORDER: usize = 8192;
const COLUMN: usize = 3;

fn upload(device: &Device) -> Result<Measurement> {
    let (host, mut items) = (Vec::from_iter(input()), poisoned(device, N)?);
    let (ms, ()) = median_ms(device, || items.copy_from_slice(&host))?;
    let checksum = check(&[&items], input())?;
    let pinned = PinnedBuffer::from_slice(device, &host)?;
    let (pinned_ms, ()) = median_ms(device, || items.copy_from_slice(&pinned))?;
    Ok(beside_pinned(ms, checksum, pinned_ms))
}

fn download(device: &Device) -> Result<Measurement> {
    let (items, mut host, mut pinned) = (scrambled(device, N).collect()?, vec![1; N], PinnedBuffer::zeroed(device, N)?);
    let (ms, ()) = median_ms(device, || items.copy_to_slice(&mut host))?;
    let (pinned_ms, ()) = median_ms(device, || items.copy_to_slice(&mut pinned))?;
    ensure!(host[..] == pinned[..], "the pinned download differs");
    Ok(beside_pinned(ms, check_on_host(&host, input())?, pinned_ms))
}

/// An upload, a download and about as long a time of kernels: all at once, and one after another.
fn background(device: &Device) -> Result<Measurement> {
    const FILLS: u32 = 60;
    let (items, mut busy) = (scrambled(device, N).collect()?, poisoned(device, N)?);
    let mut compute = || (0..FILLS).try_for_each(|round| busy.fill(round));
    let (from, mut up) = (PinnedBuffer::from_slice(device, &items.to_vec()?)?, poisoned(device, N)?);
    let mut down = PinnedBuffer::zeroed(device, N)?;
    let (ms, ()) = median_ms(device, || {
        device
            .transfer_scope(|scope| scope.upload(&from, &mut up).and(scope.download(&items, &mut down)).and(compute()))
    })?;
    check_on_host(&down, input())?;
    let checksum = check(&[&up], input())?;
    let (in_turn_ms, ()) =
        median_ms(device, || up.copy_from_slice(&from).and(items.copy_to_slice(&mut down)).and(compute()))?;
    Ok(Measurement::new(ms, checksum).beside("one after another", in_turn_ms))
}

fn beside_pinned(ms: f64, checksum: u64, pinned_ms: f64) -> Measurement {
    let note = format!("{:.1} GB/s; {pinned_ms:.1} ms if pinned", (4 * N) as f64 / ms / 1e6);
    Measurement { note: Some(note), ..Measurement::new(ms, checksum) }
}

fn check_on_host<T: Copy + Into<u64>>(actual: &[T], expected: impl Iterator<Item = T>) -> Result<u64> {
    let mut checker = Checker::new(expected);
    checker.compare(actual)?;
    checker.finish()
}

/// Times the copy of a line, of a buffer of so many items, whose indices should be these.
type LineCopy = fn(&Device, usize, Layout, &[usize]) -> Result<Measurement>;

fn line_up(device: &Device, room: usize, line: Layout, indices: &[usize]) -> Result<Measurement> {
    let (host, mut items) = (Vec::from_iter((0..room).map(item)), DeviceVec::zeroed(device, ORDER)?);
    let (ms, ()) = median_ms(device, || items.copy_from_slice_at(&host, line))?;
    Ok(Measurement::new(ms, check(&[&items], indices.iter().map(|&index| item(index)))?))
}

fn line_down(device: &Device, room: usize, line: Layout, indices: &[usize]) -> Result<Measurement> {
    let (mut host, values) = (Vec::from_iter((0..room).map(item)), Vec::from_iter((room..room + ORDER).map(item)));
    let items = DeviceVec::from_slice(device, &values)?;
    let (ms, ()) = median_ms(device, || items.copy_to_slice_at(&mut host, line))?;
    let mut expected = Vec::from_iter((0..room).map(item));
    indices.iter().zip(values).for_each(|(&index, value)| expected[index] = value);
    Ok(Measurement::new(ms, check_on_host(&host, expected.into_iter())?))
}

fn item(index: usize) -> u64 {
    scramble(index).into()
}

fn column(device: &Device, copy: LineCopy) -> Result<Measurement> {
    let indices = Vec::from_iter((0..ORDER).map(|row| row * ORDER + COLUMN));
    copy(device, ORDER * ORDER, DenseMatrix::row_major(ORDER, ORDER).column(COLUMN), &indices)
}

/// So early a line is the worst case: nearly every item is in another stored column.
fn packed_line(device: &Device, copy: LineCopy) -> Result<Measurement> {
    let triangle = PackedTriangle::upper_column_major(ORDER);
    let index = |other: usize| other.max(COLUMN) * (other.max(COLUMN) + 1) / 2 + other.min(COLUMN);
    let line = copy(device, triangle.len(), triangle.symmetric_line(COLUMN), &Vec::from_iter((0..ORDER).map(index)))?;
    Ok(line.beside("our full column", column(device, copy)?.ms))
}
