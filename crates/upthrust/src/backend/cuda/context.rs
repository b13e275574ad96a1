//! A GPU's primary context, which other CUDA code in the process shares.

use std::ffi::CStr;
use std::ptr;

use cust::sys;

use super::driver::call;
use crate::Result;

pub struct Context {
    device: sys::CUdevice,
    handle: sys::CUcontext,
}

impl Context {
    pub fn retain(number: usize) -> Result<Self> {
        let (mut device, mut handle) = (0, ptr::null_mut());
        // SAFETY: the pointers are to locals.
        unsafe {
            call!(cuInit(0))?;
            call!(cuDeviceGet(&mut device, number.try_into().unwrap_or(i32::MAX)))?;
            call!(cuDevicePrimaryCtxRetain(&mut handle, device))?;
        }
        Ok(Self { device, handle })
    }

    pub fn device_name(&self) -> Result<String> {
        let mut name = [0u8; 256];
        // SAFETY: the buffer has the length given.
        unsafe { call!(cuDeviceGetName(name.as_mut_ptr().cast(), name.len() as i32, self.device)) }?;
        Ok(CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into())
    }

    /// Runs `work` in this context, and leaves the thread's own current afterwards.
    pub fn enter<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        // SAFETY: the context is retained.
        unsafe { call!(cuCtxPushCurrent_v2(self.handle)) }?;
        let result = work();
        // SAFETY: it pops what was pushed. A failure here would only repeat that of `work`.
        _ = unsafe { call!(cuCtxPopCurrent_v2(&mut ptr::null_mut())) };
        result
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: it was retained once.
        _ = unsafe { call!(cuDevicePrimaryCtxRelease_v2(self.device)) };
    }
}
