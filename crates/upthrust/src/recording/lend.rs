//! The borrows that a replay takes, in place of those that its calls took.

use crate::memory::Region;
use crate::{DeviceSlice, DeviceVec, FlatTree, Item, Jagged, Offsets, SubSlice, SubSliceMut, Values};

/// Device memory that is lent to a [`replay`](crate::Recording::replay): a reference to a vector, a slice, offsets, a
/// jagged array or a tree, or a tuple of those. Tuples have up to twelve members, and can be nested.
pub trait Lend: sealed::Regions {}

impl<L: sealed::Regions> Lend for L {}

pub(super) mod sealed {
    use super::Region;

    pub trait Regions {
        /// Visits each region, with whether it is borrowed mutably.
        fn visit(&self, visit: &mut dyn FnMut(&Region, bool));
    }
}

use sealed::Regions;

macro_rules! lend_slices {
    ($($slice:ty => $is_mutable:literal),*) => {$(
        impl<T: Item> Regions for $slice {
            fn visit(&self, visit: &mut dyn FnMut(&Region, bool)) {
                visit(self.region(), $is_mutable);
            }
        }
    )*};
}

lend_slices!(
    &DeviceSlice<T> => false, &DeviceVec<T> => false, &SubSlice<'_, T> => false,
    &mut DeviceSlice<T> => true, &mut DeviceVec<T> => true, &mut SubSliceMut<'_, T> => true
);

impl Regions for &Offsets {
    fn visit(&self, visit: &mut dyn FnMut(&Region, bool)) {
        self.raw().0.visit(visit);
    }
}

impl<T: Item, V: Values<T>> Regions for &Jagged<T, V> {
    fn visit(&self, visit: &mut dyn FnMut(&Region, bool)) {
        (self.offsets(), self.values()).visit(visit);
    }
}

impl<T: Item> Regions for &mut Jagged<T> {
    fn visit(&self, visit: &mut dyn FnMut(&Region, bool)) {
        self.offsets().visit(visit);
        visit(self.values().region(), true);
    }
}

impl<P: Item, K: Item> Regions for &FlatTree<P, K> {
    fn visit(&self, visit: &mut dyn FnMut(&Region, bool)) {
        let mut whole = self.links().region().clone();
        whole.widen_to(self.keys().region());
        visit(&whole, false);
    }
}

macro_rules! lend_tuples {
    () => {
        impl Regions for () {
            fn visit(&self, _: &mut dyn FnMut(&Region, bool)) {}
        }
    };
    ($first:ident $($rest:ident)*) => {
        #[allow(non_snake_case)]
        impl<$first: Regions, $($rest: Regions),*> Regions for ($first, $($rest),*) {
            fn visit(&self, visit: &mut dyn FnMut(&Region, bool)) {
                let ($first, $($rest),*) = self;
                $first.visit(visit);
                $($rest.visit(visit);)*
            }
        }
        lend_tuples!($($rest)*);
    };
}

lend_tuples!(A B C D E F G H I J K L);
