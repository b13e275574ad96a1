//! Grows the host's vectors where the user's input decides their size, so that a lack of memory is an error.

use crate::Result;
use crate::backend::Place;

#[inline(always)]
pub(crate) fn reserve<T>(vec: &mut Vec<T>, additional: usize) -> Result<()> {
    if vec.capacity() - vec.len() < additional { grow(vec, additional) } else { Ok(()) }
}

/// It is kept out of the loops that add a few items at a time.
#[cold]
fn grow<T>(vec: &mut Vec<T>, additional: usize) -> Result<()> {
    // Doubling may ask for more than there is, where the items alone would fit.
    vec.try_reserve(additional)
        .or_else(|_| vec.try_reserve_exact(additional))
        .map_err(|_| Place::Host.lacks(additional.saturating_mul(size_of::<T>())))
}

pub(crate) fn with_capacity<T>(capacity: usize) -> Result<Vec<T>> {
    let mut vec = Vec::new();
    reserve(&mut vec, capacity).map(|()| vec)
}

#[inline(always)]
pub(crate) fn push<T>(vec: &mut Vec<T>, item: T) -> Result<()> {
    if vec.len() == vec.capacity() {
        // Growing by single items would take quadratic time.
        grow(vec, 1 + vec.len() / 8)?;
    }
    vec.push(item);
    Ok(())
}

#[inline(always)]
pub(crate) fn extend_from_slice<T: Clone>(vec: &mut Vec<T>, items: &[T]) -> Result<()> {
    reserve(vec, items.len()).map(|()| vec.extend_from_slice(items))
}

pub(crate) fn append<T>(vec: &mut Vec<T>, items: &mut Vec<T>) -> Result<()> {
    reserve(vec, items.len()).map(|()| vec.append(items))
}

pub(crate) fn collect<T>(items: impl IntoIterator<Item = T>) -> Result<Vec<T>> {
    let mut items = items.into_iter();
    let mut vec = with_capacity(items.size_hint().0)?;
    // `extend` is far quicker than pushing, and these items need no more room.
    vec.extend(items.by_ref().take(vec.capacity()));
    if vec.len() == vec.capacity() {
        items.try_for_each(|item| push(&mut vec, item))?;
    }
    Ok(vec)
}
