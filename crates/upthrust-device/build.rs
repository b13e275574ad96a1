//! Tells upthrust's build script where these sources are and which features they have, so that the GPU's build compiles
//! the very same code.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::metadata=folder={}", std::env::var("CARGO_MANIFEST_DIR").expect("cargo sets it"));
    println!("cargo::metadata=half={}", cfg!(feature = "half"));
}
