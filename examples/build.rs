//! Compiles this package's pipelines for the GPU.

fn main() {
    upthrust_build::Pipelines::package().module("src/pipelines.rs").compile();
}
