//! The `cudarc_buffers` command line, end to end.

#[allow(dead_code, reason = "it has no input")]
#[path = "../common/mod.rs"]
mod common;

use common::{Sandbox, has_gpu};

#[test]
#[cfg_attr(not(feature = "cuda"), ignore = "needs the cuda feature and a GPU")]
fn it_selects_sorts_and_totals() {
    if has_gpu("it_selects_sorts_and_totals") {
        let sandbox = Sandbox::new("cudarc_buffers");
        assert_eq!(sandbox.succeeds(&[]), "1\t0.5\t0.5\n3\t0.25\t0.75\n0\t0.125\t0.875\n");
        assert_eq!(sandbox.succeeds(&["5", "-7", "5", "--top", "9"]), "0\t5\t5\n2\t5\t10\n1\t-7\t3\n");
        // A sum that was kept as a bfloat16 would never pass 256.
        assert!(sandbox.succeeds(&["256", "1", "1"]).ends_with("\t258\n"));
    }
}

#[test]
fn without_a_gpu_it_says_what_it_needs() {
    Sandbox::new("cudarc_buffers").assert_refuses(&["--device", "cpu"], "needs an NVIDIA GPU");
}
