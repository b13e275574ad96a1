//! What depends on the compiler's version. The GPU's build uses unstable features, so a new compiler can break it.

use super::tool;
use crate::error::Result;

/// The minor version of the newest Rust that CI builds with. The README names it too.
const NEWEST_TESTED: u32 = 96;

/// The minor version of the build's compiler.
fn minor() -> Option<u32> {
    minor_in(&tool::run(tool::command("RUSTC").ok()?.arg("--version"), "query rustc").ok()?)
}

fn minor_in(version: &str) -> Option<u32> {
    version.strip_prefix("rustc 1.")?.split('.').next()?.parse().ok()
}

/// The flag that makes the device crate declare LLVM's intrinsics with their own ABI, on a compiler that has one. The
/// compiler is asked, since its version would not tell a nightly from before the change from one after.
pub fn flag_for_intrinsics() -> Result<Option<String>> {
    let conventions = tool::run(tool::command("RUSTC")?.arg("--print=calling-conventions"), "query rustc")?;
    Ok(conventions.lines().any(|name| name == "llvm-intrinsic").then(|| "--cfg=upthrust_intrinsic_abi".into()))
}

/// What to add to the message of a failed build, which is nothing on a compiler that is tested.
pub fn advice_if_untested() -> String {
    minor().map(advice_for).unwrap_or_default()
}

fn advice_for(minor: u32) -> String {
    if minor <= NEWEST_TESTED {
        return String::new();
    }
    format!(
        "\nRust 1.{minor} is newer than any that this upthrust is tested with, and compiling for the GPU needs unstable \
         features, which may have changed. Rust 1.{NEWEST_TESTED} works: \
         rustup toolchain install 1.{NEWEST_TESTED} --component rust-src"
    )
}

#[cfg(test)]
mod tests {
    use super::{NEWEST_TESTED, advice_for, minor_in};

    #[test]
    fn only_a_newer_compiler_is_blamed() {
        assert_eq!(minor_in("rustc 1.101.0-nightly (0123abcde 2026-10-01)"), Some(101));
        assert_eq!(advice_for(NEWEST_TESTED), "");
        assert!(advice_for(101).contains(&format!("Rust 1.{NEWEST_TESTED} works")));
    }
}
