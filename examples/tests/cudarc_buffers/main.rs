//! The `cudarc_buffers` command line, end to end.

#[allow(dead_code, reason = "it has no input")]
#[path = "../common/mod.rs"]
mod common;

use common::{Sandbox, has_gpu};

#[test]
#[cfg_attr(not(feature = "cuda"), ignore = "needs the cuda feature and a GPU")]
fn it_sorts_and_totals() {
    if has_gpu("it_sorts_and_totals") {
        let sandbox = Sandbox::new("cudarc_buffers");
        assert_eq!(sandbox.succeeds(&[]), "10\t10\n20\t30\n30\t60\n40\t100\n");
        assert_eq!(sandbox.succeeds(&["5", "-7", "5"]), "-7\t-7\n5\t-2\n5\t3\n");
        sandbox.assert_refuses(&["1", &i64::MAX.to_string()], "at position 1");
    }
}

#[test]
fn without_a_gpu_it_says_what_it_needs() {
    Sandbox::new("cudarc_buffers").assert_refuses(&["--device", "cpu"], "needs an NVIDIA GPU");
}
