//! Compiles the built-in pipelines, by the same route as a user's.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    #[cfg(feature = "cuda")]
    {
        println!("cargo::metadata=cuda=1");
        upthrust_build::compile_or_exit("src/kernels/mod.rs".as_ref());
    }
}
