//! An operator as the engines see it: with what they need in order to check its totals.

use super::{Number, Value};

/// An associative operator. Any closure is one, and is not checked: the defaults below compile to nothing.
///
/// A checked one is a wrapping sum. Each of its totals will be added to an origin, the initial value of a row or of an
/// exclusive scan, so it is the origin plus a total that must stay in range.
pub trait Operation<T: Copy>: Sync {
    /// The net number of times that a total has wrapped.
    type Wraps: WrapCount;
    /// A bound on the magnitudes of some items. The default is that of none.
    type Reach: Value + Default + PartialOrd;

    /// Whether a total can overflow.
    const IS_CHECKED: bool = false;
    /// Whether the grouping of operands cannot change a bit of the result.
    const IS_EXACT: bool = false;
    /// Whether the result is always one of the operands, as [`takes_right`](Self::takes_right) says.
    const CHOOSES: bool = false;

    /// Combines two items, or totals of them.
    fn apply(&self, left: T, right: T) -> T;

    /// Whether an operation that chooses would take the later of two operands.
    #[inline(always)]
    fn takes_right(&self, _left: &T, _right: &T) -> bool {
        false
    }

    /// Which way adding an item to the total before it wraps: 1 up, -1 down, or 0.
    #[inline(always)]
    fn wrap(&self, _before: Option<T>, _item: T) -> i32 {
        0
    }

    /// The same, for the step between two totals that both go on from `open`. Without a `before`, it is the first step.
    #[inline(always)]
    fn wrap_between(&self, _open: Option<T>, _before: Option<T>, _after: T) -> i32 {
        0
    }

    /// A bound on `count` items, of which some may be missing.
    #[inline(always)]
    fn reach_of(&self, _count: usize, _item: impl Fn(usize) -> Option<T>) -> Self::Reach {
        Self::Reach::default()
    }

    /// Widens a bound to hold for one more item.
    #[inline(always)]
    fn with_item(&self, reach: Self::Reach, _item: T) -> Self::Reach {
        reach
    }

    /// The greatest bound within which no sum of up to `len` items can wrap, either by itself or after `open`.
    #[inline(always)]
    fn safe_reach(&self, _len: usize, _open: Option<T>) -> Self::Reach {
        Self::Reach::default()
    }
}

impl<T: Copy, F: Fn(T, T) -> T + Sync> Operation<T> for F {
    type Wraps = ();
    type Reach = ();

    #[inline(always)]
    fn apply(&self, left: T, right: T) -> T {
        self(left, right)
    }
}

/// The sum of floats, or the wrapping sum of integers.
#[derive(Clone, Copy)]
pub struct Plus;

impl<T: Number> Operation<T> for Plus {
    type Wraps = ();
    type Reach = ();
    const IS_EXACT: bool = !T::FORMAT.is_float();

    #[inline(always)]
    fn apply(&self, left: T, right: T) -> T {
        left.wrapping_sum(right)
    }
}

/// The lesser of two integers.
#[derive(Clone, Copy)]
pub struct Least;

impl<T: Number + Ord> Operation<T> for Least {
    type Wraps = ();
    type Reach = ();
    const IS_EXACT: bool = true;

    #[inline(always)]
    fn apply(&self, left: T, right: T) -> T {
        left.min(right)
    }
}

/// The earlier of two items, unless this test of the two says that the later is better. Better must be a strict weak order.
#[derive(Clone, Copy)]
pub struct Choosing<F>(pub F);

impl<T: Copy, F: Fn(&T, &T) -> bool + Sync> Operation<T> for Choosing<F> {
    type Wraps = ();
    type Reach = ();
    const IS_EXACT: bool = true;
    const CHOOSES: bool = true;

    #[inline(always)]
    fn apply(&self, left: T, right: T) -> T {
        if self.0(&left, &right) { right } else { left }
    }

    #[inline(always)]
    fn takes_right(&self, left: &T, right: &T) -> bool {
        self.0(left, right)
    }
}

/// A count of wraps, or `()` for an operator that has none.
pub trait WrapCount: Value {
    fn new(count: i64) -> Self;
    fn get(self) -> i64;
}

impl WrapCount for () {
    #[inline(always)]
    fn new(_: i64) {}

    #[inline(always)]
    fn get(self) -> i64 {
        0
    }
}

/// It is kept as halves, the low one first, so that it needs no padding beside a 32-bit total.
impl WrapCount for [u32; 2] {
    #[inline(always)]
    fn new(count: i64) -> Self {
        [count as u32, (count >> 32) as u32]
    }

    #[inline(always)]
    fn get(self) -> i64 {
        i64::from(self[1]) << 32 | i64::from(self[0])
    }
}

/// The total of a stretch of items, with the net number of times that it has wrapped.
#[derive(Clone, Copy)]
pub struct Total<T, W> {
    /// The total, which is right if it [`fits`](Self::fits).
    pub value: T,
    wraps: W,
}

/// The total under an operation.
pub type TotalOf<T, O> = Total<T, <O as Operation<T>>::Wraps>;

impl<T: Copy, W: WrapCount> Total<T, W> {
    /// A total that has wrapped that often.
    #[inline(always)]
    pub fn new(value: T, wraps: i32) -> Self {
        Self { value, wraps: W::new(wraps.into()) }
    }

    /// Whether the value is the true total.
    #[inline(always)]
    pub fn fits(self) -> bool {
        self.wraps.get() == 0
    }

    /// Goes on by a stretch whose wraps were counted from `open` on.
    #[inline(always)]
    pub fn extend(open: Option<Self>, value: T, wraps: i32, operator: &impl Fn(T, T) -> T) -> Self {
        match open {
            Some(open) => Self::new(operator(open.value, value), wraps).plus(open.wraps.get()),
            None => Self::new(value, wraps),
        }
    }

    /// Goes on by a stretch whose wraps were counted from its own start. `operator` is the operation's.
    #[inline(always)]
    pub fn join(self, next: Self, operation: &impl Operation<T>, operator: &impl Fn(T, T) -> T) -> Self {
        let wraps = operation.wrap(Some(self.value), next.value) - operation.wrap(None, next.value);
        Self::extend(Some(self), next.value, wraps, operator).plus(next.wraps.get())
    }

    #[inline(always)]
    pub(crate) fn plus(self, wraps: i64) -> Self {
        Self { wraps: W::new(self.wraps.get().wrapping_add(wraps)), ..self }
    }
}

/// Combines two values of which either may be missing, so that operators need no identity.
#[inline(always)]
pub fn join<T>(left: Option<T>, right: Option<T>, operator: &impl Fn(T, T) -> T) -> Option<T> {
    match (left, right) {
        (Some(left), Some(right)) => Some(operator(left, right)),
        (left, None) => left,
        (None, right) => right,
    }
}

/// How a scan begins.
#[derive(Clone, Copy)]
pub enum Start<T> {
    /// Each total includes its own item, and this value if there is one.
    Inclusive(Option<T>),
    /// Each total is of this value and the items before its own.
    Exclusive(T),
}

impl<T> Start<T> {
    /// The value before the first item.
    #[inline(always)]
    pub fn initial(self) -> Option<T> {
        match self {
            Self::Inclusive(initial) => initial,
            Self::Exclusive(initial) => Some(initial),
        }
    }
}
