//! The `#[pipeline]` and `#[kernel]` attributes. Use them through `upthrust::prelude` and `upthrust::custom`.

mod emit;
mod entries;
mod kernel;
mod pipeline;
mod text;

use pipeline::{Kind, Pipeline};
use proc_macro::TokenStream;

/// Turns a function that returns a plan into a pipeline, which runs on any `Device`.
///
/// The function keeps its name and becomes a launcher, which returns a `Job`:
///
/// | In the pipeline | The caller passes |
/// |---|---|
/// | `Slice<T>` | `&DeviceSlice<T>`, so also `&DeviceVec<T>` |
/// | `SliceMut<T>` | `&mut DeviceSlice<T>` |
/// | `Rows<T>` | `&Jagged<T>` |
/// | `Segments` | `&Offsets` |
/// | `Tree<P, K>` | `&FlatTree<P, K>` |
/// | `bool`, or a `bytemuck::Pod` type | the value |
///
/// The first five must be spelt with those names. A pipeline that has none of them takes a `&Device` first.
/// The body itself is `name::plan`, which other pipelines can call. It runs on the host and on every GPU thread, so it
/// should only build its plan, and build the same one each time.
///
/// A generic pipeline lists the types that it is built for, and is built for every combination:
/// `#[pipeline(T = [u32, f32], O = [Min, Max])]`.
///
/// To run on a GPU, the pipeline must be in a module that the crate's build script gives to `upthrust_build`.
#[proc_macro_attribute]
pub fn pipeline(instances: TokenStream, function: TokenStream) -> TokenStream {
    let pipeline = syn::parse(function).and_then(|function| Pipeline::new(Kind::Pipeline, instances.into(), function));
    pipeline.map_or_else(syn::Error::into_compile_error, |pipeline| emit::all(&pipeline)).into()
}

/// Turns a function into a kernel, whose body runs once in each thread of a grid, on a GPU or in the emulator.
///
/// The function keeps its name and becomes a launcher, which returns a `KernelJob`:
/// `name(arguments).launch(blocks)?`.
///
/// | In the kernel | The caller passes |
/// |---|---|
/// | `Block<THREADS>`, which comes first and sets the size of a block | nothing |
/// | `Shared<T, LEN>` | nothing |
/// | `Global<T>`, `Atomics<T>` | `&mut DeviceSlice<T>` |
/// | `Slice<T>`, `Rows<T>`, `Segments`, `Tree<P, K>` or a value | as for a `#[pipeline]` |
///
/// The types must be spelt with those names. A kernel that takes no device memory takes a `&Device` first. The function
/// as written is `name::body`, which other kernels can call.
///
/// A kernel must be sound for any arguments and any grid, unless it is an `unsafe fn`; its launcher is then unsafe too.
/// As with a pipeline, a generic one lists its types, as in `#[kernel(T = [u32, f32])]`, and to run on a GPU it must be
/// in the module that the build script gives to `upthrust_build`.
#[proc_macro_attribute]
pub fn kernel(instances: TokenStream, function: TokenStream) -> TokenStream {
    kernel::expand(instances.into(), function.into()).unwrap_or_else(syn::Error::into_compile_error).into()
}
