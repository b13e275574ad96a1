//! What can stop the GPU build.

use std::io;
use std::path::{Path, PathBuf};

use crate::ptx::machine_code::VARIABLE;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0} is not set: upthrust-build must be called from a build script")]
    NotABuildScript(&'static str),
    #[error("{}: {source}", path.display())]
    Io { path: PathBuf, source: io::Error },
    #[error(
        "compiling for the GPU needs the source of Rust's `core`, which is not at {}\n\
         Install it with: rustup component add rust-src",
        .0.display()
    )]
    NoRustSource(PathBuf),
    #[error("`{0}` is not under [dependencies] in Cargo.toml, so the pipelines cannot use it")]
    NotADependency(String),
    #[error("{VARIABLE} is set, which needs the CUDA toolkit's `{0}`. Put it on the PATH, or unset the variable")]
    NoAssembler(&'static str),
    #[error("{messages}\nupthrust-build could not {task}")]
    Tool { task: &'static str, messages: String },
    #[error(
        "the pipeline `{pipeline}` calls `{function}`, which does not exist on the GPU. \
         The usual causes are an `extern` function, and 128-bit or C library arithmetic"
    )]
    Unresolved { pipeline: String, function: String },
    #[error(
        "the kernel `{pipeline}` has a barrier, shuffle or vote in `{function}`, which was not inlined. \
         Put `#[inline(always)]` on each function and closure between the kernel and that call"
    )]
    NotInlined { pipeline: String, function: String },
    #[error(
        "`{function}` has a `%` on floats that this compiler spells in a way that upthrust-build does not know, and so \
         cannot make exact. Use a version of Rust that upthrust's README lists as tested"
    )]
    UnknownRemainder { function: String },
}

pub trait Context<T> {
    /// Names the path that an operation failed on.
    fn at(self, path: &Path) -> Result<T>;
}

impl<T> Context<T> for io::Result<T> {
    fn at(self, path: &Path) -> Result<T> {
        self.map_err(|source| Error::Io { path: path.into(), source })
    }
}
