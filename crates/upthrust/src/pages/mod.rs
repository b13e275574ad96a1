//! A job's output in pages: in bounded memory, resumable, and from any number of devices.

mod batch;
mod cursor;
mod identity;
mod page;
mod pager;

use std::fmt;
use std::iter::FusedIterator;
use std::marker::PhantomData;
use std::time::{Duration, Instant};

pub use cursor::Cursor;
use identity::Identity;
pub use page::Page;
use pager::Pager;

use crate::job::Collect;
use crate::prelude::Source;
use crate::{Error, Job, Result};

/// A job's items on the host, a [`Page`] at a time, from [`Job::pages`]. Their order is that of
/// [`collect`](Job::collect), whatever the page size or the devices.
///
/// Every page but the last is full, unless [`yield_every`](Self::yield_every) is set. A GPU computes and downloads
/// later pages while you use this one. Dropping the iterator cancels the job. After an error it yields nothing more.
///
/// ```
/// use upthrust::prelude::*;
///
/// #[pipeline]
/// fn odd_sums(numbers: Slice<u32>) -> impl Source<Item = u32> {
///     numbers.pairs().map(|(a, b)| a + b).filter(|sum| sum % 2 == 1)
/// }
///
/// let numbers = upthrust::DeviceVec::from_slice(&upthrust::Device::cpu(), &[1, 2, 3, 6])?;
/// let first = odd_sums(&numbers).pages(3).next().unwrap()?;
/// assert_eq!(*first, [3, 7, 5]);
///
/// let stored = first.cursor().to_string();
/// for page in odd_sums(&numbers).pages(100).resume_from(&stored.parse()?)? {
///     assert_eq!(*page?, [9]);
/// }
/// # Ok::<(), upthrust::Error>(())
/// ```
#[must_use = "pages are computed only as they are asked for"]
pub struct Pages<'a, T> {
    /// Once there is no pager, the error that is left to report, if any.
    pager: Result<Pager<'a>, Option<Error>>,
    patience: Option<Duration>,
    items: PhantomData<fn() -> T>,
}

impl<'a, T> Pages<'a, T> {
    /// Runs one job on several devices at once. Give the same job for each, on its own copy of the arguments; copies
    /// that differ are [`Error::UnlikeJobs`]. It is dealt out in short shards, sized to each device's speed, so that
    /// all stay busy while pages come in order.
    ///
    /// ```
    /// # use upthrust::prelude::*;
    /// use upthrust::{Device, Pages};
    ///
    /// #[pipeline]
    /// fn multiples(len: usize, of: usize) -> impl Source<Item = usize> {
    ///     counting(0..len).filter(move |n| n % of == 0)
    /// }
    ///
    /// let devices = [Device::cpu(), Device::cpu()];
    /// for page in Pages::across(devices.iter().map(|device| multiples(device, 300_000, 100_000)), 10) {
    ///     assert_eq!(*page?, [0, 100_000, 200_000]);
    /// }
    /// # Ok::<(), upthrust::Error>(())
    /// ```
    pub fn across<P: Source<Item = T>, M>(jobs: impl IntoIterator<Item = Job<'a, P>>, capacity: usize) -> Self
    where
        T: Collect<M>,
    {
        let pager = Pager::new(jobs.into_iter().map(Job::into_request).collect(), T::SIZES, capacity);
        Self { pager: pager.map_err(Some), patience: None, items: PhantomData }
    }

    /// Goes on from a cursor, with nothing lost or repeated. One from another job is [`Error::ForeignCursor`].
    pub fn resume_from(self, cursor: &Cursor) -> Result<Self> {
        match &self.pager {
            Ok(pager) if !cursor.belongs_to(pager.identity) => Err(Error::ForeignCursor),
            _ => self.resume_even_if_changed(cursor),
        }
    }

    /// Goes on from a cursor's place, even if the pipeline, its arguments or their items have changed since. It is up
    /// to you that the change leaves the output before that place as it was. Only a place outside the job's range is
    /// [`Error::ForeignCursor`]. The pages' own cursors belong to the job as it is now.
    ///
    /// ```
    /// # use upthrust::prelude::*;
    /// #[pipeline]
    /// fn squares(len: usize) -> impl Source<Item = usize> {
    ///     counting(0..len).map(|n| n * n)
    /// }
    ///
    /// let device = upthrust::Device::cpu();
    /// let cursor = squares(&device, 3).pages(10).next().unwrap()?.cursor();
    /// assert!(squares(&device, 5).pages(10).resume_from(&cursor).is_err());
    /// assert_eq!(*squares(&device, 5).pages(10).resume_even_if_changed(&cursor)?.next().unwrap()?, [9, 16]);
    /// # Ok::<(), upthrust::Error>(())
    /// ```
    pub fn resume_even_if_changed(mut self, cursor: &Cursor) -> Result<Self> {
        match &mut self.pager {
            Ok(pager) => pager.seek(cursor).map(|()| self),
            Err(error) => Err(error.take().unwrap_or(Error::ForeignCursor)),
        }
    }

    /// Once `next` has waited this long, it yields the page as it is, even empty. A job that keeps little can then
    /// still report progress, store its cursor or be cancelled. The wait can run over by a few launches, each of
    /// about 40 ms.
    pub fn yield_every(self, patience: Duration) -> Self {
        Self { patience: Some(patience), ..self }
    }
}

impl<T> Iterator for Pages<'_, T> {
    type Item = Result<Page<T>>;

    fn next(&mut self) -> Option<Self::Item> {
        let pager = match &mut self.pager {
            Ok(pager) => pager,
            Err(error) => return error.take().map(Err),
        };
        match pager.next(self.patience.and_then(|patience| Instant::now().checked_add(patience))) {
            // SAFETY: the pager has waited, and its jobs yield this type.
            Ok(page) => page.map(|(draft, cursor)| Ok(unsafe { draft.into_page(cursor) })),
            Err(error) => {
                self.pager = Err(None);
                Some(Err(error))
            }
        }
    }
}

impl<T> FusedIterator for Pages<'_, T> {}

impl<T> fmt::Debug for Pages<'_, T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Pages").finish_non_exhaustive()
    }
}

impl<'a, P: Source> Job<'a, P> {
    /// Brings the items to the host in pages of `capacity`, in bounded memory, however many there are. It first reads
    /// the arguments' items once, and waits, so that its cursors can tell whether they have changed.
    pub fn pages<M>(self, capacity: usize) -> Pages<'a, P::Item>
    where
        P::Item: Collect<M>,
    {
        Pages::across([self], capacity)
    }
}
