//! Compiles the built-in pipelines, by the same route as a user's.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    #[cfg(feature = "cuda")]
    {
        // Only direct dependents see a crate's metadata, so it is passed on.
        let device_crate = std::env::var("DEP_UPTHRUST_DEVICE_FOLDER").expect("upthrust-device sets it");
        println!("cargo::metadata=device_crate={device_crate}");
        println!("cargo::metadata=device_half={}", cfg!(feature = "half"));
        upthrust_build::Pipelines::new("src/kernels/mod.rs")
            .module("src/domains/graph/kernels/mod.rs")
            .compile_built_ins(device_crate.as_ref());
    }
}
