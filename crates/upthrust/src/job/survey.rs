//! The host's walk through a plan, as far as the first stage that has not run. It reads no items.

use upthrust_device::internal::{
    Algorithm, Checked, Fault, Launch, MAX_SPILLS, Place, Profile, Role, Schedule, Sink, Spill, Stamp, Stop, Target,
    Terms, Work,
};
use upthrust_device::prelude::Source;

use super::script::Script;

/// What the host must know of a stage in order to run it.
#[derive(Clone, Copy)]
pub(crate) struct Outline {
    pub role: Role,
    pub terms: Terms,
    /// That of its source, which has this extent and this many rows.
    pub profile: Profile,
    pub extent: usize,
    pub rows: usize,
    pub most_counted: Option<usize>,
    /// What is wrong with the shapes of its source and its output.
    pub shapes: Result<(), Fault>,
    /// The number of an earlier stage of which it is a copy.
    pub copy_of: Option<usize>,
}

/// Hands out the spills of the stages that have run, and describes the first that has not.
pub(super) struct Survey<'a, 'b> {
    launch: &'a Launch,
    spills: &'a [Spill],
    script: Option<&'a mut Script<'b>>,
    /// Those of the stages that it has passed.
    stamps: [Option<Stamp>; MAX_SPILLS],
    passed: usize,
    found: Option<Outline>,
}

impl<'a, 'b> Survey<'a, 'b> {
    pub fn new(launch: &'a Launch, spills: &'a [Spill], script: Option<&'a mut Script<'b>>) -> Self {
        Self { launch, spills, script, stamps: [None; MAX_SPILLS], passed: 0, found: None }
    }

    pub fn outline(self) -> Outline {
        self.found.expect("the host asks for no stage after the last")
    }

    /// The spill of the next stage, if that has run. This and `earlier_copy` are apart from `stage`, which is compiled
    /// for every pipeline.
    fn pass(&mut self, role: Role) -> Option<Spill> {
        let spill = *self.spills.get(self.passed)?;
        self.stamps[self.passed] = role.stamp();
        self.passed += 1;
        Some(spill)
    }

    fn earlier_copy(&self, role: Role) -> Option<usize> {
        self.stamps.iter().position(|&stamp| stamp.is_some() && stamp == role.stamp())
    }
}

// SAFETY: a source that is surveyed is never read, since a script only asks its kernels for their grids.
unsafe impl Schedule for Survey<'_, '_> {
    fn launch(&self) -> &Launch {
        self.launch
    }

    fn stage<At: Place, S: Source, A: Algorithm<S>>(
        &mut self,
        source: &S,
        algorithm: &A,
        target: Target<impl Sink<A::Item>>,
    ) -> Result<Spill, Stop> {
        let (role, launch) = (target.role(), self.launch);
        if let Some(spill) = self.pass(role) {
            return Ok(spill);
        }
        self.found = Some(Outline {
            role,
            terms: A::TERMS,
            profile: S::PROFILE,
            extent: source.extent(),
            rows: source.row_count(),
            most_counted: algorithm.most_counted(),
            shapes: role.check(source, A::TERMS.length),
            copy_of: self.earlier_copy(role),
        });
        if let Some(script) = self.script.as_deref_mut() {
            script.first_kernel = At::KERNEL;
            let work = Work { source: *source, range: launch.start..launch.end, launch };
            // SAFETY: no kernel runs on these. Each launch makes and checks its own.
            unsafe { algorithm.launch(script, Checked::new(work), target.into_room(A::TERMS.length)) };
        }
        Err(Stop)
    }
}
