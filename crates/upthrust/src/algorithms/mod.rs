//! The built-in algorithms, as methods of `DeviceSlice`.
//!
//! Each method erases its types and calls a plain function, so the kernels' host code is compiled here, once.

mod aggregates;
mod histogram;
mod jagged;
mod layouts;
mod matrix;
mod merge;
mod moves;
mod numbers;
mod queries;
mod reorder;
pub(crate) mod runs;
mod segmented;
mod sort;
mod tables;
mod untyped;

pub use jagged::Product;
pub use layouts::{DeviceView, DeviceViewMut};
pub use matrix::DeviceMatrix;

use untyped::{Erased, Indices};
use upthrust_device::internal::{Divisor, access_width};

/// How many units make an item of this size. A unit is the widest access that divides it, for which buffers are
/// always aligned.
pub(crate) fn parts(item_size: usize) -> Divisor {
    Divisor::new(item_size / access_width(item_size))
}

/// Evaluates an expression with a type alias set to the first type whose pattern matches.
macro_rules! with_type {
    ($key:expr, $alias:ident in [$($(#[$condition:meta])? $pattern:pat => $chosen:ty),*] => $work:expr) => {
        match $key {
            $($(#[$condition])? $pattern => {
                type $alias = $chosen;
                $work
            })*
        }
    };
}

/// Evaluates an expression with a type alias set to the unit for items of some size.
macro_rules! with_unit {
    ($item_size:expr, $alias:ident => $work:expr) => {
        $crate::algorithms::with_type!(
            upthrust_device::internal::access_width($item_size),
            $alias in [1 => u8, 2 => u16, 4 => u32, 8 => u64, _ => u128] => $work
        )
    };
}

/// Evaluates an expression with a type alias set to the unsigned integer of a number's size.
macro_rules! with_bits {
    ($size:expr, $alias:ident => $work:expr) => {
        $crate::algorithms::with_type!($size, $alias in [1 => u8, 2 => u16, 4 => u32, _ => u64] => $work)
    };
}

/// Evaluates an expression with a type alias set to the float of a format.
macro_rules! with_float {
    ($format:expr, $alias:ident => $work:expr) => {
        $crate::algorithms::with_type!(($format.bytes(), $format.is_brain_float()), $alias in [
            #[cfg(feature = "half")] (2, false) => $crate::prelude::f16,
            #[cfg(feature = "half")] (2, true) => $crate::prelude::bf16,
            (4, _) => f32,
            _ => f64
        ] => $work)
    };
}

/// Like `with_bits`, of a format, but floats keep their types.
macro_rules! with_float_or_bits {
    ($format:expr, $alias:ident => $work:expr) => {
        match $format.is_float() {
            true => $crate::algorithms::with_float!($format, $alias => $work),
            false => $crate::algorithms::with_bits!($format.bytes(), $alias => $work),
        }
    };
}

/// Evaluates an expression with a type alias set to the arithmetic that applies a `Combine`, and lets its sums wrap.
macro_rules! with_unchecked_arithmetic {
    ($combine:expr, $alias:ident => $work:expr) => {
        if $combine.is_sum() {
            $crate::algorithms::with_float_or_bits!($combine.format(), T => { type $alias = $crate::kernels::Adding<T>; $work })
        } else {
            $crate::algorithms::with_bits!($combine.format().bytes(), T => { type $alias = $crate::kernels::Ranking<T>; $work })
        }
    };
}

/// The same, with the checks that the `Combine` asks for.
macro_rules! with_arithmetic {
    ($combine:expr, $alias:ident => $work:expr) => {
        if $combine.is_checked() {
            $crate::algorithms::with_bits!($combine.format().bytes(), T => { type $alias = $crate::kernels::Checking<T>; $work })
        } else {
            $crate::algorithms::with_unchecked_arithmetic!($combine, $alias => $work)
        }
    };
}

pub(crate) use {
    with_arithmetic, with_bits, with_float, with_float_or_bits, with_type, with_unchecked_arithmetic, with_unit,
};
