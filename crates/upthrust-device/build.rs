//! Tells upthrust's build script where these sources are, so that the GPU's build compiles the very same ones.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::metadata=folder={}", std::env::var("CARGO_MANIFEST_DIR").expect("cargo sets it"));
}
