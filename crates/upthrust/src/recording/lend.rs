//! The borrows that a replay takes, in place of those that its calls took.

use crate::runtime::log::Loan;
use crate::{DeviceSlice, DeviceVec, Item, Jagged, Offsets, SubSlice, SubSliceMut, Values};

/// Device memory that is lent to a [`replay`](crate::Recording::replay): a reference to a vector, a slice, offsets, a
/// jagged array or a tree, or a tuple of those. Tuples have up to twelve members, and can be nested.
pub trait Lend: sealed::Regions {}

impl<L: sealed::Regions> Lend for L {}

pub(super) mod sealed {
    pub trait Regions {
        fn add_to(&self, loans: &mut Vec<super::Loan>);
    }
}

use sealed::Regions;

macro_rules! lend_slices {
    ($($slice:ty => $is_mutable:literal),*) => {$(
        impl<T: Item> Regions for $slice {
            fn add_to(&self, loans: &mut Vec<Loan>) {
                let (region, may_be_unused) = (self.region().clone(), self.is_empty());
                loans.push(Loan { region, is_mutable: $is_mutable, may_be_unused });
            }
        }
    )*};
}

lend_slices!(
    &DeviceSlice<T> => false, &DeviceVec<T> => false, &SubSlice<'_, T> => false,
    &mut DeviceSlice<T> => true, &mut DeviceVec<T> => true, &mut SubSliceMut<'_, T> => true
);

/// A loan of one of the arrays of which something larger is made.
pub(crate) fn member<T: Item>(slice: &DeviceSlice<T>, is_mutable: bool) -> Loan {
    Loan { region: slice.region().clone(), is_mutable, may_be_unused: true }
}

impl Regions for &Offsets {
    fn add_to(&self, loans: &mut Vec<Loan>) {
        loans.push(member(self.raw().0, false));
    }
}

impl<T: Item, V: Values<T>> Regions for &Jagged<T, V> {
    fn add_to(&self, loans: &mut Vec<Loan>) {
        loans.extend([member(self.offsets().raw().0, false), member(self.values(), false)]);
    }
}

impl<T: Item> Regions for &mut Jagged<T> {
    fn add_to(&self, loans: &mut Vec<Loan>) {
        loans.extend([member(self.offsets().raw().0, false), member(self.values(), true)]);
    }
}

macro_rules! lend_tuples {
    () => {
        impl Regions for () {
            fn add_to(&self, _: &mut Vec<Loan>) {}
        }
    };
    ($first:ident $($rest:ident)*) => {
        #[allow(non_snake_case)]
        impl<$first: Regions, $($rest: Regions),*> Regions for ($first, $($rest),*) {
            fn add_to(&self, loans: &mut Vec<Loan>) {
                let ($first, $($rest),*) = self;
                $first.add_to(loans);
                $($rest.add_to(loans);)*
            }
        }
        lend_tuples!($($rest)*);
    };
}

lend_tuples!(A B C D E F G H I J K L);
