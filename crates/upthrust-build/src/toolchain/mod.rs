//! Runs cargo and rustc for the GPU: builds `core` and the dependencies once, and then compiles texts against them.

mod compiler;
mod dependencies;
mod diagnostics;
mod float_methods;
pub mod manifest;
mod settings;
mod sysroot;
mod tool;
mod version;

pub use compiler::{Compiler, Input, Library};
pub use diagnostics::Diagnostic;
pub use settings::{Checks, addition, without_blanks};
pub use tool::{TARGET, cargo_variable, fingerprint, in_parallel, jobs, prerequisites, run, write_if_changed};
pub use version::advice_if_untested;
