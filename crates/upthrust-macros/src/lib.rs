//! The `#[pipeline]` attribute. Use it through `upthrust::prelude`.

mod emit;
mod pipeline;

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
    match pipeline::Pipeline::parse(instances.into(), function.into()) {
        Ok(pipeline) => emit::all(&pipeline),
        Err(error) => error.into_compile_error(),
    }
    .into()
}
