//! Zipping more than two sources at once.

use super::adaptors::Adaptors;
use crate::base::Value;
use crate::protocol::{Source, View};
use crate::views::steps::Stages;

/// A tuple of two to twelve sources, which [`zip`] takes.
pub trait Sources {
    /// A tuple of an item of each.
    type Item: Value;

    #[doc(hidden)]
    fn zipped(self) -> impl View<Item = Self::Item>;
}

/// Matches up the items of several sources, as flat tuples. Unequal lengths are an error. The result has the rows of the
/// first source that has any.
///
/// ```
/// use upthrust::prelude::*;
///
/// let numbers = upthrust::DeviceVec::from_slice(&upthrust::Device::cpu(), &[1u32, 2, 3])?;
/// let sums = gpu!(|numbers: Slice<u32>| zip((numbers, numbers.rev(), constant(10, 3))).map(|(a, b, c)| a * b + c));
/// assert_eq!(sums.collect()?.to_vec()?, [13, 14, 13]);
/// # Ok::<(), upthrust::Error>(())
/// ```
#[inline(always)]
pub fn zip<T: Sources>(sources: T) -> impl View<Item = T::Item> {
    sources.zipped()
}

/// Nests pairs to the right, by a method or as tuples.
macro_rules! nest {
    ($($method:ident)?; $last:ident) => { $last };
    (; $head:ident $($rest:ident)*) => { ($head, nest!(; $($rest)*)) };
    ($method:ident; $head:ident $($rest:ident)*) => { $head.$method(nest!($method; $($rest)*)) };
}

macro_rules! tuples {
    ($($member:ident $marker:ident $index:tt)*) => {
        impl<$($member: Source),*> Sources for ($($member,)*) {
            type Item = ($($member::Item,)*);

            #[inline(always)]
            #[allow(non_snake_case, reason = "each source is named after its type")]
            fn zipped(self) -> impl View<Item = Self::Item> {
                // It is a function for the reason that `reshapes` gives.
                #[inline(always)]
                fn flatten<$($member),*>(nest!(; $($member)*): nest!(; $($member)*)) -> ($($member,)*) {
                    ($($member,)*)
                }
                let ($($member,)*) = self;
                nest!(zip; $($member)*).map(flatten)
            }
        }
    };
}

crate::for_each_tuple!(tuples);
