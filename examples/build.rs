//! Compiles this package's pipelines for the GPU.

fn main() {
    upthrust_build::pipelines("src/pipelines.rs");
}
