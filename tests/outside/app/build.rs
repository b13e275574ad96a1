fn main() {
    upthrust_build::Pipelines::new("src/pipelines.rs").dependency("fastrand").dependency("series").compile();
}
