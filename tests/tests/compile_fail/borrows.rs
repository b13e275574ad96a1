use upthrust::{DeviceVec, Jagged, Layout, PinnedBuffer, Product, Transfer};
use upthrust_tests::pipelines::below;

fn written_while_paged(items: &mut DeviceVec<u32>) {
    let mut pages = below(items, 9).pages(10);
    _ = items.fill(0);
    _ = pages.next();
}

fn overlapping_views(items: &mut DeviceVec<u32>) {
    let from = items.at(Layout::strided(0, 2, 5)).unwrap();
    _ = from.copy_to(items);
}

fn dropped_under_a_product(rows: Jagged<u32>) {
    let product = Product::of(&rows);
    drop(rows);
    _ = product.rows(..);
}

fn read_in_flight(buffer: PinnedBuffer<u32>, items: DeviceVec<u32>) {
    let _transfer = Transfer::download(items, buffer);
    let _first = buffer[0];
}

fn dropped_in_flight(buffer: &mut PinnedBuffer<u32>, items: DeviceVec<u32>) {
    let device = items.device().clone();
    _ = device.transfer_scope(|scope| {
        scope.download(&items, buffer)?;
        drop(items);
        Ok(())
    });
}

fn swapped_slices(first: &mut DeviceVec<u32>, second: &mut DeviceVec<u32>) {
    fn swap<T>(_: &mut T, _: &mut T) {}
    swap(&mut **first, &mut **second);
}

fn main() {}
