//! One of a pipeline's kernels, loaded or compiled on first use. Everything here needs the context to be current.

use std::ffi::{CStr, CString, c_void};
use std::ptr;

use cust::sys::{self, CUfunction_attribute, CUjit_option};

use super::driver::call;
use crate::backend::Kernels;
use crate::{Error, Result};

pub struct Module {
    handle: sys::CUmodule,
    function: sys::CUfunction,
    /// The shared memory that the function has been allowed.
    shared_bytes: u32,
}

/// The text with no entry but this one, since the driver would compile them all. The builder puts the entries last.
fn with_one_entry(ptx: &str, name: &str) -> Option<CString> {
    const ENTRY: &str = ".visible .entry ";
    let mut parts = ptx.split(ENTRY);
    CString::new([parts.next()?, ENTRY, parts.find(|entry| entry.split('(').next() == Some(name))?].concat()).ok()
}

fn compile(kernels: Kernels, name: &str) -> Result<sys::CUmodule> {
    let not_built = Error::NotBuilt { pipeline: kernels.pipeline };
    let ptx = kernels.ptx.and_then(|ptx| with_one_entry(ptx, name)).ok_or(not_built)?;
    let (mut handle, mut log) = (ptr::null_mut(), [0u8; 4096]);
    let mut options = [CUjit_option::CU_JIT_ERROR_LOG_BUFFER, CUjit_option::CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES];
    let mut values = [log.as_mut_ptr().cast::<c_void>(), ptr::without_provenance_mut(log.len())];
    // SAFETY: the text ends in a zero, and each option has its value.
    let mut loaded = unsafe {
        call!(cuModuleLoadDataEx(&mut handle, ptx.as_ptr().cast(), 2, options.as_mut_ptr(), values.as_mut_ptr()))
    };
    if let Err(Error::Driver { detail, .. }) = &mut loaded {
        let log = CStr::from_bytes_until_nul(&log).unwrap_or_default().to_string_lossy();
        *detail = format!("{detail}, in the pipeline `{}`\n{log}", kernels.pipeline).trim_end().into();
    }
    loaded.map(|()| handle)
}

/// The driver refuses code that is for other GPUs, or from a newer toolkit. Any other cause stops `compile` too.
fn load_machine_code(fat_binary: &[u8]) -> Option<sys::CUmodule> {
    let mut aligned = vec![0u64; fat_binary.len().div_ceil(size_of::<u64>())];
    bytemuck::cast_slice_mut(&mut aligned)[..fat_binary.len()].copy_from_slice(fat_binary);
    let mut handle = ptr::null_mut();
    // SAFETY: the image is a whole fat binary, of which the driver keeps a copy.
    unsafe { call!(cuModuleLoadData(&mut handle, aligned.as_ptr().cast())) }.ok().map(|()| handle)
}

impl Module {
    pub fn load(kernels: Kernels, number: u32) -> Result<Self> {
        let name = kernels.entry(number);
        let handle = kernels.machine_code.and_then(load_machine_code).map_or_else(|| compile(kernels, &name), Ok)?;
        let mut module = Self { handle, function: ptr::null_mut(), shared_bytes: 0 };
        // SAFETY: the name ends in a zero.
        unsafe { call!(cuModuleGetFunction(&mut module.function, handle, (name + "\0").as_ptr().cast())) }?;
        Ok(module)
    }

    /// The kernel, allowed to use `shared_bytes` on a GPU that gives a block at most `limit`.
    pub fn function(&mut self, pipeline: &'static str, shared_bytes: u32, limit: u32) -> Result<sys::CUfunction> {
        if shared_bytes > self.shared_bytes {
            // A kernel that can panic declares a little shared memory of its own, which counts towards the limit.
            let (declared, mut declared_bytes) = (CUfunction_attribute::CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, 0);
            // SAFETY: the module is loaded, and the pointer is to a local.
            unsafe { call!(cuFuncGetAttribute(&mut declared_bytes, declared, self.function)) }?;
            Error::unless_shared_memory_fits(pipeline, shared_bytes.saturating_add(declared_bytes as u32), limit)?;

            let most_shared = CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
            // SAFETY: the module is loaded.
            unsafe { call!(cuFuncSetAttribute(self.function, most_shared, shared_bytes as i32)) }?;
            self.shared_bytes = shared_bytes;
        }
        Ok(self.function)
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        // SAFETY: its owner has waited for its kernels.
        _ = unsafe { call!(cuModuleUnload(self.handle)) };
    }
}
