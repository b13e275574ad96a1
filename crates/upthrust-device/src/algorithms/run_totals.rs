//! Totals the runs of equal keys, and copies each run's first key.

use crate::arch;
use crate::base::{Cause, Fault, Format, Operation, Value};
use crate::engines::runs::reduce::RunTotals;
use crate::protocol::{
    Accepts, Algorithm, Checked, Division, Fusing, Kernel, Launches, Length, Nth, Role, Room, Sink, Source, Terms,
    View, Work,
};
use crate::views::adaptors::Zip;
use crate::views::adjacent::heads;
use crate::views::output::{Member, SliceMut};
use crate::views::slice::Slice;

/// The first key and the total of each run of a view of `(key, value)`.
#[derive(Clone, Copy)]
pub struct TotallingKeys<Same, F> {
    pub same: Same,
    pub operator: F,
}

impl<K: View, V: View, Same, F> Algorithm<Zip<K, V>> for TotallingKeys<Same, F>
where
    Same: Fn(&K::Item, &K::Item) -> bool + Value,
    F: Fn(V::Item, V::Item) -> V::Item + Value,
{
    type Item = (K::Item, V::Item);
    const TERMS: Terms = Terms::one_kernel(Length::Counted, Division::Indivisible);

    #[inline(always)]
    fn launch(&self, on: &mut impl Launches, input: Checked<Zip<K, V>>, output: Room<impl Sink<Self::Item>>) {
        // SAFETY: the views are checked, and the stage accepts only memory.
        unsafe { on.launch(Nth::<0>, totals_of_keys(input.work(), self.same, &self.operator, output.role())) }
    }
}

/// The kernel of [`TotallingKeys`]. A key and its total are known to different threads, so it writes to the stage's memory
/// and not to its sink.
///
/// # Safety
/// The views must be checked. The stage must have this role, accept only memory, and yield pairs of these types.
#[inline(always)]
pub(super) unsafe fn totals_of_keys<'a, K: View, V: View>(
    work: Work<'a, Zip<K, V>>,
    same: impl Fn(&K::Item, &K::Item) -> bool + Value,
    operation: &'a impl Operation<V::Item>,
    role: Role,
) -> impl Kernel {
    let Zip(keys, values) = work.source;
    // SAFETY: the caller's promise.
    let (first_keys, totals) = unsafe { Member::halves(work.launch, role) };
    RunTotals { work: work.of(Zip(heads(keys, same), values)), operation, starts: FirstKeys(keys, first_keys), totals }
}

impl<K: View, V: View, Same: Value, F: Value> Fusing<Zip<K, V>> for TotallingKeys<Same, F>
where
    Self: Algorithm<Zip<K, V>>,
{
    const ACCEPTS: Accepts = Accepts::Memory;
}

struct FirstKeys<K: Source>(K, Member<K::Item>);

impl<K: View> Sink<usize> for FirstKeys<K> {
    #[inline(always)]
    unsafe fn put(&self, run: usize, position: usize) -> Result<(), Fault> {
        // SAFETY: the caller's promise; and a run starts at a position of the keys.
        unsafe { self.1.put(run, self.0.read(position)?.ok_or(Fault::new(Cause::Invalid, position))?) }
    }
}

/// The same for the built-in kernels, whose keys have a width that is known only at run time. It yields the totals of a
/// view of `(is_head, value)`, and copies the keys to an argument.
#[derive(Clone, Copy)]
pub struct TotallingRuns<'a, O> {
    operation: O,
    keys: KeyCopies<'a>,
}

impl<'a, O> TotallingRuns<'a, O> {
    /// # Safety
    /// The keys must be aligned and as many as the items. Their output must be aligned, and as long as the totals'.
    #[inline(always)]
    pub unsafe fn new(operation: O, keys: Slice<'a, u8>, format: Format, output: SliceMut<'a, u8>) -> Self {
        Self { operation, keys: KeyCopies { keys, bytes: format.bytes(), output: output.items } }
    }
}

impl<V: View<Item = (bool, T)>, T: Value, O: Operation<T> + Value> Algorithm<V> for TotallingRuns<'_, O> {
    type Item = T;
    const TERMS: Terms = Terms { can_fail: O::IS_CHECKED, ..Terms::one_kernel(Length::Counted, Division::Indivisible) };

    #[inline(always)]
    fn launch(&self, on: &mut impl Launches, input: Checked<V>, output: Room<impl Sink<T>>) {
        let (work, totals) = (input.work(), output.sink_for(Length::Counted));
        // SAFETY: the view is checked, the sink has room for the launch's capacity, and `new` has vouched for the keys.
        unsafe { on.launch(Nth::<0>, RunTotals { work, operation: &self.operation, starts: self.keys, totals }) }
    }
}

impl<V: View<Item = (bool, T)>, T: Value, O: Operation<T> + Value> Fusing<V> for TotallingRuns<'_, O> {
    const ACCEPTS: Accepts = Accepts::Maps;
}

#[derive(Clone, Copy)]
struct KeyCopies<'a> {
    keys: Slice<'a, u8>,
    bytes: usize,
    output: *mut u8,
}

// SAFETY: writing through it is unsafe.
unsafe impl Send for KeyCopies<'_> {}
// SAFETY: as above.
unsafe impl Sync for KeyCopies<'_> {}

impl KeyCopies<'_> {
    #[inline(always)]
    unsafe fn copy<T: Copy>(&self, run: usize, position: usize) {
        // SAFETY: the promises of `TotallingRuns::new` and `put`.
        unsafe { arch::write(self.output.cast::<T>().add(run), arch::read(self.keys.items.cast::<T>().add(position))) }
    }
}

impl Sink<usize> for KeyCopies<'_> {
    #[inline(always)]
    unsafe fn put(&self, run: usize, position: usize) -> Result<(), Fault> {
        // SAFETY: the type has the keys' width.
        unsafe {
            match self.bytes {
                4 => self.copy::<u32>(run, position),
                1 => self.copy::<u8>(run, position),
                2 => self.copy::<u16>(run, position),
                _ => self.copy::<u64>(run, position),
            }
        }
        Ok(())
    }
}
