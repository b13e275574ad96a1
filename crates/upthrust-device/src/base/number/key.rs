//! The keys that pipelines sort by.

use core::cmp::{Ordering, Reverse};

use super::Number;
use super::order::Order;
use crate::base::{Value, min};

/// A key for `sort_by_key`: a number, `bool`, `char` or `Ordering`, or a tuple, array, `Option` or `Reverse` of keys.
/// Floats are in the order of [`sort_cmp`](Number::sort_cmp). A type of your own becomes a key through [`OrdKey`].
///
/// A key that fits in 64 bits takes the radix sort. Any other is compared, by the merge sort.
///
/// ```
/// use core::cmp::Reverse;
/// use upthrust::prelude::*;
///
/// #[pipeline]
/// fn best_of_each_team_first(teams: Slice<u16>, scores: Slice<f32>) -> impl Sort<Item = (u16, f32)> {
///     teams.zip(scores).sort_by_key(|&(team, score)| (team, Reverse(score)))
/// }
///
/// let device = upthrust::Device::cpu();
/// let teams = upthrust::DeviceVec::from_slice(&device, &[2, 1, 2])?;
/// let (_, scores) = best_of_each_team_first(&teams, &upthrust::DeviceVec::from_slice(&device, &[0.5, 0.1, 0.9])?).collect()?;
/// assert_eq!(scores.to_vec()?, [0.1, 0.9, 0.5]);
/// # Ok::<(), upthrust::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a key that a pipeline can sort by",
    note = "for an `Ord` type of your own, write `impl OrdKey for {Self} {{}}`, or use `sort_by`"
)]
pub trait SortKey: Value {
    /// How many bits its rank has. Above 64, it has no rank.
    #[doc(hidden)]
    const BITS: u32;

    /// An unsigned number that is in the same order as the key.
    #[doc(hidden)]
    fn rank(self) -> u64;

    /// The canonical key whose rank is in the low bits, if keys of this type have ranks.
    #[doc(hidden)]
    fn from_rank(rank: u64) -> Option<Self>;

    #[doc(hidden)]
    fn compare(&self, other: &Self) -> Ordering;

    /// The same bits for all keys that are equal: a float's zero is +0, and all its NaNs are one.
    #[doc(hidden)]
    #[inline(always)]
    fn canonical(self) -> Self {
        self
    }
}

/// Makes a type a [`SortKey`], in the order of its `Ord`.
///
/// ```
/// use upthrust::prelude::*;
///
/// #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
/// enum Urgency { High, Low }
///
/// impl OrdKey for Urgency {}
///
/// #[pipeline]
/// fn overdue_first(days_left: Slice<i32>) -> impl Sort<Item = i32> {
///     days_left.sort_by_key(|&days| if days < 0 { Urgency::High } else { Urgency::Low })
/// }
/// ```
pub trait OrdKey: Ord + Value {}

impl OrdKey for u128 {}
impl OrdKey for i128 {}
impl OrdKey for () {}
impl OrdKey for &str {}

/// The `BITS` of a key that can only be compared. Sums of many such do not overflow.
const UNRANKED: u32 = 128;

#[diagnostic::do_not_recommend]
impl<K: OrdKey> SortKey for K {
    const BITS: u32 = UNRANKED;

    #[inline(always)]
    fn rank(self) -> u64 {
        0
    }

    #[inline(always)]
    fn from_rank(_: u64) -> Option<Self> {
        None
    }

    #[inline(always)]
    fn compare(&self, other: &Self) -> Ordering {
        self.cmp(other)
    }
}

/// Puts the rank of a less significant key after the rank of those before it.
#[inline(always)]
fn append<K: SortKey>(rank: u64, key: K) -> u64 {
    rank.unbounded_shl(K::BITS) | key.rank()
}

macro_rules! numbers {
    ($($number:ty),*) => {$(
        impl SortKey for $number {
            const BITS: u32 = 8 * size_of::<Self>() as u32;

            #[inline(always)]
            fn rank(self) -> u64 {
                Order::ascending(Self::FORMAT).rank(Number::to_bits(self))
            }

            #[inline(always)]
            fn from_rank(rank: u64) -> Option<Self> {
                Some(Order::ascending(Self::FORMAT).number_at(rank))
            }

            #[inline(always)]
            fn compare(&self, other: &Self) -> Ordering {
                self.sort_cmp(other)
            }

            #[inline(always)]
            fn canonical(self) -> Self {
                Self::FORMAT.canonical(self)
            }
        }
    )*};
}

numbers!(u8, u16, u32, u64, usize, i8, i16, i32, i64, isize, f32, f64);
#[cfg(feature = "half")]
numbers!(half::f16, half::bf16);

