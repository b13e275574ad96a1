//! A branch on a constant that costs the compiler nothing for the sides that are not taken.

/// An `if const`, with any further `else if const`, among whole kernels or stages.
///
/// rustc goes through all that a plain branch mentions, even if it is never taken, and checks its constants. Each pipeline
/// would then be walked with every algorithm that it might have needed. Here a side is a closure, and a constant decides whether
/// anything calls that. So `return` and `?` leave only the side.
macro_rules! static_if {
    (if const { $condition:expr } $taken:block $(else $($otherwise:tt)+)?) => {
        if const { $condition } {
            $crate::base::static_if!(@only_if $condition, $taken)
        } else {
            $crate::base::static_if!(@only_if !$condition, $crate::base::static_if!($($($otherwise)+)?))
        }
    };
    (@only_if $condition:expr, $side:expr) => {
        (const { if $condition { $crate::base::call as fn(_) -> _ } else { $crate::base::never_call } })($crate::base::once(
            #[inline(always)]
            || $side,
        ))
    };
    ($($last:block)?) => {{ $($last)? }};
}

pub(crate) use static_if;

/// Makes a closure one that can be called only once. Any other is called so through a shim, which may not be inlined.
#[inline(always)]
pub(crate) fn once<R, F: FnOnce() -> R>(side: F) -> F {
    side
}

#[inline(always)]
pub(crate) fn call<R, F: FnOnce() -> R>(side: F) -> R {
    side()
}

#[inline(always)]
pub(crate) fn never_call<R, F: FnOnce() -> R>(_side: F) -> R {
    unreachable!()
}
