//! Which items of a buffer a copy or a view concerns.

use std::ops::Range;
use std::slice;

use crate::runtime::host_vec;
use crate::runtime::staging::{HostItems, Run, Walk};
use crate::{Cause, Error, Layout, Result};

/// Some of a buffer's items, in an order. Calls take anything that converts into one:
///
/// | From | Selects |
/// |---|---|
/// | a [`Layout`] | its items |
/// | a reference to a slice, array or `Vec` of `Layout`s | those of each, one after another |
/// | the same, of `usize` | the items at those indices |
///
/// The last two may name an item more than once. When writing, the last value for it wins.
///
/// ```
/// use upthrust::{DenseMatrix, Device, DeviceVec};
///
/// let matrix = DenseMatrix::row_major(2, 2);
/// let lines = DeviceVec::from_slice_at(&Device::best()?, b"abcd", &[matrix.column(1), matrix.row(0)])?;
/// assert_eq!(lines.to_vec()?, b"bdab");
/// # Ok::<(), upthrust::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Selection<'a>(pub(crate) Named<'a>);

#[derive(Clone, Copy, Debug)]
pub(crate) enum Named<'a> {
    Layout(Layout),
    Layouts(&'a [Layout]),
    Indices(&'a [usize]),
}

impl From<Layout> for Selection<'_> {
    fn from(layout: Layout) -> Self {
        Self(Named::Layout(layout))
    }
}

macro_rules! from_lists {
    ($($variant:ident($item:ty)),*) => {$(
        impl<'a> From<&'a [$item]> for Selection<'a> {
            fn from(list: &'a [$item]) -> Self {
                Self(Named::$variant(list))
            }
        }

        impl<'a, const N: usize> From<&'a [$item; N]> for Selection<'a> {
            fn from(list: &'a [$item; N]) -> Self {
                Self(Named::$variant(list))
            }
        }

        impl<'a> From<&'a Vec<$item>> for Selection<'a> {
            fn from(list: &'a Vec<$item>) -> Self {
                Self(Named::$variant(list))
            }
        }
    )*};
}
from_lists!(Layouts(Layout), Indices(usize));

impl<'a> Selection<'a> {
    /// Checks it against a buffer of `room` items.
    pub(crate) fn within(self, room: usize) -> Result<Places<'a>> {
        let mut places = Places { named: self.0, len: 0, ends: Vec::new() };
        match self.0 {
            Named::Layout(layout) => places.len = end_of(&layout, 0, room)?,
            Named::Layouts(layouts) => {
                host_vec::reserve(&mut places.ends, layouts.len())?;
                for layout in layouts {
                    places.len = end_of(layout, places.len, room)?;
                    places.ends.push(places.len);
                }
            }
            Named::Indices(indices) => match indices.iter().position(|&index| index >= room) {
                Some(position) => return Err(Error::at(Cause::OutOfRange, position)),
                None => places.len = indices.len(),
            },
        }
        Ok(places)
    }
}

/// The position after a layout whose first is `start`, if it fits in `room`.
fn end_of(layout: &Layout, start: usize, room: usize) -> Result<usize> {
    // A layout's own fault names a row or a size, which stays as it is. Such a layout is empty.
    let shift = if layout.is_empty() { 0 } else { start };
    match Error::unless_sound(layout.check(room)) {
        Err(Error::BadData { cause, position }) => Err(Error::at(cause, position.saturating_add(shift))),
        _ => start.checked_add(layout.len()).ok_or(Error::at(Cause::Overflow, start)),
    }
}

/// A selection that fits its buffer.
pub(crate) struct Places<'a> {
    pub named: Named<'a>,
    len: usize,
    /// For many layouts, the position after each.
    ends: Vec<usize>,
}

impl Places<'_> {
    pub fn len(&self) -> usize {
        self.len
    }

    /// These places in the buffer at `base`.
    pub fn of(&self, base: *mut u8, item_size: usize) -> HostItems<'_> {
        match self.as_range() {
            Some(range) => HostItems::contiguous(base.wrapping_add(range.start * item_size), range.len() * item_size),
            None => HostItems::scattered(base, item_size, self.len, self, self.may_repeat()),
        }
    }

    /// The indices, if it is plain that each follows the one before.
    fn as_range(&self) -> Option<Range<usize>> {
        let mut layouts = self.layouts()?.iter().filter(|layout| !layout.is_empty()).peekable();
        let start = layouts.peek().and_then(|first| first.get(0)).unwrap_or(0);
        let end = layouts.try_fold(start, |next, layout| {
            (layout.get(0) == Some(next) && layout.span() == (next..next + layout.len())).then_some(next + layout.len())
        });
        Some(start..end?)
    }

    /// It says no only where that is quick to see.
    fn may_repeat(&self) -> bool {
        match self.named {
            Named::Layout(_) => false,
            Named::Indices(indices) => !indices.is_sorted_by(|earlier, later| earlier < later),
            Named::Layouts(layouts) => {
                let spans = layouts.iter().filter(|layout| !layout.is_empty()).map(Layout::span);
                !spans.is_sorted_by(|earlier, later| earlier.end <= later.start)
            }
        }
    }

    fn layouts(&self) -> Option<&[Layout]> {
        match &self.named {
            Named::Layout(layout) => Some(slice::from_ref(layout)),
            Named::Layouts(layouts) => Some(layouts),
            Named::Indices(_) => None,
        }
    }
}

impl Walk for Places<'_> {
    fn runs(&self, positions: Range<usize>, visit: &mut dyn FnMut(Run)) {
        match self.named {
            Named::Layout(layout) => layout.runs(positions, |steps| visit(Run::Steps(steps))),
            Named::Indices(indices) => visit(Run::Listed(&indices[positions])),
            Named::Layouts(layouts) => {
                let first = self.ends.partition_point(|&end| end <= positions.start);
                for (layout, &end) in layouts[first..].iter().zip(&self.ends[first..]) {
                    let start = end - layout.len();
                    if start >= positions.end {
                        break;
                    }
                    let own = positions.start.saturating_sub(start)..positions.end.min(end) - start;
                    layout.runs(own, |steps| visit(Run::Steps(steps)));
                }
            }
        }
    }
}
