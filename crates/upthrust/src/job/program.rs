//! A pipeline with its arguments, and with its types erased, so that the code that launches it is compiled once.

use std::any::type_name;
use std::marker::PhantomData;
use std::ptr;

use upthrust_device::internal::{ANY_KERNEL, Arguments, Columns, Cores, Launch, Plan, Spill, run_kernel, run_stages};

use super::script::Script;
use super::survey::{Outline, Survey};
use crate::Result;
use crate::backend::{Kernels, Program, catch_panic};

/// Says that a pipeline is built for these type arguments.
///
/// # Safety
/// The kernels must have been compiled from that pipeline, for those types.
#[diagnostic::on_unimplemented(
    message = "the pipeline `{Self}` is not built for `{Types}`",
    note = "add the types to the list in its `#[pipeline(...)]`"
)]
pub unsafe trait BuiltFor<Types> {
    /// Its code for them.
    const KERNELS: Kernels;
}

/// A program whose stages the host can go through.
pub(crate) trait Pipeline: Program {
    /// The names of the types of the body, of the arguments and of the items.
    fn type_names(&self) -> [&'static str; 3];

    /// Describes the stage that follows those which left these spills, and lists its launches in the script, if there
    /// is one. It runs the body for its shape alone.
    fn survey(&self, launch: &Launch, spills: &[Spill], script: Option<&mut Script>) -> Result<Outline>;
}

pub(super) struct Typed<A, F, Marker> {
    pub arguments: A,
    pub body: F,
    pub kernels: Kernels,
    pub marker: PhantomData<fn() -> Marker>,
}

impl<A: Arguments, F, Marker> Typed<A, F, Marker> {
    #[inline(always)]
    fn arguments(&self) -> A {
        // SAFETY: arguments are plain bits, and the kernels keep the users of a mutable slice apart.
        unsafe { ptr::read(&self.arguments) }.received()
    }
}

impl<A: Arguments, F: Fn(A) -> P + Copy + Send + Sync, P: Plan<Item: Columns<Marker>>, Marker> Program
    for Typed<A, F, Marker>
{
    fn kernels(&self) -> Kernels {
        self.kernels
    }

    unsafe fn detach(&self) -> Box<dyn Program> {
        let copy: Box<dyn Program + '_> = Box::new(Self { arguments: Typed::arguments(self), ..*self });
        // SAFETY: the caller's promise. The body captures nothing, and dropping the arguments does nothing.
        unsafe { std::mem::transmute::<Box<dyn Program + '_>, Box<dyn Program>>(copy) }
    }

    #[cfg(feature = "cuda")]
    fn check_agreement(&self) -> Result<()> {
        let mut census = super::agreement::OnHost::default();
        upthrust_device::internal::take_census(&mut census, self.body);
        census.compare(self.kernels)
    }

    #[cfg(feature = "cuda")]
    fn arguments(&self) -> *const std::ffi::c_void {
        (&raw const self.arguments).cast()
    }

    unsafe fn run_on_cpu(&self, launch: &Launch, cores: &dyn Cores) {
        // SAFETY: the caller's promise.
        unsafe { run_kernel::<ANY_KERNEL, Marker, P>(cores, launch, || (self.body)(self.arguments())) }
    }

    #[cfg(feature = "emulator")]
    unsafe fn run_gpu_thread(&self, launch: &Launch) {
        let thread = upthrust_device::internal::GpuThread;
        // SAFETY: the caller's promise.
        unsafe { run_kernel::<ANY_KERNEL, Marker, P>(thread, launch, || (self.body)(self.arguments())) }
    }
}

impl<A: Arguments, F: Fn(A) -> P + Copy + Send + Sync, P: Plan<Item: Columns<Marker>>, Marker> Pipeline
    for Typed<A, F, Marker>
{
    fn type_names(&self) -> [&'static str; 3] {
        [type_name::<F>(), type_name::<A>(), type_name::<P::Item>()]
    }

    fn survey(&self, launch: &Launch, spills: &[Spill], script: Option<&mut Script>) -> Result<Outline> {
        let mut survey = Survey::new(launch, spills, script);
        catch_panic(self.kernels.pipeline, &mut || run_stages((self.body)(self.arguments().concealed()), &mut survey))?;
        Ok(survey.outline())
    }
}
