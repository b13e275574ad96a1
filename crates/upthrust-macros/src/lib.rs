//! `gpu!`, and the attributes `#[device]`, `#[pipeline]` and `#[kernel]`. Use them through `upthrust::prelude` and `upthrust::custom`.

mod closure;
mod emit;
mod entries;
mod kernel;
mod listing;
mod pipeline;
mod record;
mod text;

use closure::Closure;
use pipeline::{Kind, Pipeline};
use proc_macro::TokenStream;

/// Makes a `Job` of a closure that builds a plan, where it is written. The job runs on any `Device`.
///
/// ```text
/// let large = gpu!(|prices: Slice<u32>, floor: u32| prices.filter(move |&price| price > floor)).collect()?;
/// ```
///
/// Each parameter takes the variable of its name from the scope around it, and has one of the types that a
/// [`#[pipeline]`](macro@pipeline) takes. Device memory is borrowed, and values are copied. The body can use no other
/// variable, and only those of the package's items that have [`#[device]`](macro@device).
///
/// | To | Write |
/// |---|---|
/// | pass an expression | `gpu!(\|tail: Slice<u32> = prices.slice(1..)?\| ...)` |
/// | run with no device memory | `gpu!(&device, \|len: usize\| ...)` |
/// | use a type parameter of the function | `gpu!(T = [u32, f32], \|items: Slice<T>\| ...)` |
///
/// To run on a GPU, it needs `upthrust_build::compile()` in build.rs. That reads the package's source, so it does not
/// see a `gpu!` in the definition of a macro, in a file that is `include!`d, or in a documentation test.
///
/// # Panics
/// If a type parameter stands for a type that is not in its list. That is so on every device.
#[proc_macro]
pub fn gpu(closure: TokenStream) -> TokenStream {
    syn::parse(closure).map_or_else(syn::Error::into_compile_error, |closure: Closure| closure.job()).into()
}

/// What `upthrust-build` puts in the GPU's crate for a `gpu!`.
#[doc(hidden)]
#[proc_macro]
pub fn gpu_closure(input: TokenStream) -> TokenStream {
    closure::for_the_gpu(input.into()).unwrap_or_else(syn::Error::into_compile_error).into()
}

/// Lets GPU code use a type, function, constant, trait, `impl`, method, macro or inline module, by its usual path.
///
/// ```text
/// #[device]
/// fn bill(order: Order) -> u32 {
///     order.price * order.count
/// }
/// ```
///
/// The item is unchanged on the host. It is compiled for the GPU too, where it has `core`, `upthrust::prelude`,
/// `bytemuck`, `num_traits`, and other items with this attribute. Paths that start with `std` work where `core` has
/// the same item.
#[proc_macro_attribute]
pub fn device(arguments: TokenStream, mut item: TokenStream) -> TokenStream {
    if !arguments.is_empty() {
        let error =
            syn::Error::new_spanned(proc_macro2::TokenStream::from(arguments), "`#[device]` takes no arguments");
        item.extend(TokenStream::from(error.into_compile_error()));
    }
    item
}

/// Lets a struct be the row of a `Table`, which has an example. Each field must be a `bool` or a `Pod` type.
///
/// For `Order` it also defines `OrderColumns`, which has a column under the name of each field. A record should not be
/// `Pod` itself, since a job could then store it in two ways.
#[proc_macro_derive(Record)]
pub fn record(definition: TokenStream) -> TokenStream {
    syn::parse(definition).and_then(record::derive).unwrap_or_else(syn::Error::into_compile_error).into()
}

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
/// | `Table<R>`, `TableRows<R>` | `&DeviceTable<R>`, `&JaggedTable<R>` |
/// | `bool`, or a `bytemuck::Pod` type | the value |
///
/// All but the values must be spelt with those names. A pipeline that has none of them takes a `&Device` first.
/// The body itself is `name::plan`, which other pipelines can call. It runs on the host and on every GPU thread, so it
/// should only build its plan, and build the same one each time.
///
/// A generic pipeline lists the types that it is built for, and is built for every combination:
/// `#[pipeline(T = [u32, f32], O = [Min, Max])]`.
///
/// To run on a GPU, it needs `upthrust_build::compile()` in build.rs, and [`#[device]`](macro@device) on the items that it uses.
#[proc_macro_attribute]
pub fn pipeline(instances: TokenStream, function: TokenStream) -> TokenStream {
    let source = function.clone().into();
    let pipeline = syn::parse(function).and_then(|function| Pipeline::new(Kind::Pipeline, instances.into(), function));
    pipeline.map_or_else(syn::Error::into_compile_error, |pipeline| emit::all(&pipeline, &source)).into()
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
/// As with a pipeline, a generic one lists its types, as in `#[kernel(T = [u32, f32])]`, and the items that it uses
/// need [`#[device]`](macro@device).
#[proc_macro_attribute]
pub fn kernel(instances: TokenStream, function: TokenStream) -> TokenStream {
    kernel::expand(instances.into(), function.into()).unwrap_or_else(syn::Error::into_compile_error).into()
}
