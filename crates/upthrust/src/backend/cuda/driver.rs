//! Calls into the driver, by the names and the types of cust's bindings.
//!
//! A program that is linked to the driver does not start on a machine without one. So the library is opened at run
//! time, and nothing in this crate may call a function of cust's that reaches the driver.
//!
//! cust's `CUresult` is an enum that lacks some codes that a current driver returns, so results are read as integers.

use std::error::Error as _;
use std::ffi::{CStr, c_char};
use std::ptr;
use std::sync::{LazyLock, OnceLock};

use cust::sys;
use libloading::Library;

use crate::backend::requirements::with_advice;
use crate::{Error, Result};

pub const OUT_OF_MEMORY: u32 = sys::CUresult::CUDA_ERROR_OUT_OF_MEMORY as u32;
pub const NOT_READY: u32 = sys::CUresult::CUDA_ERROR_NOT_READY as u32;

/// The name that linked code asks for too, so other CUDA code in the process has the same copy of the driver.
const LIBRARY_NAME: &str = if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" };

/// It is never closed, so the addresses of its functions stay valid.
static LIBRARY: LazyLock<Result<Library>> =
    // SAFETY: opening the driver runs only what it would run at the start of a program that was linked to it.
    LazyLock::new(|| unsafe { Library::new(LIBRARY_NAME) }.map_err(no_driver));

fn no_driver(error: libloading::Error) -> Error {
    // The system's own message, which names the file or the function, is the source.
    Error::NoDriver { detail: error.source().map_or_else(|| error.to_string(), ToString::to_string) }
}

/// Calls the driver's function that `cust::sys` declares under this name, and gives a `Result<()>`. It must be used in
/// an `unsafe` block.
macro_rules! call {
    ($function:ident($($argument:expr),* $(,)?)) => {{
        use $crate::backend::cuda::driver;
        static SYMBOL: driver::Symbol = driver::Symbol::new(stringify!($function));
        let binding = || -> unsafe extern "C" fn($(driver::infer!($argument)),*) -> _ { cust::sys::$function };
        match SYMBOL.typed_as(binding) {
            Ok(function) => driver::check(stringify!($function), function($($argument),*)),
            Err(error) => Err(error),
        }
    }};
}

macro_rules! infer {
    ($argument:expr) => {
        _
    };
}

pub(super) use {call, infer};

/// A function of the driver, which is looked up when it is first called.
pub struct Symbol {
    name: &'static str,
    address: OnceLock<Result<unsafe extern "C" fn()>>,
}

impl Symbol {
    pub const fn new(name: &'static str) -> Self {
        Self { name, address: OnceLock::new() }
    }

    /// The function, with the parameters of the one that `_binding` returns. That closure is never called, so it lends
    /// its type without leaving the linker a reference to the driver.
    ///
    /// # Safety
    /// The binding must be that of this name.
    pub unsafe fn typed_as<B: Binding>(&self, _binding: impl FnOnce() -> B) -> Result<B::Plain> {
        // SAFETY: the name is a function's, which is not called until it has its own type.
        let address = self.address.get_or_init(|| unsafe { look_up(self.name) }).clone()?;
        // SAFETY: both are pointers to functions. `CUresult` is `repr(u32)`, and to C it is just that integer.
        Ok(unsafe { std::mem::transmute_copy(&address) })
    }
}

/// # Safety
/// `Function` must be a pointer to a function, and can be called only if it has that function's signature.
unsafe fn look_up<Function: Copy>(name: &str) -> Result<Function> {
    let library = LIBRARY.as_ref().map_err(Error::clone)?;
    // SAFETY: the caller's promise.
    unsafe { library.get(name) }.map(|function| *function).map_err(no_driver)
}

/// The type of one of the functions in `cust::sys`.
pub trait Binding {
    /// The same, but it returns a plain integer.
    type Plain;
}

macro_rules! bindings {
    () => {};
    ($first:ident $(, $rest:ident)*) => {
        impl<$first $(, $rest)*> Binding for unsafe extern "C" fn($first $(, $rest)*) -> sys::CUresult {
            type Plain = unsafe extern "C" fn($first $(, $rest)*) -> u32;
        }
        bindings!($($rest),*);
    };
}
bindings!(A, B, C, D, E, F, G, H, I, J, K);

/// Turns the code that a call returned into a result.
pub fn check(call: &'static str, code: u32) -> Result<()> {
    if code == 0 { Ok(()) } else { Err(error(call, code)) }
}

#[cold]
fn error(call: &'static str, code: u32) -> Error {
    let text = |function: &str| {
        let mut text = ptr::null();
        // SAFETY: both functions take a code and a pointer, which they leave null or point at a static string.
        unsafe {
            look_up::<unsafe extern "C" fn(u32, *mut *const c_char) -> u32>(function).ok()?(code, &mut text);
            (!text.is_null()).then(|| CStr::from_ptr(text).to_string_lossy().into_owned())
        }
    };
    // Only the toolkit's stub library has no names for its codes.
    let name = text("cuGetErrorName").unwrap_or_else(|| "an error that the driver cannot name".into());
    let detail = text("cuGetErrorString").unwrap_or_else(|| "it has no description".into());
    Error::Driver { call, name, code, detail: with_advice(detail, code) }
}
