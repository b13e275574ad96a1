fn main() {
    println!("cargo::rustc-check-cfg=cfg(from_build_script, from_flags)");
    let pipelines = upthrust_build::Pipelines::new("src/pipelines.rs").cfg("from_build_script");
    pipelines.dependency("fastrand").dependency("series").compile();
}
