//! The traits by which a pipeline says what it returns, other than `Source` and `View`.

use crate::protocol::{Plan, Step, View, kind};
use crate::views::stage::Stage;
use crate::views::steps::OneToOne;

/// A [`View`] of running totals; see [`inclusive_scan`](crate::prelude::Summaries::inclusive_scan).
///
/// ```
/// use upthrust::prelude::*;
///
/// #[pipeline]
/// fn running_lengths(words: Rows<u8>) -> impl Scan<Item = usize> {
///     words.map(|word| word.len()).inclusive_scan(|a, b| a + b)
/// }
///
/// let words = upthrust::Jagged::from_rows(&upthrust::Device::cpu(), ["up", "thrust"])?;
/// assert_eq!(running_lengths(&words).collect()?.to_vec()?, [2, 8]);
/// # Ok::<(), upthrust::Error>(())
/// ```
pub trait Scan: View {}

/// A [`View`] of sorted items; see [`sort_by_key`](crate::prelude::Ordered::sort_by_key) and
/// [`EachRow::sort_by`](crate::prelude::EachRow::sort_by). A job's range is sorted on its own.
///
/// The merge sort needs scratch for two copies of the items. Of items over 32 bytes it copies only their positions, and
/// their keys if those are no larger. The radix sort needs two copies of the keys, each with an item of up to 8 bytes or
/// else with a 32-bit position.
///
/// ```
/// use upthrust::prelude::*;
///
/// #[pipeline]
/// fn best_first(scores: Slice<f32>) -> impl Sort<Item = usize> {
///     scores.enumerate().sort_by(|a, b| b.1.sort_cmp(&a.1)).map(|(position, _)| position)
/// }
///
/// let scores = upthrust::DeviceVec::from_slice(&upthrust::Device::cpu(), &[0.5, 2.0, 0.5, 7.0])?;
/// assert_eq!(best_first(&scores).collect()?.to_vec()?, [3, 1, 0, 2]);
/// # Ok::<(), upthrust::Error>(())
/// ```
pub trait Sort: View {}

/// A [`View`] of a total for each run or each row; see [`ByKey`](crate::prelude::ByKey) and [`reduce_rows`](crate::prelude::Summaries::reduce_rows),
/// which have examples.
pub trait Totals: View {}

impl<S: Scan, F: Step<S::Item> + OneToOne> Scan for Stage<S, F> {}
impl<S: Sort, F: Step<S::Item> + OneToOne> Sort for Stage<S, F> {}
impl<S: Totals, F: Step<S::Item> + OneToOne> Totals for Stage<S, F> {}

/// A plan that yields one total; see [`reduce`](crate::prelude::Summaries::reduce).
///
/// ```
/// use upthrust::prelude::*;
///
/// #[pipeline]
/// fn extremes(numbers: Slice<i32>) -> impl Reduce<Item = (i32, i32)> {
///     numbers.map(|n| (n, n)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
/// }
///
/// let numbers = upthrust::DeviceVec::from_slice(&upthrust::Device::cpu(), &[3, -1, 4])?;
/// assert_eq!(extremes(&numbers).get()?, Some((-1, 4)));
/// # Ok::<(), upthrust::Error>(())
/// ```
pub trait Reduce: Plan<Kind = kind::Total> {}

/// A plan that yields two sequences; see [`partition`](crate::prelude::Endings::partition).
///
/// ```
/// use upthrust::prelude::*;
///
/// #[pipeline]
/// fn by_parity(numbers: Slice<u8>) -> impl Partition<Item = u8> {
///     numbers.partition(|n| n % 2 == 0)
/// }
///
/// let numbers = upthrust::DeviceVec::from_slice(&upthrust::Device::cpu(), &[1, 2, 3])?;
/// let (even, odd) = by_parity(&numbers).split()?;
/// assert_eq!((even.to_vec()?, odd.to_vec()?), (vec![2], vec![1, 3]));
/// # Ok::<(), upthrust::Error>(())
/// ```
pub trait Partition: Plan<Kind = kind::Split> {}

/// A plan that yields a jagged array; see [`by_row`](crate::prelude::Endings::by_row), which has an example.
pub trait ByRow: Plan<Kind = kind::Rows> {}

/// A plan that writes to the pipeline's arguments; see [`Output`](crate::prelude::Output), which has an example.
pub trait Store: Plan<Kind = kind::Effect, Item = ()> {}