/// The keys whose values, cast to integers, run from `$least` and fit in `$bits` bits. `$make` undoes the cast.
macro_rules! enumerations {
    ($($key:ty: $bits:literal from $least:literal by $make:expr),*) => {$(
        impl SortKey for $key {
            const BITS: u32 = $bits;

            #[inline(always)]
            fn rank(self) -> u64 {
                (self as i64).abs_diff($least)
            }

            #[inline(always)]
            fn from_rank(rank: u64) -> Option<Self> {
                $make((rank % (1 << $bits)) as i32 + $least)
            }

            #[inline(always)]
            fn compare(&self, other: &Self) -> Ordering {
                self.cmp(other)
            }
        }
    )*};
}

enumerations!(
    bool: 1 from 0 by |value| Some(value == 1),
    char: 21 from 0 by |value| char::from_u32(value as u32),
    Ordering: 2 from -1 by |value: i32| Some(value.cmp(&0))
);

impl<K: SortKey> SortKey for Reverse<K> {
    const BITS: u32 = K::BITS;

    #[inline(always)]
    fn rank(self) -> u64 {
        self.0.rank() ^ !u64::MAX.unbounded_shl(K::BITS)
    }

    #[inline(always)]
    fn from_rank(rank: u64) -> Option<Self> {
        K::from_rank(!rank).map(Reverse)
    }

    #[inline(always)]
    fn compare(&self, other: &Self) -> Ordering {
        other.0.compare(&self.0)
    }

    #[inline(always)]
    fn canonical(self) -> Self {
        Reverse(self.0.canonical())
    }
}

impl<K: SortKey> SortKey for Option<K> {
    const BITS: u32 = K::BITS + 1;

    #[inline(always)]
    fn rank(self) -> u64 {
        self.map_or(0, |key| append(1, key))
    }

    #[inline(always)]
    fn from_rank(rank: u64) -> Option<Self> {
        if rank.unbounded_shr(K::BITS) & 1 == 0 { Some(None) } else { K::from_rank(rank).map(Some) }
    }

    #[inline(always)]
    fn compare(&self, other: &Self) -> Ordering {
        match (self, other) {
            (Some(left), Some(right)) => left.compare(right),
            _ => self.is_some().cmp(&other.is_some()),
        }
    }

    #[inline(always)]
    fn canonical(self) -> Self {
        self.map(K::canonical)
    }
}

impl<K: SortKey, const N: usize> SortKey for [K; N] {
    const BITS: u32 = min(N * K::BITS as usize, UNRANKED as usize) as u32;

    #[inline(always)]
    fn rank(self) -> u64 {
        let mut rank = 0;
        for index in 0..N {
            rank = append(rank, self[index]);
        }
        rank
    }

    #[inline(always)]
    fn from_rank(rank: u64) -> Option<Self> {
        let mut keys = [K::from_rank(rank)?; N];
        for index in 0..N {
            keys[index] = K::from_rank(rank.unbounded_shr((N - 1 - index) as u32 * K::BITS))?;
        }
        Some(keys)
    }

    #[inline(always)]
    fn compare(&self, other: &Self) -> Ordering {
        for index in 0..N {
            let order = self[index].compare(&other[index]);
            if order.is_ne() {
                return order;
            }
        }
        Ordering::Equal
    }

    #[inline(always)]
    fn canonical(mut self) -> Self {
        for index in 0..N {
            self[index] = self[index].canonical();
        }
        self
    }
}

/// Implements the trait for a tuple of each length, from the members that are `$done` to all of them.
macro_rules! tuples {
    ([$($done:tt)*]) => {};
    ([$($done:ident $at:tt)*] $next:ident $index:tt $($rest:tt)*) => {
        tuples!(@one $($done $at)* $next $index);
        tuples!([$($done $at)* $next $index] $($rest)*);
    };
    (@one $($member:ident $index:tt)*) => {
        impl<$($member: SortKey),*> SortKey for ($($member,)*) {
            const BITS: u32 = 0 $(+ $member::BITS)*;

            #[inline(always)]
            fn rank(self) -> u64 {
                let rank = 0;
                $(let rank = append(rank, self.$index);)*
                rank
            }

            #[inline(always)]
            fn from_rank(rank: u64) -> Option<Self> {
                let mut later_bits = Self::BITS;
                Some(($({
                    later_bits -= $member::BITS;
                    $member::from_rank(rank.unbounded_shr(later_bits))?
                },)*))
            }

            #[inline(always)]
            fn compare(&self, other: &Self) -> Ordering {
                Ordering::Equal $(.then_with(|| self.$index.compare(&other.$index)))*
            }

            #[inline(always)]
            fn canonical(self) -> Self {
                ($(self.$index.canonical(),)*)
            }
        }
    };
}

tuples!([] A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9 K 10 L 11);
