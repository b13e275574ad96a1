//! `-o FILE`, progress, and readers that go away.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use crate::{ALL, args, sandbox_with, start_slow_run};

#[test]
fn a_successful_run_replaces_the_file_and_leaves_no_other() {
    let sandbox = sandbox_with("a,1,2\nb,3,4\n");
    sandbox.write("out", "old results, longer than the new ones");
    assert_eq!(sandbox.succeeds(&args(ALL, &["-o", "out"])), "");
    assert_eq!(sandbox.read("out"), "a,b,4,6\n");
    assert_eq!(sandbox.path(".").read_dir().unwrap().count(), 2);
}

#[test]
fn a_refused_run_leaves_the_folder_as_it_was() {
    let sandbox = sandbox_with("a,1,2\nb,3\n");
    sandbox.write("out", "old results");
    sandbox.assert_refuses(&args(ALL, &["-o", "out"]), "line 2");
    sandbox.assert_refuses(&["-o", "out", "--device", "cuda:999"], "cannot use cuda:999");
    sandbox.assert_refuses(&["-o", "absent/out"], "cannot write absent/out");
    assert_eq!(sandbox.read("out"), "old results");
    assert_eq!(sandbox.path(".").read_dir().unwrap().count(), 2);
}

#[test]
fn billions_of_pairs_stream_and_end_quietly_when_the_pipe_closes() {
    let sandbox = sandbox_with("a,1,2\n".repeat(100_000));
    let mut child = sandbox.command(&args(ALL, &[])).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let first_line = BufReader::new(child.stdout.take().unwrap()).lines().next();
    assert_eq!(first_line.unwrap().unwrap(), "a,a,2,4");
    let run = child.wait_with_output().unwrap();
    let stderr = String::from_utf8(run.stderr).unwrap();
    assert!(run.status.success() && !stderr.contains("error"), "{stderr}");
}

#[test]
fn a_long_search_reports_progress_even_if_it_keeps_nothing() {
    let sandbox = sandbox_with("a,1,2\n".repeat(200_000));
    for more in [&["--device", "cpu"][..], &["--device", "cpu", "--count"]] {
        let mut child = start_slow_run(&sandbox, &args(["9", "9"], more));
        let mut lines = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
        let report = lines.find(|line| line.starts_with("progress: "));
        child.kill().unwrap();
        child.wait().unwrap();
        assert!(report.unwrap().ends_with("% of 19999900000 candidates, 0 pairs"));
    }
}

#[cfg(target_os = "linux")]
#[test]
fn links_permissions_and_devices_are_respected() {
    use std::fs::{self, Permissions};
    use std::os::unix::fs::{PermissionsExt, symlink};

    let sandbox = sandbox_with("a,1,2\nb,3,4\n");
    sandbox.write("out", "old results");
    fs::set_permissions(sandbox.path("out"), Permissions::from_mode(0o640)).unwrap();
    symlink("out", sandbox.path("link")).unwrap();
    sandbox.succeeds(&args(ALL, &["-o", "link"]));
    assert_eq!(sandbox.read("out"), sandbox.succeeds(&args(ALL, &["-o", "/dev/stdout"])));
    assert_eq!(fs::metadata(sandbox.path("out")).unwrap().permissions().mode() & 0o777, 0o640);
    sandbox.assert_refuses(&args(ALL, &["-o", "/dev/full"]), "cannot write /dev/full");
}
