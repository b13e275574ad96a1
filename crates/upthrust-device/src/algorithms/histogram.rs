//! Counts indices.

use crate::arch;
use crate::base::{Cause, Combine, Fault, Faults, Integer, WrappingSum, static_if};
use crate::engines::each_index::EachIndex;
use crate::engines::tally::{Ones, Tally, private_copies};
use crate::protocol::{Algorithm, Buffer, Checked, Division, Effect, Launches, Length, Nth, Room, Sink, Source, Terms};
use crate::views::output::SliceMut;
use crate::views::stage::Stepping;
use crate::views::steps::Mapping;

/// Adds one to the count at each index. If `IS_STRICT`, one out of range is an error, which shows before the counts are
/// touched, and so is a count that overflows. Otherwise it is passed over, which costs less than a filter, and the counts
/// must have room for all the items.
pub struct Counting<'a, I, const IS_STRICT: bool>(pub SliceMut<'a, I>);

impl<I: Integer, const IS_STRICT: bool> Effect for Counting<'_, I, IS_STRICT> {
    #[inline(always)]
    fn room(&self) -> Result<usize, Fault> {
        Ok(self.0.len())
    }
}

#[inline(always)]
fn copies_for<S: Source<Item = (usize, ())>>(input: &Checked<S>, bins: usize) -> usize {
    private_copies::<S, (), Ones>(bins, input.most_items())
}

impl<S: Source<Item = usize>, I: Integer, const IS_STRICT: bool> Algorithm<S> for Counting<'_, I, IS_STRICT> {
    type Item = ();
    const TERMS: Terms = Terms { kernels: 3, length: Length::Scattered, division: Division::Shards, can_fail: true };

    #[inline(always)]
    fn launch(&self, on: &mut impl Launches, input: Checked<S>, _: Room<impl Sink<()>>) {
        let (input, bins) = (input.through(Stepping(Mapping(|bin| (bin, ())))), self.0.len());
        let (copies, launch) = (copies_for(&input, bins), input.work().launch);
        // SAFETY: the source is checked, and the kernels give only bins that are in range. The table has a word for each
        // wherever it is used. It and the counts are changed only atomically.
        unsafe {
            let add = |bin: usize, count: i128| {
                let (address, amount) = (self.0.items.add(bin), I::from_bits(count as u64));
                if !IS_STRICT {
                    return arch::atomic_combine(address, amount, Combine::of::<WrappingSum, I>());
                }
                // A count only rises, so in any order it overflows just if one of its additions does.
                let old = I::FORMAT.value_of(I::FORMAT.extend(arch::atomic_fetch_add_any(address, amount)));
                if I::FORMAT.narrow::<I>(old + count).is_none() {
                    launch.report(Faults(Fault::new(Cause::Overflow, bin).pack()));
                }
            };
            static_if!(if const { IS_STRICT } {
                // Few bins are counted in a table while the indices are checked, so the source is read once.
                let table = Buffer::<u64>::zeroed(on, if copies > 0 { bins } else { 0 });
                on.launch_with(Nth::<0>, Counts { table, copies }, |Counts { table, copies }| Tally {
                    work: input.work(),
                    method: Ones,
                    bins,
                    copies,
                    is_strict: true,
                    deliver: move |bin, count: i128| {
                        if copies > 0 {
                            arch::atomic_combine(table.at(bin), count as u64, Combine::of::<WrappingSum, u64>());
                        }
                    },
                });
                on.begin_writing();
                if on.when(copies > 0) {
                    on.launch_with(Nth::<1>, table, |table| {
                        EachIndex(bins, move |bin| add(bin, arch::read(table.at(bin)).into()))
                    });
                }
            });
            if on.when(!IS_STRICT || copies == 0) {
                on.launch_with(Nth::<2>, copies, |copies| Tally {
                    work: input.work(),
                    method: Ones,
                    bins,
                    copies: if IS_STRICT { 0 } else { copies },
                    is_strict: IS_STRICT,
                    deliver: add,
                });
            }
        }
    }
}

/// The state of the first launch.
#[derive(Clone, Copy)]
#[repr(C)]
struct Counts {
    table: Buffer<u64>,
    copies: usize,
}
