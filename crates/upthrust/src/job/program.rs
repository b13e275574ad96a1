//! A pipeline with its arguments, and with its types erased, so that the code that launches it is compiled once.

use std::any::type_name;
use std::marker::PhantomData;
use std::ptr;

use upthrust_device::internal::{
    ANY_PASS, Arguments, Columns, Engine, Fault, Grid, Launch, Length, Measure, Pass, Plan, Prepare, Profile,
    SortNeeds, Table, Work, measure_table, run_pass,
};
use upthrust_device::prelude::{Source, View};

use super::catch_panic;
use crate::Result;
use crate::backend::Cpu;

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

/// What a plan needs next, given the tables that are ready.
pub(crate) enum Outline {
    /// The offsets of this many rows.
    Table { rows: usize, shapes: Result<(), Fault>, grid: Grid },
    /// Nothing more: it can run.
    Ready { extent: usize, rows: usize, shapes: Result<(), Fault>, own_capacity: Option<usize> },
}

/// The grid of a pass, and what the passes of a scatter, a merge or a sort need.
pub(crate) struct Needs {
    pub grid: Grid,
    pub claim_words: Option<usize>,
    pub split_bytes: Option<usize>,
    pub sort: Option<SortNeeds>,
}

pub(crate) trait Program: Send + Sync {
    fn kernels(&self) -> Kernels;
    fn profile(&self) -> Profile;
    fn length(&self) -> Length;
    fn runs_in_pieces(&self) -> bool;
    fn runs_in_shards(&self) -> bool;
    /// The names of the types of the body, of the arguments and of the items.
    fn type_names(&self) -> [&'static str; 3];
    fn outline(&self, launch: &Launch) -> Result<Outline>;
    fn needs(&self, pass: Pass, launch: &Launch, end: usize) -> Result<Needs>;

    /// A copy that borrows nothing.
    ///
    /// # Safety
    /// It may be run only while its arguments' memory is borrowed as this one borrows it.
    unsafe fn detach(&self) -> Box<dyn Program>;

    /// Refuses GPU code that was compiled from another definition, or with another layout of a type.
    #[cfg(feature = "cuda")]
    fn check_agreement(&self) -> Result<()>;
    /// The kernels' second parameter.
    #[cfg(feature = "cuda")]
    fn arguments(&self) -> *const std::ffi::c_void;
    /// # Safety
    /// As for [`run_pass`].
    unsafe fn run_on_cpu(&self, pass: Pass, launch: &Launch);
    /// # Safety
    /// As for [`run_pass`].
    #[cfg(feature = "emulator")]
    unsafe fn run_gpu_thread(&self, pass: Pass, launch: &Launch);
}

pub(super) struct Typed<A, F, Marker> {
    pub arguments: A,
    pub body: F,
    pub kernels: Kernels,
    pub marker: PhantomData<fn() -> Marker>,
}

impl<A: Arguments, F: Fn(A) -> P, P: Plan<Item: Columns<Marker>>, Marker> Typed<A, F, Marker> {
    fn arguments(&self) -> A {
        // SAFETY: arguments are plain bits, and the engines keep the users of a mutable slice apart.
        unsafe { ptr::read(&self.arguments) }
    }

    /// Runs the body for its shape alone, and gives it the tables that are ready.
    fn inspect<T>(&self, launch: &Launch, look: impl FnOnce(P, Option<Outline>) -> T) -> Result<T> {
        catch_panic(self.kernels.pipeline, || {
            let (mut plan, mut survey) =
                ((self.body)(self.arguments().concealed()), Survey { launch, next: 0, missing: None });
            plan.input().prepare(&mut survey);
            look(plan, survey.missing)
        })
    }

    unsafe fn run(&self, engine: &mut impl Engine, pass: Pass, launch: &Launch) {
        // SAFETY: the caller's promise.
        unsafe { run_pass::<ANY_PASS, Marker, P>(engine, pass, launch, (self.body)(self.arguments())) }
    }
}

impl<A: Arguments, F: Fn(A) -> P + Copy + Send + Sync, P: Plan<Item: Columns<Marker>>, Marker> Program
    for Typed<A, F, Marker>
{
    fn kernels(&self) -> Kernels {
        self.kernels
    }

    fn profile(&self) -> Profile {
        let mut profile = P::Input::PROFILE;
        profile.fallible |= P::CAN_OVERFLOW;
        profile
    }

    fn length(&self) -> Length {
        P::LENGTH
    }

    fn runs_in_pieces(&self) -> bool {
        P::RUNS_IN_PIECES
    }

    fn runs_in_shards(&self) -> bool {
        P::RUNS_IN_SHARDS
    }

    fn type_names(&self) -> [&'static str; 3] {
        [type_name::<F>(), type_name::<A>(), type_name::<P::Item>()]
    }

    fn outline(&self, launch: &Launch) -> Result<Outline> {
        self.inspect(launch, |mut plan, missing| {
            missing.unwrap_or_else(|| {
                let (extent, len) = (plan.input().extent(), P::LENGTH.of(plan.input()));
                let shapes = plan.input().check().and(plan.check_outputs(len));
                Outline::Ready { extent, rows: plan.input().row_count(), shapes, own_capacity: plan.own_capacity() }
            })
        })
    }

    fn needs(&self, pass: Pass, launch: &Launch, end: usize) -> Result<Needs> {
        self.inspect(launch, |mut plan, _| {
            let (mut measure, work) =
                (Measure::default(), Work { source: *plan.input(), range: launch.start..end, launch });
            // SAFETY: this engine reads and writes nothing.
            unsafe {
                match pass {
                    Pass::Rows => plan.run_rows(&mut measure, work, &P::Item::sink(&launch.columns[0], 0)),
                    Pass::Splits => plan.find_splits(&mut measure, work, &P::Item::sink(&launch.columns[0], 0)),
                    Pass::Round => plan.run_round(&mut measure, work, &P::Item::sink(&launch.columns[0], 0)),
                    _ => plan.run(&mut measure, work, [&P::Item::sink(&launch.columns[0], launch.start); 2]),
                }
            }
            let len = end - launch.start;
            Needs {
                grid: measure.0,
                claim_words: plan.claim_words(len),
                split_bytes: plan.split_bytes(len),
                sort: plan.sort_needs(len),
            }
        })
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

    unsafe fn run_on_cpu(&self, pass: Pass, launch: &Launch) {
        // SAFETY: the caller's promise.
        unsafe { self.run(&mut Cpu, pass, launch) }
    }

    #[cfg(feature = "emulator")]
    unsafe fn run_gpu_thread(&self, pass: Pass, launch: &Launch) {
        // SAFETY: the caller's promise.
        unsafe { self.run(&mut upthrust_device::internal::Gpu, pass, launch) }
    }
}

/// Hands out the tables that are ready, and describes the first that is not.
struct Survey<'a> {
    launch: &'a Launch,
    next: usize,
    missing: Option<Outline>,
}

// SAFETY: a source that is surveyed is never read.
unsafe impl Prepare for Survey<'_> {
    fn table(&mut self, sizes: &impl View<Item = usize>) -> Table {
        if self.next == self.launch.ready_tables {
            let grid = measure_table(sizes);
            self.missing = Some(Outline::Table { rows: sizes.extent(), shapes: sizes.check(), grid });
        }
        self.next += 1;
        self.launch.tables[..self.launch.ready_tables].get(self.next - 1).copied().unwrap_or(Table::NONE)
    }
}
