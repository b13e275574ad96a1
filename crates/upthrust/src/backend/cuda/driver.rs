//! Calls into the driver, through cust's bindings.
//!
//! cust's own wrappers turn many codes into `UnknownError`, and its `CUresult` is an enum that lacks some that a
//! current driver returns. So calls are made through `cust::sys`, and their results are read as integers.

use std::ffi::{CStr, c_char};
use std::ptr;

use cust::sys;

use crate::Error;
use crate::backend::requirements::with_advice;

pub const OUT_OF_MEMORY: u32 = sys::CUresult::CUDA_ERROR_OUT_OF_MEMORY as u32;
pub const NOT_READY: u32 = sys::CUresult::CUDA_ERROR_NOT_READY as u32;

/// Calls a function of `cust::sys`, and gives a `Result<()>`. It must be used in an `unsafe` block.
macro_rules! call {
    ($function:ident($($argument:expr),* $(,)?)) => {{
        let typed: unsafe extern "C" fn($($crate::backend::cuda::driver::infer!($argument)),*) -> _ = cust::sys::$function;
        let plain: unsafe extern "C" fn($($crate::backend::cuda::driver::infer!($argument)),*) -> u32 =
            $crate::backend::cuda::driver::Plain::plain(typed);
        match plain($($argument),*) {
            0 => Ok(()),
            code => Err($crate::backend::cuda::driver::error(stringify!($function), code)),
        }
    }};
}

macro_rules! infer {
    ($argument:expr) => {
        _
    };
}

pub(super) use {call, infer};

/// A driver function, which can be called as one that returns a plain integer.
pub trait Plain {
    type Function;
    fn plain(self) -> Self::Function;
}

macro_rules! plain {
    () => {};
    ($first:ident $(, $rest:ident)*) => {
        impl<$first $(, $rest)*> Plain for unsafe extern "C" fn($first $(, $rest)*) -> sys::CUresult {
            type Function = unsafe extern "C" fn($first $(, $rest)*) -> u32;

            fn plain(self) -> Self::Function {
                // SAFETY: the enum is `repr(u32)`, and the function is C's, to which it is just that.
                unsafe { std::mem::transmute::<Self, Self::Function>(self) }
            }
        }
        plain!($($rest),*);
    };
}
plain!(A, B, C, D, E, F, G, H, I, J, K);

pub fn error(call: &'static str, code: u32) -> Error {
    type Lookup = unsafe extern "C" fn(sys::CUresult, *mut *const c_char) -> sys::CUresult;
    type PlainLookup = unsafe extern "C" fn(u32, *mut *const c_char) -> u32;
    let text = |lookup: Lookup| {
        let mut text = ptr::null();
        // SAFETY: as in `plain`. The driver leaves the pointer null, or points it at a static string.
        unsafe {
            std::mem::transmute::<Lookup, PlainLookup>(lookup)(code, &mut text);
            (!text.is_null()).then(|| CStr::from_ptr(text).to_string_lossy().into_owned())
        }
    };
    // Only the toolkit's stub library has no names for its codes.
    let name = text(sys::cuGetErrorName).unwrap_or_else(|| "an error that the driver cannot name".into());
    let detail = text(sys::cuGetErrorString).unwrap_or_else(|| "it has no description".into());
    Error::Driver { call, name, code, detail: with_advice(detail, code) }
}
