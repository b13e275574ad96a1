//! The `foreign_kernel` command line, end to end.

#[allow(dead_code, reason = "it has no input")]
#[path = "../common/mod.rs"]
mod common;

use std::iter;

use common::{Sandbox, has_gpu};

fn records(last: u64) -> String {
    let next = |&number: &u64| (number > 1).then(|| if number % 2 == 1 { 3 * number + 1 } else { number / 2 });
    let (mut text, mut most) = (String::new(), None);
    for start in 1..=last {
        let steps = iter::successors(Some(start), next).count() - 1;
        if Some(steps) > most {
            text += &format!("{start}\t{steps}\n");
            most = Some(steps);
        }
    }
    text
}

#[test]
#[cfg_attr(not(feature = "cuda"), ignore = "needs the cuda feature and a GPU")]
fn it_finds_the_records() {
    assert!(records(1000).starts_with("1\t0\n2\t1\n3\t7\n") && records(1000).ends_with("\n871\t178\n"));
    if !has_gpu("it_finds_the_records") {
        return;
    }
    let sandbox = Sandbox::new("foreign_kernel");
    assert_eq!(sandbox.succeeds(&[]), records(1000));
    assert_eq!(sandbox.succeeds(&["1"]), records(1));
    // The last is itself a record, and on the way it passes 2^32.
    assert_eq!(sandbox.succeeds(&["837799", "--device", "cuda", "-o", "out"]), "");
    assert_eq!(sandbox.read("out"), records(837_799));
}

#[test]
fn without_a_gpu_it_says_what_it_needs_and_keeps_the_output() {
    let sandbox = Sandbox::new("foreign_kernel");
    sandbox.write("out", "old");
    let needs = if cfg!(feature = "cuda") { "needs an NVIDIA GPU" } else { "GPU, and a build with `--features cuda`" };
    sandbox.assert_refuses(&["--device", "cpu", "-o", "out"], needs);
    assert_eq!(sandbox.read("out"), "old");
    sandbox.assert_refuses(&["0"], "0 is not in 1..");
}

#[test]
fn asking_for_a_gpu_where_there_is_none_says_what_to_do() {
    let sandbox = Sandbox::new("foreign_kernel");
    let run = sandbox.command(&["--device", "cuda"]).env("CUDA_VISIBLE_DEVICES", "-1").output().unwrap();
    let said = String::from_utf8_lossy(&run.stderr);
    let is_advised = if cfg!(feature = "cuda") {
        said.contains("check that `nvidia-smi` lists a GPU") || said.contains("install the NVIDIA driver")
    } else {
        said.contains("`cuda` feature; rebuild it with that feature")
    };
    assert!(run.status.code() == Some(1) && is_advised, "{said}");
}
