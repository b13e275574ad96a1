fn main() {
    upthrust_build::pipelines("src/pipelines.rs");
}
