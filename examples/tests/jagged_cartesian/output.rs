//! `-o FILE`, and readers that go away.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use crate::{BUILT_IN_PRODUCT, UNIT, sandbox};

#[test]
fn a_successful_run_replaces_the_file() {
    let sandbox = sandbox();
    sandbox.write("out", "old results, longer than the new ones".repeat(9));
    assert_eq!(sandbox.succeeds(&["-o", "out"]), "");
    assert_eq!(sandbox.read("out"), BUILT_IN_PRODUCT);
}

#[test]
fn a_failed_run_leaves_the_folder_as_it_was() {
    let sandbox = sandbox();
    sandbox.write("bad.json", "[[null]]");
    sandbox.write("out", "old results");
    sandbox.assert_refuses(&[UNIT, "bad.json", "-o", "out"], "found null");
    sandbox.assert_refuses(&[UNIT, "bad.json", "-o", "new"], "found null");
    assert_eq!(sandbox.read("out"), "old results");
    assert_eq!(sandbox.path(".").read_dir().unwrap().count(), 3);
}

#[test]
fn an_unwritable_output_is_named() {
    let sandbox = sandbox();
    sandbox.assert_refuses(&["-o", "absent/out"], "cannot write absent/out");
    sandbox.assert_refuses(&["-o", "."], "cannot write .");
}

#[test]
fn a_huge_product_streams_and_ends_quietly_when_the_pipe_closes() {
    let sandbox = sandbox();
    sandbox.write("a.jsonl", "[1,2]\n".repeat(10_000));
    let mut child = sandbox.command(&["a.jsonl"; 3]).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let first_line = BufReader::new(child.stdout.take().unwrap()).lines().next();
    let run = child.wait_with_output().unwrap();
    let stderr = String::from_utf8(run.stderr).unwrap();
    assert!(run.status.success() && stderr.lines().all(|line| line.starts_with("device: ")), "{stderr}");
    assert_eq!(first_line.unwrap().unwrap(), "[1,2,1,2,1,2]");
}

#[cfg(target_os = "linux")]
mod linux {
    use std::fs::{self, File, Permissions};
    use std::os::unix::fs::{PermissionsExt, symlink};

    use crate::{BUILT_IN_PRODUCT, UNIT, sandbox};

    #[test]
    fn permissions_are_the_usual_ones_or_the_old_ones() {
        let sandbox = sandbox();
        let mode = |name| fs::metadata(sandbox.path(name)).unwrap().permissions().mode() & 0o777;
        sandbox.succeeds(&["-o", "out"]);
        assert_eq!(mode("out"), mode(UNIT));
        fs::set_permissions(sandbox.path("out"), Permissions::from_mode(0o640)).unwrap();
        sandbox.succeeds(&["-o", "out"]);
        assert_eq!(mode("out"), 0o640);
    }

    #[test]
    fn a_link_is_written_through_even_if_it_dangles() {
        let sandbox = sandbox();
        fs::create_dir(sandbox.path("folder")).unwrap();
        symlink("target", sandbox.path("folder/link")).unwrap();
        sandbox.succeeds(&[UNIT, UNIT, "-o", "folder/link"]);
        assert_eq!(sandbox.read("folder/target"), "[]\n");
        sandbox.succeeds(&["-o", "folder/link"]);
        assert_eq!(sandbox.read("folder/target"), BUILT_IN_PRODUCT);
        assert!(sandbox.path("folder/link").is_symlink());
    }

    #[test]
    fn devices_are_written_directly() {
        let sandbox = sandbox();
        assert_eq!(sandbox.succeeds(&["-o", "/dev/null"]), "");
        assert_eq!(sandbox.succeeds(&["-o", "/dev/stdout"]), BUILT_IN_PRODUCT);
        sandbox.assert_refuses(&["-o", "/dev/full"], "cannot write /dev/full");
    }

    #[test]
    fn a_file_behind_dev_stdout_is_not_replaced() {
        let sandbox = sandbox();
        sandbox.write("log", "earlier\n");
        let log = File::options().append(true).open(sandbox.path("log")).unwrap();
        assert!(sandbox.command(&["-o", "/dev/stdout"]).stdout(log).output().unwrap().status.success());
        assert_eq!(sandbox.read("log"), format!("earlier\n{BUILT_IN_PRODUCT}"));
    }
}
