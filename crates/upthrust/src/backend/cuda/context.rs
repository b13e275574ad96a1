//! A GPU's primary context, which other CUDA code in the process shares.

use std::ffi::CStr;
use std::ptr;

use cust::sys::{self, CUdevice_attribute};
use upthrust_device::internal::GpuSize;

use super::driver::call;
use crate::Result;
use crate::backend::requirements;

pub struct Context {
    number: i32,
    device: sys::CUdevice,
    device_name: String,
    most_shared_bytes: u32,
    cache_bytes: usize,
    size: GpuSize,
    handle: sys::CUcontext,
}

impl Context {
    /// A driver or a GPU that is missing or too old is refused here, where `Device::best` can still choose the CPU.
    pub fn retain(number: usize) -> Result<Self> {
        let (number, mut name) = (number.try_into().unwrap_or(i32::MAX), [0u8; 256]);
        let (mut version, mut device, mut major, mut minor, mut handle) = (0, 0, 0, 0, ptr::null_mut());
        // SAFETY: the pointers are to locals, and the name's buffer has the length given.
        unsafe {
            call!(cuInit(0))?;
            call!(cuDriverGetVersion(&mut version))?;
            requirements::check_driver(version as u32)?;

            call!(cuDeviceGet(&mut device, number))?;
            call!(cuDeviceGetName(name.as_mut_ptr().cast(), name.len() as i32, device))?;
            let device_name = CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into_owned();
            use CUdevice_attribute::*;
            call!(cuDeviceGetAttribute(&mut major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device))?;
            call!(cuDeviceGetAttribute(&mut minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device))?;
            requirements::check_gpu(&device_name, (major as u32, minor as u32))?;

            let (mut shared, mut cache, mut multiprocessors, mut threads) = (0, 0, 0, 0);
            call!(cuDeviceGetAttribute(&mut multiprocessors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, device))?;
            call!(cuDeviceGetAttribute(&mut threads, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, device))?;
            call!(cuDeviceGetAttribute(&mut cache, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, device))?;
            call!(cuDeviceGetAttribute(&mut shared, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, device))?;

            call!(cuDevicePrimaryCtxRetain(&mut handle, device))?;
            Ok(Self {
                number,
                device,
                device_name,
                most_shared_bytes: shared as u32,
                cache_bytes: cache as usize,
                size: GpuSize { resident_threads: multiprocessors as usize * threads as usize },
                handle,
            })
        }
    }

    pub fn device_number(&self) -> i32 {
        self.number
    }

    pub fn device_name(&self) -> &str {
        &self.device_name
    }

    /// The shared memory that one block can have, if its kernel asks for it.
    pub fn most_shared_bytes(&self) -> u32 {
        self.most_shared_bytes
    }

    pub fn cache_bytes(&self) -> usize {
        self.cache_bytes
    }

    pub fn size(&self) -> GpuSize {
        self.size
    }

    pub fn handle(&self) -> sys::CUcontext {
        self.handle
    }

    /// Runs `work` in this context, and leaves the thread's own current afterwards, even if `work` panics.
    pub fn enter<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        struct Leaving;
        impl Drop for Leaving {
            fn drop(&mut self) {
                // SAFETY: it pops what was pushed. A failure here would only repeat that of `work`.
                _ = unsafe { call!(cuCtxPopCurrent_v2(&mut ptr::null_mut())) };
            }
        }

        // SAFETY: the context is retained.
        unsafe { call!(cuCtxPushCurrent_v2(self.handle)) }?;
        let _leaving = Leaving;
        work()
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: it was retained once.
        _ = unsafe { call!(cuDevicePrimaryCtxRelease_v2(self.device)) };
    }
}
