//! What a back end launches: a pipeline with its arguments, and with its types erased.

use upthrust_device::internal::{Cores, Launch};

/// A pipeline's GPU code.
#[derive(Clone, Copy, Debug)]
pub struct Kernels {
    /// The name of the function.
    pub pipeline: &'static str,
    /// What the names of its entries start with.
    pub key: &'static str,
    /// A hash of the function's text and of the types that it is built for, whatever its comments and layout. It is the
    /// same in every release.
    pub text_hash: u64,
    /// Its `place_of_definition`.
    pub place: [u32; 3],
    /// Its module, if a build script made one.
    pub ptx: Option<&'static str>,
    /// The same as a fat binary, if the build named any GPUs.
    pub machine_code: Option<&'static [u8]>,
    /// Whether that code can panic, and so needs a status in which to say so.
    pub can_panic: bool,
}

impl Kernels {
    /// The name of the entry point of its kernel with that number.
    #[cfg(any(feature = "cuda", feature = "emulator"))]
    pub(crate) fn entry(self, number: u32) -> String {
        format!("{}_{number}", self.key)
    }
}

pub(crate) trait Program: Send + Sync {
    fn kernels(&self) -> Kernels;
    /// A copy that borrows nothing.
    ///
    /// # Safety
    /// It may be run only while its arguments' memory is borrowed as this one borrows it.
    unsafe fn detach(&self) -> Box<dyn Program>;

    /// Refuses GPU code that was compiled from another definition, or with another layout of a type.
    #[cfg(feature = "cuda")]
    fn check_agreement(&self) -> crate::Result<()>;

    /// The kernels' second parameter.
    #[cfg(feature = "cuda")]
    fn arguments(&self) -> *const std::ffi::c_void;

    /// # Safety
    /// As for `run_kernel`.
    unsafe fn run_on_cpu(&self, launch: &Launch, cores: &dyn Cores);

    /// # Safety
    /// As for `run_kernel`.
    #[cfg(feature = "emulator")]
    unsafe fn run_gpu_thread(&self, launch: &Launch);
}
