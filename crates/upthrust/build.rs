//! Compiles the built-in pipelines, by the same route as a user's.

fn main() {
    // docs.rs builds no GPU code, so there the lack of it is no cause for a warning.
    if std::env::var_os("DOCS_RS").is_some() {
        println!("cargo::rustc-cfg=upthrust_docs_only");
    }
    println!("cargo::rerun-if-changed=build.rs");
    #[cfg(feature = "cuda")]
    {
        // Only direct dependents see a crate's metadata, so it is passed on.
        let device_crate = std::env::var("DEP_UPTHRUST_DEVICE_FOLDER").expect("upthrust-device sets it");
        println!("cargo::metadata=device_crate={device_crate}");
        upthrust_build::Pipelines::new("src/kernels/mod.rs")
            .module("src/domains/graph/kernels/mod.rs")
            .compile_built_ins(device_crate.as_ref());
    }
}
