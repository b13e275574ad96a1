//! The traits by which the layers above, and the host, work together.
//!
//! A [`Source`] gives items, and a [`Sink`] takes them. A [`Kernel`] moves them from one to the other in one launch. An
//! [`Algorithm`] allocates buffers and launches kernels. A [`Plan`] runs algorithms in order, as its stages, and the
//! later ones read what the earlier ones have spilled. `source` and `plan` each explain their half.

mod argument;
mod census;
mod checked;
mod kernel;
mod launch;
mod plan;
mod profile;
mod schedule;
mod sink;
mod source;
mod step;

pub use argument::*;
pub use census::*;
pub use checked::*;
pub use kernel::*;
pub use launch::*;
pub use plan::*;
pub use profile::*;
pub use schedule::*;
pub use sink::*;
pub use source::*;
pub use step::*;
